"""The CSV that `kerasocr read` writes, used as labels after its texts were corrected."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kerasocr.errors import InputError
from kerasocr.labels.records import (
    Annotation,
    Label,
    LabelledPage,
    Outline,
    box_outline,
    find_image,
    label_text,
)

_BOX = ("left", "top", "right", "bottom")


class _Row(NamedTuple):
    name: str
    image: Path
    page: int
    text: str
    label: str  # the texts of all the words that are linked with this one
    outline: Outline
    confidence: float


def is_header(cells: Sequence[str]) -> bool:
    return {"image", "text", *_BOX} <= {cell.lower() for cell in cells}


def read_rows(
    path: Path, header: Sequence[str], body: Iterable[tuple[str, list[str]]]
) -> list[Label | LabelledPage]:
    """Return crops if every box starts in its image's corner, as `--crops` writes, or else scenes.

    `body` holds each row's name, for messages, and its cells.
    """
    rows = [_parse(path, name, header, cells) for name, cells in body]
    if changed := [row.name for row in rows if row.label and row.text not in row.label]:
        logging.getLogger("kerasocr").warning(
            f'used the column "text" in {len(changed):,} rows where "label" differs from it, '
            f"such as {changed[0]}"
        )
    if all(row.outline[0] == (0, 0) and row.page == 1 for row in rows):
        return [Label(row.image, row.text, row.name) for row in rows]
    return [*_pages(path, rows)]


def pages(
    path: Path, header: Sequence[str], body: Iterable[tuple[str, list[str]]]
) -> list[LabelledPage]:
    """Do as `read_rows` does, but take even a crop as a page."""
    return _pages(path, [_parse(path, name, header, cells) for name, cells in body])


def _pages(path: Path, rows: Sequence[_Row]) -> list[LabelledPage]:
    pages: dict[tuple[Path, int], list[_Row]] = {}
    for row in rows:
        pages.setdefault((row.image, row.page), []).append(row)
    return [
        LabelledPage(image, _regions(on_page), str(path), page=page, boxes_only=True)
        for (image, page), on_page in pages.items()
    ]


def _parse(path: Path, name: str, header: Sequence[str], cells: Sequence[str]) -> _Row:
    row = dict(zip(map(str.lower, header), cells, strict=False))
    if any(cells[len(header) :]):
        raise InputError(f"{name}: has more cells than the header; put its text in quotes")
    try:
        outline = box_outline(*(int(row[side]) for side in _BOX))
        page = int(row.get("page") or 1)
        image, text = row["image"], row["text"]
    except (KeyError, ValueError):
        raise InputError(
            f"{name}: expected an image, a text, and whole numbers for page, {', '.join(_BOX)}"
        ) from None
    text, label = label_text(text, name), label_text(row.get("label", ""), name)
    confidence = 0.0
    with suppress(KeyError, ValueError):
        confidence = float(row["confidence"])
    scan = find_image([path.parent, Path()], image)
    return _Row(name, scan, page, text, label, outline, confidence)


def _regions(rows: Sequence[_Row]) -> tuple[Annotation, ...]:
    """Link successive rows that share a label, up to the number of words in that label."""
    regions, first = [], 0
    for i, row in enumerate(rows):
        if row.label != rows[first].label or i - first >= len(row.label.split()):
            first = i
        regions.append(
            Annotation(
                row.outline,
                row.text,
                row.name,
                first,
                ignored=not row.text,
                is_line=True,
                confidence=row.confidence,
            )
        )
    return tuple(regions)
