"""The decoder: a lattice, a search if one is needed, and an alignment of each reading."""

import math

import numpy as np

from kerasocr.decoding.beam_search import beam_search
from kerasocr.decoding.charset import resolve_charset
from kerasocr.decoding.hypothesis import Hypothesis
from kerasocr.decoding.lattice import align, best_path, build_lattice
from kerasocr.decoding.lexicon import Lexicon
from kerasocr.decoding.scorer import Scorer
from kerasocr.decoding.settings import DecoderSettings
from kerasocr.errors import InputError
from kerasocr.lm.ngram import NGram
from kerasocr.text import BLANK, Alphabet


class Decoder:
    """Turns a CTC network's output into readings. Threads may share one.

    `charset` is a name or characters, as `resolve_charset` takes them. With `greedy`, the n-gram
    and the lexicon are not used.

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
        self._settings = settings
        self._greedy = greedy
        self._scorer = Scorer(settings, ngram, lexicon)
        self._ngram, self._plain_scorer = ngram, Scorer(settings, None, lexicon)
        self._labels = np.array(["", *alphabet.characters], dtype=object)
        self._allowed = None if charset is None else _allowed_classes(alphabet, charset)

    def decode(self, logits: np.ndarray, scale: float = 1.0, n_best: int = 1) -> list[Hypothesis]:
        """From one to `n_best` readings, best first. The best does not depend on `n_best`.

        `logits` is (frames, classes), int8 or float. A true logit is `scale` times a value, plus
        any constant, so a quantised tensor's zero point is not needed.
        """
        if logits.shape[1:] != self._labels.shape:
            raise ValueError(f"logits must be (frames, {len(self._labels)}), not {logits.shape}")
        if n_best < 1:
            raise InputError(f"n-best must be at least 1, not {n_best}")
        settings = self._settings
        lattice = build_lattice(
            logits,
            scale,
            self._labels,
            self._allowed,
            settings.candidate_margin,
            settings.max_candidates,
        )

        greedy_text = best_path(lattice)
        greedy_alignment = ctc_log_prob, confidences, frames = align(lattice, greedy_text)
        probability = math.exp(ctc_log_prob)
        if self._greedy or probability > settings.certainty:
            return [Hypothesis(greedy_text, ctc_log_prob, probability, confidences, frames)]

        readings = beam_search(lattice, self._scorer, settings.beam_width, settings.beam_margin)
        if self._is_unpredictable(readings[0][0]):
            readings = beam_search(
                lattice, self._plain_scorer, settings.beam_width, settings.beam_margin
            )
        hypotheses = []
        for text, posterior in readings[:n_best]:
            alignment = greedy_alignment if text == greedy_text else align(lattice, text)
            ctc_log_prob, confidences, frames = alignment
            hypotheses.append(Hypothesis(text, ctc_log_prob, posterior, confidences, frames))
        return hypotheses

    def _is_unpredictable(self, text: str) -> bool:
        """Whether even the n-gram's own choice is strange to it, as a rare name or a code is."""
        if self._ngram is None or self._settings.lm_give_up is None:
            return False
        total, state = 0.0, NGram.EMPTY
        for character in text:
            log_prob, state = self._ngram.step(state, character)
            total += log_prob
        return total < self._settings.lm_give_up * len(text)


def _allowed_classes(alphabet: Alphabet, charset: str) -> np.ndarray:
    known = "".join(character for character in resolve_charset(charset) if character in alphabet)
    if not known:
        raise InputError(f"charset {charset!r}: the model knows none of these characters")
    return np.array(sorted([BLANK, *alphabet.encode(known)]))
