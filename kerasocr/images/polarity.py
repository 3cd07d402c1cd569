"""Light text on a dark ground, as on a blackboard, a blueprint or a negative microfilm.

The networks know dark ink best. Ink is what stands out from the pixels round it, so the sign of
those differences tells which way an image is, however dim its paper or dark its surroundings.
"""

import cv2
import numpy as np

from kerasocr.preprocess import Grey

WINDOW = 5  # samples a side, whose median is taken for the ground
CROP_SAMPLES, _PAGE_SAMPLES = 16, 256  # across the shorter side, at most
_PAGE_STEP = 4  # pixels between samples, at least, so that a stroke cannot fill a window
MAX_SAMPLES = 4096  # along the longer side
# Between these lightnesses lie bold type in a tight crop, and white streets between dark houses.
DOUBTFUL_CROP, LIGHT_CROP = 0.1, 0.7
_DOUBTFUL_PAGE, _LIGHT_PAGE = 0.1, 0.8


def positive_crop(crop: Grey) -> Grey:
    """Return a word or line, inverted if its text is plainly lighter than its ground."""
    return crop_polarities(crop)[0]


def positive_page(image: Grey) -> Grey:
    """Return a sheet or page, inverted if its text is plainly lighter than its ground."""
    return page_polarities(image)[0]


def crop_polarities(crop: Grey) -> list[Grey]:
    return _ways(crop, CROP_SAMPLES, DOUBTFUL_CROP, LIGHT_CROP)


def page_polarities(image: Grey) -> list[Grey]:
    samples = min(_PAGE_SAMPLES, max(CROP_SAMPLES, min(image.shape) // _PAGE_STEP))
    return _ways(image, samples, _DOUBTFUL_PAGE, _LIGHT_PAGE)


def _ways(image: Grey, samples: int, doubtful: float, light: float) -> list[Grey]:
    lightness = _lightness(image, samples)
    if lightness > light:
        return [~image]
    return [image, ~image] if lightness > doubtful else [image]


def _lightness(image: Grey, samples: int) -> float:
    """Return a score from -1, if all that stands out is dark, to 1, if it is all light."""
    scale = samples / min(image.shape)
    size = [min(round(side * scale), MAX_SAMPLES) for side in image.shape[::-1]]
    small = cv2.resize(image, size)  # sampled, since averaging would wash thin strokes out
    marks = np.subtract(small, cv2.medianBlur(small, WINDOW), dtype=np.float64).ravel()
    weights = marks * marks  # so that ink counts for more than grain
    return float(weights @ marks / (weights @ np.abs(marks) + 1))
