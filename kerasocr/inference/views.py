"""Framing a line by its ink, so that its reading does not depend on how the crop was cut."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.config.page import Look, LookSettings
from kerasocr.preprocess import MIN_CONTRAST, Grey, input_width, resize, stretch_contrast

FAINT = 0.2  # of the strongest edge; a weaker edge is the grain of the paper
MIN_EDGE = 24  # as the Sobel filter gives it, which is four times the step in grey level
FEW_CHARACTERS = 1.2  # heights; a line with fewer columns of edges is a character or two
VALLEY = 0.1  # of the fullest row; an emptier row parts the line from its neighbours
NEIGHBOUR = 0.2  # of all the ink; a neighbouring line that the crop cuts off holds less
OUTLIERS = 0.01  # of the ink, left out above and below so that one long tail does not count
MIN_HEIGHT = 0.3  # of the crop, so that a dash or a full stop is not blown up
END_MARGIN = 0.1  # heights of paper that are added at either end
PAPER, INK = 0.55, 0.99  # the quantiles of darkness that become white and black


class View(NamedTuple):
    """A network's input, and the places along the strip, from 0 to 1, of its two ends."""

    image: Grey
    start: float
    stop: float

    def places(self, frames: int) -> list[float]:
        """The place of the middle of each frame."""
        step = (self.stop - self.start) / frames
        return [self.start + step * (frame + 0.5) for frame in range(frames)]


@dataclass(frozen=True)
class Line:
    """A strip without its padding, and the rows that its writing fills. Units are pixels."""

    pixels: Grey
    offset: int  # the columns of padding that the strip had on the left
    length: int  # of the whole strip
    top: float
    bottom: float
    view_height: int

    @classmethod
    def of(cls, strip: Grey, view_height: int) -> "Line":
        rows, columns = _unpadded(strip)
        pixels = strip[rows, columns]
        scale = max(len(pixels), MIN_HEIGHT * len(strip)) / view_height
        height, width = (max(1, round(side / scale)) for side in pixels.shape)
        top, bottom = (
            row * len(pixels) / height for row in _ink_rows(resize(pixels, width, height))
        )
        lack = max(0, MIN_HEIGHT * len(strip) - (bottom - top)) / 2
        return cls(pixels, columns.start, strip.shape[1], top - lack, bottom + lack, view_height)

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def first_view(self, settings: LookSettings) -> View:
        """The whole line. It keeps the crop's own margins as far as they are moderate."""
        least, most = (margin * self.height for margin in settings.margins)
        above, below = (
            max(room, least) if room <= most else settings.trimmed * self.height
            for room in (self.top, len(self.pixels) - self.bottom)
        )
        return self._view(*self._ends(), self.top - above, self.bottom + below, 1)

    def view(self, look: Look, start: float, stop: float, context: float) -> View:
        """The stretch between two places, with `context` heights more on either side."""
        first, last = self._ends()
        left = max(first, start * self.length - self.offset - context * self.height)
        right = min(last, stop * self.length - self.offset + context * self.height)
        margin = look.margin * self.height
        return self._view(left, right, self.top - margin, self.bottom + margin, look.stretch)

    def _ends(self) -> tuple[float, float]:
        """A narrow character gets paper on both sides, so that it is not stretched to a square."""
        width = self.pixels.shape[1]
        margin = max(END_MARGIN * self.height, (self.height - width) / 2)
        return -margin, width + margin

    def _view(self, left: float, right: float, top: float, bottom: float, stretch: float) -> View:
        """Scale a box for the network. Where it reaches beyond the pixels, it shows clean paper."""
        shape = (
            self.view_height,
            input_width((bottom - top, (right - left) * stretch), self.view_height),
        )
        rows, into_rows = _overlap(top, bottom, len(self.pixels), shape[0])
        columns, into_columns = _overlap(left, right, self.pixels.shape[1], shape[1])
        image = np.ones(shape, np.uint8)
        inside = image[into_rows, into_columns]
        inside[:] = _ink(resize(self.pixels[rows, columns], *inside.shape[::-1]))
        return View(image, (left + self.offset) / self.length, (right + self.offset) / self.length)


def without_padding(image: Grey) -> Grey:
    """The part inside any border of repeated rows and columns, such as software adds."""
    return image[_unpadded(image)]


def _unpadded(image: Grey) -> tuple[slice, slice]:
    rows = _varying(image)
    return rows, _varying(image[rows].T)


def _varying(rows: Grey) -> slice:
    first, last = _repeats(rows), len(rows) - _repeats(rows[::-1])
    return slice(first, last) if first < last else slice(0, len(rows))


def _repeats(rows: Grey) -> int:
    """How many rows at the start only repeat the first. If that row shows anything, one stays."""
    if len(rows) < 2 or (rows[0] != rows[1]).any():
        return 0
    change = int((rows != rows[0]).any(axis=1).argmax())
    return change if np.ptp(rows[0]) == 0 else max(0, change - 1)


def _ink_rows(strip: Grey) -> tuple[int, int]:
    """The first row of a line and the row after its last, without rules and cut-off neighbours."""
    edges = _edges(strip, 1, 0)  # a level rule has none from left to right
    if edges.any(axis=0).sum() < FEW_CHARACTERS * len(strip):
        # Here every stroke counts, even a level one that stands apart, as in "ラ" and "う".
        (rows,) = (edges | _edges(strip, 0, 1)).any(axis=1).nonzero()
        return (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, len(strip))
    ink = edges.sum(axis=1)
    little, valley = NEIGHBOUR * ink.sum(), VALLEY * ink.max()
    for inward in (ink, ink[::-1]):
        outward = inward[: inward.cumsum().searchsorted(little)][::-1]
        if len(outward) and outward.min() <= valley:
            outward[outward.argmin() :] = 0
    top, last = (ink.cumsum() / ink.sum()).searchsorted([OUTLIERS, 1 - OUTLIERS]).tolist()
    return top, last + 1


def _edges(strip: Grey, dx: int, dy: int) -> np.ndarray:
    strength = np.abs(cv2.Sobel(strip, cv2.CV_16S, dx, dy))
    return strength > max(MIN_EDGE, FAINT * strength.max())


def _overlap(start: float, stop: float, side: int, scaled: int) -> tuple[slice, slice]:
    """The pixels of one side that lie in a range, and their place once that is `scaled` long."""
    first = min(max(0, round(start)), side - 1)
    last = max(min(side, round(stop)), first + 1)
    into, until = (round((edge - start) * scaled / (stop - start)) for edge in (first, last))
    into = min(max(0, into), scaled - 1)
    return slice(first, last), slice(into, max(until, into + 1))


def _ink(image: Grey) -> Grey:
    """Like `stretch_contrast`, but the paper's grain and dark specks do not set the range."""
    darkness = 255 - image
    shares = np.bincount(darkness.ravel(), minlength=256).cumsum() / darkness.size
    light, paper, ink, darkest = shares.searchsorted([1 - INK, PAPER, INK, 1]).tolist()
    if paper - light > 2 * (ink - paper):  # the writing may be light on dark
        return stretch_contrast(image)
    contrast = max(ink - paper, (darkest - paper) / 2, MIN_CONTRAST)  # ink may be under 1% of it
    return cv2.convertScaleAbs(cv2.subtract(darkness, paper), alpha=254 / contrast, beta=1)
