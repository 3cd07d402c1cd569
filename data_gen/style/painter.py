"""The style network (the painter), which replaces the slow optimisation, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from kerasocr.data_gen.packs import ASSETS, DAMAGE
from kerasocr.data_gen.style.layers import Layers
from kerasocr.data_gen.style.losses import Tensor
from kerasocr.data_gen.style.optimisation import overlay
from kerasocr.errors import InputError
from kerasocr.utils.files import atomic_file

FORMAT = 1
CODE = 12  # numbers that describe one crop of a map
GRAIN = 4  # the sides of its input are multiples of this
SHIPPED = "maps"  # the name of the style that comes with the package

_WIDTHS = (8, 16, 32)  # channels at full, half and quarter size


def build_style_network() -> keras.Model:
    """Build the network that styles a layer of text or of background.

    Its inputs are the layer with a channel of noise, and a style crop's code with a sign that
    says which kind of layer it is. Each pixel depends only on those near it, so any size will do.
    """
    image, code = keras.Input((None, None, 2)), keras.Input((CODE + 1,))
    context = layers.Dense(64, activation="gelu")(layers.Dense(64, activation="gelu")(code))

    def tuned(x: Tensor) -> Tensor:
        """Scale and shift each channel as the style asks."""
        terms = layers.Dense(2 * x.shape[-1], kernel_initializer="zeros")(context)
        scale, shift = ops.split(terms[:, None, None], 2, axis=-1)
        return x * (1 + scale) + shift

    def conv(x: Tensor, width: int, strides: int = 1) -> Tensor:
        x = layers.Conv2D(width, 3, strides, "same", kernel_initializer="he_normal")(x)
        return ops.relu(tuned(x))

    centred = layers.Rescaling(1 / 128, -1)(image)
    levels = [conv(centred, _WIDTHS[0])]
    for width in _WIDTHS[1:]:
        levels.append(conv(levels[-1], width, 2))
    x = levels[-1] + conv(levels[-1], _WIDTHS[-1])
    for skip in levels[-2::-1]:
        coarse = layers.UpSampling2D()(layers.Conv2D(skip.shape[-1], 1)(x))
        x = conv(skip + coarse, skip.shape[-1])
    change = layers.Conv2D(1, 3, padding="same", kernel_initializer="zeros")(x)
    painted = 128 * (1 + tuned(centred[..., :1]) + change)
    return keras.Model([image, code], painted, name="painter")


@dataclass(frozen=True)
class Style:
    """A style network and the codes of the crops that it learnt. It holds no pixel of the maps.

    >>> Style.load("maps").codes.shape[1]
    12
    """

    painter: keras.Model
    codes: np.ndarray  # (crops, CODE)
    sources: Sequence[str]  # the maps' file names

    @classmethod
    def load(cls, style: str | Path) -> "Style":
        """Load the shipped style, "maps", or a file that `kerasocr style` wrote."""
        path = ASSETS / "map_style.npz" if style == SHIPPED else Path(style)
        painter = build_style_network()
        try:
            with np.load(path) as stored:
                if (version := int(stored["style_format"])) <= FORMAT:
                    painter.set_weights([stored[f"arr_{i}"] for i in range(len(painter.weights))])
                    return cls(painter, stored["codes"], stored["sources"].tolist())
        except DAMAGE:
            raise InputError(f"{path}: damaged, or not made by `kerasocr style`") from None
        raise InputError(f"{path}: has format {version}, which is newer; upgrade kerasocr")

    def save(self, path: Path) -> None:
        described: dict[str, Any] = {"codes": self.codes, "sources": list(self.sources)}
        with atomic_file(path) as file:
            np.savez_compressed(file, *self.painter.get_weights(), style_format=FORMAT, **described)

    def paint_layers(self, given: Layers) -> Tensor:
        """Style each text and its background like one crop."""
        codes = ops.take(self.codes, ops.mod(given.crops, len(self.codes)), axis=0)
        role = ops.ones_like(codes[:, :1])
        codes = ops.concatenate([ops.concatenate([codes, sign * role], 1) for sign in (1, -1)])
        images = ops.cast(ops.concatenate([given.images, given.noise], axis=-1), "float32")
        return ops.clip(self.painter([images, codes]), 0, 255)

    def paint(self, given: Layers) -> Tensor:
        """Return the darker of the two styled layers. A margin hides the frame that it draws."""
        margin = [(0, 0), (GRAIN, GRAIN), (GRAIN, GRAIN), (0, 0)]
        images, noise = (ops.pad(part, margin, "symmetric") for part in (given.images, given.noise))
        painted = overlay(self.paint_layers(Layers(images, given.crops, noise)))
        return painted[:, GRAIN:-GRAIN, GRAIN:-GRAIN]
