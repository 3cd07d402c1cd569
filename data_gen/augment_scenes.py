"""A generator of tiles from real, labelled sheets or pages, each time cut differently."""

import cmath
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from kerasocr.data_gen.degrade import ScanRanges, scan
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.geometry.bands import Band
from kerasocr.preprocess import resize, stretch_contrast


@dataclass(frozen=True)
class SceneAugmentation:
    zoom: Range = (0.55, 1.8)
    turn_chance: float = 0.35
    turn: float = 1.6  # radians, at most
    anywhere_chance: float = 0.15  # that a tile is cut with no regard to where the text is
    scanner: ScanRanges = field(
        default_factory=lambda: ScanRanges(
            contrast=(0.5, 1),
            blur=(0.3, 0.9),
            gamma=(0.75, 1.3),
            noise=(0.003, 0.03),
            jpeg_quality=(30, 85),
            bilevel_chance=0,
            negative_chance=0,
        )
    )


class RealScenes:
    """Draws square tiles of `size` pixels from `scenes`, zoomed, turned and scanned again.

    Scenes with more labels come more often, but not in proportion, so that none dominates.
    """

    def __init__(
        self, scenes: Sequence[Scene], size: int = 384, ranges: SceneAugmentation | None = None
    ) -> None:
        self._scenes, self._size, self._ranges = scenes, size, ranges or SceneAugmentation()
        self._odds = list(itertools.accumulate(math.sqrt(len(s.groups) + 1) for s in scenes))

    def __call__(self, rng: np.random.Generator) -> Scene:
        random, ranges, size = Rng(rng), self._ranges, self._size
        scene = random.choice_cumulative(self._scenes, self._odds)
        height, width = scene.image.shape
        middle = complex(random.uniform(0, width), random.uniform(0, height))
        if scene.groups and not random.chance(ranges.anywhere_chance):
            offset = complex(random.triangular_noise(size / 2), random.triangular_noise(size / 2))
            middle = random.choice(scene.groups)[0].band.middle + offset
        zoom = random.log_uniform(ranges.zoom)
        turn = cmath.rect(
            1, random.triangular_noise(ranges.turn) * random.chance(ranges.turn_chance)
        )

        side = round(size / zoom)  # the tile is cut at the scan's resolution, and then resized
        corner = middle - (complex(side, side) / 2 - (0.5 + 0.5j)) / turn - (0.5 + 0.5j)
        view = np.array([(turn.real, turn.imag, corner.real), (-turn.imag, turn.real, corner.imag)])
        tile = cv2.warpAffine(
            scene.image,
            view,
            (side, side),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderValue=float(np.median(scene.image[::64, ::64])),
        )
        ink = stretch_contrast(resize(tile, size, size))

        def seen(band: Band) -> bool:
            return abs(band.middle - middle) < 0.71 * side + band.length / 2

        def moved(band: Band) -> Band:
            centre = (band.centre - middle) * turn * size / side + complex(size, size) / 2
            return Band(centre, band.height * size / side)

        groups = [
            [TextInstance(mark.text, moved(mark.band)) for mark in group]
            for group in scene.groups
            if any(seen(mark.band) for mark in group)
        ]
        doubtful = [moved(band) for band in scene.doubtful if seen(band)]
        return Scene(scan(random, ink, 1, ranges.scanner), groups, doubtful)
