"""Running a generator in worker processes."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from kerasocr.utils.parallel import process_map

T = TypeVar("T")


def seeded(seed: int, index: int) -> np.random.Generator:
    return np.random.default_rng((seed, index))


def generate(
    job: Callable[[np.random.Generator], T], seed: int, indices: Iterable[int], workers: int
) -> Generator[T, None, None]:
    """The job's result for each index, in order, and the same with any number of workers.

    With no workers it runs in this process. Workers are spawned, so a script that calls this
    needs the usual `if __name__ == "__main__":`.
    """
    draw = partial(_draw, job, seed)
    yield from process_map(draw, indices, workers) if workers else map(draw, indices)


def _draw(job: Callable[[np.random.Generator], T], seed: int, index: int) -> T:
    return job(seeded(seed, index))


class Supply(Iterator[T]):
    """Times the waits for what `generate` gives. One thread may close it while another reads."""

    def __init__(self, results: Generator[T, None, None]) -> None:
        self.seconds_waited = 0.0
        self._results, self._lock = results, threading.Lock()

    def __next__(self) -> T:
        with self._lock:
            start, result = time.monotonic(), next(self._results)
            self.seconds_waited += time.monotonic() - start
            return result

    def close(self) -> None:
        with self._lock:
            self._results.close()
