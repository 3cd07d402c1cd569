"""The search index: which items of a page may be read as a phrase, and how they are spelt.

A passage is a run of items that follow each other on the page, whether or not they are linked.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from kerasocr.geometry.neighbours import chains, close_pairs
from kerasocr.results import Item
from kerasocr.text import Unit

_ACCENTS = re.compile("[\u0300-\u036f]")
_SAME_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'’", "")
)
# Japanese has no spaces, so each of its characters counts as a word.
_WORD = re.compile(r"[^\W_\u3000-\U0010ffff]+|[^\W_]")

# Distances between the words of a phrase on a map, in text heights.
_MAX_GAP = 4.0  # along a line
_MAX_LEADING = 2.5  # from the middle of one line to the middle of the next
_MAX_INDENT = 3.0  # from the end of the upper word forward to the start of the lower one
_MAX_SIZE_RATIO = 1.8
_MIN_COSINE = 0.8  # of the angle between two words


def words(text: str) -> list[str]:
    """Split a text into words without case, accents or punctuation.

    >>> words("St. Étienne"), words("ｶﾞｽ12号")
    (['st', 'etienne'], ['ガ', 'ス', '12', '号'])
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold().translate(_SAME_LETTERS))


def is_ideographic(character: str) -> bool:
    """Whether a character is a word of its own in the index, as kanji and kana are."""
    return character >= "\u3000"


def passages(items: Sequence[Item], unit: Unit) -> Iterator[tuple[str, str]]:
    """Yield the positions of each passage's items, and their words with a tab after each item."""
    spelt = {n: " ".join(found) for n, item in enumerate(items) if (found := words(item.text))}
    positions = list(spelt)
    for run in _runs([items[n] for n in positions], unit):
        members = [positions[i] for i in run]
        yield " ".join(map(str, members)), "\t".join([spelt[n] for n in members])


def _runs(items: Sequence[Item], unit: Unit) -> list[list[int]]:
    """The passages, as indices: a form's fields, a whole page of lines, or neighbours on a map."""
    if any(item.field is not None for item in items):
        fields: dict[str | None, list[int]] = {}
        for i, item in enumerate(items):
            fields.setdefault(item.field, []).append(i)
        return list(fields.values())
    # Text that was recovered without its positions has one outline for all its items.
    if unit == "line" or len(items) < 2 or items[0].polygon == items[-1].polygon:
        return [list(range(len(items)))] if items else []
    linked = [(-1.0, i, i + 1) for i, (a, b) in enumerate(pairwise(items)) if a.group == b.group]
    links = linked + _neighbours(items)
    runs = chains(len(items), links)
    # A word may be followed both along its line and below it, but a chain takes only one way.
    chained = {pair for run in runs for pair in pairwise(run)}
    return runs + [list(pair) for pair in sorted({(i, j) for _, i, j in links} - chained)]


def _neighbours(items: Sequence[Item]) -> list[tuple[float, int, int]]:
    """Links (cost, from, to) from each word to the next on its line, and to those below it."""
    corners = np.array(
        [(p[0], p[len(p) // 2 - 1], p[len(p) // 2], p[-1]) for p in (i.polygon for i in items)]
    ) @ np.array([1, 1j])
    start, end = (corners[:, 0] + corners[:, 3]) / 2, (corners[:, 1] + corners[:, 2]) / 2
    height, length = np.abs(corners[:, 3] - corners[:, 0]) + 1e-6, np.abs(end - start) + 1e-6
    heading = (end - start) / length
    pairs = list(close_pairs(end.tolist(), start.tolist(), 2 * length + _MAX_GAP * height))
    if not pairs:
        return []
    i, j = np.array(pairs).T
    size = (height[i] + height[j]) / 2
    step = (start[j] - end[i]) * heading[i].conj() / size  # along (real) and down (imaginary)
    alike = ((heading[i] * heading[j].conj()).real > _MIN_COSINE) & (
        np.abs(np.log(height[i] / height[j])) < np.log(_MAX_SIZE_RATIO)
    )
    along = (np.abs(step.imag) <= 0.6) & (step.real > -1) & (step.real < _MAX_GAP)
    below = (step.imag > 0.6) & (step.imag < _MAX_LEADING) & (step.real < _MAX_INDENT)
    below &= step.real > -(length[i] + length[j]) / size - _MAX_INDENT
    cost = np.where(along, np.abs(step), _MAX_GAP + step.imag)
    kept = alike & (along | below)
    return list(zip(cost[kept].tolist(), i[kept].tolist(), j[kept].tolist(), strict=True))
