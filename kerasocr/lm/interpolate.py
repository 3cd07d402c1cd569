"""Interpolating two n-grams into one, which lists the n-grams of both."""

import itertools

import numpy as np

from kerasocr.lm import storage
from kerasocr.lm.ngram import NGram
from kerasocr.lm.storage import LOWEST, MARKERS, Table

_LEAST_MASS = 1e-3  # left for unlisted characters; quantised probabilities can sum past one


def mix(general: NGram, own: NGram, weight: float) -> NGram:
    """Give each listed n-gram `weight` times its own probability, and the rest of its general."""
    tables, weights = (general.table(), own.table()), (1 - weight, weight)
    characters = "".join(sorted({*general.characters, *own.characters}))
    parent, symbol, places, starts = _union(tables, characters)
    suffix = storage.suffixes(parent + 1, symbol)[1:] - 1

    probability, unlisted, left = np.zeros((3, len(symbol)))
    for table, rows, share in zip(tables, places, weights, strict=True):
        own_probability, backoff = _spread(table, rows, parent, suffix, starts)
        longer = slice(starts[1], None)
        listed = np.bincount(parent[longer], own_probability[suffix[longer]], len(symbol))
        mass = share * np.maximum(1 - listed, _LEAST_MASS)  # of the order below
        probability += share * own_probability
        unlisted += mass
        left += mass * backoff
    log_prob = np.log(np.maximum(probability, np.exp(LOWEST)))
    return NGram(storage.pack(Table(characters, parent, symbol, log_prob, np.log(left / unlisted))))


def _union(
    tables: tuple[Table, Table], characters: str
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray], list[int]]:
    """The n-grams of either table, each table's rows among them, and where each order starts."""
    numbers = {token: i for i, token in enumerate([*MARKERS, *characters])}
    symbols = [
        np.array([numbers[token] for token in [*MARKERS, *table.characters]])[table.symbol]
        for table in tables
    ]
    places = [np.full(len(table.symbol) + 1, -1) for table in tables]  # the last is the root's
    done, starts, keys = [0] * len(tables), [0], []
    while any(count < len(table.symbol) for count, table in zip(done, tables, strict=True)):
        orders = [
            slice(n, int(t.parent.searchsorted(n))) for n, t in zip(done, tables, strict=True)
        ]
        own_keys = [
            (rows[table.parent[order]] + 1) << 16 | own[order]
            for table, rows, own, order in zip(tables, places, symbols, orders, strict=True)
        ]
        keys.append(np.union1d(*own_keys))
        for rows, order, own in zip(places, orders, own_keys, strict=True):
            rows[order] = starts[-1] + keys[-1].searchsorted(own)
        done = [order.stop for order in orders]
        starts.append(starts[-1] + len(keys[-1]))
    joined = np.concatenate(keys)
    return (joined >> 16) - 1, joined & 0xFFFF, [rows[:-1] for rows in places], starts


def _spread(
    table: Table, rows: np.ndarray, parent: np.ndarray, suffix: np.ndarray, starts: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """A table's probability and back-off weight at every n-gram of the union."""
    probability, backoff = np.zeros(len(parent)), np.ones(len(parent))
    probability[rows], backoff[rows] = np.exp(table.log_prob), np.exp(table.backoff)
    for start, stop in itertools.pairwise(starts[1:]):
        missing = start + np.flatnonzero(probability[start:stop] == 0)
        probability[missing] = backoff[parent[missing]] * probability[suffix[missing]]
    return probability, backoff
