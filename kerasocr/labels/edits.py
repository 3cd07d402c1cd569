"""A person's edits to a reading, and how they are applied.

Every edit has one shape: some items, as the person saw them, are replaced by others. That covers
correcting, confirming, rejecting, adding, moving, splitting, joining, linking and unlinking.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from typing import Any

from kerasocr.errors import InputError
from kerasocr.labels.records import Outline, label_text, outline
from kerasocr.results import Item, Page

Items = dict[str, Item]  # by id, in reading order


@dataclass(frozen=True)
class Word:
    """An item as an edit states it. An empty text means that there is no text in this place."""

    id: str
    text: str
    polygon: Outline
    checked: bool = True
    vertical: bool | None = None  # None keeps the value of the item that it replaces
    field: str | None = None
    confidence: float | None = None  # of the model, if it read a word that a person drew


@dataclass(frozen=True)
class Edit:
    """The replacement of the items `before` by the items `after`, on one page."""

    id: str
    action: str  # a name for the history, such as "split"
    before: tuple[Word, ...]
    after: tuple[Word, ...]
    labels: tuple[tuple[str, ...], ...] = ()  # each becomes a label of exactly these items
    width: int | None = None  # of the image that the outlines refer to
    height: int | None = None
    reading: str | None = None  # the `fingerprint` of the reading that was edited

    @classmethod
    def parse(cls, record: Any) -> "Edit":
        """Read an edit from its JSON object."""
        try:
            edit = cls(
                _string(record["id"]),
                _string(record.get("action", "edit")),
                tuple(map(_word, record["before"])),
                tuple(map(_word, record["after"])),
                tuple(tuple(map(_string, label)) for label in record.get("labels") or ()),
                record.get("width") and int(record["width"]),
                record.get("height") and int(record["height"]),
                record.get("reading") and _string(record["reading"]),
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"not an edit ({error!r})") from None
        if len({word.id for word in edit.after}) < len(edit.after):
            raise InputError("not an edit (two items have the same id)")
        return edit

    def scale(self, width: int, height: int) -> float | None:
        """The `scale_between` its own scan and one of this size."""
        return scale_between((self.width or width, self.height or height), (width, height))

    def record(self) -> dict[str, Any]:
        """The edit as a JSON object."""
        return asdict(self)


def identify(items: Iterable[Item]) -> Items:
    """Give each item an id, which depends only on its outline."""
    named: Items = {}
    for item in items:
        id = place_id(item.polygon)
        named[f"{id}-{len(named)}" if id in named else id] = item
    return named


def place_id(polygon: Outline) -> str:
    return digest([(round(x * 10), round(y * 10)) for x, y in polygon])


def fingerprint(ids: Iterable[str]) -> str:
    """A digest of the ids of a reading. It changes if a new one finds text in other places."""
    return digest(list(ids))


def scale_between(old: tuple[int, int], new: tuple[int, int]) -> float | None:
    """The factor from one size of a scan to another, or None if it was cut to another shape."""
    across, down = new[0] / old[0], new[1] / old[1]
    return across if abs(across / down - 1) <= 0.01 else None


def replay(reading: Items, edits: Sequence[Edit], width: int, height: int) -> Items:
    """Apply edits, in order, to the model's reading of a page of the given size.

    An edit that was made on another reading of the page is matched to this one by place.
    """
    if not edits:
        return reading
    items, unedited, current = dict(reading), dict(reading), fingerprint(reading)
    for edit in edits:
        edit = _resized(edit, width, height)
        replaced = _replaced(items, unedited, edit, edit.reading not in (None, current))
        if edit.labels or [word.text for word in edit.after] != [items[i].text for i in replaced]:
            _forget_places(items, replaced)
        if replaced == [word.id for word in edit.after] and not edit.labels:
            items |= {word.id: _updated(items[word.id], word) for word in edit.after}
        else:
            items = _rearranged(items, edit, replaced)
        for id in replaced:
            unedited.pop(id, None)
    return items


def published(page: Page, items: Iterable[Item]) -> Page:
    """The page with these items, less those that a person marked as not text.

    A form's field stays as a blank. Checked items have confidence 1.
    """
    kept = (item for item in items if item.text or item.field is not None or not item.checked)
    return replace(page, items=tuple(replace(i, confidence=1.0) if i.checked else i for i in kept))


def _replaced(items: Items, unedited: Items, edit: Edit, reread: bool) -> list[str]:
    """The ids of the items that the edit replaces, in reading order.

    An item is found by its id, by its outline, by its form field, or by its place.
    """
    ids = {word.id for word in (*edit.before, *edit.after)}
    if lost := [word for word in edit.before if word.id not in items]:
        outlines = {item.polygon: id for id, item in items.items()}
        ids |= {outlines[word.polygon] for word in lost if word.polygon in outlines}
        lost = [word for word in lost if word.polygon not in outlines]
        fields = {word.field for word in lost if word.field is not None}
        ids |= {id for id, item in unedited.items() if item.field in fields}
    words = [*lost, *edit.after] if reread else lost
    if places := {word.polygon for word in words if word.field is None}:
        from kerasocr.labels.shapes import covered

        ids |= covered(unedited, places)
    present = [id for id in ids if id in items]
    return present if len(present) < 2 else [id for id in items if id in ids]


def _forget_places(items: Items, changed: Sequence[str]) -> None:
    """Remove the gazetteer's entry from labels whose text changes."""
    if groups := {items[id].group for id in changed if items[id].place}:
        items |= {id: replace(i, place=None) for id, i in items.items() if i.group in groups}


def _rearranged(items: Items, edit: Edit, replaced: Sequence[str]) -> Items:
    """Put each new item where the one that it replaces stood, and into that one's label."""
    free_group = max((item.group for item in items.values()), default=-1) + 1
    anchor = next(iter(replaced), None)
    if edit.after and not replaced:
        anchor = _predecessor(items, edit.after[0].polygon)
    inserted: dict[str | None, Items] = {}
    for word in edit.after:
        anchor = word.id if word.id in items else anchor
        old = items[anchor] if anchor and replaced else Item("", 1.0, (), group=free_group)
        inserted.setdefault(anchor, {})[word.id] = _updated(old, word)
    result = inserted.get(None, {})
    for id, item in items.items():
        if id not in replaced:
            result[id] = item
        if id in inserted:
            result |= inserted[id]
    for group, label in enumerate(edit.labels, free_group + 1):
        result = _linked(result, label, group)
    return _in_label_order(result)


def _predecessor(items: Items, polygon: Outline) -> str | None:
    """The item that a new outline follows: the nearest before it in its row, or else above it."""
    points = [complex(*point) for point in polygon]
    ahead = points[len(points) // 2 - 1] - points[0] or 1

    def turned(outline: Outline) -> list[complex]:
        """Its points, measured along the new outline (real) and down from its top (imaginary)."""
        return [(complex(*point) - points[0]) / ahead for point in outline]

    places = {id: turned(item.polygon) for id, item in items.items() if item.polygon}
    middles = {id: sum(place) / len(place) for id, place in places.items()}
    rows = [point.imag for point in turned(polygon)]
    beside = [id for id, m in middles.items() if min(rows) <= m.imag <= max(rows) and m.real < 0.5]
    above = [id for id, middle in middles.items() if middle.imag < min(rows)]
    return min(beside or above, key=lambda id: min(map(abs, places[id])), default=None)


def _updated(old: Item, word: Word) -> Item:
    if word.text != old.text:
        old = replace(old, text=word.text, character_confidences=(), alternatives=(), value=None)
    return replace(
        old,
        polygon=word.polygon,
        checked=word.checked,
        vertical=old.vertical if word.vertical is None else word.vertical,
        field=word.field or old.field,
        confidence=old.confidence if word.confidence is None else word.confidence,
    )


def _linked(items: Items, label: Sequence[str], group: int) -> Items:
    """Gather the items of a label where the first of them stands."""
    members = {id: replace(items[id], group=group) for id in label if id in items}
    result: Items = {}
    for id, item in items.items():
        result |= members if id in members else {id: item}
    return result


def _in_label_order(items: Items) -> Items:
    """Put the items of each label side by side."""
    labels: dict[int, Items] = {}
    for id, item in items.items():
        labels.setdefault(item.group, {})[id] = item
    return {id: item for label in labels.values() for id, item in label.items()}


def _resized(edit: Edit, width: int, height: int) -> Edit:
    """Scale an edit to a scan that has been replaced by a larger or smaller one."""
    scale = edit.scale(width, height)
    if scale is None or scale == 1:
        return edit

    def scaled(word: Word) -> Word:
        polygon = tuple((round(x * scale, 1), round(y * scale, 1)) for x, y in word.polygon)
        return replace(word, polygon=polygon)

    before, after = (tuple(map(scaled, words)) for words in (edit.before, edit.after))
    return replace(edit, before=before, after=after)


def _word(record: dict[str, Any]) -> Word:
    polygon = tuple((round(x, 1), round(y, 1)) for x, y in outline(record["polygon"]))
    if len(polygon) < 4 or len(polygon) % 2:
        raise ValueError("an outline has an even number of points, and at least four")
    text = " ".join(record["text"].split())
    label_text(text, "the edit")  # refuses garbled text
    vertical, field, confidence = map(record.get, ("vertical", "field", "confidence"))
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError("a confidence lies between 0 and 1")
    return Word(
        _string(record["id"]),
        text,
        polygon,
        bool(record.get("checked", True)),
        None if vertical is None else bool(vertical),
        field and _string(field),
        confidence,
    )


def _string(value: str) -> str:
    """Raise an error for any other type, and for a string that cannot be stored."""
    return value.encode().decode()


def digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=6).hexdigest()
