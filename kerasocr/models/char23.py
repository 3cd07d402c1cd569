"""The word recogniser of the map paper."""

import keras
import numpy as np
from keras import layers, ops

from kerasocr.config import POSITIONS, RecogniserConfig
from kerasocr.models.blocks import conv_norm
from kerasocr.text import BLANK

_KERNELS, _POOLED = (5, 5, 3, 3, 3), (True, True, False, True, False)
# This gives the paper's 0.5 at full width. A narrow layer has no units to spare.
_DROPOUT_PER_UNIT = 0.5 / 4096
_SURE = 12.0  # a logit that leaves the other classes no chance, and int8 enough resolution


def build_char23(config: RecogniserConfig) -> keras.Model:
    """Build Jaderberg et al.'s CNN, which has a softmax for each of 23 positions.

    The blank is its null class. A certain blank follows each position, so that the CTC decoder
    can read its output and still keeps double letters.
    """
    image = keras.Input((config.height, config.width, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    for i, (width, kernel, pooled) in enumerate(zip(config.widths, _KERNELS, _POOLED, strict=True)):
        x = conv_norm(x, f"stage{i}", width, kernel)
        x = ops.relu(layers.MaxPooling2D(padding="same")(x) if pooled else x)
    x = layers.Flatten()(x)
    for i in range(config.sequence_depth):
        x = layers.Dense(config.sequence_width, use_bias=False, name=f"dense{i}")(x)
        x = ops.relu(layers.BatchNormalization(momentum=0.95, name=f"dense{i}_norm")(x))
    classes = len(config.alphabet) + 1
    x = layers.Dropout(min(0.5, _DROPOUT_PER_UNIT * config.sequence_width))(x)
    x = layers.Dense(POSITIONS * classes, name="classifier")(x)
    x = ops.pad(layers.Reshape((POSITIONS, classes))(x), [(0, 0), (0, 0), (0, classes)])
    blanks = np.zeros((1, 1, 2 * classes), np.float32)
    blanks[..., classes + BLANK] = _SURE
    return keras.Model(image, layers.Reshape((-1, classes))(x + blanks), name="char23")
