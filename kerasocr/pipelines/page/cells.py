"""Rules that cross a line of writing: they are painted out, and they part the line into cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.config.page import PageSettings
from kerasocr.geometry.bands import Band
from kerasocr.geometry.rectify import Margins, straighten
from kerasocr.pipelines.page.ink import Ink
from kerasocr.preprocess import Grey

_ROWS = 20  # per line height, in a strip that is three lines high and has the line in its middle
_CORE = slice(23, 37)  # the rows of the line, clear of any rule above or below it
_REACH, _INSET = 0.3, 0.08  # heights outside and inside a line's edges where rules are painted out


class Wall(NamedTuple):
    """The columns of a profile that a rule covers."""

    start: int
    stop: int
    crossed: bool  # whether writing runs over it, as it does on squared paper


@dataclass(frozen=True)
class Cell:
    """A line, or the part of one between two walls."""

    band: Band
    window: Band  # the band with the paper at its ends, as it is read
    written: np.ndarray  # for evenly spaced places along the window, whether there is writing
    walled: np.ndarray  # and whether a wall stood there

    def gap(self, start: float, stop: float) -> float:
        """The widest blank between two places along the window, in heights. A wall is infinite."""
        part = slice(*(max(0, round(place * len(self.written))) for place in (start, stop)))
        if self.walled[part].any():
            return math.inf
        return max((last - first for first, last in _runs(~self.written[part])), default=0) / _ROWS


def part_into_cells(
    image: Grey, ink: Ink, bands: Sequence[Band], page: PageSettings
) -> tuple[Grey, list[Cell]]:
    """The image without the boxes and tables round these lines, and the cells that hold writing."""
    areas: list[np.ndarray] = []
    cells: list[Cell] = []
    for band in bands:
        margin = page.crop_margins[2] * band.height
        window = band.part(-margin, band.length + margin)
        written, walls = _profile(ink, window, page)
        cells += _cells(band, window, written, walls, page)
        if clear := [wall for wall in walls if not wall.crossed]:
            stretches = (_stretch(window, w.start - 1, w.stop + 1, len(written)) for w in clear)
            areas += [stretch.outline(_REACH, _REACH) for stretch in stretches]
            # The rules above and below go too, since what is left of them would look like strokes.
            areas += [window.outline(_REACH, _INSET - 1), window.outline(_INSET - 1, _REACH)]
    return _painted_out(image, ink, areas), cells


def _profile(ink: Ink, window: Band, page: PageSettings) -> tuple[np.ndarray, list[Wall]]:
    """Where along a line there are marks, and the walls among them."""
    marks, upright, combs = (
        _strip(mask, ink.scaled(window)) for mask in (ink.writing, ink.walls, ink.combs)
    )
    written = marks[_CORE].max(axis=0)
    walls = []
    for start, stop in _runs(upright[_CORE].max(axis=0)):
        rows = upright[:, start:stop].max(axis=1)
        is_long = any(
            first <= _CORE.start
            and last >= _CORE.stop
            and last - first > page.rules.min_wall * _ROWS
            for first, last in _runs(rows)
        )
        is_wall = is_long or combs[_CORE, start:stop].any()
        if is_wall and stop - start <= page.rules.max_thickness * _ROWS:
            left, right = marks[_CORE, max(0, start - 2) : start], marks[_CORE, stop : stop + 2]
            walls.append(Wall(start, stop, crossed=bool(left.any() and right.any())))
    return written, walls


def _strip(mask: Grey, band: Band) -> np.ndarray:
    strip = straighten(mask, band, Margins(above=1, below=1, beyond=0), 3 * _ROWS)
    step = len(strip) // (3 * _ROWS)
    return strip[::step, ::step] > 127


def _cells(
    band: Band, window: Band, written: np.ndarray, walls: list[Wall], page: PageSettings
) -> Iterator[Cell]:
    """Walls that stand close together are a comb or manuscript paper, whose text is one line."""
    count = len(written)
    walled = np.zeros(count, bool)
    edges = [0, *((wall.start + wall.stop) // 2 for wall in walls), count]
    cuts = []
    for wall, before, at, after in zip(walls, edges, edges[1:], edges[2:], strict=False):
        walled[at] = not wall.crossed
        is_outer = not (written[:at].any() and written[at:].any())
        if walled[at] and (is_outer or max(at - before, after - at) > page.rules.min_cell * _ROWS):
            cuts.append(at)
    if not cuts:
        yield Cell(band, window, written, walled)
        return
    margin = round(page.crop_margins[2] * _ROWS)
    for start, stop in pairwise([0, *cuts, count]):
        if len(columns := start + np.flatnonzero(written[start:stop])):
            first, last = int(columns[0]), int(columns[-1]) + 1
            seen = slice(max(start, first - margin), min(stop, last + margin))
            yield Cell(
                _stretch(window, first, last, count),
                _stretch(window, seen.start, seen.stop, count),
                written[seen],
                walled[seen],
            )


def _painted_out(image: Grey, ink: Ink, areas: list[np.ndarray]) -> Grey:
    """The image with the colour of its paper on the combs and on the rules in these polygons."""
    if not areas and not ink.combs.any():
        return image
    inside = ink.combs.copy()
    for area in areas:  # one at a time, since a joint call leaves their overlaps empty
        cv2.fillPoly(inside, [(area * ink.scale).round().astype(np.int32)], 255)
    mask, paper = (
        cv2.resize(small, image.shape[::-1]) for small in (inside & ink.rules, ink.paper)
    )
    return cv2.copyTo(paper, mask, image.copy())


def _stretch(window: Band, start: int, stop: int, columns: int) -> Band:
    """The part of a window that these columns of its profile show."""
    return window.part(start / columns * window.length, stop / columns * window.length)


def _runs(flags: np.ndarray) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
