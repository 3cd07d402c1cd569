"""Dropping labels that are given twice.

A duplicate would count twice in a score, and could land both in the training data and in the
validation data.
"""

import filecmp
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.labels.records import Annotation, Label, LabelledPage

_SAME_PLACE = 0.5  # the share of the smaller outline that lies within the other
_SAME_OUTLINE = 0.8  # intersection over union


def distinct(found: Iterable[Label | LabelledPage]) -> list[Label | LabelledPage]:
    """Keep the first label of each crop, and of each place on a page.

    Raise InputError if two labels of the same crop or outline have different texts.
    """
    kept: dict[object, Label | LabelledPage] = {}
    namesakes: dict[str, list[Path]] = {}
    pages: dict[Path, list[LabelledPage]] = {}
    count_pages = cache(images.count_pages)
    for number, part in enumerate(found):
        if isinstance(part, Label):
            key = part.image.resolve() if isinstance(part.image, Path) else part.image
            kept[key] = _one_of(kept.get(key), part)
            continue
        scene = replace(part, image=_original(part.image, namesakes))
        earlier = [
            s for s in pages.setdefault(scene.image, []) if _same_page(s, scene, count_pages)
        ]
        for other in earlier:
            scene = _without(scene, other)
        if scene.regions or not earlier:
            pages[scene.image].append(scene)
            kept[number] = scene
    return list(kept.values())


def _one_of(old: Label | LabelledPage | None, new: Label) -> Label:
    """An empty text gives way to another, since it may just not have been typed yet."""
    if not isinstance(old, Label) or _is_untyped(old):
        return new
    if not _is_untyped(new):
        _require_same_text(old, new)
    return old


def _is_untyped(label: Label) -> bool:
    return not label.text and isinstance(label.image, Path)


def _require_same_text(old: Label | Annotation, new: Label | Annotation) -> None:
    if old.text != new.text:
        raise InputError(
            f'{new.name}: reads "{new.text}", but {old.name} reads "{old.text}" '
            "for the same image; keep one"
        )


def _original(image: Path, namesakes: dict[str, list[Path]]) -> Path:
    """Return the first path met for this image. Each export of a page has its own copy of it."""
    known = namesakes.setdefault(image.resolve().name, [])
    for other in known:
        with suppress(OSError):  # a missing image is reported when it is read
            if other == image or filecmp.cmp(other, image, shallow=False):
                return other
    known.append(image)
    return image


def _same_page(a: LabelledPage, b: LabelledPage, count_pages: Callable[[Path], int]) -> bool:
    """Exports number their pages even where each page has an image file of its own."""
    try:
        return a.page == b.page or count_pages(a.image) == 1
    except InputError:
        return False


def _without(scene: LabelledPage, earlier: LabelledPage) -> LabelledPage:
    """Remove the regions whose places the earlier scene already labels."""
    from kerasocr.labels.shapes import overlaps, shape

    scale = scene.size[0] / earlier.size[0] if scene.size and earlier.size else 1
    old = [shape([(x * scale, y * scale) for x, y in r.outline]) for r in earlier.regions]
    new = [shape(region.outline) for region in scene.regions]
    repeated = {i for i, polygon in enumerate(new) if polygon.is_empty}
    best: dict[int, tuple[float, int]] = {}
    for i, j, area, iou in overlaps(new, old):
        adds_text = earlier.regions[j].ignored and not scene.regions[i].ignored
        if area > _SAME_PLACE * min(new[i].area, old[j].area) and not adds_text:
            repeated.add(i)
            best[i] = max(best.get(i, (0, j)), (iou, j))
    for i, (iou, j) in best.items():
        one, other = earlier.regions[j], scene.regions[i]
        same_length = len(one.text.split()) == len(other.text.split())  # not a line and its word
        if iou > _SAME_OUTLINE and same_length and not other.ignored:
            _require_same_text(one, other)
    return replace(
        scene, regions=tuple(r for i, r in enumerate(scene.regions) if i not in repeated)
    )
