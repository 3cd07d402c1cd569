"""Cutting a band out of an image as a level strip."""

from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.geometry.bands import Band, bounds, to_xy
from kerasocr.preprocess import Grey

_MAX_SIDE = 32000  # OpenCV warps nothing larger


@dataclass(frozen=True)
class Margins:
    """The margins round a band, as shares of its height. `beyond` is added at each end."""

    above: float
    below: float
    beyond: float


def straighten(image: Grey, band: Band, margins: Margins, height: int) -> Grey:
    """The band with its margins, from one to four times `height` rows high, to limit aliasing."""
    top, bottom = band.edges(margins.above, margins.below, margins.beyond)
    across = band.height * (1 + margins.above + margins.below)
    rows = height * min(4, max(1, round(across / height)))
    length = band.length + 2 * margins.beyond * band.height
    step = max(1, min(round(length * rows / across), _MAX_SIDE) // (len(top) - 1))

    left, up, right, down = map(int, bounds(top + bottom))
    left, up = min(max(0, left - 2), image.shape[1] - 1), min(max(0, up - 2), image.shape[0] - 1)
    window = image[up : max(up, down) + 3, left : max(left, right) + 3]
    if (shrink := max(window.shape) // _MAX_SIDE + 1) > 1:
        window = window[::shrink, ::shrink]
    origin = complex(left + 0.5, up + 0.5)
    top, bottom = ([(point - origin) / shrink for point in edge] for edge in (top, bottom))
    sample = _sample_straight if len(top) == 2 else _sample_curved
    return sample(window, top, bottom, rows, step * (len(top) - 1))


def _sample_straight(
    image: Grey, top: list[complex], bottom: list[complex], rows: int, columns: int
) -> Grey:
    """Most bands are rectangles, which need no grid."""
    along, down = (top[1] - top[0]) / columns, (bottom[0] - top[0]) / rows
    matrix = to_xy([along, down, top[0] + (along + down) / 2]).T
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (columns, rows), None, flags, cv2.BORDER_REPLICATE)


def _sample_curved(
    image: Grey, top: list[complex], bottom: list[complex], rows: int, columns: int
) -> Grey:
    places = (np.arange(columns) + 0.5) * (len(top) - 1) / columns
    upper, lower = (
        np.interp(places, np.arange(len(edge)), edge).astype(np.complex64) for edge in (top, bottom)
    )
    grid = upper + (lower - upper) * ((np.arange(rows, dtype=np.float32)[:, None] + 0.5) / rows)
    xy = grid.view(np.float32).reshape(rows, -1, 2)
    return cv2.remap(image, xy, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
