"""Reading a scan whose pixels are not square, as those of a fax are not."""

from collections.abc import Callable
from dataclasses import replace

import cv2

from kerasocr.images import Picture
from kerasocr.preprocess import Grey
from kerasocr.results import Item, Page


def with_square_pixels(picture: Picture) -> Grey:
    if picture.stretch == (1, 1):
        return picture.pixels
    sides = zip(picture.pixels.shape[::-1], picture.stretch, strict=True)
    return cv2.resize(picture.pixels, [round(side * factor) for side, factor in sides])


def read_fax(read: Callable[[Grey], Page], picture: Picture) -> Page:
    """Read a picture with square pixels, and give the outlines in the file's own."""
    page = read(square := with_square_pixels(picture))
    across, down = square.shape[1] / page.width, square.shape[0] / page.height

    def unstretched(item: Item) -> Item:
        polygon = tuple((round(x / across, 1), round(y / down, 1)) for x, y in item.polygon)
        return replace(item, polygon=polygon)

    return replace(page, items=tuple(map(unstretched, page.items)))
