"""Reading scans into a collection, so that a run can be stopped and taken up again."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from kerasocr import formats
from kerasocr.collection import result_files
from kerasocr.collection.batch import BatchReader, Result
from kerasocr.collection.sources import Scan, Source, absolute
from kerasocr.collection.stamps import Stamp, contents_of
from kerasocr.collection.store import Collection
from kerasocr.errors import InputError
from kerasocr.utils.files import checksum, side_files

T = TypeVar("T")

# Results that come faster than this are stored together, since a commit waits for the disk.
_COMMIT_SECONDS = 2
_COMMIT_FILES = 500


class _Job(NamedTuple):
    scan: Scan  # as it was given
    source: Source
    stamp: Stamp  # for the new reading


@dataclass
class Run:
    """A run of `kerasocr read -o FOLDER`. Errors go to `batch.fail`."""

    collection: Collection
    batch: BatchReader
    format: str
    options: formats.Options
    # Checksums that stand for the model and the reading options. The first is stored, and a
    # reading that has any of them is up to date.
    settings: Sequence[int]
    shared_files: Sequence[Path] = ()  # on which every reading depends, such as a blank form
    crops: bool = False
    reread: bool = False  # read even the scans that are up to date

    def read(self, scans: Sequence[Scan]) -> None:
        """Read the scans that are new or out of date, and bring the result files up to date."""
        jobs, current = self._plan(self._without_results(scans))
        if current:
            print(f"skipping {len(current):,} already read", file=sys.stderr)
        for chunk in _in_chunks(source for source in current if not self._is_written(source)):
            self._write(chunk)
        results = self.batch.results([job.scan for job in jobs], self.crops)
        for done in _in_chunks(zip(jobs, results, strict=True)):
            self._write(self._store([pair for pair in done if self._accepts(*pair)]))
        for error in result_files.update_all(self.collection, but=self.format):
            logging.getLogger("kerasocr").warning(error)

    def _without_results(self, scans: Sequence[Scan]) -> list[Scan]:
        """Drop scans that are given twice, and the pictures and PDFs that an earlier run wrote."""
        endings = tuple(format.suffix for format in formats.FORMATS.values() if format.binary)
        return [
            scan
            for path, scan in dict(zip(absolute(scans), scans, strict=True)).items()
            if isinstance(path, str)
            or not (path.name.endswith(endings) and path.is_relative_to(self.collection.folder))
        ]

    def _plan(self, scans: Sequence[Scan]) -> tuple[list[_Job], list[Source]]:
        """Return what must be read, and the sources that are up to date."""
        beside = side_files(scan for scan in scans if isinstance(scan, Path))
        checksum_once = cache(checksum)
        jobs, current, restamped = [], [], []
        for scan, source in zip(scans, self.collection.sources.register(scans), strict=True):
            sides = [*(beside[scan] if isinstance(scan, Path) else ()), *self.shared_files]
            sides = [file for file in sides if os.access(file, os.R_OK)]
            try:
                now = Stamp.of(scan, list(map(checksum_once, sides)), self.settings[0])
                if not (source.stamp and self._is_current(source, source.stamp, now, sides)):
                    self._require_replaceable(source)
                    jobs.append(_Job(scan, source, now))
                    continue
            except InputError as error:
                self.batch.fail(error)
                continue
            current.append(source)
            for message in source.stamp.errors:
                self.batch.fail(InputError(message))
            if source.stamp.time != now.time:  # so that its contents need not be compared again
                restamped.append((source, replace(source.stamp, time=now.time)))
        with self.collection.database.transaction():
            for source, stamp in restamped:
                self.collection.sources.set_stamp(source, stamp)
        return jobs, current

    def _is_current(self, source: Source, old: Stamp, now: Stamp, sides: Sequence[Path]) -> bool:
        return (
            not self.reread
            and old.same_setup(now, sides, self.settings)
            and old.same_scan(source.scan, now)
            and (old.can_give(self.format) or self._is_written(source))
            and (old.edited or not result_files.was_deleted(self.collection, source, self.format))
        )

    def _require_replaceable(self, source: Source) -> None:
        result_files.require_unedited(self.collection, source, self.format)
        if source.stamp and source.stamp.edited and not self.reread:
            raise InputError(
                f"{source.scan}: needs a new reading, which would replace the corrections from its "
                f"old {source.stamp.recovered_from} result; to allow that, give --reread"
            )

    def _is_written(self, source: Source) -> bool:
        written = result_files.recorded(self.collection, source, self.format)
        if not written or not result_files.find(self.collection.folder, source.stem, self.format):
            return False
        # Version 0.3 counted --crs among the settings, which have been compared already.
        is_old = bool(source.stamp and source.stamp.recovered_from) and not written.options
        options = {**self.options, "crs": None} if is_old else self.options
        return written[:2] == ({k: v for k, v in options.items() if v}, source.revision)

    def _accepts(self, job: _Job, result: Result) -> bool:
        """Whether a result may be stored. Corrections must not pass to a different document."""
        old = job.source.stamp
        if result.pages and old and not self.reread and not old.same_scan(job.scan, job.stamp):
            from kerasocr.collection.likeness import require_same_pages

            try:
                require_same_pages(self.collection, job.source, result.pages)
            except InputError as error:
                self.batch.fail(error)
                return False
        return bool(result.pages)

    def _store(self, done: Sequence[tuple[_Job, Result]]) -> list[Source]:
        stamps = [self._stamp(job, result) for job, result in done]
        with self.collection.database.transaction():
            for (job, result), stamp in zip(done, stamps, strict=True):
                self.collection.add(job.source, result.pages)
                self.collection.sources.set_stamp(job.source, stamp)
        return [job.source._replace(stamp=None) for job, _ in done]

    def _stamp(self, job: _Job, result: Result) -> Stamp:
        stamp = replace(job.stamp, errors=list(map(str, result.errors)))
        # On a cluster, this one process would otherwise have to read every scan.
        if isinstance(job.scan, Path) and not self.batch.scheduler:
            return replace(stamp, contents=contents_of(job.scan))
        return stamp

    def _write(self, sources: Sequence[Source]) -> None:
        for error in result_files.write(self.collection, sources, self.format, self.options):
            self.batch.fail(error)


def _in_chunks(values: Iterable[T]) -> Iterator[list[T]]:
    """Gather values that come in quick succession. The last are yielded even after Ctrl-C."""
    chunk, due = [], 0.0
    try:
        for value in values:
            chunk.append(value)
            if time.monotonic() > due or len(chunk) >= _COMMIT_FILES:
                full, chunk = chunk, []
                yield full
                due = time.monotonic() + _COMMIT_SECONDS
    finally:
        if chunk:
            yield chunk
