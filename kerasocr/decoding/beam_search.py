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
    lattice: Lattice, scorer: Scorer, width: int, margin: float, before: str = "", after: str = ""
) -> list[tuple[str, float]]:
    """The texts of the final beam, best first, each with its share of the beam's score.

    `before` and `after` are the characters that are known to stand on either side of the lattice.
    """
    cutoff = math.exp(-margin)
    beam: list[Prefix] = [(1.0, 1.0, "", _follow(scorer, scorer.start, before)[1])]
    for candidates in lattice.values():
        if len(candidates) == 1 and not candidates[0][0]:  # a certain blank changes no ranking
            beam = [(score, score, text, state) for score, _, text, state in beam]
        else:
            beam = _advance(beam, candidates, scorer, cutoff)[:width]

    scores = []
    for score, _, text, state in beam:
        factor, last = _follow(scorer, state, after)
        # No corpus holds empty texts, so the n-gram has no say on a blank crop.
        end = scorer.end(last) if before or text or after else 1
        scores.append((score * factor * end, text))
    scores.sort(key=_score, reverse=True)
    total = sum(map(_score, scores))
    return [(text, score / total) for score, text in scores]


def _follow(scorer: Scorer, state: State, text: str) -> tuple[float, State]:
    """The factor that the scorer gives a known text, and the state after it."""
    product = 1.0
    for character in text:
        factor, state = scorer.step(state, character)
        product *= factor
    return product, state


def _advance(
    beam: list[Prefix], candidates: Candidates, scorer: Scorer, cutoff: float
) -> list[Prefix]:
    """The prefixes one frame later. The beam, the candidates and the result come best first.

    This is the inner loop of reading, so it merges paths in place instead of calling a function.
    """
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
                known = following.get(text)
                following[text] = (gain + known[0] if known else gain), gain, text, state
                continue
            if character == text[-1:]:  # a double letter needs a blank between its halves
                held, gain = (score - blank) * weight, blank * weight
                if known := following.get(text):
                    following[text] = known[0] + held, known[1], text, state
                elif held > 0:
                    following[text] = held, 0.0, text, state
                if gain < cutoff:
                    continue
            factor, after = step(state, character)
            longer = text + character
            if known := following.get(longer):
                following[longer] = known[0] + gain * factor, known[1], longer, after
            elif factor:
                following[longer] = gain * factor, 0.0, longer, after
    return sorted(following.values(), key=_score, reverse=True)
