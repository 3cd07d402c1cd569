"""A character n-gram that scores and samples straight from the bytes of its file."""

import math
import mmap
from bisect import bisect_left, bisect_right
from functools import cached_property
from pathlib import Path

import numpy as np

from kerasocr.errors import InputError
from kerasocr.lm import storage
from kerasocr.lm.storage import BACKOFF_UNIT, END, LOG_PROBS, MARKERS, UNKNOWN
from kerasocr.utils.files import atomic_file


class NGram:
    """A back-off model of characters. It never changes, so threads may share one.

    A state is an integer that stands for the text so far: `start` at the start of a text, and
    `EMPTY` where nothing is known. Scores are natural logarithms.

    >>> from kerasocr.lm.kneser_ney import train
    >>> ngram = train(["river", "rivet", "ridge"], order=3)
    >>> _, state = ngram.step(ngram.start, "r")
    >>> ngram.step(state, "i")[0] > ngram.step(state, "v")[0]
    True
    """

    EMPTY = 0

    def __init__(self, data: bytes | mmap.mmap, name: str = "n-gram") -> None:
        self._data = data
        self._arrays = storage.parse(data, name)
        self._fields = tuple(self._arrays)  # a plain tuple unpacks fastest
        self.characters = "".join(map(chr, self._arrays.code_points))
        self._symbols = {token: i for i, token in enumerate([*MARKERS, *self.characters])}
        _, self.start = self.step(self.EMPTY, "<s>")

    @classmethod
    def load(cls, path: str | Path) -> "NGram":
        try:
            with Path(path).open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValueError:
            raise InputError(f"{path}: the file is empty") from None
        return cls(data, str(path))

    def save(self, path: str | Path) -> None:
        with atomic_file(path) as file:
            file.write(self._data)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return NGram, (bytes(self._data),)  # a memory map cannot be sent to a worker process

    @property
    def nbytes(self) -> int:
        return len(self._data)

    def table(self) -> storage.Table:
        return storage.unpack(self._arrays)

    def step(self, state: int, character: str) -> tuple[float, int]:
        """The log-probability of the next character, and the state after it.

        It backs off through ever shorter contexts. The first that has an arc for the character
        gives the probability, and the first whose arc leads to a context gives the state.
        """
        _, first_arc, suffix, flags, ranks, backoffs, symbols, log_probs = self._fields
        symbol = self._symbols.get(character, UNKNOWN)
        log_prob, backoff = None, 0
        while True:
            stop = first_arc[state + 1]
            arc = bisect_left(symbols, symbol, first_arc[state], stop) if state else symbol
            if arc < stop and symbols[arc] == symbol:
                if log_prob is None:
                    log_prob = LOG_PROBS[log_probs[arc]] + backoff * BACKOFF_UNIT
                word, bit = flags[arc >> 5], 1 << (arc & 31)
                if word & bit:
                    return log_prob, ranks[arc >> 5] + (word & (bit - 1)).bit_count()
                if not state:
                    return log_prob, self.EMPTY
            backoff += backoffs[state]
            state = suffix[state]

    def end(self, state: int) -> float:
        """The log-probability that the text stops here."""
        return self.step(state, MARKERS[END])[0]

    def score(self, text: str) -> float:
        """The log-probability of a whole text, from its start to its end."""
        total, state = 0.0, self.start
        for character in text:
            log_prob, state = self.step(state, character)
            total += log_prob
        return total + self.end(state)

    def sample(self, rng: "np.random.Generator", max_length: int) -> str:
        """Draw a text of at least one character, cut off at `max_length`."""
        # The annotation is quoted so that reading does not import numpy.random.
        text, state = "", self.start
        while len(text) < max_length:
            proposed = self._propose(state, rng.random())
            symbol = self._arrays.symbol[proposed]
            if self._longest_arc(state, symbol) != proposed:  # a longer context has its own arc
                continue
            if symbol == END and text:
                break
            if symbol >= len(MARKERS):
                text += self.characters[symbol - len(MARKERS)]
                state = self.step(state, text[-1])[1]
        return text

    def _longest_arc(self, context: int, symbol: int) -> int:
        """The arc from which a symbol gets its probability after this context."""
        arrays = self._arrays
        while context:
            stop = arrays.first_arc[context + 1]
            arc = bisect_left(arrays.symbol, symbol, arrays.first_arc[context], stop)
            if arc < stop and arrays.symbol[arc] == symbol:
                return arc
            context = arrays.suffix[context]
        return symbol

    def _propose(self, context: int, uniform: float) -> int:
        """Pick an arc of `context` or of a suffix, in proportion to its backed-off probability."""
        arrays = self._arrays
        cumulative, reach = self._masses
        target = uniform * reach[context]
        while True:
            start, stop = arrays.first_arc[context], arrays.first_arc[context + 1]
            own = cumulative[stop] - cumulative[start]
            if target < own or not context:
                return bisect_right(cumulative, cumulative[start] + target, start, stop) - 1
            target = (target - own) / math.exp(arrays.backoff[context] * BACKOFF_UNIT)
            context = arrays.suffix[context]

    @cached_property
    def _masses(self) -> tuple[memoryview, memoryview]:
        """The probability before each arc, and that of all the arcs that each context reaches."""
        arrays = self._arrays
        cumulative = np.append(0, np.exp(LOG_PROBS)[np.asarray(arrays.log_prob)].cumsum())
        own = np.diff(cumulative[np.asarray(arrays.first_arc)])
        weight = np.exp(np.asarray(arrays.backoff) * BACKOFF_UNIT)
        weight[self.EMPTY] = 0
        suffix, reach = np.asarray(arrays.suffix), own
        while not np.array_equal(reach, further := own + weight * reach[suffix]):
            reach = further
        return cumulative.data, reach.data
