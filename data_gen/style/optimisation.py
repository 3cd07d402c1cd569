"""The paper's method: each image's pixels are optimised through VGG19."""

from dataclasses import astuple

import keras
import numpy as np
from keras import ops

from kerasocr.data_gen.style.losses import BACKGROUND, TEXT, PerceptualLoss, Tensor

STEPS = 150
_RATE = 16.0  # grey levels per step, at first


def role_weights(count: int) -> np.ndarray:
    """Return the loss weights of `count` texts followed by as many backgrounds."""
    return np.repeat(np.array([astuple(TEXT), astuple(BACKGROUND)], np.float32), count, axis=0)


def overlay(layers: Tensor) -> Tensor:
    """Given texts followed by their backgrounds, return the darker pixels of each pair."""
    return ops.minimum(*ops.split(layers, 2))


def optimise(
    perceptual_loss: PerceptualLoss, layers: np.ndarray, styles: np.ndarray, steps: int = STEPS
) -> np.ndarray:
    """Give texts followed by their backgrounds the style of one crop for each pair."""
    grams = [ops.tile(gram, (2, 1, 1)) for gram in perceptual_loss.describe(styles)[1]]
    canvas = _Canvas(perceptual_loss, layers, grams)
    rate = keras.optimizers.schedules.CosineDecay(_RATE, steps, alpha=0.02)
    canvas.compile(keras.optimizers.Adam(rate, beta_2=0.99), lambda _, losses: ops.sum(losses))
    nothing = np.zeros((len(layers), 1), np.float32)
    for _ in range(steps):
        canvas.train_on_batch(nothing, nothing)
    return np.asarray(canvas.pixels.numpy())


class _Canvas(keras.Model):
    """A model whose only weights are the pixels, so that any backend can optimise them."""

    def __init__(
        self, perceptual_loss: PerceptualLoss, layers: np.ndarray, grams: list[Tensor]
    ) -> None:
        super().__init__(name="canvas")
        content, weights = perceptual_loss.describe(layers)[0], role_weights(len(layers) // 2)
        self._score = lambda images: perceptual_loss.loss(images, content, grams, weights)
        self.pixels = self.add_weight(
            shape=layers.shape, initializer="zeros", constraint=lambda x: ops.clip(x, 0, 255)
        )
        self.pixels.assign(layers.astype(np.float32))

    def call(self, inputs: Tensor) -> Tensor:
        return self._score(self.pixels)
