"""What is known about a text before the image is seen: the n-gram and the lexicon, weighted."""

import math
from functools import lru_cache

from kerasocr.decoding.lexicon import Lexicon
from kerasocr.decoding.settings import DecoderSettings
from kerasocr.lm.ngram import NGram

# The n-gram's state if the crop is at the beginning of a sentence (bos), its state if it is not,
# and the lexicon's state.
State = tuple[int, int, str | None]

CACHED_STEPS = 1 << 15  # about 10 MB when full


class Scorer:
    """Gives each character, and the end, a factor that multiplies a prefix's probability."""

    def __init__(
        self, settings: DecoderSettings, ngram: NGram | None, lexicon: Lexicon | None
    ) -> None:
        self._settings, self._ngram, self._lexicon = settings, ngram, lexicon
        with_bos = ngram.start if ngram and settings.end_weight > 0 else NGram.EMPTY
        without_bos = with_bos if settings.end_weight == 1 else NGram.EMPTY
        self.start: State = (with_bos, without_bos, Lexicon.START)
        self.step = lru_cache(CACHED_STEPS)(self._step)

    def _step(self, state: State, character: str) -> tuple[float, State]:
        settings = self._settings
        with_bos, without_bos, word = state
        score = 0.0
        if self._ngram:
            merged = with_bos == without_bos  # true once the start is out of the n-gram's sight
            log_prob, with_bos = self._ngram.step(with_bos, character)
            if merged:
                without_bos = with_bos
            else:
                inner_log_prob, without_bos = self._ngram.step(without_bos, character)
                log_prob += (1 - settings.end_weight) * (inner_log_prob - log_prob)
            if log_prob < settings.lm_floor:  # several times faster than `max`
                log_prob = settings.lm_floor
            score = settings.lm_weight * log_prob + settings.length_bonus
        if self._lexicon:
            credit, word = self._lexicon.step(word, character)
            score += settings.lexicon_bonus * credit
        return math.exp(score), (with_bos, without_bos, word)

    def end(self, state: State) -> float:
        settings = self._settings
        with_bos, _, word = state
        score = 0.0
        if self._ngram and settings.end_weight:
            log_prob = max(self._ngram.end(with_bos), settings.lm_floor)
            score = settings.end_weight * settings.lm_weight * log_prob
        if self._lexicon:
            score += settings.lexicon_bonus * self._lexicon.end(word)
        return math.exp(score)
