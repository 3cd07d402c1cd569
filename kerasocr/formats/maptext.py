"""The submission format of the ICDAR MapText competition.

The official evaluator pairs a result with its ground truth only if both give the image exactly
the same name, and it refuses any key beside "image" and "groups" for an image.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from kerasocr.formats._values import json_array, path_from, vertices
from kerasocr.results import Page

_COMPETITION_SET = re.compile(r"(rumsey|ign|twh)\w*/(train|val|test)")


def render(pages: Iterable[Page], folder: Path | None) -> Iterator[str]:
    """`folder` is where the file will be saved, if that is known."""
    pages = list(pages)
    outside = [_absolute(page.image).parent for page in pages if _is_outside(page.image)]
    common = [*outside[:1], *(outside[0].parents if outside else ())]
    common = [parent for parent in common if all(f.is_relative_to(parent) for f in outside)]
    return json_array(_record(page, common[0] if common else None, folder) for page in pages)


def _record(page: Page, common: Path | None, folder: Path | None) -> dict[str, object]:
    groups: list[list[dict[str, Any]]] = [
        [{"vertices": vertices(item), "text": item.text} for item in group] for group in page.groups
    ]
    if not page.image:
        return {"image": "", "groups": groups}
    image, root = _absolute(page.image), _root(page.image, common)
    if groups and (way := path_from(folder, root)) != ".":
        groups[0][0]["image_folder"] = way  # the evaluator ignores unknown keys of a word
    suffix = f"#{page.number}" if page.number > 1 else ""
    return {"image": image.relative_to(_absolute(root)).as_posix() + suffix, "groups": groups}


def _root(image: str, common: Path | None) -> Path:
    """Return the folder from which the ground truth most likely names this image."""
    parent = _absolute(image).parent
    if _COMPETITION_SET.fullmatch("/".join(parent.parts[-2:])):
        return parent.parents[1]
    return (common or parent) if _is_outside(image) else Path()


def _is_outside(image: str) -> bool:
    """Tell whether a path is absolute or leads out of the current folder."""
    return bool(Path(image).anchor) or os.pardir in Path(image).parts


def _absolute(path: str | Path) -> Path:
    return Path(os.path.normpath(Path(path).absolute()))  # resolve() would rename a linked file
