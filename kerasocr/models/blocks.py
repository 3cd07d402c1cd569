"""Building blocks that fold into plain int8 convolutions.

Bundles store weights under the names of their layers, so a name must never change.
"""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops

from kerasocr.models.devices import accelerator

Tensor = Any  # a symbolic Keras tensor, or the backend's own
Hook = Callable[[Tensor], Tensor]

_PLAIN_WIDTH = 48  # up to this many channels, a plain convolution is as fast as a separable one


def unchanged(x: Tensor) -> Tensor:
    return x


def conv_norm(
    x: Tensor,
    name: str,
    width: int,
    kernel: int | tuple[int, int] = 3,
    strides: int | tuple[int, int] = 1,
    padding: str = "same",
    gain: float = 1.0,
) -> Tensor:
    """Apply a convolution to `width` channels, and a batch norm whose scale starts at `gain`."""
    x = layers.Conv2D(width, kernel, strides, padding, use_bias=False, name=f"{name}_conv")(x)
    scale = keras.initializers.Constant(gain)
    return FusedBatchNormalization(momentum=0.95, gamma_initializer=scale, name=f"{name}_norm")(x)


@keras.saving.register_keras_serializable("kerasocr")
class FusedBatchNormalization(layers.BatchNormalization):
    """A batch norm of images that TensorFlow trains with one fused kernel on a CPU.

    Keras computes it in many passes over memory, which only XLA would fuse.
    """

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        fused = keras.backend.backend() == "tensorflow" and not _xla_trains()
        if not (fused and training and self.trainable and self.compute_dtype == "float32"):
            return super().call(inputs, training, mask)
        import tensorflow as tf

        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for moving, latest in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(self.momentum * moving + (1 - self.momentum) * latest)
        return outputs


@keras.saving.register_keras_serializable("kerasocr", "SpatialFilter")  # as .keras files name it
class ShiftedDepthwiseConv2D(layers.DepthwiseConv2D):
    """A depthwise convolution that XLA trains as a sum of shifted multiplications.

    On a GPU, XLA would otherwise launch one kernel per channel to compute the gradient.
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


def separable_block(x: Tensor, name: str, kernel: tuple[int, int] = (3, 3)) -> Tensor:
    """Add a branch with a depthwise convolution and a pointwise expansion to twice the channels."""
    width = x.shape[-1]
    spatial = ShiftedDepthwiseConv2D(kernel, padding="same", use_bias=False, name=f"{name}_spatial")
    branch = ops.relu(conv_norm(spatial(x), f"{name}_expand", 2 * width, 1))
    return x + conv_norm(branch, f"{name}_project", width, 1, gain=0.3)


def residual_block(x: Tensor, name: str) -> Tensor:
    if x.shape[-1] > _PLAIN_WIDTH:
        return separable_block(x, name)
    return ops.relu(x + conv_norm(x, name, x.shape[-1], gain=0.5))


def stage(
    x: Tensor,
    name: str,
    width: int,
    depth: int,
    strides: int | tuple[int, int],
    after: Hook = unchanged,
) -> Tensor:
    """Apply a strided convolution and `depth` residual blocks, with `after` following each."""
    x = after(ops.relu(conv_norm(x, name, width, strides=strides)))
    for i in range(depth):
        x = after(residual_block(x, f"{name}_block{i}"))
    return x
