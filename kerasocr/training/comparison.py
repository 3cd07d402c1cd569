"""Telling whether one model is better than another, by a paired test on the same labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from kerasocr.text import Unit, fold, normalise

SIGNIFICANCE = 0.05


def count_errors(label: str, reading: str, unit: Unit) -> int:
    """Count a wrong word as one error, and a wrong line by its wrong characters.

    A word's case, accents and punctuation count, since they may be what the labels teach.
    """
    if unit == "word":
        return int(normalise(label) != normalise(reading))
    return Levenshtein.distance(fold(label, unit), fold(reading, unit))


@dataclass(frozen=True)
class Comparison:
    """The number of errors on each label, before and after a change.

    >>> Comparison(before=[1, 1, 1, 0], after=[0, 0, 0, 0]).p_value
    0.125
    """

    before: Sequence[int]
    after: Sequence[int]

    @property
    def p_value(self) -> float:
        """How often chance alone would gain as much: the exact, one-sided sign-flip test."""
        gains = np.subtract(self.before, self.after)
        # If the models were alike, each change would be a gain or a loss with equal chance.
        chances = np.ones(1)  # of each sum of the changes that are gains
        for size in np.abs(gains[gains != 0]):
            chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
        return float(chances[gains[gains > 0].sum() :].sum())

    @property
    def is_better(self) -> bool:
        return self.p_value <= SIGNIFICANCE

    @property
    def is_worse(self) -> bool:
        return sum(self.after) > sum(self.before)

    def __str__(self) -> str:
        gains = np.subtract(self.before, self.after)
        return (
            f"{sum(self.before):,} errors before and {sum(self.after):,} after; "
            f"{(gains > 0).sum():,} got better and {(gains < 0).sum():,} worse "
            f"(p = {self.p_value:.2g})"
        )
