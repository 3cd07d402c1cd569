"""Relating a page to a gazetteer: where its sheet lies, and which place each label names."""

from dataclasses import replace

import numpy as np

from kerasocr.gazetteer import Area, Gazetteer, match_labels
from kerasocr.results import Page, label_text

_SAMPLES = 9  # along each side of a sheet; its corners alone may lie outside its georeferencing


def area_of(page: Page, crs: str | None) -> Area | None:
    """The sheet's surroundings, or None if it is not georeferenced."""
    from kerasocr.images.georeference import positions

    xs, ys = (np.linspace(0, side, _SAMPLES) for side in (page.width, page.height))
    found = positions(page, np.array([(x, y) for x in xs for y in ys]), crs)
    known = [] if found is None else found[np.isfinite(found).all(axis=1)].tolist()
    return Area.around(known) if known else None


def with_places(page: Page, gazetteer: Gazetteer, area: Area | None, crs: str | None) -> Page:
    """The page, with `place` set on the words of each label that the gazetteer holds."""
    from kerasocr.images.georeference import positions

    groups, located = page.groups, None
    if area and groups:
        found = positions(
            page, np.array([np.mean(group[0].polygon, axis=0) for group in groups]), crs
        )
        located = None if found is None else found.tolist()
    places = match_labels(gazetteer, list(map(label_text, groups)), located, area)
    by_group = {group[0].group: place for group, place in zip(groups, places, strict=True)}
    return replace(page, items=tuple(replace(i, place=by_group[i.group]) for i in page.items))
