"""Counting the usable cores, and running one function over many items in worker processes."""

import math
import os
import pickle
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

A = TypeVar("A")
T = TypeVar("T")
MapFn = Callable[[Callable, Iterable], Iterator]  # `map`, or a thread pool's

_job: Callable[[Any], Any]


def cores() -> int:
    """How many cores this process may use, within its CPU affinity and its container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def _quotas(membership: Path, root: Path) -> list[int]:
    """The limits, in cores, of this process's Linux control groups and of those above them."""
    try:
        groups = [line.split(":", 2) for line in os.fsdecode(membership.read_bytes()).splitlines()]
    except OSError:
        return []
    quotas = []
    for _, controllers, group in groups:
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 names its controllers, and version 2 does not.
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        for level in (own := Path(group.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                text = " ".join((root / controllers / level / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas


def process_map(
    job: Callable[[A], T], items: Iterable[A], workers: int
) -> Generator[T, None, None]:
    """The job's result for each item, in order.

    Workers are spawned, so a script that calls this needs the usual `if __name__ == "__main__":`.
    """
    import multiprocessing  # here, since every command imports this module to count the cores
    from concurrent.futures import ProcessPoolExecutor

    with tempfile.TemporaryDirectory() as folder:
        # Through a file, because a large argument would make the workers start one by one.
        (stored := Path(folder, "job")).write_bytes(pickle.dumps(job))
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (stored,))
        try:
            yield from bounded_map(pool, workers, _run, items)
        finally:
            pool.shutdown(cancel_futures=True)


def _start(stored: Path) -> None:
    import cv2

    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    threading.Thread(target=_die_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    _job = pickle.loads(stored.read_bytes())


def _die_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _job(item)


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield lists of `size` items, in order. The last one may be shorter."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def chunks_by_weight(
    items: Iterable[T], weight: Callable[[T], float], limit: float
) -> Iterator[list[T]]:
    """Yield lists of items, in order. Each ends with the item at which it reaches `limit`."""
    chunk, total = [], 0.0
    for item in items:
        chunk.append(item)
        if (total := total + weight(item)) >= limit:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


_AHEAD = 2  # items for each worker


def bounded_map(
    pool: Executor, workers: int, function: Callable[[A], T], items: Iterable[A]
) -> Iterator[T]:
    """The results in order. Memory stays flat, and two such maps take turns in one pool.

    Work on the first items starts at once, before a result is asked for.
    """
    futures = (pool.submit(function, item) for item in items)
    return _results(deque(islice(futures, _AHEAD * workers)), futures)


def _results(pending: deque[Future[T]], later: Iterator[Future[T]]) -> Iterator[T]:
    while pending:
        pending.extend(islice(later, 1))
        yield pending.popleft().result()
