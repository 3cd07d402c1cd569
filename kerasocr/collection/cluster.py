"""Reading on a Dask cluster. The workers only read; the results come back to this process."""

import logging
import pickle
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from distributed import Client, KilledWorker

from kerasocr.collection.batch import File, Result, Worker, worker_died
from kerasocr.errors import InputError

_CONNECT_SECONDS = 10
_AHEAD = 5000  # tasks that are submitted at once; more than a cluster is likely to have workers


def read_on_cluster(
    address: str, worker: Worker, chunks: Sequence[Sequence[File]]
) -> Iterator[Result]:
    """Yield the result of each file in order. Dask gives the tasks of a lost worker to others."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"{address}: no Dask scheduler answers there") from None
    with client:
        if not client.nthreads():
            logging.getLogger("kerasocr").warning("waiting for workers to join the cluster")
        job = pickle.dumps(worker), uuid.uuid4().hex
        tasks = (
            (chunk, client.submit(_read, *job, [*map(_absolute, chunk)], priority=-n, pure=False))
            for n, chunk in enumerate(chunks)
        )
        pending = deque(islice(tasks, _AHEAD))
        while pending:
            chunk, future = pending.popleft()
            pending.extend(islice(tasks, 1))
            try:
                yield from map(_as_given, chunk, future.result())
            except KilledWorker:
                yield from map(worker_died, chunk)
            except (CancelledError, OSError):
                raise InputError(f"{address}: the connection to the cluster was lost") from None


def _read(worker: bytes, run: str, files: Sequence[File]) -> list[Result]:
    return _unpickled(worker, run).read(files)


@lru_cache(maxsize=2)
def _unpickled(worker: bytes, run: str) -> Worker:
    """A process keeps its reader for one run. The next run may find the model's files changed."""
    return pickle.loads(worker)


def _absolute(file: File) -> File:
    """Workers have working folders of their own."""
    return file.absolute() if isinstance(file, Path) else file


def _as_given(file: File, result: Result) -> Result:
    """Name the file in its result as a run without a cluster would."""
    if not isinstance(file, Path):
        return result
    return Result(
        [replace(page, image=str(file), source=file) for page in result.pages],
        [InputError(str(e).replace(str(file.absolute()), str(file), 1)) for e in result.errors],
    )
