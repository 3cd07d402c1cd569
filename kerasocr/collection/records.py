"""What a collection's methods return."""

from pathlib import Path
from typing import NamedTuple

from kerasocr.errors import InputError
from kerasocr.labels.edits import Edit
from kerasocr.results import Item, Page, Point, label_text
from kerasocr.text import Unit


class Conflict(InputError):
    """An edit was refused, because the items that it changes are no longer as they were shown."""


class Summary(NamedTuple):
    sources: int
    pages: int
    items: int
    checked: int


class FieldInfo(NamedTuple):
    name: str
    items: int
    checked: int


class PageInfo(NamedTuple):
    """A page without its items."""

    id: int
    name: str  # of its file
    scan: Path | str  # an absolute path, or a URL
    image: str  # the scan's name in results
    number: int  # of the page within its file
    width: int
    height: int
    unit: Unit
    rotation: int
    template: str | None
    items: int
    checked: int

    def empty_page(self) -> Page:
        size, layout = (self.width, self.height), (self.rotation, self.template)
        return Page(self.image, *size, (), self.unit, self.number, self.scan, *layout)


class Located(NamedTuple):
    page: PageInfo
    id: str
    item: Item


class LoggedEdit(NamedTuple):
    page: int
    edit: Edit
    time: str  # in ISO 8601
    undone: bool


class Hit(NamedTuple):
    """A place where a query was found. Its score is 1 for whole words without an error."""

    page: PageInfo
    ids: tuple[str, ...]
    items: tuple[Item, ...]
    score: float

    @property
    def text(self) -> str:
        return label_text(self.items)

    @property
    def polygon(self) -> tuple[Point, ...]:
        """The item's outline, or the smallest rectangle round several, in reading direction."""
        if len(self.items) == 1:
            return self.items[0].polygon
        points = [complex(*point) for item in self.items for point in item.polygon]
        ahead = points[len(self.items[0].polygon) // 2 - 1] - points[0] or 1
        xs, ys = zip(*(((p / ahead).real, (p / ahead).imag) for p in points), strict=True)
        box = (min(xs), min(ys)), (max(xs), min(ys)), (max(xs), max(ys)), (min(xs), max(ys))
        corners = (complex(*corner) * ahead for corner in box)
        return tuple((round(corner.real, 1), round(corner.imag, 1)) for corner in corners)
