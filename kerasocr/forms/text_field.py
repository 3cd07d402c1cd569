"""Reading one field of a form.

A field often holds one or two characters, hard against a frame or in the cells of a comb. The page
detector is no good at those, so a field of one line is cut out by its ink instead.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import MIN_CONTRAST, Grey
from kerasocr.results import Item

_RULE = 0.88  # share of the field, or of its frame, that a printed rule spans
_SLACK = 3  # pixels by which a rule may stray, or a scan lie off its blank form
_SPECK = 0.08  # field heights; a mark smaller than this is dirt, unless it is among writing
_WIDEST_GAP = 0.4  # line heights


def read_field(
    image: Grey,
    blank: Grey | None,
    recogniser: Recogniser,
    find: Callable[[Grey], list[Item]],
    separator: str,
) -> Item:
    """The item has no polygon yet. With writing that cannot be read, its confidence is 0."""
    ink = _without_rules(_ink(image))
    if blank is not None:
        ink[cv2.dilate(_marks(_ink(blank)), np.ones((2 * _SLACK + 1,) * 2, np.uint8)) > 0] = 0
    writing = _writing(ink)
    if writing is None:
        return Item("", 1.0, ())

    lines = find(np.invert(ink)) if min(writing.shape) > 24 else []
    if len(lines) > 1 and min(writing.shape) > 1.5 * max(map(_thickness, lines)):
        spaces = (1.0,) * len(separator)
        confidences = [c for line in lines for c in (*spaces, *line.character_confidences)]
        text = separator.join(line.text for line in lines)
        return Item(
            text,
            math.prod(line.confidence for line in lines),
            (),
            tuple(confidences[len(spaces) :]),
        )
    item = recogniser.read(_as_crop(writing, min(image.shape))).item(())
    return item if item.text else replace(item, confidence=0.0)


def field_crop(image: Grey) -> Grey:
    """A field without its rules and empty space, as its one line is read."""
    writing = _writing(_without_rules(_ink(image)))
    return image if writing is None else _as_crop(writing, min(image.shape))


def _ink(image: Grey) -> Grey:
    """How much darker each pixel is than the paper round it."""
    side = max(9, min(image.shape) // 3) | 1
    return cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))


def _marks(ink: Grey) -> Grey:
    return (cv2.blur(ink, (2, 2)) > max(MIN_CONTRAST, 0.25 * int(ink.max()))).view(np.uint8)


def _without_rules(ink: Grey) -> Grey:
    def rules(length: float, across: bool) -> Grey:
        run, thickness = (
            np.ones((1, max(1, round(length))), np.uint8),
            np.ones((_SLACK, 1), np.uint8),
        )
        run, thickness = (run, thickness) if across else (run.T, thickness.T)
        wide = cv2.dilate((ink > MIN_CONTRAST).view(np.uint8), thickness)
        return cv2.morphologyEx(
            wide, cv2.MORPH_OPEN, run, borderType=cv2.BORDER_CONSTANT, borderValue=0
        )

    height, width = ink.shape
    level = rules(min(_RULE * width, 3 * height), across=True)
    rows = np.flatnonzero(level.any(1))
    framed = np.ptp(rows) if len(rows) and np.ptp(rows) > height / 2 else height
    upright = rules(min(_RULE * framed, 3 * width), across=False)
    return np.where(cv2.dilate(level | upright, None), 0, ink).astype(np.uint8)


def _writing(ink: Grey) -> Grey | None:
    """The ink, cut down to its marks and the dots that stand close by them."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats(_marks(ink))
    unit = min(ink.shape)
    low, high = boxes[1:, :2], boxes[1:, :2] + boxes[1:, 2:4]
    large = (high - low).max(1, initial=0) > _SPECK * unit
    if not large.any():
        return None
    near = (low > low[large].min(0) - 0.2 * unit) & (high < high[large].max(0) + 0.2 * unit)
    kept = large | near.all(1)
    (left, top), (right, bottom) = low[kept].min(0), high[kept].max(0)
    return ink[top:bottom, left:right]


def _as_crop(writing: Grey, field_height: int) -> Grey:
    """Close up the gaps that cells leave, and give the line the margins of an ordinary crop."""
    height = max(
        len(writing), min(writing.shape[1], field_height // 2)
    )  # 一 is as high as it is wide
    places = np.arange(writing.shape[1])
    last_inked = np.maximum.accumulate(places * _marks(writing).any(0))
    writing = writing[:, places - last_inked <= _WIDEST_GAP * height]
    above = (height - len(writing)) // 2 + height // 8
    beside = max(height // 5, (min(height, field_height) - writing.shape[1]) // 2 + height // 8)
    return np.invert(np.pad(writing, [(above, above), (beside, beside)]))


def _thickness(line: Item) -> float:
    return math.dist(line.polygon[0], line.polygon[-1])
