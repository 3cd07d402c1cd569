"""Outlines as Shapely polygons, for measuring how much they overlap."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import shapely

from kerasocr.results import Point


class Overlap(NamedTuple):
    """Two shapes that overlap, by their indices in two lists."""

    first: int
    second: int
    area: float
    iou: float  # intersection over union


def shape(outline: Sequence[Point]) -> shapely.Geometry:
    """Return a valid polygon, which is empty if the outline has no area."""
    return shapely.Polygon(outline if len(outline) > 2 else None).buffer(0)


def overlaps(
    firsts: Sequence[shapely.Geometry], seconds: Sequence[shapely.Geometry]
) -> Iterator[Overlap]:
    """Yield every pair of a shape from each list that share some area."""
    for i, j in shapely.STRtree(seconds).query(firsts).T.tolist() if firsts else ():
        if area := firsts[i].intersection(seconds[j]).area:
            yield Overlap(i, j, area, area / (firsts[i].area + seconds[j].area - area))
