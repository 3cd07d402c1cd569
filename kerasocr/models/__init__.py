"""Keras models, their losses and their optimiser. They run on any Keras backend."""

from kerasocr.models.ctc import ctc_loss
from kerasocr.models.detector import build_detector, detector_loss
from kerasocr.models.muon import ConvMuon
from kerasocr.models.recogniser import build_recogniser
from kerasocr.models.weights import load_weights, save_weights

__all__ = [
    "ConvMuon",
    "build_detector",
    "build_recogniser",
    "ctc_loss",
    "detector_loss",
    "load_weights",
    "save_weights",
]
