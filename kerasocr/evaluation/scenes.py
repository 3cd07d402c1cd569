"""Scores for whole sheets and pages."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence

import shapely
from rapidfuzz.distance import Levenshtein

from kerasocr.labels import Region
from kerasocr.metrics import Unit, fold
from kerasocr.results import Item

_FIND_IOU, _READ_IOU = 0.5, 0.3


def _shape(points: Sequence) -> shapely.Geometry:
    return shapely.Polygon(points if len(points) > 2 else None).buffer(0)


def count(truths: Sequence[Region], items: Sequence[Item], unit: Unit) -> Counter[str]:
    """The tallies of one image. Those of several can be added before `rates` takes them."""
    wanted = [truth for truth in truths if _counts(truth, unit)]
    targets = [_shape(truth.outline) for truth in wanted]
    ignored = shapely.union_all([_shape(t.outline) for t in truths if not _counts(t, unit)])
    items = [item for item in items if fold(item.text, unit)]
    shapes = [_shape(item.polygon) for item in items]
    overlaps = sorted(
        (-_iou(shapes[i], targets[j]), i, j)
        for i, j in (shapely.STRtree(targets).query(shapes).T.tolist() if shapes else ())
    )

    def match(
        least: float, agree: Callable[[int, int], bool] = lambda i, j: True
    ) -> dict[int, int]:
        pairs: dict[int, int] = {}
        for overlap, i, j in overlaps:
            if -overlap > least and i not in pairs and j not in pairs.values() and agree(i, j):
                pairs[i] = j
        return pairs

    def edits(i: int, j: int) -> int:
        return Levenshtein.distance(fold(items[i].text, unit), fold(wanted[j].text, unit))

    tally: Counter[str] = Counter(images=1, labels=len(truths))
    counted = {
        i for i, shape in enumerate(shapes) if shape.intersection(ignored).area < shape.area / 2
    }
    for name, pairs in {
        "find": match(_FIND_IOU),
        "read": match(_READ_IOU, lambda i, j: not edits(i, j)),
    }.items():
        tally[f"{name} hits"], tally[f"{name} total"] = (
            len(pairs),
            len(wanted) + len(counted | set(pairs)),
        )

    near = match(_READ_IOU)
    lengths = [len(fold(truth.text, unit)) for truth in wanted]
    tally["characters"] = sum(lengths)
    tally["edits"] = sum(lengths) + sum(edits(i, j) - lengths[j] for i, j in near.items())
    places = [near[i] for i in sorted(near)]
    tally["in order"] = int(places == sorted(places))

    true_links = _links([truth.group for truth in wanted])
    found = [
        (near.get(a), near.get(b))
        for a, b in _links([item.group for item in items])
        if {a, b} <= counted
    ]
    tally["link hits"], tally["link total"] = (
        len(true_links & set(found)),
        len(true_links) + len(found),
    )
    return tally


def _counts(truth: Region, unit: Unit) -> bool:
    """Otherwise, neither missing it nor finding it counts."""
    return not truth.ignored and bool(fold(truth.text, unit))


def _iou(a: shapely.Geometry, b: shapely.Geometry) -> float:
    shared = a.intersection(b).area
    return shared and shared / (a.area + b.area - shared)


def _links(groups: Sequence[int]) -> set[tuple[int, int]]:
    return {(i, i + 1) for i, (a, b) in enumerate(itertools.pairwise(groups)) if a == b}


def rates(tally: Counter[str], unit: Unit) -> dict[str, float]:
    def f(name: str) -> float:
        return 2 * tally[f"{name} hits"] / max(1, tally[f"{name} total"])

    if unit == "word":
        return {"find F": f("find"), "read F": f("read"), "link F": f("link")}
    return {
        "find F": f("find"),
        "ler": tally["edits"] / max(1, tally["characters"]),
        "in order": tally["in order"] / tally["images"],
    }
