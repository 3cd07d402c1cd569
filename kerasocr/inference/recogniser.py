"""Reading one crop: prepare it, run the network, decode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from kerasocr.bundle import Bundle
from kerasocr.config import RecogniserConfig
from kerasocr.decoding import Calibration, Decoder
from kerasocr.errors import InputError
from kerasocr.inference.backends import Network, Output
from kerasocr.preprocess import Grey, prepare, turn_column
from kerasocr.results import Alternative, Item, Point
from kerasocr.text import Alphabet

MAX_ASPECT = 2000  # a crop's length over its height; several thousand characters

# Height over width. Between the two, a crop may be one tall character or a short column.
MAYBE_COLUMN, SURELY_COLUMN = 1.15, 3.5
_SPACE_MARGIN = 2.2  # below the best logit of its frame, which is odds of 1 to 9


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float
    character_confidences: Sequence[float]
    places: Sequence[float]  # of the characters, from 0 to 1 along the crop
    alternatives: tuple[Alternative, ...]
    vertical: bool
    possible_spaces: Sequence[float]  # places; the n-gram leaves out many that the network sees

    def with_confidence(self, confidence: float) -> "Reading":
        """The same reading with another confidence. Its alternatives share what that leaves."""
        share = (1 - confidence) / max(1 - self.confidence, 1e-6)
        alternatives = tuple(
            Alternative(other.text, min(confidence, other.confidence * share))
            for other in self.alternatives
        )
        return replace(self, confidence=confidence, alternatives=alternatives)

    def item(self, polygon: tuple[Point, ...], group: int = 0) -> Item:
        confidences = tuple(self.character_confidences)
        return Item(
            self.text,
            self.confidence,
            polygon,
            confidences,
            self.alternatives,
            group,
            self.vertical,
        )


@dataclass(frozen=True)
class Recogniser:
    config: RecogniserConfig
    network: Network
    decoder: Decoder
    calibration: Calibration
    n_best: int = 1
    fast: bool = False  # whether to leave out the steps that trade speed for accuracy

    @classmethod
    def of(
        cls, bundle: Bundle, network: Network, n_best: int = 1, fast: bool = False, **decoding: Any
    ) -> "Recogniser":
        """With the bundle's alphabet, settings and calibration. `decoding` goes to `Decoder`."""
        decoder = Decoder(Alphabet(bundle.recogniser.alphabet), bundle.decoder, **decoding)
        return cls(bundle.recogniser, network, decoder, bundle.calibration, n_best, fast)

    def read(self, crop: Grey) -> Reading:
        """Read a crop as it stands on the page, as a line or as a column."""
        tallness = crop.shape[0] / crop.shape[1] if self.config.columns else 0
        readings = []
        if tallness < SURELY_COLUMN:
            readings.append(self.read_along(crop))
        if tallness > MAYBE_COLUMN:
            readings.append(self.read_along(turn_column(crop), vertical=True))
        return max(readings, key=evidence)

    def read_along(self, strip: Grey, vertical: bool = False) -> Reading:
        """Read a crop whose text runs from left to right."""
        if strip.shape[1] > MAX_ASPECT * strip.shape[0]:
            raise InputError(f"a crop may be at most {MAX_ASPECT} times as long as it is high")
        logits = self.network(prepare(strip, self.config))
        best, *others = self.decoder.decode(logits.values, logits.scale, self.n_best)
        confidence = self.calibration.confidence(best)
        # The other readings share what probability the best one leaves.
        share = (1 - confidence) / max(1 - best.posterior, 1e-6)
        alternatives = tuple(
            Alternative(other.text.strip(), min(confidence, other.posterior * share))
            for other in others
        )
        kept = slice(len(best.text) - len(best.text.lstrip()), len(best.text.rstrip()))
        places = [(frame + 0.5) / len(logits.values) for frame in best.frames[kept]]
        return Reading(
            best.text[kept],
            confidence,
            best.character_confidences[kept],
            places,
            alternatives,
            vertical,
            self._possible_spaces(logits),
        )

    def _possible_spaces(self, logits: Output) -> list[float]:
        if " " not in self.config.alphabet:
            return []
        values, space = logits.values, 1 + self.config.alphabet.index(" ")
        (frames,) = (values[:, space] + _SPACE_MARGIN / logits.scale > values.max(1)).nonzero()
        return [(frame + 0.5) / len(values) for frame in frames.tolist()]


def evidence(reading: Reading) -> float:
    """Ranks rival readings of one crop by how much each reads with confidence."""
    return sum(confidence - 0.5 for confidence in reading.character_confidences)
