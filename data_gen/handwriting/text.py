"""The text of handwritten lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from kerasocr.bundle import NGRAM, PRESETS
from kerasocr.data_gen.handwriting import form_text
from kerasocr.data_gen.handwriting.alphabet import HIRAGANA, KATAKANA
from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Dice
from kerasocr.decoding import NGram
from kerasocr.errors import InputError
from kerasocr.text import normalise
from kerasocr.utils.files import read_text

# Japanese has no spaces to read: a gap is labelled only between Latin letters or digits.
_UNLABELLED_SPACE = re.compile(r"(?<![!-~]) | (?![!-~])")
_WESTERN_STOPS_CHANCE = 0.15  # of "," and "." in place of "、" and "。", as in technical writing


def tidy(text: str) -> str:
    return _UNLABELLED_SPACE.sub("", normalise(text))


class JapaneseText:
    """Draws stretches of prose, dictionary words, form fields and random characters."""

    def __init__(self, corpora: Sequence[Path], alphabet: str) -> None:
        self.alphabet = alphabet.replace(" ", "")
        self._outside = re.compile(f"[^{re.escape(alphabet)}\n]")
        self.skipped: Counter[str] = Counter()  # characters of the corpora outside the alphabet
        self._corpora = [self._read(path) for path in corpora]
        self._corpus_odds = [len(corpus) ** 0.5 for corpus in self._corpora]  # no one corpus rules
        self._ngram = None if corpora else NGram.load(PRESETS / "handwriting" / NGRAM)
        (self._words,) = load_lines(ASSETS / "japanese_text.npz", "words")
        self.fields = form_text.FormFields()
        self._kinds: dict[Callable[[Dice, int], str], float] = {
            self.prose: 32,
            self.prose_with_insert: 19,
            self._jumble: 7,
            self._dictionary_words: 20,
            self._field: 12,
            self._short_field: 9,
            self._any_characters: 9,
            self._any_kana: 3,
        }

    def __call__(self, dice: Dice, length: int) -> str:
        """Text of at least one character and at most `length`."""
        text = dice.weighted(self._kinds)(dice, length)
        if dice.chance(_WESTERN_STOPS_CHANCE):
            text = text.replace("、", ",").replace("。", dice.choice(".。"))
        text = self.writable(text)
        start = dice.randint(0, max(0, len(text) - length))
        text = _UNLABELLED_SPACE.sub("", text[start : start + length])
        return text or dice.choice(self.alphabet)

    def writable(self, text: str) -> str:
        """The text without the characters that the alphabet lacks."""
        return self._outside.sub("", text)

    def _read(self, path: Path) -> str:
        text = "\n".join(map(tidy, read_text(path).splitlines()))
        self.skipped.update(self._outside.findall(text))
        text = re.sub("\n+", "\n", self._outside.sub("\n", text)).strip()
        if not text:
            raise InputError(f"{path}: holds no text that is written in the alphabet")
        return text

    def prose(self, dice: Dice, length: int) -> str:
        if self._ngram is not None:
            return self._ngram.sample(dice.rng, 2 * length)
        corpus = dice.choices(self._corpora, self._corpus_odds)[0]
        start = dice.randrange(len(corpus))
        return max(corpus[start : start + 2 * length].split("\n"), key=len)

    def prose_with_insert(self, dice: Dice, length: int) -> str:
        kind = dice.choice(
            (
                self.fields.latin,
                form_text.amount,
                form_text.formula,
                form_text.symbol,
                form_text.symbol,
                form_text.numbering,
                form_text.short_answer,
            )
        )
        insert = dice.choice(("{}", "{}", "({})", "「{}」")).format(kind(dice))
        prose = self.prose(dice, length)[: max(2, length - len(insert))]
        place = dice.randint(0, len(prose))
        return prose[:place] + insert + prose[place:]

    def _dictionary_words(self, dice: Dice, length: int) -> str:
        text = ""
        while len(text) < length:
            text += dice.choice(self._words) + dice.choice(
                ("", "", "", "", *"のをにはがとでも、・")
            )
        return text

    def _jumble(self, dice: Dice, length: int) -> str:
        """Common characters in no order, so that the network reads shapes rather than guesses."""
        pool = self.prose(dice, 2 * length) + self._dictionary_words(dice, length)
        return "".join(
            dice.choices(pool + form_text.symbol(dice) + form_text.formula(dice), k=length)
        )

    def _field(self, dice: Dice, length: int) -> str:
        return self.fields(dice)

    def _short_field(self, dice: Dice, length: int) -> str:
        """A short answer, or one common character, which no context helps to read."""
        if dice.chance(0.65):
            return form_text.short_answer(dice)
        return dice.choice(dice.choice(self._words))

    def _any_characters(self, dice: Dice, length: int) -> str:
        """Uniform over the alphabet, and over its signs, so that rare characters are learnt too."""
        pool = self.alphabet if dice.chance(0.9) else self.alphabet[:200]
        return "".join(dice.choices(pool, k=length))

    def _any_kana(self, dice: Dice, length: int) -> str:
        return "".join(dice.choices(dice.choice((HIRAGANA, KATAKANA + "ーーンン")), k=length))
