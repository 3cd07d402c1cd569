"""The map sheet generator: labels at any angle and size, over terrain or a town plan."""

import cmath
import math
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

from kerasocr.data_gen.degrade import ScanRanges, blur, levels, scan, shade
from kerasocr.data_gen.drawing import stroke
from kerasocr.data_gen.maps import terrain
from kerasocr.data_gen.maps.canvas import Canvas, Course, Line
from kerasocr.data_gen.maps.faces import CAP
from kerasocr.data_gen.maps.lettering import BASELINE, MARGIN, STRIP, Lettering, print_ink, typeset
from kerasocr.data_gen.maps.plans import PlanRanges, Site, draw_plan
from kerasocr.data_gen.maps.text import ALPHABET
from kerasocr.data_gen.maps.words import MapWords, patch
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.geometry.bands import Band, to_xy
from kerasocr.geometry.neighbours import join
from kerasocr.preprocess import Grey

Role = Literal["name", "large", "street"]

_SMALLEST = 5.5  # pixels of a capital
_MOST_NUMBERS = 1 / 2500  # per pixel of a plan


@dataclass(frozen=True)
class SheetStyle:
    """The range of map sheets. Lengths are in capital heights, and angles in radians."""

    scanner: ScanRanges = field(
        default_factory=lambda: ScanRanges(blur=(0.4, 1.2), gamma=(0.65, 1.25), noise=(0.004, 0.05))
    )
    unit: Range = (6.5, 32)  # pixels: the height of the sheet's ordinary capitals
    crowding: Range = (0.25, 1.1)
    terrain: Range = (0.15, 1.1)  # how busy it is
    large_chance: float = 0.07
    large: Range = (1.4, 6)
    level_chance: Range = (0.3, 0.9)
    upside_down_chance: float = 0.12
    curve_chance: float = 0.3  # of labels that are not level
    curve: Range = (0.15, 1.3)  # the turn from end to end
    word_gap: Range = (0.28, 0.9)
    stacked_chance: float = 0.3
    line_pitch: Range = (1.25, 1.9)
    town_chance: float = 0.4
    street_chance: Range = (-0.4, 1.0)  # of a label that is not level
    ring_chance: float = 0.3
    feature_chance: float = 0.15  # that a road or river runs along a label
    halo_chance: float = 0.45  # that the terrain stops short of the letters
    phrase_chance: float = 0.45  # that a name is a phrase of the sheet's language
    slant_chance: float = 0.15
    slant: Range = (0.15, 0.45)
    text_tone: Range = (0.5, 1.6)  # of full ink, at most 1; hairlines scan faintly
    plan_chance: float = 0.3  # that the sheet is a town plan
    plan: PlanRanges = field(default_factory=PlanRanges)
    street_word_gap: Range = (0.3, 7)  # names are strung out along their streets
    house_number: Range = (0.55, 1.0)
    contour_chance: float = 0.25  # that the sheet has numbered contours
    cut_off: bool = True  # whether labels may run off the sheet


# Training tiles also hold text that is cut off, buried or too small to read. Whole sheets do not.
WHOLE_SHEET = SheetStyle(unit=(13, 32), halo_chance=1, text_tone=(1, 1), cut_off=False)


class MapSheets:
    """Generates square map sheets of `size` pixels, lettered by `words`.

    >>> sheet = MapSheets(size=256)(np.random.default_rng(0))
    >>> sheet.image.shape
    (256, 256)
    """

    def __init__(
        self, words: MapWords | None = None, size: int = 384, style: SheetStyle | None = None
    ) -> None:
        self.words, self.size, self.style = words or MapWords(), size, style or SheetStyle()

    def __call__(self, rng: np.random.Generator) -> Scene:
        random, style, shape = Rng(rng), self.style, (self.size, self.size)
        unit, language = random.log_uniform(style.unit), self.words.text.phrases.language(random)
        is_plan = random.chance(style.plan_chance)
        share = 0.3 if is_plan else 1  # of the usual terrain and names
        features = 4 * (self.size / unit) ** 0.5 * random.log_uniform(style.terrain) * share
        ground = terrain.draw_terrain(random, shape, max(unit, 10), round(features))
        canvas = Canvas(ground, style.cut_off)
        if is_plan:
            self._add_plan(random, canvas, unit, language)
        self._add_names(random, canvas, unit, language, share)
        if not is_plan and random.chance(style.contour_chance):
            self._add_contour_numbers(random, canvas, unit)
        ink = self._overprint(random, canvas.text, ground, unit)
        groups = sorted(canvas.groups, key=lambda group: group[0].band.middle.imag)
        return Scene(scan(random, ink, 1, style.scanner), groups)

    def bare(self) -> "MapSheets":
        """The same labels, without terrain: the text layer of style transfer."""
        scanner = replace(self.style.scanner, negative_chance=0)
        style = replace(self.style, scanner=scanner, terrain=(1e-9, 1e-9))
        return MapSheets(self.words.bare(), self.size, style)

    def _add_names(
        self, random: Rng, canvas: Canvas, unit: float, language: str, share: float
    ) -> None:
        style = self.style
        tries = self.size**2 / max(11 * unit**2, 4000) * random.uniform_in(style.crowding) * share
        sizes = [
            random.log_uniform(style.large if random.chance(style.large_chance) else (0.75, 1.3))
            for _ in range(round(tries))
        ]
        level_chance, street_chance = (
            random.uniform_in(style.level_chance),
            random.uniform_in(style.street_chance),
        )
        for size in sorted(sizes, reverse=True):
            level, height = random.chance(level_chance), max(_SMALLEST, unit * size)
            role: Role = "large" if size > 1.4 else "name"
            if role == "name" and not level and random.chance(street_chance):
                role, height = "street", max(7, 0.7 * height)
            words = self._choose_words(random, role, language)
            if self.words.font_sampler.covers(" ".join(words)):  # two scripts may share no font
                self._add_label(random, canvas, words, height, level, role)

    def _add_label(
        self, random: Rng, canvas: Canvas, words: list[str], height: float, level: bool, role: Role
    ) -> None:
        style, lettering = self.style, self.words.font_sampler.choose(random, " ".join(words))
        if role != "name" and words[0].isupper() and random.chance(0.5):
            lettering = replace(lettering, tracking=random.log_uniform((0.1, 3)))
        may_stack = role != "street" and len(words) > 1 and lettering.tracking < 0.5
        rows = [words]
        if may_stack and random.chance(style.stacked_chance):
            cut = random.randrange(1, len(words))
            rows = [words[:cut], words[cut:]]
        lines = self._set_lines(random, rows, lettering, height, style.word_gap)
        pitch = height * random.uniform_in(style.line_pitch)
        for _ in range(4):
            course = self._choose_course(random, lines[0].length, height, level, len(rows) > 1)
            courses = [
                replace(course, middle=course.middle + 1j * course.heading * pitch * i)
                for i in range(len(lines))
            ]
            if marks := canvas.add(lines, courses, lettering.tracking > 0.7 and role == "large"):
                self._decorate(random, canvas.ground, marks, role)
                return

    def _add_plan(self, random: Rng, canvas: Canvas, unit: float, language: str) -> None:
        """Blocks and parcels, with names along the streets and numbers on the frontages."""
        style = self.style
        plan = draw_plan(random, canvas.ground, unit, style.plan)
        capitals, named_chance = random.chance(0.4), random.uniform(0.4, 1)
        for street in (street for street in plan.streets if random.chance(named_chance)):
            words = self._cased(self.words.text.phrases(random, language, street=True), capitals)
            lettering = self.words.font_sampler.choose(random, " ".join(words))
            height = max(_SMALLEST, unit * random.uniform(0.7, 1))
            lines = self._set_lines(random, [words], lettering, height, style.street_word_gap)
            middle = street.middle + street.heading * random.triangular_noise(self.size / 2)
            canvas.add(lines, [self._readable(random, Site(middle, street.heading))])

        sites = [
            site
            for site in plan.parcels
            if 0 < site.middle.real < self.size and 0 < site.middle.imag < self.size
        ]
        count = min(len(sites), round(_MOST_NUMBERS * self.size**2 * random.uniform(-0.3, 1)))
        turn, highest = random.choice((1, 1, 1j)), random.choice((20, 60, 99, 400, 1500))
        self._add_numbers(
            random,
            canvas,
            [
                (random.randint(1, highest), Site(site.middle, site.heading * turn))
                for site in random.sample(sites, max(0, count))
            ],
            unit,
        )

    def _add_contour_numbers(self, random: Rng, canvas: Canvas, unit: float) -> None:
        """Bundles of contours, one of which breaks for its height."""
        step, numbers = random.choice((10, 20, 50, 100, 500)), []
        for _ in range(random.randint(1, 2 + self.size // 128)):
            path = terrain.contour_bundle(random, canvas.ground, max(unit, 10))
            here, ahead = (complex(*point) for point in path[len(path) // 2 :][:2])
            site = Site(here, (ahead - here) / abs(ahead - here))
            numbers.append((step * random.randint(1, 19), site))
        for mark in self._add_numbers(random, canvas, numbers, unit):
            cv2.fillPoly(canvas.ground, [mark.band.outline(0, 0, 0.2).astype(np.int32)], 0)

    def _add_numbers(
        self, random: Rng, canvas: Canvas, numbers: list[tuple[int, Site]], unit: float
    ) -> list[TextInstance]:
        """Small numbers in one style of lettering."""
        lettering = self.words.font_sampler.choose(random, "1234567890")
        height, marks = max(_SMALLEST, unit * random.uniform_in(self.style.house_number)), []
        for number, site in numbers:
            lines = self._set_lines(random, [[str(number)]], lettering, height, self.style.word_gap)
            marks += canvas.add(lines, [self._readable(random, site)])
        return marks

    def _readable(self, random: Rng, site: Site) -> Course:
        """Most text on a site runs to the right."""
        backwards = (site.heading.real < 0) != random.chance(self.style.upside_down_chance)
        return Course(site.middle, -site.heading if backwards else site.heading)

    def _choose_words(self, random: Rng, role: Role, language: str) -> list[str]:
        text = self.words.text
        words = text(random).split()
        if role == "large" and words[0][0].isupper() and random.chance(0.2):
            return [words[0][0]]  # one letter of a name that is spread far
        own_script = not set("".join(words)).issubset(ALPHABET)
        if words[0][0].isalpha() and not own_script and random.chance(self.style.phrase_chance):
            words = text.phrases(random, language, street=role == "street")
        shouted = words[0].isupper() and len(words[0]) > 2
        return self._cased(words, shouted or random.chance(0.12 if role == "name" else 0.7))

    def _cased(self, words: list[str], capitals: bool) -> list[str]:
        upper = [word.upper() for word in words]
        return upper if capitals and set("".join(upper)) <= set(self.words.text.alphabet) else words

    def _set_lines(
        self, random: Rng, rows: list[list[str]], lettering: Lettering, height: float, gaps: Range
    ) -> list[Line]:
        """Set each row of words on a strip, with gaps between the words from the range `gaps`."""
        style, engraver, lines = self.style, self.words.style.engraver, []
        scale = height / CAP * random.log_uniform((0.75, 1.3))
        slant = random.uniform_in(style.slant) if random.chance(style.slant_chance) else 0
        gap = round(CAP * (random.log_uniform(gaps) + 1.8 * max(0, lettering.tracking)))
        for words in rows:
            pieces, spans, x = (
                [typeset(random, word, lettering, engraver) for word in words],
                [],
                CAP,
            )
            for word, piece in zip(words, pieces, strict=True):
                spans.append((x + MARGIN, x + piece.shape[1] - MARGIN))
                x += piece.shape[1] - 2 * MARGIN + (gap // 3 if word.endswith(".") else gap)
            strip = np.zeros((STRIP, spans[-1][1] + MARGIN + CAP), np.uint8)
            for (start, stop), piece in zip(spans, pieces, strict=True):
                strip[:, start - MARGIN : stop + MARGIN] |= piece
            if slant:
                shear = np.array([(1, -slant, slant * (BASELINE - CAP / 2)), (0, 1, 0)])
                strip = cv2.warpAffine(strip, shear, strip.shape[::-1])
            lines.append(Line(words, print_ink(random, strip, engraver), spans, height, scale))
        return lines

    def _choose_course(
        self, random: Rng, length: float, height: float, level: bool, stacked: bool
    ) -> Course:
        style = self.style
        angle = random.triangular_noise(0.06) if level else random.uniform(-1.75, 1.75)
        angle += math.pi * (not level and random.chance(style.upside_down_chance))
        curved = (
            not level and not stacked and length > 3 * height and random.chance(style.curve_chance)
        )
        curvature = (
            random.choice((-1, 1)) * min(random.uniform_in(style.curve) / length, 0.2 / height)
            if curved
            else 0
        )
        middle = complex(random.uniform(0, self.size), random.uniform(0, self.size))
        return Course(middle, cmath.rect(1, angle), curvature)

    def _decorate(self, random: Rng, ground: Grey, marks: list[TextInstance], role: Role) -> None:
        """Set what belongs to a label beside it: a ring round a number, a town, a road."""
        style, band = self.style, marks[0].band
        height = band.height
        if role == "street":
            self._lay_street(random, ground, join([mark.band for mark in marks]))
        elif (
            marks[0].text.isdigit()
            and band.length < 2.5 * height
            and random.chance(style.ring_chance)
        ):
            half = max(band.length / 2 + height * random.uniform(0.15, 0.4), 0.8 * height)
            terrain.ring_number(
                random,
                ground,
                (band.middle.real, band.middle.imag),
                (half, min(half, height * random.uniform(0.8, 1.2))),
            )
        elif role == "name" and random.chance(style.town_chance):
            end, outward = random.choice(
                ((band.centre[0], -band.direction), (marks[-1].band.centre[-1], band.direction))
            )
            at = end + outward * height * complex(
                random.uniform(0.25, 0.7), random.triangular_noise(0.9)
            )
            terrain.town(random, ground, (at.real, at.imag), height)
        if random.chance(style.feature_chance):
            edges = band.edges(
                random.uniform(0.08, 0.4), random.uniform(0.08, 0.4), random.uniform(1, 6)
            )
            paths = to_xy(np.stack(random.sample(edges, random.randint(1, 2))))
            stroke(ground, paths, 255, min(height, 25) * random.log_uniform((0.04, 0.25)))

    def _lay_street(self, random: Rng, ground: Grey, name: Band) -> None:
        run_on = name.height * random.uniform(1, 6)
        count = int((name.length + 2 * run_on) / (name.height * random.uniform(0.9, 1.8))) + 2
        path = to_xy(name.part(-run_on, name.length + run_on, count).centre)
        half_width = name.height * random.uniform(0.5, 0.85)
        stroke(ground, path[None], 0, 2 * half_width)
        terrain.street(random, ground, path, half_width, name.height * 1.3)

    def _overprint(self, random: Rng, text: Grey, ground: Grey, unit: float) -> Grey:
        ground = levels(ground, random.uniform(0.5, 1.2 if unit > 12 else 0.85))
        if self.words.backgrounds and random.chance(0.35):
            real = patch(
                random, random.choice(self.words.backgrounds), text.shape, random.uniform(0.5, 1.2)
            )
            ground = cv2.addWeighted(
                ground, random.uniform(0.5, 1), real, random.uniform(0.4, 1.15), 0
            )
        if random.chance(self.style.halo_chance):
            size = max(2, round(unit * random.uniform(0.15, 0.5)))
            ground = cv2.subtract(ground, cv2.dilate(text, np.ones((size, size), np.uint8)))
        text = levels(text, min(1, random.uniform_in(self.style.text_tone)))
        ink = cv2.add(text, shade(ground, np.invert(text)))
        if unit > 13 and random.chance(0.35):  # ink that has spread rounds lines and letters alike
            sigma = unit * random.uniform(0.03, 0.06)
            ink = levels(blur(ink, sigma, sigma), random.uniform(1.2, 1.9), -25)
        return ink
