"""Drawing lines of ink at sub-pixel precision."""

import cv2
import numpy as np

from kerasocr.data_gen.rng import Floats
from kerasocr.preprocess import Grey

_SHIFT = 3  # bits of sub-pixel precision in OpenCV's drawing


def stroke(ink: Grey, paths: Floats, tone: float, width: float, closed: bool = False) -> None:
    """Draw paths (count, points, 2)."""
    fixed = (paths * (1 << _SHIFT)).astype(np.int32)
    cv2.polylines(ink, fixed, closed, tone, max(1, round(width)), cv2.LINE_AA, _SHIFT)
