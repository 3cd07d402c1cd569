"""Text lines and their baselines, which ALTO, PAGE, hOCR and PDF need and a `Page` does not store.

Points are complex numbers x + iy, with y pointing down.
"""

import cmath
import math
from collections.abc import Sequence

import cv2
import numpy as np

from kerasocr.results import Item, Page

Line = list[Item]

BASELINE = 0.85  # where letters stand, from the top (0) to the bottom (1) of an item's outline
_MIDDLE = 0.5
_MAX_STRAY = 0.4  # text heights by which a word may lie off its line, or overlap the word before
_MIN_COSINE = 0.8  # of the angle between a word and its line
_MAX_TILT = math.radians(3)  # a larger tilt is never flattened


def blocks(page: Page) -> list[list[Line]]:
    """Return the lines of each text block.

    Each label on a map is a block, and has several lines if it is stacked or curved.
    All the lines of a handwritten page make one block.
    """
    labels = [split(group) for group in page.groups]
    if page.unit == "word" or not labels:
        return labels
    return [[line for lines in labels for line in lines]]


def baseline(line: Line) -> list[complex]:
    """Return the baseline in reading direction. A column's baseline runs down its middle.

    It has two points unless it curves, since kraken fails on points that repeat or turn back.
    """
    points = path(line, _MIDDLE if line[0].vertical else BASELINE)
    if len(line) > 1:
        return [points[0], points[-1]]
    curve = np.array([(point.real, point.imag) for point in points], np.float32)
    simpler = cv2.approxPolyDP(curve, max(1, height(line) / 10), closed=False)[1:-1, 0]
    return [points[0], *(complex(x, y) for x, y in simpler), points[-1]]


def path(line: Sequence[Item], depth: float) -> list[complex]:
    """Return points along the text, at a depth from its top edge (0) to its bottom edge (1)."""
    return [top + depth * (bottom - top) for item in line for top, bottom in _rungs(item)]


def direction(line: Sequence[Item]) -> complex:
    """Return the unit vector from the start of the text to its end."""
    middle = path(line, _MIDDLE)
    chord = middle[-1] - middle[0] or 1 + 0j
    return chord / abs(chord)


def text_angle(line: Line) -> float:
    """Return degrees anticlockwise, from 0 up to 360. A column has 270.

    A slight tilt is flattened, because PDF viewers select level text more reliably.
    """
    angle = -cmath.phase(direction(line))
    tilt = math.remainder(angle, math.pi / 2)
    top = path(line, 0)
    if abs(tilt) < _MAX_TILT and abs(tilt * (top[-1] - top[0])) < height(line) / 2:
        angle -= tilt
    return round(math.degrees(angle), 1) % 360


def height(line: Sequence[Item]) -> float:
    """Return the greatest distance between the top and bottom edges of the text."""
    return max(abs(bottom - top) for item in line for top, bottom in _rungs(item))


def _rungs(item: Item) -> list[tuple[complex, complex]]:
    """Pair each point of the outline's top edge with the point below it."""
    points = [complex(x, y) for x, y in item.polygon]
    edge = points[1] - points[0]
    if item.vertical and len(points) == 4 and abs(edge.real) > abs(edge.imag):
        points = points[1:] + points[:1]  # a form field's box starts top left, even for a column
    return list(zip(points[: (len(points) + 1) // 2], reversed(points), strict=False))


def split(group: Sequence[Item]) -> list[Line]:
    """Return the straight lines of a label."""
    lines: list[Line] = []
    for item in group:
        if lines and _continues(lines[-1], item):
            lines[-1].append(item)
        else:
            lines.append([item])
    return lines


def _continues(line: Line, item: Item) -> bool:
    """Tell whether the item follows the line's last word, and the line stays straight with it."""
    longer = [*line, item]
    ahead, tolerance = direction(longer), _MAX_STRAY * height(longer)
    middle = path(longer, _MIDDLE)
    gap = (path([item], _MIDDLE)[0] - path(line, _MIDDLE)[-1]) / ahead
    return (
        gap.real > -2 * tolerance
        and all(abs(((point - middle[0]) / ahead).imag) <= tolerance for point in middle)
        and all((direction([word]) / ahead).real > _MIN_COSINE for word in longer)
    )
