"""Reading names from a plain list, or from the name column of a CSV or TSV table."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kerasocr.errors import InputError
from kerasocr.text import normalise
from kerasocr.utils.files import read_text

_SEPARATORS = "\t,;|"
_TITLE_ROWS = 10  # at most, above the headings
_SAMPLE_ROWS = 200  # that decide which column is which
_NO_NAME_COLUMN = 'cannot tell which column holds the names; head that column "name"'
_NUMBER = re.compile(r"[-+−－]?[\d.,．]+")

# Patterns for a whole heading, in lower case. A column's second pattern is its second choice.
_HEADINGS = {
    "name": (
        r"(place ?|feature ?|full ?)?names?|toponyms?|名前|名称|地名|氏名",
        r".+ name|name .+|(sur|last|first|ascii)name|(place|word|term|label|town|city)s?|title|text"
        r"|nom|nombre|nome|naam|ort|ortsname"
        r"|.+(名称|地名|氏名)|(都道府県|市区?町村|町域?|大字|駅|施設|会社|商品|品|人|顧客)名"
        r"|姓|名|姓名|名字|苗字|お名前|なまえ|住所|単語|用語|見出し語?",
    ),
    "id": (r"id|identifier|識別子", r".+ id|geonameid|uri|code|番号|コード"),
    "latitude": (r"lat|latitude|緯度|北緯", r"(.+ )?(lat|latitude)( dec| dd)?"),
    "longitude": (r"lon|long|lng|longitude|経度|東経", r"(.+ )?(lon|long|longitude)( dec| dd)?"),
}


class Entry(NamedTuple):
    """A name, with the other cells of its row as they were written. A missing cell is empty."""

    line: int  # of the file, for messages
    name: str
    id: str = ""
    latitude: str = ""
    longitude: str = ""


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_names(path: str | Path) -> list[Entry]:
    """The names in a UTF-8 file, which is a table or has one name per line.

    A table's names are in the column with a heading such as "name" or "地名", or else in its only
    column that does not hold numbers. If several columns could be meant, an error says so.
    """
    text = read_text(path)
    named_as_table = Path(str(path).lower().removesuffix(".gz")).suffix in (".csv", ".tsv")
    samples = {s: list(itertools.islice(_rows(path, text, s), _SAMPLE_ROWS)) for s in _SEPARATORS}
    tables = {s: rows for s, rows in samples.items() if 2 * sum(map(_is_split, rows)) > len(rows)}
    # The commas of names such as "Lee, Ann" have a space after them, and those of tables seldom do.
    prose = {","} if text.count(",") == text.count(", ") else set()

    for separator, rows in tables.items():
        titles = 0 if separator in prose and not named_as_table else _TITLE_ROWS
        if header := next(filter(_is_header, rows[: titles + 1]), None):
            columns = _field_columns(path, rows[rows.index(header) :])
            return list(_under_headings(path, text, separator, header, columns))
    for separator, rows in tables.items():
        if separator in prose and not named_as_table:
            continue
        if (column := _only_text_column(rows)) is not None:
            found = (row for row in _rows(path, text, separator) if column < len(row.cells))
            return [Entry(line, cells[column]) for line, cells in found if cells[column]]
        if named_as_table and separator not in prose:
            raise InputError(f"{path}: {_NO_NAME_COLUMN}")
    return _listed(text, named_as_table)


def _rows(path: str | Path, text: str, separator: str, strict: bool = False) -> Iterator[_Row]:
    """The rows that are not empty. Only `strict` reading refuses a quote that is never closed."""
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if separator == "|" else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise InputError(f"{path}, line {line}: a quote does not close its cell") from None


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _is_split(row: _Row) -> bool:
    return len(row.cells) > 1


def _is_header(row: _Row) -> bool:
    has_numbers = any(map(_NUMBER.fullmatch, row.cells))
    known = _columns(row, "name") or (_columns(row, "latitude") and _columns(row, "longitude"))
    return _is_split(row) and not has_numbers and bool(known)


def _columns(header: _Row, field: str) -> list[int]:
    """The columns whose headings suit the field best. Remarks in brackets are ignored."""
    plain = (re.sub(r"\(.*\)|[\W_]", " ", normalise(cell).casefold()) for cell in header.cells)
    headings = list(map(normalise, plain))
    for pattern in _HEADINGS[field]:
        if found := [i for i, heading in enumerate(headings) if re.fullmatch(pattern, heading)]:
            return found
    return []


def _field_columns(path: str | Path, rows: list[_Row]) -> dict[str, int]:
    """The column of each field that the table has. The first row holds the headings."""
    header = rows[0]
    found = {field: _columns(header, field) for field in _HEADINGS}
    if len(found["name"]) > 1:
        rivals = " or ".join(f'"{header.cells[i]}"' for i in found["name"])
        raise InputError(
            f"{path}, line {header.line}: the names could be under {rivals}; "
            'head just one column "name"'
        )
    columns = {field: places[0] for field, places in found.items() if len(places) == 1}
    if (name := columns.get("name", _only_text_column(rows))) is None:
        raise InputError(f"{path}: {_NO_NAME_COLUMN}")
    return columns | {"name": name}


def _under_headings(
    path: str | Path, text: str, separator: str, header: _Row, columns: dict[str, int]
) -> Iterator[Entry]:
    for line, cells in _rows(path, text, separator, strict=True):
        if line <= header.line or cells == header.cells:  # joined files repeat their headings
            continue
        if any(cells[len(header.cells) :]):
            raise InputError(
                f"{path}, line {line}: has more cells than there are headings; "
                f"put a name that holds {separator!r} in quotes"
            )
        values = {field: cells[i] for field, i in columns.items() if i < len(cells)}
        if values.get("name"):
            yield Entry(line, **values)


def _only_text_column(rows: list[_Row]) -> int | None:
    """The column of text, if all others hold numbers. The first row may be unknown headings."""
    body = [row.cells for row in rows if _is_split(row)]
    columns = itertools.zip_longest(*(body[1:] or body), fillvalue="")
    texts = [i for i, cells in enumerate(columns) if not all(map(_is_number_or_empty, cells))]
    return texts[0] if len(texts) == 1 else None


def _is_number_or_empty(cell: str) -> bool:
    return not cell or bool(_NUMBER.fullmatch(cell))


def _listed(text: str, may_have_heading: bool) -> list[Entry]:
    """One name per line, whatever commas it holds."""
    lines = (_unquoted(line.strip()) for line in text.splitlines())
    entries = [Entry(number, name) for number, name in enumerate(lines, 1) if name]
    headed = may_have_heading and entries and _columns(_Row(1, [entries[0].name]), "name")
    return entries[1:] if headed else entries
