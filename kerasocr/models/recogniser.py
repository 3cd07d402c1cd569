"""The convolutional CTC recogniser that maps and handwriting share."""

import keras
from keras import layers, ops

from kerasocr.config import RecogniserConfig
from kerasocr.models.blocks import Hook, Tensor, conv_norm, separable_block, stage, unchanged


def build_residual(config: RecogniserConfig, mask_padding: bool = False) -> keras.Model:
    """Build residual stages that shrink the height, and then separable blocks along the line."""
    image = keras.Input((config.height, None, 1), name="image")
    x = layers.Rescaling(1 / 255)(image)
    stride = 1
    for i, (width, depth) in enumerate(zip(config.widths, config.depths, strict=True)):
        step = 2 if stride < config.stride else 1
        stride *= step
        mask = _padding_mask(image, stride) if mask_padding else unchanged
        x = stage(x, f"stage{i}", width, depth, (2, step), mask)
    x = mask(conv_norm(x, "frames", config.sequence_width, (x.shape[1], 1), padding="valid"))
    for i in range(config.sequence_depth):
        x = mask(separable_block(x, f"sequence{i}", (1, config.sequence_kernel)))
    x = mask(conv_norm(ops.relu(x), "embedding", config.embedding, 1))
    logits = layers.Conv2D(len(config.alphabet) + 1, 1, name="classifier")(x)
    return keras.Model(image, ops.squeeze(logits, 1), name="recogniser")


def _padding_mask(image: Tensor, stride: int) -> Hook:
    # With `minimum`, the int8 converter would force the range of 0 to 1 on the image.
    inside = 1 - ops.relu(1 - image[:, :1, ::stride])
    return lambda x: layers.Multiply()([x, inside])
