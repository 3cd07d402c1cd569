"""Searching again where the first search of a sheet left a doubt, for as long as that pays.

Each doubt asks for the scales that suit the height of its text. The doubts of one scale are
gathered into windows, and the most promising windows are searched first. A scale is given up
once it has stopped finding words, so a sheet without small lettering costs little more.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr.geometry.bands import to_xy
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.inference.detector_maps import Detection, DetectorMaps, Patch
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet.search import Box, Search, readable
from kerasocr.pipelines.sheet.words import read_detections
from kerasocr.utils.parallel import chunks_by_weight

_BLOCK = 640  # pixels as searched; a window holds the doubts of one block, which bounds its size
_CELL = 16  # pixels as searched; windows are aligned to these
_ROUND = 200_000  # pixels as searched, between two decisions whether to go on


class _Window(NamedTuple):
    scale: float
    box: Box
    pixels: float  # as searched
    promise: float  # the sum of its doubts' scores


def search_doubts(context: ReadContext, searches: list[Search], maps: DetectorMaps) -> list[Search]:
    """`searches` are those of the whole sheet, and `maps` belong to the first of them."""
    settings = context.sheet.search
    words = [word for search in searches for word in search.candidates]
    sure = [word for word in words if _is_sure(context, word)]
    unsure = [word for word in words if not _is_sure(context, word)]
    covered = {i for i, _ in _repeats(unsure, sure, settings.same_length, shorter_too=True)}
    doubts = [_patch(context, word) for i, word in enumerate(unsure) if i not in covered]
    tallest = settings.hint_height / searches[0].scale
    doubts += (hint for hint in maps.faint_patches(*settings.hint_logits) if hint.height < tallest)

    by_scale, scales = defaultdict(list), sorted(settings.second_scales)
    for doubt in doubts:
        for scale in {
            _nearest(scales, height / doubt.height) for height in settings.second_heights
        }:
            by_scale[scale].append(doubt)
    by_scale.pop(searches[0].scale, None)
    free = settings.free_pixels if searches[0].scale == 1 else settings.shrunk_free_pixels
    windows = {scale: _windows(context, by_scale[scale], scale) for scale in sorted(by_scale)}
    searched = _while_it_pays(context, windows, sure, free)
    return sorted(searched, key=lambda search: search.scale)


def _is_sure(context: ReadContext, word: Candidate) -> bool:
    settings, reading = context.sheet.search, word.reading
    confident = reading.confidence > settings.sure_confidence
    return bool(reading.text) and confident and word.score > settings.sure_score


def _repeats(
    found: Sequence[Candidate | Detection],
    known: list[Candidate],
    slack: float,
    shorter_too: bool = False,
) -> Iterator[tuple[int, int]]:
    """Each (i, j) for which found[i] has the band of known[j], or with the flag a part of it."""
    for i, j in overlapping_pairs([each.band for each in found], [word.band for word in known]):
        excess = (found[i].band.length - known[j].band.length) / known[j].band.height
        if excess < slack and (shorter_too or excess > -slack):
            yield i, j


def _patch(context: ReadContext, word: Candidate) -> Patch:
    weight = 1 if word.reading.text else context.sheet.search.unread_weight
    return Patch(*word.band.bounds(), word.band.height, weight * word.score)


def _nearest(scales: list[float], wanted: float) -> float:
    """Of sorted scales, the one that differs from `wanted` by the least factor."""
    above = min(bisect(scales, wanted), len(scales) - 1)
    lower, upper = scales[max(0, above - 1)], scales[above]
    return lower if wanted * wanted <= lower * upper else upper


def _windows(context: ReadContext, doubts: list[Patch], scale: float) -> list[_Window]:
    """Rectangles round the doubts, merged where they touch. The most promising come first."""
    cell, (height, width) = _CELL / scale, context.image.shape
    blocks = defaultdict(list)
    for doubt in doubts:
        blocks[doubt.top * scale // _BLOCK, doubt.left * scale // _BLOCK].append(doubt)
    windows = []
    for block in map(np.array, blocks.values()):
        margins = block[:, 4:5] * context.sheet.search.window_margin
        low, high = (block[:, :2] - margins) // cell, (block[:, 2:4] + margins) // cell + 1
        origin = low.min(0)
        boxes = (np.hstack([low, high]) - np.tile(origin, 2)).astype(int)
        mask = np.zeros((boxes[:, 3].max(), boxes[:, 2].max()), np.uint8)
        for left, top, right, bottom in boxes.tolist():
            mask[top:bottom, left:right] = 1
        _, parts, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
        promises = np.bincount(parts[boxes[:, 1], boxes[:, 0]], block[:, 5])
        for (x, y, columns, rows, _), promise in zip(stats[1:], promises[1:], strict=True):
            corners = (origin + np.array([(x, y), (x + columns, y + rows)])) * cell
            left, top, right, bottom = corners.clip(0, (width, height)).astype(int).ravel().tolist()
            if pixels := (right - left) * (bottom - top) * scale**2:
                windows.append(_Window(scale, (left, top, right, bottom), pixels, promise))
    return sorted(windows, key=lambda window: -window.promise / window.pixels)


def _while_it_pays(
    context: ReadContext, windows: dict[float, list[_Window]], sure: list[Candidate], free: float
) -> Iterator[Search]:
    """Search each scale until its allowance of pixels is spent. A newly sure word adds to that."""
    xs, ys = to_xy([word.band.middle for word in sure]).T
    allowances = dict.fromkeys(windows, free)
    rounds = {
        scale: chunks_by_weight(windows[scale], attrgetter("pixels"), _ROUND) for scale in windows
    }

    def search_window(window: _Window) -> tuple[Search, float]:
        left, top, right, bottom = window.box
        inside = np.flatnonzero((left < xs) & (xs < right) & (top < ys) & (ys < bottom))
        known = [sure[i] for i in inside]
        search, earned = _search_window(context.alone, window.scale, known, window.box)
        return search, earned - window.pixels

    while chosen := [w for s in windows if allowances[s] > 0 for w in next(rounds[s], ())]:
        for search, gain in context.map(search_window, chosen):
            allowances[search.scale] += gain
            yield search


def _search_window(
    context: ReadContext, scale: float, sure: list[Candidate], box: Box
) -> tuple[Search, float]:
    """The search, and the pixels that its new words earn, less the cost of reading them.

    Text that reaches an edge of the window is left out, since it may go on beyond it. A word that
    was sure already is not read again.
    """
    settings, (left, top, right, bottom) = context.sheet.search, box
    height, width = context.image.shape
    low = np.where([left > 0, top > 0], (left, top), -np.inf)
    high = np.where([right < width, bottom < height], (right, bottom), np.inf)
    maps = context.detector.predict(context.image[top:bottom, left:right], scale, map)
    found, detections = maps.regions(settings.second_core_logit), []
    for detection in readable(found, scale, settings.heights, settings.second_min_score):
        band = replace(detection.band, centre=detection.band.centre + complex(left, top))
        outline = band.outline(beyond=settings.edge_margin)
        if (outline > low).all() and (outline < high).all():
            detections.append(replace(detection, band=band))
    known = dict(_repeats(detections, sure, settings.same_length))
    unknown = (detection for i, detection in enumerate(detections) if i not in known)
    words = read_detections(context, unknown)
    earned = sum(_is_sure(context, word) for word in words) * settings.pixels_per_word
    earned -= len(words) * settings.pixels_per_reading
    return Search(scale, box, words + [sure[j] for j in known.values()]), earned
