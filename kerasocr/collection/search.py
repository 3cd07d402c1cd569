"""Finding a query in the index: SQLite proposes passages, and RapidFuzz checks and ranks them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kerasocr.collection import index
from kerasocr.collection.database import Database
from kerasocr.collection.query import expressions
from kerasocr.collection.schema import PAGE_BITS, rows_of
from kerasocr.errors import InputError

MAX_QUERY = 200  # letters
_PART_OF_WORD = 0.05  # taken off the score for each end of a match that lies inside a word
_BATCH = 100  # passages that are fetched first


class Match(NamedTuple):
    score: float
    page: int
    positions: tuple[int, ...]  # of its items in the page
    exact: bool


def find(database: Database, query: str, limit: int | None, page: int | None) -> list[Match]:
    """The matches, best first. Looser ones are sought only until there are `limit`."""
    words = index.words(query)
    if len(text := "".join(words)) > MAX_QUERY:
        raise InputError(f"the query is longer than {MAX_QUERY} letters")
    found: list[Match] = []
    for expression, errors in expressions(database, words) if words else ():
        for rows in _candidates(database, expression, page):
            for id, positions, passage in rows:
                for score, first, last, exact in _matches(text, passage, errors):
                    members = tuple(map(int, positions.split()[first : last + 1]))
                    found.append(Match(score, id >> PAGE_BITS, members, exact))
            if limit is not None and len(found := _ranked(found)) >= limit:
                return found[:limit]
    return _ranked(found)


def _ranked(matches: Sequence[Match]) -> list[Match]:
    """Sort the matches, and drop those that repeat a better or tighter one.

    An exact match may share a line with another, if it goes on in the next line.
    """
    ranked: list[Match] = []
    taken: set[tuple[int, int]] = set()
    for match in sorted(matches, key=lambda m: (-m.score, len(m.positions), m.page, m.positions)):
        items = {(match.page, position) for position in match.positions}
        if not (items <= taken if match.exact else items & taken):
            ranked.append(match)
            taken |= items
    return ranked


def _candidates(
    database: Database, expression: str, page: int | None
) -> Iterator[list[tuple[int, str, str]]]:
    """Yield the passages that an expression finds, in batches that grow."""
    first, last = (0, 1 << 62) if page is None else rows_of(page)
    size = _BATCH
    while True:
        rows = database.rows(
            "SELECT id, positions, passages.words FROM passages_index AS found "
            "JOIN passages ON id = found.rowid "
            "WHERE passages_index MATCH ? AND found.rowid BETWEEN ? AND ? "
            "ORDER BY found.rowid LIMIT ?",
            *(expression, first, last, size),
        )
        yield rows
        if len(rows) < size:
            return
        first, size = rows[-1][0] + 1, size * 2


def _matches(query: str, passage: str, errors: int) -> Iterator[tuple[float, int, int, bool]]:
    """Yield each match in a passage: its score, its first and last item, and if it is exact."""
    parts = passage.split()
    text, breaks = "".join(parts), {0, *accumulate(map(len, parts))}
    ends = list(accumulate(len(item) - item.count(" ") for item in passage.split("\t")))
    rated = []
    for start, end in _spans(query, text, errors):
        distance = Levenshtein.distance(query, text[start:end], score_cutoff=errors)
        inside = (start not in breaks) + (end not in breaks)
        # With an error or with few letters, a query would match inside too many words by chance.
        if distance <= errors and not (inside and (distance or len(query) < 3)):
            rated.append((1 - distance / len(query) - inside * _PART_OF_WORD, start, end))
    used: set[int] = set()
    for score, start, end in sorted(rated, key=lambda r: (-r[0], r[2] - r[1])):
        if used.isdisjoint(range(start, end)):
            used.update(range(start, end))
            first, last = bisect_right(ends, start), bisect_right(ends, end - 1)
            yield round(score, 3), first, last, text[start:end] == query


def _spans(query: str, text: str, errors: int) -> set[tuple[int, int]]:
    """The stretches of a text that may match: of `errors` + 1 pieces of the query, one is whole."""
    slack, spans = range(-errors, errors + 1), set()
    for piece in range(errors + 1):
        low, high = (len(query) * n // (errors + 1) for n in (piece, piece + 1))
        for found in re.finditer(f"(?={query[low:high]})", text):
            start = found.start() - low
            spans |= {(start + a, start + len(query) + b) for a in slack for b in slack}
    return {(start, end) for start, end in spans if 0 <= start < end <= len(text)}
