"""Building blocks that fold into plain int8 convolutions."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops

from kerasocr.models.devices import accelerator

Tensor = Any  # a symbolic Keras tensor, or the backend's own
Hook = Callable[[Tensor], Tensor]

_PLAIN_WIDTH = 48  # channels, up to which a plain convolution is as fast as a separable one


def unchanged(x: Tensor) -> Tensor:
    return x


def conv_norm(
    x: Tensor,
    width: int,
    kernel: int | tuple[int, int] = 3,
    strides: int | tuple[int, int] = 1,
    padding: str = "same",
    gain: float = 1.0,
) -> Tensor:
    x = layers.Conv2D(width, kernel, strides, padding, use_bias=False)(x)
    scale = keras.initializers.Constant(gain)
    return layers.BatchNormalization(momentum=0.95, gamma_initializer=scale)(x)


@keras.saving.register_keras_serializable("kerasocr")
class SpatialFilter(layers.DepthwiseConv2D):
    """A depthwise convolution that XLA trains as a sum of shifted multiplies.

    On a GPU, XLA computes a depthwise kernel's gradient with one launch a channel.
    """

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not (training and _xla_trains()):
            return super().call(inputs)
        (rows, columns), (_, height, width, _) = self.kernel_size, ops.shape(inputs)
        padded = ops.pad(inputs, [(0, 0), (rows // 2,) * 2, (columns // 2,) * 2, (0, 0)])
        return sum(
            padded[:, y : y + height, x : x + width] * self.kernel[y, x, :, 0]
            for y in range(rows)
            for x in range(columns)
        )


def _xla_trains() -> bool:
    return keras.backend.backend() == "jax" or accelerator() is not None


def separable_block(x: Tensor, kernel: tuple[int, int] = (3, 3)) -> Tensor:
    """Mix each place with its neighbours, and then its channels at twice their number."""
    width = x.shape[-1]
    branch = SpatialFilter(kernel, padding="same", use_bias=False)(x)
    branch = ops.relu(conv_norm(branch, 2 * width, 1))
    return x + conv_norm(branch, width, 1, gain=0.3)


def residual_block(x: Tensor) -> Tensor:
    if x.shape[-1] > _PLAIN_WIDTH:
        return separable_block(x)
    return ops.relu(x + conv_norm(x, x.shape[-1], gain=0.5))


def stage(
    x: Tensor, width: int, depth: int, strides: int | tuple[int, int], after: Hook = unchanged
) -> Tensor:
    """A strided convolution, then `depth` residual blocks. `after` follows each."""
    x = after(ops.relu(conv_norm(x, width, strides=strides)))
    for _ in range(depth):
        x = after(residual_block(x))
    return x
