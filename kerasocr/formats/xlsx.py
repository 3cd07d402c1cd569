"""An Excel workbook: the answers as text with doubtful cells marked, and their confidences.

Forms get one row per form, and other pages one row per item.
"""

import io
from collections.abc import Iterable, Iterator

import xlsxwriter

from kerasocr.errors import InputError
from kerasocr.formats import _features
from kerasocr.formats._form_table import Cell, form_table
from kerasocr.formats._values import printable
from kerasocr.results import Page

_SURE = 0.9
_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 16_384  # of an Excel sheet
_WIDTHS = (8, 50)  # of a column, in characters


def render(pages: Iterable[Page], crs: str | None, per_label: bool | None) -> Iterator[bytes]:
    held = list(pages)
    are_forms = any(item.field is not None for page in held for item in page.items)
    rows = list(form_table(held) if are_forms else _item_table(held, crs, per_label))
    if len(rows) > _MAX_ROWS or len(rows[0]) > _MAX_COLUMNS:
        raise InputError("the table is too large for an Excel sheet; write CSV instead")

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        styles = {  # "@" keeps a cell as text, even after someone has edited it
            (is_text, doubtful): book.add_format(
                ({"num_format": "@"} if is_text else {})
                | ({"bg_color": "#FFE699", "italic": True} if doubtful else {})
            )
            for is_text in (False, True)
            for doubtful in (False, True)
        }
        heading = book.add_format({"bold": True, "bottom": 1})
        for name in ("answers", "confidence") if are_forms else ("text",):
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                for x, (content, confidence) in enumerate(row):
                    if name == "confidence" and confidence is not None:
                        content = confidence
                    doubtful = confidence is not None and confidence < _SURE
                    style = styles[isinstance(content, str), doubtful] if y else heading
                    if not isinstance(content, str):
                        sheet.write_number(y, x, content, style)
                    elif content:
                        sheet.write_string(y, x, printable(content), style)
                    else:
                        sheet.write_blank(y, x, None, style)
            for x, column in enumerate(zip(*rows, strict=True)):
                sheet.set_column(x, x, _width(column))
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
    yield buffer.getvalue()


def _item_table(pages: list[Page], crs: str | None, per_label: bool | None) -> Iterator[list[Cell]]:
    yield list(map(Cell, _features.COLUMNS))
    for row in (row for page in pages for row in _features.rows(page, crs, per_label)):
        named = dict(zip(_features.COLUMNS, row, strict=True))
        confidence = float(named["checked"] or named["confidence"])
        yield [Cell(cell, confidence if name == "text" else None) for name, cell in named.items()]


def _width(column: Iterable[Cell]) -> int:
    """A Japanese character is twice as wide as a Latin one."""
    longest = max(sum(2 - c.isascii() for c in str(cell.content)) for cell in column)
    return min(max(_WIDTHS[0], longest + 3), _WIDTHS[1])
