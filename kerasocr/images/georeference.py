"""Where a page's pixels lie on the Earth, from GeoTIFF tags, control points or a world file."""

import os
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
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
from kerasocr.images import control_points, gdal, headers, raster
from kerasocr.images.control_points import Transform
from kerasocr.images.grid import Grid
from kerasocr.results import Item, Page
from kerasocr.utils.files import read_text

_DECIMALS = 7  # of a degree, which is about a centimetre


def _y_up(points: np.ndarray) -> np.ndarray:
    """Where QGIS draws an image that has no georeferencing."""
    return points * (1, -1)


@dataclass(frozen=True)
class _Placement:
    grid: Grid
    transform: Transform = _y_up  # from the pixels as stored, before any EXIF turn
    crs: CRS | None = None


def locate(page: Page, crs: str | None = None) -> tuple[list[dict[str, Any]], bool]:
    """The GeoJSON geometry of each item, and whether that is in WGS 84 rather than in pixels.

    `crs`, such as "EPSG:27700", is for a scan whose georeferencing names no coordinate system.
    """
    try:
        with Env():  # sends GDAL's messages to logging instead of stderr
            placement = _placement(page, crs)
            return _geometries(page, placement), placement.crs is not None
    except UnicodeEncodeError:
        raise InputError(f"{page.image}: GDAL needs a UTF-8 file name; rename it") from None
    except (OSError, ValueError, RasterioError, CPLE_BaseError) as error:
        raise InputError(f"{page.image or 'image in memory'}: {error}") from None


def positions(page: Page, pixels: ArrayLike, crs: str | None = None) -> np.ndarray | None:
    """Return the WGS 84 longitudes and latitudes of (n, 2) pixels, or None if they are unknown."""
    items = tuple(Item("", 1, (tuple(point),)) for point in np.reshape(pixels, (-1, 2)))
    geometries, georeferenced = locate(replace(page, items=items), crs)
    if not georeferenced:
        return None
    return np.reshape([geometry["coordinates"][0][0] for geometry in geometries], (-1, 2))


def _placement(page: Page, crs: str | None) -> _Placement:
    placement = _Placement(Grid(page.width, page.height))
    if isinstance(page.source, str | os.PathLike):
        os.fspath(page.source).encode()  # under any other name, GDAL would miss the side files
    if isinstance(page.source, str | os.PathLike | bytes):
        with images.open_file(page.source) as file:
            if (kind := headers.kind(file)) in gdal.DRIVERS:
                placement = _read(file, kind, page.number, crs)
    if crs and placement.crs is None:
        raise InputError("--crs needs a world file or GeoTIFF tags, and this scan has neither")
    return placement


def _read(file: BinaryIO, kind: str, number: int, crs: str | None) -> _Placement:
    grid, _, directory = next(islice(raster.scans(file, kind), number - 1, None))
    with gdal.open_dataset(file, kind, directory) as dataset:
        affine, (points, points_crs) = dataset.transform, dataset.gcps
        if affine.is_identity and not points:
            return _Placement(grid)
        system = points_crs if affine.is_identity else dataset.crs
        system = system or _outside_crs(Path(dataset.name), crs)
    if not affine.is_identity:
        return _Placement(grid, partial(_apply, affine), system)
    pairs = np.array([(point.col, point.row, point.x, point.y) for point in points])
    size = grid.width, grid.height
    fitted = control_points.fit(pairs[:, :2], pairs[:, 2:], size, degrees=system.is_geographic)
    return _Placement(grid, fitted, system)


def _apply(affine: Affine, points: np.ndarray) -> np.ndarray:
    return points @ [(affine.a, affine.d), (affine.b, affine.e)] + (affine.c, affine.f)


def _outside_crs(image: Path, crs: str | None) -> CRS:
    sidecar = next(filter(Path.is_file, map(image.with_suffix, (".prj", ".PRJ"))), None)
    try:
        if sidecar:
            return CRS.from_wkt(read_text(sidecar))
        if crs:
            return CRS.from_user_input(crs)
    except CRSError:
        raise InputError(f"{sidecar or crs} is not a known coordinate system") from None
    raise InputError(
        "its georeferencing names no coordinate system; give one, as in --crs EPSG:27700"
    )


def _geometries(page: Page, placement: _Placement) -> list[dict[str, Any]]:
    if not page.items:
        return []
    rings = [(*item.polygon, item.polygon[0]) for item in page.items]
    points = placement.transform(placement.grid.stored(np.concatenate(rings, dtype=float)))
    ends = np.cumsum([len(ring) for ring in rings[:-1]], dtype=int)
    if placement.crs is None:
        return [_polygon(ring) for ring in np.split(points.round(1), ends)]
    if placement.crs.is_geographic and (np.abs(points) > (540, 90)).any():
        raise InputError(f"its coordinates are not degrees, so they cannot be {placement.crs}")
    places = np.column_stack(warp.transform(placement.crs, "EPSG:4326", *points.T))
    if not np.isfinite(places).all():
        raise InputError(f"its coordinates lie outside the area of {placement.crs}")
    return [_wrapped(ring) for ring in np.split(places, ends)]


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
