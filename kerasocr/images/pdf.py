"""The pages of a PDF, each rendered at the resolution of its finest content."""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import pikepdf
import pypdfium2 as pdfium
from pypdfium2 import raw

from kerasocr.errors import InputError
from kerasocr.images.grid import Grid
from kerasocr.images.pdf_images import Streams
from kerasocr.images.pixels import Mode, Pixels, Scan, from_array

# A scale is in pixels per point.
_DEFAULT_SCALE = 300 / 72  # for a page that is not a scan
_SCAN_SHARE = 0.25  # of the page that images cover, above which it is a scan
_LOGO_SHARE, _LOGO_PIXELS = 0.01, 1 << 18  # a smaller image does not decide the resolution
_MAX_STENCIL_SCALE = 600 / 72
_FONT_PIXELS = 32  # the least font size at which to draw vector text
_MAX_TEXT_SCALE = 1200 / 72
_OUTLINE_SEGMENTS = 100  # so many path segments may be text that was converted to outlines
_DETAIL_PIXELS = 150_000_000  # small details do not enlarge a page beyond this
# PDFium rounds an image's edges outwards, and one pixel too many would resample the whole scan.
_INSET = 0.02  # pixels
_LOCK = threading.RLock()  # PDFium is not thread-safe, even across documents


def pages(file: BinaryIO) -> Iterator[Callable[[], Scan]]:
    """Yield a function that opens each page."""
    with ExitStack() as stack:
        with _errors():
            document = pdfium.PdfDocument(file)
            stack.callback(_errors()(document.close))
            count = len(document)
            file.seek(0)
            streams = Streams(stack.enter_context(pikepdf.open(file)))
        yield from (partial(_scan, document, streams, index) for index in range(count))


def _scan(document: pdfium.PdfDocument, streams: Streams, index: int) -> Scan:
    with _errors(), closing(document[index]) as page:
        scale = _scale(page, streams, index)
        width, height = (round(points * scale) for points in page.get_size())
    return Scan(Grid(width, height), partial(_render, document, streams, index, width, height))


@contextmanager
def _errors() -> Iterator[None]:
    """Hold PDFium's lock, and report what either library raises as a fault of the file."""
    with _LOCK:
        try:
            yield
        except (pdfium.PdfiumError, pikepdf.PdfError, pikepdf.PasswordError) as error:
            raise InputError(f"damaged or locked PDF: {error}") from None


@dataclass
class _Layer:
    """The images of a page that share one resolution, such as the strips of a scan."""

    scale: float
    share: float = 0  # of the page
    stencil: bool = False  # whether it is bilevel or has a fine mask, as compressed text does


def _scale(page: pdfium.PdfPage, streams: Streams, index: int) -> float:
    """The scale that keeps every layer of a scan, and any vector text, legible."""
    area, layers = math.prod(page.get_size()), _layers(page, streams)
    if sum(layer.share for layer in layers) > _SCAN_SHARE:
        main = [layer for layer in layers if layer.share > _SCAN_SHARE]
        base = max(layer.scale for layer in main or [max(layers, key=lambda layer: layer.share)])
        details = [layer.scale for layer in layers if layer.share > _LOGO_SHARE]
        details += (min(layer.scale, _MAX_STENCIL_SCALE) for layer in layers if layer.stencil)
    else:
        base = _DEFAULT_SCALE
        details = [
            layer.scale
            for layer in layers
            if layer.share > _LOGO_SHARE or layer.share * area * layer.scale**2 > _LOGO_PIXELS
        ]
    finest = max([_vector_scale(page, streams, index), *details])
    return max(base, min(finest, math.sqrt(_DETAIL_PIXELS / area)))


def _layers(page: pdfium.PdfPage, streams: Streams) -> list[_Layer]:
    layers: dict[int, _Layer] = {}  # by dots per inch
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        size, (width, height) = streams.finest_size(image), _extent(image)
        if width and height and min(size) > 1:  # a single row or column is a rule or a fill
            scale = max(size[0] / width, size[1] / height)
            layer = layers.setdefault(round(scale * 72), _Layer(scale))
            layer.share += width * height / math.prod(page.get_size())
            layer.stencil |= size != image.get_px_size() or streams.is_bilevel(image)
    return list(layers.values())


def _vector_scale(page: pdfium.PdfPage, streams: Streams, index: int) -> float:
    """The scale that visible text and outlines need. A hidden text layer needs none."""
    scale, segments, size = 0.0, 0, ctypes.c_float()
    for shape in page.get_objects([raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_PATH]):
        if shape.type == raw.FPDF_PAGEOBJ_PATH:
            segments += raw.FPDFPath_CountSegments(shape)
        elif raw.FPDFTextObj_GetTextRenderMode(shape) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            raw.FPDFTextObj_GetFontSize(shape, size)
            if points := abs(size.value) * _extent(shape)[1]:
                scale = max(scale, min(_FONT_PIXELS / points, _MAX_TEXT_SCALE))
    has_other_text = segments >= _OUTLINE_SEGMENTS or streams.has_lettered_annotations(index)
    return max(scale, _DEFAULT_SCALE) if has_other_text else scale


def _extent(shape: pdfium.PdfObject) -> tuple[float, float]:
    """The sides in points of an object's unit square, through every form that it is nested in."""
    matrix = shape.get_matrix()
    while shape := shape.container:
        matrix = matrix.multiply(shape.get_matrix())
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


@contextmanager
def _damage(index: int) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ArithmeticError, pdfium.PdfiumError, pikepdf.PikepdfError):
        raise InputError(f"page {index + 1} holds a damaged image") from None


def _render(
    document: pdfium.PdfDocument, streams: Streams, index: int, width: int, height: int, mode: Mode
) -> Pixels:
    kind = raw.FPDFBitmap_Gray if mode == "L" else raw.FPDFBitmap_BGR
    with (
        _errors(),
        closing(document[index]) as page,
        closing(pdfium.PdfBitmap.new_native(width, height, kind)) as bitmap,
    ):
        x_scale = (width - 2 * _INSET) / page.get_width()
        y_scale = (height - 2 * _INSET) / page.get_height()
        matrix = raw.FS_MATRIX(x_scale, 0, 0, y_scale, _INSET, _INSET)
        pixels = bitmap.to_numpy()
        pixels.fill(255)
        clip = raw.FS_RECTF(0, 0, width, height)
        with _damage(index):
            for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                streams.check(image)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, raw.FPDF_ANNOT)
        if pixels.min() == 255:
            with _damage(index):
                streams.check_blank(page, index)
    return from_array(pixels if mode == "L" else pixels[..., ::-1], mode)
