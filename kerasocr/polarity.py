"""Light text on a dark ground, as on a blackboard, a blueprint or a negative microfilm.

The networks know dark ink best. Ink is what stands out from the pixels round it, so the sign of
those differences tells which way an image is, however dim its paper or dark its surroundings.
"""

import cv2
import numpy as np

from kerasocr.preprocess import Grey
from kerasocr.recognition import Reading, Recogniser

_WINDOW = 5  # samples a side, whose median is taken for the ground
_CROP_SAMPLES, _PAGE_SAMPLES = 16, 256  # across the shorter side, at most
_PAGE_STEP = 4  # pixels between samples, at least, so that a stroke cannot fill a window
_MAX_SAMPLES = 4096  # along the longer side
# The lightness above which an image is inverted. Bold type can fill most of a tight crop.
_LIGHT_CROP, _LIGHT_PAGE = 0.7, 0.3
_DOUBTFUL_CROP = 0.1


def positive_page(image: Grey) -> Grey:
    """A sheet or page with dark text on a light ground."""
    samples = min(_PAGE_SAMPLES, max(_CROP_SAMPLES, min(image.shape) // _PAGE_STEP))
    return ~image if _lightness(image, samples) > _LIGHT_PAGE else image


def positive_crop(crop: Grey) -> Grey:
    """A word or line, inverted if its text is plainly the lighter."""
    return ~crop if _lightness(crop, _CROP_SAMPLES) > _LIGHT_CROP else crop


def read_crop(recogniser: Recogniser, crop: Grey) -> Reading:
    """As `positive_crop` sees it. Where the text may be the lighter, the surer reading wins."""
    lightness = _lightness(crop, _CROP_SAMPLES)
    if lightness > _LIGHT_CROP:
        return recogniser.read(~crop)
    ways = (crop, ~crop) if lightness > _DOUBTFUL_CROP else (crop,)
    return max(map(recogniser.read, ways), key=lambda r: r.confidence * bool(r.text))


def _lightness(image: Grey, samples: int) -> float:
    """From -1, if all that stands out is dark, to 1, if it is all light."""
    scale = samples / min(image.shape)
    size = [min(round(side * scale), _MAX_SAMPLES) for side in image.shape[::-1]]
    small = cv2.resize(image, size)  # sampled, since averaging would wash thin strokes out
    marks = np.subtract(small, cv2.medianBlur(small, _WINDOW), dtype=np.float64).ravel()
    weights = marks * marks  # so that ink counts for more than grain
    return float(weights @ marks / (weights @ np.abs(marks) + 1))
