"""A word list that favours its entries without ruling anything out."""

from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

from kerasocr.errors import InputError
from kerasocr.text import normalise
from kerasocr.utils.name_table import read_names

FULL_LENGTH = 4  # letters; a shorter entry often matches by chance, so it earns less
FIRST_UNSPACED = "\u2e80"  # kana and kanji lie above this, and no spaces mark their words


class Lexicon:
    """The words of some entries, without case or edge punctuation.

    A text earns up to one credit per listed word. Credit is lent while a word is being spelt, to
    keep it in the beam, and taken back if the word turns out not to be listed. The state is the
    spelling so far, or None inside a word that no entry starts with.

    Args:
        entries: Names or phrases. Each of their words is listed on its own.

    >>> "LAKE," in Lexicon(["Great Salt Lake"])
    True
    """

    START = ""

    def __init__(self, entries: Iterable[str]) -> None:
        text = normalise(" ".join(entries)).casefold()
        punctuation = _punctuation(text)
        self._words = sorted({word.strip(punctuation) for word in set(text.split())} - {""})

    @classmethod
    def of_words(cls, words: list[str]) -> "Lexicon":
        """From the `words` of another lexicon, without the cost of preparing them again."""
        lexicon = cls(())
        lexicon._words = words
        return lexicon

    @property
    def words(self) -> list[str]:
        return self._words

    @classmethod
    def load(cls, path: str | Path) -> "Lexicon":
        """Read a UTF-8 file with one entry per line, or a table with a column of names."""
        lexicon = cls(entry.name for entry in read_names(path))
        if not lexicon._words:
            raise InputError(f"{path}: holds no words")
        return lexicon

    def __contains__(self, word: str) -> bool:
        word = normalise(word).casefold()
        word = word.strip(_punctuation(word))
        return self._completion(word) == word

    def step(self, word: str | None, character: str) -> tuple[float, str | None]:
        """The change in credit that one more character brings, and the next state."""
        character = character.casefold()
        if word and self._completion(word + character):
            return _credit(word + character) - _credit(word), word + character

        change = self._settle(word, character) if word else 0.0
        inside_word = word is None or _is_letter(word[-1:])
        if not (inside_word and _is_letter(character)) and self._completion(character):
            return change + _credit(character), character
        return change, None if _is_letter(character) else self.START

    def end(self, word: str | None) -> float:
        """The change in credit when the text stops."""
        return self._settle(word, " ") if word else 0.0

    def _settle(self, word: str, following: str) -> float:
        """Take back what `word` was lent, and pay for the longest listed word that opens it."""
        for length in range(len(word), 0, -1):
            head = word[:length]
            if not (_is_letter(head[-1]) and _is_letter(following)) and (
                self._completion(head) == head
            ):
                return _credit(head) - _credit(word)
            following = head[-1]
        return -_credit(word)

    def _completion(self, prefix: str) -> str | None:
        """The first listed word that starts with `prefix`."""
        i = bisect_left(self._words, prefix)
        found = i < len(self._words) and self._words[i].startswith(prefix)
        return self._words[i] if found else None


def _credit(word: str) -> float:
    letters = len(word) * (2 if word >= FIRST_UNSPACED else 1)  # a kanji says more than a letter
    return min(1.0, letters / FULL_LENGTH)


def _is_letter(character: str) -> bool:
    """Whether this is a letter or digit of a script that puts spaces between words."""
    return character < FIRST_UNSPACED and character.isalnum()


def _punctuation(text: str) -> str:
    return "".join(character for character in set(text) if not character.isalnum())
