"""Finding the words on a map sheet, at scales that are chosen region by region.

The whole sheet is searched twice: as an overview, and at the scale of its ordinary lettering.
Wherever that leaves a doubt, a window is searched again at the scales that suit the text there.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.inference import channels
from kerasocr.inference.detector_maps import Detection, DetectorMaps
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet.words import read_detection

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels of the sheet

_BLOCK = 1024  # pixels as searched; a window holds the doubts of one block, which bounds memory
_CELL = 16  # pixels as searched; windows are aligned to these
_SURVEY_SIDE, _SURVEY_TILES = 448, 3  # pixels, and tiles along each side of the sheet
_SURVEY_WORDS, _SURVEY_QUANTILE = 12, 0.1


@dataclass(frozen=True)
class Search:
    """One run of the detector, and what was read there. Without the detector, its scale is 0."""

    scale: float
    box: Box
    candidates: list[Candidate]


def search_sheet(context: ReadContext) -> tuple[list[Search], list[DetectorMaps]]:
    """Search the whole sheet at its ordinary scale, and as an overview. Also return the maps."""
    settings, (height, width) = context.sheet.search, context.image.shape
    searches, levels = [], []
    for scale, heights in (
        (_ordinary_scale(context), settings.heights),
        (settings.overview_scale, settings.overview_heights),
    ):
        levels.append(maps := context.detector.predict(context.image, scale, context.map))
        detections = _readable(context, maps.regions(), scale, heights)
        candidates = list(context.each(partial(read_detection, context), detections))
        searches.append(Search(scale, (0, 0, width, height), candidates))
    return searches, levels


def search_doubts(context: ReadContext, searches: list[Search], maps: DetectorMaps) -> list[Search]:
    """Search again wherever a reading is doubtful, or `maps` hint at text that was not read."""
    settings = context.sheet.search
    sure: list[Band] = []
    doubts: list[Band] = []
    for candidate in (candidate for search in searches for candidate in search.candidates):
        confident = candidate.reading.confidence > settings.sure_confidence
        (sure if confident and candidate.score > settings.sure_score else doubts).append(
            candidate.band
        )
    tallest = settings.hint_height / searches[0].scale
    doubts += (
        hint.band for hint in maps.regions(settings.hint_logit) if hint.band.height < tallest
    )
    settled = {i for i, j in overlapping_pairs(doubts, sure) if _explains(sure[j], doubts[i])}

    wanted: dict[float, list[Band]] = defaultdict(list)
    for band in (band for i, band in enumerate(doubts) if i not in settled):
        for scale in {_scale_for(context, band, height) for height in settings.second_heights}:
            if scale != searches[0].scale:
                wanted[scale].append(band)
    windows = [
        (scale, box)
        for scale, bands in sorted(wanted.items())
        for box in _windows(context, bands, scale)
    ]
    return list(context.map(partial(_search_window, context), windows))


def _explains(sure: Band, doubt: Band) -> bool:
    return doubt.length < sure.length + sure.height


def _scale_for(context: ReadContext, band: Band, height: float) -> float:
    scales = context.sheet.search.second_scales
    return min(scales, key=lambda scale: abs(math.log(scale * band.height / height)))


def _ordinary_scale(context: ReadContext) -> float:
    """Full size, unless a sample of a large sheet shows that even its small lettering is large."""
    settings, image = context.sheet.search, context.image
    if image.size < settings.survey_pixels or min(image.shape) < _SURVEY_SIDE:
        return 1.0
    tops, lefts = (
        np.linspace(0, side - _SURVEY_SIDE, _SURVEY_TILES + 2, dtype=int)[1:-1]
        for side in image.shape
    )

    def heights(tile: np.ndarray) -> list[float]:
        found = context.detector.predict(tile, 1.0, map).regions()
        return [
            detection.band.height for detection in found if detection.score > settings.min_score
        ]

    tiles = (image[y : y + _SURVEY_SIDE, x : x + _SURVEY_SIDE] for y in tops for x in lefts)
    sample = [height for found in context.map(heights, tiles) for height in found]
    if len(sample) < _SURVEY_WORDS:
        return 1.0
    least = settings.fast_survey_height if context.fast else settings.survey_height
    needed = least / float(np.quantile(sample, _SURVEY_QUANTILE))
    usable = (s for s in settings.second_scales if s >= max(needed, 2 * settings.overview_scale))
    return min([1.0, *usable])


def _windows(context: ReadContext, bands: list[Band], scale: float) -> Iterator[Box]:
    """Rectangles that cover the bands and their margins, merged where they touch."""
    along, across = context.sheet.search.window_margin
    cell, (height, width) = _CELL / scale, context.image.shape
    blocks = defaultdict(list)
    for band in bands:
        outline = band.outline(across, across, along) / cell
        block = band.middle * scale / _BLOCK
        corners = np.floor(outline.min(0)), np.ceil(outline.max(0))
        blocks[block.imag // 1, block.real // 1].append(np.array(corners, int))
    for boxes in blocks.values():
        origin = np.min(boxes, axis=(0, 1))
        mask = np.zeros((np.max(boxes, axis=(0, 1)) - origin)[::-1], np.uint8)
        for (left, top), (right, bottom) in np.array(boxes) - origin:
            mask[top:bottom, left:right] = 1
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, columns, rows = cv2.boundingRect(contour)
            corners = (origin + np.array([(x, y), (x + columns, y + rows)])) * cell
            left, top, right, bottom = corners.clip(0, (width, height)).astype(int).ravel().tolist()
            if left < right and top < bottom:
                yield left, top, right, bottom


def _search_window(context: ReadContext, window: tuple[float, Box]) -> Search:
    """Text that reaches an edge of the window is left out, since it may go on beyond it."""
    scale, (left, top, right, bottom) = window
    height, width = context.image.shape
    low = np.where([left > 0, top > 0], (left, top), -np.inf)
    high = np.where([right < width, bottom < height], (right, bottom), np.inf)
    found = context.detector.predict(context.image[top:bottom, left:right], scale, map).regions(
        context.sheet.search.core_logit
    )
    candidates = []
    for detection in _readable(context, found, scale, context.sheet.search.heights):
        band = replace(detection.band, centre=detection.band.centre + complex(left, top))
        outline = band.outline(beyond=0.5)
        if (outline > low).all() and (outline < high).all():
            candidates += read_detection(context, replace(detection, band=band))
    return Search(scale, window[1], candidates)


def _readable(
    context: ReadContext, found: Iterable[Detection], scale: float, heights: tuple[float, float]
) -> Iterator[Detection]:
    least = context.sheet.search.min_score
    return (
        d for d in found if d.score > least and heights[0] <= d.band.height * scale <= heights[1]
    )


def count_searches(searches: list[Search], bands: list[Band]) -> list[int]:
    """For each band, the number of scales at which the detector could have found it."""
    middles = np.array([band.middle for band in bands], complex)
    heights = np.array([band.height for band in bands])
    order = np.argsort(middles.imag)
    rows, columns = middles.imag[order], middles.real[order]
    seen: dict[float, np.ndarray] = defaultdict(lambda: np.zeros(len(bands), bool))
    for search in searches:
        left, top, right, bottom = search.box
        span = slice(*np.searchsorted(rows, (top, bottom)))
        seen[search.scale][order[span][(left <= columns[span]) & (columns[span] <= right)]] = True
    counts = sum(
        inside
        & (heights * scale > 1.5 * channels.MIN_HEIGHT)
        & (heights * scale < channels.MAX_HEIGHT)
        for scale, inside in seen.items()
    )
    return np.maximum(counts, 1).tolist()
