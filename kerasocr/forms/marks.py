"""Reading check boxes and circled choices.

A box is selected if strokes surround it, or if the convex hull of one mark overlaps it well and
better than any other box. The first holds for a circle even where it touches its neighbours, and
the second for a tick, a cross or a filling.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from kerasocr.forms.ink import CLEAR, Patch, grown
from kerasocr.forms.template import Box, corners
from kerasocr.preprocess import Grey

# Lengths are in units of a box's height.
REACH = 2.2  # how far round its box a mark is looked at
_SMALLEST = 0.3  # a shorter mark is dirt
_WIDE = 1.4  # a wider box is a label, and not a check box
_OVERLAP = 0.3  # of a mark and its box, over the area of the smaller
_SURROUNDED = 0.64  # the share of directions in which a circle must lie
_PER_NEIGHBOUR = 0.05  # and so much more for each circle nearby
_CIRCLE_REACH = 0.75  # beyond the box
_STRIKE_REACH = 0.6  # by which a line that strikes out a mark is longer than the mark is wide
_STRUCK_OUT = 0.3  # the probability that a box which looks struck out is meant to be selected
_FAINT = 0.7  # and one with a faint mark, which may have been rubbed out
_SURE = 0.999


def selection(patch: Patch, box: Box, others: Sequence[Box]) -> float:
    """Return the probability that a box is selected. All boxes are in the pixels of the patch.

    `others` are the boxes nearby, whose marks may stray into this one.
    """
    darkest = int(cv2.blur(patch.added, (2, 2)).max())
    strokes = patch.strokes(max(0.6 * CLEAR, 0.25 * darkest))
    probability = _marked(strokes, patch, box, others)
    if probability > 0.5 and _is_struck_out(strokes, patch, box):
        return _STRUCK_OUT
    if probability < 0.5 and darkest > CLEAR / 4:
        faint = _marked(patch.faint_strokes(), patch, box, others)
        if faint > 0.9:  # among print or beside a dark mark, it is more likely a blur
            probability = _FAINT if darkest < CLEAR and box[2] < _WIDE * box[3] else 1 - _FAINT
    return min(max(probability, 1 - _SURE), _SURE)


def _marked(strokes: Grey, patch: Patch, box: Box, others: Sequence[Box]) -> float:
    if not strokes.any():
        return 0.0
    unit = min(box[3], 1.5 * box[2])
    inked = cv2.findNonZero(strokes).reshape(-1, 2)
    circled = [other for other in others if _surrounded(inked, other) > _SURROUNDED]
    needed = _SURROUNDED + _PER_NEIGHBOUR * min(3, len(circled))
    chances = [_logistic((_surrounded(inked, box) - needed) / 0.035)]
    is_wide, strokes = box[2] > _WIDE * box[3], strokes.copy()
    for other in circled if is_wide else ():  # a piece of its circle is no mark of its own
        centre, axes = np.add(other[:2], np.divide(other[2:], 2)), 2 * _circle_reach(other)
        cv2.ellipse(strokes, (centre.tolist(), axes.tolist(), 0), 0, cv2.FILLED)
    for mark in _marks(strokes, patch, unit):
        overlap = _overlap(hull := _hull(mark), box)
        rival = max((_overlap(hull, other) for other in others), default=0)
        if overlap < min(2 * rival, rival + 0.25):  # it is another's, or two marks have met
            inside = mark[patch.box]
            overlap = 0 if is_wide else 0.9 * cv2.contourArea(_hull(inside)) / inside.size
        size = max(cv2.boundingRect(hull)[2:]) / unit
        large = _logistic((size - 1.4 * _SMALLEST) / 0.04)
        chances.append(large * _logistic((overlap - _OVERLAP) / 0.05))
    return max(chances)


def _marks(strokes: Grey, patch: Patch, unit: float) -> list[Grey]:
    """Group strokes that nearly touch, or that only print keeps apart."""
    reach = max(1, round(0.06 * unit))
    bridges = grown(strokes, patch.slack + reach + 1) & patch.covered
    count, labels = cv2.connectedComponents(grown(strokes, reach) | bridges)
    marks = (strokes & (labels == label) for label in range(1, count))
    return [mark for mark in marks if max(cv2.boundingRect(mark)[2:]) > _SMALLEST * unit]


def _hull(mask: Grey) -> np.ndarray:
    points = cv2.findNonZero(grown(mask, 1))
    return np.zeros((3, 1, 2), np.float32) if points is None else cv2.convexHull(points).astype("f")


def _overlap(hull: np.ndarray, box: Box) -> float:
    shared, _ = cv2.intersectConvexConvex(hull, corners(box))
    return shared / max(1.0, min(cv2.contourArea(hull), box[2] * box[3]))


def _circle_reach(box: Box) -> np.ndarray:
    """The half width and half height of the largest circle that belongs to a box."""
    return np.divide(box[2:], 2) + _CIRCLE_REACH * box[3]


def _surrounded(inked: np.ndarray, box: Box, sectors: int = 24) -> float:
    """The share of the directions from a box's centre in which ink lies near its edge."""
    offsets = inked + 0.5 - box[:2] - np.divide(box[2:], 2)
    points = offsets / _circle_reach(box) @ (1, 1j)
    points = points[np.abs(points) > 0.2]  # a speck at the centre lies in every direction
    angles = np.angle(points[np.abs(points) < 1]) / (2 * np.pi) % 1
    return len(np.unique((angles * sectors).astype(int) % sectors)) / sectors


def _is_struck_out(strokes: Grey, patch: Patch, box: Box) -> bool:
    """Whether a level line or a scribble runs through a box and well out of its mark."""
    left, top, width, height = map(round, box)
    band = slice(top + height // 8, top + height - height // 8)
    inked = (patch.ink > 0.6 * CLEAR).view(np.uint8)
    beside = strokes[max(0, top - height // 4) : top + height + height // 4].copy()
    beside[height // 4 + height // 10 : height // 4 + height - height // 10] = 0
    near = slice(max(0, left - height // 2), left + width + height // 2)
    body = max(width, cv2.boundingRect(np.ascontiguousarray(beside[:, near]))[2])
    line = np.ones((1, round(min(body, width + height) + _STRIKE_REACH * height) | 1), np.uint8)
    for slope in (0, -0.07, 0.07, -0.14, 0.14):
        shear = np.array([(1, 0, 0), (slope, 1, -slope * (left + width / 2))])
        own, level, free = (
            cv2.warpAffine(mask, shear, mask.shape[::-1])[band]
            for mask in (strokes, inked, 1 - patch.covered)
        )
        level = cv2.dilate(level, np.ones((2, 1), np.uint8))
        lines = cv2.morphologyEx(level, cv2.MORPH_OPEN, line, borderValue=0)
        through = lines[:, max(0, left - height // 4) : left + width + height // 4].all(1)
        if (through & ((lines & own & free).sum(1) > 0.3 * height)).any():
            return True
    return False


def _logistic(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)
