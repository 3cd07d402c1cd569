"""Text, numbers and shapes as every format writes them."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kerasocr.results import Item, Page, label_text

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out, as \\x01 and the like, what would break a line or be illegal in XML."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def probability(value: float) -> float:
    return round(value * 10_000) / 10_000  # several times faster than round(value, 4)


def vertices(item: Item) -> list[tuple[float, float]]:
    return [(round(x * 10) / 10, round(y * 10) / 10) for x, y in item.polygon]


def label(group: Iterable[Item]) -> str:
    return label_text(group)


def pixels(items: Iterable[Item], page: Page) -> list[tuple[int, int]]:
    """Return the items' vertices as whole pixels within the page."""
    return [
        (min(max(round(x), 0), page.width), min(max(round(y), 0), page.height))
        for item in items
        for x, y in item.polygon
    ]


def box(items: Iterable[Item], page: Page) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of the items' bounding box."""
    xs, ys = zip(*pixels(items, page), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def path_from(folder: Path | None, path: str | Path) -> str:
    """Return a path relative to a folder, if one is given, with forward slashes."""
    path = Path(path)
    if folder is None:
        return path.as_posix()
    folder = folder.resolve()
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    same_drive = path.anchor == folder.anchor
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def json_array(values: Iterable[object], before: str = "", after: str = "") -> Iterator[str]:
    """Yield a JSON array in pieces, with one value per line."""
    yield before + "["
    for index, value in enumerate(values):
        yield (",\n" if index else "\n") + to_json(value)
    yield "\n]" + after + "\n"
