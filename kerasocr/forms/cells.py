"""Printed frames and combs: finding their rules without a blank form, and finding their cells."""

from itertools import pairwise

import cv2
import numpy as np

from kerasocr.forms.ink import Patch, grown, runs
from kerasocr.preprocess import Grey

Span = tuple[int, int]  # the first column, and the one after the last

_RULE = 0.88  # the share of a field, or of its frame, that a printed rule spans
_CELL_WIDTHS = (0.3, 1.7)  # over the height of the frame


def find_rules(ink: Grey, box: tuple[slice, slice]) -> Grey:
    """Return a mask of the solid and dashed rules in and round a field."""
    height, width = ink[box].shape
    dark = (ink > np.maximum(20, grown(ink, 2) // 3)).view(np.uint8)
    level = _long(dark, min(_RULE * width, 3 * height))
    if width > 2.5 * height:  # the edges of dashed frames, and of boxes that stand apart
        step = max(4, height // 10)
        thin = dark & (1 - np.roll(dark, step, 0)) & (1 - np.roll(dark, -step, 0))
        thin[box[0].start + height // 4 : box[0].stop - height // 4] = 0
        level |= _long(thin, 0.75 * width, gap=0.3 * height)
    is_small = width < 1.5 * height  # then a line through its middle is a mark or a character
    level[box[0].start + height // 5 : box[0].stop - height // 5] &= not is_small
    rows = np.flatnonzero(level[:, box[1]].mean(1) > 0.5)
    top, bottom = _frame(rows, box[0])
    upright = _long(dark.T, min(_RULE * (bottom - top), 3 * width)).T
    if top in rows and bottom in rows:  # only a rule runs from the top of a frame to its bottom
        frame, span = slice(top, bottom + 1), bottom - top
        _, labels, stats, _ = cv2.connectedComponentsWithStats(dark[frame] & (1 - level[frame]))
        thin, short = stats[:, 2] < 0.15 * span, stats[:, 3] < 0.3 * span
        upright[frame] = 0
        for parts, gap in (dark[frame], 0), (thin[labels], 0.08), ((thin & short)[labels], 0.2):
            upright[frame] |= _long((parts | level[frame]).T, span, gap * span).T
    upright[:, box[1].start + width // 5 : box[1].stop - width // 5] &= not is_small
    return _without_gaps_between_cells((level | upright) & dark, upright, top, bottom)


def _long(mask: Grey, length: float, gap: float = 0) -> Grey:
    """The parts of a mask that run across for at least `length`, over gaps of up to `gap`."""
    wide = cv2.dilate(np.ascontiguousarray(mask), np.ones((3, 1), np.uint8))
    wide = cv2.morphologyEx(wide, cv2.MORPH_CLOSE, np.ones((1, round(gap) | 1), np.uint8))
    run = np.ones((1, max(1, round(length) - 1) | 1), np.uint8)
    return cv2.morphologyEx(
        wide, cv2.MORPH_OPEN, run, borderType=cv2.BORDER_CONSTANT, borderValue=0
    )


def _frame(rules: np.ndarray, rows: slice) -> Span:
    """The innermost ruled rows above and below a field's middle, or else the field's own edges."""
    quarter = (rows.stop - rows.start) // 4
    top = max(rules[rules < rows.start + quarter], default=rows.start)
    return int(top), int(min(rules[rules > rows.stop - quarter], default=rows.stop - 1))


def _without_gaps_between_cells(rules: Grey, upright: Grey, top: int, bottom: int) -> Grey:
    """Count the narrow space between two boxes as print, since it may hold a printed hyphen."""
    narrow = np.ones((1, round(0.25 * (bottom - top)) | 1), np.uint8)
    return rules | (cv2.morphologyEx(upright, cv2.MORPH_CLOSE, narrow) & (1 - upright))


def find_cells(patch: Patch, count: int | None = None) -> list[Span]:
    """Return the cells of a comb, or nothing for a plain field. `count` is the template's."""
    columns = patch.box[1]
    ruled = np.flatnonzero(grown(patch.print, 1)[:, columns].mean(1) > 0.6)
    top, bottom = _frame(ruled, patch.box[0])
    height = bottom - top
    inside = patch.print[top + 1 : bottom, columns]
    cells: list[Span] = []
    if height > 8:
        dashes = np.ones((height // 6 | 1, 1), np.uint8)
        walls = cv2.morphologyEx(grown(inside, 1), cv2.MORPH_CLOSE, dashes)
        teeth = walls[-max(3, height // 6) :].all(0)  # some combs have only short ticks
        spans = runs(~teeth & (walls.mean(0) < 0.8)) + columns.start
        cells = [(a, b) for a, b in spans.tolist() if b - a > _CELL_WIDTHS[0] * height]
    widths = np.array([b - a for a, b in cells] or [0])
    usual = np.median(widths)
    cells = [cell for cell in cells if cell[1] - cell[0] > 0.7 * usual]
    if count and len(cells) != count:
        edges = np.linspace(columns.start, columns.stop, count + 1).round().astype(int).tolist()
        return list(pairwise(edges))
    is_comb = len(cells) > 1 and widths.max() < min(1.4 * usual, _CELL_WIDTHS[1] * height)
    return cells if count or is_comb else []
