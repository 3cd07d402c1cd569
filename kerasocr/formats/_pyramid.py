"""A picture as JPEG tiles at full size, half size and so on, for deep zoom.

Level 0 is the full size, and the top level fits into one tile.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.images.pixels import Pixels

TILE = 512  # pixels per side


class Address(NamedTuple):
    level: int
    column: int
    row: int


def top_level(width: int, height: int) -> int:
    return ((max(width, height) - 1) // TILE).bit_length()


def reduced(length: int, level: int) -> int:
    """Return the length that so many pixels have at a level."""
    return -(-length >> level)


def halved(pixels: Pixels) -> Pixels:
    # Bilinear halving averages four pixels, and unlike INTER_AREA is fast for odd sizes.
    return cv2.resize(pixels, (reduced(pixels.shape[1], 1), reduced(pixels.shape[0], 1)))


def bands_of(pixels: Pixels) -> Iterator[Pixels]:
    return (pixels[top : top + TILE] for top in range(0, len(pixels), TILE))


def cut(band: Pixels, first: Address, quality: int) -> Iterator[tuple[Address, bytes]]:
    """Yield the tiles of a band that is one tile high, in grey or BGR."""
    for column, left in enumerate(range(0, band.shape[1], TILE), first.column):
        jpeg = cv2.imencode(
            ".jpg", band[:, left : left + TILE], [cv2.IMWRITE_JPEG_QUALITY, quality]
        )
        yield first._replace(column=column), jpeg[1].tobytes()


def pyramid(
    bands: Iterable[Pixels], levels: range, quality: int
) -> Iterator[tuple[Address, bytes]]:
    """Yield the tiles of some levels, given the bands of the first from top to bottom.

    It holds at most two bands per level, so the picture never has to be in memory as a whole.
    """
    waiting: list[list[Pixels]] = [[] for _ in levels]  # halved bands, for the next level
    rows = [0] * len(levels)

    def add(index: int, band: Pixels) -> Iterator[tuple[Address, bytes]]:
        yield from cut(band, Address(levels[index], 0, rows[index]), quality)
        rows[index] += 1
        if index + 1 < len(levels):
            waiting[index].append(halved(band))
            if len(waiting[index]) == 2:
                yield from pass_on(index)

    def pass_on(index: int) -> Iterator[tuple[Address, bytes]]:
        halves, waiting[index] = waiting[index], []
        if halves:
            yield from add(index + 1, np.concatenate(halves))

    for band in bands:
        yield from add(0, band)
    for index in range(len(levels)):
        yield from pass_on(index)
