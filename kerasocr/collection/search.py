"""Finding a query in the index: SQLite proposes passages, and RapidFuzz checks and ranks them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kerasocr.collection import index
from kerasocr.collection.schema import PAGE_BITS, rows_of
from kerasocr.errors import InputError
from kerasocr.utils.database import Database

MAX_QUERY = 200  # letters
_PART_OF_WORD = 0.05  # taken off the score for each end of a match that lies inside a word
_BATCH = 200  # passages that are fetched at once


class Match(NamedTuple):
    score: float
    page: int
    positions: tuple[int, ...]  # of its items in the page


def find(database: Database, query: str, limit: int | None, page: int | None) -> list[Match]:
    """The matches, best first. Looser ones are sought only until there are `limit`."""
    words = index.words(query)
    if len(text := "".join(words)) > MAX_QUERY:
        raise InputError(f"the query is longer than {MAX_QUERY} letters")
    found: dict[tuple[int, tuple[int, ...]], Match] = {}
    for expression, errors in index.expressions(words) if words else ():
        taken = {(page, position) for page, positions in found for position in positions}
        for id, positions, passage in _candidates(database, expression, page):
            number, members = id >> PAGE_BITS, positions.split()
            for score, first, last in _matches(text, passage, errors):
                match = Match(score, number, tuple(map(int, members[first : last + 1])))
                if not any((number, position) in taken for position in match.positions):
                    found[match[1:]] = max(match, found.get(match[1:], match))
            if limit is not None and len(found) >= limit:
                return _ranked(list(found.values()))[:limit]
    return _ranked(list(found.values()))


def _ranked(matches: Sequence[Match]) -> list[Match]:
    """Sort the matches, and drop those whose items all belong to a better or tighter one."""
    ranked, taken = [], set()
    for match in sorted(matches, key=lambda m: (-m.score, len(m.positions), m.page, m.positions)):
        if not (items := {(match.page, position) for position in match.positions}) <= taken:
            ranked.append(match)
            taken |= items
    return ranked


def _candidates(
    database: Database, expression: str, page: int | None
) -> Iterator[tuple[int, str, str]]:
    first, last = (0, 1 << 62) if page is None else rows_of(page)
    size = _BATCH
    while True:
        rows = database.rows(
            "SELECT id, positions, words FROM trigrams JOIN passages ON id = trigrams.rowid "
            "WHERE trigrams MATCH ? AND trigrams.rowid BETWEEN ? AND ? "
            "ORDER BY trigrams.rowid LIMIT ?",
            *(expression, first, last, size),
        )
        yield from rows
        if len(rows) < size:
            return
        first, size = rows[-1][0] + 1, size * 4


def _matches(query: str, passage: str, errors: int) -> Iterator[tuple[float, int, int]]:
    """Yield the score and the first and last item of each place where a passage has the query."""
    parts = passage.split()
    text, breaks = "".join(parts), {0, *accumulate(map(len, parts))}
    ends = list(accumulate(len(item) - item.count(" ") for item in passage.split("\t")))
    rated = []
    for start, end in _spans(query, text, errors):
        distance = Levenshtein.distance(query, text[start:end], score_cutoff=errors)
        inside = (start not in breaks) + (end not in breaks)
        # A short query would match by chance in too many places: with an error inside any word,
        # or as the end of one word and the start of the next.
        by_chance = inside and len(query) < 8 and (distance or breaks & {*range(start + 1, end)})
        if distance <= errors and not by_chance and (len(query) > 2 or not inside):
            rated.append((1 - distance / len(query) - inside * _PART_OF_WORD, start, end))
    used: set[int] = set()
    for score, start, end in sorted(rated, key=lambda r: (-r[0], r[1] - r[2])):
        if used.isdisjoint(range(start, end)):
            used.update(range(start, end))
            yield round(score, 3), bisect_right(ends, start), bisect_right(ends, end - 1)


def _spans(query: str, text: str, errors: int) -> set[tuple[int, int]]:
    """The stretches of a text that may match: of `errors` + 1 pieces of the query, one is whole."""
    slack, spans = range(-errors, errors + 1), set()
    for piece in range(errors + 1):
        low, high = (len(query) * n // (errors + 1) for n in (piece, piece + 1))
        for found in re.finditer(f"(?={query[low:high]})", text):
            start = found.start() - low
            spans |= {(start + a, start + len(query) + b) for a in slack for b in slack}
    return {(start, end) for start, end in spans if 0 <= start < end <= len(text)}
