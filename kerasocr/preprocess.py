"""The one conversion from a crop to a recogniser's input, shared by training and reading."""

import cv2
import numpy as np
from numpy.typing import NDArray

from kerasocr.config import RecogniserConfig

Grey = NDArray[np.uint8]  # (height, width); 0 is black

WIDTH_STEP = 8  # pixels; input widths are multiples of this, which keeps the set of shapes small
GAP = 0  # the pixel value that stands between crops in a training row, and in no crop
HALVING_RATIO = 1.6  # a crop this many times too high is halved before it is resized
MIN_CONTRAST = 40  # grey levels; a flatter crop is not stretched further, so grain stays grain


def input_width(shape: tuple[float, ...], height: int) -> int:
    """The width that keeps the aspect ratio. A crop narrower than a square becomes a square."""
    return WIDTH_STEP * round(max(height, shape[1] * height / shape[0]) / WIDTH_STEP)


def resize(image: Grey, width: int, height: int) -> Grey:
    """Resize without aliasing. Halving, then bilinear, is several times faster than INTER_AREA."""
    while image.shape[0] >= HALVING_RATIO * height and image.shape[1] >= 2:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (width, height))


def prepare(crop: Grey, config: RecogniserConfig, max_width: int | None = None) -> Grey:
    """Scale a crop for the network, and stretch its contrast."""
    width = config.width or input_width(crop.shape, config.height)
    return stretch_contrast(resize(crop, min(width, max_width or width), config.height))


def stretch_contrast(image: Grey) -> Grey:
    """Invert the image, and spread its grey levels from 1 (lightest) to 255 (darkest)."""
    darkest, lightest, _, _ = cv2.minMaxLoc(image)
    gain = 254 / max(lightest - darkest, MIN_CONTRAST)
    return cv2.convertScaleAbs(image, alpha=-gain, beta=1 + gain * lightest)


def turn_column(column: Grey) -> Grey:
    """Lay a vertical line on its side, so that it runs from left to right."""
    return cv2.rotate(column, cv2.ROTATE_90_COUNTERCLOCKWISE)
