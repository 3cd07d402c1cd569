"""From a network's frame scores to text: CTC beam search with an n-gram and a lexicon."""

from kerasocr.decoding.calibration import Calibration
from kerasocr.decoding.charset import resolve_charset
from kerasocr.decoding.decoder import Decoder, Hypothesis
from kerasocr.decoding.lexicon import Lexicon
from kerasocr.decoding.settings import DecoderSettings
from kerasocr.lm.ngram import NGram

__all__ = [
    "Calibration",
    "Decoder",
    "DecoderSettings",
    "Hypothesis",
    "Lexicon",
    "NGram",
    "resolve_charset",
]
