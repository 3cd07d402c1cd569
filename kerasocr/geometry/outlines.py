"""Cutting a word or line out of an image by its outline, from a label file or from the reader."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from kerasocr.geometry.bands import Band, Points, to_points
from kerasocr.geometry.reading_order import is_column
from kerasocr.geometry.rectify import Margins, straighten
from kerasocr.preprocess import Grey
from kerasocr.results import Point
from kerasocr.text import Unit

# What the reader's crops have beyond the outlines that it reports.
_MARGINS = {"word": Margins(0.02, 0.06, 0.06), "line": Margins(0.05, 0.05, 0.3)}
_SAMPLES = 64  # points along an outline, and along the curve through it
_WORTH_BENDING = 0.85  # a curved band must be this much thinner than a simpler one


def cut_text(image: Grey, outline: Sequence[Point], direction: complex, unit: Unit) -> Grey:
    """The text straightened, at the image's own resolution. A column stays vertical."""
    band, margins = enclose(outline, direction), _MARGINS[unit]
    rows = max(1, round(band.height * (1 + margins.above + margins.below)))
    strip = straighten(image, band, margins, rows)
    downwards = unit == "line" and is_column(band) and direction.imag > 0
    return cv2.rotate(strip, cv2.ROTATE_90_CLOCKWISE) if downwards else strip


def has_area(outline: Sequence[Point]) -> bool:
    return len(outline) > 2 and min(cv2.minAreaRect(np.array(outline, np.float32))[1]) >= 1


def enclose(outline: Sequence[Point], direction: complex) -> Band:
    """The simplest band that fits closely round an outline. `direction` is a unit vector."""
    corners = to_points(outline) / direction
    rim = _evenly(np.append(corners, corners[0]), 2 * _SAMPLES)
    along = np.linspace(corners.real.min(), corners.real.max(), _SAMPLES)
    best = _around(corners, Band(along + 0j, 0), points=2)
    if len(corners) > 4 and best.length > 1.5 * best.height:
        for degree in (2, 3):
            across = np.polynomial.Polynomial.fit(rim.real, rim.imag, degree)(along)
            guide = Band(_evenly(along + 1j * across, _SAMPLES), 0)
            bent = _around(np.append(corners, rim), guide, points=16)
            best = bent if bent.height < _WORTH_BENDING * best.height else best
    return replace(best, centre=best.centre * direction)


def _around(rim: Points, guide: Band, points: int) -> Band:
    """The band parallel to `guide` that just holds `rim`."""
    nearest = np.abs(rim[:, None] - guide.centre).argmin(1)
    local = (rim - guide.centre[nearest]) / guide.tangents[nearest]
    along = local.real + nearest * guide.length / (len(guide.centre) - 1)
    part = guide.part(along.min(), along.max(), points)
    shift = (local.imag.min() + local.imag.max()) / 2
    return Band(part.centre + 1j * shift * part.tangents, float(np.ptp(local.imag)))


def _evenly(path: Points, count: int) -> Points:
    travelled = np.append(0, np.abs(np.diff(path)).cumsum())
    return np.interp(np.linspace(0, travelled[-1], count), travelled, path)
