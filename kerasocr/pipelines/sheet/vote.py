"""Pooling what several searches read, and keeping the texts on which they agree."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kerasocr.config.sheet import WordTerms
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.pipelines.context import Candidate
from kerasocr.pipelines.sheet.regression import log_odds, logit, sigmoid
from kerasocr.pipelines.sheet.search import Search, count_searches
from kerasocr.text import fold


@dataclass(frozen=True)
class Proposal:
    """One text at one place, with all the evidence for and against it."""

    word: Candidate  # its most confident reading
    terms: WordTerms
    rivals: frozenset[int]  # the indices of the proposals that claim the same place


def propose(searches: list[Search], shape: tuple[int, ...]) -> list[Proposal]:
    """Gather the readings that agree. `shape` is that of the sheet."""
    seen = [(c, search.scale) for search in searches for c in search.candidates if _key(c)]
    seen.sort(key=lambda sighting: -sighting[0].reading.confidence)
    bands, keys = [c.band for c, _ in seen], [_key(c) for c, _ in seen]
    near = defaultdict(set)
    for i, j in overlapping_pairs(bands, bands):
        near[i].add(j)
        near[j].add(i)

    leader_of: dict[int, int] = {}
    votes: dict[int, dict[float, float]] = {}  # by leader and scale
    scores: dict[int, float] = defaultdict(float)
    for i, (candidate, scale) in enumerate(seen):
        leader = min((j for j in near[i] if j in votes and keys[j] == keys[i]), default=i)
        leader_of[i] = leader
        votes.setdefault(leader, {}).setdefault(scale, candidate.reading.confidence)
        scores[leader] = max(scores[leader], candidate.score)

    index = {leader: n for n, leader in enumerate(votes)}
    support = {leader: sum(by_scale.values()) for leader, by_scale in votes.items()}
    proposals = []
    for i, count in zip(votes, count_searches(searches, [bands[i] for i in votes]), strict=True):
        rivals = {j for j in near[i] if leader_of[j] == j != i}
        longer = [support[j] for j in rivals if keys[i] in keys[j]]
        others = [support[j] for j in rivals if keys[i] not in keys[j] and keys[j] not in keys[i]]
        word = replace(seen[i][0], score=scores[i])
        terms = replace(
            _own_terms(word, shape),
            agreement=support[i] / max(count, len(votes[i])),
            support=math.log1p(support[i]),
            rival=math.log1p(max(others, default=0)),
            fragment=math.log1p(max(longer, default=0)),
        )
        proposals.append(Proposal(word, terms, frozenset(index[j] for j in rivals)))
    return proposals


def elect(proposals: Sequence[Proposal], weights: WordTerms) -> list[Candidate]:
    """The most probable proposal for each place. Its probability becomes its confidence."""
    odds = [log_odds(weights, proposal.terms) for proposal in proposals]
    elected: set[int] = set()
    for i in sorted(range(len(odds)), key=lambda i: -odds[i]):
        if elected.isdisjoint(proposals[i].rivals):
            elected.add(i)
    return [proposals[i].word.with_confidence(sigmoid(odds[i])) for i in sorted(elected)]


def _key(candidate: Candidate) -> str:
    text = candidate.reading.text
    return fold(text, "word") or "&" * ("&" in text)


def _own_terms(word: Candidate, shape: tuple[int, ...]) -> WordTerms:
    key, confidences = _key(word), word.reading.character_confidences
    left, top, right, bottom = word.band.bounds(beyond=0.4)
    return WordTerms(
        bias=1,
        reading=logit(word.reading.confidence),
        characters=sum(confidences) / len(confidences),
        detector=logit(word.score),
        length=math.log(len(key)),
        lone_letter=len(key) == 1 and not key.isdigit(),
        number=key.isdigit(),
        upright=word.band.direction.real,
        at_edge=min(left, top) < 0 or right > shape[1] or bottom > shape[0],
    )
