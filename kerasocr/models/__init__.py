"""Keras models, their losses and their optimiser. They run on any Keras backend."""

from kerasocr.models.detector import build_detector
from kerasocr.models.loading import load
from kerasocr.models.losses import ctc_loss, detector_loss
from kerasocr.models.optimizers import ConvMuon
from kerasocr.models.registry import build_recogniser
from kerasocr.models.weights import load_weights, save_weights

__all__ = [
    "ConvMuon",
    "build_detector",
    "build_recogniser",
    "ctc_loss",
    "detector_loss",
    "load",
    "load_weights",
    "save_weights",
]
