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
from kerasocr.utils.files import atomic_output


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
        with atomic_output(path) as scratch:
            scratch.write_bytes(self._data)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return NGram, (bytes(self._data),)  # a memory map cannot be sent to a worker process

    @property
    def nbytes(self) -> int:
        return len(self._data)

    def table(self) -> storage.Table:
        return storage.unpack(self._arrays)

    def step(self, state: int, character: str) -> tuple[float, int]:
        """The log-probability of the next character, and the state after it."""
        symbol = self._symbols.get(character, UNKNOWN)
        context, arc, log_prob = self._find(state, symbol)
        return log_prob, self._follow(context, arc, symbol)

    def end(self, state: int) -> float:
        """The log-probability that the text stops here."""
        return self._find(state, END)[2]

    def score(self, text: str) -> float:
        """The log-probability of a whole text, from its start to its end."""
        total, state = 0.0, self.start
        for character in text:
            log_prob, state = self.step(state, character)
            total += log_prob
        return total + self.end(state)

    def _find(self, context: int, symbol: int) -> tuple[int, int, float]:
        """Back off to a context with an arc for `symbol`. Return both, and the log-probability."""
        arrays = self._arrays
        symbols, first_arc = arrays.symbol, arrays.first_arc
        backoff = 0
        while context:
            stop = first_arc[context + 1]
            arc = bisect_left(symbols, symbol, first_arc[context], stop)
            if arc < stop and symbols[arc] == symbol:
                break
            backoff += arrays.backoff[context]
            context = arrays.suffix[context]
        else:
            arc = symbol
        return context, arc, LOG_PROBS[arrays.log_prob[arc]] + backoff * BACKOFF_UNIT

    def _follow(self, context: int, arc: int, symbol: int) -> int:
        """The longest context that ends the n-gram `arc`."""
        arrays = self._arrays
        while True:
            flags, bit = arrays.flags[arc >> 5], 1 << (arc & 31)
            if flags & bit:
                return arrays.ranks[arc >> 5] + (flags & (bit - 1)).bit_count()
            if not context:
                return self.EMPTY
            context, arc, _ = self._find(arrays.suffix[context], symbol)

    def sample(self, rng: "np.random.Generator", max_length: int) -> str:
        """Draw a text of at least one character, cut off at `max_length`."""
        # The annotation is quoted so that reading does not import numpy.random.
        text, state = "", self.start
        while len(text) < max_length:
            proposed = self._propose(state, rng.random())
            symbol = self._arrays.symbol[proposed]
            context, arc, _ = self._find(state, symbol)
            if arc != proposed:  # a longer context has its own probability for this symbol
                continue
            if symbol == END and text:
                break
            if symbol >= len(MARKERS):
                text += self.characters[symbol - len(MARKERS)]
                state = self._follow(context, arc, symbol)
        return text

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
