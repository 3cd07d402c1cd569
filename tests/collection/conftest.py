import itertools

import pytest

from kerasocr import Page
from kerasocr.collection import Collection
from kerasocr.formats.jsonl import item_record
from kerasocr.labels.edits import Edit
from kerasocr.results import Item


@pytest.fixture
def word():
    """An item with a box of 10 by 20 pixels per letter."""
    groups = itertools.count()

    def word(text, x, y, confidence=0.5, **more):
        right = x + 10 * len(text)
        polygon = (x, y), (right, y), (right, y + 20), (x, y + 20)
        return Item(text, confidence, polygon, **{"group": next(groups)} | more)

    return word


@pytest.fixture
def collection(tmp_path):
    with Collection(tmp_path / "out", create=True) as collection:
        yield collection


@pytest.fixture
def add(collection, tmp_path):
    """Store a reading of one page, and return the page's id."""

    def add(*items, name="a.png", size=1000, unit="word"):
        collection.add(tmp_path / name, [Page(name, size, size, items, unit)])
        return collection.list_pages(name)[0].id

    return add


@pytest.fixture
def edit():
    """Make an edit as the browser does. `after` has changes to the `before` items, or new items."""
    ids = itertools.count()

    def edit(collection, page, before, after, **more):
        shown = {i.text: {"id": id, **item_record(i)} for id, i in collection.items(page).items()}
        old = [shown[text] for text in before]
        new = [
            {"id": f"new{next(ids)}", **item_record(change)}
            if isinstance(change, Item)
            else old[n] | change
            for n, change in enumerate(after)
        ]
        if "labels" in more:
            more["labels"] = [[shown[text]["id"] for text in label] for label in more["labels"]]
        return Edit.parse({"id": f"edit{next(ids)}", "before": old, "after": new, **more})

    return edit


@pytest.fixture
def change(collection, edit):
    """Make and store an edit, and return its id."""

    def change(page, before, after, **more):
        collection.edit(page, made := edit(collection, page, before, after, **more))
        return made.id

    return change
