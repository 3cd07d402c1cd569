"""Scoring the readings of forms against their true answers."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from kerasocr.errors import InputError
from kerasocr.evaluation.report import Rows
from kerasocr.results import Page
from kerasocr.text import fold
from kerasocr.utils.files import read_text

Answers = Mapping[str, str]

_SURE = 0.9


def load_answers(path: Path, encoding: str | None = None) -> dict[Path, Answers]:
    """Read a file of the form {image: {field: text}}. Images are named relative to it."""
    text = read_text(path, encoding)
    try:
        stored = json.loads(text)
        if all(isinstance(answer, str) for form in stored.values() for answer in form.values()):
            return {path.parent / image: form for image, form in stored.items()}
    except (ValueError, AttributeError):
        pass
    raise InputError(f'{path}: the answers of forms must be JSON like {{"a.png": {{"age": "7"}}}}')


def score_forms(truths: Iterable[Answers], read: Iterable[list[Page]]) -> Rows:
    """Return a row per field, and one for all. A field that was not read counts as wrong."""
    outcomes: dict[str, list[tuple[bool, bool]]] = {}  # whether each is right, and whether sure
    for answers, pages in zip(truths, read, strict=True):
        items = {item.field: item for page in pages for item in page.items}
        for name, text in answers.items():
            item = items.get(name)
            right = item is not None and _compared(item.text) == _compared(text)
            outcomes.setdefault(name, []).append((right, bool(item and item.confidence >= _SURE)))
    if not outcomes:
        raise InputError("the labels hold no answers")
    everything = [outcome for field in outcomes.values() for outcome in field]
    named = {'"all"' if name == "all" else name: field for name, field in outcomes.items()}
    return {name: (len(each), _rates(each)) for name, each in (named | {"all": everything}).items()}


def _compared(text: str) -> str:
    return fold(text, "line").rstrip(".")


def _rates(outcomes: list[tuple[bool, bool]]) -> dict[str, float | None]:
    sure = [right for right, is_sure in outcomes if is_sure]
    return {
        "right": sum(right for right, _ in outcomes) / len(outcomes),
        "sure": len(sure) / len(outcomes),
        "sure right": sum(sure) / len(sure) if sure else None,
    }
