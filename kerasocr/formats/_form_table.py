"""The table of a stack of forms, with one row per form, as CSV and Excel workbooks show it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kerasocr.formats._values import probability
from kerasocr.results import Item, Page


class Cell(NamedTuple):
    content: str | float
    confidence: float | None = None  # of an answer; it is 1 once a person has checked it


@dataclass
class _Form:
    image: str
    number: int  # of its first page within the file
    template: str
    last_part: int  # which page of its template was seen last, or 0 for a form of one page
    answers: dict[str, Item] = field(default_factory=dict)


def form_table(pages: Iterable[Page]) -> Iterator[list[Cell]]:
    """Yield the headings, and then a row per form.

    A date is followed by a column with its ISO form. That cell is empty and has the confidence 0
    if the date has no such form. So are all the cells of a page that is missing.
    """
    forms = list(_forms(pages))
    by_template: dict[str, set[str]] = {}
    is_date: dict[str, bool] = {}
    for form in forms:
        for name, item in form.answers.items():
            by_template.setdefault(form.template, set()).add(name)
            is_date[name] = is_date.get(name, False) or item.kind == "date"
    columns = [(name, iso) for name in is_date for iso in (False, True)[: 1 + is_date[name]]]
    fixed = ["image", "page", "template"][: 2 + (len(by_template) > 1)]
    names = _headings([f"{name}_iso" if iso else name for name, iso in columns], fixed)
    yield list(map(Cell, [*fixed, *names, "confidence"]))

    for form in forms:
        cells, answers = [], []
        for name, iso in columns:
            if name in form.answers:
                item = form.answers[name]
                confidence = 1.0 if item.checked else probability(item.confidence)
                has_no_iso = iso and item.text and not item.value
                cells.append(
                    Cell(item.value or "" if iso else item.text, 0.0 if has_no_iso else confidence)
                )
            else:
                expected = form.answers and name in by_template[form.template]
                cells.append(Cell("", 0.0 if expected and form.last_part else None))
            answers += [] if iso else cells[-1:]
        lowest = min((c.confidence for c in answers if c.confidence is not None), default=None)
        source = [Cell(form.image), Cell(form.number), Cell(form.template)][: len(fixed)]
        yield [*source, *cells, Cell("" if lowest is None else lowest)]


def _forms(pages: Iterable[Page]) -> Iterator[_Form]:
    """Join the pages of one form. They follow each other in one file, or in a file each."""
    form = None
    for page in pages:
        template, _, suffix = (page.template or "").rpartition("#")
        template, part = (template, int(suffix)) if template and suffix.isdecimal() else ("", 0)
        continues = (
            form is not None
            and form.template == template
            and 0 < form.last_part < part
            and (form.image == page.image or form.number == page.number == 1)
        )
        if form is None or not continues:
            yield from [form] if form else []
            form = _Form(page.image, page.number, template or page.template or "", part)
        form.last_part = part
        form.answers.update((item.field, item) for item in page.items if item.field is not None)
    yield from [form] if form else []


def _headings(names: list[str], fixed: list[str]) -> Iterator[str]:
    """Put "field_" before a name that another column already has."""
    used = {*fixed, "confidence"}
    taken = used | {name.strip().casefold() for name in names}
    for heading in names:
        if heading.strip().casefold() in used:
            while heading.strip().casefold() in taken:
                heading = f"field_{heading}"
            taken.add(heading.strip().casefold())
        used.add(heading.strip())
        yield heading
