"""A bundle's networks as Keras models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np

from kerasocr.bundle import Bundle, Part, weights_name
from kerasocr.config import RecogniserConfig
from kerasocr.errors import InputError
from kerasocr.inference.backends import Output
from kerasocr.inference.recogniser import Recogniser
from kerasocr.models.detector import build_detector
from kerasocr.models.registry import architecture_of, build_recogniser
from kerasocr.models.weights import load_weights
from kerasocr.preprocess import Grey


@contextmanager
def precision(policy: str) -> Iterator[None]:
    """Build layers with this dtype policy."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def build(bundle: Bundle, part: Part, mask_padding: bool = True) -> keras.Model:
    """Build the network that the bundle describes, with random weights."""
    if part == "recogniser":
        return build_recogniser(bundle.recogniser, mask_padding)
    assert bundle.detector
    return build_detector(bundle.detector)


def load(
    source: Bundle | str | Path, part: Part = "recogniser", mask_padding: bool = True
) -> keras.Model:
    """Load the "recogniser" or the "detector" of a preset or a bundle as a Keras model.

    `mask_padding` is described under `build_recogniser`. Loading runs no stored code.

    >>> load("maps").input_shape
    (None, 32, None, 1)
    """
    bundle = source if isinstance(source, Bundle) else Bundle.open(source)
    if weights_name(part) not in bundle:
        raise InputError(f"{bundle.path}: has no {part} weights; an export never has any")
    model = build(bundle, part, mask_padding)
    load_weights(model, bundle.file(weights_name(part)))
    return model


class KerasRecogniser:
    """Runs a Keras recogniser on one prepared crop, as a reader runs a converted one.

    If the network masks padding, the crop is padded, so that few shapes need compiling.
    """

    def __init__(self, model: keras.Model, config: RecogniserConfig) -> None:
        self._model, self._config = model, config

    def __call__(self, image: Grey) -> Output:
        width, frames = image.shape[1], None
        if architecture_of(self._config).build_masked:
            image = np.pad(image, [(0, 0), (0, max(128, 1 << (width - 1).bit_length()) - width)])
            frames = width // self._config.stride
        # oneDNN is very slow on a batch of one image.
        copies = 1 if os.getenv("TF_ENABLE_ONEDNN_OPTS") == "0" else 2
        logits = self._model.predict_on_batch(
            np.stack([image] * copies)[..., None].astype(np.float32)
        )
        return Output(logits[0, :frames].astype(np.float32))


def float_recogniser(bundle: Bundle, fast: bool = False) -> Recogniser:
    """Return a recogniser that reads with the bundle's Keras network, not with the int8 one."""
    network = KerasRecogniser(load(bundle, "recogniser"), bundle.recogniser)
    return Recogniser.of(bundle, network, fast=fast, ngram=bundle.ngram())
