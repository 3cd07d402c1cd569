"""The items that a person has checked, as labels for training and scoring."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from kerasocr.collection.records import PageInfo
from kerasocr.collection.store import Collection
from kerasocr.formats import _scan
from kerasocr.forms.kinds import MARKS
from kerasocr.labels.records import Annotation, Label, LabelledPage, label_text


def checked_crops(folder: Path) -> Iterator[Label]:
    """A crop of each checked item. One that was marked as not text has an empty text.

    Check boxes and choices are left out, since their texts are not written in them.
    """
    with Collection(folder) as collection:
        for info in (info for info in collection.list_pages() if info.checked):
            collection.require_same_scan(info)
            page, name = info.empty_page(), _name(folder, info)
            crop = _scan.cropper(page, _scan.reload(page))
            for number, item in enumerate(collection.items(info.id).values(), 1):
                if item.checked and item.kind not in MARKS and (pixels := crop(item)) is not None:
                    png, place = cv2.imencode(".png", pixels)[1].tobytes(), f"{name}, item {number}"
                    yield Label(
                        png, label_text(item.text, place), place, f"{info.scan}#{info.number}"
                    )


def checked_pages(folder: Path) -> Iterator[LabelledPage]:
    """The sheets and pages on which every item is checked, from which a detector can learn."""
    with Collection(folder) as collection:
        for info in collection.list_pages():
            if not (0 < info.checked == info.items and isinstance(info.scan, Path)):
                continue
            collection.require_same_scan(info)
            items, name = collection.page(info.id).items, _name(folder, info)
            if all(item.field is None for item in items):
                regions = tuple(
                    Annotation(i.polygon, i.text, name, i.group, is_line=info.unit == "line")
                    for i in items
                )
                yield LabelledPage(info.scan, regions, name, (info.width, info.height), info.number)


def _name(folder: Path, page: PageInfo) -> str:
    return f"{folder}, {page.name}, page {page.number}"
