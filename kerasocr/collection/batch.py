"""Reading many files on every core or on a cluster, so that one bad file costs only itself."""

import math
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from kerasocr.errors import InputError
from kerasocr.results import Page
from kerasocr.utils.files import is_pipe
from kerasocr.utils.parallel import chunks, process_map

if TYPE_CHECKING:
    from kerasocr.reader import Reader

T = TypeVar("T")
File = Path | str | bytes  # a string is a URL

_CROP_CHUNK = 32  # crops that a thread or a process takes at once, at most
# Threads wait for each other's Python code, but processes take time to start. With this many files
# per core, processes are faster.
_MANY_CROPS, _MANY_SCENES = 500, 3
_NO_MEMORY = re.compile("Insufficient memory|bad.alloc|can't start new thread")


class Result(NamedTuple):
    """What was read from one file. A file may have both pages and errors."""

    pages: Sequence[Page] = ()
    errors: Sequence[InputError] = ()


class BatchReader:
    """Reads files in order, and reports on standard error those that cannot be read.

    `make_reader` takes keywords that override the `Reader`'s, and must be fit to pickle, as
    `functools.partial(Reader, "maps")` is. Without `processes`, only threads are used.
    `scheduler` is the address of a Dask scheduler, whose workers then do the reading.
    """

    def __init__(
        self,
        make_reader: Callable[..., "Reader"],
        processes: bool = True,
        scheduler: str | None = None,
    ) -> None:
        self.reader, self.failures, self.scheduler = make_reader(), 0, scheduler
        self._make_reader = make_reader
        # Each copy of a network that needs TensorFlow would take a gigabyte.
        self._processes = processes and not self.reader.bundle.needs_tensorflow

    def fail(self, error: InputError) -> None:
        """Report an error and count it in `failures`."""
        from tqdm import tqdm

        self.failures += 1
        tqdm.write(f"kerasocr: {error}", sys.stderr)

    def read(self, files: Sequence[File], crops: bool) -> Iterator[list[Page]]:
        """Yield the pages of each file in turn. A bad file has none."""
        return (list(result.pages) for result in self.results(files, crops))

    def results(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        """Yield the result of each file in turn, after reporting its errors."""
        for result in _progress(self._results(files, crops), len(files)) if files else ():
            for error in result.errors:
                self.fail(error)
            yield result

    def _results(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        if self.scheduler:
            from kerasocr.collection.cluster import read_on_cluster

            worker = Worker(partial(self._make_reader, threads=1), crops)
            return read_on_cluster(self.scheduler, worker, list(chunks(files, worker.chunk)))
        reader, many = self.reader, _MANY_CROPS if crops else _MANY_SCENES
        if (
            1 < reader.threads <= len(files) / many
            and self._processes
            and not any(map(_is_stream, files))
        ):
            return self._in_processes(files, crops)
        if not crops:  # the reader's threads share each sheet or page
            return (_read(reader, crops, file) for file in files)
        tasks = chunks(files, min(_CROP_CHUNK, math.ceil(len(files) / (2 * reader.threads))))
        return chain.from_iterable(reader.map(partial(_read_all, reader, crops), tasks))

    def _in_processes(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        """A file that a worker refuses is tried again here, as it may only be too large for it."""
        count = self.reader.threads
        share = self.reader.max_pixels // count  # so that together they keep to the limit
        worker = Worker(partial(self._make_reader, threads=1, max_pixels=share), crops)
        done = 0
        while done < len(files):
            results = process_map(worker, chunks(files[done:], worker.chunk), count)
            try:
                for result in chain.from_iterable(results):
                    yield result if result.pages else _read(self.reader, crops, files[done])
                    done += 1
            except BrokenExecutor:  # the system ends a process that takes too much memory
                suspects = files[done : done + worker.chunk * count]
                yield from self._one_by_one(suspects, crops)
                done += len(suspects)

    def _one_by_one(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        """Read in a single worker, so that its death shows which file was too much for it."""
        worker = Worker(partial(self._make_reader, threads=1), crops)
        done = 0
        while done < len(files):
            try:
                for (result,) in process_map(worker, chunks(files[done:], 1), 1):
                    yield result
                    done += 1
            except BrokenExecutor:
                yield worker_died(files[done])
                done += 1


@dataclass
class Worker:
    """Reads chunks of files in another process, where it makes its reader on first use."""

    make_reader: Callable[[], "Reader"]
    crops: bool

    @property
    def chunk(self) -> int:
        """How many files it should be given at once."""
        return _CROP_CHUNK if self.crops else 1

    @cached_property
    def reader(self) -> "Reader":
        return self.make_reader()

    def read(self, files: Sequence[File]) -> list[Result]:
        return _read_all(self.reader, self.crops, files)

    def __call__(self, files: Sequence[File]) -> list[Result]:
        idle = signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C should not wait for a sheet
        try:
            return self.read(files)
        finally:
            signal.signal(signal.SIGINT, idle)


def worker_died(file: File) -> Result:
    return Result(errors=[InputError(f"{_name(file)}: its worker died, perhaps out of memory")])


@contextmanager
def naming_memory_errors(file: File) -> Iterator[None]:
    """Report running out of memory as the fault of one file, so that the run can go on."""
    import cv2

    try:
        yield
    except (MemoryError, RuntimeError, cv2.error) as error:
        if not isinstance(error, MemoryError) and not _NO_MEMORY.search(str(error)):
            raise
        raise InputError(f"{_name(file)}: out of memory") from None


def _name(file: File) -> str:
    from kerasocr import images

    return images.name_of(file) or "image in memory"


def _is_stream(file: File) -> bool:
    """Whether only this process can open it."""
    return isinstance(file, Path) and (is_pipe(file) or str(file).startswith("/dev/fd/"))


def _read_all(reader: "Reader", crops: bool, files: Sequence[File]) -> list[Result]:
    if crops and len(files) > 1 and not any(map(_is_stream, files)):
        # If one is bad or has several pages, they are all read again, one by one.
        with suppress(InputError), naming_memory_errors(files[0]):
            return [Result([page]) for page in reader.read_crops(files)]
    return [_read(reader, crops, file) for file in files]


def _read(reader: "Reader", crops: bool, file: File) -> Result:
    set_aside: list[InputError] = []  # such as the pages of a stack that match no template
    try:
        with naming_memory_errors(file):
            return Result(list(reader.read_pages(file, crops, set_aside.append)), set_aside)
    except InputError as error:
        return Result(errors=[error])


def _progress(results: Iterable[T], total: int) -> Iterable[T]:
    if total < 2 or not sys.stderr.isatty():
        return results
    from tqdm import tqdm

    return tqdm(results, total=total, unit="file", delay=1, leave=False)
