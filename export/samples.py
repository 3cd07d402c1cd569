"""The images that an export is calibrated and checked on: the user's, or generated ones."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.data_gen.defaults import crop_generator, scene_generator
from kerasocr.data_gen.rng import random_square
from kerasocr.errors import InputError
from kerasocr.export.options import Options
from kerasocr.images.polarity import positive_crop, positive_page
from kerasocr.inference.backends import pad
from kerasocr.inference.recogniser import SURELY_COLUMN
from kerasocr.preprocess import Grey, prepare, turn_column

_TILE = 384  # pixels of a side, unless the export fixes it
_SCANS = 8  # that tiles are cut from at a time; each may take seconds to decode


class Samples:
    """Each call draws other images, until the user's run out and start again."""

    def __init__(self, bundle: Bundle, options: Options) -> None:
        self._bundle, self._width = bundle, options.width
        self._rng = np.random.default_rng(options.seed)
        self._crops, self._scenes = self._find(options.crops), self._find(options.scenes)

    def crops(self, count: int) -> list[Grey]:
        """Return words or lines, as they stand on the page."""
        if self._crops:
            return [images.load(file) for file in _take(self._crops, count)]
        return [self._generator(self._rng).image for _ in range(count)]

    def strips(self, count: int) -> list[Grey]:
        """Return crops as the recogniser takes them."""
        config, strips = self._bundle.recogniser, []
        for crop in map(positive_crop, self.crops(count)):
            column = config.columns and crop.shape[0] >= SURELY_COLUMN * crop.shape[1]
            strip = prepare(turn_column(crop) if column else crop, config)
            strips.append(pad(strip, self._width) if self._width else strip)
        return strips

    def tiles(self, count: int) -> list[Grey]:
        """Return squares of sheets or pages, as the detector takes them."""
        side = self._width or _TILE
        if not self._scenes:
            draw = scene_generator(self._bundle.unit, self._generator, max(side, _TILE))
            return [self._cut(draw(self._rng).image, side) for _ in range(count)]
        files = _take(self._scenes, _SCANS)
        scans = (positive_page(images.load(file)) for file in files)
        return [self._cut(scan, side) for scan in scans for _ in range(-(-count // len(files)))]

    @cached_property
    def _generator(self) -> Callable:
        return crop_generator(self._bundle.unit)

    def _cut(self, scan: Grey, side: int) -> Grey:
        tile = random_square(scan, side, self._rng)
        return np.pad(tile, [(0, side - length) for length in tile.shape], "edge")

    def _find(self, paths: Sequence[str | Path]) -> list[Path]:
        files = images.find(paths)
        if paths and not files:
            raise InputError(f"{', '.join(map(str, paths))}: no image found")
        if missing := next((file for file in files if not file.exists()), None):
            raise InputError(f"{missing}: No such file or directory")
        return [files[i] for i in self._rng.permutation(len(files))]


def _take(files: list[Path], count: int) -> list[Path]:
    """Take up to `count` files from the front of the list, and move them to its back."""
    taken = files[:count]
    files[:] = files[count:] + taken
    return taken
