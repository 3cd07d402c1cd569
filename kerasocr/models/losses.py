"""The losses of the recognisers and of the detector."""

import math

import keras
from keras import ops

from kerasocr.inference import channels
from kerasocr.models.blocks import Tensor
from kerasocr.text import BLANK


@keras.saving.register_keras_serializable("kerasocr")
def ctc_loss(labels: Tensor, logits: Tensor) -> Tensor:
    """Return each row's negative log-likelihood. Labels are (batch, length), padded with blanks.

    Keras's CTC builds one-hot labels over all classes, which is slow for a large alphabet. Here
    it sees only the columns of the blank and of the row's own labels, and the probability of the
    other classes is accounted for afterwards.
    """
    labels = ops.cast(labels, "int32")
    columns = ops.pad(labels, [(0, 0), (1, 0)], constant_values=BLANK)
    logits = ops.cast(logits, "float32")
    picked = ops.take_along_axis(logits, columns[:, None, :], axis=2)
    left_out = ops.logsumexp(logits, axis=2) - ops.logsumexp(picked, axis=2)

    # A repeated character must point at one column, or CTC would not ask for a blank between.
    first_column = ops.argmax(ops.cast(labels[:, :, None] == columns[:, None, :], "int32"), axis=2)
    lengths = ops.sum(ops.cast(labels != BLANK, "int32"), axis=1)
    frames = ops.ones_like(lengths) * ops.shape(logits)[1]
    return ops.ctc_loss(first_column, picked, lengths, frames, BLANK) + ops.sum(left_out, axis=1)


@keras.saving.register_keras_serializable("kerasocr")
def position_loss(labels: Tensor, logits: Tensor) -> Tensor:
    """Return the sum of the softmax losses at each position. Labels are padded with blanks."""
    logits = ops.cast(logits[:, ::2], "float32")
    return ops.sum(ops.sparse_categorical_crossentropy(labels, logits, from_logits=True), axis=1)


@keras.saving.register_keras_serializable("kerasocr")
def detector_loss(targets: Tensor, maps: Tensor) -> Tensor:
    """Compare a detector's maps with the bytes (batch, height, width, 4) of `data_gen.targets`."""
    maps = ops.cast(maps, "float32")
    core, link, height, angle = ops.unstack(ops.cast(targets, "float32"), axis=-1)
    known = ops.cast(ops.logical_or(core == 0, core == 255), "float32")
    core = ops.cast(core == 255, "float32")

    angle = angle * (math.tau / 256)
    log_height = (height - 128) / 48
    wanted = [log_height, ops.cos(angle), ops.sin(angle), ops.cos(2 * angle), ops.sin(2 * angle)]
    error = ops.abs(maps[..., channels.HEIGHT :] / channels.REGRESSION_GAIN - ops.stack(wanted, -1))
    error = ops.sum(error * ops.convert_to_tensor([1.5, 0.2, 0.2, 0.4, 0.4]), axis=-1)

    # Small text covers few pixels, and would otherwise count for little.
    weight = core * ops.exp(-log_height)
    return (
        _mask_loss(core, maps[..., channels.CORE], known * (1 - core) + weight)
        + 0.3 * _mask_loss(link / 255, maps[..., channels.LINK], known)
        + ops.sum(weight * error) / (ops.sum(weight) + 1)
    )


def _mask_loss(wanted: Tensor, logits: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy, with a Dice term because text covers a small share of a tile."""
    entropy = ops.mean(weight * ops.binary_crossentropy(wanted, logits, from_logits=True))
    found = ops.sigmoid(logits)
    dice = 2 * ops.sum(weight * found * wanted) / (ops.sum(weight * (found + wanted)) + 1)
    return 5 * entropy + 1 - dice
