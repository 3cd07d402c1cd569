"""Rules that cross a line of writing: they are painted out, and they part the line into cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.config.page import PageSettings
from kerasocr.geometry.bands import Band, Points, to_xy
from kerasocr.geometry.rectify import Margins, straighten
from kerasocr.inference.recogniser import Reading
from kerasocr.pipelines.page.ink import Ink
from kerasocr.preprocess import Grey

_ROWS = 20  # per line height, in a strip that is three lines high and has the line in its middle
_CORE = slice(23, 37)  # the rows of the line, clear of any rule above or below it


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


def part_into_cells(
    image: Grey, ink: Ink, bands: Sequence[Band], page: PageSettings
) -> tuple[Grey, list[Cell]]:
    """The image without the walls that cross these lines, and the cells that hold writing."""
    clean, cells = image, []
    for band in bands:
        margin = page.crop_margins[2] * band.height
        window = band.part(-margin, band.length + margin)
        written, walls = _profile(ink, window, page)
        if clear := [wall for wall in walls if not wall.crossed]:
            clean = image.copy() if clean is image else clean
        for wall in clear:
            _paint_out(clean, _stretch(window, wall.start, wall.stop, len(written)))
        cells += _cells(band, window, written, walls, page)
    return clean, cells


def _profile(ink: Ink, window: Band, page: PageSettings) -> tuple[np.ndarray, list[Wall]]:
    """Where along a line there are marks, and the walls among them."""
    marks, upright = (_strip(mask, ink.scaled(window)) for mask in (ink.writing, ink.walls))
    written = marks[_CORE].any(axis=0)
    walls = []
    for start, stop in _runs(upright[_CORE].any(axis=0)):
        rows = upright[:, start:stop].any(axis=1)
        is_long = any(
            first <= _CORE.start
            and last >= _CORE.stop
            and last - first > page.rules.min_wall * _ROWS
            for first, last in _runs(rows)
        )
        if is_long and stop - start <= page.rules.max_thickness * _ROWS:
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


def with_numbers_apart(reading: Reading, cell: Cell, page: PageSettings) -> Reading:
    """Put a space between two digits that a wall or a wide gap parts."""
    columns = [round(place * len(cell.written)) for place in reading.places]
    between = [slice(max(0, a), max(0, b)) for a, b in pairwise(columns)]
    gaps = [
        max((b - a for a, b in _runs(~cell.written[part])), default=0) / _ROWS for part in between
    ]
    least, most = page.number_gaps
    for i in reversed(range(len(gaps))):
        if reading.text[i : i + 2].isdecimal():
            usual = np.median(gaps[:i] + gaps[i + 1 :] or [0])
            if cell.walled[between[i]].any() or gaps[i] > np.clip(
                page.number_gap_ratio * usual, least, most
            ):
                reading = _with_space(reading, i + 1)
    return reading


def _with_space(reading: Reading, at: int) -> Reading:
    text, confidences, places = reading.text, reading.character_confidences, reading.places
    alternatives = tuple(
        replace(other, text=f"{other.text[:at]} {other.text[at:]}")
        if len(other.text) == len(text)
        else other
        for other in reading.alternatives
    )
    return replace(
        reading,
        text=f"{text[:at]} {text[at:]}",
        character_confidences=(*confidences[:at], 1.0, *confidences[at:]),
        places=(*places[:at], (places[at - 1] + places[at]) / 2, *places[at:]),
        alternatives=alternatives,
    )


def _paint_out(image: Grey, wall: Band) -> None:
    """Cover a wall with the lighter of its two sides, which keeps the rules that it meets whole."""
    corners = wall.outline(above=0.5, below=0.5).round().astype(np.int32)
    left, top, width, height = cv2.boundingRect(corners)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners], 1, offset=(-left, -top))
    rows, columns = mask.nonzero()
    places, step = complex(left, top) + columns + 1j * rows, wall.direction * (wall.length + 1)

    def pixels(points: Points) -> tuple[np.ndarray, np.ndarray]:
        x, y = to_xy(points).round().astype(int).clip(0, np.array(image.shape[::-1]) - 1).T
        return y, x

    image[pixels(places)] = np.maximum(image[pixels(places - step)], image[pixels(places + step)])


def _stretch(window: Band, start: int, stop: int, columns: int) -> Band:
    """The part of a window that these columns of its profile show."""
    return window.part(start / columns * window.length, stop / columns * window.length)


def _runs(flags: np.ndarray) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
