"""The normalisation of text, and the alphabet, which labels, n-grams and metrics share."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from kerasocr.errors import InputError

BLANK = 0  # the CTC blank's class

_WIDE_OR_NARROW = re.compile("[\uff01-\uffe6]+")


def normalise(text: str) -> str:
    """NFC, with full-width Latin and half-width katakana folded and white space collapsed.

    Unlike NFKC, this keeps what the page shows: circled digits, fractions and squared words.

    >>> normalise("ＡＢＣ　ｶﾞｽ ①")
    'ABC ガス ①'
    """
    text = text.replace("\uff5e", "\u301c")  # Windows types the wave dash as a full-width tilde
    text = _WIDE_OR_NARROW.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def between(first: str, last: str) -> str:
    """The characters from one to the other, both included."""
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


class Alphabet:
    """The characters that a recogniser knows. Class 0 is the blank; character i is class i + 1.

    >>> Alphabet("abc").encode("cab")
    [3, 1, 2]
    """

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self._classes = {character: i for i, character in enumerate(characters, 1)}
        if len(self._classes) != len(characters):
            raise InputError("an alphabet cannot hold a character twice")

    @property
    def classes(self) -> int:
        """The number of network outputs, the blank included."""
        return len(self.characters) + 1

    def __contains__(self, character: str) -> bool:
        return character in self._classes

    def encode(self, text: str) -> list[int]:
        return [self._classes[character] for character in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.characters[i - 1] for i in classes if i != BLANK)


Unit = Literal["word", "line"]


_SAME_IN_HANDWRITING = str.maketrans("、。〜", ",.~", " ")


def fold(text: str, unit: Unit) -> str:
    """Reduce a text to what is compared.

    For a word, that is its letters and digits without case or accents. For a line, it is every
    character but spaces, with Japanese and Latin commas and stops taken as equal.
    """
    if unit == "word":
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower()))
    return normalise(text).translate(_SAME_IN_HANDWRITING)
