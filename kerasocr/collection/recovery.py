"""Recovering a reading from a result file of version 0.3, as far as its format allows.

A missing confidence becomes 0, and a missing outline becomes that of the whole page.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.formats import jsonl
from kerasocr.labels import maptext, results
from kerasocr.labels.page_alto import read_markup
from kerasocr.labels.records import Annotation, Outline, box_outline
from kerasocr.results import Item, Page
from kerasocr.utils.files import read_text, walk

# What the results of each format lack. The fullest format comes first.
LOSSES = {
    "jsonl": "",
    "html": "the confidences of characters and the names of form fields",
    "page": "the confidences of characters and the names of form fields",
    "alto": "the confidences of characters and the names of form fields",
    "maptext": "all confidences",
    "hocr": "exact outlines",
    "csv": "exact outlines",
    "geojson": "positions in pixels",
    "text": "positions and confidences",
    "overlay": "the text itself",
}

Found = Iterator[tuple[int, list[Item]]]  # the number and the items of each page

_HTML_PAGE = re.compile('<script type="application/json">(.*?)</script>')


def recover(result: Path, format: str, scan: Path) -> list[Page]:
    """The pages of a result file, or of a folder of them. The scan gives their sizes."""
    if format == "jsonl":
        return list(jsonl.load(result))
    if format == "overlay":
        return []
    try:
        files = walk(result) if result.is_dir() else [result]
        found = dict(page for file in files for page in _PARSERS[format](file))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, csv.Error) as error:
        raise InputError(f"{result}: cannot be read as {format} ({error!r:.80})") from None
    sizes = {}
    with suppress(InputError):
        sizes = dict(enumerate(images.page_sizes(scan), 1))
    unit = jsonl.guess_unit(item for items in found.values() for item in items)
    pages = []
    for number in sorted({*found, *sizes}):
        items = found.get(number, [])
        width, height = sizes.get(number) or _extent(items)
        whole = box_outline(0, 0, width, height)
        items = [item if item.polygon else replace(item, polygon=whole) for item in items]
        pages.append(Page(str(scan), width, height, tuple(items), unit, number))
    return pages


def _extent(items: Sequence[Item]) -> tuple[int, int]:
    """Stands in for the size of a scan that is missing."""
    xs, ys = zip((1, 1), *(point for item in items for point in item.polygon), strict=True)
    return round(max(xs)), round(max(ys))


def _text(path: Path) -> Found:
    for number, page in enumerate(read_text(path).split("\f"), 1):
        lines = filter(str.strip, page.splitlines())
        yield number, [Item(line, 0.0, (), group=n) for n, line in enumerate(lines)]


def _html(path: Path) -> Found:
    for page in map(json.loads, _HTML_PAGE.findall(read_text(path))):
        labels = enumerate(page["labels"])
        yield (
            page["number"],
            [jsonl.parse_item(item | {"group": n}) for n, label in labels for item in label],
        )


def _markup(path: Path) -> Found:
    if not (page := read_markup(path, "word")):
        raise ValueError("neither PAGE nor ALTO")
    yield page.page or 1, _items(page.regions)


def _maptext(path: Path) -> Found:
    for number, page in enumerate(maptext.scenes(path, json.loads(read_text(path))), 1):
        yield number, _items(page.regions)


def _items(regions: Sequence[Annotation]) -> list[Item]:
    items = [
        Item(r.text, r.confidence, _paired(r.outline), group=r.group) for r in regions if r.text
    ]
    if jsonl.guess_unit(items) == "word":
        return items
    # A page of handwriting is one block, whose lines are not linked.
    return [replace(i, group=n, vertical=_runs_down(i.polygon)) for n, i in enumerate(items)]


def _paired(points: Outline) -> Outline:
    """An outline as an item has it. Another program may have added or removed a point."""
    if not points or (len(points) >= 4 and len(points) % 2 == 0):
        return points
    xs, ys = zip(*points, strict=True)
    return box_outline(min(xs), min(ys), max(xs), max(ys))


def _runs_down(points: Outline) -> bool:
    return bool(points) and points[1][1] - points[0][1] > abs(points[1][0] - points[0][0])


def _hocr(path: Path) -> Found:
    def numbers(element: ElementTree.Element, name: str) -> list[float]:
        properties = (part.split() for part in element.attrib["title"].split(";"))
        return next(([*map(float, values)] for key, *values in properties if key == name), [0])

    root = ElementTree.fromstring(read_text(path))
    for page in root.iterfind(".//*[@class='ocr_page']"):
        words = [
            Annotation(
                box_outline(*numbers(word, "bbox")),
                word.text or "",
                "",
                group,
                confidence=numbers(word, "x_wconf")[0] / 100,
            )
            for group, block in enumerate(page)
            for word in block.iterfind(".//*[@class='ocrx_word']")
        ]
        yield int(numbers(page, "ppageno")[0]) + 1, _items(words)


def _geojson(path: Path) -> Found:
    pages: dict[int, list[Item]] = {}
    for feature in json.loads(read_text(path))["features"]:
        word = feature["properties"]
        item = Item(
            word["text"] or "", float(word["confidence"] or 0), (), group=word["group"] or 0
        )
        pages.setdefault(int(word["page"] or 1), []).append(item)
    yield from pages.items()


def _csv(path: Path) -> Found:
    header, *rows = filter(None, csv.reader(io.StringIO(read_text(path))))
    rows = [[cell.removeprefix("\t") for cell in row] for row in rows]
    if not results.is_header(header):  # a form: image, page, the fields, confidence
        for _, number, *texts, confidence in rows:
            fields = enumerate(zip(header[2:-1], texts, strict=True))
            lowest = float(confidence or 0)
            yield int(number), [Item(t, lowest, (), group=n, field=name) for n, (name, t) in fields]
        return
    body = [(f"{path}, line {n}", row) for n, row in enumerate(rows, 2)]
    for page in results.pages(path, header, body):
        yield page.page or 1, _items(page.regions)


_PARSERS: dict[str, Callable[[Path], Found]] = {
    "html": _html,
    "page": _markup,
    "alto": _markup,
    "maptext": _maptext,
    "hocr": _hocr,
    "csv": _csv,
    "geojson": _geojson,
    "text": _text,
}
