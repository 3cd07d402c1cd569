"""Matching the labels of a sheet with the places of a gazetteer."""

import math
import statistics
from collections.abc import Sequence

from kerasocr.gazetteer.index import Area, Gazetteer
from kerasocr.results import Place

Position = Sequence[float]  # longitude and latitude

_MIN_LETTERS = 3  # shorter labels match by chance
_MIN_ANCHORS = 3  # unambiguous names that tell where a sheet without georeferencing lies
_SPREAD = 4  # such a name is ignored beyond this multiple of their median distance from the middle


def match_labels(
    gazetteer: Gazetteer,
    labels: Sequence[str],
    positions: Sequence[Position] | None = None,
    area: Area | None = None,
) -> list[Place | None]:
    """The place for each label, or None if it has none or could be one of several.

    `positions` and `area` say where the labels and their sheet lie, if it is georeferenced.
    Otherwise, the names that only one place bears tell roughly where it lies.
    """
    rivals = [
        gazetteer.places(label) if sum(map(str.isalpha, label)) >= _MIN_LETTERS else []
        for label in labels
    ]
    if positions is None or area is None:
        area = _likely_area([places[0] for places in rivals if len(places) == 1])
        return [_only(_within(places, area)) for places in rivals]
    return [
        _nearest(_within(places, area), position)
        for places, position in zip(rivals, positions, strict=True)
    ]


def _position(place: Place) -> Position | None:
    if place.latitude is None or place.longitude is None:
        return None
    return place.longitude, place.latitude


def _within(places: list[Place], area: Area | None) -> list[Place]:
    return [p for p in places if not (area and (at := _position(p))) or area.holds(at[1], at[0])]


def _only(places: list[Place]) -> Place | None:
    return places[0] if len(places) == 1 else None


def _nearest(places: list[Place], position: Position) -> Place | None:
    located = {place: at for place in places if (at := _position(place))}
    if not located or math.isnan(position[0]):  # a label in the margin has no position
        return _only(places)
    return min(located, key=lambda place: _distance(located[place], position))


def _likely_area(anchors: list[Place]) -> Area | None:
    positions = [at for place in dict.fromkeys(anchors) if (at := _position(place))]
    if len(positions) < _MIN_ANCHORS:
        return None
    middle = [statistics.median(values) for values in zip(*positions, strict=True)]
    reach = _SPREAD * statistics.median(_distance(at, middle) for at in positions)
    return Area.around([at for at in positions if _distance(at, middle) <= reach])


def _distance(a: Position, b: Position) -> float:
    """Return a rough distance in degrees of latitude, good enough to tell near from far."""
    across = math.remainder(a[0] - b[0], 360) * math.cos(math.radians((a[1] + b[1]) / 2))
    return math.hypot(across, a[1] - b[1])
