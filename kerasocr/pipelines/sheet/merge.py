"""Putting together the pieces of a word: letters that stand far apart, or parts of a known name."""

import itertools
import statistics
from dataclasses import replace

from kerasocr.config.sheet import SpacedSettings
from kerasocr.gazetteer import Gazetteer
from kerasocr.geometry.neighbours import in_rows, join, step_between
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.recogniser import evidence
from kerasocr.pipelines.context import Candidate, ReadContext


def merge_spaced(context: ReadContext, words: list[Candidate]) -> list[Candidate]:
    """Join the pieces that stand in a row, no further apart than their own letters do."""
    settings = context.sheet.spaced
    pieces = [word for word in words if _is_spaced(word, settings)]

    def in_step(i: int, j: int, step: complex) -> bool:
        gaps = [_letter_gap(p, settings) for p in (pieces[i], pieces[j]) if len(p.reading.text) > 1]
        factor, addend = settings.gap_slack
        widest = factor * min(gaps) + addend if gaps else settings.max_gap
        return _in_line(step, settings) and step.real < widest and pieces[i].reading.text[-1] != "."

    rows = in_rows([piece.band for piece in pieces], settings.max_gap, settings.size_ratio, in_step)
    runs = [run for row in rows for run in _evenly_spaced([pieces[i] for i in row], settings)]
    merged = [word for run in runs for word in _read_as_one(context, run)]
    return [*(word for word in words if not _is_spaced(word, settings)), *merged]


def merge_listed(
    context: ReadContext, words: list[Candidate], gazetteer: Gazetteer
) -> list[Candidate]:
    """Join neighbours that spell a name which the gazetteer writes as one word."""
    settings = context.sheet.spaced

    def is_one_name(i: int, j: int, step: complex) -> bool:
        first, second = words[i].reading.text, words[j].reading.text
        widest = settings.listed_gap + 2 * max(_letter_gap(words[k], settings) for k in (i, j))
        return (
            _in_line(step, settings)
            and step.real < widest
            and (first + second).isalpha()
            and (second.islower() or (first + second).isupper())
            and not gazetteer.follows(first, second)
            and bool(gazetteer.places(first + second))
        )

    bands = [word.band for word in words]
    rows = in_rows(bands, 2 * settings.max_gap, settings.size_ratio, is_one_name)
    return [word for row in rows for word in _read_as_one(context, [words[i] for i in row])]


def _in_line(step: complex, settings: SpacedSettings) -> bool:
    return abs(step.imag) < settings.drift[0] + settings.drift[1] * step.real


def _read_as_one(context: ReadContext, pieces: list[Candidate]) -> list[Candidate]:
    """The whole word, unless it reads much worse than its pieces."""
    settings = context.sheet
    if len(pieces) < 2 or sum(len(p.reading.text) for p in pieces) < settings.spaced.min_letters:
        return pieces
    bands = [piece.band for piece in pieces]
    reading = context.read_together(bands, Margins(*settings.crop_margins))
    apart = sum(evidence(piece.reading) for piece in pieces)
    if len(reading.text.split()) != 1 or evidence(reading) < settings.spaced.min_evidence * apart:
        return pieces
    # The recogniser cannot know of a letter that was not found, so the best piece sets a limit.
    confidence = min(reading.confidence, max(piece.reading.confidence for piece in pieces))
    return [replace(pieces[0], band=join(bands), reading=reading).with_confidence(confidence)]


def _is_spaced(word: Candidate, settings: SpacedSettings) -> bool:
    text = word.reading.text
    return text[0].isalpha() and (len(text) == 1 or _letter_gap(word, settings) > settings.min_gap)


def _letter_gap(word: Candidate, settings: SpacedSettings) -> float:
    count = len(word.reading.text)
    return (word.band.length / word.band.height - settings.letter_width * count) / max(1, count - 1)


def _evenly_spaced(row: list[Candidate], settings: SpacedSettings) -> list[list[Candidate]]:
    """Cut a row of pieces where a gap is wide enough to be a space."""
    gaps = [step_between(a.band, b.band).real for a, b in itertools.pairwise(row)]
    factor, addend = settings.word_gap
    runs = [row[:1]]
    for gap, piece in zip(gaps, row[1:], strict=True):
        if gap > factor * statistics.median(gaps) + addend:
            runs.append([])
        runs[-1].append(piece)
    return runs
