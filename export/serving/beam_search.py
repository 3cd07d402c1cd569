"""CTC prefix beam search with the n-gram, as in `decoding.search` and `decoding.prior`.

TensorFlow's own search takes no language model. Rescoring its results instead would lose most of
the gain on a line, whose best texts differ in one or two places.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from kerasocr.decoding import DecoderSettings
from kerasocr.export.serving.lattice import Lattice, previous, select
from kerasocr.export.serving.ngram import HASH_BASE, GraphNGram
from kerasocr.text import BLANK


class Beam(NamedTuple):
    """Prefixes, best first. Scores are plain probabilities over that of the best."""

    texts: tf.Tensor  # (prefixes, length), as `GraphNGram` takes them
    scores: tf.Tensor
    blanks: tf.Tensor  # the part of each score from paths that end in a blank


@dataclass(frozen=True)
class Search:
    settings: DecoderSettings
    start: int  # the class that stands before a text
    ngram: GraphNGram | None

    def __call__(self, lattice: Lattice) -> tuple[tf.Tensor, tf.Tensor]:
        """The classes of the best text, and its share of the final beam."""
        # A certain blank changes no ranking, so it only leaves a mark on the next frame.
        certain = lattice.certain_classes()
        visited = tf.not_equal(certain, BLANK)
        parted = select(tf.equal(previous(certain), BLANK), visited)
        classes, probabilities = lattice.frames(visited)
        weights = probabilities / probabilities[:, :1]
        of_characters = tf.where(tf.equal(classes, BLANK), 0.0, weights)
        of_blank = tf.reduce_sum(weights - of_characters, 1)

        steps = tf.size(parted)
        length = steps + (self.ngram.order if self.ngram else 1)
        powers = tf.math.cumprod(tf.fill([length], tf.constant(HASH_BASE, tf.int64)))

        def step(i: tf.Tensor, beam: Beam) -> tuple[tf.Tensor, Beam]:
            beam = beam._replace(blanks=tf.where(tf.gather(parted, i), beam.scores, beam.blanks))
            frame = (tf.gather(field, i) for field in (classes, of_characters, of_blank))
            return i + 1, self._prune(self._advance(beam, *frame), powers)

        empty = tf.pad(tf.constant([[self.start]], tf.int64), [(0, 0), (0, length - 1)])
        shapes = Beam(*map(tf.TensorShape, ([None, None], [None], [None])))
        _, beam = tf.while_loop(
            lambda i, _: i < steps,
            step,
            (0, Beam(empty, tf.ones(1), tf.ones(1))),
            (tf.TensorShape([]), shapes),
            parallel_iterations=1,
        )
        scores = beam.scores * self._end_factors(beam.texts)
        best = tf.argmax(scores)
        text = tf.reverse(beam.texts[best], [0])
        is_character = tf.not_equal(text, BLANK) & tf.not_equal(text, self.start)
        return select(text, is_character), scores[best] / tf.reduce_sum(scores)

    def _advance(
        self, beam: Beam, classes: tf.Tensor, weights: tf.Tensor, blank_weight: tf.Tensor
    ) -> Beam:
        """Each prefix one frame later, and then each that a character extends. Some coincide."""
        texts, scores, blanks = beam
        repeats = tf.equal(texts[:, :1], classes)
        held = (scores - blanks) * tf.reduce_sum(tf.where(repeats, weights, 0.0), 1)
        ended = scores * blank_weight

        # A double letter needs a blank between its halves.
        gains = tf.where(repeats, blanks[:, None], scores[:, None]) * weights
        places = tf.where(gains >= math.exp(-self.settings.beam_margin))
        rows, columns = tf.unstack(places, axis=1)
        longer = tf.concat(
            [tf.gather(classes, columns)[:, None], tf.gather(texts, rows)[:, :-1]], 1
        )
        gains = tf.gather_nd(gains, places) * self._factors(longer)
        return Beam(
            tf.concat([texts, longer], 0),
            tf.concat([held + ended, gains], 0),
            tf.concat([ended, tf.zeros_like(gains)], 0),
        )

    def _prune(self, beam: Beam, powers: tf.Tensor) -> Beam:
        """Add up the prefixes of one text, and keep the best."""
        hashes, groups = tf.unique(tf.reduce_sum(beam.texts * powers, 1))
        count = tf.size(hashes)
        scores = tf.math.unsorted_segment_sum(beam.scores, groups, count)
        blanks = tf.math.unsorted_segment_sum(beam.blanks, groups, count)
        members = tf.math.unsorted_segment_min(tf.range(tf.size(groups)), groups, count)
        scores, kept = tf.math.top_k(scores, tf.minimum(count, self.settings.beam_width))
        best = tf.reduce_max(scores)
        texts = tf.gather(beam.texts, tf.gather(members, kept))
        return Beam(texts, scores / best, tf.gather(blanks, kept) / best)

    def _factors(self, texts: tf.Tensor) -> tf.Tensor:
        """What the n-gram makes of each text's newest character."""
        settings = self.settings
        if not self.ngram:
            return tf.ones(())
        shares = {True: settings.end_weight, False: 1 - settings.end_weight}
        log_probs = tf.add_n(
            [self.ngram.log_probs(texts, way) * share for way, share in shares.items() if share]
        )
        floored = tf.maximum(log_probs, settings.lm_floor)
        return tf.exp(settings.lm_weight * floored + settings.length_bonus)

    def _end_factors(self, texts: tf.Tensor) -> tf.Tensor:
        settings = self.settings
        if not (self.ngram and settings.end_weight):
            return tf.ones(())
        ended = tf.pad(texts, [(0, 0), (1, 0)], constant_values=self.ngram.end)
        floored = tf.maximum(self.ngram.log_probs(ended, with_bos=True), settings.lm_floor)
        factors = tf.exp(settings.end_weight * settings.lm_weight * floored)
        # No corpus holds empty texts, so the n-gram has no say on a blank crop.
        return tf.where(tf.equal(texts[:, 0], self.start), 1.0, factors)
