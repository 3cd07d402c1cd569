"""Reading check boxes and circled choices.

Strokes that lie close together form one mark. A mark selects a box if its convex hull and the box
overlap well, which holds for a tick or a cross in a box as it does for a circle round a label.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.forms.ink import CLEAR, Patch, grown
from kerasocr.forms.template import Box, corners
from kerasocr.preprocess import Grey

# Lengths are in units of a box's shorter side.
REACH = 1.3  # how far round its box a mark is looked at
_SMALLEST = 0.3  # a shorter mark is dirt
_SELECTS, _ALSO_SELECTS = 0.3, 0.7  # overlaps with a mark's best box, and with any other
_STRIKE = 1.7  # the length of a line that strikes a box out
_STRUCK_OUT = 0.3  # the probability that a box which looks struck out is meant to be selected
_SURE = 0.999


@dataclass(frozen=True)
class _Mark:
    mask: Grey
    hull: np.ndarray

    def overlap(self, box: Box) -> float:
        """The area shared with a box, over that of the smaller of the two."""
        shared, _ = cv2.intersectConvexConvex(self.hull, corners(box))
        return shared / max(1.0, min(cv2.contourArea(self.hull), box[2] * box[3]))


def selection(patch: Patch, box: Box, others: Sequence[Box]) -> float:
    """Return the probability that a box is selected. All boxes are in the pixels of the patch.

    `others` are the boxes nearby, whose marks may stray into this one.
    """
    unit = min(box[2:])
    darkest = int(cv2.blur(patch.added, (2, 2)).max())
    strokes = patch.strokes(max(0.6 * CLEAR, 0.25 * darkest))
    probability = _from_marks(_marks(strokes, patch, unit), patch, box, others)
    if probability < 0.5:
        faint = _marks(patch.faint_strokes(), patch, 1.5 * unit)
        if darkest < CLEAR or not strokes[patch.box].any():
            probability = max(probability, min(0.7, _from_marks(faint, patch, box, others)))
    return min(max(probability, 1 - _SURE), _SURE)


def _from_marks(marks: list[_Mark], patch: Patch, box: Box, others: Sequence[Box]) -> float:
    probability = 0.0
    for mark in marks:
        overlap = mark.overlap(box)
        rival = max((mark.overlap(other) for other in others), default=0)
        needed = _SELECTS if overlap >= rival else min(_ALSO_SELECTS, 0.5 * (_SELECTS + rival))
        size = max(cv2.boundingRect(mark.hull)[2:]) / min(box[2:])
        chance = _logistic((overlap - needed) / 0.05) * _logistic((size - 1.4 * _SMALLEST) / 0.04)
        if chance > 0.5 and _is_struck_out(mark, patch, box):
            return _STRUCK_OUT
        probability = max(probability, chance)
    return probability


def _marks(strokes: Grey, patch: Patch, unit: float) -> list[_Mark]:
    """Group strokes that nearly touch, or that only print keeps apart."""
    reach = max(1, round(0.06 * unit))
    bridges = grown(strokes, patch.slack + reach + 1) & patch.covered
    count, labels = cv2.connectedComponents(grown(strokes, reach) | bridges)
    marks = []
    for label in range(1, count):
        mask = strokes & (labels == label)
        if max(cv2.boundingRect(mask)[2:]) > _SMALLEST * unit:
            hull = cv2.convexHull(cv2.findNonZero(grown(mask, 1))).astype(np.float32)
            marks.append(_Mark(mask, hull))
    return marks


def _is_struck_out(mark: _Mark, patch: Patch, box: Box) -> bool:
    """Whether level lines or a scribble run through the box and out of both its sides."""
    left, top, width, height = map(round, box)
    unit = min(width, height)
    inked = mark.mask | (patch.covered & (patch.ink > CLEAR))
    band = slice(top + height // 8, top + height - height // 8)
    length = round(_STRIKE * unit)
    for slope in (0, -0.08, 0.08, -0.16, 0.16):
        shear = np.array([(1, 0, 0), (slope, 1, -slope * (left + width / 2))])
        own, level = (cv2.warpAffine(m, shear, m.shape[::-1])[band] for m in (mark.mask, inked))
        level = cv2.dilate(level, np.ones((2, 1), np.uint8))
        lines = cv2.morphologyEx(level, cv2.MORPH_OPEN, np.ones((1, length | 1), np.uint8))
        before, after = (lines & own)[:, :left], (lines & own)[:, left + width :]
        through = lines[:, left : left + width].all(1)
        if (through & (np.minimum(before.sum(1), after.sum(1)) >= 0.15 * unit)).any():
            return True
    return False


def _logistic(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)
