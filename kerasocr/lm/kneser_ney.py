"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman), pruned to a size in bytes.

N-grams are ranked by relative entropy (Stolcke). Kneser-Ney's lower orders describe only what
the higher ones leave over, so merely deleting n-grams harms it. The model is estimated afresh
instead, with the counts of the pruned n-grams handed down to the order below.
"""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kerasocr.errors import InputError
from kerasocr.lm import storage
from kerasocr.lm.counting import Level, count_ngrams
from kerasocr.lm.ngram import NGram

DEFAULT_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)  # by count, for an order too sparse to estimate them


class Estimate(NamedTuple):
    """The smoothed model at one order."""

    probability: np.ndarray  # by n-gram
    backoff: np.ndarray  # by row of the order below: the weight that it gives to its suffix


def train(lines: Iterable[str], order: int, max_bytes: int | None = None) -> NGram:
    """An n-gram of the normalised lines. A line that is repeated weighs that much more."""
    if order < 1:
        raise InputError(f"an n-gram's order must be at least 1, not {order}")
    characters, levels = count_ngrams(lines, order)
    kept = [np.ones(len(level.symbol), bool) for level in levels]
    # Repeated lines would empty the low counts, from which the discounts are estimated.
    unrepeated = _adjusted_counts(levels, [level.unrepeated for level in levels], kept)
    discounts = [_discounts(counts) for counts in unrepeated]
    del unrepeated
    if max_bytes is not None:
        importances = _importances(levels, _estimate(levels, discounts, kept))
        kept = _select(levels, importances, len(characters), max_bytes)
    table = _tabulate(characters, levels, _estimate(levels, discounts, kept), kept)
    return NGram(storage.pack(table))


def _adjusted_counts(
    levels: list[Level], occurrences: list[np.ndarray], kept: list[np.ndarray]
) -> list[np.ndarray]:
    """Below the top order, an n-gram counts once for each symbol that is seen before it."""
    counts = list(occurrences)
    for n in reversed(range(len(levels) - 1)):
        handed_down = np.where(kept[n + 1], 1, counts[n + 1])
        continuations = np.bincount(levels[n + 1].suffix, handed_down, len(counts[n]))
        counts[n] = np.where(continuations > 0, continuations, counts[n])  # nothing precedes <s>
    counts[0] = np.where(levels[0].symbol == storage.START, 0, counts[0])
    return counts


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What to subtract from a count of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5).astype(int), minlength=6)[1:5]  # once to four times
    if seen.all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if (discounts > 0).all():
            return np.append(0, discounts)
    return np.array(DEFAULT_DISCOUNTS)


def _estimate(
    levels: list[Level], discounts: list[np.ndarray], kept: list[np.ndarray]
) -> list[Estimate]:
    """Smooth each order with the one below. All the mass of a pruned n-gram backs off."""
    adjusted = _adjusted_counts(levels, [level.occurrences for level in levels], kept)
    lower = np.array([1 / (len(levels[0].symbol) - 1)])  # uniform over every symbol but <s>
    estimates = []
    for level, counts, discount, keep in zip(levels, adjusted, discounts, kept, strict=True):
        own = (counts - discount[np.minimum(counts, 3).astype(np.uint8)]) * keep
        own /= np.bincount(level.parent, counts)[level.parent]
        backoff = 1 - np.bincount(level.parent, own, len(lower))
        lower = own + backoff[level.parent] * lower[level.suffix]
        estimates.append(Estimate(lower, backoff))
    return estimates


def _importances(levels: list[Level], estimates: list[Estimate]) -> list[np.ndarray]:
    """How far the model would move without each n-gram, or without any n-gram that needs it."""
    importances = [np.full(len(levels[0].symbol), np.inf, np.float32)]
    for n in range(1, len(levels)):
        level, (probability, backoff) = levels[n], estimates[n]
        lower = estimates[n - 1].probability[level.suffix]
        unlisted = backoff * (1 - np.bincount(level.parent, lower, len(backoff)))
        unlisted, backoff = unlisted[level.parent], backoff[level.parent]
        new_backoff = (unlisted + probability) / (unlisted / backoff + lower)
        divergence = probability * np.log(probability / (new_backoff * lower))
        divergence += unlisted * np.log(backoff / new_backoff)
        # The history's true frequency: the smoothed lower orders would misjudge it.
        divergence *= levels[n - 1].occurrences[level.parent]
        importances.append(divergence.astype(np.float32))
    for n in reversed(range(1, len(levels))):
        np.maximum.at(importances[n - 1], levels[n].parent, importances[n])
        np.maximum.at(importances[n - 1], levels[n].suffix, importances[n])
    return importances


def _select(
    levels: list[Level], importances: list[np.ndarray], characters: int, max_bytes: int
) -> list[np.ndarray]:
    """Mark as many of the most important n-grams as fit."""
    # A context takes room for as long as its most important extension stays.
    extensions = [np.full_like(importance, -np.inf) for importance in importances]
    for n in range(1, len(levels)):
        np.maximum.at(extensions[n - 1], levels[n].parent, importances[n])
    arcs, contexts = np.sort(np.concatenate(importances)), np.sort(np.concatenate(extensions))

    def size(threshold: np.float32) -> int:
        arc_count = len(arcs) - int(arcs.searchsorted(threshold))
        context_count = 1 + len(contexts) - int(contexts.searchsorted(threshold))
        return storage.file_size(characters, arc_count, context_count)

    if (smallest := size(arcs[-1])) > max_bytes:
        raise InputError(f"an n-gram of this text needs at least {smallest} bytes, not {max_bytes}")
    threshold = arcs[bisect_left(arcs, True, key=lambda value: size(value) <= max_bytes)]
    return [importance >= threshold for importance in importances]


def _tabulate(
    characters: str, levels: list[Level], estimates: list[Estimate], kept: list[np.ndarray]
) -> storage.Table:
    """Join the kept n-grams of every order."""
    backoffs = [estimate.backoff for estimate in estimates[1:]] + [np.ones(len(kept[-1]))]
    parts = []
    rows, total = np.array([-1]), 0  # the table's row for each n-gram of the order below
    for level, (probability, _), backoff, keep in zip(
        levels, estimates, backoffs, kept, strict=True
    ):
        parts.append(
            (rows[level.parent[keep]], level.symbol[keep], probability[keep], backoff[keep])
        )
        rows, total = total - 1 + keep.cumsum(), total + int(keep.sum())
    parent, symbol, probability, backoff = map(np.concatenate, zip(*parts, strict=True))
    log_prob = np.log(probability)
    log_prob[storage.START] = storage.LOWEST  # it is never predicted
    return storage.Table(characters, parent, symbol, log_prob, np.log(backoff))
