"""GeoJSON (RFC 7946): one feature per item."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from kerasocr.errors import InputError
from kerasocr.formats._values import json_array, label, printable, probability
from kerasocr.images.georeference import locate
from kerasocr.results import Page, Point


@dataclass(frozen=True, kw_only=True)
class Placed(Page):
    """A page with its items' geometries."""

    geometries: list[dict[str, Any]]
    georeferenced: bool


def place(page: Page, crs: str | None) -> Placed:
    """Locate the items. Call this before writing, to catch faulty georeferencing page by page."""
    if isinstance(page, Placed):
        return page
    geometries, georeferenced = locate(page, crs)
    return Placed(**vars(page), geometries=geometries, georeferenced=georeferenced)


def check(page: Page, crs: str | None) -> None:
    locate(page, crs)


def render(pages: Iterable[Page], crs: str | None) -> Iterator[str]:
    return json_array(_features(pages, crs), '{"type": "FeatureCollection", "features": ', "}")


def _features(pages: Iterable[Page], crs: str | None) -> Iterator[dict[str, object]]:
    kinds = set()
    for page in (place(page, crs) for page in pages):
        kinds.add(page.georeferenced)
        if len(kinds) > 1:
            raise InputError(
                f"{page.image}: scans with and without georeferencing cannot share a GeoJSON file; "
                "write to a folder instead"
            )
        labels = {group[0].group: label(group) for group in page.groups}
        for item, geometry in zip(page.items, page.geometries, strict=True):
            properties = {
                "text": item.text,
                "confidence": probability(item.confidence),
                "label": labels[item.group],
                "group": item.group,
                "image": printable(page.image),
                "page": page.number,
            }
            yield {"type": "Feature", "properties": properties, "geometry": _wound(geometry)}


def _wound(geometry: dict[str, Any]) -> dict[str, Any]:
    if geometry["type"] == "Polygon":
        return {"type": "Polygon", "coordinates": [_anticlockwise(geometry["coordinates"][0])]}
    parts = [[_anticlockwise(rings[0])] for rings in geometry["coordinates"]]
    return {"type": "MultiPolygon", "coordinates": parts}


def _anticlockwise(ring: Sequence[Point]) -> Sequence[Point]:
    clockwise = sum((x2 - x1) * (y2 + y1) for (x1, y1), (x2, y2) in pairwise(ring)) > 0
    return ring[::-1] if clockwise else ring
