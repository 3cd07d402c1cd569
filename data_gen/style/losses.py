"""The losses of Gatys, Ecker and Bethge, on VGG19's first three blocks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from kerasocr.errors import InputError

Tensor = Any  # the backend's own

# The deeper blocks see more than a whole word at once, and would not keep its strokes.
STYLE_LAYERS = ("block1_conv1", "block2_conv1", "block3_conv1")
CONTENT_LAYER = "block2_conv2"


@dataclass(frozen=True)
class Weights:
    content: float
    style: float


BACKGROUND, TEXT = Weights(content=20, style=1000), Weights(content=100, style=200)


class PerceptualLoss:
    """Scores how well an image keeps one image's content and takes another's style.

    `file` holds VGG19's weights in Keras's H5 format. Without it, Keras downloads ImageNet's.
    """

    def __init__(self, file: Path | None = None) -> None:
        vgg = _download() if file is None else _from_file(file)
        outputs = [vgg.get_layer(name).output for name in (*STYLE_LAYERS, CONTENT_LAYER)]
        self._network = keras.Model(vgg.input, outputs)
        self._network.trainable = False
        if not all(np.any(kernel) for kernel in self._network.get_weights()[::2]):
            raise InputError(f"{file}: lacks weights of VGG19's layers up to {STYLE_LAYERS[-1]}")

    def describe(self, images: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Return the images' content features, and a Gram matrix for each style layer."""
        rgb = ops.repeat(ops.cast(images, "float32"), 3, axis=-1)
        *style, content = self._network(keras.applications.vgg19.preprocess_input(rgb))
        return content, [_gram(features) for features in style]

    def loss(self, images: Tensor, content: Tensor, grams: list[Tensor], weights: Tensor) -> Tensor:
        """Return each image's loss. `weights` (batch, 2) weighs its content and its style."""
        own_content, own_grams = self.describe(images)
        style = sum(_error(own, wanted) for own, wanted in zip(own_grams, grams, strict=True))
        return weights[:, 0] * _error(own_content, content) + weights[:, 1] * style


def _download() -> keras.Model:
    try:
        return keras.applications.VGG19(include_top=False, weights="imagenet")
    except Exception as error:  # Keras raises nothing narrower
        raise InputError(f"could not download VGG19 ({error}); give --vgg19 FILE") from None


def _from_file(file: Path) -> keras.Model:
    """Layers that the file lacks are left at zero, so that they cannot pass for trained ones."""
    vgg = keras.applications.VGG19(include_top=False, weights=None)
    vgg.set_weights([np.zeros(weight.shape, np.float32) for weight in vgg.weights])
    try:
        vgg.load_weights(file, by_name=True)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{file}: not VGG19's weights in Keras's H5 format ({error})") from None
    return vgg


def _gram(features: Tensor) -> Tensor:
    """Return the Gram matrix, divided by the number of values as in the paper's implementation."""
    count, height, width, channels = ops.shape(features)
    flat = ops.reshape(features, (count, height * width, channels))
    return ops.transpose(flat, (0, 2, 1)) @ flat / ops.cast(height * width * channels, "float32")


def _error(a: Tensor, b: Tensor) -> Tensor:
    return ops.mean(ops.square(a - b), axis=tuple(range(1, ops.ndim(a))))
