"""A scan as PDF images. JPEG, JPEG 2000 and fax data are copied; other data is deflated."""

import io
import zlib
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from pikepdf import Name
from PIL import Image, Jpeg2KImagePlugin, JpegImagePlugin, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.images import headers, iiif, iiif_tiles, raster, remote
from kerasocr.images.grid import Grid
from kerasocr.images.pixels import Pixels, Scan, bands

_SPACES = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}
_HEADERS: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "JPEG": JpegImagePlugin.JpegImageFile,
    "JPEG2000": Jpeg2KImagePlugin.Jpeg2KImageFile,
    "PNG": PngImagePlugin.PngImageFile,
}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# TIFF's numbers for its compressions and its kinds of colour.
_FAX_ROWS, _FAX_GROUP_3, _FAX_GROUP_4, _JPEG = 2, 3, 4, 7
_BLACK_IS_ZERO, _RGB, _YCBCR = 1, 2, 6
_UNITS_PER_INCH = {2: 1, 3: 2.54}


class Piece(NamedTuple):
    """An image stream that holds a whole scan, or one of its tiles or strips."""

    data: bytes
    entries: dict[str, Any]  # of the stream's dictionary, beside its size
    width: int
    height: int
    left: int = 0
    top: int = 0


class Picture(NamedTuple):
    grid: Grid  # of the pixels in the pieces
    pieces: list[Piece]  # empty if the file's own data cannot be used
    dpi: float = 0  # the finer of its two resolutions, or 0 if the file gives none
    profile: bytes | None = None  # ICC


def picture(source: images.Source, number: int, max_pixels: int) -> Picture:
    found = None
    if images.is_file(source):
        with images.naming(source), images.open_file(source) as file:
            if canvas := iiif.canvas_of(source, number):
                found = _of_canvas(canvas)
            else:
                found = _of_file(file, number)
    if found and found.pieces:
        return found
    piece = _lossless(images.load(source, number, max_pixels, "RGB"))
    stretch = found.grid.stretch if found else (1, 1)
    grid = Grid(piece.width, piece.height, resolution=stretch[::-1])
    return (found or Picture(grid, []))._replace(grid=grid, pieces=[piece])


def _of_canvas(canvas: iiif.Canvas) -> Picture | None:
    image = iiif_tiles.image_of(canvas)
    if isinstance(image, remote.Link):
        with iiif.reading(image) as file:
            return _of_file(file, 1)
    if image is None:
        return None
    pieces = []
    for (left, top), (tile, data) in zip(image.corners, image.fetch(), strict=True):
        copied = _jpeg(data) if tile.format == "JPEG" else None
        piece = copied or _lossless(np.asarray(tile.convert("RGB")))
        pieces.append(piece._replace(left=left, top=top))
    return Picture(image.grid, pieces)


def _of_file(file: BinaryIO, number: int) -> Picture:
    kind = headers.kind(file)
    scan = raster.page_scan(file, kind, number)
    file.seek(0)
    if kind == "TIFF":
        return _of_tiff(file, scan)
    try:  # unlike Image.open, these read the header of a picture of any size
        header = _HEADERS[kind](file)
    except (KeyError, SyntaxError):
        return Picture(scan.grid, [])
    file.seek(0)
    piece = None
    if kind == "JPEG":
        piece = _jpeg(file.read())
    elif kind == "JPEG2000" and header.mode in _SPACES:
        entries = {"Filter": Name.JPXDecode, "ColorSpace": _SPACES[header.mode]}
        piece = Piece(file.read(), entries, *header.size)
    dpi, profile = float(max(header.info.get("dpi", [0]))), header.info.get("icc_profile")
    return Picture(scan.grid, [piece] if piece else [], dpi, profile)


def _jpeg(data: bytes) -> Piece | None:
    if not headers.jpeg(io.BytesIO(data)).huffman:  # PDF does not allow arithmetic coding
        return None
    header = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
    entries = {"Filter": Name.DCTDecode, "ColorSpace": _SPACES[header.mode], "BitsPerComponent": 8}
    if header.mode == "CMYK" and "adobe" in header.info:  # Adobe's programs store it inverted
        return Piece(data, {**entries, "Decode": [1, 0] * 4}, *header.size)
    return Piece(data, entries, *header.size)


def _of_tiff(file: BinaryIO, scan: Scan) -> Picture:
    start = file.read(16)
    if start.startswith(b"MM\0+"):  # Pillow cannot read the tags of a big-endian BigTIFF
        return Picture(scan.grid, [])
    tags = TiffImagePlugin.ImageFileDirectory_v2(start if start[2] == ord("+") else start[:8])
    file.seek(scan.directory or tags.next)
    tags.load(file)
    dpi = max(scan.grid.resolution) * _UNITS_PER_INCH.get(tags.get(Tag.ResolutionUnit, 2), 0)
    pieces = _tiff_pieces(file, tags, scan.grid)
    return Picture(scan.grid, pieces, dpi, tags.get(Tag.InterColorProfile))


def _tiff_pieces(file: BinaryIO, tags: Mapping[int, Any], grid: Grid) -> list[Piece]:
    """Return the strips or tiles, each of which is compressed on its own."""
    tiled = Tag.TileOffsets in tags
    width = tags.get(Tag.TileWidth, grid.width)
    height = tags[Tag.TileLength] if tiled else tags.get(Tag.RowsPerStrip, grid.height)
    offsets = tags[Tag.TileOffsets if tiled else Tag.StripOffsets]
    lengths = tags.get(Tag.TileByteCounts if tiled else Tag.StripByteCounts, ())
    corners = list(product(range(0, grid.height, height), range(0, grid.width, width)))
    entries = _tiff_entries(tags, width)
    if not entries or len(lengths) != len(corners) or not all(lengths):
        return []
    pieces, tables = [], tags.get(Tag.JPEGTables)
    for (top, left), offset, length in zip(corners, offsets, lengths, strict=True):
        file.seek(offset)
        if len(data := file.read(length)) < length:
            raise InputError("the file is truncated")
        size = width, height if tiled else min(height, grid.height - top)
        if entries["Filter"] == Name.DCTDecode:
            data = tables[:-2] + data[2:] if tables else data  # without the markers between them
            size = headers.jpeg(io.BytesIO(data)).grid[:2]
        elif tags.get(Tag.FillOrder) == 2:
            data = data.translate(_REVERSED_BITS)
        pieces.append(Piece(data, entries, *size, left, top))
    return pieces


def _tiff_entries(tags: Mapping[int, Any], width: int) -> dict[str, Any] | None:
    """Describe a TIFF's compression to PDF, if PDF has it too."""
    compression, colours = tags.get(Tag.Compression), tags.get(Tag.PhotometricInterpretation, 0)
    if compression in (_FAX_ROWS, _FAX_GROUP_3, _FAX_GROUP_4) and colours <= _BLACK_IS_ZERO:
        group_3 = compression == _FAX_GROUP_3
        two_dimensional = int(group_3 and tags.get(Tag.T4Options, 0) & 1)
        parameters = {
            "/K": -1 if compression == _FAX_GROUP_4 else two_dimensional,
            "/Columns": width,
            "/BlackIs1": colours == _BLACK_IS_ZERO,
            "/EndOfLine": group_3,
            "/EncodedByteAlign": compression == _FAX_ROWS,
        }
        return {
            "Filter": Name.CCITTFaxDecode,
            "DecodeParms": parameters,
            "ColorSpace": Name.DeviceGray,
            "BitsPerComponent": 1,
        }
    layout = colours, tags.get(Tag.SamplesPerPixel, 1), *set(tags.get(Tag.BitsPerSample, ()))
    if compression == _JPEG and layout in ((_BLACK_IS_ZERO, 1, 8), (_RGB, 3, 8), (_YCBCR, 3, 8)):
        return {
            "Filter": Name.DCTDecode,
            "DecodeParms": {"/ColorTransform": int(colours == _YCBCR)},
            "ColorSpace": _SPACES["L" if colours == _BLACK_IS_ZERO else "RGB"],
            "BitsPerComponent": 8,
        }
    return None


def _lossless(rgb: Pixels) -> Piece:
    """Deflate the pixels in as few bits as they need, a band of rows at a time."""
    height, width = rgb.shape[:2]
    parts = [rgb[top:end] for top, end in bands(width, height)]
    grey = all((part[..., 1:] == part[..., :1]).all() for part in parts)
    bilevel = grey and not any((part[..., 0] % 255).any() for part in parts)
    packer, data = zlib.compressobj(), []
    for part in parts:
        samples = part[..., :1] if grey else part
        if bilevel:
            rows = np.packbits(samples[..., 0], axis=1)
        else:  # each sample as its difference from the one to its left, which packs better
            rows = np.diff(samples, axis=1, prepend=np.uint8(0))
        data.append(packer.compress(rows.tobytes()))
    entries: dict[str, Any] = {
        "Filter": Name.FlateDecode,
        "ColorSpace": _SPACES["L" if grey else "RGB"],
        "BitsPerComponent": 1 if bilevel else 8,
    }
    if not bilevel:
        entries["DecodeParms"] = {"/Predictor": 2, "/Columns": width, "/Colors": 1 if grey else 3}
    return Piece(b"".join([*data, packer.flush()]), entries, width, height)
