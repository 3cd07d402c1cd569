"""What map sheets and pages share: reading the text along a band of an image."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, starmap
from typing import TypeVar

import numpy as np

from kerasocr.config.page import PageSettings
from kerasocr.config.sheet import SheetSettings
from kerasocr.geometry.bands import Band
from kerasocr.geometry.rectify import Margins, straighten
from kerasocr.inference.detector import Detector
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.preprocess import Grey, resize
from kerasocr.results import Item
from kerasocr.utils.parallel import MapFn, chunks

T = TypeVar("T")
R = TypeVar("R")
_WORDS_PER_TASK = 16  # a word is read in a millisecond, too little to hand to a thread by itself


@dataclass(frozen=True)
class Candidate:
    """A reading, and the band of the image that it was read from."""

    band: Band
    reading: Reading
    score: float = 1.0  # the detector's

    def with_confidence(self, confidence: float) -> "Candidate":
        return replace(self, reading=self.reading.with_confidence(confidence))


@dataclass(frozen=True)
class ReadContext:
    """An image, and the networks and settings with which it is read."""

    image: Grey
    detector: Detector
    recogniser: Recogniser
    map: MapFn = map
    sheet: SheetSettings = field(default_factory=SheetSettings)
    page: PageSettings = field(default_factory=PageSettings)

    @property
    def fast(self) -> bool:
        return self.recogniser.fast

    @property
    def alone(self) -> "ReadContext":
        """The context for work that is itself one thread's task, and cannot wait for others."""
        return replace(self, map=map)

    def read(self, band: Band, margins: Margins, vertical: bool = False) -> Reading:
        strip = straighten(self.image, band, margins, self.recogniser.config.height)
        return self.recogniser.read_along(strip, vertical)

    def read_all(self, bands: Iterable[Band], margins: Margins) -> Iterator[Reading]:
        """Do as `read` does for each band, but faster, and with the threads."""

        def run(task: list[Band]) -> list[Reading]:
            height = self.recogniser.config.height
            strips = [straighten(self.image, band, margins, height) for band in task]
            return self.recogniser.read_strips(strips)

        return chain.from_iterable(self.map(run, chunks(bands, _WORDS_PER_TASK)))

    def read_together(self, bands: Iterable[Band], margins: Margins) -> Reading:
        height = self.recogniser.config.height
        strips = (straighten(self.image, band, margins, height) for band in bands)
        level = [
            resize(strip, max(1, strip.shape[1] * height // len(strip)), height) for strip in strips
        ]
        return self.recogniser.read_along(np.hstack(level))

    def while_it_pays(
        self,
        try_all: Callable[[list[T]], Iterable[R]],
        things: Iterable[T],
        pays: Callable[[T, R], bool],
    ) -> Iterator[tuple[T, R]]:
        """Yield things with their results, until a whole round of them has gained nothing.

        The most promising things should come first.
        """
        for tried in chunks(things, self.sheet.search.round_words):
            results = list(zip(tried, try_all(tried), strict=True))
            yield from results
            if not any(starmap(pays, results)):
                return

    def item(self, candidate: Candidate, margins: Margins, group: int) -> Item:
        height, width = self.image.shape
        outline = candidate.band.outline(margins.above, margins.below, margins.beyond)
        polygon = outline.clip(0, (width, height)).round(1).tolist()
        return candidate.reading.item(tuple(map(tuple, polygon)), group)
