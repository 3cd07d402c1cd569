"""Decoding a field under its constraint, from several looks at its writing.

Each look is a lattice of the recogniser's output. Beam search runs on it under the constraint, and
all the texts found are then scored on all the looks. What the network reads by itself stays in the
running even if it does not fit, so writing of the wrong kind is never forced into a sure value.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
import regex

from kerasocr.decoding.beam_search import beam_search
from kerasocr.decoding.lattice import Candidates, Lattice, align, best_path
from kerasocr.decoding.scorer import Scorer
from kerasocr.forms.constraint import Constraint
from kerasocr.results import Alternative, Item
from kerasocr.text import fold

# Scores are natural logarithms.
_BEAM_WIDTH, _BEAM_MARGIN, _KEPT = 6, 9.0, 5
_NEGLIGIBLE = 3e-4  # the share of a beam below which a text is no rival
_CERTAIN = -0.005  # a look whose greedy text scores more than this needs no search
_UNSEEN = -14.0  # the most by which one look can count against a text
_MISFIT = -6.0  # a text that does not fit is reported if the network prefers it by this much
_MISFIT_AS_RIVAL = -3.5  # and it casts doubt on one that fits well before that
_UNKNOWN = -6.0  # the score of the right text being none of those found
_CROWDED = 0.62  # of the usual step between the characters of a line
_HALF_UNREAD = -1.0
_KANJI_PAIR = regex.compile(r"\p{Han}[\p{Han}\p{Hiragana}\p{Katakana}]|\p{Katakana}\p{Han}")
MISFIT_CONFIDENCE = 0.2  # at most
_OVERRULED = 0.8  # the highest confidence of a text that wins only because it fits, or overfills


class Look(NamedTuple):
    lattice: Lattice
    weight: float = 1.0


def joined(lattices: Iterable[Lattice]) -> Lattice:
    """One lattice of several that follow each other, with a blank between them."""
    frames: list[Candidates] = []
    for lattice in lattices:
        frames += [*lattice.values(), [("", 0.0)]]
    return dict(enumerate(frames))


def certain(text: str) -> Lattice:
    """The lattice of a text that is known, because the form prints it."""
    return joined({0: [(character, 0.0)]} for character in text)


def allowing_split_characters(lattice: Lattice) -> Lattice:
    """Let either of two kanji or kana go unread if they stand too close to be two characters.

    The network sometimes reads both halves of a wide kanji, such as 上 and と for 比.
    """
    text = best_path(lattice)
    frames = align(lattice, text)[2]
    steps = np.diff(frames)
    for i in np.flatnonzero(steps <= _CROWDED * steps.mean()) if len(steps) > 2 else ():
        if _KANJI_PAIR.fullmatch(text[i : i + 2]):
            for frame in frames[i : i + 2]:
                loosened = [*lattice[frame], ("", _HALF_UNREAD)]
                lattice = lattice | {frame: sorted(loosened, key=lambda pair: -pair[1])}
    return lattice


def _aligned(lattice: Lattice, text: str) -> tuple[float, tuple[float, ...]]:
    """A text's score, or minus infinity if the lattice lacks it, and its characters' peaks."""
    wanted = {"", *text}  # leaving out the other characters first makes aligning faster
    narrowed = {i: [pair for pair in frame if pair[0] in wanted] for i, frame in lattice.items()}
    score, peaks, _ = align(narrowed, text)
    return score if score <= 0 else -math.inf, peaks


def is_plain(lattice: Lattice, constraint: Constraint, least: float = _CERTAIN) -> bool:
    """Whether a look's greedy text fits, and scores more than `least`."""
    text = best_path(lattice)
    return constraint.fits(text) and _aligned(lattice, text)[0] > least


class _Guide:
    """A scorer for beam search that joins the n-gram and a constraint, of which either may lack."""

    def __init__(self, scorer: Scorer | None, constraint: Constraint | None) -> None:
        self._scorer, self._constraint = scorer, constraint
        limited = constraint and not constraint.is_free
        self.start = scorer.start if scorer else None, "" if limited else None
        self.step = cache(self._step)

    def _step(self, state: tuple[Any, str | None], character: str) -> tuple[float, tuple]:
        """The second part of the state is the text so far, or None once it cannot fit."""
        context, text = state
        factor, context = self._scorer.step(context, character) if self._scorer else (1.0, None)
        if text is None or not self._constraint:
            return factor, (context, None)
        if self._constraint.may_begin_with(text + character):
            return factor, (context, text + character)
        return factor * math.exp(_MISFIT), (context, None)

    def end(self, state: tuple[Any, str | None]) -> float:
        context, text = state
        factor = self._scorer.end(context) if self._scorer else 1.0
        unfinished = self._constraint and text is not None and not self._constraint.fits(text)
        return factor * math.exp(_MISFIT) if unfinished else factor

    def score(self, text: str) -> float:
        total, state = 0.0, self.start
        for character in text:
            factor, state = self.step(state, character)
            total += math.log(factor)
        return total + math.log(self.end(state))

    def search(self, lattice: Lattice) -> list[str]:
        readings = beam_search(lattice, cast(Scorer, self), _BEAM_WIDTH, _BEAM_MARGIN)
        return [text for text, share in readings[:_KEPT] if share > _NEGLIGIBLE]


class Ranking:
    """The rival texts of one field, with their scores.

    `prior` scores other evidence. A text of more than `room` characters is never sure.
    """

    def __init__(
        self,
        looks: Sequence[Look],
        constraint: Constraint,
        scorer: Scorer | None,
        prior: Callable[[str], float] = lambda text: 0,
        room: int | None = None,
    ) -> None:
        self._looks, self._constraint, self._prior = looks, constraint, prior
        self._room = math.inf if room is None else room
        self._free = _Guide(scorer if constraint.is_prose else None, None)
        self._seen: dict[str, float] = {}  # how well each text matches the image
        self._scores: dict[str, float] = {}
        self._peaks: dict[str, tuple[float, ...]] = {}
        guide = _Guide(scorer if constraint.is_prose else None, constraint)
        searched = set()  # looks that agree on a text that fits have much the same rivals to it
        for lattice, _ in looks:
            self.add(greedy := best_path(lattice))
            if greedy in searched or is_plain(lattice, constraint):
                continue
            for text in guide.search(lattice):
                self.add(text)
            if constraint.fits(greedy):
                searched.add(greedy)

    def add(self, text: str) -> None:
        """Enter one more text."""
        if text in self._scores:
            return
        aligned = [_aligned(look.lattice, text) for look in self._looks]
        scores = [score for score, _ in aligned]
        if max(scores) == -math.inf:
            return
        weights = [look.weight for look in self._looks]
        floor = max(scores) + _UNSEEN
        seen = sum(w * max(s, floor) for w, s in zip(weights, scores, strict=True))
        self._seen[text], self._peaks[text] = seen, max(aligned)[1]
        self._scores[text] = seen + self._free.score(text) + self._prior(text)

    def scores(self, misfit: float = _MISFIT) -> dict[str, float]:
        """The score of each text, best first."""
        fits = self._constraint.fits
        scored = {text: s + (0 if fits(text) else misfit) for text, s in self._scores.items()}
        return dict(sorted(scored.items(), key=lambda pair: -pair[1]))

    def _looks_like_a_misfit(self) -> bool:
        """Whether several looks read the same text that does not fit, such as 3/4 for a number."""
        text = max(self._seen, key=self._seen.__getitem__)
        votes = sum(best_path(look.lattice) == text for look in self._looks)
        return votes > 1 and not self._constraint.fits(text)

    def item(self, n_best: int = 1, support: Mapping[str, float] | None = None) -> Item:
        """Return the best text, without a polygon. `support` adds to the scores of some texts."""
        support = support or {}
        ranked = self.scores()
        best = max(ranked, key=lambda text: ranked[text] + support.get(text, 0))
        rivals = {t: s + support.get(t, 0) for t, s in self.scores(_MISFIT_AS_RIVAL).items()}
        top = max(rivals.values())
        shares: dict[str, float] = {}  # texts that differ only in spaces or commas are one
        for text, score in rivals.items():
            shares[fold(text, "line")] = shares.get(fold(text, "line"), 0) + math.exp(score - top)
        unknown = math.exp(_UNKNOWN - self._seen[best] - support.get(best, 0))
        total = sum(shares.values()) * (1 + unknown)
        confidence = shares.pop(fold(best, "line")) / total
        if not self._constraint.fits(best):
            confidence = min(confidence, MISFIT_CONFIDENCE)
        elif self._looks_like_a_misfit() or len(best.replace(" ", "")) > self._room:
            confidence = min(confidence, _OVERRULED)
        others = [
            Alternative(text.strip(), min(confidence, shares.pop(fold(text, "line")) / total))
            for text in ranked
            if fold(text, "line") in shares
        ]
        peaks = self._peaks[best]
        kept = slice(len(best) - len(best.lstrip()), len(best.rstrip()))
        confidence *= bool(best.strip())
        return Item(best[kept], confidence, (), peaks[kept], tuple(others[: n_best - 1]))
