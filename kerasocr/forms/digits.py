"""A small classifier of single handwritten digits, for digits that stand apart or in cells.

The line recogniser knows thousands of characters and leans on context, which a number lacks. This
network gives a second opinion on each digit. `scripts/assets/train_digits.py` trains it.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from kerasocr.inference.backends import Backend, open_network
from kerasocr.preprocess import Grey

MODEL = Path(__file__).parent / "assets" / "digits.tflite"
SIDE, _BODY = 28, 22  # pixels of the network's input, and of a digit's longer side within it
OTHER = 10  # the class of a character that is not a digit


def centred(ink: Grey) -> Grey:
    """Scale one character to the network's input. In both images, 0 is paper."""
    left, top, width, height = cv2.boundingRect((ink > 0.3 * ink.max()).view(np.uint8))
    square = np.zeros((SIDE, SIDE), np.uint8)
    if not width:
        return square
    size = [max(1, round(side * _BODY / max(width, height))) for side in (width, height)]
    method = cv2.INTER_AREA if max(width, height) > _BODY else cv2.INTER_LINEAR
    body = cv2.resize(ink[top : top + height, left : left + width], size, interpolation=method)
    x, y = (SIDE - size[0]) // 2, (SIDE - size[1]) // 2
    square[y : y + size[1], x : x + size[0]] = body
    return cv2.convertScaleAbs(square, alpha=255 / max(1, int(square.max())))


def classify(ink: Grey) -> np.ndarray:
    """Return the log-probabilities of the ten digits and of `OTHER`."""
    output = _network()(centred(ink))
    logits = output.scale * output.values.astype(float)
    return logits - np.logaddexp.reduce(logits)


@cache
def _network() -> Backend:
    return open_network(MODEL, "digits")
