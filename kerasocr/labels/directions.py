"""Which way the text in an outline runs. Few label formats say so, but most give a hint."""

from collections.abc import Sequence

import cv2
import numpy as np

from kerasocr.geometry.bands import to_points
from kerasocr.labels.records import Annotation
from kerasocr.text import Unit

_RIGHT, _RIGHT_OR_DOWN = 1 + 0j, 1 + 1j
_LONG = 1.3  # length over height, beyond which the shape of three characters tells their axis
_UPSIDE_DOWN = -0.5  # the cosine of the angle from "right"
_MOST_UPSIDE_DOWN = 0.2  # the share of a map's words; with more, the outlines start anywhere


def directions(regions: Sequence[Annotation], unit: Unit) -> list[complex | None]:
    """Return a unit vector for each region, or None where nothing tells up from down.

    A baseline decides. Otherwise lines run right or down, and a word starts where its outline does.
    """
    if unit == "line":
        return [_nearest(r, _RIGHT_OR_DOWN if _is_long(r) else _RIGHT) for r in regions]
    by_order = [_nearest(region, _order(region)) for region in regions]
    upside_down = sum(direction.real < _UPSIDE_DOWN for direction in by_order)
    if upside_down > _MOST_UPSIDE_DOWN * len(regions):
        by_order = [_nearest(region, _RIGHT - 0.1j) for region in regions]
    return [
        None if _is_upright_box(region) else direction
        for region, direction in zip(regions, by_order, strict=True)
    ]


def _nearest(region: Annotation, hint: complex) -> complex:
    """Return the direction along the outline that is nearest to its baseline or to `hint`."""
    hint = _baseline(region) or hint
    long, short = _sides(region)
    if _is_long(region):
        allowed = [long, -long]
    elif len(region.outline) == 4:
        allowed = [long, -long, short, -short]
    else:
        allowed = [hint]
    return max((side / abs(side) for side in allowed), key=lambda side: (side / hint).real)


def _baseline(region: Annotation) -> complex:
    return complex(*region.baseline[-1]) - complex(*region.baseline[0]) if region.baseline else 0j


def _order(region: Annotation) -> complex:
    points = to_points(region.outline)
    if _is_long(region):
        return complex(points.mean() - points[0]) or _RIGHT
    clockwise = (points.conj() * np.roll(points, -1)).imag.sum() > 0
    return (clockwise and complex(points[1] - points[0])) or _RIGHT


def _sides(region: Annotation) -> tuple[complex, complex]:
    """Return the long and the short side of the smallest rectangle round the outline."""
    rectangle = cv2.minAreaRect(np.array(region.outline, np.float32))
    a, b, c, _ = to_points(cv2.boxPoints(rectangle)).tolist()
    short, long = sorted((b - a, c - b), key=abs)
    return long, short


def _is_long(region: Annotation) -> bool:
    long, short = _sides(region)
    return len(region.text) > 2 and abs(long) > _LONG * abs(short)


def _is_upright_box(region: Annotation) -> bool:
    """Tell whether this is a plain bounding box round a word that runs up or down the sheet."""
    xs, ys = zip(*region.outline, strict=True)
    is_box = len(set(xs)) == len(set(ys)) == 2 and ys[0] == ys[1]
    is_tall = max(ys) - min(ys) > max(xs) - min(xs)
    return is_box and is_tall and _is_long(region) and not _baseline(region)
