"""The deep convolutional recurrent networks (DCRN) of the handwriting paper."""

import keras
from keras import layers, ops

from kerasocr.config import RecogniserConfig
from kerasocr.models.blocks import Tensor, conv_norm

_DROPOUT = 0.2  # the paper's "0.8", read as the share that is kept
_WINDOW_KERNELS = (5, 3, 3, 5)


def build_dcrn(config: RecogniserConfig) -> keras.Model:
    """Build Ly, Nguyen and Nakagawa's end-to-end network: convolutions, and then BLSTM layers."""
    image = keras.Input((config.height, None, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    for i, width in enumerate(config.widths):
        x = ops.leaky_relu(conv_norm(x, f"stage{i}a", width), 0.1)
        x = ops.leaky_relu(layers.MaxPooling2D()(conv_norm(x, f"stage{i}b", width)), 0.1)
    return keras.Model(image, _recurrent(x, config), name="dcrn")


def build_character_cnn(config: RecogniserConfig) -> keras.Model:
    """Build the CNN of the sliding windows as a classifier of isolated characters."""
    image = keras.Input((config.height, config.height, 1), name="image")
    x = layers.Flatten()(_window_cnn(config, dense=True)(image))
    logits = layers.Dense(len(config.alphabet) + 1, name="classifier")(x)
    return keras.Model(image, logits[:, None], name="characters")


def build_windowed_dcrn(config: RecogniserConfig, dense: bool) -> keras.Model:
    """Build a frozen character CNN on overlapping windows, followed by BLSTM layers.

    With `dense`, the CNN keeps its dense layers (DCRN_o-s), and otherwise not (DCRN_o-f&s).
    It pads nothing, so one pass over the line equals a pass over each window.
    """
    image = keras.Input((config.height, None, 1), name="image")
    cnn = _window_cnn(config, dense)
    cnn.trainable = False
    x = cnn(layers.ZeroPadding2D((0, (config.height - config.stride) // 2))(image))
    return keras.Model(image, _recurrent(x, config), name="windowed_dcrn")


def adopt_character_cnn(windowed: keras.Model, characters: keras.Model) -> None:
    """Copy the pre-trained layers that a windowed network keeps."""
    target, source = (model.get_layer("windows") for model in (windowed, characters))
    for kept, trained in zip(target.weights, source.weights, strict=False):
        kept.assign(trained)


def _window_cnn(config: RecogniserConfig, dense: bool) -> keras.Model:
    """The CNN gives one column of features per window. Windows are `config.stride` pixels apart."""
    image = keras.Input((config.height, None, 1))
    x = layers.Rescaling(1 / 255)(image)
    for i, (width, kernel) in enumerate(zip(config.widths, _WINDOW_KERNELS, strict=True)):
        x = conv_norm(x, f"stage{i}", width, kernel, padding="valid")
        x = ops.relu(layers.MaxPooling2D()(x))
    side, step = x.shape[1], config.stride >> len(config.widths)
    if dense:
        x = ops.relu(conv_norm(x, "dense0", config.embedding, side, (1, step), padding="valid"))
        x = ops.relu(conv_norm(x, "dense1", config.embedding, 1))
    else:
        x = ops.concatenate([x[:, :, i : (i + 1 - side) or None : step] for i in range(side)], 1)
    return keras.Model(image, x, name="windows")


def _recurrent(x: Tensor, config: RecogniserConfig) -> Tensor:
    """Each column of features becomes a frame. The skip connections let CTC learn sooner."""
    x = conv_norm(x, "frames", 2 * config.sequence_width, (x.shape[1], 1), padding="valid")
    x = ops.squeeze(x, 1)
    for i in range(config.sequence_depth):
        lstm = layers.LSTM(config.sequence_width, return_sequences=True)
        x = x + layers.Dropout(_DROPOUT)(layers.Bidirectional(lstm, name=f"blstm{i}")(x))
    return layers.Dense(len(config.alphabet) + 1, name="classifier")(x)
