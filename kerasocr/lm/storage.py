"""The n-gram's file format: a back-off automaton in flat little-endian arrays.

An arc is an n-gram. A context is an n-gram that others extend; context 0 is the empty one, and
its arcs are the unigrams, numbered as their symbols are. Most arcs lead to no context, so a bit
marks those that do, and counting the bits before it gives that context's number.
"""

import math
import struct
import zlib
from mmap import mmap
from typing import NamedTuple

import numpy as np

from kerasocr.errors import InputError

MAGIC = b"KOCR-LM\0"
VERSION = 1

MARKERS = ("<unk>", "<s>", "</s>")  # the symbols before the characters
UNKNOWN, START, END = range(3)
MAX_CHARACTERS = (1 << 16) - len(MARKERS)

LOWEST = -25.0  # log-probability
LOG_PROBS = [LOWEST * (code / 255) ** 2 for code in range(256)]  # finest where most mass is
BACKOFF_UNIT = 1 / 1024

_PREAMBLE = struct.Struct("<8sII")  # magic, version, CRC-32 of all that follows
_COUNTS = struct.Struct("<III")  # characters, arcs, contexts
_TYPES = "IIIIIhHB"  # of the fields of `Arrays`; widest first, so each is aligned


class Table(NamedTuple):
    """A back-off model with one row per n-gram, sorted by parent and symbol. Logs are base e."""

    characters: str
    parent: np.ndarray  # the row of the n-gram without its last symbol; -1 for a unigram
    symbol: np.ndarray  # every symbol has a unigram
    log_prob: np.ndarray
    backoff: np.ndarray


class Arrays(NamedTuple):
    """The arrays of a file, in order. Python indexes a memoryview faster than a NumPy array."""

    code_points: memoryview  # per character
    first_arc: memoryview  # per context, and one more; its arcs are sorted by symbol
    suffix: memoryview  # per context: the longest context that is a proper suffix of it
    flags: memoryview  # per 32 arcs: which of them are contexts
    ranks: memoryview  # per 32 arcs: the number of contexts before them, the empty one included
    backoff: memoryview  # per context, in BACKOFF_UNIT
    symbol: memoryview  # per arc
    log_prob: memoryview  # per arc, as an index into LOG_PROBS


def file_size(characters: int, arcs: int, contexts: int) -> int:
    return _PREAMBLE.size + _COUNTS.size + sum(_array_sizes(characters, arcs, contexts))


def _array_sizes(characters: int, arcs: int, contexts: int) -> list[int]:
    words = math.ceil(arcs / 32)
    lengths = characters, contexts + 1, contexts, words, words, contexts, arcs, arcs
    return [length * struct.calcsize(code) for length, code in zip(lengths, _TYPES, strict=True)]


def parse(data: bytes | mmap, name: str) -> Arrays:
    """Check a file's contents, and view its arrays without copying them."""
    if data[: len(MAGIC)] != MAGIC:
        raise InputError(f"{name}: not a kerasocr n-gram; make one with `kerasocr lm`")
    offset = _PREAMBLE.size + _COUNTS.size
    if len(data) < offset:
        raise InputError(f"{name}: the n-gram is truncated")
    _, version, checksum = _PREAMBLE.unpack_from(data)
    if version > VERSION:
        raise InputError(f"{name}: the n-gram has the newer format {version}; upgrade kerasocr")
    view = memoryview(data)
    counts = _COUNTS.unpack_from(data, _PREAMBLE.size)
    if len(data) != file_size(*counts) or zlib.crc32(view[_PREAMBLE.size :]) != checksum:
        raise InputError(f"{name}: the n-gram is damaged or truncated")

    arrays = []
    for size, code in zip(_array_sizes(*counts), _TYPES, strict=True):
        arrays.append(view[offset : offset + size].cast(code))  # type: ignore[call-overload]
        offset += size
    return Arrays(*arrays)


def pack(table: Table) -> bytes:
    """The contents of the file that holds `table`, quantised."""
    arcs = len(table.symbol)
    backoff = np.rint(table.backoff / BACKOFF_UNIT).clip(-32767, 32767)
    is_context = backoff != 0
    is_context[table.parent[table.parent >= 0]] = True
    contexts = 1 + int(is_context.sum())
    owner = np.append(0, is_context.cumsum())[table.parent + 1]  # the context that an arc leaves
    bits = np.append(is_context, np.zeros(-arcs % 32, bool)).reshape(-1, 32)

    arrays = (
        [ord(character) for character in table.characters],
        np.searchsorted(owner, np.arange(contexts + 1)),
        suffixes(owner[is_context], table.symbol[is_context]),
        np.packbits(bits, axis=1, bitorder="little").view("<u4"),
        1 + bits.sum(axis=1).cumsum() - bits.sum(axis=1),
        np.append(0, backoff[is_context]),
        table.symbol,
        np.rint(255 * np.sqrt((table.log_prob / LOWEST).clip(0, 1))),
    )
    body = _COUNTS.pack(len(table.characters), arcs, contexts) + b"".join(
        np.asarray(array).astype(f"<{code}").tobytes()
        for array, code in zip(arrays, _TYPES, strict=True)
    )
    return _PREAMBLE.pack(MAGIC, VERSION, zlib.crc32(body)) + body


def suffixes(parent: np.ndarray, symbol: np.ndarray) -> np.ndarray:
    """Aho and Corasick's failure links, from the parents and last symbols of contexts 1 onward."""
    keys = parent << 16 | symbol
    suffix = np.zeros(len(keys) + 1, np.int64)
    start = int(np.searchsorted(parent, 1))  # one symbol's suffix is the empty context
    while start < len(keys):
        stop = int(np.searchsorted(parent, start + 1))  # the contexts that are one symbol longer
        rows = np.arange(start, stop)
        tried = suffix[parent[rows]]
        while len(rows):
            wanted = tried << 16 | symbol[rows]
            at = np.searchsorted(keys, wanted)
            found = keys[at] == wanted
            suffix[rows[found] + 1] = at[found] + 1
            again = ~found & (tried > 0)
            rows, tried = rows[again], suffix[tried[again]]
        start = stop
    return suffix


def unpack(arrays: Arrays) -> Table:
    """The inverse of `pack`."""
    context_rows = np.flatnonzero(
        np.unpackbits(np.asarray(arrays.flags.cast("B")), bitorder="little")
    )
    backoff = np.zeros(len(arrays.symbol))
    backoff[context_rows] = np.asarray(arrays.backoff)[1:] * BACKOFF_UNIT
    return Table(
        characters="".join(map(chr, arrays.code_points)),
        parent=np.append(-1, context_rows).repeat(np.diff(arrays.first_arc)),
        symbol=np.asarray(arrays.symbol),
        log_prob=np.take(LOG_PROBS, np.asarray(arrays.log_prob)),
        backoff=backoff,
    )
