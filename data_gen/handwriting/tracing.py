"""Recovering pen strokes from a picture of a character."""

import itertools
import math

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from kerasocr.data_gen.rng import Floats

Pixel = tuple[int, int]
Path = list[Pixel]

_STRAIGHT = 0.6  # the cosine of the sharpest turn that a stroke makes through a junction


def trace(ink: NDArray[np.bool_]) -> list[Floats]:
    """Thin the ink to its skeleton, and follow that as a pen would."""
    ink = np.pad(ink, 2)
    skeleton = skeletonize(ink)
    pen_width = ink.sum() / max(1, skeleton.sum())
    branches = _branches(skeleton)
    forks = _forks(branches)
    branches = [
        branch
        for branch in branches
        if len(branch) > 0.7 * pen_width + 1 or (branch[0] in forks) == (branch[-1] in forks)
    ]  # thinning grows a spur at each blunt corner
    strokes = [_smooth(_as_written(path)) for path in _join(branches, reach=round(pen_width) + 4)]
    return sorted(strokes, key=lambda stroke: float(stroke[0] @ (1, 1.2)))


def _branches(skeleton: NDArray[np.bool_]) -> list[Path]:
    """The skeleton's paths from one end or junction to the next, and its loops."""
    pixels = set(map(tuple, np.argwhere(skeleton)[:, ::-1].tolist()))
    near: dict[Pixel, list[Pixel]] = {pixel: [] for pixel in sorted(pixels)}
    for x, y in near:
        for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):
            shortcut = dx and dy and ((x + dx, y) in pixels or (x, y + dy) in pixels)
            if (x + dx, y + dy) in pixels and not shortcut:
                near[x, y].append((x + dx, y + dy))
                near[x + dx, y + dy].append((x, y))
    stops = {pixel for pixel, others in near.items() if len(others) != 2}
    branches = [[pixel] for pixel, others in near.items() if not others]
    for start in [*sorted(stops), *near]:
        while near[start]:
            path = [start]
            while near[path[-1]] and (len(path) == 1 or path[-1] not in stops):
                step = near[path[-1]].pop()
                near[step].remove(path[-1])
                path.append(step)
            branches.append(path)
    return branches


def _forks(branches: list[Path]) -> dict[Pixel, list[Path]]:
    meeting: dict[Pixel, list[Path]] = {}
    for branch in branches:
        for end in {branch[0], branch[-1]}:
            meeting.setdefault(end, []).append(branch)
    return {pixel: paths for pixel, paths in meeting.items() if len(paths) > 1}


def _join(branches: list[Path], reach: int) -> list[Path]:
    """Join the branches that carry on from each other through a junction."""
    for fork, meeting in _forks(branches).items():
        while True:
            leaving = {
                i: path if path[0] == fork else path[::-1]
                for i, path in enumerate(branches)
                if fork in (path[0], path[-1])
            }
            pairs = [
                (_straightness(leaving[i], leaving[j], reach), i, j)
                for i, j in itertools.combinations(leaving, 2)
            ]
            if not pairs or (max(pairs)[0] < _STRAIGHT and len(meeting) > 2):
                break
            _, i, j = max(pairs)
            branches[i] = leaving[i][::-1] + leaving[j][1:]
            del branches[j]
    return branches


def _straightness(a: Path, b: Path, reach: int) -> float:
    headings = [math.atan2(p[:reach][-1][1] - p[0][1], p[:reach][-1][0] - p[0][0]) for p in (a, b)]
    return -math.cos(headings[0] - headings[1])


def _as_written(path: Path) -> Path:
    """Strokes run down, or to the right."""
    across, down = path[-1][0] - path[0][0], path[-1][1] - path[0][1]
    return path if (across if abs(across) > 2 * abs(down) else down) >= 0 else path[::-1]


def _smooth(path: Path) -> Floats:
    points = np.array(path, np.float32)
    return cv2.blur(points, (1, 3), borderType=cv2.BORDER_REPLICATE)
