"""Where a page's pixels lie on the Earth.

An Allmaps annotation decides if there is one. Next come GeoTIFF tags or a world file, and last
a QGIS .points file.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import shapely
from numpy.typing import ArrayLike
from rasterio import Affine, Env, warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError, RasterioError

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.images import (
    allmaps,
    control_points,
    gdal,
    headers,
    iiif,
    qgis_points,
    raster,
    remote,
)
from kerasocr.images.allmaps import Map
from kerasocr.images.control_points import Transform
from kerasocr.images.grid import Grid
from kerasocr.results import Page, Point
from kerasocr.utils.files import read_text

Geometry = dict[str, Any] | None  # in GeoJSON; None for text that lies on no map of its page

_DECIMALS = 7  # of a degree, which is about a centimetre
_MARGIN = 0.1  # of the scan's size, by which a control point may lie outside it


class NoCoordinateSystemError(InputError):
    """A scan has a world file or control points, but nothing says what their numbers mean."""


@dataclass(frozen=True)
class _Placement:
    grid: Grid
    maps: Sequence[Map] | None = None  # None without georeferencing

    def place(self, shapes: Sequence[Sequence[Point]]) -> list[np.ndarray]:
        """Move each shape by the first map that holds its centre. Without one, it is all NaN."""
        if not shapes:
            return []
        points, sizes = np.concatenate(shapes, dtype=float), np.array([len(s) for s in shapes])
        ends = np.cumsum(sizes)
        if self.maps is None:  # where QGIS draws an image that has no georeferencing
            return np.split((self.grid.stored(points) * (1, -1)).round(1), ends[:-1])
        centres = np.add.reduceat(points, ends - sizes) / sizes[:, None]
        places, waiting = np.full(points.shape, np.nan), np.ones(len(shapes), bool)
        for transform, mask in self.maps:
            held = waiting if mask is None else waiting & shapely.intersects_xy(mask, *centres.T)
            if (chosen := held.repeat(sizes)).any():
                places[chosen] = transform(points[chosen])
            waiting = waiting & ~held
        return np.split(places, ends[:-1])


def locate(
    page: Page, crs: str | None = None, shapes: Sequence[Sequence[Point]] | None = None
) -> tuple[list[Geometry], bool]:
    """Return the geometry of each item, and whether that is in WGS 84 rather than in pixels.

    `crs`, such as "EPSG:27700", is for a scan whose georeferencing names no coordinate system.
    `shapes` are outlines or single points to place instead of the items.
    """
    if shapes is None:
        shapes = [item.polygon for item in page.items]
    with _naming(page):
        placement = _placement(page, crs)
        if crs and placement.maps is None:
            raise InputError("--crs needs a world file or control points, and this scan has none")
        placed = placement.place(shapes)
    on_earth = placement.maps is not None
    return [_geometry(shape, on_earth) for shape in placed], on_earth


def positions(page: Page, pixels: ArrayLike, crs: str | None = None) -> np.ndarray | None:
    """Return the WGS 84 longitudes and latitudes of (n, 2) pixels, or None if they are unknown.

    A pixel outside every mask of an Allmaps annotation gets NaN.
    """
    try:
        with _naming(page):
            if (placement := _placement(page, crs)).maps is None:
                return None
            places = placement.place(np.reshape(pixels, (-1, 1, 2)).tolist())
    except NoCoordinateSystemError:
        return None
    return _in_range(np.reshape(places, (-1, 2)))


@contextmanager
def _naming(page: Page) -> Iterator[None]:
    try:
        with Env():  # sends GDAL's messages to logging instead of stderr
            yield
    except UnicodeEncodeError:
        raise InputError(f"{page.image}: GDAL needs a UTF-8 file name; rename it") from None
    except (OSError, ValueError, RasterioError, CPLE_BaseError) as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        cause = getattr(error, "strerror", None) or error
        raise kind(f"{page.image or 'image in memory'}: {cause}") from None


def _placement(page: Page, crs: str | None) -> _Placement:
    source, size = page.source, (page.width, page.height)
    if not images.is_file(source):
        return _Placement(Grid(*size))
    path = None if isinstance(source, bytes) or remote.is_url(source) else Path(source)
    annotations = _beside(path, allmaps.ENDINGS)
    if canvas := iiif.canvas_of(source, page.number):
        return _Placement(Grid(*size), allmaps.for_canvas(canvas, annotations, size))
    if annotations:
        return _Placement(
            Grid(*size), allmaps.for_scan(annotations, size) if page.number == 1 else []
        )
    with images.open_file(source) as file:
        if (kind := headers.kind(file)) not in gdal.DRIVERS:
            return _Placement(Grid(*size))
        str(path).encode()  # under any other name, GDAL would miss the side files
        return _read(file, kind, page.number, path, crs)


def _beside(scan: Path | None, endings: Sequence[str]) -> Path | None:
    """Find a side file that is named like sheet.tif.points or else like sheet.points."""
    if scan is None:
        return None
    names = (start + ending for start, ending in product((scan.name, scan.stem), endings))
    return next(filter(os.path.isfile, map(scan.with_name, names)), None)


def _read(file: BinaryIO, kind: str, number: int, path: Path | None, crs: str | None) -> _Placement:
    scan = raster.page_scan(file, kind, number)
    grid, size = scan.grid, (scan.grid.width, scan.grid.height)
    with gdal.open_dataset(file, kind, scan.directory) as dataset:
        affine, (gcps, gcps_crs), own_crs = dataset.transform, dataset.gcps, dataset.crs
    points_file = _beside(path, qgis_points.ENDINGS) if number == 1 else None
    outside_crs = partial(_outside_crs, path, points_file, crs)
    if not affine.is_identity:
        transform = _to_wgs_84(grid, partial(_apply, affine), own_crs or outside_crs())
        return _Placement(grid, [Map(transform)])
    if gcps:
        pairs = np.array([(point.col, point.row, point.x, point.y) for point in gcps])
        pixels, places, system = pairs[:, :2], pairs[:, 2:], gcps_crs or outside_crs()
    elif points_file:
        pixels, places, system = qgis_points.read(points_file)
        if (np.abs(pixels / size - 0.5) > 0.5 + _MARGIN).any():
            raise InputError(f"the control points in {points_file.name} do not lie on this scan")
        system = system or outside_crs()
    else:
        return _Placement(grid)
    fitted = control_points.fit(pixels, places, size, degrees=system.is_geographic)
    return _Placement(grid, [Map(_to_wgs_84(grid, fitted, system))])


def _apply(affine: Affine, points: np.ndarray) -> np.ndarray:
    return points @ [(affine.a, affine.d), (affine.b, affine.e)] + (affine.c, affine.f)


def _outside_crs(scan: Path | None, points_file: Path | None, crs: str | None) -> CRS:
    sidecar = scan and next(filter(Path.is_file, map(scan.with_suffix, (".prj", ".PRJ"))), None)
    try:
        if sidecar:
            return CRS.from_wkt(read_text(sidecar))
        if crs:
            return CRS.from_user_input(crs)
    except CRSError:
        raise InputError(f"{sidecar or crs} is not a known coordinate system") from None
    if points_file and (system := qgis_points.read(points_file).crs):
        return system  # QGIS made the world file from these points
    raise NoCoordinateSystemError(
        "its georeferencing names no coordinate system; give one, as in --crs EPSG:27700"
    )


def _to_wgs_84(grid: Grid, to_system: Transform, system: CRS) -> Transform:
    """Extend a transform that starts from the pixels as stored, before any EXIF turn."""

    def transform(pixels: np.ndarray) -> np.ndarray:
        points = to_system(grid.stored(pixels))
        if system.is_geographic and (np.abs(points) > (540, 90)).any():
            raise InputError(f"its coordinates are not degrees, so they cannot be {system}")
        places = np.column_stack(warp.transform(system, "EPSG:4326", *points.T))
        if not np.isfinite(places).all():
            raise InputError(f"its coordinates lie outside the area of {system}")
        return places

    return transform


def _geometry(shape: np.ndarray, on_earth: bool) -> Geometry:
    if np.isnan(shape).any():
        return None
    if len(shape) == 1:
        return {
            "type": "Point",
            "coordinates": (_in_range(shape) if on_earth else shape)[0].tolist(),
        }
    ring = np.vstack([shape, shape[:1]])
    return _wrapped(ring) if on_earth else _polygon(ring)


def _in_range(places: np.ndarray) -> np.ndarray:
    return np.column_stack([(places[:, 0] + 180) % 360 - 180, places[:, 1]]).round(_DECIMALS)


def _polygon(ring: np.ndarray) -> dict[str, Any]:
    return {"type": "Polygon", "coordinates": [ring.tolist()]}


def _wrapped(ring: np.ndarray) -> dict[str, Any]:
    """With longitudes from -180 to 180, and cut at the antimeridian, as RFC 7946 asks."""
    longitudes = np.unwrap(ring[:, 0], period=360)
    longitudes -= 360 * np.floor((longitudes.min() + 180) / 360)
    ring = np.column_stack([longitudes, ring[:, 1]]).round(_DECIMALS)
    if ring[:, 0].max() <= 180:
        return _polygon(ring)
    whole = shapely.make_valid(shapely.Polygon(ring))
    parts = [
        [(shapely.get_coordinates(part.exterior) - (shift, 0)).round(_DECIMALS).tolist()]
        for shift in (0, 360)
        for part in shapely.get_parts(whole & shapely.box(shift - 180, -90, shift + 180, 90))
        if part.area
    ]
    return {"type": "MultiPolygon", "coordinates": parts}
