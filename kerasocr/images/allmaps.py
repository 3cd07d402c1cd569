"""Georeference annotations, as Allmaps writes them: a mask and control points for each map."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely

from kerasocr.errors import InputError
from kerasocr.images import control_points, iiif
from kerasocr.images.control_points import Transform
from kerasocr.images.iiif import Json
from kerasocr.images.remote import Link

ENDINGS = ".georef.json", ".allmaps.json"

_MAX_POINTS = 2000  # a thin plate spline takes time with the cube of their number
_MAX_ASPECT_ERROR = 0.02
_ORDERS = {"polynomial2": 2, "polynomial3": 3}
_FITS = {
    "thinPlateSpline": control_points.thin_plate_spline,
    "helmert": control_points.helmert,
    "projective": control_points.projective,
}


class Map(NamedTuple):
    """The main map of a page, or an inset."""

    transform: Transform  # from the page's pixels to WGS 84 longitudes and latitudes
    mask: shapely.Geometry | None = None  # the part of the page that it covers, if not all


def for_scan(side_file: Path, size: tuple[int, int]) -> list[Map]:
    """Return the maps of a local scan, which may be a smaller copy of the annotated image."""
    annotations = _read(side_file)
    with iiif.expecting("georeference annotation"):
        if len({_key(iiif.target_of(annotation)) for annotation in annotations}) > 1:
            raise InputError(f"{side_file.name} places several images; keep only this scan's")
        return _maps(annotations, size, None)


def for_canvas(
    canvas: iiif.Canvas, side_file: Path | None, size: tuple[int, int]
) -> list[Map] | None:
    """Return the maps of a canvas, or None if nothing in its document is georeferenced."""
    with iiif.expecting("georeference annotation"):
        if side_file:
            names = {_key(canvas.id), _key(canvas.service or canvas.id)}
            annotations = [a for a in _read(side_file) if _key(iiif.target_of(a)) in names]
            return _maps(annotations, size, canvas)
        annotations = iiif.georeference_annotations(
            [_fetched(entry, canvas.trusted) for entry in _annotations(canvas.record)]
        )
        others = map(_annotations, canvas.manifest.get("items", []))
        if annotations or any(map(iiif.georeference_annotations, others)):
            return _maps(annotations, size, canvas)
    return None


def _annotations(canvas: Json) -> list[Json]:
    return iiif.as_list(canvas.get("annotations"))


def _fetched(entry: Json, trusted: bool) -> Json:
    """Return an annotation page, which a canvas may only refer to."""
    if iiif.type_of(entry) != "AnnotationPage" or "items" in entry:
        return entry
    with iiif.reading(Link(iiif.id_of(entry), trusted)) as file:
        return dict(iiif.read_json(file))


def _read(path: Path) -> list[Json]:
    try:
        with path.open("rb") as file:
            annotations = iiif.georeference_annotations(iiif.read_json(file))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    if not annotations:
        raise InputError(f"{path.name}: holds no georeference annotation")
    return annotations


def _key(resource: Json | str) -> str:
    return iiif.service_url(resource).partition("://")[2]  # many servers answer to both schemes


def _maps(annotations: list[Json], size: tuple[int, int], canvas: iiif.Canvas | None) -> list[Map]:
    """Return the maps with the smallest first, since an inset may lie within the main map."""
    maps = [_map(annotation, size, canvas) for annotation in annotations]
    if maps and all(map.transform is _nowhere for map in maps):
        raise InputError("its georeference annotation has too few control points; three are needed")
    return sorted(maps, key=lambda map: np.inf if map.mask is None else map.mask.area)


def _map(annotation: Json, size: tuple[int, int], canvas: iiif.Canvas | None) -> Map:
    target = annotation["target"]
    selectors = iiif.as_list(target.get("selector")) if isinstance(target, dict) else []
    drawings = (s["value"] for s in selectors if iiif.type_of(s) == "SvgSelector")
    svg = next(map(ElementTree.fromstring, drawings), None)
    scale = np.divide(size, _annotated_size(iiif.target_of(annotation), svg, canvas) or size)
    if canvas is None and abs(scale[0] / scale[1] - 1) > _MAX_ASPECT_ERROR:
        raise InputError("its georeference annotation is for an image of another shape")
    mask = None
    if selectors:
        corners = _svg_corners(svg) if svg is not None else _region_corners(selectors[0])
        mask = shapely.make_valid(shapely.Polygon(corners * scale))
    return Map(_transform(annotation["body"], scale, size), mask)


def _annotated_size(
    target: Json, svg: ElementTree.Element | None, canvas: iiif.Canvas | None
) -> tuple[int, int] | None:
    """Return the size that the annotation's coordinates refer to, if anything tells it."""
    for holder in (target, {} if svg is None else svg.attrib):
        if "width" in holder:
            return iiif.size_of(holder)
    if canvas and canvas.service and _key(target) == _key(canvas.service):
        return iiif.size_of(iiif.description(canvas.service, canvas.trusted)[0])
    return (canvas.width, canvas.height) if canvas else None


def _svg_corners(svg: ElementTree.Element) -> np.ndarray:
    (shape,) = svg
    if shape.tag.endswith("rect"):
        return _box(*(float(shape.get(name, 0)) for name in ("x", "y", "width", "height")))
    return np.array(re.split(r"[\s,]+", shape.attrib["points"].strip()), float).reshape(-1, 2)


def _region_corners(selector: Json) -> np.ndarray:
    region = selector.get("region") or selector["value"].removeprefix("xywh=")
    return _box(*map(float, region.split(",")))


def _box(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.add([(0, 0), (width, 0), (width, height), (0, height)], (x, y))


def _transform(body: Json, scale: np.ndarray, size: tuple[int, int]) -> Transform:
    """Fit in Web Mercator, as Allmaps does. An unknown kind of fit is affine, by the standard."""
    features, method = body["features"], body.get("transformation") or {}
    kind = str(method.get("type", "polynomial"))
    if len(features) < (2 if kind == "helmert" else 3):
        return _nowhere  # the standard allows unfinished work
    if len(features) > _MAX_POINTS:
        raise InputError(f"it has more than the limit of {_MAX_POINTS:,} control points")
    properties = [feature["properties"] for feature in features]
    pixels = scale * np.array([p.get("pixelCoords") or p["resourceCoords"] for p in properties])
    degrees = np.array([feature["geometry"]["coordinates"][:2] for feature in features], float)
    if not (np.abs(degrees) < (540, 90)).all() or not np.isfinite(pixels).all():
        raise InputError("its control points are not longitudes and latitudes")
    radians = np.radians(control_points.on_one_side(pixels, degrees))
    places = np.column_stack([radians[:, 0], np.arcsinh(np.tan(radians[:, 1]))])
    if kind in _FITS:
        fitted = _FITS[kind](pixels, places)
    else:
        order = _ORDERS.get(kind) or (method.get("options") or {}).get("order", 1)
        fitted = control_points.fit(pixels, places, size, order=order if order in (2, 3) else 1)

    def transform(points: np.ndarray) -> np.ndarray:
        x, y = fitted(points).T
        return np.degrees(np.column_stack([x, np.arctan(np.sinh(y))]))

    return transform


def _nowhere(points: np.ndarray) -> np.ndarray:
    return np.full(points.shape, np.nan)
