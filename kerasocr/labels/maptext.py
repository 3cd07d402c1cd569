"""The JSON of the ICDAR MapText competition: a list of images, each with groups of words."""

import re
from pathlib import Path
from typing import Any

from kerasocr.labels.records import (
    Annotation,
    LabelledPage,
    find_image,
    label_text,
    locate,
    outline,
)

_PAGE_SUFFIX = re.compile(r"#(\d+)$")  # kerasocr writes book.pdf#2 from the second page on


def scenes(path: Path, stored: list[Any]) -> list[LabelledPage]:
    """Images are named from the file's folder, or from one that kerasocr noted in a word."""
    noted = dict.fromkeys(folder for record in stored for folder in _noted_folders(path, record))
    books = {_PAGE_SUFFIX.sub("", r["image"]) for r in stored if _PAGE_SUFFIX.search(r["image"])}
    found = []
    for record in stored:
        name, number = _PAGE_SUFFIX.sub("", record["image"]), _PAGE_SUFFIX.search(record["image"])
        image = find_image([*_noted_folders(path, record), path.parent, *noted, Path()], name)
        page = int(number[1]) if number else 1 if name in books else None
        found.append(LabelledPage(image, _regions(path, record), str(path), page=page))
    return found


def _noted_folders(path: Path, record: dict[str, Any]) -> list[Path]:
    notes = (word.get("image_folder") for words in record["groups"] for word in words)
    return [locate(path.parent, note) for note in notes if note]


def _regions(path: Path, record: dict[str, Any]) -> tuple[Annotation, ...]:
    words = [(group, word) for group, words in enumerate(record["groups"]) for word in words]
    return tuple(
        _region(word, f"{path}, {record['image']}, word {number}", group)
        for number, (group, word) in enumerate(words, 1)
    )


def _region(word: dict[str, Any], name: str, group: int) -> Annotation:
    text = "" if word.get("text") is None else label_text(str(word["text"]), name)
    ignored = bool(word.get("illegible") or word.get("truncated") or not text)
    return Annotation(outline(word["vertices"]), text, name, group, ignored=ignored)
