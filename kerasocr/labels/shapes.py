"""Outlines as Shapely polygons, for measuring how much they overlap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import shapely

from kerasocr.results import Item, Point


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


def covered(items: Mapping[str, Item], outlines: Iterable[Sequence[Point]]) -> set[str]:
    """Return the ids of the items that stand in the place of the outlines.

    At least half of such an item lies under them. A small name between the letters of a large
    one is another text.
    """
    ids = list(items)
    found, places = [shape(i.polygon) for i in items.values()], list(map(shape, outlines))
    shares: dict[str, float] = defaultdict(float)
    for i, j, area, _ in overlaps(found, places):
        if _thickness(found[i]) > 0.4 * _thickness(places[j]):
            shares[ids[i]] += area / found[i].area
    return {id for id, share in shares.items() if share >= 0.5}


def _thickness(polygon: shapely.Geometry) -> float:
    """Roughly the height of the text in an outline, even if it is slanted or curved."""
    return float(2 * polygon.area / polygon.length)
