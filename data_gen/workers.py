"""Running a generator in worker processes."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from kerasocr.errors import InputError
from kerasocr.utils.parallel import process_map

T = TypeVar("T")

_UNSEEN_INDEX = 1 << 62  # training never reaches it


def seeded(seed: int, index: int) -> np.random.Generator:
    return np.random.default_rng((seed, index))


def unseen_samples(
    generator: Callable[[np.random.Generator], T], seed: int, count: int
) -> Iterator[T]:
    """Draw samples that no training run has seen, to calibrate on."""
    rng = seeded(seed, _UNSEEN_INDEX)
    return (generator(rng) for _ in range(count))


def generate(
    job: Callable[[np.random.Generator], T], seed: int, indices: Iterable[int], workers: int
) -> Generator[T, None, None]:
    """Yield the job's result for each index, in order. The number of workers changes nothing.

    With no workers it runs in this process. Workers are spawned, so a script that calls this
    needs the usual `if __name__ == "__main__":`.
    """
    draw = partial(_draw, job, seed)
    yield from process_map(draw, indices, workers) if workers else map(draw, indices)


def _draw(job: Callable[[np.random.Generator], T], seed: int, index: int) -> T:
    return job(seeded(seed, index))


class TimedIterator(Iterator[T]):
    """Times the waits for the results of `generate`, and remembers the error that ended them.

    One thread may close it while another reads.
    """

    def __init__(self, results: Generator[T, None, None]) -> None:
        self.seconds_waited = 0.0
        self.error: InputError | None = None
        self._results, self._lock = results, threading.Lock()

    def __next__(self) -> T:
        with self._lock:
            start = time.monotonic()
            try:
                return next(self._results)
            except InputError as error:
                self.error = error
                raise
            finally:
                self.seconds_waited += time.monotonic() - start

    def close(self) -> None:
        with self._lock:
            self._results.close()
