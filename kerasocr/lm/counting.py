"""Counting the n-grams of a corpus, one order at a time."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kerasocr.errors import InputError
from kerasocr.lm.storage import END, MARKERS, MAX_CHARACTERS, START
from kerasocr.text import normalise


class Level(NamedTuple):
    """The n-grams of one order, sorted by parent and symbol. Rows refer to the order below."""

    parent: np.ndarray  # the row of the n-gram without its last symbol; 0 for a unigram
    suffix: np.ndarray  # the row of the n-gram without its first symbol; 0 for a unigram
    symbol: np.ndarray
    occurrences: np.ndarray
    unrepeated: np.ndarray  # occurrences, had no line been repeated


def count_ngrams(lines: Iterable[str], order: int) -> tuple[str, list[Level]]:
    """The characters of the normalised lines, and their n-grams up to `order`."""
    repeats = Counter(map(normalise, lines))
    del repeats[""]
    if not repeats:
        raise InputError("there is no text to train an n-gram on")
    lengths = np.array([len(line) + 2 for line in repeats])
    characters, symbols = _encode("".join(repeats), lengths)
    weights = np.array(list(repeats.values()), np.int32).repeat(lengths)

    size = len(MARKERS) + len(characters)
    root = np.zeros(size, np.int32)
    counts = np.bincount(symbols, weights, size), np.bincount(symbols, minlength=size)
    levels = [Level(root, root, np.arange(size, dtype=np.uint16), *counts)]

    ends = np.arange(len(symbols), dtype=np.int32)  # the positions at which an n-gram ends
    rows = symbols.astype(np.int32)  # by position: the row of that n-gram
    for _ in range(1, order):
        ends = ends[symbols[ends] != END] + 1
        if not len(ends):
            break
        keys = rows[ends - 1].astype(np.int64) << 16 | symbols[ends]
        keys, inverse = np.unique(keys, return_inverse=True)
        suffix = np.empty(len(keys), np.int32)
        suffix[inverse] = rows[ends]
        rows[ends] = inverse
        parent, symbol = (keys >> 16).astype(np.int32), keys.astype(np.uint16)
        counts = np.bincount(inverse, weights[ends]), np.bincount(inverse).astype(np.int32)
        levels.append(Level(parent, suffix, symbol, *counts))
    return characters, levels


def _encode(text: str, lengths: np.ndarray) -> tuple[str, np.ndarray]:
    """The characters of joined lines, and their symbols with a start and an end round each line."""
    code_points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    used = np.bincount(code_points) > 0
    if used.sum() > MAX_CHARACTERS:
        raise InputError(f"an n-gram holds at most {MAX_CHARACTERS} different characters")
    symbols = np.zeros(lengths.sum(), np.uint16)
    symbols[lengths.cumsum() - lengths] = START
    symbols[lengths.cumsum() - 1] = END
    symbols[symbols == 0] = (used.cumsum() - 1 + len(MARKERS))[code_points]
    return "".join(map(chr, np.flatnonzero(used))), symbols
