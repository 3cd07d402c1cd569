"""The text detector that map sheets and handwritten pages share."""

import keras
from keras import layers, ops

from kerasocr.config import DetectorConfig
from kerasocr.inference import channels
from kerasocr.models.blocks import Tensor, conv_norm, residual_block, stage


def build_detector(config: DetectorConfig) -> keras.Model:
    """Build a detector with random weights.

    It maps grey tiles (batch, height, width, 1), from 0 to 255, to the maps that
    `inference.channels` describes, at half the size. Both sides must be multiples of
    2 ** len(config.widths).
    """
    image = keras.Input((None, None, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    levels = []
    for i, (width, depth) in enumerate(zip(config.widths, config.depths, strict=True)):
        x = stage(x, f"stage{i}", width, depth, 2)
        levels.append(x)
    for i, skip in enumerate(levels[-2:0:-1]):
        x = ops.relu(skip + _double(conv_norm(x, f"up{i}", skip.shape[-1], 1)))
        x = residual_block(x, f"up{i}_block")
    coarse = layers.Conv2D(channels.COUNT, 1, name="coarse")(x)
    fine = layers.Conv2D(channels.COUNT, 1, name="fine")(levels[0])
    return keras.Model(image, fine + _double(coarse), name="detector")


def _double(x: Tensor) -> Tensor:
    return layers.UpSampling2D(interpolation="bilinear")(x)
