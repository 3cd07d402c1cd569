"""Taking over a folder of version 0.3, which has two hidden files in place of a database."""

import json
import logging
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kerasocr.collection import result_files
from kerasocr.collection.recovery import LOSSES, recover
from kerasocr.collection.schema import OLD_INDEX
from kerasocr.collection.sources import result_names
from kerasocr.collection.stamps import UNREADABLE, Stamp
from kerasocr.errors import InputError
from kerasocr.utils.files import checksum

if TYPE_CHECKING:
    from kerasocr.collection.store import Collection

_OLD_STAMPS = ".kerasocr-stamps"  # each line is [result's name, origin, result's checksum]
_OLD_PRESETS = {"maps": 2872676265, "handwriting": 1819448310}  # checksums of their config.json

_log = logging.getLogger("kerasocr")


class _OldResult(NamedTuple):
    format: str
    path: Path
    origin: list[Any] | None  # the scan's size and time, the settings, and perhaps the side files
    checksum: int  # as it was written; -1 if that is not known
    edited: bool


def old_settings(preset: str | None, files: Sequence[Path | None], *options: object) -> list[int]:
    """The checksums that version 0.3 would have stored for these settings, and for its presets.

    `files` are the model's config, the lexicon, the n-gram and the template. `options` are
    --crops, --charset, --greedy, --n-best and --crs.
    """
    model, *others = (file and checksum(file) for file in files)
    models = model, _OLD_PRESETS.get(preset or "", model)
    return [zlib.crc32(json.dumps([model, *others, *options]).encode()) for model in models]


def take_over(collection: "Collection") -> None:
    """Fill an empty database from the hidden files and the results, which are not changed."""
    folder = collection.folder
    stamps = {name: stamp for name, *stamp in _records(folder / _OLD_STAMPS)}
    counts: Counter[str] = Counter()
    with collection.database.transaction():
        if collection.sources.select():  # another process was faster
            return
        for scan, stem in _index(folder).items():
            counts[_take_source(collection, scan, stem, list(_results(folder, stem, stamps)))] += 1
    for format, loss in LOSSES.items():
        if count := counts[format]:
            lack = f", which lack {loss}; `read --reread` restores that" if loss else ""
            _log.warning(f"took over {count:,} results in the format {format}{lack}")


def _take_source(
    collection: "Collection", scan: Path, stem: str, results: Sequence[_OldResult]
) -> str:
    """Store a source, with the reading of its best result. Return that result's format."""
    source = collection.sources.insert(scan, stem)
    if not results:
        return ""
    now = Stamp()
    with suppress(InputError):
        now = Stamp.of(scan, [], 0)
    # `max` takes the first of equals, and the results come with the fullest format first.
    best = max(results, key=lambda r: (r.edited, (r.origin or [])[:2] == [now.size, now.time]))
    try:
        collection.add(source, recover(best.path, best.format, scan))
    except InputError as error:
        _log.warning(f"{error}; the file is kept, but its text is not in the collection")
        best = best._replace(format=UNREADABLE)
    size, time, settings, *sides = best.origin or [now.size, now.time, None]
    stamp = Stamp(size, time, sides=sides[0] if sides else None, settings=settings)
    written = best.path.stat().st_mtime_ns
    stamp = replace(stamp, recovered_from=best.format, written=written, edited=best.edited)
    collection.sources.set_stamp(source, stamp)
    (source,) = collection.sources.select("id = ?", source.id)
    for result in results:
        # The settings of two formats may differ only in --crs, so they are not compared.
        same_scan = (result.origin or [])[:2] == (best.origin or [])[:2]
        record = result_files.Written({}, source.revision if same_scan else -1, result.checksum)
        result_files.record(collection, source, result.format, record)
    return best.format


def _results(folder: Path, stem: str, stamps: dict[str, list[Any]]) -> Iterator[_OldResult]:
    for format in LOSSES:
        if path := result_files.find(folder, stem, format):
            origin, written = stamps.get(result_names(stem, format)[0], (None, -1))
            yield _OldResult(format, path, origin, written, written != checksum(path))


def _index(folder: Path) -> dict[Path, str]:
    """The stem of each scan. Of two claims to a stem or a scan, the first counts."""
    stems: dict[Path, str] = {}
    owners: dict[str, str] = {}
    for stem, path in _records(folder / OLD_INDEX):
        if owners.setdefault(stem.casefold(), path) == path:
            stems.setdefault(_relocated(Path(path), folder), stem)
    return stems


def _relocated(scan: Path, folder: Path) -> Path:
    """Find a scan, whose absolute path was recorded, in a project that has moved since."""
    places = (
        parent.joinpath(*scan.parts[start:])
        for start in range(1, len(scan.parts))
        for parent in (folder, *folder.parents[:2])
    )
    found = next((place for place in (scan, *places) if place.is_file()), scan)
    return found.parent.resolve() / found.name


def _records(log: Path) -> Iterator[list[Any]]:
    for line in log.read_bytes().splitlines() if log.exists() else []:
        with suppress(ValueError):  # a line that an interruption cut short
            yield json.loads(line)
