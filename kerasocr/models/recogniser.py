"""The convolutional CTC recogniser that maps and handwriting share."""

import keras
from keras import layers, ops

from kerasocr.config import RecogniserConfig
from kerasocr.models import papers
from kerasocr.models.blocks import Hook, Tensor, conv_norm, separable_block, stage, unchanged

_PAPERS = {
    "char23": papers.build_char23,
    "dcrn": papers.build_dcrn,
    "dcrn-os": papers.build_windowed_dcrn,
    "dcrn-ofs": papers.build_windowed_dcrn,
}


def build_recogniser(config: RecogniserConfig, gaps: bool = True) -> keras.Model:
    """Map prepared crops (batch, height, width, 1), 0 to 255, to logits (batch, frames, classes).

    With `gaps`, columns of zeros stay zero in every layer of the residual network. Each crop in a
    padded or packed row then gives exactly what it gives alone. The weights are the same.
    """
    if config.architecture != "residual":
        return _PAPERS[config.architecture](config)
    image = keras.Input((config.height, None, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    stride = 1
    for width, depth in zip(config.widths, config.depths, strict=True):
        step = 2 if stride < config.stride else 1
        stride *= step
        clear = _gap_clearer(image, stride) if gaps else unchanged
        x = stage(x, width, depth, (2, step), clear)
    x = clear(conv_norm(x, config.sequence_width, (x.shape[1], 1), padding="valid"))
    for _ in range(config.sequence_depth):
        x = clear(separable_block(x, (1, config.sequence_kernel)))
    x = clear(conv_norm(ops.relu(x), config.embedding, 1))
    logits = layers.Conv2D(len(config.alphabet) + 1, 1, name="classifier")(x)
    return keras.Model(image, ops.squeeze(logits, 1), name="recogniser")


def _gap_clearer(image: Tensor, stride: int) -> Hook:
    # Not `minimum`, whose range of 0 to 1 the int8 converter would force on the image.
    inside = 1 - ops.relu(1 - image[:, :1, ::stride])
    return lambda x: layers.Multiply()([x, inside])
