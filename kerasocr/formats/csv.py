"""CSV for spreadsheets: one row per item or label, or for forms one row per page."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from kerasocr.formats import _features
from kerasocr.formats._values import label, printable, probability
from kerasocr.results import Page

Row = Sequence[str | float]

_BOM = "\ufeff"  # without it, Excel reads the file in the local code page
_FIXED_FORM_COLUMNS = ("image", "page", "confidence")
_FORMULA = re.compile(r"\s*[-=+@－＝＋＠]|(true|false)$", re.IGNORECASE)
_SHORT_INTEGER = re.compile("0|[1-9][0-9]{0,10}")  # Excel shows longer ones as 1.23E+11
_PART_OF_NUMBER = re.compile(  # or of a date or a time, in English and Japanese
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m?|e|^[mtshr]"
    r"|明治|大正|昭和|平成|令和|[\W\d年月日時分秒]",
    re.IGNORECASE,
)


def render(pages: Iterable[Page], crs: str | None, per_label: bool | None) -> Iterator[str]:
    pages = iter(pages)
    held = []  # until an item shows whether these are forms
    for page in pages:
        held.append(page)
        if page.items:
            break
    if any(item.field is not None for page in held for item in page.items):
        yield _BOM + _lines(_form_rows(chain(held, pages)))
    else:
        yield _BOM + _lines([_features.COLUMNS])
        yield from (_lines(_features.rows(page, crs, per_label)) for page in chain(held, pages))


def _form_rows(pages: Iterable[Page]) -> Iterator[Row]:
    forms = [(page.image, page.number, page.items) for page in pages]
    fields = dict.fromkeys(item.field for *_, items in forms for item in items if item.field)
    yield "image", "page", *_headings(list(fields)), "confidence"
    for image, number, items in forms:
        cells = (label(item for item in items if item.field == field) for field in fields)
        lowest = probability(min(item.confidence for item in items)) if items else ""
        yield image, number, *cells, lowest


def _headings(fields: Sequence[str]) -> Iterator[str]:
    """Put "field_" before the name of a field that is named like one of the fixed columns."""
    taken = {*_FIXED_FORM_COLUMNS, *(field.strip().casefold() for field in fields)}
    for heading in fields:
        if heading.strip().casefold() in _FIXED_FORM_COLUMNS:
            while heading.strip().casefold() in taken:
                heading = f"field_{heading}"
            taken.add(heading.strip().casefold())
        yield heading


def _lines(rows: Iterable[Row]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return buffer.getvalue()


def _as_text(cell: str) -> str:
    """A leading tab makes Excel take a cell as text; an apostrophe would show, and ="…" runs."""
    cell = printable(cell)
    numeric = any(map(str.isdecimal, cell)) and not _PART_OF_NUMBER.sub("", cell)
    at_risk = _FORMULA.match(cell) or (numeric and not _SHORT_INTEGER.fullmatch(cell))
    return "\t" + cell if at_risk else cell
