"""Tables of image paths and their texts, separated by tabs, commas or semicolons."""

import csv
import re
from os.path import lexists
from pathlib import Path
from typing import NamedTuple

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.labels import results
from kerasocr.labels.records import Label, LabelledPage, label_text, locate, report_left_out
from kerasocr.utils.files import read_text

_SUFFIX = "|".join(map(re.escape, sorted(images.SUFFIXES)))
_IMAGE = re.compile(rf"(?:{_SUFFIX})$", re.IGNORECASE)
_ANY_FILE = re.compile(r"\.[a-z]\w{1,3}$", re.IGNORECASE)
_AFTER_IMAGE = re.compile(rf'(?:{_SUFFIX})"? *([\t,;])', re.IGNORECASE)
_TEXT_HEADINGS = {"text", "label", "transcription", "テキスト", "ラベル", "正解", "翻刻"}
_SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon"}


class _Row(NamedTuple):
    name: str
    cells: list[str]


def read_table(path: Path, encoding: str = "utf-8") -> list[Label | LabelledPage]:
    """Read a table of crops, or the CSV that `kerasocr read` writes for crops or pages."""
    separator, rows = _rows(path, encoding)
    for start, (_, header) in enumerate(rows):
        if results.is_header(header):
            body = (row for row in rows[start:] if row.cells != header)
            return results.read_rows(path, header, body)
    return [*_labels(path, separator, rows)]


def read_labels(path: Path, encoding: str = "utf-8") -> list[Label]:
    """Read a table of crops, whose paths are relative to the table's folder.

    Blank lines, a title and a header row are skipped.
    """
    return _labels(path, *_rows(path, encoding))


def _rows(path: Path, encoding: str) -> tuple[str, list[_Row]]:
    """Return the separator and the rows that are not blank."""
    content = read_text(path, encoding).replace("\ufeff", "")  # joined files have several
    separator = _separator(content)
    return separator, [
        row
        for number, line in enumerate(content.split("\n"), 1)
        if any((row := _split(f"{path}, line {number}", line, separator)).cells)
    ]


def _labels(path: Path, separator: str, rows: list[_Row]) -> list[Label]:
    image = next((i for row in rows for i, cell in enumerate(row.cells) if _IMAGE.search(cell)), 0)
    start = next((i for i, row in enumerate(rows) if _names_file(row, image, path.parent)), None)
    if start is None:
        raise InputError(
            f"{path}: holds no labels; each line needs an image's file name, with its extension, "
            "then a tab or comma and the text"
        )
    doubtful = [name for name, cells in rows[:start] if _IMAGE.search(cells[0].split(" ")[0])]
    report_left_out(doubtful, f"first lines with no {_SEPARATORS[separator]}, taken for a title")
    header = rows[start - 1].cells if start else []
    headed = [i for i, cell in enumerate(header) if cell.lower() in _TEXT_HEADINGS and i != image]
    if len(headed) > 1:
        raise InputError(
            f"{rows[start - 1].name}: more than one column could be the text; keep one"
        )
    if not headed and header[:2] == ["image", "page"] and header[-1] == "confidence":
        raise InputError(
            f"{path}: holds the answers of forms, but not their places; "
            "for labels, read the forms with --format page"
        )
    text = headed[0] if headed else int(image == 0)
    known = {image, text, *(i for i, heading in enumerate(header) if headed and heading)}

    labels = []
    for name, cells in (row for row in rows[start:] if row.cells != header):
        if len(cells) <= max(image, text) or not cells[image]:
            raise InputError(f"{name}: expected a path, one {_SEPARATORS[separator]} and the text")
        if any(cell and i not in known for i, cell in enumerate(cells)):
            raise InputError(
                f"{name}: has more than a path, one {_SEPARATORS[separator]} and the text; "
                'put a text that holds a comma in quotes, or head its column "text"'
            )
        labels.append(Label(locate(path.parent, cells[image]), label_text(cells[text], name), name))
    return labels


def label_line(image: str, text: str) -> str:
    cell = '"' + text.replace('"', '""') + '"' if _unquote(text) != text else text
    return f"{image}\t{cell}\n"


def _separator(content: str) -> str:
    """Return what follows the first image's name, since the file's extension often misleads."""
    if match := _AFTER_IMAGE.search(content):
        return match[1]
    return "\t" if "\t" in content else max(_SEPARATORS, key=content.count)


def _split(name: str, line: str, separator: str) -> _Row:
    """Parse one line alone, so that a lone quote cannot swallow the lines after it."""
    if separator == "\t":
        return _Row(name, [_unquote(cell.strip()).strip() for cell in line.split("\t")])
    try:
        (cells,) = csv.reader(
            [line.strip()], delimiter=separator, skipinitialspace=True, strict=True
        )
    except csv.Error:
        raise InputError(
            f'{name}: a quote does not close its cell; write "O as """O", and a text on one line'
        ) from None
    return _Row(name, [cell.strip() for cell in cells])


def _unquote(cell: str) -> str:
    """Undo a spreadsheet's quoting, but keep a quote that is part of the text."""
    inner = cell[1:-1]
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if quoted else cell


def _names_file(row: _Row, column: int, folder: Path) -> bool:
    cell = row.cells[column] if column < len(row.cells) else ""
    path = locate(folder, cell)
    return bool(_ANY_FILE.search(cell)) or (lexists(path) and path.is_file())
