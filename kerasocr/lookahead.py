"""A pool's `map` that keeps only a few items ahead of whoever takes the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

_AHEAD = 2  # items for each worker


def map_ahead(
    pool: Executor, workers: int, function: Callable[[A], T], items: Iterable[A]
) -> Iterator[T]:
    """The results in order. Memory stays flat, and two such maps take turns in one pool."""
    pending: deque[Future[T]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > _AHEAD * workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
