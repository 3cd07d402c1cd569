"""Checking a postal code and an address against each other, with Japan Post's data.

`scripts/assets/build_postal_codes.py` makes the pack. It has one row per code and town, sorted by
code: the step from the previous code, an index into the names of the cities, and the town.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from kerasocr.forms.decode import Ranking
from kerasocr.forms.kinds import standard_value
from kerasocr.results import Item

PACK = Path(__file__).parent / "assets" / "postal_codes.npz"
_AGREEMENT = 8.0  # the log-odds that a code and an address gain by naming the same place
_RIVALS = 8  # readings of the code that are looked up
_UNLISTED, _CONFLICT = 0.8, 0.5  # the highest confidence of an unknown code, and of a bad pair
_VARIANTS = str.maketrans("ヶヵがッ之の", "ケカケツノノ", " ")


class Town(NamedTuple):
    prefecture: str
    city: str
    name: str  # empty for the code that covers the rest of a city

    @property
    def spellings(self) -> set[str]:
        """The ways in which an address may begin. People leave out prefectures and districts."""
        city = re.sub("^.+?郡(?=.+[町村]$)|^.+?市(?=.+区$)", "", self.city)
        starts = {self.prefecture + self.city, self.prefecture + city, self.city, city}
        names = {self.name, "大字" + self.name} if self.name else {""}
        return {start + name for start in starts for name in names} | {self.name} - {""}


@cache
def _table() -> tuple[np.ndarray, np.ndarray, list[str], list[str]]:
    with np.load(PACK) as pack:
        cities, towns = (
            pack[key].tobytes().decode().split("\n") for key in ("city_names", "towns")
        )
        return pack["code_steps"].cumsum(), pack["cities"], cities, towns


def towns(code: str) -> list[Town]:
    """Return the places that have a postal code.

    >>> towns("100-0001")
    [Town(prefecture='東京都', city='千代田区', name='千代田')]
    """
    if not (standard := standard_value("postal_code", code)):
        return []
    codes, cities, city_names, names = _table()
    number = int(standard.replace("-", ""))
    rows = range(*np.searchsorted(codes, np.array([number, number + 1], codes.dtype)))
    return [Town._make([*city_names[cities[row]].split(), names[row]]) for row in rows]


def listed(code: Item) -> Item:
    """Doubt a postal code that does not exist."""
    return code if towns(code.text) else _at_most(code, _UNLISTED)


def cross_check(code: Ranking, address: Ranking, n_best: int) -> tuple[Item, Item]:
    """Read a postal code and its address together. If they name different places, doubt both."""
    codes = dict(list(code.scores().items())[:_RIVALS])
    spellings = {text: {s for town in towns(text) for s in town.spellings} for text in codes}
    written = next(iter(address.scores()))
    for start in set().union(*spellings.values()):
        ends = range(max(0, len(start) - 2), len(start) + 3)
        edits, end = min((Levenshtein.distance(start, written[:end]), end) for end in ends)
        if edits <= len(start) / 2:
            address.add(start + written[end:])

    def agree(code_text: str, address_text: str) -> bool:
        starts = tuple(start.translate(_VARIANTS) for start in spellings.get(code_text, ()))
        return address_text.translate(_VARIANTS).startswith(starts)

    addresses = address.scores()
    pairs = [(c, a) for c in codes for a in addresses if agree(c, a)]
    best_code, best_address = max(codes.values()), max(addresses.values())
    code_support: dict[str, float] = {}
    address_support: dict[str, float] = {}
    for c, a in pairs:  # each gains what is left after paying for its partner
        code_support[c] = max(code_support.get(c, 0), _AGREEMENT + addresses[a] - best_address)
        address_support[a] = max(address_support.get(a, 0), _AGREEMENT + codes[c] - best_code)
    first, second = code.item(n_best, code_support), address.item(n_best, address_support)
    if agree(first.text, second.text):
        return first, second
    return _at_most(first, _CONFLICT), _at_most(second, _CONFLICT)


def _at_most(item: Item, confidence: float) -> Item:
    return replace(item, confidence=min(item.confidence, confidence))
