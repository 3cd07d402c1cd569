"""A bundle's networks as Keras models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import numpy as np

from kerasocr import models
from kerasocr.bundle import Bundle, Part, weights_name
from kerasocr.config import RecogniserConfig
from kerasocr.inference.backends import Output
from kerasocr.inference.recogniser import Recogniser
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


def build(bundle: Bundle, part: Part, gaps: bool = True) -> keras.Model:
    """The network that the bundle describes, with fresh weights."""
    if part == "recogniser":
        return models.build_recogniser(bundle.recogniser, gaps)
    assert bundle.detector
    return models.build_detector(bundle.detector)


def load(bundle: Bundle, part: Part, gaps: bool = True) -> keras.Model:
    model = build(bundle, part, gaps)
    models.load_weights(model, bundle.file(weights_name(part)))
    return model


class KerasRecogniser:
    """Runs a recogniser on one crop. One with gaps is padded, so that few shapes need compiling."""

    def __init__(self, model: keras.Model, config: RecogniserConfig) -> None:
        self._model, self._config = model, config

    def __call__(self, image: Grey) -> Output:
        width, frames = image.shape[1], None
        if self._config.architecture == "residual":
            image = np.pad(image, [(0, 0), (0, max(128, 1 << (width - 1).bit_length()) - width)])
            frames = width // self._config.stride
        copies = 1 if os.getenv("TF_ENABLE_ONEDNN_OPTS") == "0" else 2  # oneDNN crawls on just one
        logits = self._model.predict_on_batch(
            np.stack([image] * copies)[..., None].astype(np.float32)
        )
        return Output(logits[0, :frames].astype(np.float32))


def float_recogniser(bundle: Bundle) -> Recogniser:
    """Reads as the bundle does, but with its Keras network in place of the int8 one."""
    network = KerasRecogniser(load(bundle, "recogniser"), bundle.recogniser)
    return Recogniser.of(bundle, network, ngram=bundle.ngram())
