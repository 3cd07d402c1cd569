"""Finding the lines of a page, at the scale that suits them."""

from collections.abc import Sequence

import numpy as np

from kerasocr.config.page import PageSettings
from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import in_rows, join
from kerasocr.geometry.reading_order import is_column, main_heading
from kerasocr.pipelines.context import ReadContext


def find_lines(context: ReadContext) -> list[Band]:
    """Whole lines that run to the right, and columns that run down."""
    settings = context.page
    bands = _levelled([_forwards(band) for band in _search(context)], settings)
    rows = in_rows(
        bands,
        settings.max_gap,
        settings.max_height_ratio,
        lambda i, j, step: abs(step.imag) < settings.max_step,
    )
    return [join([bands[i] for i in row]) for row in rows]


def usual_height(bands: Sequence[Band]) -> float:
    """The median height of the writing, in pixels."""
    heights, lengths = [band.height for band in bands], [band.length for band in bands]
    return float(np.quantile(heights, 0.5, weights=lengths, method="inverted_cdf"))


def _search(context: ReadContext) -> list[Band]:
    settings = context.page

    def look(scale: float) -> list[Band]:
        regions = context.detector.predict(context.image, scale, context.map).regions()
        return [region.band for region in regions if region.score > settings.min_score]

    scale, step = min(1, settings.first_side / max(context.image.shape)), settings.retry_scale
    bands = look(scale)
    if not bands:  # the writing may be far larger or smaller than a page's
        return look(scale / step) or (look(min(1, step * scale)) if scale < 1 else [])
    height, (lowest, highest) = usual_height(bands), settings.good_heights
    if lowest < height * scale < highest:
        return bands
    return look(min(settings.max_scale, settings.best_height / height)) or bands


def _forwards(band: Band) -> Band:
    ahead = band.direction.imag if is_column(band) else band.direction.real
    return band if ahead > 0 else band.reversed()


def _levelled(bands: list[Band], settings: PageSettings) -> list[Band]:
    """One character has no direction of its own, so it takes that of the longer lines."""
    is_short = [band.length < settings.min_directed_length * band.height for band in bands]
    heading = main_heading([band for band, short in zip(bands, is_short, strict=True) if not short])
    return [
        Band(band.middle + heading * band.length * np.array([-0.5, 0.5]), band.height)
        if short
        else band
        for band, short in zip(bands, is_short, strict=True)
    ]
