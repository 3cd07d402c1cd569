"""Joining the pieces of map words: where a line cuts one, or where its letters stand far apart."""

import itertools
import re
import statistics
from collections.abc import Callable
from dataclasses import replace

from kerasocr.geometry.neighbours import in_rows, join, step_between
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.recogniser import evidence
from kerasocr.pipelines.context import Candidate, ReadContext

WORD_MARGINS = Margins(above=0.2, below=0.3, beyond=0.2)

_TOUCHING, _ACROSS_MARK = 0.15, 0.6  # heights; a hyphen, point or comma leaves a wider gap
_ONE_NUMBER = re.compile(r"\d+\.\d\d?|\d{1,4}(,\d{3})+|\d+(st|nd|rd|th)")
_MAX_LETTER_GAP = 7  # heights between the letters of a spaced word
_LETTER_WIDTH = 0.9  # heights, for a capital


def merge_touching(context: ReadContext, candidates: list[Candidate]) -> list[Candidate]:
    """Join pieces with no room for a space between them, if they then read as one word."""

    def touch(first: Candidate, second: Candidate, step: complex) -> bool:
        before, after = first.reading.text, second.reading.text
        new_word = after[0].isupper() and not (
            before.isupper() and after.isupper() and before[-1] != "."
        )
        hyphen = "-" in (before[-1], after[0])
        widest = _ACROSS_MARK if hyphen or before[0].isdigit() else _TOUCHING
        return (hyphen or not new_word) and step.real < widest and abs(step.imag) < 0.3

    def as_one(pieces: list[Candidate]) -> list[Candidate]:
        band = join([piece.band for piece in pieces])
        reading = context.read(band, WORD_MARGINS)
        if reading.text[:1].isdigit() and not _ONE_NUMBER.fullmatch(reading.text):
            return pieces  # numbers side by side
        return _better(pieces, replace(pieces[0], band=band, reading=reading))

    return _merge_rows(context, candidates, 1, touch, as_one)


def merge_spaced(context: ReadContext, candidates: list[Candidate]) -> list[Candidate]:
    """Join the pieces of a spaced word that stand no further apart than their letters do."""

    def in_step(first: Candidate, second: Candidate, step: complex) -> bool:
        gaps = [
            _letter_gap(candidate)
            for candidate in (first, second)
            if len(candidate.reading.text) > 1
        ]
        widest = 1.25 * min(gaps) + 0.25 if gaps else _MAX_LETTER_GAP
        in_line = abs(step.imag) < 0.25 + 0.12 * step.real
        return in_line and step.real < widest and first.reading.text[-1] != "."

    def as_words(row: list[Candidate]) -> list[Candidate]:
        return [candidate for pieces in _evenly_spaced(row) for candidate in as_one(pieces)]

    def as_one(pieces: list[Candidate]) -> list[Candidate]:
        if len(pieces) < 2 or sum(len(piece.reading.text) for piece in pieces) < 3:
            return pieces
        bands = [piece.band for piece in pieces]
        reading = context.read_together(bands, WORD_MARGINS)  # without what lies between them
        return _better(pieces, replace(pieces[0], band=join(bands), reading=reading))

    spaced = _merge_rows(
        context, list(filter(_is_spaced, candidates)), _MAX_LETTER_GAP, in_step, as_words
    )
    return [candidate for candidate in candidates if not _is_spaced(candidate)] + spaced


def _merge_rows(
    context: ReadContext,
    candidates: list[Candidate],
    reach: float,
    follows: Callable[[Candidate, Candidate, complex], bool],
    merge_row: Callable[[list[Candidate]], list[Candidate]],
) -> list[Candidate]:
    bands = [candidate.band for candidate in candidates]
    rows = [
        [candidates[i] for i in row]
        for row in in_rows(
            bands, reach, 1.45, lambda i, j, step: follows(candidates[i], candidates[j], step)
        )
    ]
    alone = [row[0] for row in rows if len(row) == 1]
    return alone + list(context.each(merge_row, [row for row in rows if len(row) > 1]))


def _better(pieces: list[Candidate], whole: Candidate) -> list[Candidate]:
    apart = sum(evidence(piece.reading) for piece in pieces)
    one_word = len(whole.reading.text.split()) == 1
    return [whole] if one_word and evidence(whole.reading) > 0.75 * apart else pieces


def _is_spaced(candidate: Candidate) -> bool:
    text = candidate.reading.text
    return text[0].isalpha() and (len(text) == 1 or _letter_gap(candidate) > 0.3)


def _letter_gap(candidate: Candidate) -> float:
    count = len(candidate.reading.text)
    return (candidate.band.length / candidate.band.height - _LETTER_WIDTH * count) / (count - 1)


def _evenly_spaced(row: list[Candidate]) -> list[list[Candidate]]:
    """Cut a row of pieces where a gap is wide enough to be a space."""
    gaps = [step_between(a.band, b.band).real for a, b in itertools.pairwise(row)]
    words = [row[:1]]
    for gap, piece in zip(gaps, row[1:], strict=True):
        if gap > 1.6 * statistics.median(gaps) + 0.3:
            words.append([])
        words[-1].append(piece)
    return words
