"""Joining the pieces of map words: where a line cuts one, or where its letters stand far apart."""

import itertools
import re
import statistics
from collections.abc import Callable
from dataclasses import replace

from kerasocr.geometry.neighbours import in_rows, join, step_between
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.recogniser import merit
from kerasocr.pipelines.context import Spot, Spotter

WORD_MARGINS = Margins(above=0.2, below=0.3, beyond=0.2)

_TOUCHING, _ACROSS_MARK = 0.15, 0.6  # heights; a hyphen, point or comma leaves a wider gap
_ONE_NUMBER = re.compile(r"\d+\.\d\d?|\d{1,4}(,\d{3})+|\d+(st|nd|rd|th)")
_MAX_LETTER_GAP = 7  # heights between the letters of a spaced word
_LETTER_WIDTH = 0.9  # heights, for a capital


def join_touching(spotter: Spotter, spots: list[Spot]) -> list[Spot]:
    """Join pieces with no room for a space between them, if they then read as one word."""

    def touch(first: Spot, second: Spot, step: complex) -> bool:
        before, after = first.reading.text, second.reading.text
        new_word = after[0].isupper() and not (
            before.isupper() and after.isupper() and before[-1] != "."
        )
        hyphen = "-" in (before[-1], after[0])
        widest = _ACROSS_MARK if hyphen or before[0].isdigit() else _TOUCHING
        return (hyphen or not new_word) and step.real < widest and abs(step.imag) < 0.3

    def as_one(pieces: list[Spot]) -> list[Spot]:
        band = join([piece.band for piece in pieces])
        reading = spotter.read(band, WORD_MARGINS)
        if reading.text[:1].isdigit() and not _ONE_NUMBER.fullmatch(reading.text):
            return pieces  # numbers side by side
        return _better(pieces, replace(pieces[0], band=band, reading=reading))

    return _mend(spotter, spots, 1, touch, as_one)


def join_spaced(spotter: Spotter, spots: list[Spot]) -> list[Spot]:
    """Join the pieces of a spaced word that stand no further apart than their letters do."""

    def in_step(first: Spot, second: Spot, step: complex) -> bool:
        gaps = [_letter_gap(spot) for spot in (first, second) if len(spot.reading.text) > 1]
        widest = 1.25 * min(gaps) + 0.25 if gaps else _MAX_LETTER_GAP
        in_line = abs(step.imag) < 0.25 + 0.12 * step.real
        return in_line and step.real < widest and first.reading.text[-1] != "."

    def as_words(row: list[Spot]) -> list[Spot]:
        return [spot for pieces in _evenly_spaced(row) for spot in as_one(pieces)]

    def as_one(pieces: list[Spot]) -> list[Spot]:
        if len(pieces) < 2 or sum(len(piece.reading.text) for piece in pieces) < 3:
            return pieces
        bands = [piece.band for piece in pieces]
        reading = spotter.read_together(bands, WORD_MARGINS)  # without what lies between them
        return _better(pieces, replace(pieces[0], band=join(bands), reading=reading))

    spaced = _mend(spotter, list(filter(_is_spaced, spots)), _MAX_LETTER_GAP, in_step, as_words)
    return [spot for spot in spots if not _is_spaced(spot)] + spaced


def _mend(
    spotter: Spotter,
    spots: list[Spot],
    reach: float,
    follows: Callable[[Spot, Spot, complex], bool],
    mend_row: Callable[[list[Spot]], list[Spot]],
) -> list[Spot]:
    bands = [spot.band for spot in spots]
    rows = [
        [spots[i] for i in row]
        for row in in_rows(bands, reach, 1.45, lambda i, j, step: follows(spots[i], spots[j], step))
    ]
    alone = [row[0] for row in rows if len(row) == 1]
    return alone + list(spotter.each(mend_row, [row for row in rows if len(row) > 1]))


def _better(pieces: list[Spot], whole: Spot) -> list[Spot]:
    apart = sum(merit(piece.reading) for piece in pieces)
    one_word = len(whole.reading.text.split()) == 1
    return [whole] if one_word and merit(whole.reading) > 0.75 * apart else pieces


def _is_spaced(spot: Spot) -> bool:
    text = spot.reading.text
    return text[0].isalpha() and (len(text) == 1 or _letter_gap(spot) > 0.3)


def _letter_gap(spot: Spot) -> float:
    count = len(spot.reading.text)
    return (spot.band.length / spot.band.height - _LETTER_WIDTH * count) / (count - 1)


def _evenly_spaced(row: list[Spot]) -> list[list[Spot]]:
    """Cut a row of pieces where a gap is wide enough to be a space."""
    gaps = [step_between(a.band, b.band).real for a, b in itertools.pairwise(row)]
    words = [row[:1]]
    for gap, piece in zip(gaps, row[1:], strict=True):
        if gap > 1.6 * statistics.median(gaps) + 0.3:
            words.append([])
        words[-1].append(piece)
    return words
