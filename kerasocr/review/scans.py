"""Getting at a scan's pixels in the quickest way that its format allows.

| scan | overview | detail |
|---|---|---|
| TIFF or JPEG 2000 with overviews | read from them | only the tile is decoded |
| TIFF without | every so many rows | only the tile, or its strips, are decoded |
| JPEG | decoded at a reduced size | one pass over the file |
| PNG | one pass over the file | the same pass |
| small, or of any other kind | decoded whole | the same pass |
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from kerasocr import images
from kerasocr.collection import PageInfo
from kerasocr.formats import _scan
from kerasocr.formats._pyramid import (
    TILE,
    Address,
    bands_of,
    cut,
    halved,
    pyramid,
    reduced,
    top_level,
)
from kerasocr.images import headers
from kerasocr.images.pixels import Pixels

if TYPE_CHECKING:
    from rasterio import DatasetReader

LARGE = 16_000_000  # pixels; a smaller scan is decoded whole in a moment
_OVERVIEW_LEVELS = 3  # the coarsest levels, which are made together from one reduced picture
_JPEG_REDUCTION = 3  # the smallest level at which a JPEG can be decoded
_GDAL_CACHE_BYTES = 128 << 20  # GDAL's default is a twentieth of all memory
_QUALITY = 88  # of the JPEG tiles

Tiles = Iterator[tuple[Address, bytes]]


class Layout(NamedTuple):
    """How a large scan with 8-bit samples is stored."""

    kind: str
    directory: int  # the offset of a TIFF page in its file
    has_overviews: bool
    has_strips: bool


class Job(NamedTuple):
    """The tiles that are made together. A part of the address that is None stands for all."""

    level: int | None = None
    column: int | None = None
    row: int | None = None


class Scan:
    """One page of a collection. Making it reads only the file's header."""

    def __init__(self, page: PageInfo) -> None:
        self._page = page
        self._top_level = top_level(page.width, page.height)
        self._layout = None
        if page.width * page.height > LARGE and isinstance(page.scan, Path):
            with images.naming(page.scan):
                self._layout = _layout(page)

    def has(self, tile: Address) -> bool:
        return (
            0 <= tile.level <= self._top_level
            and 0 <= tile.column * TILE < reduced(self._page.width, tile.level)
            and 0 <= tile.row * TILE < reduced(self._page.height, tile.level)
        )

    def job_for(self, tile: Address) -> Job:
        """Return the least work that makes a tile."""
        layout, coarse = self._layout, self._top_level - _OVERVIEW_LEVELS + 1
        if layout is None or layout.kind == "PNG":
            return Job()
        if layout.kind == "JPEG":
            coarse = min(coarse, _JPEG_REDUCTION)
        if tile.level >= coarse and not layout.has_overviews:
            return Job(coarse)
        if layout.kind == "JPEG":
            return Job()
        return Job(tile.level, None if layout.has_strips else tile.column, tile.row)

    def make(self, job: Job) -> Tiles:
        page, levels = self._page, range(job.level or 0, self._top_level + 1)
        if self._layout is None:
            yield from pyramid(bands_of(_scan.reload(page.empty_page())), levels, _QUALITY)
            return
        with (
            images.naming(page.scan),
            _opened(page, self._layout.kind, self._layout.directory) as dataset,
        ):
            if job.level is None:
                rows = range(math.ceil(page.height / TILE))
                bands = (self._window(dataset, 0, None, row) for row in rows)
                yield from pyramid(bands, levels, _QUALITY)
            elif job.row is None:
                overview = self._window(dataset, job.level, None, None)
                yield from pyramid(bands_of(overview), levels, _QUALITY)
            else:
                band = self._window(dataset, job.level, job.column, job.row)
                yield from cut(band, Address(job.level, job.column or 0, job.row), _QUALITY)

    def _window(
        self, dataset: "DatasetReader", level: int, column: int | None, row: int | None
    ) -> Pixels:
        """Read a tile, a row of tiles or a whole level, in grey or BGR."""
        assert self._layout
        span = TILE << level
        window = tuple(
            (0, size) if index is None else (index * span, min(size, (index + 1) * span))
            for index, size in zip((row, column), dataset.shape, strict=True)
        )
        # GDAL reduces by skipping pixels, which is quick. The last halving smooths the result.
        is_smooth = self._layout.has_overviews or self._layout.kind == "JPEG"
        finer = level if is_smooth else max(0, level - 1)
        shape = tuple(reduced(end - start, finer) for start, end in window)
        bands = [1, 2, 3] if dataset.count > 2 else [1]  # in any other order, each is decoded apart
        pixels = cv2.merge(list(dataset.read(bands, window=window, out_shape=shape)[::-1]))
        if dataset.colorinterp[0].name == "palette":
            pixels = np.array(list(dataset.colormap(1).values()), np.uint8)[:, 2::-1][pixels]
        return pixels if finer == level else halved(pixels)


@contextmanager
def _opened(page: PageInfo, kind: str, directory: int) -> Iterator["DatasetReader"]:
    import rasterio

    from kerasocr.images import gdal

    with (
        images.open_file(page.scan) as file,
        gdal.open_dataset(file, kind, directory) as dataset,
        rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE_BYTES),
    ):
        yield dataset


def _layout(page: PageInfo) -> Layout | None:
    """Return None for a scan whose samples cannot be shown just as they are stored."""
    with images.open_file(page.scan) as file:
        kind, header = headers.kind(file), None
        if kind == "TIFF":
            header = list(headers.tiff(file))[page.number - 1]
        elif kind in ("JPEG", "PNG"):
            header = headers.jpeg(file) if kind == "JPEG" else headers.png(file)
        elif kind != "JPEG2000" or headers.jpeg_2000_colours(file):
            return None
    if header and header.grid.orientation != 1:
        return None
    directory = header.directory if header else 0
    with _opened(page, kind, directory) as dataset:
        colours = " ".join(band.name for band in dataset.colorinterp)
        if kind == "TIFF":  # whose alpha band hides a margin, while a PNG's may hold the ink
            colours = colours.replace("blue alpha", "blue")
        is_plain = colours in ("gray", "red green blue") and not (
            dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS")
            or dataset.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE")
        )
        if dataset.dtypes[0] != "uint8" or not (is_plain or colours == "palette"):
            return None
        if dataset.shape != (page.height, page.width):
            return None
        has_overviews = kind != "JPEG" and bool(dataset.overviews(1))
        has_strips = dataset.block_shapes[0][1] == dataset.width
        return Layout(kind, directory, has_overviews, has_strips)
