"""What map sheets and pages share: reading the text along a band of an image."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kerasocr.geometry.bands import Band
from kerasocr.geometry.rectify import Margins, straighten
from kerasocr.images.polarity import page_polarities
from kerasocr.inference.detector import Detector, MapFn
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.preprocess import Grey, resize
from kerasocr.results import Item

T = TypeVar("T")


@dataclass(frozen=True)
class Candidate:
    """Text and its place."""

    band: Band
    reading: Reading
    score: float = 1.0  # the detector's


@dataclass(frozen=True)
class ReadContext:
    image: Grey
    detector: Detector
    recogniser: Recogniser
    map: MapFn

    def read(self, band: Band, margins: Margins, vertical: bool = False) -> Reading:
        strip = straighten(self.image, band, margins, self.recogniser.config.height)
        return self.recogniser.read_along(strip, vertical)

    def read_together(self, bands: Iterable[Band], margins: Margins) -> Reading:
        height = self.recogniser.config.height
        strips = (straighten(self.image, band, margins, height) for band in bands)
        level = [
            resize(strip, max(1, strip.shape[1] * height // len(strip)), height) for strip in strips
        ]
        return self.recogniser.read_along(np.hstack(level))

    def each(
        self, function: Callable[[T], list[Candidate]], things: Iterable[T]
    ) -> Iterator[Candidate]:
        return (candidate for candidates in self.map(function, things) for candidate in candidates)

    def item(self, candidate: Candidate, margins: Margins, group: int) -> Item:
        height, width = self.image.shape
        outline = candidate.band.outline(margins.above, margins.below, margins.beyond)
        polygon = outline.clip(0, (width, height)).round(1).tolist()
        return candidate.reading.item(tuple(map(tuple, polygon)), group)


def read_scene(read: Callable[[Grey], list[Item]], image: Grey) -> list[Item]:
    """The same for a sheet or page, where the way that gives more right characters wins."""
    return max(
        map(read, page_polarities(image)),
        key=lambda items: sum(item.confidence * len(item.text) for item in items),
    )
