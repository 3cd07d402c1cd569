"""Time how soon `kerasocr review` shows a very large sheet, for each way of storing it.

    python scripts/benchmark/large_sheet.py [--megapixels 400]

The sheet is a generated map, repeated. The times are those of the server's tiles, with no tile
cached: first the whole sheet at 1,250 pixels, then a window of 4 by 2 tiles at full size, and
then both again.
"""

import argparse
import itertools
import math
import tempfile
import time
import warnings
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil

from kerasocr import Page
from kerasocr.collection import Collection, PageInfo
from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets
from kerasocr.formats._pyramid import TILE, Address, reduced, top_level
from kerasocr.review.tiles import Tiles

_PATCH = 1000  # pixels per side of the generated map
_COPIES = {
    "TIFF, tiles and overviews (COG)": ("cog.tif", {"driver": "COG", "compress": "JPEG"}),
    "TIFF, LZW strips": ("lzw.tif", {"driver": "GTiff", "compress": "LZW"}),
    "JPEG": ("sheet.jpg", {"driver": "JPEG"}),
}


def write_sheet(path: Path, side: int) -> None:
    grey = MapSheets(size=_PATCH, style=WHOLE_SHEET)(np.random.default_rng(0)).image
    band = np.tile(np.stack([grey, grey * 0.95, grey * 0.85]).astype(np.uint8), side // _PATCH)
    with rasterio.open(path, "w", "GTiff", side, side, 3, dtype="uint8") as sheet:
        for top in range(0, side, _PATCH):
            sheet.write(band, window=((top, top + _PATCH), (0, side)))


def seconds_for(tiles: Tiles, page: PageInfo, addresses: Iterable[Address]) -> float:
    start = time.perf_counter()
    for address in addresses:
        tiles.get(page, address, math.inf)
    return time.perf_counter() - start


def measure(scan: Path, side: int) -> list[float]:
    level, middle = top_level(side, side) - 2, side // TILE // 2
    across = range(math.ceil(reduced(side, level) / TILE))
    whole = [Address(level, *place) for place in itertools.product(across, across)]
    window = [Address(0, middle + x, middle + y) for y in range(2) for x in range(4)]
    with Collection(scan.with_suffix(".results"), create=True) as collection:
        collection.add(scan, [Page(scan.name, side, side, ())])
        (page,) = collection.list_pages()
        with closing(Tiles(collection.folder)) as tiles:
            return [seconds_for(tiles, page, view) for view in (whole, window, whole + window)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=int, default=400)
    side = round(math.sqrt(parser.parse_args().megapixels)) * _PATCH
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    print(f"| {side:,} x {side:,} pixels in colour | whole sheet | full size | both again |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_sheet(plain := Path(folder, "plain.tif"), side)
        scans = {"TIFF, uncompressed": plain}
        for kind, (name, options) in _COPIES.items():
            scans[kind] = Path(folder, name)
            rasterio.shutil.copy(plain, scans[kind], **options)
        for kind, scan in scans.items():
            times = " | ".join(f"{seconds:.2f} s" for seconds in measure(scan, side))
            print(f"| {kind} | {times} |", flush=True)


if __name__ == "__main__":
    main()
