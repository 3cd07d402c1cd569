"""Grey that keeps coloured lettering, even where it is as bright as the ground beneath it."""

import cv2
import numpy as np

from kerasocr.images.pixels import Pixels

_GROUND = 21  # pixels; a stroke must be thinner than about half of this
_STEP = 4  # pixels between the samples from which the ground is estimated
_ROWS = 512  # that are converted at a time
_GAIN = 0.7  # below 1, so that marks which already show in grey stay as they are
_NOISE = 20  # grey levels of difference in colour that scanners and compression cause


def with_colour(grey: Pixels, rgb: Pixels) -> Pixels:
    """A copy of `grey`, darkened where a channel of `rgb` shows a mark that it does not."""
    grey = grey.copy()
    ground = cv2.medianBlur(np.ascontiguousarray(rgb[::_STEP, ::_STEP]), _GROUND // _STEP | 1)
    for top in range(0, len(rgb), _ROWS):
        rows = slice(top, top + _ROWS)
        part = ground[top // _STEP : (top + _ROWS) // _STEP]
        paper = cv2.resize(part, grey[rows].shape[::-1])
        red, green, blue = cv2.split(cv2.subtract(paper, rgb[rows]))
        deepest = cv2.max(cv2.max(red, green), blue)
        ink = cv2.addWeighted(deepest, _GAIN, deepest, 0, -_GAIN * _NOISE)
        limit = cv2.subtract(cv2.cvtColor(paper, cv2.COLOR_RGB2GRAY), ink)
        cv2.copyTo(cv2.min(grey[rows], limit), ink, grey[rows])
    return grey
