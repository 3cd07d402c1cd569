"""The kind of an image file, and the few facts in its header that the decoders do not give."""

import io
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from PIL.ExifTags import Base as Tag

from kerasocr.errors import InputError
from kerasocr.images.grid import Grid

# The kinds have Pillow's names. They are tried in this order.
_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "WEBP": rb"RIFF.{4}WEBP",
    "BMP": rb"BM",
    "GIF": rb"GIF8",
    "PPM": rb"P[1-6]\s",
    "AVIF": rb".{4}ftyp(.{4}){0,8}avi[fs]",
    "HEIF": rb".{4}ftyp(hei.|hev.|mif1|msf1)",
    "PDF": rb".*%PDF-",  # PDF readers allow other bytes in front
    "IIIF": rb"(\xef\xbb\xbf)?\s*(\[\s*)?\{",  # or any other JSON
}
_SIGNATURE_BYTES = 1029
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}  # the markers that give the size
_TIFF_NUMBERS = {3: "H", 4: "I", 5: "II", 16: "Q"}  # struct formats, by TIFF's field type
_TIFF_TAGS = {
    Tag.NewSubfileType,
    Tag.ImageWidth,
    Tag.ImageLength,
    Tag.Orientation,
    Tag.XResolution,
    Tag.YResolution,
}
_OVERVIEW_OR_MASK = 0b101  # bits of NewSubfileType


class Header(NamedTuple):
    grid: Grid
    deep: bool = False  # whether a PNG has 16 bits per sample
    directory: int = 0  # the offset of a TIFF page in its file, or 0 for the first page
    colours: str | None = None  # Pillow's mode for a JPEG 2000 that GDAL would mistake for RGB
    huffman: bool = False  # whether a JPEG is baseline or progressive, with the usual coding


def kind(file: BinaryIO) -> str:
    """The file's format, judged by its first bytes."""
    file.seek(0)
    start = file.read(_SIGNATURE_BYTES)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return name
    raise InputError("not an image of a known kind" if start else "the file is empty")


def png(file: BinaryIO) -> Header:
    file.seek(16)
    width, height, depth = _unpack(file, ">IIB8x")
    orientation, resolution = 1, (1, 1)
    while (chunk := _unpack(file, ">I4s"))[1] != b"IEND":
        length, name = chunk
        end = file.tell() + length + 4  # a checksum follows
        if name == b"pHYs":
            resolution = _unpack(file, ">II")
        elif name == b"eXIf":
            orientation = _exif_orientation(file.read(length))
        if file.seek(end) and not file.read(8):
            break  # some programs leave out the closing chunk
        file.seek(end)
    return Header(Grid(width, height, orientation, resolution), deep=depth == 16)


def jpeg(file: BinaryIO) -> Header:
    file.seek(2)
    orientation, resolution, previous = 1, (1, 1), 0
    while True:
        (marker,) = _unpack(file, "B")
        if previous == 0xFF and marker not in (0, 0xFF):  # anything else is padding
            body = file.read(max(0, _unpack(file, ">H")[0] - 2))
            if marker in _JPEG_FRAMES:
                height, width = struct.unpack_from(">xHH", body)
                return Header(Grid(width, height, orientation, resolution), huffman=marker <= 0xC2)
            if body.startswith(b"Exif\0\0"):
                orientation = _exif_orientation(body)
            elif body.startswith(b"JFIF\0") and len(body) >= 12:
                resolution = struct.unpack_from(">HH", body, 8)
        previous = marker


def jpeg_2000_colours(file: BinaryIO) -> str | None:
    """The colour space, if it is one that GDAL does not convert. It does convert subsampled YCC."""
    file.seek(0)
    start = file.read(1 << 16)
    box = re.search(rb"colr\x01.{5}(.)", start, re.DOTALL)
    if box and box[1] == b"\x0c":
        return "CMYK"
    full_size = re.search(rb"\xff\x4f\xff\x51.{38}(.\x01\x01){3}", start, re.DOTALL)
    return "YCbCr" if box and box[1] == b"\x12" and full_size else None


def tiff(file: BinaryIO) -> Iterator[Header]:
    """Yield each page's header. GDAL would ignore orientations and missing pages."""
    first_is_page = not any(_is_page(tags) for _, tags in _directories(file))  # if no other is
    for index, (offset, tags) in enumerate(_directories(file)):
        if not (_is_page(tags) or (index == 0 and first_is_page)):
            continue
        grid = Grid(
            int(tags[Tag.ImageWidth]),
            int(tags[Tag.ImageLength]),
            int(tags.get(Tag.Orientation, 1)),
            (tags.get(Tag.XResolution, 0), tags.get(Tag.YResolution, 0)),
        )
        yield Header(grid, directory=offset if index else 0)


def _is_page(tags: dict[int, float]) -> bool:
    return not int(tags.get(Tag.NewSubfileType, 0)) & _OVERVIEW_OR_MASK


def _exif_orientation(exif: bytes) -> int:
    try:
        _, tags = next(_directories(io.BytesIO(exif.removeprefix(b"Exif\0\0"))), (0, {}))
    except InputError:  # damaged metadata does not spoil the picture
        return 1
    return int(tags.get(Tag.Orientation, 1))


def _directories(file: BinaryIO) -> Iterator[tuple[int, dict[int, float]]]:
    """The offset of each image file directory of a TIFF or BigTIFF, and the tags that we use."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    order = "<" if file.read(2) == b"II" else ">"
    big = _unpack(file, f"{order}H") == (43,)
    count, pointer, entry = ("Q", "Q", "HH8x8s") if big else ("H", "I", "HH4x4s")
    file.seek(8 if big else 4)
    (offset,), seen = _unpack(file, order + pointer), {0}
    while offset not in seen:
        seen.add(offset)
        file.seek(min(offset, size))
        entries = [_unpack(file, order + entry) for _ in range(*_unpack(file, order + count))]
        (following,) = _unpack(file, order + pointer)
        tags = {}
        for tag, field_type, value in entries:
            if tag in _TIFF_TAGS and field_type in _TIFF_NUMBERS:
                layout = order + _TIFF_NUMBERS[field_type]
                if struct.calcsize(layout) > len(value):  # the entry then points to the value
                    file.seek(*struct.unpack(order + pointer, value))
                    value = file.read(8).ljust(8, b"\0")
                numerator, denominator, *_ = *struct.unpack_from(layout, value), 1
                tags[tag] = numerator / denominator if denominator else 0
        yield offset, tags
        offset = following


def _unpack(file: BinaryIO, layout: str) -> tuple:
    try:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))
    except struct.error:
        raise InputError("the file is truncated") from None
