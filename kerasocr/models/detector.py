"""The text detector that map sheets and handwritten pages share."""

import keras
from keras import layers, ops

from kerasocr.config import DetectorConfig
from kerasocr.inference import channels
from kerasocr.models.blocks import Tensor, conv_norm, residual_block, stage


def build_detector(config: DetectorConfig) -> keras.Model:
    """Map grey tiles (batch, height, width, 1), 0 to 255, to `layout.channels` at half size.

    Both sides must be multiples of 2 ** len(config.widths).
    """
    image = keras.Input((None, None, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    levels = []
    for width, depth in zip(config.widths, config.depths, strict=True):
        x = stage(x, width, depth, 2)
        levels.append(x)
    for skip in levels[-2:0:-1]:
        x = ops.relu(skip + _double(conv_norm(x, skip.shape[-1], 1)))
        x = residual_block(x)
    coarse, fine = (layers.Conv2D(channels.COUNT, 1)(features) for features in (x, levels[0]))
    return keras.Model(image, fine + _double(coarse), name="detector")


def _double(x: Tensor) -> Tensor:
    return layers.UpSampling2D(interpolation="bilinear")(x)


@keras.saving.register_keras_serializable("kerasocr")
def detector_loss(targets: Tensor, maps: Tensor) -> Tensor:
    """Targets are (batch, height, width, 4) bytes, as `data_gen.targets` draws them."""
    maps = ops.cast(maps, "float32")
    core, link, height, angle = ops.unstack(ops.cast(targets, "float32"), axis=-1)
    known = ops.cast(ops.logical_or(core == 0, core == 255), "float32")
    core = ops.cast(core == 255, "float32")

    angle = angle * (2 * 3.14159265 / 256)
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
