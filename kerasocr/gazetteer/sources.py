"""Reading the places of a GeoNames dump, or of a table of names."""

import gzip
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from kerasocr.errors import InputError
from kerasocr.results import Place
from kerasocr.utils.name_table import read_names

_GEONAMES_COLUMNS = 19
_SIGNS = str.maketrans(",．−－", "..--")
_LATIN_NAME = re.compile("[ -ɏ]*[a-z][ -ɏ]*")  # names in capitals are airport codes


class Record(NamedTuple):
    place: Place
    other_names: tuple[str, ...] = ()


def read_places(path: Path) -> Iterator[Record]:
    if path.suffix.lower() == ".zip":
        raise InputError(f"{path}: unpack it, and give the text file that it holds")
    try:
        with _open(path) as file:
            cells = file.readline().split("\t")
        if len(cells) == _GEONAMES_COLUMNS and cells[0].isdigit():
            yield from _read_geonames(path)
            return
    except (UnicodeError, gzip.BadGzipFile, EOFError):
        raise InputError(f"{path}: damaged, or not UTF-8 text; save it as UTF-8") from None
    for line, name, identifier, *position in read_names(path):
        yield Record(Place(identifier or str(line), name, *_position(path, line, *position)))


def _open(path: Path) -> IO[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", newline="\n")


def _read_geonames(path: Path) -> Iterator[Record]:
    """Read line by line, since the dump of the whole world is larger than many machines' memory."""
    with _open(path) as file:
        for number, line in enumerate(file, 1):
            if len(cells := line.split("\t")) == _GEONAMES_COLUMNS:
                identifier, name, plain_name, alternates, *position = cells[:6]
                others = plain_name, *filter(_LATIN_NAME.fullmatch, alternates.split(","))
                yield Record(Place(identifier, name, *_position(path, number, *position)), others)
            elif line.strip():
                raise InputError(f"{path}, line {number}: does not have the 19 columns of GeoNames")


def _position(path: Path, line: int, latitude: str, longitude: str) -> tuple[float, ...]:
    if not (latitude or longitude):
        return ()
    try:  # no number of degrees has thousands, so a comma can only be a decimal mark
        position = [float(cell.translate(_SIGNS)) for cell in (latitude, longitude)]
    except ValueError:
        position = [math.nan, math.nan]
    if not (abs(position[0]) <= 90 and abs(position[1]) <= 180):
        raise InputError(
            f"{path}, line {line}: {latitude!r} and {longitude!r} are not "
            "a latitude and a longitude in decimal degrees"
        )
    return tuple(position)
