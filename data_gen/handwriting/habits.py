"""The habits of fast, narrow and elderly hands, and the steps of writing that they add."""

import math
from dataclasses import dataclass, field

import numpy as np

from kerasocr.data_gen.handwriting.alphabet import Script
from kerasocr.data_gen.handwriting.database import PatternDatabase
from kerasocr.data_gen.handwriting.patterns import GRID
from kerasocr.data_gen.handwriting.radicals import RUN_ON, Part, Radicals, unit_shape
from kerasocr.data_gen.handwriting.strokes import PenPath, Strokes
from kerasocr.data_gen.handwriting.styles import HabitRanges
from kerasocr.data_gen.rng import Floats, Rng

_PUNCTUATION = set("、。,.・")
_JOINED_PAIRS = set(
    "ます まし です でし して した こと ので から ない ある あり する いる れる".split()
)
_PAIR_FACTOR = 2  # on the chance of a join, for those pairs
_KANA_REACH = 1.5  # ems that the pen may stay down from one kana to the next
_SHAKE_SAMPLES = 3  # points in place of each one, so that a tremor has enough to move


@dataclass(frozen=True)
class RadicalHabit:
    """How one writer writes one part, in whichever kanji it stands."""

    # Shapes are in a unit square. Without either, the part keeps the kanji's own strokes.
    short: Floats | None
    borrowed: Floats | None  # fits only where the part has its standard shape
    runs_on: bool
    shift: tuple[float, float]  # on the pattern grid
    scale: tuple[float, float]


@dataclass(frozen=True)
class Habits:
    """One writer's habits. `HabitRanges` describes the fields."""

    ranges: HabitRanges
    haste: float = 0
    parting: float = 0
    width: float = math.inf  # the limit that a narrow hand sets
    shake: float = 0
    punctuation_size: float = 1
    punctuation_pressure: float = 1
    real_digit_share: float = 0
    # These fill as the writer meets each part and each kana, and then stay the same.
    _radicals: dict[str, RadicalHabit] = field(default_factory=dict)
    _kana: dict[str, np.ndarray | None] = field(default_factory=dict)

    @classmethod
    def choose(cls, random: Rng, ranges: HabitRanges) -> "Habits":
        slight = random.chance(ranges.slight_punctuation_chance)
        return cls(
            ranges,
            haste=max(0, random.uniform_in(ranges.haste)),
            parting=random.uniform_in(ranges.parting) * random.random(),
            width=random.uniform_in(ranges.narrow_width)
            if random.chance(ranges.narrow_chance)
            else math.inf,
            shake=random.uniform_in(ranges.shake) * random.chance(ranges.shaky_chance),
            punctuation_size=random.uniform_in(ranges.punctuation_size) if slight else 1,
            punctuation_pressure=random.uniform_in(ranges.punctuation_pressure) if slight else 1,
            real_digit_share=random.uniform_in(ranges.real_digit_share),
        )

    def form(self, random: Rng, database: PatternDatabase, character: str) -> np.ndarray | None:
        """The writer's own pattern (points, 3) for a character, or None for an ordinary one."""
        if character in database.radicals:
            calm, hasty = self.ranges.composing
            if random.chance(calm + (hasty - calm) * self.haste):
                parts = database.radicals.parts(character)
                return np.concatenate([self._write_part(random, database, part) for part in parts])
        elif forms := database.quick_kana.patterns.get(character):
            if character not in self._kana:
                quick = random.chance(self.haste * self.ranges.quick_kana_chance)
                self._kana[character] = random.choice(forms) if quick else None
            return self._kana[character]
        elif character in database.digits.patterns and random.chance(self.real_digit_share):
            return random.choice(database.digits.patterns[character])
        return None

    def _write_part(self, random: Rng, database: PatternDatabase, part: Part) -> Floats:
        if not part.name:
            return part.shape * (*part.size, 1) + (*part.middle, 0)
        if part.name not in self._radicals:
            self._radicals[part.name] = self._choose_habit(random, database, part.name)
        habit, shape = self._radicals[part.name], part.shape
        if habit.short is not None:
            shape = habit.short
        elif habit.borrowed is not None and part.standard:
            shape = habit.borrowed
        width, height = part.size[0] * habit.scale[0], part.size[1] * habit.scale[1]
        x, y = part.middle[0] + habit.shift[0], part.middle[1] + habit.shift[1]
        return shape * (width, height, RUN_ON if habit.runs_on else 1) + (x, y, 0)

    def _choose_habit(self, random: Rng, database: PatternDatabase, name: str) -> RadicalHabit:
        ranges, short, borrowed = self.ranges, None, None
        runs_on = random.chance(self.haste * ranges.run_on_chance)
        short_forms = database.radicals.short_forms.get(name)
        if short_forms and random.chance(self.haste * ranges.short_radical_chance):
            short, runs_on = random.choice(short_forms), False
        elif name in database and random.chance(ranges.borrowed_radical_chance):
            borrowed = unit_shape(random.choice(database.writer_of(random, name).patterns[name]))
        shift, scale = GRID * ranges.radical_shift, ranges.radical_scale
        return RadicalHabit(
            short,
            borrowed,
            runs_on,
            shift=(random.triangular_noise(shift), random.triangular_noise(shift)),
            scale=(1 + random.triangular_noise(scale), 1 + random.triangular_noise(scale)),
        )

    def part_radicals(self, random: Rng, strokes: Strokes, radicals: Radicals) -> None:
        """Move the right side of each kanji away from its left side, or into it."""
        seams = np.array([radicals.seam(character) for character in strokes.characters])
        low, high = strokes.extents()
        seams = low.real + seams * (high - low).real
        owner = strokes.owner[strokes.lands]
        on_right = strokes.middles().real > seams[owner]
        noise = random.normals(len(seams), 2).view(np.complex64)[:, 0]
        shifts = on_right * (self.parting + noise * self.ranges.side_shift)[owner]
        strokes.points += shifts[strokes.lands.cumsum() - 1]

    def join_kana(self, random: Rng, strokes: Strokes) -> None:
        """Keep the pen down from one hiragana to the next, most often in endings such as ます."""
        chance, kana = (
            self.haste * self.ranges.joined_kana_chance,
            strokes.scripts == Script.HIRAGANA,
        )
        for i in (kana[:-1] & kana[1:]).nonzero()[0].tolist():
            usual = strokes.characters[i : i + 2] in _JOINED_PAIRS
            if random.chance(chance * (_PAIR_FACTOR if usual else 1)):
                strokes.links[strokes.starts[i + 1]] = _KANA_REACH

    def slight_punctuation(self, strokes: Strokes) -> None:
        """Make stops and commas small and faint, where they stand."""
        if self.punctuation_size == self.punctuation_pressure == 1:
            return
        for i, character in enumerate(strokes.characters):
            if character in _PUNCTUATION:
                mark = strokes.owner == i
                arms = strokes.points[mark] - strokes.points[mark].mean()
                strokes.points[mark] -= arms * (1 - self.punctuation_size)
                strokes.pressure[i] = self.punctuation_pressure

    def tremble(self, random: Rng, path: PenPath) -> PenPath:
        """Swing the pen to and fro as it travels, with a rhythm that wanders."""
        if not self.shake:
            return path
        moves = np.diff(path.points, prepend=path.points[0]).repeat(_SHAKE_SAMPLES) / _SHAKE_SAMPLES
        pace = 1 + 0.6 * random.normals(len(moves))
        phase = (np.abs(moves) * pace).cumsum() * (
            math.tau / random.uniform_in(self.ranges.shake_wavelength)
        )
        swing = self.shake * (np.sin(phase) + 1j * np.sin(0.83 * phase))
        points = (path.points[0] + moves.cumsum() + swing).astype(np.complex64)
        return PenPath(points, path.down.repeat(_SHAKE_SAMPLES), path.edges)
