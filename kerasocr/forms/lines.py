"""Cutting a field's writing into lines, and laying a line out as the recogniser expects it."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from kerasocr.forms.cells import Span
from kerasocr.forms.ink import Writing, grown, runs
from kerasocr.preprocess import Grey, turn_column
from kerasocr.results import Item

_WIDEST_GAP = 0.35  # line heights
_COLUMN = 2.0  # writing this many times higher than wide, in a narrow field, is a column


def marks(ink: Grey) -> np.ndarray:
    """The strokes of cleaned ink, without their pale edges."""
    return ink > int(0.3 * ink.max(initial=0))


def trimmed(ink: Grey) -> Grey:
    left, top, width, height = cv2.boundingRect(marks(ink).view(np.uint8))
    return ink[top : top + height, left : left + width]


def split_lines(
    writing: Writing, find: Callable[[Grey], list[Item]], may_be_column: bool
) -> list[Grey]:
    """Return the ink of each line, in reading order and running from left to right.

    The page detector is no good at one or two characters, so it is asked only about writing that
    is much higher than its strokes, and whose lines touch or slant.
    """
    ink = trimmed(writing.ink)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(grown(marks(ink).view(np.uint8), 1))
    if len(stats) > 5 and np.quantile(stats[1:, cv2.CC_STAT_HEIGHT], 0.9) < 0.55 * len(ink):
        if bands := _clear_bands(ink):
            return bands
        margin = len(ink) // 4
        lines = find(np.invert(np.pad(ink, margin)))
        outlines = [np.array(line.polygon) - margin for line in lines]
        if len(lines) > 1 and min(ink.shape) > 1.4 * max(map(_thickness, outlines)):
            owners = _nearest_line(labels, outlines)
            found = [(trimmed(ink * (owners == i)), line.vertical) for i, line in enumerate(lines)]
            return [turn_column(part) if column else part for part, column in found if part.size]
    return [turn_column(ink) if may_be_column and len(ink) > _COLUMN * ink.shape[1] else ink]


def _clear_bands(ink: Grey) -> list[Grey]:
    """The lines of some writing, if they are of one height and nearly empty rows part them."""
    counts = marks(ink).sum(1)
    bands = runs(counts > 0.1 * counts.mean())
    heights = bands[:, 1] - bands[:, 0]
    bands = bands[heights > 0.2 * heights.max()]
    alike = np.ptp(bands, axis=1).min() > 0.65 * heights.max()
    if len(bands) < 2 or not alike or ink.shape[1] < 2.5 * heights.max():
        return []
    parts = split_at(np.ascontiguousarray(ink.T), (bands[:-1, 1] + bands[1:, 0]) / 2)
    return [trimmed(np.ascontiguousarray(part.T)) for part in parts if part.size]


def _thickness(outline: np.ndarray) -> float:
    return float(np.linalg.norm(outline[0] - outline[-1]))


def _nearest_line(labels: np.ndarray, outlines: Sequence[np.ndarray]) -> np.ndarray:
    """For each pixel, the index of its line. A stroke is split only if it joins two lines."""
    distances = []
    for outline in outlines:
        middle = ((outline + outline[::-1]) / 2)[: len(outline) // 2].round().astype(np.int32)
        away = cv2.polylines(np.ones(labels.shape, np.uint8), [middle], False, 0)
        distances.append(cv2.distanceTransform(away, cv2.DIST_L2, 3))
    nearest = np.argmin(distances, axis=0)
    votes = np.zeros((labels.max() + 1, len(outlines)))
    np.add.at(votes, (labels, nearest), 1)
    whole = votes.max(1) > 0.75 * votes.sum(1)
    return np.where(whole[labels], votes.argmax(1)[labels], nearest)


def split_at(ink: Grey, edges: Sequence[float] | np.ndarray) -> list[Grey]:
    """Split ink at some columns, keeping each stroke whole unless it reaches far over an edge."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats((ink > 0).view(np.uint8))
    by_stroke = np.searchsorted(edges, centres[:, 0])
    rows, columns = np.nonzero(ink)
    strokes, by_column = labels[rows, columns], np.searchsorted(edges, columns)
    at_home = np.bincount(strokes, by_stroke[strokes] == by_column, count)
    whole = at_home > 0.72 * stats[:, cv2.CC_STAT_AREA]
    owners = np.zeros(ink.shape, np.int16)
    owners[rows, columns] = np.where(whole[strokes], by_stroke[strokes], by_column)
    parts = [ink * (owners == i) for i in range(len(edges) + 1)]
    return [part[:, slice(*_extent(part))] for part in parts]


def _extent(ink: Grey) -> Span:
    left, _, width, _ = cv2.boundingRect(ink)
    return left, left + width


def glyphs(line: Grey) -> list[Grey]:
    """Split a line wherever its strokes do not overlap much, as between most digits."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks(line).view(np.uint8))
    groups: list[list[int]] = []
    end = 0
    for label in 1 + np.argsort(stats[1:, cv2.CC_STAT_LEFT]):
        left, top, width, height, _ = stats[label]
        if max(width, height) < 0.07 * len(line):
            continue
        is_bar = top + height < 0.35 * len(line)  # such as that of a 5
        narrower = min(width, end - stats[groups[-1][0], 0]) if groups else 0
        if groups and end - left > (-0.15 * len(line) if is_bar else 0.4 * narrower):
            groups[-1].append(label)
        else:
            groups.append([label])
        end = max(end, left + width)
    members = (np.bincount(group, minlength=len(stats)).astype(np.uint8) for group in groups)
    parts = [line * grown(member.take(labels), 1) for member in members]
    return [part[:, slice(*_extent(part))] for part in parts]


def find_stops(line: Grey) -> tuple[list[Span], int]:
    """Return the columns of a line's plain commas and full stops, and how many it may have in all.

    They are small marks low in the line. A plain one stands clear of the strokes beside it.
    """
    mask = marks(line)
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    unit, plain, possible = len(line), [], 0
    for left, top, width, height, _ in stats[1:].tolist():
        if top > 0.4 * unit and 0.06 * unit < max(width, height) < 0.55 * unit:
            possible += 1
            clear = mask[: top - 1, left : left + width].any(0).mean() < 0.3
            placed = top > 0.55 * unit and top + height > 0.8 * unit and left > 0.3 * unit
            if clear and placed and max(width, height) > 0.1 * unit and width < 0.3 * unit:
                plain.append((left, left + width))
    return sorted(plain), possible


def side_by_side(parts: Sequence[Grey]) -> Grey:
    """Join parts of one height into a line, with even gaps."""
    if len(parts) == 1:
        return trimmed(parts[0])
    width = max(2, max(len(trimmed(part)) for part in parts) // 6)
    gap = np.zeros((len(parts[0]), width), np.uint8)
    return trimmed(np.hstack([each for part in parts for each in (part, gap)]))


def as_crop(line: Grey, room: float, margin: float = 0.125, stretch: float = 1.0) -> Grey:
    """Close up wide gaps, and give a line the margins of an ordinary crop, dark on light.

    `room` is the height of writing that the field has room for. `margin` is in line heights.
    """
    height = max(len(line), round(min(line.shape[1], room / 2)))  # 一 is as high as it is wide
    kept = np.ones(line.shape[1], bool)
    for start, end in runs(~marks(line).any(0)):
        kept[start + round(_WIDEST_GAP * height) : end] = False
    line = line[:, kept]
    line = cv2.resize(line, (max(1, round(stretch * line.shape[1])), len(line)))
    above = round((height - len(line)) / 2 + margin * height)
    beside = round(max(0.2 * height, (height - line.shape[1]) / 2 + margin * height))
    return np.invert(np.pad(line, [(above, above), (beside, beside)]))
