"""Reading the text inside an outline that the user has drawn."""

import math
from functools import cached_property

from kerasocr.collection import Collection, PageInfo
from kerasocr.errors import InputError
from kerasocr.formats._pyramid import top_level
from kerasocr.geometry.bands import to_points
from kerasocr.geometry.outlines import cut_text, has_area
from kerasocr.labels.records import Outline
from kerasocr.reader import Reader
from kerasocr.results import Alternative
from kerasocr.review.tiles import Tiles
from kerasocr.utils.native_logs import without_native_messages

_LARGEST_HEIGHT, _LARGEST_LENGTH = 256, 8000  # pixels; a larger outline is cut from a coarser level


class OutlineReader:
    """Reads outlines with the collection's own model, which is loaded on first use."""

    def __init__(self, collection: Collection, tiles: Tiles) -> None:
        self._collection, self._tiles = collection, tiles

    def read(self, page: PageInfo, outline: Outline) -> Alternative:
        points, half = to_points(outline), len(outline) // 2
        if not has_area(outline) or abs(points).max() > 2 * (page.width + page.height):
            raise InputError("the outline is empty, or lies outside the page")
        chord = complex(points[half - 1] + points[half] - points[0] - points[-1]) / 2 or 1
        xs, ys = points.real, points.imag
        height, extent = abs(points[0] - points[-1]), max(xs.max() - xs.min(), ys.max() - ys.min())
        excess = max(1, height / _LARGEST_HEIGHT, extent / _LARGEST_LENGTH)
        level = min(math.ceil(math.log2(excess)), top_level(page.width, page.height))

        xs, ys, margin = xs / 2**level, ys / 2**level, height / 2**level
        left, top = int(xs.min() - margin), int(ys.min() - margin)
        box = left, top, int(xs.max() + margin) + 1, int(ys.max() + margin) + 1
        local = list(zip(xs - left, ys - top, strict=True))
        crop = cut_text(self._tiles.window(page, level, box), local, chord / abs(chord), page.unit)
        for item in self._reader.read(crop, crop=True).items:
            return Alternative(item.text, item.confidence)
        return Alternative("", 0.0)

    @cached_property
    def _reader(self) -> Reader:
        with without_native_messages():
            return Reader(threads=1, **self._collection.options())
