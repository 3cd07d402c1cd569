"""The corrections file that the HTML viewer saves.

It holds the crop of each checked item as a PNG, so it can be trained on without the scans. From
version 2 on, it also holds the edits, which `kerasocr convert` applies.
"""

import json
from base64 import b64decode
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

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


class SavedEdit(NamedTuple):
    """An edit of a corrections file, and the page that it is about."""

    edit: Edit
    file: Path
    image: str
    page: int
    time: float  # when it was made, in milliseconds since 1970


def read_edits(paths: Iterable[Path]) -> list[SavedEdit]:
    """The edits of some files, each once, in the order in which they were made.

    A later save repeats the edits of an earlier one, and the files may be given in any order.
    """
    saved = sorted((edit for path in paths for edit in _read(path)), key=attrgetter("time"))
    return sorted({entry.edit.id: entry for entry in saved}.values(), key=attrgetter("time"))


def _read(path: Path) -> list[SavedEdit]:
    text = read_text(path)
    written = path.stat().st_mtime * 1000  # for version 1, which has no times
    try:
        stored = json.loads(text)
        if stored.get("version", 1) > VERSION:
            raise InputError("was saved by a newer kerasocr; upgrade to use it")
        records = stored["edits"] if "edits" in stored else map(_as_edit, stored["corrections"])
        return [
            SavedEdit(
                Edit.parse(record),
                path,
                record["image"] + "",  # anything but a string is an error
                int(record["page"]),
                float(record.get("time", written)),
            )
            for record in records
        ]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a corrections file ({error!r:.80})") from None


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
