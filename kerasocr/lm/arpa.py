"""ARPA files, the text format of back-off models. A token is a character; a space is <space>."""

import gzip
import math
import re
from pathlib import Path

import numpy as np

from kerasocr.errors import InputError
from kerasocr.lm import storage
from kerasocr.lm.ngram import NGram
from kerasocr.utils.files import atomic_output, read_text

SPACE = "<space>"
LN_10 = math.log(10)
NEVER = -99.0  # ARPA's log10 of zero

_FIELD = re.compile(r"\S+", re.ASCII)  # an ideographic or no-break space is a token

Entries = dict[tuple[str, ...], tuple[float, float]]  # log10 probability and back-off by tokens


def write(ngram: NGram, path: str | Path) -> None:
    """Write an ARPA file, gzipped if its name ends in .gz."""
    table = ngram.table()
    tokens = [*storage.MARKERS, *(SPACE if c == " " else c for c in table.characters)]
    log_probs = table.log_prob / LN_10
    log_probs[storage.START] = NEVER
    columns = table.parent, table.symbol, log_probs, table.backoff / LN_10

    names: list[str] = []
    sections: dict[int, list[str]] = {}
    for parent, symbol, log_prob, backoff in zip(*(c.tolist() for c in columns), strict=True):
        name = tokens[symbol] if parent < 0 else f"{names[parent]} {tokens[symbol]}"
        names.append(name)
        line = f"{log_prob:.6f}\t{name}" + (f"\t{backoff:.6f}" if backoff else "")
        sections.setdefault(name.count(" ") + 1, []).append(line)

    lines = ["\\data\\", *(f"ngram {n}={len(section)}" for n, section in sections.items())]
    for n, section in sections.items():
        lines += ["", f"\\{n}-grams:", *section]
    data = "\n".join([*lines, "", "\\end\\", ""]).encode()
    with atomic_output(path) as scratch:
        scratch.write_bytes(gzip.compress(data, 6, mtime=0) if scratch.suffix == ".gz" else data)


def read(path: str | Path) -> NGram:
    """Read and quantise an ARPA file whose tokens are characters."""
    text = read_text(path)
    try:
        return NGram(storage.pack(_tabulate(_parse(text))))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(text: str) -> list[Entries]:
    """The entries of each order."""
    body, end, _ = text.partition("\\end\\")
    header, *sections = re.split(r"^\\\d+-grams:", body, flags=re.MULTILINE)
    if "\\data\\" not in header or not sections or not end:
        raise InputError("not an ARPA file, or a truncated one")
    orders = [
        dict(_entry(line, n) for line in section.split("\n") if line.strip())
        for n, section in enumerate(sections, 1)
    ]
    declared = [int(count) for count in re.findall(r"ngram +\d+ *= *(\d+)", header)]
    if declared != [len(entries) for entries in orders]:
        raise InputError("the n-grams do not match the counts in the header")
    return orders


def _entry(line: str, n: int) -> tuple[tuple[str, ...], tuple[float, float]]:
    fields = _FIELD.findall(line)
    try:
        log_prob, backoff = map(float, [fields[0], *(fields[n + 1 :] or ["0"])])
    except ValueError:
        log_prob = backoff = math.nan
    if len(fields) <= n or not log_prob <= 0 or not math.isfinite(backoff):
        raise InputError(f"not a {n}-gram: {' '.join(fields)!r}")
    return tuple(fields[1 : n + 1]), (log_prob, backoff)


def _tabulate(orders: list[Entries]) -> storage.Table:
    tokens = sorted(token for (token,) in orders[0] if token not in storage.MARKERS)
    tokens.sort(key=lambda token: token != SPACE)  # where its code point puts it
    if word := next((token for token in tokens if len(token) > 1 and token != SPACE), None):
        raise InputError(f"{word!r} is not one character; the n-gram must be of characters")
    if not 0 < len(tokens) <= storage.MAX_CHARACTERS:
        raise InputError(f"an n-gram holds from 1 to {storage.MAX_CHARACTERS} characters")
    symbols = {token: i for i, token in enumerate([*storage.MARKERS, *tokens])}
    for marker in storage.MARKERS:
        orders[0].setdefault((marker,), (NEVER, 0.0))

    rows: dict[tuple[str, ...], int] = {(): -1}
    records: list[tuple[int, int, float, float]] = []
    for entries in orders:
        for gram in entries:
            if gram[:-1] not in rows or gram[-1] not in symbols:
                raise InputError(f"{' '.join(gram)!r} extends an n-gram that is not listed")
        for parent, symbol, gram in sorted((rows[g[:-1]], symbols[g[-1]], g) for g in entries):
            rows[gram] = len(records)
            records.append((parent, symbol, *entries[gram]))
    parents, last_symbols, log_probs, backoffs = map(np.array, zip(*records, strict=True))
    characters = "".join(" " if token == SPACE else token for token in tokens)
    return storage.Table(characters, parents, last_symbols, log_probs * LN_10, backoffs * LN_10)
