"""Drawing a detector's training targets for a scene."""

import cmath
import itertools
import math

import cv2
import numpy as np

from kerasocr.data_gen.samples import Scene
from kerasocr.geometry.bands import Band, bridge, to_xy
from kerasocr.inference import channels

_SHIFT = 4  # bits of sub-pixel precision
_UNSURE = 128  # a core value that the loss leaves out
_UNSEEN = 1.5 * channels.MAX_HEIGHT  # text above this height is taught as background


def draw_targets(scene: Scene) -> np.ndarray:
    """(height / 2, width / 2, 4) bytes: core, link, 128 + 48 * log height, and angle in 256ths."""
    shape = [side // channels.STRIDE for side in scene.image.shape]
    targets, links = np.zeros((*shape, 4), np.uint8), np.zeros(shape, np.uint8)
    for band in scene.doubtful:
        outline = _fixed(band.outline(0.1, 0.1, 0.3))
        cv2.fillPoly(targets, [outline], (_UNSURE, 0, 0, 0), shift=_SHIFT)
    bands = [mark.band for group in scene.groups for mark in group if mark.band.height < _UNSEEN]
    for band in sorted(bands, key=lambda band: -band.height):  # small words cross large ones
        _draw_core(targets, band)
    for group in scene.groups:
        for first, second in itertools.pairwise(mark.band for mark in group):
            if first.height < _UNSEEN:
                width = max(1, round(0.45 * first.height / channels.STRIDE))
                cv2.polylines(
                    links,
                    [_fixed(to_xy(np.array(bridge(first, second))))],
                    False,
                    255,
                    width,
                    shift=_SHIFT,
                )
    targets[..., 1] = links
    return targets


def _draw_core(targets: np.ndarray, band: Band) -> None:
    taught = channels.MIN_HEIGHT <= band.height <= channels.MAX_HEIGHT
    height = 128 + 48 * math.log(band.height / channels.UNIT_HEIGHT)
    # OpenCV fills a polygon's border too, which adds half a pixel of the maps all round.
    border = 0.5 * channels.STRIDE / band.height
    side = max((channels.CORE_HEIGHT - 1) / 2 - border, -0.48)
    inset = min(channels.CORE_INSET + border, 0.4 * band.length / band.height)
    moat = band.outline(-0.05, -0.05, 0.1)
    cv2.fillPoly(targets, [_fixed(moat)], (0, 0, 0, 0), shift=_SHIFT)
    top, bottom = (_fixed(to_xy(edge)) for edge in band.edges(side, side, -inset))
    for i, step in enumerate(np.diff(band.centre).tolist()):
        angle = round(cmath.phase(step) * 256 / math.tau) % 256
        corners = np.array([top[i], top[i + 1], bottom[i + 1], bottom[i]])
        cv2.fillConvexPoly(
            targets, corners, (255 if taught else _UNSURE, 0, height, angle), shift=_SHIFT
        )


def _fixed(xy: np.ndarray) -> np.ndarray:
    return np.round((xy / channels.STRIDE - 0.5) * (1 << _SHIFT)).astype(np.int32)
