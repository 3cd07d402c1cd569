"""Finding the masks of a PDF's images, and damage to them. PDFium reports neither."""

import io
import math
import re
from collections import defaultdict

import pikepdf
import pypdfium2 as pdfium

from kerasocr.errors import InputError
from kerasocr.images import fax, gdal, raster
from kerasocr.images.grid import Grid
from kerasocr.images.headers import Header

_CODECS = {"/DCTDecode": "JPEG", "/JPXDecode": "JPEG2000"}
_BILEVEL_CODECS = {"/CCITTFaxDecode", "/JBIG2Decode"}
_CHANNELS = {"/DeviceRGB": 3, "/DeviceCMYK": 4}
_LOST_DATA = re.compile("premature end of data segment|bad Huffman code|instead of RST")
_LETTERED = {"/FreeText", "/Stamp", "/Widget"}  # the kinds of annotation that show text
_CIPHER_BYTES = 32  # by which encryption can lengthen a stream


class Streams:
    """The image streams of a document, to be looked up by PDFium's image objects."""

    def __init__(self, document: pikepdf.Pdf) -> None:
        self._pages = document.pages
        self._by_size: dict[tuple[int, int], list[tuple[int, pikepdf.Stream]]] = defaultdict(list)
        for stream in document.objects:
            if isinstance(stream, pikepdf.Stream) and stream.get("/Subtype") == "/Image":
                self._by_size[_size(stream)].append((int(stream.get("/Length", 0)), stream))

    def finest_size(self, image: pdfium.PdfImage) -> tuple[int, int]:
        """The width and height in pixels of the image or of its mask, whichever is finer."""
        sizes = [image.get_px_size(), *map(_size, self._layers(image))]
        return max(width for width, _ in sizes), max(height for _, height in sizes)

    def is_bilevel(self, image: pdfium.PdfImage) -> bool:
        return any(layer.get("/BitsPerComponent", 1) == 1 for layer in self._layers(image)[:1])

    def check(self, image: pdfium.PdfImage) -> None:
        """Raise an error if the image or its mask is damaged. PDFium would draw it as blank."""
        layers = self._layers(image)
        if not layers or not _BILEVEL_CODECS.isdisjoint(_filters(layers[0])):
            image.get_bitmap()
        for layer in layers:
            _check(layer)

    def check_blank(self, page: pdfium.PdfPage, index: int) -> None:
        """Raise an error if a page came out blank only because its contents are lost."""
        for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
            image.get_bitmap()
        record = self._pages[index]
        present = record.resources.get("/XObject", pikepdf.Dictionary())
        for drawing in pikepdf.parse_content_stream(record, "Do"):
            if not isinstance(present.get(str(drawing.operands[0])), pikepdf.Stream):
                raise InputError("an image is missing")

    def has_lettered_annotations(self, index: int) -> bool:
        annotations = self._pages[index].obj.get("/Annots")
        return isinstance(annotations, pikepdf.Array) and any(
            isinstance(entry, pikepdf.Dictionary) and str(entry.get("/Subtype")) in _LETTERED
            for entry in annotations
        )

    def _layers(self, image: pdfium.PdfImage) -> list[pikepdf.Stream]:
        """The image's stream and those of its masks. An inline image has none."""
        data = bytes(image.get_data())
        for length, stream in self._by_size[image.get_px_size()]:
            near = not length or abs(length - len(data)) <= _CIPHER_BYTES
            if near and stream.read_raw_bytes() == data:
                layers = stream, stream.get("/Mask"), stream.get("/SMask")
                return [layer for layer in layers if isinstance(layer, pikepdf.Stream)]
        return []


def _size(stream: pikepdf.Object) -> tuple[int, int]:
    return int(stream.get("/Width", 0)), int(stream.get("/Height", 0))


def _filters(stream: pikepdf.Stream) -> list[str]:
    filters = stream.get("/Filter", pikepdf.Array())
    return [str(name) for name in (filters if isinstance(filters, pikepdf.Array) else [filters])]


def _check(stream: pikepdf.Stream) -> None:
    filters = _filters(stream)
    width, height = _size(stream)
    if filters and filters[-1] in _CODECS:
        with pikepdf.new() as scratch:  # to undo the filters that are wrapped round the codec
            outer = pikepdf.Array(map(pikepdf.Name, filters[:-1]))
            data = scratch.make_stream(stream.read_raw_bytes(), Filter=outer).read_bytes()
        file, kind = io.BytesIO(data.lstrip()), _CODECS[filters[-1]]
        scan = next(raster.scans(file, kind))
        if scan.grid.width * scan.grid.height > 4 * width * height:
            raise InputError("an image is larger than it claims")
        if kind != "JPEG" or not _is_flawless_jpeg(file, scan.grid):
            scan.decode("L")
    elif filters == ["/CCITTFaxDecode"]:
        _check_fax(stream, height)
    elif _BILEVEL_CODECS.isdisjoint(filters):
        bits = int(stream.get("/BitsPerComponent", 1)) * _channels(stream.get("/ColorSpace"))
        rows = len(stream.get_stream_buffer(pikepdf.StreamDecodeLevel.specialized))
        if rows / math.ceil(width * bits / 8) < height - 1:  # some writers lose the last few bytes
            raise InputError("an image is truncated")


def _check_fax(stream: pikepdf.Stream, height: int) -> None:
    """Only Group 4 is checked, since Group 3 recovers from a fault at the next row."""
    given = stream.get("/DecodeParms")
    options = next(iter(given), None) if isinstance(given, pikepdf.Array) else given
    if not isinstance(options, pikepdf.Dictionary) or options.get("/EncodedByteAlign", False):
        return
    if int(options.get("/K", 0)) < 0:
        fax.check_group_4(stream.read_raw_bytes(), int(options.get("/Columns", 1728)), height)


def _is_flawless_jpeg(file: io.BytesIO, grid: Grid) -> bool:
    """Raise an error if part of the picture is lost. Only GDAL passes on libjpeg's warnings."""
    try:
        gdal.decode(file, "JPEG", Header(grid), "L")
    except InputError as error:
        if _LOST_DATA.search(str(error)):
            raise
        return False
    return True


def _channels(space: pikepdf.Object | None) -> int:
    """The samples per pixel, or 1 if the colour space does not readily tell."""
    if isinstance(space, pikepdf.Array):
        return int(space[1].get("/N", 1)) if space[0] == "/ICCBased" else 1
    return _CHANNELS.get(str(space), 1)
