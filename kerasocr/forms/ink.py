"""Telling what a person wrote in a field from its print, its neighbours' writing and dirt.

Images of ink run from 0 (paper) to 255 (black), and masks hold 0 and 1.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from kerasocr.preprocess import Grey

CLEAR = 64  # the darkness from which writing is not faint
_FAINTEST = 3  # the darkness of the faintest writing that is noticed on clean paper
_JPEG_BLOCK = 8  # pixels round print, within which compression leaves marks
_SPECK, _FAINT_SPECK = 0.14, 0.25  # line heights; a smaller mark is dirt, unless writing is near
_SHARED = 0.2  # a stroke with more than this share of its ink in a field may belong to it
_DOUBTFUL = 0.8  # the highest confidence where a mark may or may not be writing


def darkness(image: Grey, reach: int | None = None) -> Grey:
    """How much of the paper's light each pixel lacks. A blot wider than `reach` is a shadow."""
    size = [max(1, side // 4) for side in image.shape[::-1]]
    side = (reach or max(image.shape) // 25) // 4 | 1
    small = cv2.resize(cv2.blur(image, (4, 4)), size)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return np.invert(cv2.divide(image, cv2.resize(paper | 1, image.shape[::-1]), scale=255))


def printed(ink: Grey) -> tuple[Grey, Grey]:
    """Split a blank form's ink into a mask of its print, and the tints on which one can write."""
    tint = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    lines = cv2.subtract(ink, tint)
    mask = (lines > np.maximum(24, grown(lines, 2) // 3)) | (tint > 128)
    return mask.view(np.uint8), grown(tint, 2)


def handwritten_strokes(image: Grey, mask: Grey) -> np.ndarray:
    """Return the centres of the marks that are much larger than print, and mostly oblique."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    widths, heights = stats[:, 2], stats[:, 3]
    sizes, shapes = heights / max(mask.shape), widths / heights
    letters = (sizes > 0.007) & (sizes < 0.12) & (shapes > 0.3) & (shapes < 3)
    usual = np.quantile(heights[letters], 0.25) if letters.any() else 0
    found = []
    for label in np.flatnonzero(letters & (heights > 1.8 * usual)):
        left, top, width, height, _ = stats[label]
        window = slice(top, top + height), slice(left, left + width)
        ink = cv2.GaussianBlur(np.pad(~image[window] * (labels[window] == label), 3), (0, 0), 1)
        edges = cv2.Sobel(ink, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(ink, cv2.CV_32F, 0, 1)
        if np.average(np.cos(4 * np.angle(edges)), weights=np.abs(edges) + 1e-6) < 0.25:
            found.append(label)
    return centres[found]


def grown(mask: Grey, reach: int) -> Grey:
    return cv2.dilate(mask, np.ones((2 * reach + 1,) * 2, np.uint8))


def runs(flags: ArrayLike) -> np.ndarray:
    """Return the start and the end of each run of true values, with the shape (runs, 2)."""
    return np.flatnonzero(np.diff(np.asarray(flags, bool), prepend=False, append=False)).reshape(
        -1, 2
    )


@dataclass(frozen=True)
class Patch:
    """A field with a margin round it, upright."""

    ink: Grey
    print: Grey
    box: tuple[slice, slice]  # the rows and columns of the field itself
    line_height: float  # of the writing that the field has room for, in pixels
    slack: int  # the pixels by which print may lie off its mask

    @cached_property
    def covered(self) -> Grey:
        """The mask of where ink may be print."""
        return grown(self.print, self.slack)

    @cached_property
    def added(self) -> Grey:
        """The ink that is surely not print."""
        return self.ink * (1 - self.covered)

    def strokes(self, threshold: float) -> Grey:
        """The mask of the pen's strokes, made whole again where they cross print."""
        dark = (self.ink > threshold).view(np.uint8)
        free = dark & (1 - self.covered)
        # What only clings to the print is its own edge, thickened by a copier or a fax.
        clear = free > grown(self.covered, 1)
        if not clear.any():
            return np.zeros_like(free)
        count, labels = cv2.connectedComponents(free)
        free = (np.bincount(labels[clear], minlength=count) > 0).take(labels).view(np.uint8)
        beside = dark & grown(free, self.slack) & (1 - self.print)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * self.slack + 3,) * 2)
        rows, columns = np.ones((1, len(disc)), np.uint8), np.ones((len(disc), 1), np.uint8)
        for kernel in rows, columns, disc:
            beside |= dark & cv2.morphologyEx(beside, cv2.MORPH_CLOSE, kernel)
        return beside

    def faint_strokes(self) -> Grey:
        """The mask of marks that are too pale for `strokes`, but stand out from the grain."""
        clean = 1 - grown(self.covered | grown((self.added > CLEAR).view(np.uint8), 2), 1)
        if not clean[self.box].any():
            return np.zeros_like(clean)
        ink = (self.ink * clean).astype(np.float32)
        smooth = cv2.GaussianBlur(ink, (0, 0), max(1, self.line_height / 80))
        low, middle = np.quantile(smooth[clean > 0][::3], (0.16, 0.5))
        least = np.where(grown(self.covered, _JPEG_BLOCK), 2 * _FAINTEST, _FAINTEST)
        return (smooth > middle + np.maximum(least, 5 * (middle - low))).view(np.uint8) & clean


@dataclass(frozen=True)
class Writing:
    """What was written in a field. The images have the shape of its patch."""

    ink: Grey
    mask: Grey
    trust: float  # the highest confidence that a reading of it deserves


def find_writing(patch: Patch) -> Writing:
    """Return the writing that belongs to a field, including what runs over its edges."""
    darkest = int(cv2.blur(patch.added, (2, 2))[patch.box].max(initial=0))
    strokes = patch.strokes(max(0.6 * CLEAR, 0.3 * darkest))
    mask, largest, is_shared = _own_marks(patch, strokes, _SPECK)
    trust = 1.0
    if darkest < 1.5 * CLEAR or not mask.any():
        faint, *_ = _own_marks(patch, patch.faint_strokes() | mask, _FAINT_SPECK)
        if faint.any():
            mask, trust = faint, 1.0 if mask.any() else _DOUBTFUL  # it may show from the back
    if not mask.any():  # the larger the mark that was left out, the likelier that it was meant
        trust = max(_DOUBTFUL, 1 - 0.08 * (largest / (_SPECK * patch.line_height)) ** 4)
    halo = grown(mask, 1) & (mask | (1 - patch.covered))
    return Writing(patch.ink * halo, mask, min(trust, _DOUBTFUL) if is_shared else trust)


def _own_marks(patch: Patch, strokes: Grey, speck: float) -> tuple[Grey, float, bool]:
    """Return the strokes of this field without dirt, and the size of the largest mark in the field.

    The third value tells whether writing that was left to a neighbour lies well within this field.
    """
    if not strokes[patch.box].any():
        return np.zeros_like(strokes), 0.0, False
    count, labels = cv2.connectedComponents(strokes)
    unit, inked = patch.line_height, strokes > 0
    inside = np.bincount(labels[patch.box][inked[patch.box]], minlength=count)
    areas = np.bincount(labels[inked], minlength=count)
    own = inside > 0.5 * areas
    mask, is_shared = own.take(labels), False
    for label in np.flatnonzero(~own & (inside > 0)):  # it may have run into a neighbour's
        part = labels[patch.box] == label
        sides = cv2.boundingRect(part.view(np.uint8))[2:]
        if min(sides) > 0.4 * unit:
            mask[patch.box] |= part
        elif max(sides) > speck * unit and inside[label] > _SHARED * areas[label]:
            is_shared = True

    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    low, sizes = stats[1:, :2], stats[1:, 2:4].max(1, initial=0)
    high, large = low + stats[1:, 2:4], sizes > speck * unit
    remnant = np.array([_continues_print(patch, *box) for box in stats[1:, :4]], bool)
    large &= ~remnant
    if not large.any():
        return np.zeros_like(strokes), float(sizes.max(initial=0)), is_shared
    reach = np.array([0.35, 0.15]) * unit
    near = ((high > low[large].min(0) - reach) & (low < high[large].max(0) + reach)).all(1)
    kept = large | (near & ~remnant & (sizes > 0.04 * unit))
    return np.insert(kept, 0, False).take(labels).view(np.uint8), float(sizes.max()), is_shared


def _continues_print(patch: Patch, left: int, top: int, width: int, height: int) -> bool:
    """Whether a small mark is level with a printed letter of its size, and right beside it.

    A blank form that was rebuilt or retouched often lacks such parts of its captions.
    """
    if not 0.12 < height / patch.line_height < 0.25 or width > height:
        return False
    around = slice(max(0, top - height // 2), top + 3 * height // 2)
    beside = patch.print[around, max(0, left - height // 2) : left + width + height // 2]
    rows = beside.sum(1) > 0
    return bool(rows.sum() > 0.7 * height and not rows[0] and not rows[-1])
