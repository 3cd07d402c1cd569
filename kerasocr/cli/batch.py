"""Reading many files on every core, so that one bad file costs only itself."""

import argparse
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kerasocr.cli.options import make_reader
from kerasocr.errors import InputError
from kerasocr.results import Page
from kerasocr.utils.files import is_pipe
from kerasocr.utils.parallel import process_map

if TYPE_CHECKING:
    from kerasocr.reader import Reader

T = TypeVar("T")
File = Path | bytes
Result = list[Page] | InputError

_THREAD_CHUNK, _PROCESS_CHUNK = 8, 32  # crops taken at once, since handing one over costs time
# Threads wait for each other's Python, and processes take time to start. So many files for each
# core make processes the faster.
_MANY_CROPS, _MANY_SCENES = 500, 3
_OPENCV_MEMORY = re.compile("Insufficient memory|bad.alloc")


class Batch:
    """`args` are the reader's options, and `more` its other keywords."""

    def __init__(self, args: argparse.Namespace, **more: Any) -> None:
        self.reader, self.failures = make_reader(args, **more), 0
        share = self.reader.max_pixels // args.threads  # so that together they keep to the limit
        self._worker_reader = partial(
            make_reader, args, **more | {"threads": 1, "max_pixels": share}
        )
        # A pipe can be read only once, and a network that needs TensorFlow takes a gigabyte.
        files = filter(None, (args.lexicon, args.ngram, more.get("fields")))
        self._may_copy = all(map(_can_reopen, files)) and not self.reader.bundle.needs_tensorflow

    def fail(self, error: InputError) -> None:
        from tqdm import tqdm

        self.failures += 1
        tqdm.write(f"kerasocr: {error}", sys.stderr)

    def read(self, files: Sequence[File], crops: bool) -> Iterator[list[Page]]:
        """The pages of each file in turn. A bad file is reported, and has none."""
        for result in _progress(self._results(files, crops), len(files)):
            if isinstance(result, InputError):
                self.fail(result)
            yield [] if isinstance(result, InputError) else result

    def _results(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        reader, many = self.reader, _MANY_CROPS if crops else _MANY_SCENES
        if (
            1 < reader.threads <= len(files) / many
            and self._may_copy
            and not any(map(_is_stream, files))
        ):
            return self._in_processes(files, crops)
        if not crops:  # the reader's threads share each sheet or page
            return (_read(reader, crops, file) for file in files)
        chunks = _split(files, _THREAD_CHUNK)
        return chain.from_iterable(reader.map(partial(_read_all, reader, crops), chunks))

    def _in_processes(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        """What a worker refuses is tried here, as it may only be too large for the worker."""
        done = 0
        while done < len(files):
            chunks = _split(files[done:], _PROCESS_CHUNK if crops else 1)
            results = process_map(_Worker(self._worker_reader, crops), chunks, self.reader.threads)
            try:
                for result in chain.from_iterable(results):
                    refused = isinstance(result, InputError)
                    yield _read(self.reader, crops, files[done]) if refused else result
                    done += 1
            except BrokenExecutor:  # the system ends a process that takes too much memory
                suspects = files[done : done + len(chunks[0]) * self.reader.threads]
                yield from self._one_by_one(suspects, crops)
                done += len(suspects)

    def _one_by_one(self, files: Sequence[File], crops: bool) -> Iterator[Result]:
        """Read in a single worker, so that its death shows which file was too much for it."""
        worker = _Worker(partial(self._worker_reader, max_pixels=self.reader.max_pixels), crops)
        done = 0
        while done < len(files):
            try:
                for (result,) in process_map(worker, _split(files[done:], 1), 1):
                    yield result
                    done += 1
            except BrokenExecutor:
                yield InputError(f"{_name(files[done])}: its worker died, perhaps out of memory")
                done += 1


@contextmanager
def naming_memory_errors(file: File) -> Iterator[None]:
    """Report running out of memory as the fault of one file, so that the run can go on."""
    import cv2

    try:
        yield
    except (MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and not _OPENCV_MEMORY.search(str(error)):
            raise
        raise InputError(f"{_name(file)}: out of memory") from None


@dataclass
class _Worker:
    make_reader: Callable[[], "Reader"]
    crops: bool

    @cached_property
    def reader(self) -> "Reader":
        return self.make_reader()

    def __call__(self, files: Sequence[File]) -> list[Result]:
        idle = signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C should not wait for a sheet
        try:
            return _read_all(self.reader, self.crops, files)
        finally:
            signal.signal(signal.SIGINT, idle)


def _name(file: File) -> str:
    from kerasocr import images

    return images.name_of(file) or "image in memory"


def _is_stream(file: File) -> bool:
    """Whether only this process can open it."""
    return isinstance(file, Path) and (is_pipe(file) or str(file).startswith("/dev/fd/"))


def _can_reopen(file: Path) -> bool:
    return file.is_file() and not file.absolute().is_relative_to("/dev")


def _read_all(reader: "Reader", crops: bool, files: Sequence[File]) -> list[Result]:
    return [_read(reader, crops, file) for file in files]


def _read(reader: "Reader", crops: bool, file: File) -> Result:
    try:
        with naming_memory_errors(file):
            return list(reader.read_pages(file, crops))
    except InputError as error:
        return error


def _split(files: Sequence[File], size: int) -> list[Sequence[File]]:
    return [files[start : start + size] for start in range(0, len(files), size)]


def _progress(results: Iterable[T], total: int) -> Iterable[T]:
    if total < 2 or not sys.stderr.isatty():
        return results
    from tqdm import tqdm

    return tqdm(results, total=total, unit="file", delay=1, leave=False)
