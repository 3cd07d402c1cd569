"""Reading many files, so that one bad file costs only itself."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from kerasocr.errors import InputError
from kerasocr.results import Page

if TYPE_CHECKING:
    from kerasocr.reader import Reader

T = TypeVar("T")
File = Path | bytes

_CHUNK = 8  # crops that a thread takes at once; handing over each would cost a tenth of reading it
_AHEAD = 512  # crops that may be read but not yet written


class Batch:
    def __init__(self, reader: "Reader", crops: bool) -> None:
        self._reader, self._crops = reader, crops
        self.failures = 0

    def fail(self, error: InputError) -> None:
        from tqdm import tqdm

        self.failures += 1
        tqdm.write(f"kerasocr: {error}", sys.stderr)

    def read(self, files: Sequence[File]) -> Iterator[list[Page]]:
        """The pages of each file in turn. A bad file is reported, and has none."""
        for result in _progress(self._results(files), len(files)):
            if isinstance(result, InputError):
                self.fail(result)
            yield [] if isinstance(result, InputError) else result

    def _results(self, files: Sequence[File]) -> Iterator[list[Page] | InputError]:
        if not self._crops:  # the reader's threads share each sheet or page
            yield from map(self._read_file, files)
            return
        for block in _split(files, _AHEAD):
            chunks = self._reader.map(
                lambda chunk: list(map(self._read_file, chunk)), _split(block, _CHUNK)
            )
            yield from itertools.chain.from_iterable(chunks)

    def _read_file(self, file: File) -> list[Page] | InputError:
        try:
            return list(self._reader.read_pages(file, self._crops))
        except InputError as error:
            return error


def _split(files: Sequence[File], size: int) -> list[Sequence[File]]:
    return [files[start : start + size] for start in range(0, len(files), size)]


def _progress(results: Iterable[T], total: int) -> Iterable[T]:
    if total < 2 or not sys.stderr.isatty():
        return results
    from tqdm import tqdm

    return tqdm(results, total=total, unit="file", delay=1, leave=False)
