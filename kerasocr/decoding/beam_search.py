"""CTC prefix beam search.

Scores are plain probabilities, so that paths merge by addition. Each frame rescales them by the
best, which keeps a line of any length from underflowing.
"""

import math
from operator import itemgetter

from kerasocr.decoding.lattice import Candidates, Lattice
from kerasocr.decoding.scorer import Scorer, State

# The score of a prefix, the part of it from paths that end in a blank, its text and its state.
Prefix = tuple[float, float, str, State]

_score = itemgetter(0)


def beam_search(
    lattice: Lattice, scorer: Scorer, width: int, margin: float
) -> list[tuple[str, float]]:
    """The texts of the final beam, best first, each with its share of the beam's score."""
    cutoff = math.exp(-margin)
    beam: list[Prefix] = [(1.0, 1.0, "", scorer.start)]
    for candidates in lattice.values():
        if len(candidates) == 1 and not candidates[0][0]:  # a certain blank changes no ranking
            beam = [(score, score, text, state) for score, _, text, state in beam]
        else:
            beam = sorted(_advance(beam, candidates, scorer, cutoff), key=_score, reverse=True)
            del beam[width:]

    # No corpus holds empty texts, so the n-gram has no say on a blank crop.
    scores = [
        (score * scorer.end(state) if text else score, text) for score, _, text, state in beam
    ]
    scores.sort(key=_score, reverse=True)
    total = sum(map(_score, scores))
    return [(text, score / total) for score, text in scores]


def _advance(
    beam: list[Prefix], candidates: Candidates, scorer: Scorer, cutoff: float
) -> list[Prefix]:
    """The prefixes one frame later. The beam and the candidates both come best first."""
    step = scorer.step
    following: dict[str, Prefix] = {}
    best_score, best_log_prob = beam[0][0], candidates[0][1]
    for character, log_prob in candidates:
        weight = math.exp(log_prob - best_log_prob) / best_score
        for score, blank, text, state in beam:
            gain = score * weight
            if gain < cutoff:  # decided before the n-gram is asked, which is the costly part
                break
            if not character:
                _add(following, gain, gain, text, state)
                continue
            if character == text[-1:]:  # a double letter needs a blank between its halves
                _add(following, (score - blank) * weight, 0.0, text, state)
                gain = blank * weight
            if gain >= cutoff:
                factor, next_state = step(state, character)
                _add(following, gain * factor, 0.0, text + character, next_state)
    return [prefix for prefix in following.values() if prefix[0] > 0]


def _add(prefixes: dict[str, Prefix], score: float, blank: float, text: str, state: State) -> None:
    if text in prefixes:
        known = prefixes[text]
        score, blank = score + known[0], blank + known[1]
    prefixes[text] = score, blank, text, state
