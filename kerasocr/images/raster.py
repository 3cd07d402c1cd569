"""The pages of an image file, each from the library that suits its format and size."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag

from kerasocr.errors import InputError
from kerasocr.images import headers
from kerasocr.images.grid import Grid
from kerasocr.images.pixels import Mode, Pixels, Scan, from_image

# Pillow holds a whole PNG, at 4 bytes per colour pixel. Above this size GDAL reads it in bands.
STREAMED_PIXELS = 1 << 25


def scans(file: BinaryIO, kind: str) -> Iterator[Scan]:
    """Yield each page of a file without decoding it. `kind` comes from `headers.kind`."""
    if kind == "TIFF":
        for page in headers.tiff(file):
            yield Scan(page.grid, partial(_with_gdal, file, kind, page), page.directory)
    elif kind == "JPEG2000":
        yield _gdal_scan(file, kind)
    elif kind == "HEIF":
        yield _heif_scan(file)
    elif kind in ("PNG", "JPEG"):
        header = headers.png(file) if kind == "PNG" else headers.jpeg(file)
        # Pillow would keep only the high byte of a 16-bit colour sample.
        if header.deep or header.grid.width * header.grid.height > _pillow_limit(kind):
            yield Scan(header.grid, partial(_with_gdal, file, kind, header))
        else:
            yield Scan(header.grid, lambda mode: _with_pillow(_open(file, kind), mode))
    else:
        yield _other_scan(file, kind)


def page_scan(file: BinaryIO, kind: str, number: int) -> Scan:
    """Return one page of a file, counted from 1, without decoding it."""
    if (scan := next(islice(scans(file, kind), number - 1, None), None)) is None:
        raise InputError(f"has no page {number}")
    return scan


def image_scan(image: Image.Image) -> Scan:
    """The page in a caller's own Pillow image."""
    image.load()  # first, because Pillow turns a TIFF as it loads and then drops the tag
    orientation = image.getexif().get(Tag.Orientation, 1)
    across, down = image.info.get("dpi", (1, 1))
    grid = Grid(*image.size, orientation, (float(across), float(down)))
    tags = getattr(image, "tag_v2", {})
    if image.mode.startswith("I") and tags.get(Tag.PhotometricInterpretation) == 0:
        # White is zero, which Pillow allows for only up to 8 bits.
        return Scan(grid, lambda mode: ~from_image(image, mode))
    return Scan(grid, partial(from_image, image))


def _pillow_limit(kind: str) -> float:
    """The most pixels to give to Pillow, whose own limit is a setting of the whole process."""
    limit = Image.MAX_IMAGE_PIXELS or math.inf
    return limit if kind == "JPEG" else min(limit, STREAMED_PIXELS)


def _open(file: BinaryIO, kind: str) -> Image.Image:
    try:
        return Image.open(file, formats=[kind])
    except Image.UnidentifiedImageError:
        raise InputError(f"damaged or unsupported {kind} image") from None


def _with_pillow(image: Image.Image, mode: Mode) -> Pixels:
    image.draft(mode, None)  # a colour JPEG then decodes only its brightness
    return from_image(image, mode)


def _other_scan(file: BinaryIO, kind: str) -> Scan:
    try:
        image = _open(file, kind)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        if kind == "AVIF":
            raise InputError("too large for the AVIF decoder; save it as TIFF") from None
        return _gdal_scan(file, kind)
    grid = Grid(*image.size, image.getexif().get(Tag.Orientation, 1))
    return Scan(grid, lambda mode: _with_pillow(_open(file, kind), mode))


def _with_gdal(file: BinaryIO, kind: str, header: headers.Header, mode: Mode) -> Pixels:
    from kerasocr.images import gdal

    return gdal.decode(file, kind, header, mode)


def _gdal_scan(file: BinaryIO, kind: str) -> Scan:
    from kerasocr.images import gdal

    with gdal.open_dataset(file, kind) as dataset:
        grid = Grid(dataset.width, dataset.height)
    colours = headers.jpeg_2000_colours(file) if kind == "JPEG2000" else None
    return Scan(grid, partial(_with_gdal, file, kind, headers.Header(grid, colours=colours)))


def _heif_scan(file: BinaryIO) -> Scan:
    """The primary image, which the decoder sets upright. No plugin is registered with Pillow."""
    import pillow_heif

    file.seek(0)
    heif = pillow_heif.open_heif(file)
    return Scan(Grid(*heif.size), lambda mode: from_image(heif.to_pillow(), mode))
