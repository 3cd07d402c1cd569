"""Aligning a scan with the picture of its blank form."""

import cv2
import numpy as np

from kerasocr.errors import InputError
from kerasocr.preprocess import Grey

_MATCH_SIDE = 1400  # pixels of the longer side, for matching a scan to the blank form


_MIN_MATCHES = 20


def align(blank: Grey, scan: Grey) -> np.ndarray:
    (source, source_keys), (target, target_keys) = _features(blank), _features(scan)
    if min(len(source), len(target)) >= _MIN_MATCHES:
        rivals = cv2.BFMatcher().knnMatch(source_keys, target_keys, 2)
        pairs = np.array(
            [(a.queryIdx, a.trainIdx) for a, b in rivals if a.distance < 0.8 * b.distance]
        )
        if len(pairs) >= _MIN_MATCHES:
            slack = 3 * max(scan.shape) / _MATCH_SIDE
            homography, agreed = cv2.findHomography(
                source[pairs[:, 0]], target[pairs[:, 1]], cv2.USAC_MAGSAC, slack
            )
            if homography is not None and agreed.sum() >= _MIN_MATCHES:
                return homography
    raise InputError("does not match the template's image")


def _features(image: Grey) -> tuple[np.ndarray, np.ndarray]:
    scale = min(1, _MATCH_SIDE / max(image.shape))
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    points, keys = cv2.SIFT_create(3000).detectAndCompute(small, None)
    return np.array([point.pt for point in points]) / scale, keys
