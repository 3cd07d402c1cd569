"""Fitting a bundle's decoder weights and its confidence to labelled crops."""

from collections.abc import Sequence
from dataclasses import replace

from kerasocr.bundle import Bundle
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import Decoder, DecoderSettings, Hypothesis, calibration
from kerasocr.evaluation import metrics
from kerasocr.inference.backends import Network
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import prepare, turn_column
from kerasocr.text import Alphabet

_MIN_CHARACTERS = 1500  # with fewer, the best weights are mostly luck
_WEIGHTS = (0.3, 0.45, 0.6, 0.75, 0.9)
_BONUSES = {"word": (0.5, 1.5, 2.5), "line": (2.5, 3.5, 4.5)}  # times the weight


def scores(recogniser: Recogniser, unit: metrics.Unit, crops: Sequence[Crop]) -> dict[str, float]:
    return metrics.score([(crop.text, recogniser.read(crop.image).text) for crop in crops], unit)


def tune(bundle: Bundle, network: Network, crops: Sequence[Crop], real: bool) -> Bundle:
    """Generated crops can calibrate, but only real ones set the weights and count as scores."""
    config, ngram = bundle.recogniser, bundle.ngram()
    alphabet, labels = Alphabet(config.alphabet), [crop.text for crop in crops]

    recogniser = Recogniser.of(bundle, network, ngram=ngram)
    strips = [
        turn_column(c.image) if config.columns and recogniser.read(c.image).vertical else c.image
        for c in crops
    ]
    outputs = [network(prepare(strip, config)) for strip in strips]

    def read(settings: DecoderSettings) -> list[Hypothesis]:
        decoder = Decoder(alphabet, settings, ngram)
        return [decoder.decode(output.values, output.scale)[0] for output in outputs]

    def score(readings: list[Hypothesis]) -> dict[str, float]:
        return metrics.score(
            [(a, b.text) for a, b in zip(labels, readings, strict=True)], bundle.unit
        )

    rivals = [bundle.decoder]
    if real and ngram is not None and sum(map(len, labels)) >= _MIN_CHARACTERS:
        rivals += [
            replace(bundle.decoder, lm_weight=weight, length_bonus=round(weight * bonus, 2))
            for weight in _WEIGHTS
            for bonus in _BONUSES[bundle.unit]
        ]
    trials = ((settings, read(settings)) for settings in rivals)
    best, readings = min(trials, key=lambda trial: score(trial[1])["ler"])
    right = [
        metrics.fold(label, bundle.unit) == metrics.fold(reading.text, bundle.unit)
        for label, reading in zip(labels, readings, strict=True)
    ]
    fitted = calibration.fit(readings, right, bundle.calibration)
    return replace(bundle, decoder=best, calibration=fitted, scores=score(readings) if real else {})
