"""The JSON of the ICDAR MapText competition: a list of images, each with groups of words."""

from pathlib import Path
from typing import Any

from kerasocr.labels.records import Region, Scene, label_text, locate, outline


def scenes(path: Path, stored: list[Any]) -> list[Scene]:
    return [_scene(path, record) for record in stored]


def _scene(path: Path, record: dict[str, Any]) -> Scene:
    words = [(group, word) for group, words in enumerate(record["groups"]) for word in words]
    regions = tuple(
        _region(word, f"{path}, {record['image']}, word {number}", group)
        for number, (group, word) in enumerate(words, 1)
    )
    return Scene(locate(path.parent, record["image"]), regions, str(path))


def _region(word: dict[str, Any], name: str, group: int) -> Region:
    text = "" if word.get("text") is None else label_text(str(word["text"]), name)
    ignored = bool(word.get("illegible") or word.get("truncated") or not text)
    return Region(outline(word["vertices"]), text, name, group, ignored=ignored)
