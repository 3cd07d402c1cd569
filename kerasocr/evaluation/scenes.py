"""Scores for whole sheets and pages.

Each image gives a tally of counts. Tallies can be added, and `rates` turns one into scores.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import shapely
from rapidfuzz.distance import Levenshtein

from kerasocr.errors import InputError
from kerasocr.evaluation.report import Rows
from kerasocr.labels import Annotation, LabelledPage
from kerasocr.labels.shapes import Overlap, overlaps, shape
from kerasocr.results import Item, Page
from kerasocr.text import Unit, fold

_FIND_IOU, _READ_IOU = 0.5, 0.3


class _Found(NamedTuple):
    """An item that was read, or several words that are compared with one label."""

    text: str
    shape: shapely.Geometry
    group: int
    start: complex  # of the top edge
    end: complex


def score_scenes(
    scenes: Sequence[LabelledPage],
    read: Callable[[list[Path]], Iterable[list[Page]]],
    unit: Unit,
    fail: Callable[[InputError], None],
) -> Rows:
    """Return one row per image file. In one that cannot be opened, every label counts as missed."""
    files: dict[Path, list[LabelledPage]] = {}
    for scene in scenes:
        files.setdefault(scene.image, []).append(scene)
    tallies = {
        str(file): count_file(labelled, pages, unit, fail)
        for (file, labelled), pages in zip(files.items(), read(list(files)), strict=True)
    }
    tallies["all"] = sum(tallies.values(), Counter())
    return {row: (tally["labels"], rates(tally, unit)) for row, tally in tallies.items()}


def count_file(
    scenes: Sequence[LabelledPage],
    pages: Sequence[Page],
    unit: Unit,
    fail: Callable[[InputError], None],
) -> Counter[str]:
    """Tally the pages read from one file. Labels that fit no page go to `fail`, and are missed."""
    labelled: dict[int | None, list[tuple[LabelledPage, Sequence[Annotation]]]] = {}
    for scene in scenes:
        index, regions = None, scene.regions
        try:
            if pages:
                page = pages[number := scene.page_among(len(pages)) - 1]
                index, regions = number, tuple(scene.regions_on(page.width, page.height))
        except InputError as error:
            fail(error)
        labelled.setdefault(index, []).append((scene, regions))
    tally: Counter[str] = Counter()
    for index, parts in labelled.items():
        truths = [  # several files may label parts of one page, and their groups must stay apart
            replace(region, group=region.group * len(parts) + n)
            for n, (_, in_part) in enumerate(parts)
            for region in in_part
        ]
        items = () if index is None else pages[index].items
        tally += count(truths, items, unit, all(scene.boxes_only for scene, _ in parts))
    return tally


def count(
    truths: Sequence[Annotation], items: Sequence[Item], unit: Unit, boxes_only: bool = False
) -> Counter[str]:
    """Tally one image. With `boxes_only`, the items are compared by their bounding boxes."""
    found = [_found(item, boxes_only) for item in items]
    tally: Counter[str] = Counter(images=1, labels=len(truths))
    if unit == "word":
        phrases = [truth for truth in truths if " " in truth.text]
        lines = [truth for truth in phrases if truth.is_line]
        tally += _count_end_to_end(truths, _join_within(lines, found))
        found = _join_within(phrases, found)
    return tally + _count_loosely(truths, [f for f in found if fold(f.text, unit)], unit)


def rates(tally: Counter[str], unit: Unit) -> dict[str, float | None]:
    """Return the scores by name. A score is None if the labels give nothing to measure it by."""

    def f(name: str) -> float | None:
        total = tally[f"{name} total"]
        return 2 * tally[f"{name} hits"] / total if total else None

    if unit == "word":
        return {
            "find F": f("find"),
            "read F": f("read"),
            "link F": f("link") if tally["labelled links"] else None,
            "end-to-end F": f("end-to-end"),
        }
    return {
        "find F": f("find"),
        "ler": tally["edits"] / max(1, tally["characters"]),
        "in order": tally["in order"] / tally["images"],
    }


def _found(item: Item, as_box: bool) -> _Found:
    polygon = shape(item.polygon)
    start, end = (complex(*item.polygon[i]) for i in (0, len(item.polygon) // 2 - 1))
    return _Found(item.text, polygon.envelope if as_box else polygon, item.group, start, end)


def _join_within(phrases: Sequence[Annotation], found: Sequence[_Found]) -> list[_Found]:
    """Join the words that lie mostly within a label of several words, in reading direction."""
    areas = [shape(phrase.outline) for phrase in phrases]
    homes = {  # the largest overlap comes last, and so wins
        i: j
        for i, j, area, _ in sorted(overlaps([f.shape for f in found], areas), key=lambda o: o.area)
        if area > found[i].shape.area / 2
    }
    sets: dict[tuple[bool, int], list[_Found]] = {}
    for i, word in enumerate(found):
        sets.setdefault((i in homes, homes.get(i, i)), []).append(word)
    return [
        _join(words, areas[j], phrases[j].is_line) if inside else words[0]
        for (inside, j), words in sets.items()
    ]


def _join(words: Sequence[_Found], label: shapely.Geometry, is_line: bool) -> _Found:
    """The joined shape holds the words, and as much of the gaps as lies within the label.

    People draw the boxes of lines loosely, so the words within one take up all of it.
    """
    ahead = sum(word.end - word.start for word in words) or 1
    if len({word.group for word in words}) > 1:  # one group is in order already, even if stacked
        words = sorted(words, key=lambda word: (word.start / ahead).real)
    union = shapely.union_all([word.shape for word in words])
    return words[0]._replace(
        text=" ".join(word.text for word in words),
        shape=union.union(label if is_line else union.convex_hull.intersection(label).buffer(0)),
    )


def _match(candidates: Iterable[Overlap], least_iou: float) -> dict[int, int]:
    """Pair shapes one to one, taking the highest intersection over union first."""
    pairs: dict[int, int] = {}
    taken = set()
    for i, j, _, iou in sorted(candidates, key=lambda o: (-o.iou, o.first, o.second)):
        if iou > least_iou and i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return pairs


def _count_end_to_end(truths: Sequence[Annotation], found: Sequence[_Found]) -> Counter[str]:
    """Follow the MapText competition: pair by overlap alone, and then require the exact text."""
    pairs = _match(
        overlaps([f.shape for f in found], [shape(t.outline) for t in truths]), _FIND_IOU
    )
    counted = {i: j for i, j in pairs.items() if not truths[j].ignored}
    excused = len(pairs) - len(counted)
    return Counter(
        {
            "end-to-end hits": sum(found[i].text == truths[j].text for i, j in counted.items()),
            "end-to-end total": sum(not t.ignored for t in truths) + len(found) - excused,
        }
    )


def _count_loosely(
    truths: Sequence[Annotation], found: Sequence[_Found], unit: Unit
) -> Counter[str]:
    """Compare folded texts, and excuse whatever lies mostly within labels that do not count."""
    wanted = [truth for truth in truths if _counts(truth, unit)]
    ignored = shapely.union_all([shape(t.outline) for t in truths if not _counts(t, unit)])
    counted = {
        i for i, f in enumerate(found) if f.shape.intersection(ignored).area < f.shape.area / 2
    }
    candidates = list(overlaps([f.shape for f in found], [shape(t.outline) for t in wanted]))

    def edits(i: int, j: int) -> int:
        return Levenshtein.distance(fold(found[i].text, unit), fold(wanted[j].text, unit))

    tally: Counter[str] = Counter()
    right = (overlap for overlap in candidates if not edits(overlap.first, overlap.second))
    for name, pairs in (
        ("find", _match(candidates, _FIND_IOU)),
        ("read", _match(right, _READ_IOU)),
    ):
        tally[f"{name} hits"] = len(pairs)
        tally[f"{name} total"] = len(wanted) + len(counted | set(pairs))

    near = _match(candidates, _READ_IOU)
    lengths = [len(fold(truth.text, unit)) for truth in wanted]
    tally["characters"] = sum(lengths)
    tally["edits"] = sum(lengths) + sum(edits(i, j) - lengths[j] for i, j in near.items())
    places = [near[i] for i in sorted(near)]
    tally["in order"] = int(places == sorted(places))

    true_links = _links([truth.group for truth in wanted])
    links = [
        (near.get(a), near.get(b)) for a, b in _links([f.group for f in found]) if {a, b} <= counted
    ]
    tally["labelled links"] = len(true_links)
    tally["link hits"] = len(true_links & set(links))
    tally["link total"] = len(true_links) + len(links)
    return tally


def _counts(truth: Annotation, unit: Unit) -> bool:
    """Tell whether a label is scored. If not, neither missing it nor finding it counts."""
    return not truth.ignored and bool(fold(truth.text, unit))


def _links(groups: Sequence[int]) -> set[tuple[int, int]]:
    return {(i, i + 1) for i, (a, b) in enumerate(itertools.pairwise(groups)) if a == b}
