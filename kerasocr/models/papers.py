"""The networks of the two papers. Each gives CTC logits, so one decoder and one exporter serve."""

import keras
import numpy as np
from keras import layers, ops

from kerasocr.config import POSITIONS, RecogniserConfig
from kerasocr.models.blocks import Tensor, conv_norm
from kerasocr.text import BLANK

_SURE = 12.0  # a logit that leaves the other classes no chance, and int8 enough resolution
_DROPOUT = 0.2  # the handwriting paper's "0.8", read as the share that is kept
_WINDOW_KERNELS = (5, 3, 3, 5)


def build_char23(config: RecogniserConfig) -> keras.Model:
    """Jaderberg et al.'s CNN, with a softmax for each of 23 positions. The blank is its null class.

    A sure blank follows each position, so that CTC decoding keeps double letters.
    """
    image = keras.Input((config.height, config.width, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    pooled = (True, True, False, True, False)
    for width, kernel, pool in zip(config.widths, (5, 5, 3, 3, 3), pooled, strict=True):
        x = conv_norm(x, width, kernel)
        x = ops.relu(layers.MaxPooling2D(padding="same")(x) if pool else x)
    x = layers.Flatten()(x)
    for _ in range(config.sequence_depth):
        x = _dense_norm(x, config.sequence_width)
    classes = len(config.alphabet) + 1
    x = layers.Dense(POSITIONS * classes, name="classifier")(layers.Dropout(0.5)(x))
    x = ops.pad(layers.Reshape((POSITIONS, classes))(x), [(0, 0), (0, 0), (0, classes)])
    blanks = np.zeros((1, 1, 2 * classes), np.float32)
    blanks[..., classes + BLANK] = _SURE
    return keras.Model(image, layers.Reshape((-1, classes))(x + blanks), name="char23")


@keras.saving.register_keras_serializable("kerasocr")
def position_loss(labels: Tensor, logits: Tensor) -> Tensor:
    """The sum of the softmax losses at each position. Labels are padded with blanks."""
    logits = ops.cast(logits[:, ::2], "float32")
    return ops.sum(ops.sparse_categorical_crossentropy(labels, logits, from_logits=True), axis=1)


def build_dcrn(config: RecogniserConfig) -> keras.Model:
    """Ly, Nguyen and Nakagawa's end-to-end network: cascades of convolutions, then BLSTM."""
    image = keras.Input((config.height, None, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    for width in config.widths:
        x = ops.leaky_relu(conv_norm(x, width), 0.1)
        x = ops.leaky_relu(layers.MaxPooling2D()(conv_norm(x, width)), 0.1)
    return keras.Model(image, _recurrent(x, config), name="dcrn")


def build_character_cnn(config: RecogniserConfig) -> keras.Model:
    """The CNN of the sliding windows, as a classifier of isolated characters at one position."""
    image = keras.Input((config.height, config.height, 1), name="image")
    x = layers.Flatten()(_window_cnn(config, dense=True)(image))
    logits = layers.Dense(len(config.alphabet) + 1, name="classifier")(x)
    return keras.Model(image, logits[:, None], name="characters")


def build_windowed_dcrn(config: RecogniserConfig) -> keras.Model:
    """DCRN_o-s and DCRN_o-f&s: a fixed character CNN on overlapping windows, then BLSTM.

    The CNN pads nothing, so one pass over the line gives what it gives on each window cut out.
    """
    image = keras.Input((config.height, None, 1), name="image")
    cnn = _window_cnn(config, dense=config.architecture == "dcrn-os")
    cnn.trainable = False
    x = cnn(layers.ZeroPadding2D((0, (config.height - config.stride) // 2))(image))
    return keras.Model(image, _recurrent(x, config), name="windowed_dcrn")


def adopt_character_cnn(windowed: keras.Model, characters: keras.Model) -> None:
    """Copy the pre-trained layers that a windowed network keeps."""
    target, source = (model.get_layer("windows") for model in (windowed, characters))
    for kept, trained in zip(target.weights, source.weights, strict=False):
        kept.assign(trained)


def _window_cnn(config: RecogniserConfig, dense: bool) -> keras.Model:
    """Gives a column of features for each window, with one every `config.stride` pixels."""
    image = keras.Input((config.height, None, 1))
    x = layers.Rescaling(1 / 255)(image)
    for width, kernel in zip(config.widths, _WINDOW_KERNELS, strict=True):
        x = ops.relu(layers.MaxPooling2D()(conv_norm(x, width, kernel, padding="valid")))
    side, step = x.shape[1], config.stride >> len(config.widths)
    if dense:
        x = ops.relu(conv_norm(x, config.embedding, side, (1, step), padding="valid"))
        x = ops.relu(conv_norm(x, config.embedding, 1))
    else:
        x = ops.concatenate([x[:, :, i : (i + 1 - side) or None : step] for i in range(side)], 1)
    return keras.Model(image, x, name="windows")


def _recurrent(x: Tensor, config: RecogniserConfig) -> Tensor:
    """Each column of features is a frame. Skips round the BLSTM layers let CTC learn sooner."""
    x = ops.squeeze(conv_norm(x, 2 * config.sequence_width, (x.shape[1], 1), padding="valid"), 1)
    for _ in range(config.sequence_depth):
        branch = layers.Bidirectional(layers.LSTM(config.sequence_width, return_sequences=True))(x)
        x = x + layers.Dropout(_DROPOUT)(branch)
    return layers.Dense(len(config.alphabet) + 1, name="classifier")(x)


def _dense_norm(x: Tensor, width: int) -> Tensor:
    x = layers.Dense(width, use_bias=False)(x)
    return ops.relu(layers.BatchNormalization(momentum=0.95)(x))
