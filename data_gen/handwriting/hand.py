"""A hand writing a line: from patterns to the path of the pen.

The steps work on the whole line at once. Points are complex numbers x + iy in ems, with y down.
A column is written as a line whose characters lie on their left sides.
"""

from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from kerasocr.data_gen.degrade import gaussian
from kerasocr.data_gen.handwriting.alphabet import SMALL_KANA, Script
from kerasocr.data_gen.handwriting.database import PatternDatabase
from kerasocr.data_gen.handwriting.habits import Habits
from kerasocr.data_gen.handwriting.patterns import Writer
from kerasocr.data_gen.handwriting.radicals import RUN_ON
from kerasocr.data_gen.handwriting.strokes import PenPath, Points, Strokes
from kerasocr.data_gen.handwriting.styles import Distortion
from kerasocr.data_gen.rng import Rng

_TURNED_IN_COLUMNS = set("ー〜…「」『』【】〈〉《》()[]{}<>-=~_:;|→←")
_STOPS = set("、。,.")
_LARGE_KANA = set(SMALL_KANA.values())  # written small, these would be other characters
_DEFAULT_BOX = (1.2, 0.0)
_RUN_ON_REACH = 0.6  # ems that the pen may stay down between the strokes of one radical
_NARROWEST_CELL = 0.7  # ems
_SAMPLES = 6.0  # points on a pen movement of one em


@dataclass(frozen=True)
class Hand:
    """How one writer writes. `Distortion` describes the fields."""

    messiness: float
    mixing: float
    slant: float
    rise: float
    aspects: tuple[float, ...]  # by script
    sizes: tuple[float, ...]  # by script
    spacing: float
    rounding: float
    joining: float
    shortening: float
    unevenness: float
    taper: float
    hooks: float
    writers: dict[Script, Writer] = field(default_factory=dict)
    habits: Habits | None = None
    overlap: float = 0.06  # the most by which a character reaches into the one before
    pitch: float | None = None  # a cell's width over the widest character's, on a form with cells

    @classmethod
    def choose(cls, random: Rng, ranges: Distortion) -> "Hand":
        kana, (tight, wide) = random.uniform_in(ranges.kana_size), ranges.spacing
        aspect = random.triangular(*ranges.aspect, 1)
        slim = aspect * random.uniform_in(ranges.kana_aspect)
        hand = cls(
            messiness=random.uniform_in(ranges.messiness),
            mixing=random.uniform_in(ranges.mixing),
            slant=random.triangular(*ranges.slant, 0),
            rise=random.triangular(*ranges.rise, ranges.rise[1] / 4),
            aspects=(
                aspect,
                slim,
                slim * random.uniform_in(ranges.kana_aspect) ** 0.5,
                aspect,
                aspect,
            ),
            sizes=(1, kana, kana, random.uniform_in(ranges.latin_size), 1),
            spacing=tight + (wide - tight) * random.random() * random.uniform(0.3, 1),
            rounding=random.uniform_in(ranges.rounding),
            joining=random.uniform_in(ranges.joining),
            shortening=random.uniform_in(ranges.shortening) * random.random() ** 0.5,
            unevenness=random.uniform_in(ranges.unevenness),
            taper=random.uniform_in(ranges.taper),
            hooks=random.uniform_in(ranges.hooks),
        )
        return hand._with(Habits.choose(random, ranges.habits)) if ranges.habits else hand

    def _with(self, habits: Habits) -> "Hand":
        """Haste crowds the characters, and a narrow hand squeezes them."""
        crowding = habits.haste * habits.ranges.crowding
        return replace(
            self,
            habits=habits,
            aspects=tuple(min(aspect, aspect**0.3 * habits.width) for aspect in self.aspects),
            spacing=self.spacing * (1 - habits.haste / 2) - crowding / 2,
            overlap=self.overlap + crowding,
        )


def write(
    random: Rng,
    text: str,
    database: PatternDatabase,
    hand: Hand,
    ranges: Distortion,
    vertical: bool,
) -> PenPath:
    strokes = choose_patterns(random, text.replace(" ", ""), database, hand, ranges)
    if habits := hand.habits:
        habits.part_radicals(random, strokes, database.radicals)
        habits.join_kana(random, strokes)
    vary_strokes(random, strokes, hand, ranges)
    warp_elastically(random, strokes, ranges)
    distort_locally(random, strokes, database, hand, ranges, vertical)
    if habits:
        habits.slight_punctuation(strokes)
    if hand.pitch:
        edges = space_in_cells(random, strokes, hand.pitch, ranges)
    else:
        edges = space_randomly(random, strokes, text, hand, ranges)
    path = move_pen(random, strokes, hand, ranges, edges)
    return habits.tremble(random, path) if habits else path


def _noise(random: Rng, *shape: int) -> Points:
    return random.normals(*shape, 2).view(np.complex64)[..., 0]


def choose_patterns(
    random: Rng, characters: str, database: PatternDatabase, hand: Hand, ranges: Distortion
) -> Strokes:
    """Each character's pattern, centred on zero with a diagonal of 1.2, as a kanji's is."""
    own_form = partial(hand.habits.form, random, database) if hand.habits else None
    patterns = [
        database.pattern(random, c, hand.writers, hand.mixing, own_form) for c in characters
    ]
    rows = np.concatenate(patterns, dtype=np.float32)
    lengths = np.array([len(pattern) for pattern in patterns])
    starts, lands = lengths.cumsum() - lengths, rows[:, 2] > 0
    simplicity = ((10 - np.add.reduceat(lands, starts, dtype=np.float32)) / 7).clip(0, 1)
    strokes = Strokes(
        characters,
        scripts=np.array([database.script(character) for character in characters]),
        points=rows[:, :2].copy().view(np.complex64)[:, 0],
        lands=lands,
        links=(rows[:, 2] == RUN_ON) * np.float32(_RUN_ON_REACH),
        owner=np.arange(len(patterns)).repeat(lengths),
        starts=starts,
        simplicity=simplicity,
        mess=hand.messiness * (1 + (ranges.kana_messiness - 1) * simplicity),
        pressure=np.ones(len(patterns), np.float32),
    )
    low, high = strokes.extents()
    strokes.points -= ((low + high) / 2)[strokes.owner]
    strokes.points *= (1.2 / (np.abs(high - low) + 1e-3))[strokes.owner]
    return strokes


def vary_strokes(random: Rng, strokes: Strokes, hand: Hand, ranges: Distortion) -> None:
    """Give each stroke its own affine map, and shift a character's later part as one."""
    firsts, stroke_of = strokes.lands.nonzero()[0], strokes.lands.cumsum() - 1
    owner = strokes.owner[firsts]
    middles = strokes.middles()
    turn, skew, shift = _noise(random, 3, len(firsts)) * strokes.mess[owner]
    turn = turn * ranges.stroke_affine - hand.shortening
    skew *= 0.6 * ranges.stroke_affine
    shift *= ranges.stroke_shift

    counts = np.bincount(owner)
    later = (
        np.arange(len(firsts))
        >= (counts.cumsum() - counts * random.numpy.random(len(counts)))[owner]
    )
    shift += later * (_noise(random, len(counts)) * strokes.mess * ranges.part_shift)[owner]

    arms = strokes.points - middles[stroke_of]
    strokes.points += arms * turn[stroke_of] + arms.conj() * skew[stroke_of] + shift[stroke_of]


def warp_elastically(random: Rng, strokes: Strokes, ranges: Distortion) -> None:
    """Bend each character by its own smooth field: a sum of three plane waves."""
    waves = _noise(random, 3, 3, len(strokes.starts))
    push = waves[0] * (strokes.mess * ranges.elastic * 0.8)
    angle = (strokes.points * (2.6 * waves[1]).take(strokes.owner, 1)).real + (
        9 * waves[2].real
    ).take(strokes.owner, 1)
    strokes.points += (push.take(strokes.owner, 1) * np.sin(angle)).sum(0)


def distort_locally(
    random: Rng,
    strokes: Strokes,
    database: PatternDatabase,
    hand: Hand,
    ranges: Distortion,
    vertical: bool,
) -> None:
    """Shear, rotate, scale and translate each character, on top of the hand's slant and sizes."""
    maps = []
    noise = random.normals(len(strokes.characters), 6).clip(-2.2, 2.2).tolist()
    previous = " "
    traits = strokes.scripts.tolist(), strokes.simplicity.tolist(), strokes.mess.tolist()
    for character, script, simplicity, mess, draws in zip(
        strokes.characters, *traits, noise, strict=True
    ):
        size = hand.sizes[script]
        if script == Script.KANJI:
            size += (hand.sizes[Script.HIRAGANA] - 1) * simplicity * random.uniform(0.2, 1.1)
        if (
            script != Script.LATIN
            and character not in _LARGE_KANA
            and random.chance(ranges.shrink_chance * simplicity)
        ):
            size *= random.uniform(0.6, 0.85)
        size, place = _size_and_place(random, character, previous, database, size, vertical)
        previous, mess = character, mess**0.6
        size *= 1 + ranges.scale * mess * draws[0]
        stretch = 1 + 1.25 * ranges.scale * mess * draws[1]
        rise = hand.rise * (0.3 if script == Script.LATIN else 1)
        right = complex(hand.aspects[script] * stretch, ranges.shear * mess * draws[2] * 0.7 - rise)
        down = complex(ranges.shear * mess * draws[3] - hand.slant, 1 / stretch**0.5)
        turn = size * complex(1, ranges.rotation * mess * draws[4])
        if vertical and character not in _TURNED_IN_COLUMNS:
            turn *= -1j
        maps.append(
            (right * turn, down * turn, 1j * (place + ranges.translation * mess * draws[5]))
        )
    right, down, offset = np.array(maps, np.complex64).T.take(strokes.owner, 1)
    strokes.points = strokes.points.real * right + strokes.points.imag * down + offset


def _size_and_place(
    random: Rng,
    character: str,
    previous: str,
    database: PatternDatabase,
    size: float,
    vertical: bool,
) -> tuple[float, float]:
    """A character's scale, and how far its middle lies below the middle of the line."""
    diagonal, place = database.boxes.get(character, _DEFAULT_BOX)
    small = character in SMALL_KANA
    if small:
        diagonal *= random.uniform(0.7, 1)
    elif character in _STOPS or character == "ー":
        diagonal *= random.uniform(0.45, 1.15)
    elif random.chance(_subscript_chance(previous + character)):
        return random.uniform(0.35, 0.7) * size * diagonal / 1.2, random.uniform(0.12, 0.38)
    if vertical and character not in _TURNED_IN_COLUMNS:
        # Stops and small kana stand at the right of a column, which is the top of its turned image.
        place = (
            -random.uniform(0.15, 0.45) if character in _STOPS else -random.uniform(0, 0.28) * small
        )
    elif size < 1:
        place += (1 - size) * random.uniform(0, 0.35)  # small writing sinks towards the baseline
    return size * diagonal / 1.2, place


def _subscript_chance(pair: str) -> float:
    if not (pair.isascii() and pair[0].isalpha()):
        return 0
    return 0.6 if pair[1].isdigit() else 0.1 * pair[1].isupper()


def space_randomly(
    random: Rng, strokes: Strokes, text: str, hand: Hand, ranges: Distortion
) -> NDArray[np.float32]:
    """Set the characters side by side on a drifting baseline, and return their boundaries."""
    low, high = strokes.extents()
    offsets, edges, x, y, previous = [], [], 0.0, 0.0, " "
    boxes = zip(low.real.tolist(), high.real.tolist(), strict=True)
    for character in text:
        if character == " ":
            x += random.uniform(0.3, 0.7)
            continue
        left, right = next(boxes)
        gap = hand.spacing + random.triangular_noise(
            2.4 * ranges.spacing_jitter * hand.messiness**0.5
        )
        if previous.isascii() and character.isascii():
            gap = 0.6 * gap + 0.05
        elif previous.isascii() != character.isascii():
            gap += random.uniform(0, 0.6) * random.chance(8 * ranges.pause_chance)
        elif random.chance(0.6 if previous in _STOPS else ranges.pause_chance):
            gap += random.uniform(0.1, 0.8)
        gap = max(gap, -hand.overlap if right - left > 0.45 else -0.06)
        gap += max(0, 0.2 - (right - left)) * 0.6  # thin characters keep some room
        y = 0.85 * y + random.triangular_noise(ranges.drift * hand.messiness)
        edges.append(x + gap / 2)
        offsets.append(complex(x + gap - left, y))
        x, previous = x + gap + right - left, character
    strokes.points += np.array(offsets, np.complex64)[strokes.owner]
    return np.array([*edges, x + hand.spacing / 2], np.float32)


def space_in_cells(
    random: Rng, strokes: Strokes, pitch: float, ranges: Distortion
) -> NDArray[np.float32]:
    """Set each character near the middle of its own cell, and return the cells' boundaries."""
    low, high = strokes.extents()
    pitch *= max(_NARROWEST_CELL, float((high - low).real.max()))
    edges = np.arange(len(low) + 1, dtype=np.float32) * pitch
    offsets = edges[:-1] + pitch / 2 - (low + high).real / 2
    offsets += random.normals(len(low)) * (ranges.spacing_jitter * pitch)
    strokes.points += offsets[strokes.owner]
    return edges


def move_pen(
    random: Rng, strokes: Strokes, hand: Hand, ranges: Distortion, edges: NDArray[np.float32]
) -> PenPath:
    """Follow the strokes and the air between them with a pen that has inertia.

    Smoothing the whole movement rounds corners and hooks each stroke towards the next, as fast
    writing does. Short movements get more points for their length, so small loops survive.
    """
    moves = np.concatenate([strokes.points[:1], strokes.points])
    moves = moves[1:] - moves[:-1]
    lengths = np.abs(moves)
    down = _pen_contact(random, strokes, lengths, hand, ranges)
    steps = np.ceil(_SAMPLES * np.sqrt(lengths) + 0.01).astype(np.intp)
    points = (moves / steps.astype(np.float32)).repeat(steps).cumsum() + strokes.points[0]
    owner = strokes.owner.repeat(steps)

    mess = strokes.mess[owner]
    rounding = np.minimum(hand.rounding * mess, 1.1)
    points += rounding * (_smooth(points, 1.2) - points)
    points += _smooth(_noise(random, len(points)), 2) * (mess * (2.7 * ranges.tremor))
    return PenPath(points, _taper(_hook(random, down.repeat(steps), hand.hooks), hand.taper), edges)


def _hook(random: Rng, down: NDArray[np.float32], chance: float) -> NDArray[np.float32]:
    """Ink the step in the air just before or just after a stroke."""
    if chance > 0:
        beside = np.maximum(down[:-2], down[2:]) * (random.numpy.random(len(down) - 2) < chance)
        down[1:-1] += (down[1:-1] == 0) * beside * 0.8
    return down


def _taper(down: NDArray[np.float32], taper: float) -> NDArray[np.float32]:
    """Ease the pressure over the last few points before the pen lifts."""
    ahead = cv2.blur((down == 0).astype(np.float32)[None], (4, 1), anchor=(0, 0))[0]
    return down * (1 - 1.3 * taper * ahead)


def _pen_contact(
    random: Rng, strokes: Strokes, lengths: NDArray[np.float32], hand: Hand, ranges: Distortion
) -> NDArray[np.float32]:
    """How hard the pen presses on the movement to each point."""
    firsts = strokes.lands.nonzero()[0]
    owner, (join_draw, omit_draw, press_draw) = (
        strokes.owner[firsts],
        random.numpy.random((3, len(firsts))),
    )
    dense = np.bincount(owner)[owner] > 9
    short = np.add.reduceat(lengths * ~strokes.lands, firsts) < 0.3
    kept = ~(dense & short & (omit_draw < ranges.omission * hand.messiness))
    down = (kept * (1 - hand.unevenness * press_draw**1.5))[strokes.lands.cumsum() - 1].astype(
        np.float32
    )

    within = firsts != strokes.starts[owner]
    reach = np.where(strokes.scripts[owner] == Script.HIRAGANA, 0.75, 0.45)
    chance = hand.joining * (1 - lengths[firsts] / reach).clip(0) * np.where(within, 1, 0.12)
    chance = np.maximum(chance, 1.4 * (1 - lengths[firsts] / (strokes.links[firsts] + 1e-9)))
    down[firsts] = (join_draw < chance) * random.uniform(0.35, 0.9)
    down[0] = 0
    return down * strokes.pressure[strokes.owner]


def _smooth(points: Points, sigma: float) -> Points:
    xy = points.view(np.float32).reshape(1, -1, 2)
    soft = cv2.filter2D(xy, -1, gaussian(sigma).T, borderType=cv2.BORDER_REPLICATE)
    return soft.view(np.complex64).ravel()
