"""An n-gram as a table of terms that add up, so that one look-up scores a whole beam.

Backing off is a loop, which is slow in a graph. But a character's log-probability is also a sum:
the back-off weight of each context before it, and for each n-gram that it ends, what that n-gram
adds to the estimate of the shorter ones. What the table lacks adds nothing.
"""

import numpy as np
import tensorflow as tf

from kerasocr.decoding import NGram
from kerasocr.lm.storage import END, MARKERS, START, UNKNOWN, Table
from kerasocr.text import Alphabet

HASH_BASE = 0x5851F42D4C957F2D  # hashes are polynomials in this, modulo 2 ** 64

_NO_SYMBOL = -1  # stands where a text has no character; the table's symbols count from 1


class GraphNGram(tf.Module):
    """Scores texts that are rows of int64 classes, newest first.

    After its first character a row holds `start`, and then blanks. `end` stands for the end.
    """

    def __init__(self, ngram: NGram, alphabet: Alphabet) -> None:
        super().__init__()
        table = ngram.table()
        self.start, self.end = alphabet.classes, alphabet.classes + 1
        known = {character: i for i, character in enumerate(table.characters, len(MARKERS))}
        symbols = [known.get(character, UNKNOWN) + 1 for character in alphabet.characters]
        self._anchored = np.array([_NO_SYMBOL, *symbols, START + 1, END + 1])
        self._adrift = np.array([_NO_SYMBOL, *symbols, _NO_SYMBOL, END + 1])

        windows = _windows(table)
        self.order = windows.shape[1]
        self._hashing = _hashing(self.order)
        keys, terms = _terms(table, windows, self._hashing)
        self._keys, self._terms = (tf.Variable(array, trainable=False) for array in (keys, terms))

    def log_probs(self, texts: tf.Tensor, with_bos: bool) -> tf.Tensor:
        """Of each text's newest character. Unless `with_bos`, nothing is known before a text."""
        symbols = tf.gather(self._anchored if with_bos else self._adrift, texts[:, : self.order])
        # Once a variable itself is gathered from, every later read of it is a copy.
        return _look_up(self._keys.value(), self._terms.value(), tf.matmul(symbols, self._hashing))


def _windows(table: Table) -> np.ndarray:
    """The symbols of each n-gram, newest first."""
    columns, rows = [], np.arange(len(table.symbol))
    while (inside := rows >= 0).any():
        columns.append(np.where(inside, table.symbol[rows].astype(np.int64) + 1, _NO_SYMBOL))
        rows = np.where(inside, table.parent[rows], -1)
    return np.column_stack(columns)


def _hashing(order: int) -> np.ndarray:
    """Maps a window to the keys of its n-grams, shortest first, and then of their contexts."""
    ngrams = np.triu(np.tile(HASH_BASE ** np.arange(order)[:, None], order))
    contexts = ngrams[:, 1:] * (np.arange(order) > 0)[:, None]
    return np.hstack([ngrams, contexts])


def _terms(table: Table, windows: np.ndarray, hashing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted keys, and the term of each."""
    lengths = (windows != _NO_SYMBOL).sum(axis=1)
    own = (windows * hashing.T[lengths - 1]).sum(axis=1)
    is_context = table.backoff != 0
    # The last key is above every other, so that no search runs off the end.
    keys = np.concatenate([own, own[is_context] * HASH_BASE, [np.iinfo(np.int64).max]])
    terms = np.concatenate([np.zeros(len(own)), table.backoff[is_context], [0]])
    ranking = keys.argsort()
    keys, terms, places = keys[ranking], terms[ranking].astype(np.float32), ranking.argsort()
    for length in range(1, len(hashing) + 1):
        (rows,) = (lengths == length).nonzero()
        shorter = _look_up(keys, terms, windows[rows] @ hashing).numpy()
        terms[places[rows]] = table.log_prob[rows] - shorter
    return keys, terms


def _look_up(keys: tf.Tensor, terms: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    """The sum of the terms of each row of `wanted`."""
    places = tf.raw_ops.LowerBound(
        sorted_inputs=tf.reshape(keys, (1, -1)), values=tf.reshape(wanted, (1, -1))
    )
    places = tf.reshape(places, tf.shape(wanted))
    found = tf.equal(tf.gather(keys, places), wanted)
    return tf.reduce_sum(tf.where(found, tf.gather(terms, places), 0.0), axis=1)
