"""A gazetteer's index: an SQLite file that is built on first use and kept in the user's cache."""

import hashlib
import itertools
import math
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from kerasocr.decoding import Lexicon
from kerasocr.errors import InputError
from kerasocr.gazetteer.sources import read_places
from kerasocr.results import Place
from kerasocr.text import fold
from kerasocr.utils.files import atomic_output
from kerasocr.utils.parallel import chunks

_VERSION = 1  # of the schema and of the keys; it is part of the index's file name
_CHUNK = 50_000  # places that are inserted at a time
_MAX_LOCAL_PLACES = 100_000  # with more in an area, the stored lexicon of all names is used
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE places (id TEXT, name TEXT, latitude REAL, longitude REAL, spellings TEXT);
    CREATE TABLE names (key TEXT, place INTEGER);
    CREATE TABLE pairs (pair TEXT);
    CREATE TABLE lexicon (words TEXT);
"""
_INDICES = """
    CREATE INDEX by_key ON names (key);
    CREATE INDEX by_pair ON pairs (pair);
    CREATE INDEX by_position ON places (latitude, longitude);
"""
_IN_FULL = {
    "mt": "mount", "ft": "fort", "pt": "point", "cr": "creek", "ck": "creek", "riv": "river",
    "lk": "lake", "isl": "island", "pk": "peak", "co": "county", "jct": "junction",
    "saint": "st", "sainte": "ste", "street": "st",
}  # fmt: skip


class Area(NamedTuple):
    """A rectangle of WGS 84 degrees. It crosses the antimeridian if `west` exceeds `east`."""

    south: float
    north: float
    west: float
    east: float

    @classmethod
    def around(cls, positions: Sequence[Sequence[float]], least_margin: float = 0.2) -> "Area":
        """The area of some (longitude, latitude) pairs, with half its size as a margin."""
        first = positions[0][0]
        longitudes = [first + (longitude - first + 180) % 360 - 180 for longitude, _ in positions]
        sides = []
        for values in ([latitude for _, latitude in positions], longitudes):
            margin = max(least_margin, (max(values) - min(values)) / 2)
            sides += [min(values) - margin, max(values) + margin]
        if sides[3] - sides[2] >= 360:
            return cls(sides[0], sides[1], -180, 180)
        return cls(sides[0], sides[1], *(math.remainder(side, 360) for side in sides[2:]))

    def holds(self, latitude: float, longitude: float) -> bool:
        across = (longitude - self.west) % 360 <= ((self.east - self.west) % 360 or 360)
        return across and self.south <= latitude <= self.north


class Gazetteer:
    """Looks up place names, whatever their case, accents and punctuation. Threads may share one.

    Args:
        path: A GeoNames dump, a CSV or TSV table with a name column, or a list of names.

    Example:
        `Gazetteer("GB.txt").places("St. Albans")` returns a `Place` for each entry of that name.
    """

    def __init__(self, path: str | Path) -> None:
        index = _index_path(path := Path(path))
        if not index.exists():
            _build(path, index)
        self._database = sqlite3.connect(
            f"{index.as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._index, self._lock = index, threading.Lock()

    def places(self, name: str) -> list[Place]:
        """Return the places that bear this name."""
        columns = "id, name, latitude, longitude"
        query = f"SELECT {columns} FROM names JOIN places ON places.rowid = place WHERE key = ?"
        return [Place(*row) for row in self._rows(query, "".join(_keys(name)))]

    def follows(self, first: str, second: str) -> bool:
        """Whether some name holds these two words, one after the other."""
        pair = " ".join((*_keys(first)[-1:], *_keys(second)[:1]))
        return bool(self._rows("SELECT 1 FROM pairs WHERE pair = ? LIMIT 1", pair))

    def lexicon(self, area: Area | None = None) -> Lexicon:
        """Return the words of the names in an area and of the names that have no position.

        Without an area, or for one as large as a continent, return the words of all names.
        """
        if area is None:
            return self._whole_lexicon
        joint = "AND" if area.west <= area.east else "OR"
        inside = f"latitude BETWEEN ? AND ? AND (longitude >= ? {joint} longitude <= ?)"
        places = f"places WHERE latitude IS NULL OR {inside}"
        if self._rows(f"SELECT 1 FROM {places} LIMIT 1 OFFSET ?", *area, _MAX_LOCAL_PLACES):
            return self._whole_lexicon
        rows = self._rows(f"SELECT spellings FROM {places}", *area)
        return Lexicon(spellings for (spellings,) in rows)

    @cached_property
    def _whole_lexicon(self) -> Lexicon:
        return Lexicon.of_words(self._rows("SELECT words FROM lexicon")[0][0].split())

    def _rows(self, query: str, *values: object) -> list[tuple]:
        try:
            with self._lock:
                return self._database.execute(query, values).fetchall()
        except sqlite3.DatabaseError:
            raise InputError(
                f"{self._index}: the gazetteer's index is damaged; remove it"
            ) from None


def _index_path(source: Path) -> Path:
    import platformdirs

    if not source.is_file():
        raise InputError(
            f"{source}: {'not an ordinary file' if source.exists() else 'no such file'}"
        )
    status = source.stat()
    identity = hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]
    name = f"{identity}-{status.st_size}-{status.st_mtime_ns}-{_VERSION}.sqlite"
    return platformdirs.user_cache_path("kerasocr").absolute() / "gazetteers" / name


def _build(source: Path, index: Path) -> None:
    words: set[str] = set()
    with atomic_output(index) as scratch, closing(sqlite3.connect(scratch)) as database:
        database.executescript(_SCHEMA)
        for chunk in chunks(enumerate(read_places(source), 1), _CHUNK):
            places: list[tuple] = []
            names: list[tuple[str, int]] = []
            pairs: set[tuple[str]] = set()
            for number, (place, others) in chunk:
                spellings = {place.name, *others}
                places.append((*vars(place).values(), " ".join(spellings)))
                keys = {tuple(_keys(spelling)) for spelling in spellings} - {()}
                names += ((key, number) for key in set(map("".join, keys)))
                pairs.update(_pairs(keys))
            database.executemany("INSERT INTO places VALUES (?, ?, ?, ?, ?)", places)
            database.executemany("INSERT INTO names VALUES (?, ?)", names)
            database.executemany("INSERT INTO pairs VALUES (?)", pairs)
            words.update(Lexicon(place[-1] for place in places).words)
        if not words:
            raise InputError(f"{source}: holds no names")
        database.execute("INSERT INTO lexicon VALUES (?)", (" ".join(sorted(words)),))
        database.executescript(_INDICES)
    for older in index.parent.glob(f"{index.name.partition('-')[0]}-*"):
        if older != index:
            older.unlink(missing_ok=True)


def _pairs(keys: Iterable[tuple[str, ...]]) -> Iterator[tuple[str]]:
    return ((" ".join(pair),) for key in keys for pair in itertools.pairwise(key))


def _keys(name: str) -> list[str]:
    return [key for word in name.replace("-", " ").split() if (key := _key(word))]


@lru_cache(1 << 16)
def _key(word: str) -> str:
    key = fold(word.casefold(), "word")
    return _IN_FULL.get(key, key)
