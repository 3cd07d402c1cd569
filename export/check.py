"""Reading the same images with an export and with the Keras model that it came from."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tensorflow as tf
from rapidfuzz.distance import Levenshtein

from kerasocr.bundle import Bundle
from kerasocr.errors import InputError
from kerasocr.export.options import Options
from kerasocr.export.samples import Samples
from kerasocr.inference import channels
from kerasocr.inference.backends import open_network
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.models import loading
from kerasocr.pipelines.crop import read_crop
from kerasocr.preprocess import Grey
from kerasocr.reader import Reader

CROPS, TILES = 200, 8
# The largest drift that passes, in float and in int8. The served graph also resizes differently.
LIMITS = {"recogniser": (0.005, 0.04), "served text": (0.02, 0.02), "detector": (0.01, 0.2)}

_SAME_BAND = channels.REGRESSION_GAIN / 4  # a quarter, in log height, cosine or sine


@dataclass(frozen=True)
class Result:
    name: str
    images: int
    milliseconds: float  # the median per image
    keras_milliseconds: float
    same: float | None  # the share of crops whose text is the same
    drift: float  # the share of characters, or of a detector's text cells, that differ
    limit: float

    @property
    def passed(self) -> bool:
        return self.drift <= self.limit


def check(source: Bundle, export: Bundle, options: Options, samples: Samples) -> Iterator[Result]:
    def limit(name: str) -> float:
        stated = LIMITS[name][options.precision == "int8"]
        return stated if options.max_drift is None else options.max_drift

    crops, original = samples.crops(CROPS), with_one_look(loading.float_recogniser(source))
    expected, keras_time = _timed(lambda crop: read_crop(original, crop), crops)
    _refuse_blank(options, options.crops, any(reading.text for reading in expected))
    for name, read in _readers(export, options):
        texts, export_time = _timed(read, crops)
        same = np.equal([reading.text for reading in expected], texts).mean()
        drift = _text_drift(expected, texts)
        yield Result(name, len(crops), export_time, keras_time, same, drift, limit(name))

    if export.detector:
        tiles, model = samples.tiles(TILES), loading.load(source, "detector")
        network = open_network(export.network("detector"), "detector")
        expected, keras_time = _timed(
            lambda tile: model.predict_on_batch(tile[None, :, :, None].astype(np.float32))[0], tiles
        )
        has_text = any((maps[..., channels.CORE] > 0).any() for maps in expected)
        _refuse_blank(options, options.scenes, has_text)
        outputs, export_time = _timed(network, tiles)
        maps = [(output.values - np.float32(output.zero)) * output.scale for output in outputs]
        drift = _map_drift(np.stack(expected), np.stack(maps))
        yield Result(
            "detector", len(tiles), export_time, keras_time, None, drift, limit("detector")
        )


def with_one_look(recogniser: Recogniser) -> Recogniser:
    """Return a recogniser that takes no second look, and so reads as the served graph does."""
    looks = recogniser.looks and replace(recogniser.looks, doubt=math.inf)
    return replace(recogniser, looks=looks)


def _refuse_blank(options: Options, given: Sequence[str | Path], has_text: bool) -> None:
    """Ranges calibrated on blank paper are useless, and a check on it would not tell."""
    if options.precision == "int8" and given and not has_text:
        raise InputError(f"{given[0]}: the model finds no text to calibrate on")


def _readers(export: Bundle, options: Options) -> Iterator[tuple[str, Callable[[Grey], str]]]:
    recogniser = with_one_look(Reader(export.path, threads=1).recogniser)
    yield "recogniser", lambda crop: read_crop(recogniser, crop).text
    if options.format == "savedmodel":
        model = tf.saved_model.load(export.path)

        def serve(crop: Grey) -> str:
            file = cv2.imencode(".png", crop)[1].tobytes()
            texts = model.signatures["serving_default"](image=tf.constant([file]))["text"]
            return str(texts.numpy()[0].decode())

        yield "served text", serve


def _timed(function: Callable[[Grey], Any], images: Sequence[Grey]) -> tuple[list, float]:
    results, seconds = [], []
    for image in images:
        start = time.perf_counter()
        results.append(function(image))
        seconds.append(time.perf_counter() - start)
    return results, 1000 * float(np.median(seconds))


def _text_drift(expected: Sequence[Reading], texts: Sequence[str]) -> float:
    """Return the share of characters that differ, each weighted by how sure Keras was of it.

    A briefly trained model is full of near ties, which any rounding tips.
    """
    drift, characters = 0.0, 0
    for reading, text in zip(expected, texts, strict=True):
        weights = reading.character_confidences or (1.0,)
        edits = Levenshtein.editops(reading.text, text)
        drift += sum(weights[min(edit.src_pos, len(weights) - 1)] for edit in edits)
        characters += max(len(reading.text), len(text))
    return drift / max(1, characters)


def _map_drift(expected: np.ndarray, maps: np.ndarray) -> float:
    """Of the cells that either takes for text, return the share on which the two disagree."""
    wanted, found = expected[..., channels.CORE] > 0, maps[..., channels.CORE] > 0
    alike = np.abs(expected - maps)[..., channels.HEIGHT :].max(axis=-1) < _SAME_BAND
    text = wanted | found
    return float((text & ~(wanted & found & alike)).sum() / max(1, text.sum()))
