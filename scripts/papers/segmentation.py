"""The segmentation-based baseline of the handwriting paper.

A line is cut at more places than it has characters. Every run of neighbouring pieces that could be
one character is classified, and a search picks the runs that cover the line with the best score.
The score combines the classifier, the geometry of each run and the n-gram.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.config import RecogniserConfig
from kerasocr.decoding.scorer import Scorer, State
from kerasocr.preprocess import Grey, prepare

# Maps prepared images (count, height, width) to log-probabilities (count, classes).
Classifier = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Settings:
    """Lengths are in ems, the height of the line's writing. Scores are natural logarithms."""

    min_piece: float = 0.15  # the least distance between cuts through ink
    thin_ink: float = 0.15  # the most ink in a column that may be cut
    max_width: float = 1.4  # of a character that has several pieces
    min_height: float = 0.6  # of a character's image, as in training
    margin: float = 0.1
    usual_width: float = 0.7  # a narrower candidate is more likely to be part of a character
    narrow_cost: float = 2.0  # per em by which a candidate is narrower than that
    cut_cost: float = 1.0  # of ending a character in ink
    classes: int = 10  # that are kept per candidate
    beam_width: int = 10


class Candidate(NamedTuple):
    """The pieces from `start` up to `stop`, with the characters that they may be and the scores."""

    start: int
    stop: int
    readings: Sequence[tuple[str, float]]


@dataclass(frozen=True)
class SegmentingReader:
    """Reads a level line with a classifier of isolated characters, whose class 0 is no text."""

    classifier: Classifier
    config: RecogniserConfig  # the classifier's alphabet and the size of its input
    scorer: Scorer
    settings: Settings = Settings()

    def read(self, line: Grey) -> str:
        return search(self.candidates(line), self.scorer, self.settings.beam_width)

    def candidates(self, line: Grey) -> list[Candidate]:
        settings = self.settings
        ink = cv2.threshold(line, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        if not ink.any():
            return []
        top, bottom = np.percentile(ink.nonzero()[0], (2, 98))
        em, middle = bottom - top + 1, (top + bottom) / 2
        pieces = over_segment(ink, em, settings)
        runs = list(_runs(pieces, settings.max_width * em))
        columns = [(pieces[start][0], pieces[stop - 1][1]) for start, stop in runs]
        crops = (_crop(line, ink, span, em, middle, settings) for span in columns)
        log_probs = self.classifier(np.stack([prepare(crop, self.config) for crop in crops]))
        labels, found = ["", *self.config.alphabet], []
        for run, (left, right), row in zip(runs, columns, log_probs, strict=True):
            width = (right - left) / em
            weight = math.sqrt(width)  # or a path would gain by having few, wide characters
            cost = settings.narrow_cost * max(0, settings.usual_width - width)
            cost += settings.cut_cost * ink[:, right : right + 1].any()
            best = np.argsort(-row)[: settings.classes]
            found.append(Candidate(*run, [(labels[i], weight * row[i] - cost) for i in best]))
        return found


def over_segment(ink: np.ndarray, em: float, settings: Settings) -> list[tuple[int, int]]:
    """Return the columns of each piece. Cuts are at gaps, and where the ink is thinnest nearby."""
    profile, reach = ink.sum(axis=0), max(1, round(settings.min_piece * em))
    edges = np.flatnonzero(np.diff(profile > 0, prepend=False, append=False)).tolist()
    pieces: list[tuple[int, int]] = []
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        cuts = [left]
        for x in range(left + reach, right - reach):
            thinnest = profile[x] == profile[x - reach : x + reach + 1].min()
            if thinnest and profile[x] <= settings.thin_ink * em and x - cuts[-1] >= reach:
                cuts.append(x)
        pieces += itertools.pairwise([*cuts, right])
    return pieces


def _runs(pieces: Sequence[tuple[int, int]], max_width: float) -> Iterator[tuple[int, int]]:
    """Yield each run of pieces that is narrow enough. A single piece always is."""
    for start, (left, _) in enumerate(pieces):
        for last in range(start, len(pieces)):
            if last > start and pieces[last][1] - left > max_width:
                break
            yield start, last + 1


def _crop(
    line: Grey, ink: np.ndarray, span: tuple[int, int], em: float, middle: float, settings: Settings
) -> Grey:
    """Cut out a candidate as the classifier learnt characters: alone, with a margin of paper."""
    (left, right), half = span, settings.min_height * em / 2
    (rows,) = ink[:, left:right].any(axis=1).nonzero()
    top, bottom = min(rows[0], max(0, round(middle - half))), max(rows[-1], round(middle + half))
    crop, margin = line[top : bottom + 1, left:right], round(settings.margin * em)
    return np.pad(crop, margin, constant_values=np.percentile(crop, 75))


def search(candidates: Sequence[Candidate], scorer: Scorer, beam_width: int) -> str:
    """Return the text of the best path. The candidates come in the order of their starts.

    Of the paths that reach a cut in the same state of the n-gram, only the best can win.
    """
    paths: dict[int, dict[State, tuple[float, str]]] = {0: {scorer.start: (0.0, "")}}
    for start, stop, readings in candidates:
        beam = heapq.nlargest(beam_width, paths[start].items(), key=lambda path: path[1])
        arrived = paths.setdefault(stop, {})
        for (state, (score, text)), (character, gain) in itertools.product(beam, readings):
            factor, after = scorer.step(state, character) if character else (1, state)
            path = score + gain + math.log(factor), text + character
            arrived[after] = max(path, arrived.get(after, path))
    ends = paths[max(paths)].items()
    return max((score + math.log(scorer.end(state)), text) for state, (score, text) in ends)[1]
