"""Running a detector over the tiles of an image, and stitching its output into one set of maps."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from kerasocr.bundle import Bundle
from kerasocr.inference import channels
from kerasocr.inference.backends import Network, Output, open_network
from kerasocr.inference.detector_maps import DetectorMaps
from kerasocr.preprocess import Grey, resize
from kerasocr.utils.parallel import MapFn

_TILE = 1280  # pixels of one side, at most, without the context
_CONTEXT = 40  # pixels round a tile that the network sees, but whose output is dropped
_STEP = 1 / 8  # of the int8 in which a float network's maps are kept, as a sheet's are large


@dataclass(frozen=True)
class _Cut:
    """A tile's place along one axis."""

    seen: slice  # of the image
    kept: slice  # of the tile's maps
    cells: slice  # of the image's maps


@dataclass(frozen=True)
class Detector:
    network: Network
    grain: int  # the network's input sides are multiples of this
    side: int | None = None  # of the network's input, if that is fixed

    @classmethod
    def of(cls, bundle: Bundle) -> "Detector":
        network = open_network(bundle.network("detector"), "detector")
        assert bundle.detector
        return cls(network, 2 ** len(bundle.detector.widths), network.shape.width)

    def predict(self, image: Grey, scale: float, map: MapFn) -> DetectorMaps:
        """Return the maps of the image at `scale` times its size. They are computed as needed.

        Tiles are stitched before anything is read from them, so seams neither cut nor repeat text.
        """
        if scale != 1:
            height, width = (max(1, round(side * scale)) for side in image.shape)
            image = (resize if scale < 1 else _enlarge)(image, width, height)
        height, width = (math.ceil(side / channels.STRIDE) for side in image.shape)
        values = np.empty((height, width, channels.COUNT), np.int8)

        def run(tile: Grey) -> Output:
            return _as_int8(self.network(tile))

        @lru_cache(4)  # blank margins, as round a small scan on a PDF page, all give one answer
        def blank(shape: tuple[int, int], grey: float) -> Output:
            output = run(np.full(shape, grey, np.uint8))
            return Output(output.values.copy(), output.scale, output.zero)

        def fill(cuts: tuple[_Cut, _Cut]) -> tuple[float, int]:
            down, across = cuts
            tile = image[down.seen, across.seen]
            below, right = (-side % (self.side or self.grain) for side in tile.shape)
            tile = cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REPLICATE)
            darkest, lightest, *_ = cv2.minMaxLoc(tile)
            output = blank(tile.shape, darkest) if darkest == lightest else run(tile)
            values[down.cells, across.cells] = output.values[down.kept, across.kept]
            return output.scale, output.zero

        rows, columns = (self._cuts(side) for side in image.shape)
        filled = map(fill, itertools.product(rows, columns))
        step, zero = next(filled)
        return DetectorMaps(
            values, step, zero, channels.STRIDE / scale, _pace(filled, rows, len(columns))
        )

    def _cuts(self, side: int) -> list[_Cut]:
        """Overlapping tiles of one size, since a change of shape makes the network reallocate."""
        if self.side:
            size = self.side
            count = max(1, math.ceil((side - 2 * _CONTEXT) / (size - 2 * _CONTEXT)))
        else:
            count = math.ceil(side / _TILE)
            size = self.grain * math.ceil((side + 2 * _CONTEXT * (count - 1)) / count / self.grain)
        cell = channels.STRIDE
        cells = math.ceil(side / cell)
        starts = np.linspace(0, max(0, cells - size // cell), count).astype(int).tolist()
        seams = [0, *((a + size // cell + b) // 2 for a, b in itertools.pairwise(starts)), cells]
        return [
            _Cut(
                slice(start * cell, start * cell + size),
                slice(first - start, last - start),
                slice(first, last),
            )
            for start, (first, last) in zip(starts, itertools.pairwise(seams), strict=True)
        ]


def _enlarge(image: Grey, width: int, height: int) -> Grey:
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)


def _pace(later_tiles: Iterator, rows: list[_Cut], columns: int) -> Iterator[int]:
    """Yield how many rows of the maps may be used, a few at a time, while later tiles run.

    Reading words is half Python, which threads cannot share, so it is best done beside the network.
    """
    for tile, _ in enumerate(later_tiles, 1):
        row, column = divmod(tile, columns)
        if row:
            cells = rows[row - 1].cells
            yield cells.start + (cells.stop - cells.start) * (column + 1) // columns


def _as_int8(output: Output) -> Output:
    if output.values.dtype == np.int8:
        return output
    return Output(np.rint(output.values / _STEP).clip(-128, 127).astype(np.int8), _STEP)
