"""Grey that keeps coloured lettering, even where it is as bright as the ground beneath it."""

import math

import cv2
import numpy as np

from kerasocr.images.pixels import Pixels, from_rgb
from kerasocr.utils.parallel import MapFn

_GROUND = 21  # pixels; a stroke must be thinner than about half of this
_STEP = 4  # pixels between the samples from which the ground is estimated
_ROWS = 128  # that are converted at a time
_GAIN = 0.7  # below 1, so that marks which already show in grey stay as they are
_NOISE = 20  # grey levels of difference in colour that scanners and compression cause


def with_colour(rgb: Pixels, map: MapFn = map) -> Pixels:
    """The picture in grey, darkened where one channel shows a mark that the brightness does not."""
    size = [math.ceil(side / _STEP) for side in rgb.shape[1::-1]]
    sample = cv2.resize(rgb, size, interpolation=cv2.INTER_NEAREST)
    if np.array_equal(sample, cv2.cvtColor(from_rgb(sample, "L"), cv2.COLOR_GRAY2RGB)):
        return from_rgb(rgb, "L")  # a grey scan
    ground = cv2.medianBlur(sample, _GROUND // _STEP | 1)
    grey = np.empty(rgb.shape[:2], np.uint8)

    def convert(top: int) -> None:
        rows, plain = rgb[top : top + _ROWS], grey[top : top + _ROWS]
        cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY, plain)
        paper = cv2.resize(ground[top // _STEP : (top + _ROWS) // _STEP], plain.shape[::-1])
        red, green, blue = cv2.split(cv2.subtract(paper, rows))
        deepest = cv2.max(cv2.max(red, green), blue)
        ink = cv2.addWeighted(deepest, _GAIN, deepest, 0, -_GAIN * _NOISE)
        limit = cv2.subtract(cv2.cvtColor(paper, cv2.COLOR_RGB2GRAY), ink)
        cv2.copyTo(cv2.min(plain, limit), ink, plain)

    list(map(convert, range(0, len(rgb), _ROWS)))
    return grey
