"""Networks that are right by construction, so that tests see the pipeline alone.

A fake scan is a picture in which each word is a bar of its own grey level. The detector finds the
bars, and the recogniser reads the levels that it is shown.
"""

import itertools
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import numpy as np

from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.data_gen.targets import draw_targets
from kerasocr.geometry.bands import Band
from kerasocr.inference import channels
from kerasocr.inference.detector_maps import DetectorMaps
from kerasocr.inference.recogniser import Reading

PAPER = 255


def band(start, stop, height=20):
    return Band(np.array([start, stop], complex), height)


def perfect_maps(bands, shape=(400, 400), pixel=2):
    """What a detector that had learnt its targets exactly would say."""
    scene = Scene(np.zeros(shape, np.uint8), [[TextInstance("a", band)] for band in bands])
    core, link, height, angle = np.moveaxis(draw_targets(scene).astype(float), -1, 0)
    angle *= 2 * np.pi / 256
    regressions = [(height - 128) / 48, *(f(k * angle) for k in (1, 2) for f in (np.cos, np.sin))]
    values = [core / 25 - 5.2, link / 25 - 5, *(channels.REGRESSION_GAIN * r for r in regressions)]
    quantised = (np.stack(values, -1) * 10).clip(-127, 127).round().astype(np.int8)
    return DetectorMaps(quantised, 0.1, 0, pixel)


def draw(shape, *words):
    """A scan of (text, left, top, height) words. A letter is a square, darker at the top."""
    image = np.full(shape, PAPER, np.uint8)
    for text, left, top, height in words:
        for i, letter in enumerate(text):
            cell = image[top : top + height, left + i * height : left + (i + 1) * height]
            if letter != " ":
                cell[: height // 2], cell[height // 2 :] = ord(letter), 200
    return image


@dataclass
class FakeDetector:
    """Finds each bar whose height, as it is searched, lies within `heights`."""

    heights: tuple = (8, 64)
    clip: float = 0  # heights that it misses at the start of each word
    searched: list = field(default_factory=list)  # the scale and the pixels of each search

    def predict(self, image, scale, map):
        self.searched.append((scale, image.size))
        bands = []
        for x, y, w, h, _ in cv2.connectedComponentsWithStats(np.uint8(image < PAPER))[2][1:]:
            height, middle = min(w, h), complex(x + w / 2, y + h / 2)
            heading = 1 if w >= h else -1j
            reach = heading * max(w, h) / 2
            if self.heights[0] <= height * scale <= self.heights[1]:
                start = middle - reach + heading * self.clip * height
                bands.append(band(start * scale, (middle + reach) * scale, height * scale))
        shape = [max(2, round(side * scale)) for side in image.shape]
        return perfect_maps(bands, shape, 2 / scale)


@dataclass
class FakeRecogniser:
    """Reads the letters that `draw` made. Like the real one, it reads nothing upside down."""

    fast: bool = False
    confidence: float = 0.99
    config = SimpleNamespace(height=32)

    def read_strips(self, strips):
        return list(map(self.read_along, strips))

    def read_along(self, strip, vertical=False):
        rows, text, places, x = len(strip), "", [], 0
        for level, run in itertools.groupby(strip[round(0.3 * rows)].tolist()):
            width = len(list(run))
            for i in range(round(1.5 * width / rows) * (level < 128 and width > 0.3 * rows)):
                text += chr(level)
                places.append((x + (i + 0.5) * rows / 1.5) / strip.shape[1])
            x += width
        confidences = (self.confidence,) * len(text)
        return Reading(text, self.confidence, confidences, places, (), vertical, ())
