"""The parts of a blank form: its rules, cells, check boxes and printed words."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.forms.captions import read_word, word_boxes
from kerasocr.forms.ink import darkness, grown, printed
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import Grey


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Rect":
        return cls(left, top, right - left, bottom - top)

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def x(self) -> float:
        return self.left + self.width / 2

    @property
    def y(self) -> float:
        return self.top + self.height / 2

    @property
    def window(self) -> tuple[slice, slice]:
        rows, columns = (self.top, self.bottom), (self.left, self.right)
        return slice(*(max(0, round(y)) for y in rows)), slice(*(max(0, round(x)) for x in columns))

    def moved_into(self, origin: "Rect") -> "Rect":
        """From coordinates within `origin` to those of the page."""
        return self._replace(left=origin.left + self.left, top=origin.top + self.top)

    def holds(self, other: "Rect") -> bool:
        """Whether the centre of the other lies in this one."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def is_level_with(self, other: "Rect") -> bool:
        return self.top < other.y < self.bottom or other.top < self.y < other.bottom


class Text(NamedTuple):
    text: str
    box: Rect


@dataclass(frozen=True)
class Region:
    """A cell of a table, or all of the page outside its tables, with the words in it."""

    box: Rect
    words: list[Text]

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words)


class Layout:
    """Finds the parts of a form. Lengths are judged in `em`, the height of its printed text."""

    def __init__(self, image: Grey, recogniser: Recogniser) -> None:
        self.ink, self._recogniser = darkness(image), recogniser
        self.print = printed(self.ink)[0]
        self.em = _text_height(self.print)
        self.level_rules = _rules(self.print, 2.2 * self.em, self.em)
        upright = _rules(np.ascontiguousarray(self.print.T), 1.3 * self.em, self.em).T
        self.rules = self.level_rules | upright
        self.check_boxes = _check_boxes(self.print, self.em)
        self.letters = self.print & (1 - grown(self.rules, 1))
        for box in self.check_boxes:
            self.letters[box.window] = 0

    @cached_property
    def cells(self) -> list[Region]:
        walls = grown(self.rules, 2)
        _, _, stats, _ = cv2.connectedComponentsWithStats(1 - walls, connectivity=4)
        cells = []
        for left, top, width, height, area in stats[1:].tolist():
            box = Rect(left - 2, top - 2, width + 4, height + 4)
            enclosed = min(box[:2]) > 0 and box.right < walls.shape[1] and box.bottom < len(walls)
            is_cell = min(box[2:]) > 0.9 * self.em and area > 0.8 * width * height
            is_check_box = max(box[2:]) < 2 * self.em and any(map(box.holds, self.check_boxes))
            if enclosed and is_cell and not is_check_box:
                cells.append(Region(box, self._words(self.letters[box.window], box)))
        return sorted(cells, key=lambda cell: (cell.box.top, cell.box.left))

    @cached_property
    def outside(self) -> Region:
        letters = self.letters.copy()
        for cell in self.cells:
            letters[cell.box.window] = 0
        smeared = cv2.dilate(
            letters, np.ones((round(0.25 * self.em), round(8 * self.em)), np.uint8)
        )
        _, labels, stats, _ = cv2.connectedComponentsWithStats(smeared)
        words = []
        for label, box in enumerate(map(Rect._make, stats[1:, :4].tolist()), 1):
            words += self._words(letters[box.window] & (labels[box.window] == label), box)
        return Region(Rect(0, 0, *letters.shape[::-1]), words)

    def read(self, box: Rect) -> Text:
        """Read the print in a box as one word."""
        ink = self.ink[box.window] * grown(self.letters[box.window], 1)
        return Text(read_word(ink, (0, 0, *box[2:]), self._recogniser).text, box)

    def _words(self, letters: Grey, origin: Rect) -> list[Text]:
        boxes = (Rect(*box).moved_into(origin) for box in word_boxes(letters))
        return [
            self.read(box) if self.letters[box.window].sum() > self.em else Text("", box)
            for box in boxes
            if box.height > 0.4 * self.em
        ]


def components(mask: Grey) -> list[Rect]:
    return list(map(Rect._make, cv2.connectedComponentsWithStats(mask)[2][1:, :4].tolist()))


def _text_height(mask: Grey) -> float:
    """The height of the usual printed character, within what a page can have."""
    least, most = 0.007 * max(mask.shape), 0.03 * max(mask.shape)
    heights = [box.height for box in components(mask) if box.width < 2 * box.height < 2 * most]
    return float(np.quantile([h for h in heights if h > least] or [2 * least], 0.7))


def _rules(mask: Grey, length: float, em: float) -> Grey:
    """The solid, dashed and dotted lines that run across a mask."""

    def bar(size: float) -> np.ndarray:
        return np.ones((1, round(size) | 1), np.uint8)

    thick = cv2.dilate(mask, bar(3).T)
    solid = cv2.morphologyEx(thick, cv2.MORPH_OPEN, bar(length))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    is_dash = stats[:, cv2.CC_STAT_HEIGHT] <= max(3, 0.2 * em)
    dashes = cv2.dilate(is_dash[labels].view(np.uint8), bar(3).T) | solid
    joined = cv2.morphologyEx(dashes, cv2.MORPH_CLOSE, bar(0.45 * em))
    dashed = cv2.morphologyEx(joined, cv2.MORPH_OPEN, bar(length))
    ends = cv2.dilate(dashed & (1 - solid), bar(0.7 * em))  # the last dash may stop short
    return cv2.erode(dashed | ends, bar(3).T)


def _check_boxes(mask: Grey, em: float) -> list[Rect]:
    """Small, empty squares. A character such as 口 has feet or is part of a larger one."""
    found = []
    for box in components(mask):
        if not (0.6 * em < box.height < 2 * em and 0.6 < box.width / box.height < 1.3):
            continue
        square, edge = mask[box.window], max(2, round(0.12 * box.height))
        sides = square[:2], square[-2:], square.T[:2], square.T[-2:]
        is_empty = not square[edge + 1 : -edge - 1, edge + 1 : -edge - 1].any()
        if is_empty and all(side.any(0).mean() > 0.9 for side in sides):
            found.append(box)
    return found
