"""Finding which blank form a scan shows, and laying the scan exactly over it.

Matched keypoints give a first homography. Optical flow at the corners of the print then corrects
it, and follows paper that is bent or stretched. A match counts only if the print is really there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from kerasocr.errors import InputError
from kerasocr.forms.ink import darkness, grown, handwritten_strokes, printed
from kerasocr.forms.template import Box
from kerasocr.preprocess import Grey

_WORKING_SIDES = (1200, 2400)  # pixels; a blank's longer side is scaled into this range
_METHODS = {  # the longer side in pixels, the detector and its norm; SIFT is slower but surer
    "ORB": (800, lambda: cv2.ORB_create(1500, fastThreshold=12), cv2.NORM_HAMMING),
    "coarse SIFT": (600, lambda: cv2.SIFT_create(1500), cv2.NORM_L2),
    "SIFT": (1200, lambda: cv2.SIFT_create(3000), cv2.NORM_L2),
}
_MIN_MATCHES = 10
_FLOW_SIDE = 900  # pixels of the longer side, for optical flow
_GRID = 32  # pixels between the points at which the mapping is computed
_TILES = 40  # along the longer side, for checking that the print is there
_MATCHES, _MATCHES_WELL = 0.7, 0.95  # shares of the printed tiles that are found
_MIN_VISIBLE = 0.2  # share of the printed tiles that must lie within the scan


class NoMatch(InputError):
    """A page is none of the forms that the templates describe."""


class Keypoints:
    """The keypoints of an image, found when they are first needed."""

    def __init__(self, image: Grey) -> None:
        self.image = image
        self._found: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def by(self, method: str) -> tuple[np.ndarray, np.ndarray]:
        """Return their places and descriptors."""
        if method not in self._found:
            side, detector, _ = _METHODS[method]
            scale = side / max(self.image.shape)
            points, keys = detector().detectAndCompute(scaled(self.image, scale), None)
            self._found[method] = np.array([point.pt for point in points]) / scale, keys
        return self._found[method]


class Blank:
    """A picture of a blank form, scaled by `scale` to the size at which forms are read."""

    def __init__(self, image: Grey) -> None:
        self.scale = float(np.clip(max(image.shape), *_WORKING_SIDES)) / max(image.shape)
        self.image = scaled(image, self.scale)
        self.keypoints = Keypoints(self.image)
        self.print, self.shading = printed(darkness(self.image))

    def scaled(self, box: Box) -> Box:
        """From the pixels of the template to those of `image`."""
        return tuple(value * self.scale for value in box)

    def count_handwriting(self, box: Box) -> int:
        """Count the strokes in a box that look handwritten, and so do not belong on a blank."""
        low, high = box[:2], np.add(box[:2], box[2:])
        return int(((low < self._handwriting) & (self._handwriting < high)).all(1).sum())

    @cached_property
    def _handwriting(self) -> np.ndarray:
        return handwritten_strokes(self.image, self.print)

    @cached_property
    def landmarks(self) -> tuple[float, Grey, np.ndarray]:
        """The scale for optical flow, the print at that scale, and its corners."""
        scale = _FLOW_SIDE / max(self.image.shape)
        small = _for_flow(scaled(self.image, scale))
        points = cv2.goodFeaturesToTrack(small, 400, 0.02, _FLOW_SIDE / 45)
        return scale, small, np.zeros((0, 2), np.float32) if points is None else points[:, 0]


@dataclass(frozen=True)
class Overlay:
    """A scan laid over a blank form. The images have the shape of `blank.image`."""

    blank: Blank
    homography: np.ndarray  # from the blank's pixels to the scan's
    image: Grey
    ink: Grey  # 0 is paper
    visible: Grey  # 1 where the scan shows the form, and 0 beyond its edges
    missing: Grey  # 1 where the blank has print and the scan has none

    @cached_property
    def agreement(self) -> float:
        """The share of the blank's print that the scan shows, counted in tiles."""
        shape = self.ink.shape
        step = max(1, min(max(shape) // _TILES, min(shape) // 12))
        inner = slice(step, -step, step)  # scanners leave dark edges
        everywhere, expected, missing = (
            np.diff(np.diff(cv2.integral(mask)[inner, inner]), axis=0) / step**2
            for mask in (self.blank.print, self.blank.print & self.visible, self.missing)
        )
        counted = expected > 0.01
        if counted.sum() <= _MIN_VISIBLE * (everywhere > 0.01).sum():
            return 0.0
        return float((missing < 0.4 * expected)[counted].mean())

    @cached_property
    def differences(self) -> float:
        """The share of pixels that differ, which tells two editions of a form apart."""
        added = (self.ink > 100) & (grown(self.blank.print, 2) == 0)
        return float(added.mean() + self.missing.mean())


def match(blanks: Sequence[Blank], scan: Grey, agreement: float = _MATCHES) -> Overlay:
    """Lay a scan over the blank form that it shows, or raise `NoMatch`."""
    keypoints = Keypoints(scan)
    found: list[Overlay] = []
    for method in _METHODS:
        for blank in blanks:
            homography = _first_homography(blank.keypoints, keypoints, method)
            if homography is not None and (overlay := _overlay(blank, scan, homography)):
                found += [overlay] * (overlay.agreement >= agreement)
        if any(overlay.agreement >= _MATCHES_WELL for overlay in found):
            break
    if not found:
        which = "the template's image" if len(blanks) == 1 else "the image of any template"
        raise NoMatch(f"does not match {which}")
    return found[0] if len(found) == 1 else min(found, key=lambda overlay: overlay.differences)


def scaled(image: np.ndarray, scale: float) -> np.ndarray:
    """Resize an image without aliasing."""
    size = [max(2, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _first_homography(blank: Keypoints, scan: Keypoints, method: str) -> np.ndarray | None:
    (source, source_keys), (target, target_keys) = blank.by(method), scan.by(method)
    if min(len(source), len(target)) < _MIN_MATCHES:
        return None
    side, _, norm = _METHODS[method]
    rivals = cv2.BFMatcher(norm).knnMatch(source_keys, target_keys, 2)
    # One match per keypoint of the scan, or many could agree on shrinking the form to a point.
    pairs = {a.trainIdx: a.queryIdx for a, b in rivals if a.distance < 0.8 * b.distance}
    if len(pairs) < _MIN_MATCHES:
        return None
    slack = 3 * max(scan.image.shape) / side
    homography, agreed = cv2.findHomography(
        source[list(pairs.values())], target[list(pairs)], cv2.USAC_MAGSAC, slack
    )
    return homography if homography is not None and agreed.sum() >= _MIN_MATCHES else None


def _overlay(blank: Blank, scan: Grey, homography: np.ndarray) -> Overlay | None:
    if not (zoom := _zoom(homography, blank.image.shape)):
        return None
    shrink = 1 / zoom if zoom > 1.5 else 1.0  # warping alone would drop thin lines
    source = scaled(scan, shrink) if shrink < 1 else scan
    homography = _scaling(shrink) @ homography
    for _ in range(3):
        points, moves = _flow(blank, source, homography)
        if len(points) < _MIN_MATCHES:
            return None
        correction, _ = cv2.findHomography(points, points + moves, cv2.RANSAC, 4.0)
        if correction is None:
            return None
        homography = homography @ correction
        bends = _moved(points + moves, np.linalg.inv(correction)) - points
        if np.quantile(np.abs(moves - bends), 0.9) < 3:
            break

    places = _mapping(blank.image.shape, homography, points, bends)
    method = cv2.INTER_CUBIC if zoom < 0.75 else cv2.INTER_LINEAR
    image = cv2.remap(source, places, None, method, borderMode=cv2.BORDER_REPLICATE)
    visible = cv2.inRange(places, (-1, -1), source.shape[::-1]) & 1
    ink = darkness(image) * visible
    missing = blank.print & visible & (1 - grown((ink > 25).view(np.uint8), 2))
    return Overlay(blank, _scaling(1 / shrink) @ homography, image, ink, visible, missing)


def _zoom(homography: np.ndarray, shape: tuple[int, ...]) -> float | None:
    """The scan's pixels per pixel of the blank, or None if no camera could show a page so."""
    outline = _moved(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * shape[::-1], homography)
    area = cv2.contourArea(outline, oriented=True) / (shape[0] * shape[1])
    return area**0.5 if cv2.isContourConvex(outline) and 0.01 < area < 400 else None


def _flow(blank: Blank, scan: Grey, homography: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The landmarks that are found again, and how far each lies off, in the blank's pixels."""
    scale, small, points = blank.landmarks
    if not len(points):
        return points, points
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    to_scan, size = homography @ _scaling(0.5 / scale), np.multiply(small.shape[::-1], 2)
    warped = cv2.warpPerspective(scan, to_scan, size, None, flags, cv2.BORDER_REPLICATE)
    seen = _for_flow(scaled(warped, 0.5))
    found, tracked, errors = cv2.calcOpticalFlowPyrLK(
        small, seen, points, None, winSize=(17, 17), maxLevel=2
    )
    kept = tracked.ravel() > 0
    if kept.any():  # the worst are those with handwriting beside them
        kept &= errors.ravel() <= 2 * np.median(errors.ravel()[kept]) + 1
    return points[kept] / scale, (found.reshape(-1, 2) - points)[kept] / scale


def _for_flow(image: Grey) -> Grey:
    ink = cv2.GaussianBlur(darkness(image), (0, 0), 1)
    return cv2.convertScaleAbs(ink, alpha=160 / max(20, np.quantile(ink[::3, ::3], 0.99)))


def _mapping(
    shape: tuple[int, ...], homography: np.ndarray, points: np.ndarray, bends: np.ndarray
) -> np.ndarray:
    """For each pixel of the blank, its place on the scan: (height, width, 2)."""
    ys, xs = (np.arange(-1, side // _GRID + 2) * _GRID + (_GRID - 1) / 2 for side in shape)
    nodes = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)

    def nearness(places: np.ndarray, axis: int) -> np.ndarray:
        return np.exp(-np.square((places[:, None] - points[:, axis]) / (0.07 * max(shape))))

    def smoothed(weights: np.ndarray, trust: np.ndarray) -> np.ndarray:
        return weights @ (trust[:, None] * bends) / ((weights @ trust)[:, None] + 0.05)

    at_points = nearness(points[:, 0].astype(float), 0) * nearness(points[:, 1].astype(float), 1)
    at_nodes = (nearness(ys, 1)[:, None] * nearness(xs, 0)).reshape(len(nodes), -1)
    trust = 1 / (1 + np.square(bends).sum(1) / 25)
    for _ in range(2):
        trust = 1 / (1 + np.square(bends - smoothed(at_points, trust)).sum(1)) ** 2
    coarse = _moved(nodes + smoothed(at_nodes, trust), homography).reshape(len(ys), len(xs), 2)
    return cv2.resize(coarse, None, fx=_GRID, fy=_GRID)[_GRID:, _GRID:][: shape[0], : shape[1]]


def _moved(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(np.float32), homography)[0]


def _scaling(scale: float) -> np.ndarray:
    """The homography of `cv2.resize`, which scales about the corner of the first pixel."""
    shift = (scale - 1) / 2
    return np.array([(scale, 0, shift), (0, scale, shift), (0, 0, 1)])
