"""The text of handwritten lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from kerasocr.bundle import NGRAM, PRESETS
from kerasocr.data_gen.handwriting import form_text
from kerasocr.data_gen.handwriting.alphabet import HIRAGANA, KATAKANA
from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Rng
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
        self._kinds: dict[Callable[[Rng, int], str], float] = {
            self.prose: 32,
            self.prose_with_insert: 19,
            self._jumble: 7,
            self._dictionary_words: 20,
            self._field: 12,
            self._short_field: 9,
            self._any_characters: 9,
            self._any_kana: 3,
        }

    def __call__(self, random: Rng, length: int) -> str:
        """Text of at least one character and at most `length`."""
        text = random.weighted(self._kinds)(random, length)
        if random.chance(_WESTERN_STOPS_CHANCE):
            text = text.replace("、", ",").replace("。", random.choice(".。"))
        text = self.writable(text)
        start = random.randint(0, max(0, len(text) - length))
        text = _UNLABELLED_SPACE.sub("", text[start : start + length])
        return text or random.choice(self.alphabet)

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

    def prose(self, random: Rng, length: int) -> str:
        if self._ngram is not None:
            return self._ngram.sample(random.numpy, 2 * length)
        corpus = random.choices(self._corpora, self._corpus_odds)[0]
        start = random.randrange(len(corpus))
        return max(corpus[start : start + 2 * length].split("\n"), key=len)

    def prose_with_insert(self, random: Rng, length: int) -> str:
        kind = random.choice(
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
        insert = random.choice(("{}", "{}", "({})", "「{}」")).format(kind(random))
        prose = self.prose(random, length)[: max(2, length - len(insert))]
        place = random.randint(0, len(prose))
        return prose[:place] + insert + prose[place:]

    def _dictionary_words(self, random: Rng, length: int) -> str:
        text = ""
        while len(text) < length:
            text += random.choice(self._words) + random.choice(
                ("", "", "", "", *"のをにはがとでも、・")
            )
        return text

    def _jumble(self, random: Rng, length: int) -> str:
        """Common characters in no order, so that the network reads shapes rather than guesses."""
        pool = self.prose(random, 2 * length) + self._dictionary_words(random, length)
        return "".join(
            random.choices(pool + form_text.symbol(random) + form_text.formula(random), k=length)
        )

    def _field(self, random: Rng, length: int) -> str:
        return self.fields(random)

    def _short_field(self, random: Rng, length: int) -> str:
        """A short answer, or one common character, which no context helps to read."""
        if random.chance(0.65):
            return form_text.short_answer(random)
        return random.choice(random.choice(self._words))

    def _any_characters(self, random: Rng, length: int) -> str:
        """Uniform over the alphabet, and over its signs, so that rare characters are learnt too."""
        pool = self.alphabet if random.chance(0.9) else self.alphabet[:200]
        return "".join(random.choices(pool, k=length))

    def _any_kana(self, random: Rng, length: int) -> str:
        return "".join(random.choices(random.choice((HIRAGANA, KATAKANA + "ーーンン")), k=length))
