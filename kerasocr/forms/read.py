"""Reading a scan as a form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.forms.template import Template, cut_out
from kerasocr.forms.text_field import read_field
from kerasocr.images.polarity import positive_page
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import Grey
from kerasocr.results import Item
from kerasocr.text import Unit


class Form(NamedTuple):
    template: str  # the name of the template that the scan matched
    items: list[Item]


class FormReader:
    """Reads the fields that templates describe.

    `recogniser` makes a recogniser, and takes the keywords of `Decoder`, such as `charset`.
    `find` returns the words or lines of an image, read with a given recogniser.
    """

    def __init__(
        self,
        templates: Sequence[str | Path],
        recogniser: Callable[..., Recogniser],
        find: Callable[[Grey, Recogniser], list[Item]],
        unit: Unit,
    ) -> None:
        self._template, self._name = Template.load(templates[0]), Path(templates[0]).stem
        self._find, self._separator = find, " " if unit == "word" else ""
        self._by_field = {
            field.name: recogniser(charset=field.charset) if field.charset else recogniser()
            for field in self._template.fields
        }

    def fits(self, width: int, height: int) -> bool:
        """Whether a template was drawn on pixels of this shape, which then need no stretching."""
        form_width, form_height = self._template.size or (width, height)
        return math.isclose(form_width / form_height, width / height, rel_tol=0.1)

    def read(self, image: Grey, colour: Callable[[], np.ndarray]) -> Form:
        """`colour` loads the same pixels in RGB."""
        template, image, items = self._template, positive_page(image), []
        located = zip(template.fields, template.locate(image), strict=True)
        for i, (field, corners) in enumerate(located):
            inside, recogniser = cut_out(image, corners), self._by_field[field.name]
            blank = None
            if template.blank is not None:
                blank = cv2.resize(cut_out(template.blank, field.corners), inside.shape[::-1])
            find = partial(lambda r, image: self._find(image, r), recogniser)
            item = read_field(inside, blank, recogniser, find, self._separator)
            polygon = tuple(map(tuple, corners.astype(float).round(1).tolist()))
            items.append(replace(item, polygon=polygon, group=i, field=field.name))
        return Form(self._name, items)
