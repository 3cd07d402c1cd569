"""The .points files in which the QGIS Georeferencer saves control points."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError

from kerasocr.errors import InputError

ENDINGS = (".points",)


class Points(NamedTuple):
    pixels: np.ndarray  # (n, 2), with y pointing down
    places: np.ndarray  # (n, 2), with the easting or longitude first
    crs: CRS | None  # older versions of QGIS do not record it


def read(path: Path) -> Points:
    """Read the enabled points. The columns are mapX, mapY, sourceX, sourceY and enable."""
    crs, rows = None, []
    # On Windows, QGIS writes the remarks in a coordinate system in the local code page.
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        cells = [cell.strip(' "') for cell in re.split("[,;\t]", line)]
        if line.startswith("#CRS:"):
            crs = _crs(line.removeprefix("#CRS:").strip(), path)
        elif any(cells) and not line.startswith("#") and cells[0].lower() != "mapx":
            try:
                east, north, x, y, *enabled = map(float, filter(None, cells[:5]))
            except ValueError:
                raise InputError(f"{path.name}, line {number}: not a control point") from None
            if all(enabled):
                rows.append((x, -y, east, north))
    if len(rows) < 3 or not np.isfinite(rows).all():
        raise InputError(f"{path.name}: needs at least three enabled control points")
    table = np.array(rows)
    return Points(table[:, :2], table[:, 2:], crs)


def _crs(text: str, path: Path) -> CRS | None:
    try:
        if code := re.fullmatch(r"EPSG:(\d+)", text):
            return CRS.from_epsg(int(code[1]))
        return CRS.from_wkt(text) if text else None
    except CRSError:
        raise InputError(f"{path.name}: its coordinate system is not known") from None
