"""Styling generated data: batches for training, and samples for a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from keras import ops

from kerasocr.data_gen.batches import Batch
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop, Scene
from kerasocr.data_gen.style.layers import Layers
from kerasocr.data_gen.style.losses import Tensor
from kerasocr.data_gen.style.painter import GRAIN, Style
from kerasocr.preprocess import GAP, MIN_CONTRAST, input_width, resize, stretch_contrast

_HEIGHT = 32  # pixels of a styled word; the painter learns its textures at this scale
_GROUP = 20  # samples that are painted at once


@dataclass(frozen=True)
class Stage:
    """Styles a batch of `LayeredBatches`, as a stage of `pipeline.dataset`.

    `prepared` says whether the images are a recogniser's input, and not scenes.
    """

    style: Style
    prepared: bool = True

    def __call__(self, inputs: tuple[Tensor, Layers], targets: Tensor) -> tuple[Tensor, Tensor]:
        images, layers = inputs
        painted, count = self.style.paint(Layers(*layers)), layers[1].shape[0]
        if self.prepared:
            painted = ops.where(images[:count] == GAP, float(GAP), _stretch(painted))
        return ops.concatenate([ops.cast(ops.round(painted), "uint8"), images[count:]]), targets

    def numpy(self, inputs: tuple[np.ndarray, Layers], targets: np.ndarray) -> Batch:
        """Style a batch of arrays with JAX, which has no tf.data to run the stage."""
        return ops.convert_to_numpy(self._compiled(inputs, targets)[0]), targets

    @cached_property
    def _compiled(self) -> Callable:
        import jax

        return jax.jit(self.__call__)


def _stretch(rows: Tensor) -> Tensor:
    """Stretch the contrast of each row, as `preprocess.prepare` does for a crop."""
    darkest, lightest = (extreme(rows, (1, 2), keepdims=True) for extreme in (ops.min, ops.max))
    return 1 + 254 * (lightest - rows) / ops.maximum(lightest - darkest, MIN_CONTRAST)


@dataclass(frozen=True)
class Restyler:
    """Adds terrain and a style to words or sheets that were generated without terrain."""

    style: Style
    words: MapWords

    def __call__(self, samples: Sequence[Crop | Scene], rng: np.random.Generator) -> list:
        images = [
            resize(sample.image, input_width(sample.image.shape, _HEIGHT), _HEIGHT)
            if isinstance(sample, Crop)
            else sample.image
            for sample in samples
        ]
        by_width = sorted(range(len(images)), key=lambda i: images[i].shape[1])
        for group in (by_width[i : i + _GROUP] for i in range(0, len(images), _GROUP)):
            size = np.add(images[group[-1]].shape, np.negative(images[group[-1]].shape) % GRAIN)
            texts = np.stack([_whitened(images[i], size) for i in group])[..., None]
            painted = ops.convert_to_numpy(self.style.paint(Layers.under(texts, self.words, rng)))
            for i, image in zip(group, painted.round().astype(np.uint8), strict=True):
                images[i] = image[: images[i].shape[0], : images[i].shape[1], 0]
        return [replace(sample, image=image) for sample, image in zip(samples, images, strict=True)]


def _whitened(image: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Give the image the full contrast that the style network expects, and pad it to `size`."""
    padding = [(0, extra) for extra in size - image.shape]
    return np.pad(255 - stretch_contrast(image), padding, constant_values=255)
