"""From logits to a text and its confidence, as in `decoding.decoder` and `decoding.calibration`."""

from dataclasses import astuple
from typing import NamedTuple

import tensorflow as tf

from kerasocr.decoding import Calibration, DecoderSettings, NGram
from kerasocr.decoding.calibration import CLIP
from kerasocr.export.serving.beam_search import Search
from kerasocr.export.serving.lattice import Lattice
from kerasocr.export.serving.ngram import GraphNGram
from kerasocr.text import Alphabet


class Reading(NamedTuple):
    text: tf.Tensor
    confidence: tf.Tensor
    evidence: tf.Tensor  # as `inference.recogniser.evidence`, with each character at its best frame


class GraphDecoder(tf.Module):
    def __init__(
        self,
        alphabet: Alphabet,
        settings: DecoderSettings,
        calibration: Calibration,
        ngram: NGram | None,
    ) -> None:
        super().__init__()
        self._alphabet, self._settings, self._calibration = alphabet, settings, calibration
        self._ngram = GraphNGram(ngram, alphabet) if ngram else None

    def __call__(self, logits: tf.Tensor) -> Reading:
        """`logits` is (frames, classes)."""
        lattice = Lattice.of(logits, self._settings)
        greedy = lattice.best_path()
        probability = lattice.probability(greedy)

        def searched() -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            text, posterior = self._search(lattice)
            return text, posterior, lattice.probability(text)

        text, posterior, acoustic = tf.cond(
            probability > self._settings.certainty,
            lambda: (greedy, probability, probability),
            searched,
        )
        length = tf.math.log1p(tf.cast(tf.size(text), tf.float32))
        features = tf.stack([1.0, _logit(posterior), _logit(acoustic), length])
        characters = tf.gather(["", *self._alphabet.characters], text)
        return Reading(
            tf.strings.strip(tf.strings.reduce_join(characters)),
            tf.sigmoid(tf.reduce_sum(features * astuple(self._calibration))),
            tf.reduce_sum(tf.reduce_max(lattice.columns(text), 0) - 0.5),
        )

    def _search(self, lattice: Lattice) -> tuple[tf.Tensor, tf.Tensor]:
        settings, start = self._settings, self._alphabet.classes
        text, posterior = Search(settings, start, self._ngram)(lattice)
        if self._ngram is None or settings.lm_give_up is None:
            return text, posterior
        order = self._ngram.order
        newest_first = tf.pad(tf.reverse(text, [0]), [(0, order)])
        prefixes = tf.gather(newest_first, tf.range(tf.size(text))[:, None] + tf.range(order))
        log_probs = self._ngram.log_probs(prefixes, with_bos=False)
        return tf.cond(
            tf.reduce_sum(log_probs - settings.lm_give_up) < 0,
            lambda: Search(settings, start, None)(lattice),
            lambda: (text, posterior),
        )


def _logit(probability: tf.Tensor) -> tf.Tensor:
    return tf.math.log((probability + CLIP) / (1 - probability + CLIP))
