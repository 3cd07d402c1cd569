"""Printing labels on a map sheet along straight or curved courses, without collisions."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from kerasocr.data_gen.degrade import levels
from kerasocr.data_gen.maps.faces import CAP
from kerasocr.data_gen.maps.lettering import BASELINE, STRIP
from kerasocr.data_gen.samples import TextInstance
from kerasocr.geometry.bands import Band
from kerasocr.preprocess import Grey, resize

_CELL = 4  # pixels to a cell of the grid that records where text stands
_MIDDLE = BASELINE - CAP / 2  # the row of a strip that lies on the centre line


@dataclass(frozen=True)
class Line:
    """Words set on one strip, and the columns where each begins and ends."""

    words: list[str]
    strip: Grey
    spans: list[tuple[int, int]]
    height: float  # pixels of a capital on the sheet
    scale: float  # pixels of the sheet per column of the strip

    @property
    def length(self) -> float:
        return self.strip.shape[1] * self.scale


@dataclass(frozen=True)
class Course:
    """A circular arc, or a straight line if it has no curvature."""

    middle: complex
    heading: complex
    curvature: float = 0.0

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


@dataclass
class Canvas:
    """A sheet in the making: the ink of its terrain, the ink of its text, and its labels."""

    ground: Grey
    cut_off: bool  # whether labels may run off the sheet
    groups: list[list[TextInstance]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.text = np.zeros_like(self.ground)
        self._taken = np.zeros((len(self.ground) // _CELL + 1,) * 2, np.uint8)

    def add(
        self, lines: list[Line], courses: list[Course], airy: bool = False
    ) -> list[TextInstance]:
        """Print a label if its room is free, and return its words; otherwise return none.

        Other labels may later stand between the letters of an `airy` one.
        """
        placed = list(zip(lines, courses, strict=True))
        marks = [mark for line, course in placed for mark in _marks(line, course)]
        outlines = [mark.band.outline(0.02, 0.1, 0.2) for mark in marks]
        corners, size = np.concatenate(outlines), len(self.ground)
        if not self.cut_off and not 0 < corners.min() < corners.max() < size:
            return []
        room = np.zeros_like(self._taken)
        cv2.fillPoly(room, [(outline / _CELL).astype(np.int32) for outline in outlines], 1)
        if cv2.countNonZero(room & self._taken) or not cv2.hasNonZero(room):
            return []
        if not airy:
            self._taken |= room
        for line, course in placed:
            _print_along(self.text, line, course)
        self.groups.append(marks)
        return marks


def _marks(line: Line, course: Course) -> list[TextInstance]:
    half, points = line.strip.shape[1] / 2, 7 if course.curvature else 2
    places = (np.linspace(start - half, stop - half, points) for start, stop in line.spans)
    return [
        TextInstance(word, Band(course.at(along * line.scale), line.height))
        for word, along in zip(line.words, places, strict=True)
    ]


def _print_along(sheet: Grey, line: Line, course: Course) -> None:
    length, rows = max(2, round(line.length)), round(STRIP * line.height / CAP)
    strip, zoom = resize(line.strip, length, rows), line.height / CAP
    if zoom > 1.5:
        strip = levels(strip, zoom, 100 * (1 - zoom))  # keeps enlarged edges sharp
    corners = Band(course.at(np.linspace(-length / 2, length / 2, 5)), rows).outline(0.1, 0.1)
    left, top = corners.min(0).clip(0, len(sheet)).astype(int)
    right, bottom = corners.max(0).clip(0, len(sheet)).astype(int)
    if left < right and top < bottom:
        pixels = (
            np.arange(left, right, dtype=np.float32)
            + 1j * np.arange(top, bottom, dtype=np.float32)[:, None]
        )
        along, below = (x.astype(np.float32) for x in course.locate(pixels + (0.5 + 0.5j)))
        ink = cv2.remap(
            strip,
            along + (length / 2 - 0.5),
            below + (_MIDDLE * rows / STRIP - 0.5),
            cv2.INTER_LINEAR,
        )
        np.maximum(sheet[top:bottom, left:right], ink, out=sheet[top:bottom, left:right])
