"""The map sheet generator: labels at any angle and size, over terrain."""

import cmath
import math
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

from kerasocr.data_gen.dice import Dice, Range
from kerasocr.data_gen.maps import terrain
from kerasocr.data_gen.maps.faces import CAP
from kerasocr.data_gen.maps.lettering import BASELINE, MARGIN, STRIP, Lettering, print_ink, typeset
from kerasocr.data_gen.maps.words import MapWords, patch
from kerasocr.data_gen.samples import Mark, Scene
from kerasocr.data_gen.scanning import Scanner, blur, levels, scan, shade
from kerasocr.layout.bands import Band, to_xy
from kerasocr.layout.neighbours import join
from kerasocr.preprocess import Grey, resize

Role = Literal["name", "large", "street"]

_CELL = 4  # pixels to a cell of the grid that records where text stands
_MIDDLE = BASELINE - CAP / 2  # the row of a strip that lies on the centre line


@dataclass(frozen=True)
class SheetStyle:
    """The range of map sheets. Lengths are in capital heights, and angles in radians."""

    scanner: Scanner = field(
        default_factory=lambda: Scanner(blur=(0.4, 1.2), gamma=(0.65, 1.25), noise=(0.004, 0.05))
    )
    unit: Range = (8, 32)  # pixels: the height of the sheet's ordinary capitals
    crowding: Range = (0.25, 1.1)
    terrain: Range = (0.15, 1.1)  # how busy it is
    large_chance: float = 0.07
    large: Range = (1.4, 6)
    level_chance: Range = (0.3, 0.9)
    upside_down_chance: float = 0.05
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
    cut_off: bool = True  # whether labels may run off the sheet


# Training tiles also hold text that is cut off, buried or too small to read. Whole sheets do not.
WHOLE_SHEET = SheetStyle(unit=(13, 32), halo_chance=1, cut_off=False)


@dataclass(frozen=True)
class _Line:
    """Words set on one strip, and the columns where each begins and ends."""

    words: list[str]
    strip: Grey
    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class _Course:
    """A circular arc, or a straight line if it has no curvature."""

    middle: complex
    heading: complex
    curvature: float

    def at(self, along: np.ndarray) -> np.ndarray:
        turn = along * self.curvature
        return self.middle + self.heading * along * np.sinc(turn / math.tau) * np.exp(0.5j * turn)

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far along it and how far below it each point lies."""
        local = (points - self.middle) * self.heading.conjugate()
        if not self.curvature:
            return local.real, local.imag
        from_hub = 1 + 1j * self.curvature * local
        return np.angle(from_hub) / self.curvature, (1 - np.abs(from_hub)) / self.curvature


class MapSheets:
    """Generates square map sheets of `size` pixels, lettered by `words`."""

    def __init__(
        self, words: MapWords | None = None, size: int = 384, style: SheetStyle | None = None
    ) -> None:
        self.words, self.size, self.style = words or MapWords(), size, style or SheetStyle()

    def __call__(self, rng: np.random.Generator) -> Scene:
        dice, style, shape = Dice(rng), self.style, (self.size, self.size)
        unit, level_chance = dice.log_span(style.unit), dice.span(style.level_chance)
        side = self.size / unit
        ground = terrain.draw_terrain(
            dice, shape, max(unit, 10), round(4 * side**0.5 * dice.log_span(style.terrain))
        )
        text, taken = np.zeros(shape, np.uint8), np.zeros((self.size // _CELL + 1,) * 2, np.uint8)

        tries = min(side**2 / 11, self.size**2 / 4000) * dice.span(style.crowding)
        sizes = [
            dice.log_span(style.large if dice.chance(style.large_chance) else (0.75, 1.3))
            for _ in range(round(tries))
        ]
        groups = []
        street_chance = dice.span(style.street_chance)
        for size in sorted(sizes, reverse=True):
            level = dice.chance(level_chance)
            role: Role = (
                "large"
                if size > 1.4
                else "street"
                if not level and dice.chance(street_chance)
                else "name"
            )
            height = max(8, 0.7 * unit * size) if role == "street" else unit * size
            if marks := self._add_label(dice, text, ground, taken, height, level, role):
                groups.append(marks)
        groups.sort(key=lambda group: group[0].band.middle.imag)
        return Scene(
            scan(dice, self._overprint(dice, text, ground, unit), 1, style.scanner), groups
        )

    def bare(self) -> "MapSheets":
        """The same labels, without terrain: the text layer of style transfer."""
        scanner = replace(self.style.scanner, negative_chance=0)
        style = replace(self.style, scanner=scanner, terrain=(1e-9, 1e-9))
        return MapSheets(self.words.bare(), self.size, style)

    def _add_label(
        self,
        dice: Dice,
        text: Grey,
        ground: Grey,
        taken: Grey,
        height: float,
        level: bool,
        role: Role,
    ) -> list[Mark]:
        style = self.style
        words = self._choose_words(dice, role)
        if not self.words.type_case.covers(" ".join(words)):  # two scripts that share no font
            return []
        lettering = self.words.type_case.choose(dice, " ".join(words))
        if role != "name" and words[0].isupper() and dice.chance(0.5):
            lettering = replace(lettering, tracking=dice.log_span((0.1, 3)))
        stacked = (
            role != "street"
            and len(words) > 1
            and lettering.tracking < 0.5
            and dice.chance(style.stacked_chance)
        )
        lines = [
            self._set_line(dice, row, lettering)
            for row in ([[w] for w in words] if stacked else [words])
        ]
        scale = height / CAP * dice.log_span((0.75, 1.3))  # of the strip's columns
        pitch = height * dice.span(style.line_pitch)

        for _ in range(4):
            course = self._choose_course(
                dice, lines[0].strip.shape[1] * scale, height, level, stacked
            )
            courses = [
                replace(course, middle=course.middle + 1j * course.heading * pitch * i)
                for i in range(len(lines))
            ]
            marks = [
                m
                for line, c in zip(lines, courses, strict=True)
                for m in _marks(line, c, scale, height)
            ]
            if self._claim(taken, marks, airy=lettering.tracking > 0.7 and role == "large"):
                for line, course in zip(lines, courses, strict=True):
                    _print_along(text, line.strip, course, scale, height)
                self._decorate(dice, ground, marks, role)
                return marks
        return []

    def _choose_words(self, dice: Dice, role: Role) -> list[str]:
        words = self.words.text(dice).split()
        if role == "large" and words[0][0].isupper() and dice.chance(0.2):
            return [words[0][0]]  # one letter of a name that is spread far
        if words[0][0].isalpha() and len(words) == 1:
            for _ in range(dice.weighted({0: 62, 1: 30, 2: 8})):
                words += self.words.text(dice).split()[:1]
        shouted = [word.upper() for word in words]
        capitals = (words[0].isupper() and len(words[0]) > 2) or (
            role != "name" and dice.chance(0.75)
        )
        return (
            shouted
            if capitals and set("".join(shouted)) <= set(self.words.text.alphabet)
            else words
        )

    def _set_line(self, dice: Dice, words: list[str], lettering: Lettering) -> _Line:
        engraver, spans, x = self.words.style.engraver, [], 0
        pieces = [typeset(dice, word, lettering, engraver) for word in words]
        gap = round(CAP * (dice.span(self.style.word_gap) + 1.8 * max(0, lettering.tracking)))
        for word, piece in zip(words, pieces, strict=True):
            spans.append((x + MARGIN, x + piece.shape[1] - MARGIN))
            x += piece.shape[1] - 2 * MARGIN + (gap // 3 if word.endswith(".") else gap)
        strip = np.zeros((STRIP, spans[-1][1] + MARGIN), np.uint8)
        for (start, stop), piece in zip(spans, pieces, strict=True):
            strip[:, start - MARGIN : stop + MARGIN] |= piece
        return _Line(words, print_ink(dice, strip, engraver), spans)

    def _choose_course(
        self, dice: Dice, length: float, height: float, level: bool, stacked: bool
    ) -> _Course:
        style = self.style
        angle = dice.around(0.06) if level else dice.uniform(-1.75, 1.75)
        angle += math.pi * (not level and dice.chance(style.upside_down_chance))
        curved = (
            not level and not stacked and length > 3 * height and dice.chance(style.curve_chance)
        )
        curvature = (
            dice.choice((-1, 1)) * min(dice.span(style.curve) / length, 0.2 / height)
            if curved
            else 0
        )
        middle = complex(dice.uniform(0, self.size), dice.uniform(0, self.size))
        return _Course(middle, cmath.rect(1, angle), curvature)

    def _claim(self, taken: Grey, marks: list[Mark], airy: bool) -> bool:
        """Take the label's room if it is free. Other names may stand between airy capitals."""
        outlines = [mark.band.outline(0.02, 0.1, 0.2) for mark in marks]
        corners = np.concatenate(outlines)
        if not self.style.cut_off and not 0 < corners.min() < corners.max() < self.size:
            return False
        room = cv2.fillPoly(
            np.zeros_like(taken), [(o / _CELL).astype(np.int32) for o in outlines], 1
        )
        if cv2.countNonZero(room & taken):
            return False
        if not airy:
            taken |= room
        return True

    def _decorate(self, dice: Dice, ground: Grey, marks: list[Mark], role: Role) -> None:
        """Set what belongs to a label beside it: a ring round a number, a town, a road."""
        style, band = self.style, marks[0].band
        height = band.height
        if role == "street":
            self._lay_street(dice, ground, join([mark.band for mark in marks]))
        elif (
            marks[0].text.isdigit()
            and band.length < 2.5 * height
            and dice.chance(style.ring_chance)
        ):
            half = max(band.length / 2 + height * dice.uniform(0.15, 0.4), 0.8 * height)
            terrain.ring_number(
                dice,
                ground,
                (band.middle.real, band.middle.imag),
                (half, min(half, height * dice.uniform(0.8, 1.2))),
            )
        elif role == "name" and dice.chance(style.town_chance):
            end, outward = dice.choice(
                ((band.centre[0], -band.direction), (marks[-1].band.centre[-1], band.direction))
            )
            at = end + outward * height * complex(dice.uniform(0.25, 0.7), dice.around(0.9))
            terrain.town(dice, ground, (at.real, at.imag), height)
        if dice.chance(style.feature_chance):
            edges = band.edges(dice.uniform(0.08, 0.4), dice.uniform(0.08, 0.4), dice.uniform(1, 6))
            paths = to_xy(np.stack(dice.sample(edges, dice.randint(1, 2))))
            terrain.stroke(ground, paths, 255, min(height, 25) * dice.log_span((0.04, 0.25)))

    def _lay_street(self, dice: Dice, ground: Grey, name: Band) -> None:
        run_on = name.height * dice.uniform(1, 6)
        count = int((name.length + 2 * run_on) / (name.height * dice.uniform(0.9, 1.8))) + 2
        path = to_xy(name.part(-run_on, name.length + run_on, count).centre)
        half_width = name.height * dice.uniform(0.5, 0.85)
        terrain.stroke(ground, path[None], 0, 2 * half_width)
        terrain.street(dice, ground, path, half_width, name.height * 1.3)

    def _overprint(self, dice: Dice, text: Grey, ground: Grey, unit: float) -> Grey:
        ground = levels(ground, dice.uniform(0.5, 1.2 if unit > 12 else 0.85))
        if self.words.backgrounds and dice.chance(0.35):
            real = patch(
                dice, dice.choice(self.words.backgrounds), text.shape, dice.uniform(0.5, 1.2)
            )
            ground = cv2.addWeighted(ground, dice.uniform(0.5, 1), real, dice.uniform(0.4, 1.15), 0)
        if dice.chance(self.style.halo_chance):
            size = max(2, round(unit * dice.uniform(0.15, 0.5)))
            ground = cv2.subtract(ground, cv2.dilate(text, np.ones((size, size), np.uint8)))
        ink = cv2.add(text, shade(ground, np.invert(text)))
        if unit > 13 and dice.chance(0.35):  # ink that has spread rounds lines and letters alike
            sigma = unit * dice.uniform(0.03, 0.06)
            ink = levels(blur(ink, sigma, sigma), dice.uniform(1.2, 1.9), -25)
        return ink


def _marks(line: _Line, course: _Course, scale: float, height: float) -> list[Mark]:
    half = line.strip.shape[1] / 2
    points = 7 if course.curvature else 2
    return [
        Mark(word, Band(course.at(np.linspace(start - half, stop - half, points) * scale), height))
        for word, (start, stop) in zip(line.words, line.spans, strict=True)
    ]


def _print_along(sheet: Grey, strip: Grey, course: _Course, scale: float, height: float) -> None:
    length, rows = max(2, round(strip.shape[1] * scale)), round(STRIP * height / CAP)
    strip = resize(strip, length, rows)
    if height > 1.5 * CAP:
        strip = levels(strip, height / CAP, 100 * (1 - height / CAP))  # keeps enlarged edges sharp
    corners = Band(course.at(np.linspace(-length / 2, length / 2, 5)), rows).outline(0.1, 0.1)
    left, top = corners.min(0).clip(0, len(sheet)).astype(int)
    right, bottom = corners.max(0).clip(0, len(sheet)).astype(int)
    if left < right and top < bottom:
        pixels = (
            np.arange(left, right, dtype=np.float32)
            + 1j * np.arange(top, bottom, dtype=np.float32)[:, None]
        )
        along, below = course.locate(pixels + (0.5 + 0.5j))
        ink = cv2.remap(
            strip,
            along + (length / 2 - 0.5),
            below + (_MIDDLE * rows / STRIP - 0.5),
            cv2.INTER_LINEAR,
        )
        np.maximum(sheet[top:bottom, left:right], ink, out=sheet[top:bottom, left:right])
