"""The picture of a IIIF canvas, put together from the tiles of its image service."""

import io
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from kerasocr.errors import InputError
from kerasocr.images import headers, iiif, raster, remote
from kerasocr.images.grid import Grid
from kerasocr.images.pixels import Mode, Pixels, Scan, from_array, from_image
from kerasocr.images.remote import Link
from kerasocr.utils.parallel import bounded_map

_OWN_TILE = 1024  # pixels a side, for a service that can cut any region but prefers none
_MAX_TILES = 50_000  # per image; the largest page that is allowed has 16,384 of 256 pixels


def scan(canvas: iiif.Canvas) -> Scan:
    """Return the canvas's image at the highest resolution on offer. No tile is fetched yet."""
    image = image_of(canvas)
    if isinstance(image, Tiles):
        return Scan(image.grid, image.decode)
    if image is not None:
        return _whole(image)
    shape = canvas.height, canvas.width  # a canvas with no image stands for a missing page
    return Scan(Grid(*shape[::-1]), lambda mode: from_array(np.full(shape, 255, np.uint8), mode))


def image_of(canvas: iiif.Canvas) -> "Tiles | Link | None":
    """Return the tiles of a canvas, or else the link to its whole image if it has one."""
    if canvas.fault:
        raise InputError(f"canvas {canvas.id!r}: {canvas.fault}")
    if canvas.service is None:
        return None if canvas.image is None else Link(canvas.image, canvas.trusted)
    with iiif.expecting("image service"):
        return _of_service(*iiif.description(canvas.service, canvas.trusted))


def is_version_3(service: iiif.Json) -> bool:
    return iiif.type_of(service) == "ImageService3" or "image/3" in str(service.get("@context"))


def whole_url(service: iiif.Json) -> str:
    size = "max" if is_version_3(service) else "full"
    return f"{iiif.service_url(service)}/full/{size}/0/default.jpg"


def _of_service(info: iiif.Json, trusted: bool) -> "Tiles | Link":
    profile = iiif.as_list(info.get("profile"))
    static = not profile or "level0" in str(profile[0])  # it holds only what it lists
    offers = [
        (min(map(int, tiles["scaleFactors"])), int(tiles["width"]), tiles.get("height"))
        for tiles in info.get("tiles", [])
    ]
    if static and not offers:
        return Link(whole_url(info), trusted)
    scale, width, height = min(offers, key=lambda o: (o[0], -o[1]), default=(1, _OWN_TILE, None))
    tile = width, int(height or width)
    if not static:
        scale, tile = 1, _within_limits(tile, info, *(p for p in profile if isinstance(p, dict)))
    if min(scale, *tile) < 1:
        raise ValueError("a size must be positive")
    link = Link(iiif.service_url(info), trusted)
    return Tiles(link, is_version_3(info), iiif.size_of(info), tile, scale)


def _within_limits(tile: tuple[int, int], *holders: iiif.Json) -> tuple[int, int]:
    limits = {key: value for holder in holders for key, value in holder.items()}
    width = min(tile[0], int(limits.get("maxWidth", tile[0])))
    height = min(tile[1], int(limits.get("maxHeight", limits.get("maxWidth", tile[1]))))
    if width * height > (area := int(limits.get("maxArea", width * height))):
        return (min(width, height, math.isqrt(area)),) * 2
    return width, height


def _whole(link: Link) -> Scan:
    def decode(mode: Mode) -> Pixels:
        with iiif.reading(link) as file:
            return next(raster.scans(file, kind)).decode(mode)

    with iiif.reading(link) as file:
        if (kind := headers.kind(file)) in ("IIIF", "PDF"):
            raise InputError("not an image")
        return Scan(next(raster.scans(file, kind)).grid, decode)


class Tile(NamedTuple):
    image: Image.Image
    data: bytes  # the file as the server sent it


@dataclass(frozen=True)
class Tiles:
    """An image as its service offers it."""

    link: Link
    version_3: bool
    size: tuple[int, int]  # of the full image
    tile: tuple[int, int]
    scale: int  # pixels of the full image per pixel of a tile

    @property
    def grid(self) -> Grid:
        return Grid(*self._scaled(self.size))

    @property
    def corners(self) -> list[tuple[int, int]]:
        """The left and top of each tile, row by row."""
        width, height = self._scaled(self.size)
        columns, rows = range(0, width, self.tile[0]), range(0, height, self.tile[1])
        if len(rows) * len(columns) > _MAX_TILES:
            raise InputError(f"its image has more than the limit of {_MAX_TILES:,} tiles")
        return [(x, y) for y in rows for x in columns]

    def fetch(self) -> Iterator[Tile]:
        """Yield the tile at each of the corners."""
        with ThreadPoolExecutor(remote.CONNECTIONS) as pool:
            yield from bounded_map(pool, remote.CONNECTIONS, self._fetch, self.corners)

    def decode(self, mode: Mode) -> Pixels:
        shape = self.grid.height, self.grid.width
        pixels = np.empty(shape if mode == "L" else (*shape, 3), np.uint8)
        for (x, y), (image, _) in zip(self.corners, self.fetch(), strict=True):
            place = pixels[y : y + self.tile[1], x : x + self.tile[0]]
            place[:] = from_image(image.resize(place.shape[1::-1]), mode)
        return pixels

    def _scaled(self, size: tuple[int, int]) -> tuple[int, int]:
        return math.ceil(size[0] / self.scale), math.ceil(size[1] / self.scale)

    def _fetch(self, corner: tuple[int, int]) -> Tile:
        """Ask by the canonical URL, since a static server holds no other."""
        x, y = corner[0] * self.scale, corner[1] * self.scale
        extent = (
            min(self.tile[0] * self.scale, self.size[0] - x),
            min(self.tile[1] * self.scale, self.size[1] - y),
        )
        size = self._scaled(extent)
        region = "full" if extent == self.size else "{},{},{},{}".format(x, y, *extent)
        numbers = f"{size[0]},{size[1] if self.version_3 else ''}"
        word = "max" if self.version_3 else "full"
        # Programs that write static tiles disagree on how to name a size that is not scaled.
        first, second = (word, numbers) if size == self.size else (numbers, word)
        try:
            return _tile(self._link_to(region, first), size)
        except remote.RefusedError as error:
            try:
                return _tile(self._link_to(region, second), size)
            except InputError:
                raise error from None

    def _link_to(self, region: str, size: str) -> Link:
        return self.link._replace(url=f"{self.link.url}/{region}/{size}/0/default.jpg")


def _tile(link: Link, size: tuple[int, int]) -> Tile:
    with iiif.reading(link) as file:
        try:
            image = Image.open(io.BytesIO(data := file.read()), formats=["JPEG", "PNG"])
        except (Image.UnidentifiedImageError, Image.DecompressionBombError):
            raise InputError("not a tile of an image") from None
        if max(abs(image.width - size[0]), abs(image.height - size[1])) > 1:  # servers round
            raise InputError("has {} x {} pixels instead of {} x {}".format(*image.size, *size))
        image.load()
        return Tile(image, data)
