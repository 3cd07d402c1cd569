"""Reading a scan that lies on its side or upside down, and reporting where its text really is."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kerasocr.pipelines.context import ReadContext
from kerasocr.results import Item, Point


class Found(NamedTuple):
    """The text of a sheet or page, in pixels of the image as it was given."""

    items: list[Item]
    turns: int = 0  # the quarter turns anticlockwise that set the image upright


def turned(context: ReadContext, turns: int) -> ReadContext:
    """The same context, with its image turned anticlockwise by so many quarters."""
    return replace(context, image=np.ascontiguousarray(np.rot90(context.image, turns)))


def turned_back(items: Iterable[Item], upright: ReadContext, turns: int) -> Found:
    """Move items that were read in `turned(context, turns)` back to the original image."""

    def back(point: Point) -> Point:
        (x, y), (height, width) = point, upright.image.shape
        for _ in range(turns % 4):
            x, y, height, width = round(height - y, 1), x, width, height
        return x, y

    return Found([replace(i, polygon=tuple(map(back, i.polygon))) for i in items], turns % 4)
