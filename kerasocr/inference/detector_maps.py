"""A detector's output maps, and the bands of text that are fitted to them."""

import cmath
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.geometry.bands import Band, Points
from kerasocr.inference import channels

_MIN_CELLS = 3
_STRAY = 0.24  # heights; cells further from the centre line than this (rms) are of two words
_BENT = 0.07  # heights by which a curve must leave the straight line to be kept
_ALIKE = 0.75  # the distance, in axis and log height, within which cells are of one word


@dataclass(frozen=True)
class Detection:
    band: Band
    score: float  # the mean probability of its core
    direction_confidence: (
        float  # from 0 to 1: that it reads the way its band runs, not the other way
    )


class Patch(NamedTuple):
    """A rectangle that may hold text. Its lengths are in pixels of the original image."""

    left: float
    top: float
    right: float
    bottom: float
    height: float  # of the text
    score: float


@dataclass(frozen=True)
class DetectorMaps:
    values: np.ndarray  # (height, width, channels.COUNT), int8
    scale: float  # a true value is scale * (value - zero)
    zero: int
    pixel: float  # pixels of the original image to one cell
    progress: Iterable[int] = ()  # rows of `values` that are ready; once it ends, all are

    def regions(self, threshold: float = 0.0) -> Iterator[Detection]:
        """Yield a detection for each patch of core whose logit is above `threshold`."""
        for rows, columns in self._cores(self.zero + threshold / self.scale):
            places = (columns + 1j * rows + (0.5 + 0.5j)) * self.pixel
            yield from self._separate(places, self._true(rows, columns))

    def _cores(self, least: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the cells of each patch, as soon as the row below it has been computed."""
        top = seen = 0
        for ready in itertools.chain(self.progress, [len(self.values) + 1]):
            core = self.values[top:ready, :, channels.CORE] > least
            unfinished = max(top, ready - _MIN_CELLS)  # a speck may be the top of a patch
            for rows, columns in _components(core.view(np.uint8)):
                if (below := top + rows[-1] + 1) == ready:
                    unfinished = min(unfinished, top + rows[0])
                elif below >= seen:
                    yield top + rows, columns
            top, seen = unfinished, ready

    def link(self, start: complex, stop: complex) -> float:
        """The mean probability of a link between two points. Call it after `regions`."""
        places = start + (stop - start) * np.arange(0.1, 1, 0.2)
        return float(_sigmoid(self._at(places)[:, channels.LINK]).mean())

    def faint_patches(self, lowest: float, highest: float) -> list[Patch]:
        """The patches of core whose peak lies between two logits, without fitting bands to them."""
        core = self.values[..., channels.CORE] > self.zero + lowest / self.scale
        coarse = cv2.dilate(core.view(np.uint8), np.ones((2, 2), np.uint8), anchor=(0, 0))[::2, ::2]
        count, parts, boxes, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(coarse))
        rows, columns = np.divmod(np.flatnonzero(core), core.shape[1])  # faster than `nonzero`
        owners, cells = parts[rows // 2, columns // 2], self._true(rows, columns)
        peaks = np.full(count, -np.inf)
        np.maximum.at(peaks, owners, cells[:, channels.CORE])
        sizes = np.bincount(owners, minlength=count)
        log_heights = np.bincount(owners, cells[:, channels.HEIGHT], count) / np.maximum(sizes, 1)
        heights = channels.UNIT_HEIGHT * np.exp(log_heights / channels.REGRESSION_GAIN)
        corners = 2 * self.pixel * np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]])
        table = np.column_stack([corners, heights * self.pixel / channels.STRIDE, _sigmoid(peaks)])
        return [Patch(*row) for row in table[(sizes >= _MIN_CELLS) & (peaks < highest)].tolist()]

    def resolves(self, height: float) -> bool:
        """Whether text of this height, in pixels of the original image, is small enough to show."""
        return height * channels.STRIDE / self.pixel <= channels.MAX_HEIGHT

    def _at(self, places: Points) -> np.ndarray:
        rows = (places.imag / self.pixel).astype(int).clip(0, self.values.shape[0] - 1)
        columns = (places.real / self.pixel).astype(int).clip(0, self.values.shape[1] - 1)
        return self._true(rows, columns)

    def _true(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (self.values[rows, columns] - np.float64(self.zero)) * self.scale

    def _separate(self, places: Points, cells: np.ndarray) -> Iterator[Detection]:
        """Yield one detection, or several where words of different direction or size touch."""
        region, stray = self._fit(places, cells)
        if stray > _STRAY:
            traits = np.column_stack([cells[:, channels.AXIS], 2 * cells[:, channels.HEIGHT]])
            traits /= channels.REGRESSION_GAIN
            probes = traits[:: len(traits) // 24 + 1]
            near = np.linalg.norm(traits - probes[:, None], axis=2) < _ALIKE
            main = near[near.sum(1).argmax()]
            if _MIN_CELLS <= main.sum() < 0.9 * len(main):
                yield self._fit(places[main], cells[main])[0]
                yield from self._regroup(places[~main], cells[~main])
                return
        yield region

    def _regroup(self, places: Points, cells: np.ndarray) -> Iterator[Detection]:
        rows, columns = ((xy - xy.min()) / self.pixel + 0.5 for xy in (places.imag, places.real))
        index = np.zeros((int(rows.max()) + 1, int(columns.max()) + 1), int)
        index[rows.astype(int), columns.astype(int)] = np.arange(1, len(places) + 1)
        for part in _components((index > 0).view(np.uint8)):
            yield from self._separate(places[index[part] - 1], cells[index[part] - 1])

    def _fit(self, places: Points, cells: np.ndarray) -> tuple[Detection, float]:
        """The band through a core's cells, and how far they stray from it."""
        mean = (cells.sum(0) / (len(cells) * channels.REGRESSION_GAIN)).tolist()
        height = (
            channels.UNIT_HEIGHT * math.exp(mean[channels.HEIGHT]) * self.pixel / channels.STRIDE
        )
        heading = cmath.rect(1, cmath.phase(complex(*mean[channels.AXIS])) / 2)
        direction_confidence = (complex(*mean[channels.DIRECTION]) / heading).real
        heading *= math.copysign(1, direction_confidence)

        middle = complex(places.sum()) / len(places)
        local = (places - middle) / heading
        along, across = local.real, local.imag
        reach = self.pixel / 2 + channels.CORE_INSET * height
        start, stop = float(along.min()) - reach, float(along.max()) + reach
        centre, fitted = _centre_line(along, across, start, stop, height)
        band = Band(middle + heading * centre, height)
        score = float(_sigmoid(cells[:, channels.CORE]).sum()) / len(cells)
        error = across - fitted
        return Detection(band, score, min(1, abs(direction_confidence))), math.sqrt(
            error @ error / len(error)
        ) / height


def level_for(levels: Sequence[DetectorMaps], height: float) -> DetectorMaps:
    """Of maps from fine to coarse, the first that shows text of this height."""
    return next((maps for maps in levels if maps.resolves(height)), levels[-1])


def _centre_line(
    along: np.ndarray, across: np.ndarray, start: float, stop: float, height: float
) -> tuple[Points, np.ndarray | float]:
    """The simplest curve that follows the cells, and its place across at each of them."""
    ends, heights = np.array([start, stop]), (stop - start) / height
    if heights < 2.5:  # too short for its shape to tell more than the network's direction does
        return ends.astype(complex), 0.0
    slope = (along @ across) / (along @ along)
    if heights > 4:
        powers = np.vander(along / (stop - start), 3 if heights < 12 else 4)
        curve = np.linalg.solve(
            powers.T @ powers + 1e-9 * np.eye(powers.shape[1]), powers.T @ across
        )
        if np.abs((fitted := powers @ curve) - slope * along).max() > 2 * _BENT * height:
            places = np.linspace(start, stop, min(16, 3 + int(heights / 2)))
            return places.astype(complex) + 1j * np.polyval(curve, places / (stop - start)), fitted
    return ends.astype(complex) * (1 + 1j * slope), slope * along


def _components(mask: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and columns of each connected part. A label image would take four bytes a cell."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for i, contour in enumerate(contours):
        left, top, width, height = cv2.boundingRect(contour)
        if hierarchy[0, i, 3] >= 0 or width * height < _MIN_CELLS:  # a hole, or a speck
            continue
        inside = cv2.fillPoly(
            np.zeros((height, width), np.uint8), [contour], 1, offset=(-left, -top)
        )
        rows, columns = np.nonzero(inside & mask[top : top + height, left : left + width])
        yield rows + top, columns + left


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
