"""JSON Lines: one object per page, with everything that was read. It can be loaded again."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kerasocr.errors import InputError
from kerasocr.formats._values import probability, to_json, vertices
from kerasocr.labels.records import outline
from kerasocr.results import Alternative, Item, Page, Place
from kerasocr.text import Unit

VERSION = 2  # files of version 1 state neither a version nor a unit
_OPTIONAL = ("field", "vertical", "kind", "value", "checked")  # written only where they are set


def render(pages: Iterable[Page]) -> Iterator[str]:
    for page in pages:
        record = {
            "version": VERSION,
            "image": page.image,
            "page": page.number,
            "width": page.width,
            "height": page.height,
            "unit": page.unit,
            **({"rotation": page.rotation} if page.rotation else {}),
            **({"template": page.template} if page.template else {}),
            "text": page.text,
            "items": [item_record(item) for item in page.items],
        }
        yield to_json(record) + "\n"


def item_record(item: Item) -> dict[str, Any]:
    """An item as a JSON object."""
    record: dict[str, Any] = {
        "text": item.text,
        "confidence": probability(item.confidence),
        "polygon": vertices(item),
        "group": item.group,
        "character_confidences": [probability(value) for value in item.character_confidences],
    }
    if item.alternatives:
        record["alternatives"] = [
            {"text": other.text, "confidence": probability(other.confidence)}
            for other in item.alternatives
        ]
    for name in _OPTIONAL:
        if (value := getattr(item, name)) not in (None, False):
            record[name] = value
    if item.options:
        record["options"] = item.options
    if item.place:
        record["place"] = asdict(item.place)
    return record


def parse_item(record: dict[str, Any]) -> Item:
    """The inverse of `item_record`."""
    return Item(
        record["text"] + "",  # refuses any other type
        float(record["confidence"]),
        outline(record["polygon"]),
        tuple(record.get("character_confidences", ())),
        tuple(Alternative(**other) for other in record.get("alternatives", ())),
        int(record["group"]),
        options=tuple(record.get("options", ())),
        place=Place(**record["place"]) if "place" in record else None,
        **{name: record[name] for name in _OPTIONAL if name in record},
    )


def load(path: Path) -> Iterator[Page]:
    """Yield the pages of a JSON Lines file of any version. Their `source` is not set."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield _parse_page(json.loads(line))
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{path}, line {number}: not a result in JSON Lines ({error!r:.80})"
                ) from None


def guess_unit(items: Iterable[Item]) -> Unit:
    """For results that do not state their unit: Japanese text comes in lines, and maps in words."""
    return "line" if any(max(item.text, default="") >= "\u3000" for item in items) else "word"


def _parse_page(record: dict[str, Any]) -> Page:
    if record.get("version", 1) > VERSION:
        raise InputError("was written by a newer kerasocr; upgrade to read it")
    items = tuple(map(parse_item, record["items"]))
    if any(len(item.polygon) < 4 for item in items):
        raise ValueError("an outline has fewer than four points")
    return Page(
        record["image"] + "",
        int(record["width"]),
        int(record["height"]),
        items,
        record.get("unit") or guess_unit(items),
        int(record["page"]),
        rotation=record.get("rotation", 0),
        template=record.get("template"),
    )
