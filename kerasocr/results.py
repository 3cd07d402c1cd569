"""The results of reading: a page, and the words, lines or form fields on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kerasocr.text import Unit

if TYPE_CHECKING:
    from kerasocr.formats import Options

Point = tuple[float, float]  # x, y in pixels of the upright image; y points down


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Place:
    """The entry of a gazetteer that a map label matches. Its position is in WGS 84 degrees."""

    id: str
    name: str
    latitude: float | None = None
    longitude: float | None = None


@dataclass(frozen=True)
class Item:
    """A word on a map, or a line on a page.

    `polygon` runs along one long edge in reading direction (the top of horizontal text, the right
    of a column) and back along the other, with as many points on each.
    """

    text: str
    confidence: float  # the probability that `text` is right
    polygon: tuple[Point, ...]
    character_confidences: tuple[float, ...] = ()
    alternatives: tuple[Alternative, ...] = ()  # the next best readings, if asked for
    group: int = 0  # the words of one map label share a group, and are adjacent in `items`
    vertical: bool = False  # a column of upright characters
    field: str | None = None  # the name of a form field
    kind: str | None = None  # a form field's type, such as "date" or "checkbox"
    options: tuple[str, ...] = ()  # the labels of a choice
    value: str | None = None  # a typed field in standard form, such as a date in ISO 8601
    place: Place | None = None  # the gazetteer's entry for the label that this word belongs to
    checked: bool = False  # a person has confirmed or corrected it


def label_text(group: Iterable[Item]) -> str:
    """The words of a label, with a name that was hyphenated at the end of a line rejoined.

    >>> label_text(Item(text, 1, ()) for text in ["Edger-", "ton", "Saint-", "Denis"])
    'Edgerton Saint-Denis'
    """
    text = ""
    for item in group:
        if text.endswith("-") and text[-2:-1].isalpha() and item.text[:1].isalpha():
            broken = item.text[0].islower() or (text.isupper() and item.text.isupper())
            text = text[: -1 if broken else None] + item.text
        else:
            text = f"{text} {item.text}" if text else item.text
    return text


@dataclass(frozen=True)
class Page:
    """The text of one image, in reading order."""

    image: str  # the path as given; empty for an image in memory
    width: int
    height: int
    items: tuple[Item, ...]
    unit: Unit = "word"
    number: int = 1  # of the page within its file
    source: object = field(default=None, repr=False, compare=False)  # for outputs with a picture
    rotation: int = 0  # degrees anticlockwise by which the image must turn to stand upright
    template: str | None = None  # the name of the form's template

    @property
    def groups(self) -> list[list[Item]]:
        """The items of each label or line."""
        groups: dict[int, list[Item]] = {}
        for item in self.items:
            groups.setdefault(item.group, []).append(item)
        return list(groups.values())

    @property
    def text(self) -> str:
        return "\n".join(label_text(group) for group in self.groups)

    def save(
        self, path: str | Path, format: str | None = None, **options: "Unpack[Options]"
    ) -> None:
        """Write the page in the named format, or in the one that the extension implies.

        The options are those of `formats.save`: `crs`, `per_label` and `base_url`.
        """
        from kerasocr import formats

        formats.save([self], path, format, **options)
