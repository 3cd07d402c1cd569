"""The scans of a collection, and the names of their result files."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from kerasocr.collection.database import Database, decode, locate_scan
from kerasocr.collection.stamps import Stamp
from kerasocr.formats import FORMATS
from kerasocr.formats._values import path_from, printable

Scan = Path | str  # a string is a URL


class Source(NamedTuple):
    """A file or URL that has been read into a collection, or is about to be."""

    id: int
    scan: Scan  # absolute
    stem: str  # of its result files
    stamp: Stamp | None  # None if it has not been read
    revision: int  # counts its readings and edits


class _Names(NamedTuple):
    """A scan's absolute name, and the columns by which the table of sources knows it."""

    scan: Scan
    path: bytes
    given: bytes
    name: str


class Sources:
    """The table of sources. `folder` is the collection's resolved folder."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._folder = database, folder

    def select(self, condition: str = "true", *values: object) -> list[Source]:
        """The sources that meet an SQL condition, by name."""
        rows = self._database.rows(
            "SELECT id, path, stem, stamp, revision FROM sources "
            f"WHERE {condition} ORDER BY name, path",
            *values,
        )
        with self._database.naming_faults():
            return [
                Source(id, locate_scan(self._folder, path), os.fsdecode(stem), _parse(stamp), n)
                for id, path, stem, stamp, n in rows
            ]

    def register(self, scans: Sequence[Scan]) -> list[Source]:
        """The source of each scan. A new one gets a stem that no file in the folder has.

        A scan with the name and contents of a source that is gone is that source, moved.
        """
        with self._database.transaction():
            stems = self._database.rows("SELECT stem FROM sources")
            taken = {os.fsdecode(stem).casefold() for (stem,) in stems}
            present = {entry.name.casefold() for entry in os.scandir(self._folder)}
            return [
                self._find(names) or self._insert(names, claim_stem(scan, taken, present))
                for scan, names in zip(scans, self._names(scans), strict=True)
            ]

    def insert(self, scan: Scan, stem: str) -> Source:
        """Add a source whose stem is known."""
        return self._insert(next(self._names([scan])), stem)

    def set_stamp(self, source: Source, stamp: Stamp) -> None:
        query = "UPDATE sources SET stamp = ? WHERE id = ?"
        self._database.rows(query, json.dumps(vars(stamp)), source.id)

    def _insert(self, names: _Names, stem: str) -> Source:
        id = self._database.value(
            "INSERT INTO sources (path, given, name, stem) VALUES (?, ?, ?, ?) RETURNING id",
            *(names.path, names.given, names.name, os.fsencode(stem)),
        )
        return Source(id, names.scan, stem, None, 0)

    def _find(self, names: _Names) -> Source | None:
        for source in self.select("path = ?", names.path):
            return source
        try:
            size = Path(names.scan).stat().st_size
        except OSError:  # it is missing, or a URL
            return None
        namesakes = "name = ? AND json_extract(stamp, '$.size') = ?"
        for source in self.select(namesakes, names.name, size):
            if _has_moved(source, names.scan):
                query = "UPDATE sources SET path = ?, given = ? WHERE id = ?"
                self._database.rows(query, names.path, names.given, source.id)
                return source._replace(scan=names.scan)
        return None

    def _names(self, scans: Sequence[Scan]) -> Iterator[_Names]:
        way_to = cache(partial(path_from, self._folder))  # many scans share a folder
        for given, scan in zip(scans, absolute(scans), strict=True):
            path = scan if isinstance(scan, str) else f"{way_to(scan.parent)}/{scan.name}"
            stored = os.fsencode(path.removeprefix("./"))
            yield _Names(scan, stored, os.fsencode(given), file_name(scan).casefold())


def as_scan(name: str | os.PathLike[str]) -> Scan:
    return name if isinstance(name, str) and "://" in name else Path(name)


def absolute(scans: Sequence[Scan]) -> list[Scan]:
    """The one name of each scan, however it was given. A link to a file keeps its own name."""
    resolve = cache(Path.resolve)
    return [scan if isinstance(scan, str) else resolve(scan.parent) / scan.name for scan in scans]


def file_name(scan: Scan) -> str:
    return printable(next(_stems(scan)) if isinstance(scan, str) else scan.name)


def image_name(scan: Scan, given: bytes) -> str:
    """A name that leads from the current folder to the scan: if possible, the one it was given."""
    name = os.fsdecode(given)
    if isinstance(scan, str) or Path.cwd() / name == scan or absolute([Path(name)]) == [scan]:
        return name
    return str(scan.relative_to(Path.cwd()) if scan.is_relative_to(Path.cwd()) else scan)


def result_names(stem: str, format: str) -> tuple[str, str]:
    """The result file, and the folder that takes its place if the format holds too few pages."""
    return stem + FORMATS[format].suffix, f"{stem}.{format}-pages"


def _has_moved(source: Source, to: Scan) -> bool:
    gone = not os.path.lexists(source.scan)
    return bool(gone and source.stamp and source.stamp.same_scan(to, Stamp.of(to, [], 0)))


def claim_stem(scan: Scan, taken: set[str], present: set[str]) -> str:
    """Choose a stem that is not `taken` and gives no file that is `present`, both in lower case."""

    def is_free(stem: str) -> bool:
        names = (name for format in FORMATS for name in result_names(stem, format))
        return stem not in taken and present.isdisjoint(names)

    stem = next(stem for stem in _stems(scan) if is_free(stem.casefold()))
    taken.add(stem.casefold())
    return stem


def _stems(scan: Scan) -> Iterator[str]:
    if isinstance(scan, str):
        from kerasocr.images import remote

        stems = [remote.stem(scan)]
    else:
        stems = [scan.stem, scan.name, f"{scan.parent.name}-{scan.name}"]
    return chain(stems, (f"{stems[-1]}-{n}" for n in count(2)))


def _parse(stamp: str | None) -> Stamp | None:
    return None if stamp is None else decode(stamp, lambda record: Stamp(**record))
