"""Reading crops: prepare them, run the network, decode."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from kerasocr.bundle import Bundle
from kerasocr.config import RecogniserConfig
from kerasocr.config.page import LookSettings
from kerasocr.decoding import Calibration, Decoder, Hypothesis
from kerasocr.decoding.lattice import best_path
from kerasocr.errors import InputError
from kerasocr.inference.backends import Network, Output
from kerasocr.inference.draft import Draft, Favour
from kerasocr.inference.second_look import SecondLook
from kerasocr.inference.views import Line, View, without_padding
from kerasocr.preprocess import Grey, prepare, turn_column
from kerasocr.results import Alternative, Item, Point
from kerasocr.text import Alphabet
from kerasocr.utils.parallel import chunks_by_weight

MAX_ASPECT = 2000  # a crop's length over its height; several thousand characters

# Height over width. Between the two, a crop may be one tall character or a short column.
MAYBE_COLUMN, SURELY_COLUMN = 1.15, 3.5
_GROUP_COLUMNS = 2048  # pixels of input whose outputs are held at once
_SPACE_MARGIN = 2.2  # below the best logit of its frame, which is odds of 1 to 9


@dataclass(frozen=True)
class Reading:
    """The text of a crop, with its confidence and the place of each character."""

    text: str
    confidence: float
    character_confidences: Sequence[float]
    places: Sequence[float]  # of the characters, from 0 to 1 along the crop
    alternatives: tuple[Alternative, ...]
    vertical: bool
    possible_spaces: Sequence[float]  # places; the n-gram leaves out many that the network sees
    hypothesis: Hypothesis | None = None  # the scores from which the confidence was computed
    draft: Draft | None = field(default=None, repr=False)  # for `Recogniser.reconsider`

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
    """Reads crops of one word or line. Threads may share one.

    >>> import numpy as np
    >>> from kerasocr.inference.backends import open_network
    >>> bundle = Bundle.open("maps")
    >>> network = open_network(bundle.network("recogniser"), "recogniser")
    >>> Recogniser.of(bundle, network).read(np.full((30, 90), 255, np.uint8)).text
    ''
    """

    config: RecogniserConfig
    network: Network
    decoder: Decoder
    calibration: Calibration
    n_best: int = 1
    fast: bool = False  # whether to leave out the steps that trade speed for accuracy
    looks: LookSettings | None = None  # without them, a crop is read once, as it is

    @classmethod
    def of(
        cls, bundle: Bundle, network: Network, n_best: int = 1, fast: bool = False, **decoding: Any
    ) -> "Recogniser":
        """Use a bundle's alphabet, settings and calibration. `decoding` goes to `Decoder`."""
        if n_best < 1:
            raise InputError(f"n-best must be at least 1, not {n_best}")
        config = bundle.recogniser
        decoder = Decoder(Alphabet(config.alphabet), bundle.decoder, **decoding)
        looks = bundle.page.looks if bundle.unit == "line" and not config.width else None
        return cls(config, network, decoder, bundle.calibration, n_best, fast, looks)

    def read(self, crop: Grey) -> Reading:
        """Read a crop as it stands on the page, as a line or as a column."""
        return self.read_crops([crop])[0]

    def read_crops(self, crops: Sequence[Grey]) -> list[Reading]:
        """Do as `read` does for each crop, but faster."""
        ways = [self._ways(crop) for crop in crops]
        strips = [
            turn_column(crop) if vertical else crop
            for crop, own in zip(crops, ways, strict=True)
            for vertical in own
        ]
        readings = iter(self.read_strips(strips, list(chain.from_iterable(ways))))
        return [max(islice(readings, len(own)), key=evidence) for own in ways]

    def read_along(self, strip: Grey, vertical: bool = False) -> Reading:
        """Read a crop whose text runs from left to right."""
        return self.read_strips([strip], [vertical])[0]

    def read_strips(self, strips: Sequence[Grey], vertical: Sequence[bool] = ()) -> list[Reading]:
        """Do as `read_along` does for each strip, but faster.

        The network and the decoder drive each other out of the processor's cache, so each works
        on several strips in turn. These are sorted, as a new width makes the network reallocate.
        """
        frames, vertical = list(map(self._frame, strips)), vertical or [False] * len(strips)
        widths = [view.image.shape[1] for view, _ in frames]
        order = sorted(range(len(strips)), key=widths.__getitem__)
        readings = {}
        for group in chunks_by_weight(order, widths.__getitem__, _GROUP_COLUMNS):
            outputs = [self.network(frames[i][0].image) for i in group]
            for i, logits in zip(group, outputs, strict=True):
                readings[i] = self._decode(*frames[i], logits, vertical[i])
        return [readings[i] for i in range(len(strips))]

    def _ways(self, crop: Grey) -> list[bool]:
        """The ways in which a crop may run: False for a line, and True for a column."""
        if not self.config.columns:
            return [False]
        # Padding can make a column look square, and a narrow character is tall without it.
        shapes = [crop.shape, without_padding(crop).shape] if self._looks else [crop.shape]
        tallness = [height / width for height, width in shapes]
        possible = {False: min(tallness) < SURELY_COLUMN, True: max(tallness) > MAYBE_COLUMN}
        return [vertical for vertical in possible if possible[vertical]]

    def _frame(self, strip: Grey) -> tuple[View, Line | None]:
        """The first look at a strip, and the line from which any further looks are cut."""
        rows, columns = strip.shape
        if columns > MAX_ASPECT * rows:
            raise InputError(f"a crop may be at most {MAX_ASPECT} times as long as it is high")
        if looks := self._looks:
            line = Line.of(strip, self.config.height)
            return line.first_view(looks), line
        return View(prepare(strip, self.config), 0, 1), None

    def _decode(self, view: View, line: Line | None, logits: Output, vertical: bool) -> Reading:
        first, others = self.decoder.best(self.decoder.lattice(logits.values, logits.scale))
        draft = Draft(first, others, view.places(len(logits.values)))
        if line and self.looks and not self.decoder.greedy:
            draft = SecondLook(self.network, self.decoder, self.looks, line).check(draft, logits)
        spaces = [draft.places[frame] for frame in self._possible_spaces(logits)]
        return self._conclude(draft, vertical, spaces)

    def glance(self, strip: Grey) -> Reading:
        """The cheapest reading of a level strip: one look, decoded greedily."""
        view = View(prepare(strip, self.config), 0, 1)
        logits = self.network(view.image)
        lattice = self.decoder.lattice(logits.values, logits.scale)
        first = Hypothesis.aligned(lattice, best_path(lattice), posterior=0.0)
        return self._conclude(Draft(first, [], view.places(len(logits.values))), False, ())

    def reconsider(self, reading: Reading, favour: Favour) -> Reading:
        """The reading once its doubtful stretches are weighed again with outside knowledge."""
        if not reading.draft or not reading.draft.doubts:
            return reading
        return self._conclude(reading.draft, reading.vertical, reading.possible_spaces, favour)

    @property
    def _looks(self) -> LookSettings | None:
        return None if self.fast else self.looks

    def _conclude(
        self, draft: Draft, vertical: bool, spaces: Sequence[float], favour: Favour | None = None
    ) -> Reading:
        best, others = draft.settled(favour)
        confidence = self.calibration.confidence(best)
        # The other readings share what probability the best one leaves.
        share = (1 - confidence) / max(1 - best.posterior, 1e-6)
        alternatives = tuple(
            Alternative(text.strip(), min(confidence, posterior * share))
            for text, posterior in others[: self.n_best - 1]
        )
        kept = slice(len(best.text) - len(best.text.lstrip()), len(best.text.rstrip()))
        return Reading(
            best.text[kept],
            confidence,
            best.character_confidences[kept],
            [draft.places[frame] for frame in best.frames[kept]],
            alternatives,
            vertical,
            spaces,
            best,
            draft if draft.doubts else None,
        )

    def _possible_spaces(self, logits: Output) -> list[int]:
        if " " not in self.config.alphabet:
            return []
        values, space = logits.values, 1 + self.config.alphabet.index(" ")
        (frames,) = (values[:, space] + _SPACE_MARGIN / logits.scale > values.max(1)).nonzero()
        return frames.tolist()


def evidence(reading: Reading) -> float:
    """Ranks rival readings of one crop by how much each reads with confidence."""
    return sum(confidence - 0.5 for confidence in reading.character_confidences)
