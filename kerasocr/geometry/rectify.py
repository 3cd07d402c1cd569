"""Cutting a band out of an image as a level strip."""

from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.geometry.bands import Band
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

    corners = np.concatenate([top, bottom])
    left, up = (
        min(max(0, int(xy.min()) - 2), side - 1)
        for xy, side in zip((corners.real, corners.imag), image.shape[::-1], strict=True)
    )
    window = image[
        up : max(up, int(corners.imag.max())) + 3, left : max(left, int(corners.real.max())) + 3
    ]
    if (shrink := max(window.shape) // _MAX_SIDE + 1) > 1:
        window = window[::shrink, ::shrink]
    places = (np.arange(step * (len(top) - 1)) + 0.5) / step
    top, bottom = (
        (
            (np.interp(places, np.arange(len(edge)), edge) - complex(left + 0.5, up + 0.5)) / shrink
        ).astype(np.complex64)
        for edge in (top, bottom)
    )
    grid = top + (bottom - top) * ((np.arange(rows, dtype=np.float32)[:, None] + 0.5) / rows)
    return cv2.remap(
        window,
        grid.view(np.float32).reshape(rows, -1, 2),
        None,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
