"""Writing the hits of a search as text, JSON Lines, CSV, GeoJSON or a page of crops."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import BinaryIO

from kerasocr.collection.records import Hit
from kerasocr.errors import InputError
from kerasocr.formats._values import json_array, printable, probability, to_json
from kerasocr.results import Item, Page

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Search results</title>
<style>
  body { margin: 1.5rem; font: 16px system-ui, sans-serif }
  table { border-collapse: collapse }
  td, th { padding: .4rem .8rem; border-bottom: 1px solid #ddd; text-align: left }
  img { min-height: 32px; max-height: 200px; max-width: 45vw; margin-right: 4px;
        object-fit: contain; vertical-align: middle }
</style>
"""

Fail = Callable[[InputError], object]


def write(
    hits: Sequence[Hit],
    stream: BinaryIO,
    format: str,
    crs: str | None = None,
    fail: Fail | None = None,
) -> None:
    """Write the hits in their order.

    GeoJSON and HTML need the scans. If one is missing or at fault, `fail` gets the error. Its hits
    are then left out of GeoJSON, and have no crop in HTML.
    """
    render: dict[str, Callable[..., Iterator[str]]] = {
        "text": _text,
        "jsonl": _jsonl,
        "csv": _csv,
        "geojson": _geojson,
        "html": _html,
    }
    for piece in render[format](hits, crs, fail or (lambda error: None)):
        stream.write(piece.encode(errors="backslashreplace"))
    stream.flush()


def _text(hits: Sequence[Hit], *_: object) -> Iterator[str]:
    for hit in hits:
        xs, ys = zip(*hit.polygon, strict=True)
        centre = f"{(min(xs) + max(xs)) / 2:.0f},{(min(ys) + max(ys)) / 2:.0f}"
        yield f"{_name(hit)}\t{centre}\t{hit.score:.2f}\t{printable(hit.text)}\n"


def _jsonl(hits: Sequence[Hit], *_: object) -> Iterator[str]:
    for hit in hits:
        record = {
            "image": hit.page.image,
            "page": hit.page.number,
            "text": hit.text,
            "polygon": hit.polygon,
            "score": hit.score,
            "confidence": probability(_as_item(hit, 0).confidence),
            **({"field": hit.items[0].field} if hit.items[0].field else {}),
        }
        yield to_json(record) + "\n"


def _csv(hits: Sequence[Hit], crs: str | None, fail: Fail) -> Iterator[str]:
    from kerasocr.formats import _features
    from kerasocr.formats.csv import table

    rows = {}
    for page in _as_pages(hits):
        for item, row in zip(page.items, _features.rows(page, crs, False), strict=True):
            rows[item.group] = [*row, hits[item.group].score]
    yield table([[*_features.COLUMNS, "score"], *(rows[rank] for rank in sorted(rows))])


def _geojson(hits: Sequence[Hit], crs: str | None, fail: Fail) -> Iterator[str]:
    from kerasocr.formats import geojson

    pages = []
    for page in _as_pages(hits):
        try:
            geojson.check(page, crs, False)
            pages.append(page)
        except InputError as error:
            fail(error)
    features = json.loads("".join(geojson.render(pages, crs, False)))["features"]
    features.sort(key=lambda feature: feature["properties"]["group"])
    for feature in features:
        feature["properties"]["score"] = hits[feature["properties"].pop("group")].score
    return json_array(features, '{"type": "FeatureCollection", "features": ', "}")


def _html(hits: Sequence[Hit], crs: str | None, fail: Fail) -> Iterator[str]:
    pictures: dict[int, str] = {}
    for page in _as_pages(hits):
        try:
            pictures |= _crops(page, {item.group: hits[item.group].items for item in page.items})
        except InputError as error:
            fail(error)
    yield f"{_HEAD}<h1>{len(hits):,} {'hit' if len(hits) == 1 else 'hits'}</h1>\n"
    yield "<table>\n<tr><th>On the scan<th>Text<th>File<th>Score\n"
    for rank, hit in enumerate(hits):
        cells = "".join(f"<td>{escape(cell)}" for cell in (hit.text, _name(hit)))
        yield f"<tr><td>{pictures.get(rank, '')}{cells}<td>{hit.score:.2f}\n"
    yield "</table>\n"


def _crops(page: Page, hits: dict[int, Sequence[Item]]) -> Iterator[tuple[int, str]]:
    import cv2

    from kerasocr.formats import _scan

    crop = _scan.cropper(page, _scan.reload(page))
    for rank, items in hits.items():
        files = (cv2.imencode(".png", c)[1] for c in map(crop, items) if c is not None)
        sources = (f"data:image/png;base64,{b64encode(file).decode()}" for file in files)
        yield rank, "".join(f'<img alt="" src="{source}">' for source in sources)


def _as_pages(hits: Sequence[Hit]) -> Iterator[Page]:
    """Gather the hits by page, so that each scan is opened once. An item's group is its rank."""
    ranks: dict[int, list[int]] = {}
    for rank, hit in enumerate(hits):
        ranks.setdefault(hit.page.id, []).append(rank)
    for on_page in ranks.values():
        items = tuple(_as_item(hits[rank], rank) for rank in on_page)
        yield replace(hits[on_page[0]].page.empty_page(), items=items)


def _as_item(hit: Hit, rank: int) -> Item:
    return Item(
        hit.text,
        min(item.confidence for item in hit.items),
        hit.polygon,
        group=rank,
        place=hit.items[0].place,
        checked=all(item.checked for item in hit.items),
    )


def _name(hit: Hit) -> str:
    return printable(hit.page.image) + (f"#{hit.page.number}" if hit.page.number > 1 else "")
