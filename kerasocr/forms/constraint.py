"""The texts that a field may hold, from its type, charset, pattern and list."""

from bisect import bisect_left
from functools import cached_property, lru_cache
from pathlib import Path

import regex

from kerasocr.decoding.charset import resolve_charset
from kerasocr.errors import InputError
from kerasocr.forms.kinds import KINDS
from kerasocr.forms.template import Field
from kerasocr.text import normalise
from kerasocr.utils.name_table import read_names

# Only context tells these apart in handwriting. A character that a field cannot hold counts as the
# first of its group that it can.
_LOOK_ALIKES = """
    0Oo○〇 1lI| -ー一_ ,、.。 .・ 2Zz 5Ss 6b 9qg 7ク /ノ エ工I カ力 タ夕 ト卜 ニ二 ハ八 ロ口□ オ才
    チ千 ミ三 リり ヘへ ベべ ペぺ 日曰 Cc Kk Pp Uu Vv Ww Xx×メ
""".split()
_CACHED_BEGINNINGS = 1024
_GROUP_SYNTAX = regex.compile(r"\(\?P?<\w+>|\(\?[:=!]|\{[\d,]+\}")
_ATOM = regex.compile(r"\[(?:\\.|[^\]])+\]|\\[pP]\{\w+\}|\\.|[^()|?*+^$]")


class Constraint:
    """Tests whole texts and their beginnings. `charset` applies if the field names none."""

    def __init__(self, field: Field, charset: str | None = None) -> None:
        self.kind = KINDS[field.kind]
        patterns = [field.pattern or self.kind.pattern]
        if charset := field.charset or charset:
            patterns.append(f"[{regex.escape(resolve_charset(charset), special_only=False)}]+")
        self._patterns = [regex.compile(pattern) for pattern in patterns if pattern]
        self._check = None if field.pattern else self.kind.check
        self.entries = _entries(field)
        self.may_begin_with = lru_cache(_CACHED_BEGINNINGS)(self._may_begin_with)
        self.is_free = not (self._patterns or self.entries)
        self.is_prose = not self.entries and (
            self.is_free or (field.kind == "name" and not charset)
        )

    def fits(self, text: str) -> bool:
        return (
            all(pattern.fullmatch(text) for pattern in self._patterns)
            and (not self.entries or self._entry_from(text) == text)
            and (not self._check or self._check(text))
        )

    def _may_begin_with(self, text: str) -> bool:
        return all(pattern.fullmatch(text, partial=True) for pattern in self._patterns) and (
            not self.entries or self._entry_from(text).startswith(text)
        )

    def may_hold(self, character: str) -> bool:
        return all(atoms.fullmatch(character) for atoms in self._atoms)

    @cached_property
    def replacements(self) -> dict[str, str]:
        """What each character that the field cannot hold is read as."""
        found = {} if self.may_hold(" ") and not self.entries else {" ": ""}
        for group in _LOOK_ALIKES:
            allowed = [character for character in group if self.may_hold(character)]
            for character in group:
                if allowed and character not in allowed:
                    found.setdefault(character, allowed[0])
        return found

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the field holds digits, with at most a few signs between them."""
        letters = any(map(self.may_hold, "AaアあB山"))
        return self.kind.numeric or (any(map(self.may_hold, "0123456789")) and not letters)

    @cached_property
    def _atoms(self) -> list[regex.Pattern[str]]:
        """For each pattern, and for the list, a pattern of the single characters that it uses."""
        atoms = [_ATOM.findall(_GROUP_SYNTAX.sub("", each.pattern)) for each in self._patterns]
        if self.entries:
            atoms.append([regex.escape(character) for character in set("".join(self.entries))])
        try:
            return [regex.compile("|".join(each)) for each in atoms]
        except regex.error:  # such as a back reference; then no character is ruled out
            return []

    def _entry_from(self, text: str) -> str:
        index = bisect_left(self.entries, text)
        return self.entries[index] if index < len(self.entries) else ""


def _entries(field: Field) -> list[str]:
    """The field's list, sorted and without spaces, since handwriting does not show them."""
    names = field.lexicon or ()
    if isinstance(names, Path):
        try:
            names = tuple(entry.name for entry in read_names(names))
        except InputError as error:
            raise InputError(f'field "{field.name}": "lexicon": {error}') from None
    entries = sorted({normalise(name).replace(" ", "") for name in names} - {""})
    if field.lexicon and not entries:
        raise InputError(f'field "{field.name}": "lexicon" holds no entries')
    return entries
