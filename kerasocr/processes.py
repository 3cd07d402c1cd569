"""Running one function over many items in worker processes."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import cv2

from kerasocr.lookahead import map_ahead

A = TypeVar("A")
T = TypeVar("T")

_job: Callable[[Any], Any]


def spread(job: Callable[[A], T], items: Iterable[A], workers: int) -> Generator[T, None, None]:
    """The job's result for each item, in order.

    Workers are spawned, so a script that calls this needs the usual `if __name__ == "__main__":`.
    """
    with tempfile.TemporaryDirectory() as folder:
        # Through a file, because a large argument would make the workers start one by one.
        (stored := Path(folder, "job")).write_bytes(pickle.dumps(job))
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (stored,))
        try:
            yield from map_ahead(pool, workers, _run, items)
        finally:
            pool.shutdown(cancel_futures=True)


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


def _run(item: Any) -> Any:
    return _job(item)
