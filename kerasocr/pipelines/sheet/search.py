"""The first search of a map sheet: at the scale of its ordinary lettering, and as an overview."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kerasocr.geometry.bands import Band
from kerasocr.inference import channels
from kerasocr.inference.detector_maps import Detection, DetectorMaps
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet.words import read_detections

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels of the sheet

_SURVEY_SIDE, _SURVEY_TILES = 448, 3  # pixels, and tiles along each side of the sheet
_PLAIN_HEIGHT = 1.5 * channels.MIN_HEIGHT  # pixels; smaller text is often missed
_SURVEY_WORDS, _SURVEY_QUANTILE = 12, 0.1


@dataclass(frozen=True)
class Search:
    """One run of the detector, and what was read there. Without the detector, its scale is 0."""

    scale: float
    box: Box
    candidates: list[Candidate]


def search_sheet(context: ReadContext) -> tuple[list[Search], list[DetectorMaps]]:
    """Search the whole sheet at its ordinary scale, and as an overview. Also return the maps."""
    settings = context.sheet.search
    # The overview is too small to share out, so one thread makes it while the others search.
    overview = context.map(
        partial(_search, context.alone, settings.overview_heights), [settings.overview_scale]
    )
    found = [_search(context, settings.heights, _ordinary_scale(context)), *overview]
    return [search for search, _ in found], [maps for _, maps in found]


def _search(
    context: ReadContext, heights: tuple[float, float], scale: float
) -> tuple[Search, DetectorMaps]:
    maps = context.detector.predict(context.image, scale, context.map)
    detections = readable(maps.regions(), scale, heights, context.sheet.search.min_score)
    height, width = context.image.shape
    return Search(scale, (0, 0, width, height), read_detections(context, detections)), maps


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
            detection.band.height for detection in found if detection.score > settings.sure_score
        ]

    tiles = (image[y : y + _SURVEY_SIDE, x : x + _SURVEY_SIDE] for y in tops for x in lefts)
    sample = [height for found in context.map(heights, tiles) for height in found]
    if len(sample) < _SURVEY_WORDS:
        return 1.0
    least = settings.fast_survey_height if context.fast else settings.survey_height
    needed = least / float(np.quantile(sample, _SURVEY_QUANTILE))
    usable = (s for s in settings.second_scales if s >= max(needed, 2 * settings.overview_scale))
    return min([1.0, *usable])


def readable(
    found: Iterable[Detection], scale: float, heights: tuple[float, float], min_score: float
) -> Iterator[Detection]:
    """The detections that score enough, and whose heights as searched lie within `heights`."""
    lowest, highest = heights
    return (d for d in found if d.score > min_score and lowest <= d.band.height * scale <= highest)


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
        inside & (heights * scale > _PLAIN_HEIGHT) & (heights * scale < channels.MAX_HEIGHT)
        for scale, inside in seen.items()
    )
    return np.maximum(counts, 1).tolist()
