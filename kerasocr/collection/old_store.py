"""One result an input in an output folder, so that a run can be stopped and taken up again."""

import json
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

from kerasocr import formats
from kerasocr.formats import FORMATS
from kerasocr.results import Page
from kerasocr.utils.files import atomic_output, copy_permissions, side_files, walk

INDEX = ".kerasocr-index"  # a line for each input ever planned: [stem of its results, its path]
STAMPS = ".kerasocr-stamps"  # a line for each result ever written: [its name, *Stamp]


class Stamp(NamedTuple):
    # The scan's size and time, and checksums of the settings and of the side files. Version 0.3
    # did not record the last.
    origin: list[Any] | None
    checksum: int  # of the result as it was written


@dataclass(frozen=True)
class Job:
    source: Path
    folder: Path
    stem: str
    format: str
    origin: list[Any] | None  # as a stamp would have it now; None if the scan is gone
    stamp: Stamp | None  # from an earlier run
    side_files: Sequence[Path] = ()  # other than the scan, the files that the result depends on

    @property
    def path(self) -> Path:
        return self.folder / _names(self.stem, self.format)[0]

    @property
    def pages_folder(self) -> Path:
        """Takes the place of `path` when the source has more pages than the format holds."""
        return self.folder / _names(self.stem, self.format)[1]

    @property
    def result(self) -> Path | None:
        return next(filter(Path.exists, (self.path, self.pages_folder)), None)

    @property
    def done(self) -> bool:
        """Whether it has a result, and nothing shows that to be out of date."""
        if (result := self.result) is None:
            return False
        if not (self.origin and self.stamp):
            return True
        if self.stamp.origin == self.origin[:-1]:  # version 0.3, so go by the side files' times
            written = result.stat().st_mtime_ns
            return all(file.stat().st_mtime_ns <= written for file in self.side_files)
        return self.stamp.origin == self.origin

    @property
    def edited(self) -> bool:
        """Whether its result holds someone's work, which reading again would destroy."""
        return bool(self.result and self.stamp and checksum(self.result) != self.stamp.checksum)

    def save(self, pages: Iterable[Page], crs: str | None = None) -> None:
        """Write every page of the source, or nothing."""
        pages = iter(pages)
        first = list(islice(pages, 2))
        if len(first) < 2 or not FORMATS[self.format].one_page:
            formats.save(chain(first, pages), result := self.path, self.format, crs=crs)
            shutil.rmtree(self.pages_folder, ignore_errors=True)
        else:
            with atomic_output(result := self.pages_folder) as scratch:
                for page in chain(first, pages):
                    name = f"{page.number:04}{FORMATS[self.format].suffix}"
                    formats.save([page], scratch / name, self.format)
                copy_permissions(self.pages_folder, scratch)
                shutil.rmtree(self.pages_folder, ignore_errors=True)
            self.path.unlink(missing_ok=True)
        _append(self.folder / STAMPS, [[self.path.name, self.origin, checksum(result)]])


def checksum(path: Path) -> int:
    """Of a file's contents, or of those of a folder's files."""
    total = 0
    for file in walk(path) if path.is_dir() else [path]:
        total = zlib.crc32(file.read_bytes(), total)
    return total


def plan(
    sources: Iterable[Path],
    folder: str | Path,
    format: str,
    settings: str = "",
    blank: Path | None = None,
) -> list[Job]:
    """A job for each input. An input keeps its name in this folder from one run to the next.

    A result is out of date once its scan, the scan's side files, `settings` or `blank`, the
    picture of a blank form, have changed.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    home = folder.resolve()
    inputs = {source.parent.resolve() / source.name: source for source in sources}
    overlay = FORMATS["overlay"].suffix  # an earlier run's pictures are results, not inputs
    paths = [p for p in inputs if not (p.name.endswith(overlay) and p.is_relative_to(home))]
    stems = _claim(paths, folder)
    stamps = {name: Stamp(*stamp) for name, *stamp in _records(folder / STAMPS)}
    beside, jobs = side_files(paths), []
    checksum_once = cache(checksum)
    for path in paths:
        stem = stems[str(path)]
        stamp = stamps.get(_names(stem, format)[0])
        sides = [file for file in (*beside[path], blank) if file and os.access(file, os.R_OK)]
        origin = _origin(path, settings, [checksum_once(file) for file in sides])
        jobs.append(Job(inputs[path], folder, stem, format, origin, stamp, sides))
    return jobs


def _origin(scan: Path, settings: str, sides: list[int]) -> list[Any] | None:
    """By size and time, since a restart should not have to read terabytes of scans."""
    try:
        status = scan.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, zlib.crc32(settings.encode()), sides]


def _claim(paths: list[Path], folder: Path) -> dict[str, str]:
    """Record a free stem for each new path, again if a run beside this one recorded it first."""
    while True:
        stems = _read_index(folder / INDEX)
        new = [path for path in paths if str(path) not in stems]
        if not new:
            return stems
        taken = {stem.casefold() for stem in stems.values()}
        present = {path.name.casefold() for path in folder.iterdir()}
        claims = []
        for path in new:
            for stem in _candidates(path):
                names = (name for format in FORMATS for name in _names(stem.casefold(), format))
                if stem.casefold() not in taken and present.isdisjoint(names):
                    break
            taken.add(stem.casefold())
            claims.append([stem, str(path)])
        _append(folder / INDEX, claims)


def _read_index(index: Path) -> dict[str, str]:
    stems: dict[str, str] = {}
    owners: dict[str, str] = {}
    for stem, path in _records(index):
        if owners.setdefault(stem.casefold(), path) == path:
            stems.setdefault(path, stem)
    return stems


def _append(log: Path, records: Iterable[list[Any]]) -> None:
    with log.open("a") as file:
        file.write("".join("\n" + json.dumps(record) for record in records))


def _records(log: Path) -> Iterator[list[Any]]:
    for line in log.read_bytes().splitlines() if log.exists() else []:
        with suppress(ValueError):  # a line that an interruption cut short
            yield json.loads(line)


def _candidates(path: Path) -> Iterator[str]:
    in_folder = f"{path.parent.name}-{path.name}"
    return chain([path.stem, path.name, in_folder], (f"{in_folder}-{n}" for n in count(2)))


def _names(stem: str, format: str) -> tuple[str, str]:
    return stem + FORMATS[format].suffix, f"{stem}.{format}-pages"
