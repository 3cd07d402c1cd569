"""GeoJSON (RFC 7946): an outline per item, or a point per label."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from kerasocr.errors import InputError
from kerasocr.formats._features import features
from kerasocr.formats._values import json_array, printable, vertices
from kerasocr.images.georeference import Geometry, locate
from kerasocr.results import Page, Point


def check(page: Page, crs: str | None, per_label: bool | None) -> None:
    locate(page, crs)


def render(pages: Iterable[Page], crs: str | None, per_label: bool | None) -> Iterator[str]:
    records = _records(pages, crs, per_label)
    return json_array(records, '{"type": "FeatureCollection", "features": ', "}")


def _records(
    pages: Iterable[Page], crs: str | None, per_label: bool | None
) -> Iterator[dict[str, object]]:
    kinds = set()
    for page in pages:
        found = features(page, per_label)
        shapes = [[f.centre] if per_label else f.items[0].polygon for f in found]
        geometries, georeferenced = locate(page, crs, shapes)
        kinds.add(georeferenced)
        if len(kinds) > 1:
            raise InputError(
                f"{page.image}: scans with and without georeferencing cannot share a GeoJSON file; "
                "write to a folder instead"
            )
        for feature, geometry in zip(found, geometries, strict=True):
            properties = {
                "text": feature.text,
                "confidence": feature.confidence,
                "label": feature.label,
                "group": feature.items[0].group,
                "image": printable(page.image),
                "page": page.number,
                **dict(zip("xy", feature.centre, strict=True)),
                **({} if per_label else {"polygon": vertices(feature.items[0])}),
                "checked": feature.checked,
                **feature.details,
            }
            yield {"type": "Feature", "properties": properties, "geometry": _wound(geometry)}


def _wound(geometry: Geometry) -> Geometry:
    if geometry is None or geometry["type"] == "Point":
        return geometry
    if geometry["type"] == "Polygon":
        return {"type": "Polygon", "coordinates": [_anticlockwise(geometry["coordinates"][0])]}
    parts = [[_anticlockwise(rings[0])] for rings in geometry["coordinates"]]
    return {"type": "MultiPolygon", "coordinates": parts}


def _anticlockwise(ring: Sequence[Point]) -> Sequence[Point]:
    clockwise = sum((x2 - x1) * (y2 + y1) for (x1, y1), (x2, y2) in pairwise(ring)) > 0
    return ring[::-1] if clockwise else ring
