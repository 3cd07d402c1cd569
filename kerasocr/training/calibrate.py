"""Fitting a bundle's decoder weights and its confidence to labelled crops.

Crops are read by the same function as in `kerasocr read --crops`, so the fit holds there too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kerasocr.bundle import Bundle
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import DecoderSettings, calibration
from kerasocr.evaluation import metrics
from kerasocr.inference.backends import Network, Output
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.pipelines.crop import read_crop
from kerasocr.preprocess import Grey
from kerasocr.text import Unit, fold
from kerasocr.training.comparison import Comparison, count_errors

_MIN_CHARACTERS = 1500  # with fewer, the best weights are mostly luck
_WEIGHTS = (0.3, 0.45, 0.6, 0.75, 0.9)
_BONUSES = {"word": (0.5, 1.5, 2.5), "line": (2.5, 3.5, 4.5)}  # times the weight


def scores(recogniser: Recogniser, unit: Unit, crops: Sequence[Crop]) -> dict[str, float]:
    return _score(crops, [read_crop(recogniser, crop.image) for crop in crops], unit)


def errors(recogniser: Recogniser, unit: Unit, crops: Sequence[Crop]) -> list[int]:
    return _errors(crops, [read_crop(recogniser, crop.image) for crop in crops], unit)


def fit_confidence(bundle: Bundle, network: Network, crops: Sequence[Crop]) -> Bundle:
    """Fit only the confidence. Generated crops will do for this, but give no scores."""
    (readings,) = _read_with_each(bundle, network, [bundle.decoder], crops)
    return replace(_calibrated(bundle, crops, readings), scores={})


def fit_decoder(
    bundle: Bundle, network: Network, crops: Sequence[Crop], cautious: bool = False
) -> Bundle:
    """Fit the n-gram's weights and the confidence to real crops, and record the scores.

    With `cautious`, other weights are taken only if their gain is beyond chance.
    """
    unit, rivals = bundle.unit, [bundle.decoder]
    if bundle.ngram() is not None and sum(len(crop.text) for crop in crops) >= _MIN_CHARACTERS:
        rivals += [
            replace(bundle.decoder, lm_weight=weight, length_bonus=round(weight * bonus, 2))
            for weight in _WEIGHTS
            for bonus in _BONUSES[unit]
        ]
    trials = list(zip(rivals, _read_with_each(bundle, network, rivals, crops), strict=True))
    best, readings = min(trials, key=lambda trial: _score(crops, trial[1], unit)["ler"])
    gain = Comparison(_errors(crops, trials[0][1], unit), _errors(crops, readings, unit))
    if cautious and not gain.is_better:
        best, readings = trials[0]
    bundle = replace(bundle, decoder=best, scores=_score(crops, readings, unit))
    return _calibrated(bundle, crops, readings)


@dataclass(frozen=True)
class _Remembering:
    """A network that runs only once on each image."""

    network: Network
    outputs: dict[bytes, Output] = field(default_factory=dict)

    def __call__(self, image: Grey) -> Output:
        if (key := image.tobytes()) not in self.outputs:
            self.outputs[key] = self.network(image)
        return self.outputs[key]


def _read_with_each(
    bundle: Bundle, network: Network, settings: Sequence[DecoderSettings], crops: Sequence[Crop]
) -> list[Sequence[Reading]]:
    """Return the readings of all the crops under each of the settings."""
    shared, ngram, rows = _Remembering(network), bundle.ngram(), []
    readers = [Recogniser.of(replace(bundle, decoder=s), shared, ngram=ngram) for s in settings]
    for crop in crops:
        shared.outputs.clear()
        rows.append([read_crop(recogniser, crop.image) for recogniser in readers])
    return list(zip(*rows, strict=True))


def _calibrated(bundle: Bundle, crops: Sequence[Crop], readings: Sequence[Reading]) -> Bundle:
    pairs = zip(crops, readings, strict=True)
    right = [fold(c.text, bundle.unit) == fold(r.text, bundle.unit) for c, r in pairs]
    hypotheses = [reading.hypothesis for reading in readings if reading.hypothesis]
    return replace(bundle, calibration=calibration.fit(hypotheses, right, bundle.calibration))


def _errors(crops: Sequence[Crop], readings: Sequence[Reading], unit: Unit) -> list[int]:
    return [count_errors(c.text, r.text, unit) for c, r in zip(crops, readings, strict=True)]


def _score(crops: Sequence[Crop], readings: Sequence[Reading], unit: Unit) -> dict[str, float]:
    return metrics.score([(c.text, r.text) for c, r in zip(crops, readings, strict=True)], unit)
