"""Turning a query into FTS5 expressions that find the passages which may hold it.

A query is first compared with the vocabulary, which is far smaller than the collection. The
passages are then looked up by whole words.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from string import ascii_lowercase, digits

from rapidfuzz.distance import Levenshtein

from kerasocr.collection.database import Database
from kerasocr.collection.index import is_ideographic

_MIN_PART = 3  # letters in a query for part of a word, since the vocabulary's index has trigrams
_MAX_SPLITS = 30  # ways of cutting a query into words that are tried
_MAX_WORD = 40  # letters in a word whose misspellings are sought
_WORDS_AT_ONCE = 100  # in one expression


def allowed_errors(words: Sequence[str]) -> int:
    """How many characters of a query may be wrong, missing or extra. Numbers must be exact."""
    text = "".join(words)
    if len(text) < 4 or text.isdigit():
        return 0
    return 2 if len(words) == 1 and len(text) >= 12 else 1


def expressions(database: Database, words: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Yield expressions that find ever looser matches, each with the errors that it allows."""
    text, errors = "".join(words), allowed_errors(words)
    if any(map(is_ideographic, text)):
        yield _phrase(words), 0
        if errors and len(words) > 1:
            yield " OR ".join(_with_a_gap(words)), errors
        return
    ends = range(len(text) + 1)
    known = _known(database, (text[a:b] for a, b in combinations(ends, 2) if b - a <= _MAX_WORD))
    yield " OR ".join(map(_phrase, {(*words,), (*text,), *_splits(text, known, len(words) + 2)})), 0
    if len(words) > 1 and len(words[-1]) >= _MIN_PART:
        yield f"{_phrase(words)}*", 0
    if len(text) >= _MIN_PART:
        yield from ((any_of, 0) for any_of in _any_of(_with_trigrams(database, f'"{text}"')))
    if errors:
        yield from ((any_of, errors) for any_of in _any_of(_similar(database, text, errors)))
        yield from ((phrase, errors) for phrase in _misspelt_phrases(database, words, known))


def _splits(text: str, known: set[str], most: int) -> list[tuple[str, ...]]:
    """The ways to cut a text into at most so many known words, those with fewest words first."""
    ways: list[list[tuple[str, ...]]] = [[()]]  # for each length of the text's beginning
    for end in range(1, len(text) + 1):
        longer = (
            (*way, text[start:end])
            for start in range(end)
            if text[start:end] in known
            for way in ways[start]
            if len(way) < most
        )
        ways.append(sorted(longer, key=len)[:_MAX_SPLITS])
    return ways[-1]


def _misspelt_phrases(database: Database, words: Sequence[str], known: set[str]) -> Iterator[str]:
    """For the query's own words, and for its letters cut in two: all but one word are right."""
    text = "".join(words)
    halves = ((text[:cut], text[cut:]) for cut in range(_MIN_PART, len(text) - _MIN_PART + 1))
    for parts in dict.fromkeys([tuple(words), *halves]):
        for i, part in enumerate(parts):
            if (others := [*parts[:i], *parts[i + 1 :]]) and known.issuperset(others):
                rest = " AND ".join(_phrase(side) for side in (parts[:i], parts[i + 1 :]) if side)
                for any_of in _any_of(_similar(database, part, 1)):
                    yield f"({any_of}) AND {rest}"


def _with_a_gap(characters: Sequence[str]) -> Iterator[str]:
    """Expressions that find Japanese text with one error."""
    if (half := len(characters) // 2) >= 4:
        yield from (_phrase(characters[:half]), _phrase(characters[half:]))
        return
    for i in range(len(characters)):
        sides = " ".join(_phrase(side) for side in (characters[:i], characters[i + 1 :]) if side)
        yield f"NEAR({sides}, 2)"


def _similar(database: Database, word: str, errors: int) -> set[str]:
    """The other words of the vocabulary that differ from this one by at most so many errors."""
    if len(word) > _MAX_WORD:
        return set()
    if errors == 1:
        return _known(database, _misspellings(word)) - {word}
    # Two errors leave two of the word's four quarters whole.
    quarters = [word[a:b] for a, b in pairwise(len(word) * n // 4 for n in range(5))]
    either = " OR ".join(f'("{a}" AND "{b}")' for a, b in combinations(quarters, 2))
    found = _with_trigrams(database, either)
    return {other for other in found if 0 < Levenshtein.distance(word, other) <= errors}


def _misspellings(word: str) -> Iterator[str]:
    """Every text at one error from a word, in the Latin alphabet or that of the word itself."""
    blocks = {ord(letter) // 128 * 128 for letter in word} - {0}
    others = (chr(block + n) for block in blocks for n in range(128))
    letters = ["", *ascii_lowercase, *digits, *others]
    for i in range(len(word) + 1):
        for letter in letters:
            yield from (word[:i] + letter + word[i + 1 :], word[:i] + letter + word[i:])


def _known(database: Database, words: Iterable[str]) -> set[str]:
    query = "SELECT word FROM json_each(?) CROSS JOIN vocabulary ON word = value"
    return {word for (word,) in database.rows(query, json.dumps(list(words)))}


def _with_trigrams(database: Database, expression: str) -> set[str]:
    query = "SELECT word FROM vocabulary_index WHERE vocabulary_index MATCH ?"
    return {word for (word,) in database.rows(query, expression)}


def _any_of(words: set[str]) -> Iterator[str]:
    """Expressions that together find any of the words, the shortest first."""
    ordered = sorted(words, key=lambda word: (len(word), word))
    for start in range(0, len(ordered), _WORDS_AT_ONCE):
        yield " OR ".join(f'"{word}"' for word in ordered[start : start + _WORDS_AT_ONCE])


def _phrase(words: Iterable[str]) -> str:
    return f'"{" ".join(words)}"'
