"""A bundle's networks as Keras models."""

from collections.abc import Sequence

import keras
import numpy as np

from kerasocr.bundle import Bundle, network_name
from kerasocr.inference.backends import LiteNetwork
from kerasocr.inference.recogniser import Recogniser
from kerasocr.models.loading import KerasRecogniser, build, float_recogniser, load, precision
from kerasocr.utils.native_logs import without_native_messages

__all__ = [
    "KerasRecogniser",
    "build",
    "float_recogniser",
    "grown",
    "load",
    "precision",
    "recogniser",
]


def grown(weights: list[np.ndarray], likenesses: Sequence[int | None]) -> list[np.ndarray]:
    """With a new class for each likeness. It starts just behind that class, or else as unlikely."""
    *body, kernel, bias = weights
    rows = [kernel[..., 1:].mean(-1) if like is None else kernel[..., like] for like in likenesses]
    biases = [np.median(bias) if like is None else bias[like] - 1 for like in likenesses]
    kernel = np.concatenate([kernel, *(row[..., None] for row in rows)], axis=-1)
    return [*body, kernel, np.append(bias, biases).astype(bias.dtype)]


def recogniser(bundle: Bundle) -> Recogniser:
    """With the int8 network, or with the Keras one on a host that trains without TensorFlow."""
    if keras.backend.backend() != "tensorflow" or network_name("recogniser") not in bundle:
        return float_recogniser(bundle)
    with without_native_messages():
        network = LiteNetwork(bundle.network("recogniser"))
    return Recogniser.of(bundle, network, ngram=bundle.ngram())
