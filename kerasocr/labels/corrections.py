"""The corrections file that the HTML viewer saves.

It holds the crop of each checked item as a PNG, so it can be trained on without the scans. From
version 2 on, it also holds the edits, which `kerasocr convert` applies.
"""

import json
from base64 import b64decode
from pathlib import Path
from typing import Any

from kerasocr.errors import InputError
from kerasocr.labels.edits import Edit, digest, place_id
from kerasocr.labels.records import Label, label_text, outline
from kerasocr.utils.files import read_text

VERSION = 2


def labels(path: Path, stored: dict[str, Any]) -> list[Label]:
    return [
        _label(record, f"{path}, item {number}")
        for number, record in enumerate(stored["corrections"], 1)
    ]


def read_edits(path: Path) -> dict[tuple[str, int], list[Edit]]:
    """The edits of each page, in order, by the name of its image and its number."""
    text = read_text(path)
    pages: dict[tuple[str, int], list[Edit]] = {}
    try:
        stored = json.loads(text)
        if stored.get("version", 1) > VERSION:
            raise InputError("was saved by a newer kerasocr; upgrade to use it")
        records = stored["edits"] if "edits" in stored else map(_as_edit, stored["corrections"])
        for record in records:
            edit = Edit.parse(record)
            pages.setdefault((record["image"] + "", int(record["page"])), []).append(edit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a corrections file ({error!r:.80})") from None
    return pages


def _as_edit(record: dict[str, Any]) -> dict[str, Any]:
    """Turn a correction of version 1, which can change only a text, into an edit."""
    word = {"id": place_id(outline(record["polygon"])), "polygon": record["polygon"]}
    return record | {
        "id": digest([record["image"], record["page"], word["id"], record["text"]]),
        "action": "text",
        "before": [word | {"text": record["reading"]}],
        "after": [word | {"text": record["text"]}],
    }


def _label(record: dict[str, Any], name: str) -> Label:
    page = f"{record.get('image', '')}#{record.get('page', 1)}"
    return Label(b64decode(record["png"]), label_text(record["text"], name), name, page)
