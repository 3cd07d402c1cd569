"""The second look: the doubtful stretches of a line are read again at other sizes.

The network's mistakes change with a small shift or stretch of its input, and its right answers do
not. Looking only where the first beam disagrees with itself keeps the cost low.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kerasocr.config.page import LookSettings
from kerasocr.decoding.decoder import Decoder, Hypothesis, Ranking
from kerasocr.inference.backends import Network, Output
from kerasocr.inference.draft import Doubt, Draft, Rival
from kerasocr.inference.views import Line
from kerasocr.text import fold

_MIN_STEP = 3  # frames between two characters; a closer pair cannot be cut apart safely
_LANGUAGE_CONTEXT = 8  # characters on either side of a stretch that the n-gram and lexicon see
_NEGLIGIBLE = 0.003  # posterior


@dataclass(frozen=True)
class SecondLook:
    network: Network
    decoder: Decoder
    settings: LookSettings
    line: Line

    def check(self, draft: Draft, logits: Output) -> Draft:
        """The draft with the rival readings of each doubtful stretch. `logits` are its own."""
        doubt = disagreement(draft.first.text, draft.others)
        doubtful = [share > self.settings.doubt for share in doubt]
        if not any(doubtful):
            return draft
        doubts = []
        for start, stop in stretches(doubtful, draft.first.frames):
            doubts.append(self._look_again(draft, logits, start, stop))
            doubt[start:stop] = [0.0] * (stop - start)
        return replace(draft, doubts=doubts, rest=math.prod(1 - share for share in doubt))

    def _look_again(self, draft: Draft, logits: Output, start: int, stop: int) -> Doubt:
        """Pool the looks at one stretch, until one reading stands out."""
        text, places = draft.first.text, draft.places
        before, after = text[:start][-_LANGUAGE_CONTEXT:], text[stop:][:_LANGUAGE_CONTEXT]
        first, last = (_cut(draft.first, index, len(places)) for index in (start, stop))
        half = (places[1] - places[0]) / 2
        left, right = places[first] - half, places[last - 1] + half

        def rivals(logits: Output, own_places: list[float]) -> list[Rival]:
            inside = slice(bisect_left(own_places, left), bisect_left(own_places, right))
            lattice = self.decoder.lattice(logits.values[inside], logits.scale)
            frames = [
                bisect_left(places, place - half, first, last - 1) for place in own_places[inside]
            ]
            ranking = self.decoder.rank(lattice, before, after)
            return [Rival(text, share, lattice, frames) for text, share in ranking]

        found = rivals(logits, places)
        for looks, look in enumerate(self.settings.further, 2):
            view = self.line.view(look, left, right, self.settings.context)
            logits = self.network(view.image)
            found = pooled(found + rivals(logits, view.places(len(logits.values))))
            if found[0].posterior > self.settings.settled * looks:
                break
        return Doubt(start, stop, found)


def disagreement(text: str, others: Ranking) -> list[float]:
    """For each character, the posterior of the other texts that change it or add to it.

    >>> disagreement("abc", [("abd", 0.25), ("xabd", 0.125)])
    [0.125, 0.0, 0.375]
    """
    from rapidfuzz.distance import Levenshtein

    shares, folded = [0.0] * len(text), fold(text, "line")
    for other, posterior in others:
        if text and posterior > _NEGLIGIBLE and fold(other, "line") != folded:
            edits = Levenshtein.editops(text, other)
            for index in {min(edit.src_pos, len(text) - 1) for edit in edits}:
                shares[index] += posterior
    return shares


def stretches(doubtful: Sequence[bool], frames: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The ranges of characters to read again. Each ends at a gap between two sure characters.

    >>> list(stretches([False, False, True, False, False], [2, 7, 12, 17, 22]))
    [(1, 4)]
    """
    start = 0
    for stop in range(1, len(frames) + 1):
        if stop == len(frames) or not (
            doubtful[stop - 1] or doubtful[stop] or frames[stop] - frames[stop - 1] < _MIN_STEP
        ):
            if any(doubtful[start:stop]):
                yield start, stop
            start = stop


def pooled(rivals: list[Rival]) -> list[Rival]:
    """Add up the rivals that differ only in spaces or in the style of a stop, best first."""
    alike = defaultdict(list)
    for rival in sorted(rivals, key=lambda rival: -rival.posterior):
        alike[fold(rival.text, "line")].append(rival)
    sums = (same[0]._replace(posterior=sum(r.posterior for r in same)) for same in alike.values())
    return sorted(sums, key=lambda rival: -rival.posterior)


def _cut(line: Hypothesis, index: int, frames: int) -> int:
    """The frame halfway between a character and the one before it."""
    if index in (0, len(line.text)):
        return frames if index else 0
    return (line.frames[index - 1] + line.frames[index]) // 2 + 1
