"""Searchable PDF: each scan as it is, with its text invisible behind it."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

import numpy as np
import pikepdf
from pikepdf import Matrix, Name

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.formats import _pdf_scan, _pdf_text, _scan
from kerasocr.formats._pdf_scan import Picture
from kerasocr.images import headers
from kerasocr.results import Page

_PRODUCER = "kerasocr"
_DEFAULT_DPI = 300
_USUAL_DPI = 50, 10_000  # outside this range, a header's resolution means nothing
_MAX_SIDE = 14_400  # points; Acrobat opens no larger page
_INSET = 0.002  # pixels; PDFium rounds an image's edges outwards, even for a rounding error
_PROFILES = {b"GRAY": ("/DeviceGray", 1), b"RGB ": ("/DeviceRGB", 3), b"CMYK": ("/DeviceCMYK", 4)}


def render(pages: Iterable[Page]) -> Iterator[bytes]:
    if not (pages := list(pages)):
        raise InputError("no page was read, so there is no pdf file to write")
    with ExitStack() as stack:
        document = _scans(pages, stack)
        layer = _pdf_text.TextLayer(document, pages)
        for page, sheet in zip(pages, document.pages, strict=True):
            if page.items:
                _add_text(document, sheet, page, layer)
        document.docinfo[Name.Producer] = _PRODUCER
        document.save(
            buffer := io.BytesIO(),
            min_version="1.5",  # for JPEG 2000
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
            deterministic_id=not document.is_encrypted,
        )
    yield buffer.getvalue()


def check(page: Page) -> None:
    """Refuse a page whose scan is gone."""
    source = _scan.source_of(page)
    if images.is_file(source):
        with images.naming(source), images.open_file(source) as file:
            headers.kind(file)


def is_own(path: Path) -> bool:
    """Tell whether a file is a PDF that kerasocr wrote."""
    try:
        with path.open("rb") as file, pikepdf.open(file) as document:
            return bool(document.docinfo.get(Name.Producer) == _PRODUCER)
    except (OSError, pikepdf.PikepdfError):
        return False


def _scans(pages: list[Page], stack: ExitStack) -> pikepdf.Pdf:
    """Return a document with the scan of each page, and no new text yet."""
    document = stack.enter_context(pikepdf.new())
    for _, group in groupby(pages, lambda page: (page.image, page.image or id(page.source))):
        own = list(group)
        source = _scan.source_of(own[0])
        if (original := _open_pdf(source, stack)) is None:
            for page in own:
                _add_scan(document, page)
            continue
        numbers = [page.number for page in own]
        if max(numbers) > len(original.pages):
            raise InputError(f"{own[0].image}: has no page {max(numbers)}")
        if len(own) == len(pages) and numbers == list(range(1, len(original.pages) + 1)):
            return original  # which keeps its bookmarks, layers and metadata too
        document.pages.extend(original.pages[number - 1] for number in numbers)
    return document


def _open_pdf(source: images.Source, stack: ExitStack) -> pikepdf.Pdf | None:
    if not images.is_file(source):
        return None
    with images.naming(source), images.open_file(source) as file:
        if headers.kind(file) != "PDF":
            return None
        file.seek(0)
        try:  # from memory, since hundreds of inputs cannot all stay open
            return stack.enter_context(pikepdf.open(io.BytesIO(file.read())))
        except pikepdf.PikepdfError as error:
            raise InputError(f"damaged or locked PDF: {error}") from None


def _add_scan(document: pikepdf.Pdf, page: Page) -> None:
    limit = max(images.MAX_PIXELS, page.width * page.height)
    picture = _pdf_scan.picture(_scan.source_of(page), page.number, limit)
    _scan.require_shape(page, picture.grid.upright_size)
    size = picture.grid.upright_size
    sheet = document.add_blank_page()
    sheet.MediaBox = [0, 0, *_page_size(picture)]
    # The stored pixels may be turned or mirrored, as the file's orientation tag says.
    origin, right, down = picture.grid.stored(np.array([(0, 0), (1, 0), (0, 1)], float))
    to_stored = Matrix(*(right - origin), *(down - origin), *origin)
    operators = [b"q", _transform(to_stored.inverse() @ _from_pixels(sheet, *size))]
    spaces = _profile_spaces(document, picture.profile)
    for number, (data, entries, width, height, left, top) in enumerate(picture.pieces):
        image = document.make_stream(
            data, Subtype=Name.Image, Width=width, Height=height, **entries
        )
        image.ColorSpace = spaces.get(str(image.ColorSpace), image.ColorSpace)
        name = sheet.add_resource(image, Name.XObject, Name(f"/Scan{number}"))
        corner = left + _INSET, top + height - _INSET
        placed = _transform(Matrix(width - 2 * _INSET, 0, 0, 2 * _INSET - height, *corner))
        operators.append(b"q %b %b Do Q" % (placed, name.unparse()))
    sheet.Contents = document.make_stream(b"\n".join([*operators, b"Q"]))


def _page_size(picture: Picture) -> list[float]:
    """Return the size of the paper in points, by the scan's resolution."""
    dpi = picture.dpi if _USUAL_DPI[0] <= picture.dpi <= _USUAL_DPI[1] else _DEFAULT_DPI
    size = np.multiply(picture.grid.upright_size, picture.grid.stretch) * 72 / dpi
    return list((size * min(1, _MAX_SIDE / size.max())).round(4).tolist())


def _profile_spaces(document: pikepdf.Pdf, profile: bytes | None) -> dict[str, pikepdf.Array]:
    """Return the colour space of an ICC profile, under the name of the one that it replaces."""
    if not isinstance(profile, bytes) or profile[16:20] not in _PROFILES:
        return {}
    name, channels = _PROFILES[profile[16:20]]
    return {name: pikepdf.Array([Name.ICCBased, document.make_stream(profile, N=channels)])}


def _add_text(
    document: pikepdf.Pdf, sheet: pikepdf.Page, page: Page, layer: _pdf_text.TextLayer
) -> None:
    try:
        _pdf_text.remove_invisible(document, sheet)
    except (pikepdf.PikepdfError, TypeError) as error:
        raise InputError(f"{page.image}: page {page.number} is damaged: {error}") from None
    name = sheet.add_resource(layer.font, Name.Font, Name(f"/{_pdf_text.FONT_NAME}"))
    text = layer.content(page, name).encode()
    # It goes first, since the page's own content may leave any transformation in force.
    sheet.contents_add(
        b"q %b\n%b\nQ\n" % (_transform(_from_pixels(sheet, page.width, page.height)), text),
        prepend=True,
    )


def _from_pixels(sheet: pikepdf.Page, width: int, height: int) -> Matrix:
    """Return the transformation from a page's pixels to the part of the sheet that is shown."""
    shown = pikepdf.Rectangle(sheet.cropbox) & pikepdf.Rectangle(sheet.mediabox)
    turn = Matrix().rotated(int(sheet.obj.get(Name.Rotate, 0)))
    centred = Matrix(1 / width, 0, 0, -1 / height, -0.5, 0.5)
    middle = (shown.llx + shown.urx) / 2, (shown.lly + shown.ury) / 2
    return centred @ turn @ Matrix(shown.width, 0, 0, shown.height, *middle)


def _transform(matrix: Matrix) -> bytes:
    return b"%.9f %.9f %.9f %.9f %.9f %.9f cm" % matrix.shorthand
