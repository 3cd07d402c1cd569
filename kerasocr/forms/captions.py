"""Reading the words that a blank form prints."""

from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.forms.ink import runs
from kerasocr.forms.lines import as_crop, trimmed
from kerasocr.forms.template import Box
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import Grey


class Word(NamedTuple):
    text: str
    box: Box


def word_boxes(mask: Grey, gap: float = 0.6) -> list[Box]:
    """Return the boxes of the words in a mask of print, row by row.

    A word ends at a space of `gap` times the height of its row.
    """
    boxes: list[Box] = []
    rows = cv2.morphologyEx(mask.max(1, keepdims=True), cv2.MORPH_CLOSE, np.ones((3, 1), np.uint8))
    for top, bottom in runs(rows[:, 0]).tolist():
        spans: list[list[int]] = []
        for left, right in runs(mask[top:bottom].any(0)).tolist():
            if spans and left - spans[-1][1] < gap * (bottom - top):
                spans[-1][1] = right
            else:
                spans.append([left, right])
        boxes += [(left, top, right - left, bottom - top) for left, right in spans]
    return boxes


def read_word(ink: Grey, box: Box, recogniser: Recogniser) -> Word:
    left, top, width, height = map(int, box)
    line = trimmed(ink[top : top + height, left : left + width])
    if not line.size:
        return Word("", box)
    reading = recogniser.read_along(as_crop(line, 2 * height, 0.2))
    if reading.confidence < 0.9:  # hairlines read better when they are darker
        darker = cv2.convertScaleAbs(line, alpha=1.8 * 255 / line.max())
        again = recogniser.read_along(as_crop(darker, 2 * height, 0.1))
        reading = max(reading, again, key=lambda each: each.confidence)
    return Word(reading.text.replace(" ", ""), box)
