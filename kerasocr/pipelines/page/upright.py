"""Finding which way up a page is, by reading samples of its longest lines in every way."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kerasocr.geometry.bands import Band
from kerasocr.geometry.rectify import Margins, straighten
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.pipelines.context import ReadContext
from kerasocr.preprocess import Grey

_COLUMN_ODDS = 0.99  # breaks a tie in favour of lines, which are the commoner
_SYMMETRIC = frozenset(" -_=|/+.,:・ー一二三十口0Oo○1lI()")


def find_turns(context: ReadContext, bands: Sequence[Band]) -> int:
    """The quarter turns anticlockwise that set the page upright. In doubt, it is left as it is."""
    settings = context.page.upright
    recogniser = context.recogniser
    margins = Margins(*context.page.crop_margins)
    votes = np.zeros(4)
    for band in sorted(bands, key=lambda band: -band.length / band.height)[: settings.max_samples]:
        spare = max(0, band.length - settings.sample_length * band.height) / 2
        sample = band.part(spare, band.length - spare)
        strip = straighten(context.image, sample, margins, recogniser.config.height)
        votes += np.roll(
            _votes(recogniser, strip), round(cmath.phase(band.direction) / math.tau * 4)
        )
        second, first = np.sort(votes)[-2:]
        if first - second > settings.sure_lead:
            break
    return int(votes.argmax()) if votes.max() - votes[0] > settings.min_lead else 0


def _votes(recogniser: Recogniser, strip: Grey) -> np.ndarray:
    """The evidence for each number of quarter turns of a level strip.

    The recogniser reads a line and a column that lies on its left side alike, so a good reading
    leaves two answers. Turning each character in its place tells them apart: to the left it makes
    a column of a line, and to the right it makes a line of a column. Only the turn that fits
    gives the same characters again.
    """
    votes = np.zeros(4)
    ways = [(turns, np.ascontiguousarray(np.rot90(strip, turns))) for turns in (0, 2)]
    read = [(turns, way, recogniser.glance(way)) for turns, way in ways]
    for turns, _, reading in read:
        votes[[turns, turns - 1]] = _clarity(reading), _COLUMN_ODDS * _clarity(reading)
    turns, strip, reading = max(read, key=lambda way: _clarity(way[2]))
    if reading.text:
        for answer, each_turn in ((turns, 1), (turns - 1, -1)):
            changed = recogniser.glance(_characters_turned(strip, reading, each_turn))
            votes[answer] += _clarity(changed, among=reading.text)
    return votes


def _clarity(reading: Reading, among: str | None = None) -> float:
    """Up to 0.5 per different character, so that a row of binder holes has little say.

    Dashes and rings, which look alike either way up, do not count.
    """
    confidences = dict(zip(reading.text, reading.character_confidences, strict=True))
    counted = set(among or reading.text) - _SYMMETRIC
    return sum(max(0, value - 0.5) for key, value in confidences.items() if key in counted)


def _characters_turned(strip: Grey, reading: Reading, turns: int) -> Grey:
    """The strip with each character turned in a square of its own."""
    height, width = strip.shape
    cuts = [0, *(round(width * (a + b) / 2) for a, b in pairwise(reading.places)), width]
    squares = np.full((len(reading.text), height, height), np.median(strip), np.uint8)
    for square, (start, stop) in zip(squares, pairwise(cuts), strict=True):
        excess = max(0, stop - start - height)
        character = strip[:, start + excess // 2 : stop - (excess + 1) // 2]
        left = (height - character.shape[1]) // 2
        square[:, left : left + character.shape[1]] = character
    return np.hstack(list(np.rot90(squares, turns, axes=(1, 2))))
