"""Numbers that stand apart stay apart, though the n-gram would rather join them."""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median

from kerasocr.config.page import PageSettings
from kerasocr.inference.recogniser import Reading
from kerasocr.pipelines.page.cells import Cell

_BETWEEN_DIGITS = re.compile(r"(?<=\d)[.,、-]?(?=\d)")


def with_numbers_apart(reading: Reading, cell: Cell, page: PageSettings) -> Reading:
    """Put a space between two digits that a wall or a wide gap parts.

    It takes the place of any point or dash there that the network itself hardly saw.
    """
    joins = [match.span() for match in _BETWEEN_DIGITS.finditer(reading.text)]
    gaps = [cell.gap(*pair) for pair in pairwise(reading.places)] if joins else []
    least, most = page.number_gaps
    for start, stop in reversed(joins):
        usual = median(gaps[: start - 1] + gaps[stop:] or [0])
        gap = cell.gap(reading.places[start - 1], reading.places[stop])
        is_seen = any(
            c > page.min_point_confidence for c in reading.character_confidences[start:stop]
        )
        if gap > min(max(page.number_gap_ratio * usual, least), most) and not is_seen:
            reading = _with_space(reading, start, stop)
    return reading


def _with_space(reading: Reading, start: int, stop: int) -> Reading:
    """The reading with a space in place of a range of its characters, which may be empty."""

    def spaced(text: str) -> str:
        return f"{text[:start]} {text[stop:]}" if len(text) == len(reading.text) else text

    confidences, places = reading.character_confidences, reading.places
    return replace(
        reading,
        text=spaced(reading.text),
        character_confidences=(*confidences[:start], 1.0, *confidences[stop:]),
        places=(*places[:start], (places[start - 1] + places[stop]) / 2, *places[stop:]),
        alternatives=tuple(replace(a, text=spaced(a.text)) for a in reading.alternatives),
    )
