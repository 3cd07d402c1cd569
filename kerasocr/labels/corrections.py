"""The file that the HTML viewer saves. It holds each crop as a PNG, so it can lie anywhere."""

from base64 import b64decode
from pathlib import Path
from typing import Any

from kerasocr.labels.records import Label, label_text


def labels(path: Path, stored: dict[str, Any]) -> list[Label]:
    return [
        _label(record, f"{path}, item {number}")
        for number, record in enumerate(stored["corrections"], 1)
    ]


def _label(record: dict[str, Any], name: str) -> Label:
    return Label(b64decode(record["png"]), label_text(record["text"], name), name)
