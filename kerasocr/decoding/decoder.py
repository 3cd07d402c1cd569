"""The decoder: it builds a lattice, searches it if that is needed, and aligns each reading."""

import math
from dataclasses import dataclass

import numpy as np

from kerasocr.decoding.beam_search import beam_search
from kerasocr.decoding.charset import resolve_charset
from kerasocr.decoding.lattice import Lattice, align, best_path, build_lattice
from kerasocr.decoding.lexicon import Lexicon
from kerasocr.decoding.scorer import Scorer
from kerasocr.decoding.settings import DecoderSettings
from kerasocr.errors import InputError
from kerasocr.lm.ngram import NGram
from kerasocr.text import BLANK, Alphabet

Ranking = list[tuple[str, float]]  # texts and their posteriors, best first


@dataclass(frozen=True)
class Hypothesis:
    """One reading of a crop."""

    text: str
    ctc_log_prob: float  # the natural logarithm of the CTC probability of `text`
    posterior: float  # its share of the final beam, or its CTC probability if there was no search
    character_confidences: tuple[float, ...]  # the network's probability at each of `frames`
    frames: tuple[int, ...]  # the frame at which each character peaks

    @classmethod
    def aligned(cls, lattice: Lattice, text: str, posterior: float) -> "Hypothesis":
        """The reading `text`, with its characters located in the lattice."""
        ctc_log_prob, confidences, frames = align(lattice, text)
        return cls(text, ctc_log_prob, posterior, confidences, frames)


class Decoder:
    """Turns a CTC network's output into readings. Threads may share one.

    Args:
        alphabet: The network's characters. Class 0 is the blank.
        settings: The weights and thresholds of the search.
        ngram: A character language model.
        lexicon: Words to favour.
        charset: The only characters that may be read, as `resolve_charset` takes them.
        greedy: Whether to take the best class of each frame, without the n-gram and the lexicon.

    >>> decoder = Decoder(Alphabet("ab"), DecoderSettings())
    >>> decoder.decode(np.array([[0, 90, 0], [90, 0, 0], [0, 90, 80]], np.int8), scale=0.1)[0].text
    'aa'
    """

    def __init__(
        self,
        alphabet: Alphabet,
        settings: DecoderSettings,
        ngram: NGram | None = None,
        lexicon: Lexicon | None = None,
        charset: str | None = None,
        greedy: bool = False,
    ) -> None:
        self.settings, self.charset, self.greedy = settings, charset, greedy
        self.scorer = Scorer(settings, ngram, lexicon)
        self._ngram, self._plain_scorer = ngram, Scorer(settings, None, lexicon)
        self._labels = np.array(["", *alphabet.characters], dtype=object)
        self._allowed = None if charset is None else _allowed_classes(alphabet, charset)

    def decode(self, logits: np.ndarray, scale: float = 1.0, n_best: int = 1) -> list[Hypothesis]:
        """From one to `n_best` readings, best first. The best does not depend on `n_best`.

        `logits` has the shape (frames, classes), and is int8 or float. A true logit is `scale`
        times a value, plus any constant, so a quantised tensor's zero point is not needed.
        """
        if n_best < 1:
            raise InputError(f"n-best must be at least 1, not {n_best}")
        lattice = self.lattice(logits, scale)
        best, others = self.best(lattice)
        return [best, *(Hypothesis.aligned(lattice, *other) for other in others[: n_best - 1])]

    def lattice(self, logits: np.ndarray, scale: float = 1.0) -> Lattice:
        """The characters that are worth considering at each frame."""
        if logits.shape[1:] != self._labels.shape:
            raise ValueError(f"logits must be (frames, {len(self._labels)}), not {logits.shape}")
        margin, count = self.settings.candidate_margin, self.settings.max_candidates
        return build_lattice(logits, scale, self._labels, self._allowed, margin, count)

    def best(self, lattice: Lattice) -> tuple[Hypothesis, Ranking]:
        """The best reading of a whole crop, and the texts that came after it."""
        greedy_text = best_path(lattice)
        ctc_log_prob, confidences, frames = align(lattice, greedy_text)
        ranking = [(greedy_text, math.exp(ctc_log_prob))]
        if not self.greedy and ranking[0][1] <= self.settings.certainty:
            ranking = self.rank(lattice)
        (text, posterior), *others = ranking
        if text != greedy_text:
            return Hypothesis.aligned(lattice, text, posterior), others
        return Hypothesis(text, ctc_log_prob, posterior, confidences, frames), others

    def rank(self, lattice: Lattice, before: str = "", after: str = "") -> Ranking:
        """Search a lattice. If it is a part of a line, pass the text on either side of it."""
        width, margin = self.settings.beam_width, self.settings.beam_margin
        ranking = beam_search(lattice, self.scorer, width, margin, before, after)
        if self._is_unpredictable(before + ranking[0][0] + after):
            return beam_search(lattice, self._plain_scorer, width, margin, before, after)
        return ranking

    def _is_unpredictable(self, text: str) -> bool:
        """Whether even the n-gram's own choice is strange to it, as a rare name or a code is."""
        if self._ngram is None or self.settings.lm_give_up is None:
            return False
        total, state = 0.0, NGram.EMPTY
        for character in text:
            log_prob, state = self._ngram.step(state, character)
            total += log_prob
        return total < self.settings.lm_give_up * len(text)


def _allowed_classes(alphabet: Alphabet, charset: str) -> np.ndarray:
    known = "".join(character for character in resolve_charset(charset) if character in alphabet)
    if not known:
        raise InputError(f"charset {charset!r}: the model knows none of these characters")
    return np.array(sorted([BLANK, *alphabet.encode(known)]))
