"""Giving proposed fields their names and types, from the captions that the form prints."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from kerasocr.forms.kinds import ERAS
from kerasocr.forms.proposal.fields import Place
from kerasocr.forms.proposal.layout import Layout, Rect, Region

_LONGEST = 24  # characters of a name
_KINDS = {  # the first whose words stand in a caption
    "kana": "フリガナ|ふりがな|カナ|よみがな",
    "postal_code": "郵便番号",
    "phone": "電話|携帯|tel|fax|phone",
    "address": "住所|居住地|所在地",
    "name": "氏名|名前",
    "date": "年月日|日付",
    "number": "金額|合計|人数|数量|年齢|口座番号|個人番号",
}


def describe(
    places: Sequence[Place], layout: Layout, scale: float, used: Counter[str]
) -> list[dict[str, Any]]:
    """Return the fields as a template lists them, in pixels of an image `scale` times as large.

    `used` counts the names that are taken, and is updated.
    """

    def pixels(box: Rect) -> list[int]:
        return [max(least, round(v * scale)) for v, least in zip(box, (0, 0, 1, 1), strict=True)]

    captions = [c for c in layout.cells if c.words and not any(c.box.holds(p.box) for p in places)]
    headings = [c for c in captions if not any(c.box.top < p.box.y < c.box.bottom for p in places)]
    fields: list[dict[str, Any]] = []
    for place in (ordered := _in_reading_order(places, layout.em)):
        caption = _tidied(place.caption)
        if place.options and place.options.keys() <= ERAS.keys():
            caption = "元号"
        elif len(caption) < 2:
            caption = _tidied(_neighbouring_caption(place, captions, headings, layout)) or caption
        guessed = (kind for kind, words in _KINDS.items() if re.search(words, caption, re.I))
        kind = place.kind or next(guessed, "text")
        field = {"name": _unique(caption or kind, used), "type": kind}
        options = {label: pixels(box) for label, box in place.options.items()}
        box = None if options else pixels(place.box)
        extras = {"box": box, "options": options, "cells": place.cells, "era": place.era}
        fields.append(field | {key: value for key, value in extras.items() if value})

    for choice, eras in zip(ordered, fields, strict=True):
        if choice.options and choice.options.keys() <= ERAS.keys():
            for date, field in zip(ordered, fields, strict=True):
                near = -layout.em < date.box.left - choice.box.right < 3 * layout.em
                if field["type"] == "date" and near and date.box.is_level_with(choice.box):
                    field["era"] = eras["name"]
    return fields


def _in_reading_order(places: Sequence[Place], em: float) -> list[Place]:
    rows: list[list[Place]] = []
    for place in sorted(places, key=lambda place: place.box.top):
        if not rows or place.box.top - rows[-1][0].box.top > 0.8 * em:
            rows.append([])
        rows[-1].append(place)
    return [place for row in rows for place in sorted(row, key=lambda place: place.box.left)]


def _neighbouring_caption(
    place: Place, captions: Sequence[Region], headings: Sequence[Region], layout: Layout
) -> str:
    """The text of the cell on the left, or else of the column's heading, or of a word close by."""
    own = next((cell.box for cell in layout.cells if cell.box.holds(place.box)), place.box)
    own, em = place.box if place.cells else own, layout.em
    level = [c for c in captions if c.box.top < own.y < c.box.bottom and c.box.x < own.left]
    left = max(level, key=lambda cell: cell.box.right, default=None)
    over = [c for c in headings if c.box.left < own.x < c.box.right and c.box.y < own.top]
    over = [c for c in over if layout.rules[round(c.box.y) : round(own.top)].any(1).all()]
    heading = max(over, key=lambda cell: cell.box.bottom, default=None)
    if left and own.left - left.box.right < em and len(left.text) > 1:
        return left.text
    if heading:
        return heading.text
    near = Rect.between(own.left - 8 * em, own.top - 2 * em, own.x, own.bottom)
    words = [w for w in layout.outside.words if near.holds(w.box) and not own.holds(w.box)]
    return words[-1].text if words else ""


def _tidied(caption: str) -> str:
    return re.sub(r"\(?[※*＊%]\)?|米$|^[●○・]|[:：]$", "", caption).strip("・,.")[:_LONGEST]


def _unique(name: str, used: Counter[str]) -> str:
    used[name] += 1
    return name if used[name] == 1 else _unique(f"{name}_{used[name]}", used)
