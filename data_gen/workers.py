"""Running a generator in worker processes."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

T = TypeVar("T")

_job: Callable[[np.random.Generator], Any]


def seeded(seed: int, index: int) -> np.random.Generator:
    return np.random.default_rng((seed, index))


def generate(
    job: Callable[[np.random.Generator], T], seed: int, indices: Iterable[int], workers: int
) -> Generator[T, None, None]:
    """The job's result for each index, in order, and the same with any number of workers.

    With no workers it runs in this process. Workers are spawned, so a script that calls this
    needs the usual `if __name__ == "__main__":`.
    """
    if workers == 0:
        yield from (job(seeded(seed, index)) for index in indices)
        return
    with tempfile.TemporaryDirectory() as folder:
        # Through a file, because a large argument would make the workers start one by one.
        (stored := Path(folder, "job")).write_bytes(pickle.dumps(job))
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (stored,))
        pending: deque[Future[T]] = deque()
        try:
            for index in indices:
                pending.append(pool.submit(_run, seed, index))
                if len(pending) > 3 * workers:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
        finally:
            pool.shutdown(cancel_futures=True)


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


def _start(stored: Path) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    threading.Thread(target=_die_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    _job = pickle.loads(stored.read_bytes())


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(seed: int, index: int) -> Any:
    return _job(seeded(seed, index))
