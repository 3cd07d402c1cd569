"""CSV for spreadsheets: one row per item or label, or for forms one row per form."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from kerasocr.formats import _features
from kerasocr.formats._form_table import form_table
from kerasocr.formats._values import printable
from kerasocr.results import Page

Row = Sequence[str | float]

_BOM = "\ufeff"  # without it, Excel reads the file in the local code page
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
        rows = form_table(chain(held, pages))
        yield table([cell.content for cell in row] for row in rows)
    else:
        yield table([_features.COLUMNS])
        yield from (_lines(_features.rows(page, crs, per_label)) for page in chain(held, pages))


def table(rows: Iterable[Row]) -> str:
    """Return a whole file of rows, of which the first holds the headings."""
    return _BOM + _lines(rows)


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
