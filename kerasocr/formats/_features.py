"""The words or labels of a page as the features of a table, for CSV and GeoJSON."""

import logging
from collections.abc import Iterator, Sequence
from math import isnan
from statistics import fmean
from typing import NamedTuple

from kerasocr.errors import InputError
from kerasocr.formats._values import box, label, probability
from kerasocr.results import Item, Page, Point

COLUMNS = (
    *("image", "page", "text", "confidence", "label", "left", "top", "right", "bottom"),
    *("x", "y", "longitude", "latitude", "place_id", "place_name", "checked", "value"),
)


class Feature(NamedTuple):
    """One item, or all the items of one label."""

    items: Sequence[Item]
    text: str
    label: str

    @property
    def confidence(self) -> float:
        return probability(min(item.confidence for item in self.items))

    @property
    def checked(self) -> bool:
        return all(item.checked for item in self.items)

    @property
    def centre(self) -> Point:
        """The mean of the items' own centres, in pixels."""
        x, y = (fmean(fmean(p[axis] for p in i.polygon) for i in self.items) for axis in (0, 1))
        return round(x, 1), round(y, 1)

    @property
    def details(self) -> dict[str, str]:
        """The gazetteer's entry and the value of a typed field, where there are any."""
        place = next((item.place for item in self.items if item.place), None)
        found = {"place_id": place.id, "place_name": place.name} if place else {}
        return found if self.items[0].value is None else found | {"value": self.items[0].value}


def features(page: Page, per_label: bool | None) -> list[Feature]:
    found: list[Feature] = []
    for group in page.groups:
        text = label(group)
        words = (Feature([item], item.text, text) for item in group)
        found += [Feature(group, text, text)] if per_label else words
    return found


def rows(
    page: Page, crs: str | None = None, per_label: bool | None = None
) -> Iterator[Sequence[str | float]]:
    """Yield the cells under `COLUMNS` for each feature."""
    found = features(page, per_label)
    centres = [feature.centre for feature in found]
    places = _positions(page, centres, crs) or [()] * len(found)
    for feature, centre, place in zip(found, centres, places, strict=True):
        details = feature.details
        yield (
            *(page.image, page.number, feature.text, feature.confidence, feature.label),
            *(*box(feature.items, page), *centre, *(place or ("", ""))),
            *(details.get("place_id", ""), details.get("place_name", "")),
            *(int(feature.checked), details.get("value", "")),
        )


def _positions(page: Page, centres: list[Point], crs: str | None) -> list[Sequence[float]]:
    """A table is of use without longitudes and latitudes, so a fault in them is only a warning."""
    is_crop = len(page.items) == 1 and box(page.items, page) == (0, 0, page.width, page.height)
    if not centres or is_crop:  # looking for georeferencing takes longer than reading a crop
        return []
    from kerasocr.images.georeference import positions

    try:
        places = positions(page, centres, crs)
    except InputError as error:
        logging.getLogger("kerasocr").warning(f"{error} (its longitudes and latitudes stay empty)")
        return []
    return [] if places is None else [() if isnan(p[0]) else p for p in places.tolist()]
