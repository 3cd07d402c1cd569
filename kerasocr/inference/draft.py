"""A line whose doubtful stretches still have several readings, and the choice between them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kerasocr.decoding.decoder import Hypothesis, Ranking
from kerasocr.decoding.lattice import Lattice

Favour = Callable[[str], float]  # the natural logarithm of a factor for a whole text


class Rival(NamedTuple):
    """One reading of a doubtful stretch, with the look that supports it most."""

    text: str
    posterior: float
    lattice: Lattice
    frames: Sequence[int]  # for each frame of that look, the first look's frame at the same place


class Doubt(NamedTuple):
    """The characters from `start` to `stop` of the first reading, and what they may really be."""

    start: int
    stop: int
    rivals: list[Rival]


@dataclass(frozen=True)
class Draft:
    """The first reading of a line, and what further looks found."""

    first: Hypothesis
    others: Ranking
    places: list[float]  # of the frames, from 0 to 1 along the strip
    doubts: Sequence[Doubt] = ()
    rest: float = 1.0  # the posterior of all that lies outside the doubts

    def settled(self, favour: Favour | None = None) -> tuple[Hypothesis, Ranking]:
        """The best reading, and the texts that differ from it in one doubtful stretch."""
        if not self.doubts:
            return self.first, self.others
        best = replace(self.first, posterior=self.rest)
        choices = [self._weighed(doubt, favour) for doubt in self.doubts]
        for doubt in reversed(choices):  # from the end, so that the earlier indices stay true
            best = _with_best_rival(best, doubt)

        others, shift = [], 0
        for start, stop, (chosen, *rivals) in choices:
            before, after = (
                best.text[: start + shift],
                best.text[start + shift + len(chosen.text) :],
            )
            share = best.posterior / chosen.posterior
            others += [(before + rival.text + after, share * rival.posterior) for rival in rivals]
            shift += len(chosen.text) - (stop - start)
        return best, sorted(others, key=lambda other: -other[1])

    def _weighed(self, doubt: Doubt, favour: Favour | None) -> Doubt:
        """The doubt with its rivals best first, and with posteriors that add up to 1."""
        weights = [rival.posterior for rival in doubt.rivals]
        if favour:
            before, after = self.first.text[: doubt.start][-2:], self.first.text[doubt.stop :][:2]
            gains = [favour(before + rival.text + after) for rival in doubt.rivals]
            weights = [w * math.exp(g - max(gains)) for w, g in zip(weights, gains, strict=True)]
        total = sum(weights)
        rivals = [
            r._replace(posterior=w / total) for r, w in zip(doubt.rivals, weights, strict=True)
        ]
        return doubt._replace(rivals=sorted(rivals, key=lambda rival: -rival.posterior))


def _with_best_rival(line: Hypothesis, doubt: Doubt) -> Hypothesis:
    """The line with one stretch replaced. It keeps the CTC probability of the first look."""
    start, stop, (rival, *_) = doubt
    part = Hypothesis.aligned(rival.lattice, rival.text, rival.posterior)
    confidences = line.character_confidences
    return Hypothesis(
        line.text[:start] + part.text + line.text[stop:],
        line.ctc_log_prob,
        line.posterior * part.posterior,
        confidences[:start] + part.character_confidences + confidences[stop:],
        (
            *line.frames[:start],
            *(rival.frames[frame] for frame in part.frames),
            *line.frames[stop:],
        ),
    )
