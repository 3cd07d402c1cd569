"""The few classes of each frame that matter, as in `decoding.lattice`."""

import math
from typing import NamedTuple

import tensorflow as tf

from kerasocr.decoding import DecoderSettings
from kerasocr.text import BLANK

_TINY = 1e-30  # a probability that stands for none, and has a logarithm
_GROUP = 16  # classes


class Lattice(NamedTuple):
    """Both are (frames, candidates), best first. A run of one certain class is one frame."""

    classes: tf.Tensor
    probabilities: tf.Tensor  # 0 for a class that is too far below the best

    @classmethod
    def of(cls, logits: tf.Tensor, settings: DecoderSettings) -> "Lattice":
        scores, classes = _top(logits, settings.max_candidates)
        gaps = scores - scores[:, :1]
        weights = tf.where(gaps >= -settings.candidate_margin, tf.exp(gaps), 0.0)
        every = cls(tf.cast(classes, tf.int64), weights / tf.reduce_sum(weights, 1, keepdims=True))
        certain = every.certain_classes()
        return every.frames((certain < 0) | changes(certain))

    def frames(self, kept: tf.Tensor) -> "Lattice":
        return Lattice(*(select(field, kept) for field in self))

    def certain_classes(self) -> tf.Tensor:
        """Each frame's only candidate, or -1 if it has several."""
        return tf.where(self.probabilities[:, 0] >= 1, self.classes[:, 0], -1)

    def best_path(self) -> tf.Tensor:
        """The classes of the greedy reading."""
        path = self.classes[:, 0]
        return select(path, tf.not_equal(path, BLANK) & changes(path))

    def columns(self, classes: tf.Tensor) -> tf.Tensor:
        """The probabilities (frames, classes) of these classes."""
        matches = tf.cast(tf.equal(self.classes[:, :, None], classes), tf.float32)
        return tf.matmul(self.probabilities[:, None], matches)[:, 0]

    def probability(self, text: tf.Tensor) -> tf.Tensor:
        """The CTC probability of a text."""
        characters, labels = tf.unique(text)
        used, blank = self.columns(characters), self.columns(tf.constant([BLANK], tf.int64))

        def of_text() -> tf.Tensor:
            # The loss normalises each frame, so the other classes need a column. Its blank is last.
            others = 1 - blank - tf.reduce_sum(used, 1, keepdims=True)
            places = tf.range(tf.size(text, tf.int64))
            loss, _ = tf.raw_ops.CTCLoss(
                inputs=tf.math.log(tf.maximum(tf.concat([used, others, blank], 1), _TINY))[:, None],
                labels_indices=tf.stack([0 * places, places], 1),
                labels_values=labels,
                sequence_length=tf.shape(used)[:1],
            )
            return tf.minimum(tf.exp(-loss[0]), 1)

        return tf.cond(tf.size(text) > 0, of_text, lambda: tf.reduce_prod(blank))


def _top(logits: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`top_k`, several times faster for thousands of classes: only the best groups are searched."""
    classes = logits.shape[1]
    if classes <= 2 * count * _GROUP:
        return tf.math.top_k(logits, min(count, classes))
    filler = tf.fill((tf.shape(logits)[0], -classes % _GROUP), logits.dtype.min)
    padded = tf.concat([logits, filler], 1)  # tf.pad takes several times as long
    grouped = tf.reshape(padded, (-1, math.ceil(classes / _GROUP), _GROUP))
    _, groups = tf.math.top_k(tf.reduce_max(grouped, 2), count)
    members = tf.reshape(tf.gather(grouped, groups, batch_dims=1), (-1, count * _GROUP))
    scores, places = tf.math.top_k(members, count)
    return scores, tf.gather(groups, places // _GROUP, batch_dims=1) * _GROUP + places % _GROUP


def previous(classes: tf.Tensor) -> tf.Tensor:
    """The class of the frame before each; -1 before the first."""
    return tf.concat([[-1], classes[:-1]], 0)


def changes(classes: tf.Tensor) -> tf.Tensor:
    return tf.not_equal(classes, previous(classes))


def select(values: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, tf.where(kept)[:, 0])
