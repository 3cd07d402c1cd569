"""Scoring the readings of labelled crops."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from kerasocr.evaluation.metrics import score
from kerasocr.evaluation.report import Rows, save_errors
from kerasocr.labels import Label
from kerasocr.results import Page
from kerasocr.text import Unit, fold


def row_name(sources: Sequence[Path], source: Path, label: Label) -> str:
    """Name a crop's row after its folder, which usually stands for a sheet or a writer."""
    if isinstance(label.image, bytes):
        return str(source)
    home = Path() if len(sources) > 1 else source if source.is_dir() else source.parent
    return f"{os.path.relpath(label.image.parent, home)}/"


def score_crops(
    crops: Sequence[tuple[str, Label]], read: Iterable[list[Page]], unit: Unit, report: Path | None
) -> Rows:
    """Return one row per row name. A crop for which `read` has no page counts as misread."""
    sheets: dict[str, list[tuple[str, str]]] = {}
    errors = []
    for (row, label), pages in zip(crops, read, strict=True):
        text = pages[0].text if pages else ""
        sheets.setdefault(row, []).append((label.text, text))
        if pages and fold(text, unit) != fold(label.text, unit):
            errors.append((label, pages[0]))
    if report:
        save_errors(report, errors)
    total = {"all": [pair for pairs in sheets.values() for pair in pairs]}
    named = dict(sorted(sheets.items())) | total if len(sheets) > 1 else total
    return {name: (len(pairs), score(pairs, unit)) for name, pairs in named.items()}
