"""Form templates: the JSON file that names the fields of a form and says where they lie."""

import difflib
import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import regex

from kerasocr.decoding.charset import resolve_charset
from kerasocr.errors import InputError
from kerasocr.forms.kinds import ERAS, KINDS, MARKS
from kerasocr.preprocess import Grey
from kerasocr.utils.files import atomic_output, read_text

Box = tuple[float, ...]  # left, top, width and height, in pixels

MAX_CELLS = 100
_SMALLEST_BOX = 3  # pixels
_BOX = "[left, top, width, height] in pixels, with a width and height above 0"


@dataclass(frozen=True)
class Field:
    """One answer on a form. The attributes are the template's keys, and `kind` is its "type"."""

    name: str
    box: Box
    kind: str = "text"
    charset: str | None = None
    pattern: str | None = None
    lexicon: Path | tuple[str, ...] | None = None
    options: Mapping[str, Box] = field(default_factory=dict)
    cells: int | None = None
    era: str | None = None
    address: str | None = None


@dataclass(frozen=True)
class Template:
    """One page of a form."""

    name: str  # the file's stem, followed by "#2" for the second of several pages
    fields: tuple[Field, ...]
    image: Path | None = None  # a picture of the blank form, with which scans are aligned
    image_page: int = 1
    size: tuple[float, ...] | None = None  # without an image, the page that the boxes refer to


def load_template(path: str | Path) -> list[Template]:
    """Read a template file, and return each of its pages."""
    return parse_template(read_json(path), Path(path))


def read_json(path: str | Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        problem = error.msg
        if "escape" in problem:
            problem = r'write each backslash twice, as in "\\d{5}"'
        raise InputError(f"{path}: not valid JSON at {place}: {problem}") from None


def save_template(stored: Mapping[str, Any], path: Path) -> None:
    """Write the contents of a template file, with one field per line."""

    def text(value: Any, indent: str) -> str:
        if isinstance(value, dict) and value.keys() & {"fields", "pages"}:
            parts = (f"{text(key, '')}: {text(each, indent)}" for key, each in value.items())
            return "{" + ", ".join(parts) + "}"
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            rows = (f"\n{indent}  {text(each, indent + '  ')}" for each in value)
            return f"[{','.join(rows)}\n{indent}]"
        return json.dumps(value, ensure_ascii=False)

    with atomic_output(path) as scratch:
        scratch.write_text(text(stored, "") + "\n", "utf-8")


def side_files(path: str | Path) -> list[Path]:
    """Return the blank forms and word lists that a template file names."""
    pages = load_template(path)
    named = [page.image for page in pages], [f.lexicon for page in pages for f in page.fields]
    return list(dict.fromkeys(file for files in named for file in files if isinstance(file, Path)))


def parse_template(stored: Any, path: Path) -> list[Template]:
    """Check the contents of the template file `path`, and name any mistake by field and key."""
    try:
        if not isinstance(stored, dict) or "pages" not in stored:
            return [_page(stored, path.stem, path.parent)]
        if "fields" in stored or not isinstance(stored["pages"], list) or not stored["pages"]:
            raise InputError('"pages" must be a list, with "image" and "fields" inside each page')
        pages = []
        for number, page in enumerate(stored["pages"], 1):
            try:
                pages.append(_page(page, f"{path.stem}#{number}", path.parent))
            except InputError as error:
                raise InputError(f"page {number}: {error}") from None
        _check_names([field for page in pages for field in page.fields])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return pages


def _page(stored: Any, name: str, folder: Path) -> Template:
    rows = stored.get("fields") if isinstance(stored, dict) else None
    if not isinstance(rows, list) or not rows:
        raise InputError('"fields" must list at least one field, such as {"name": ..., "box": ...}')
    for key in stored.keys() - _PAGE_KEYS.keys():  # other keys are the user's own notes
        if hint := _suggestion(key, _PAGE_KEYS):
            raise InputError(f'"{key}" is not a key of a template{hint}')
    _check_values(stored, _PAGE_KEYS)
    fields = []
    for number, row in enumerate(rows, 1):
        try:
            fields.append(_field(row, folder))
        except InputError as error:
            named = isinstance(row, dict) and isinstance(row.get("name"), str)
            label = f'"{row["name"]}"' if named else number
            raise InputError(f"field {label}: {error}") from None
    _check_names(fields)
    _check_links(fields)
    image = folder / stored["image"] if stored.get("image") else None
    if not image and (choices := [field.name for field in fields if field.options]):
        problem = 'a choice needs the "image" of the blank form, to tell its labels from marks'
        raise InputError(f'field "{choices[0]}": {problem}')
    size = tuple(map(float, stored["size"])) if stored.get("size") else None
    if image or not size:  # "size" may give the page in any unit
        _check_pixels(fields)
    return Template(name, tuple(fields), image, stored.get("image_page") or 1, size)


def _field(row: Any, folder: Path) -> Field:
    if not isinstance(row, dict):
        raise InputError('must be an object, such as {"name": ..., "box": ...}')
    row = {key: value for key, value in row.items() if value is not None and value != ""}
    for key in row.keys() - _FIELD_KEYS.keys():
        hint = _suggestion(key, _FIELD_KEYS) or f"; the keys are {', '.join(_FIELD_KEYS)}"
        raise InputError(f'"{key}" is not a key of a field{hint}')
    _check_values(row, _FIELD_KEYS)
    kind = row.pop("type", "text")
    if kind not in KINDS:
        hint = _suggestion(kind, KINDS) or f"; the types are {', '.join(KINDS)}"
        raise InputError(f'"type" cannot be "{kind}"{hint}')
    for key in "name", "options" if kind == "choice" else "box":
        if key not in row:
            raise InputError(f'"{key}" is missing; it must be {_FIELD_KEYS[key][0]}')
    for key in row.keys() & _USED_BY.keys():
        if kind not in _USED_BY[key]:
            raise InputError(f'"{key}" has no meaning for the type "{kind}"')
    if "charset" in row:
        resolve_charset(row["charset"])
    try:
        regex.compile(row.get("pattern", ""))
    except regex.error as error:
        raise InputError(f'"pattern" is not a regular expression: {error}') from None
    if "lexicon" in row:
        entries = row["lexicon"]
        row["lexicon"] = folder / entries if isinstance(entries, str) else tuple(entries)
    row["options"] = {label: tuple(box) for label, box in row.get("options", {}).items()}
    box = enclosing(row["options"].values()) if kind == "choice" else map(float, row["box"])
    return Field(**row | {"box": tuple(box), "kind": kind})


def _check_values(stored: dict[str, Any], keys: "_Keys") -> None:
    for key, (expected, is_valid) in keys.items():
        if stored.get(key) is not None and not is_valid(stored[key]):
            given = json.dumps(stored[key], ensure_ascii=False)
            raise InputError(f'"{key}" must be {expected}, not {given[:80]}')


def _check_names(fields: list[Field]) -> None:
    ((name, count),) = Counter(field.name for field in fields).most_common(1)
    if count > 1:
        raise InputError(f'field "{name}": "name" is used by {count} fields; each needs its own')


def _check_pixels(fields: list[Field]) -> None:
    """Refuse boxes in inches or in shares of the page, which would read as empty on every form."""
    for each in fields:
        if min(each.box[2:]) < _SMALLEST_BOX:
            key = "options" if each.options else "box"
            raise InputError(f'field "{each.name}": "{key}" is too small; is it given in pixels?')


def _check_links(fields: list[Field]) -> None:
    kinds = {field.name: field.kind for field in fields}
    for each in fields:
        if each.address and kinds.get(each.address) != "address":
            problem = '"address" must name a field of the type "address" on the same page'
        elif each.era and each.era not in ERAS and kinds.get(each.era) != "choice":
            problem = '"era" must be an era, such as "令和", or name a field of the type "choice"'
        else:
            continue
        raise InputError(f'field "{each.name}": {problem}')


def _suggestion(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, 1, cutoff=0.75)
    return f'; did you mean "{close[0]}"?' if close else ""


def _are_lengths(value: Any, count: int) -> bool:
    """Whether this is a list of pixel counts, of which the last two are a width and a height."""
    try:
        numbers = [float(number) for number in value] if isinstance(value, list) else []
    except (TypeError, ValueError):
        return False
    in_range = all(0 <= number < math.inf for number in numbers)
    return len(numbers) == count and in_range and min(numbers[-2:]) > 0


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_lexicon(value: Any) -> bool:
    return _is_text(value) or (isinstance(value, list) and {*map(type, value)} == {str})


def _are_options(value: Any) -> bool:
    options = value.items() if isinstance(value, dict) else ()
    return bool(options) and all(
        label and "," not in label and _are_lengths(box, 4) and str not in map(type, box)
        for label, box in options
    )


_Keys = dict[str, tuple[str, Callable[[Any], bool]]]  # what each key must be, and a test of that
_PAGE_KEYS: _Keys = {
    "fields": ("a list", lambda value: isinstance(value, list)),
    "image": ("the name of a file", _is_text),
    "image_page": ("a page number", lambda value: isinstance(value, int) and value > 0),
    "size": ("[width, height] in pixels", lambda value: _are_lengths(value, 2)),
}
_FIELD_KEYS: _Keys = {
    "name": ("a text in quotes", _is_text),
    "box": (_BOX, lambda value: _are_lengths(value, 4)),
    "type": (f"one of {', '.join(KINDS)}", _is_text),
    "charset": ("a text in quotes", _is_text),
    "pattern": ("a regular expression in quotes", _is_text),
    "lexicon": ("the name of a file, or a list of texts", _is_lexicon),
    "options": (f'{{"label": box, ...}} with no comma in a label; a box is {_BOX}', _are_options),
    "cells": (f"from 1 to {MAX_CELLS}", lambda n: isinstance(n, int) and 0 < n <= MAX_CELLS),
    "era": ("a text in quotes", _is_text),
    "address": ("a text in quotes", _is_text),
}
_USED_BY = {
    **dict.fromkeys(("charset", "pattern", "lexicon", "cells"), set(KINDS) - set(MARKS)),
    "options": {"choice"},
    "era": {"date"},
    "address": {"postal_code"},
}


def corners(box: Box) -> np.ndarray:
    """Return a box's four corners, clockwise from the top left."""
    left, top, width, height = box
    right, bottom = left + width, top + height
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def enclosing(boxes: Collection[Box]) -> Box:
    """Return the smallest box that holds all the given ones."""
    points = np.concatenate([corners(box) for box in boxes])
    return (*points.min(0).tolist(), *np.ptp(points, axis=0).tolist())


def cut_out(scan: Grey, outline: np.ndarray) -> Grey:
    """Return the part of a scan within four corners, turned upright."""
    width, height = (max(1, round(math.dist(outline[i], outline[0]))) for i in (1, 3))
    upright = cv2.getPerspectiveTransform(outline, corners((0, 0, width, height)))
    return cv2.warpPerspective(scan, upright, (width, height), borderMode=cv2.BORDER_REPLICATE)
