"""Reading a scan as a form."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.forms import marks, postal
from kerasocr.forms.align import Blank, match
from kerasocr.forms.decode import MISFIT_CONFIDENCE, Ranking
from kerasocr.forms.ink import find_writing
from kerasocr.forms.kinds import ERAS, MARKS, standard_value
from kerasocr.forms.sheet import AlignedSheet, PlainSheet, Sheet
from kerasocr.forms.template import Box, Field, Template, load_template
from kerasocr.forms.text_field import TextField
from kerasocr.images.polarity import positive_page
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import Grey
from kerasocr.results import Item
from kerasocr.text import Unit

Find = Callable[[Grey, Recogniser], list[Item]]

_MARGIN = 0.4  # line heights round a field, into which its writing may run
_WRITTEN_OVER = 0.5  # the highest confidence of a field that is filled in on the blank
_WHOLE = 0.97  # a field is cut off if the scan shows less of it than this


class Form(NamedTuple):
    template: str  # the name of the template that the scan matched
    items: list[Item]


class FormReader:
    """Matches each scan to one of some templates, and reads its fields. Threads may share one.

    `recogniser` makes a recogniser. `find` returns the words or lines of an image, read with a
    given recogniser.
    """

    def __init__(
        self,
        templates: Sequence[str | Path],
        recogniser: Callable[[], Recogniser],
        find: Find,
        unit: Unit,
    ) -> None:
        self._pages: list[_PageReader] = []
        shared = recogniser()
        for path in templates:
            for template in load_template(path):
                if any(page.template.name == template.name for page in self._pages):
                    raise InputError(f"{path}: another template has this name; rename one of them")
                try:
                    self._pages.append(_PageReader(template, shared, find, unit))
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
        for page in self._pages:
            if page.blank is None and len(self._pages) > 1:
                raise InputError(
                    f'the template {page.template.name} needs an "image" of its blank form, '
                    "by which its scans are told from the others"
                )

    def fits(self, width: int, height: int) -> bool:
        """Whether a template was drawn on pixels of this shape, which then need no stretching."""
        sizes = (page.size or (width, height) for page in self._pages)
        return any(math.isclose(w / h, width / height, rel_tol=0.1) for w, h in sizes)

    def read(self, image: Grey) -> Form:
        """Read one page, or raise `NoMatch` if it is none of the forms."""
        image, page = positive_page(image), self._pages[0]
        if page.blank is None:
            return page.read(PlainSheet(page.template, image))
        by_blank = {page.blank: page for page in self._pages if page.blank}
        overlay = match(list(by_blank), image)
        return by_blank[overlay.blank].read(AlignedSheet(overlay))


class _PageReader:
    """Reads the fields of one page of one template."""

    def __init__(self, template: Template, recogniser: Recogniser, find: Find, unit: Unit) -> None:
        self.template, self._n_best = template, recogniser.n_best
        self.size, self.blank = template.size, None
        if template.image:
            try:
                picture = positive_page(images.load(template.image, template.image_page))
            except InputError as error:
                raise InputError(f'"image": {error}') from None
            self.size, self.blank = picture.shape[::-1], Blank(picture)
        for field in template.fields if self.size else ():
            _check_on_page(field, self.size or ())
        self._written = self._written_fields()
        quick, separator = replace(recogniser, fast=True), " " if unit == "word" else ""
        self._texts = {
            field.name: TextField(field, recogniser, lambda image: find(image, quick), separator)
            for field in template.fields
            if field.kind not in MARKS
        }
        self._boxes = [box for field in template.fields for box in _options(field).values()]

    def _written_fields(self) -> set[str]:
        """The fields that are filled in on the blank, where that writing would hide the new."""
        if (blank := self.blank) is None:
            return set()
        texts = (field for field in self.template.fields if field.kind not in MARKS)
        names = [f.name for f in texts if blank.count_handwriting(blank.scaled(f.box))]
        if names:
            logging.getLogger("kerasocr").warning(
                f'{self.template.image}: the field "{names[0]}" seems to be filled in on this '
                "blank form, so readings of such fields are marked as doubtful"
            )
        return set(names)

    def read(self, sheet: Sheet) -> Form:
        items: dict[str, Item] = {}
        rankings: dict[str, Ranking] = {}
        trust: dict[str, float] = {}  # the highest confidence that each field deserves
        for field in self.template.fields:
            name = field.name
            trust[name] = _trust(sheet.shown(field.box))
            if field.kind in MARKS:
                items[name] = self._read_marks(sheet, field) if trust[name] else Item("", 0, ())
            else:
                patch = sheet.patch(field.box, _MARGIN)
                writing, items[name] = find_writing(patch), Item("", 1.0, ())
                trust[name] = min(trust[name], writing.trust)
                if writing.mask.any():
                    blank = sheet.blank(field.box, _MARGIN)
                    rankings[name] = self._texts[name].read(patch, writing, blank)
                    items[name] = rankings[name].item(self._n_best)
            if name in self._written:
                trust[name] = min(trust[name], _WRITTEN_OVER)
        self._read_together(items, rankings)

        placed = [
            replace(
                item := items[field.name],
                confidence=min(item.confidence, trust[field.name]),
                polygon=tuple(map(tuple, sheet.outline(field.box).astype(float).round(1).tolist())),
                group=group,
                field=field.name,
                kind=field.kind,
                options=tuple(field.options),
                value=standard_value(field.kind, item.text),
            )
            for group, field in enumerate(self.template.fields)
        ]
        return Form(self.template.name, placed)

    def _read_together(self, items: dict[str, Item], rankings: dict[str, Ranking]) -> None:
        """Update dates with their eras, and postal codes and addresses with each other."""
        fields = self.template.fields
        for field in (field for field in fields if field.name in rankings):
            if field.era:
                era = items.get(field.era, Item(field.era, 1.0, ()))
                items[field.name] = _with_era(items[field.name], era)
            if field.kind == "postal_code":
                items[field.name] = postal.listed(items[field.name])
                if (address := _address_of(field, fields)) in rankings:
                    pair = rankings[field.name], rankings[address]
                    items[field.name], items[address] = postal.cross_check(*pair, self._n_best)

    def _read_marks(self, sheet: Sheet, field: Field) -> Item:
        chances = {label: self._selection(sheet, box) for label, box in _options(field).items()}
        confidence = math.prod(max(chance, 1 - chance) for chance in chances.values())
        text = ",".join(label for label, chance in chances.items() if chance > 0.5)
        return Item(text or ("false" if field.kind == "checkbox" else ""), confidence, ())

    def _selection(self, sheet: Sheet, box: Box) -> float:
        patch = sheet.patch(box, marks.REACH)
        left, top, *_ = sheet.scaled(box)
        origin = left - patch.box[1].start, top - patch.box[0].start, 0, 0
        reach = 4 * max(box[2:])
        near = [other for other in self._boxes if math.dist(other[:2], box[:2]) < reach]
        own, *others = (
            tuple(np.subtract(sheet.scaled(each), origin).tolist())
            for each in [box, *(other for other in near if other != box)]
        )
        return marks.selection(patch, own, others)


def _check_on_page(field: Field, size: Sequence[float]) -> None:
    """Refuse a box that is mostly off the page, and warn of one that is partly so."""
    beyond = max((np.add(field.box[:2], field.box[2:]) - size) / field.box[2:])
    page = "the page of {:g} by {:g}; a box is [left, top, width, height]".format(*size)
    if beyond > 0.5:
        raise InputError(f'field "{field.name}": "box" lies outside {page}')
    if beyond > 1 - _WHOLE:
        logging.getLogger("kerasocr").warning(f'field "{field.name}": "box" reaches beyond {page}')


def _options(field: Field) -> dict[str, Box]:
    return {"true": field.box} if field.kind == "checkbox" else dict(field.options)


def _trust(shown: float) -> float:
    """The highest confidence of a field of which the scan shows this share."""
    return 1.0 if shown >= _WHOLE else 0.0 if shown < 0.25 else shown / 2


def _address_of(code: Field, fields: Sequence[Field]) -> str:
    """The address that a postal code names, or else the page's only one."""
    codes, addresses = ([f.name for f in fields if f.kind == k] for k in ("postal_code", "address"))
    return code.address or (addresses[0] if len(codes) == len(addresses) == 1 else "")


def _with_era(date: Item, era: Item) -> Item:
    """Put the printed or chosen era before a date, unless the date has its own or a full year."""
    if standard_value("date", date.text) or not date.text.startswith((*"0123456789", "元")):
        return date
    if era.text in ERAS:
        peaks = (era.confidence,) * len(era.text) + date.character_confidences
        date = Item(era.text + date.text, date.confidence * era.confidence, (), peaks)
    if standard_value("date", date.text):
        return date
    return replace(date, confidence=min(date.confidence, MISFIT_CONFIDENCE))
