"""Reading a handwritten page: find its lines at the scale that suits them, and order them."""

from functools import partial

import numpy as np

from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import in_rows, join
from kerasocr.geometry.reading_order import is_column, reading_order
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.recogniser import evidence
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.orientation import Found

_GOOD_HEIGHTS, _BEST_HEIGHT = (15, 36), 24  # pixels of a line, as the detector sees it
_MAX_SCALE = 2.0
_CROP = Margins(above=0.18, below=0.18, beyond=0.6)  # a final stop often lies beyond the core
_OUTLINE = Margins(above=0.12, below=0.12, beyond=0.15)
_MIN_SCORE = 0.7
_MAX_GAP = 1.5  # heights between two pieces of one line


def read_page(context: ReadContext) -> Found:
    candidates = list(context.each(partial(_read_line, context), _rejoin(_find_lines(context))))
    order = reading_order([candidate.band for candidate in candidates])
    return Found([context.item(candidates[i], _OUTLINE, group) for group, i in enumerate(order)])


def _find_lines(context: ReadContext) -> list[Band]:
    def look(scale: float) -> list[Band]:
        maps = context.detector.predict(context.image, scale, context.map)
        return [_forwards(region.band) for region in maps.regions() if region.score > _MIN_SCORE]

    scale = min(1, context.page.first_side / max(context.image.shape))
    bands = look(scale)
    if not bands:  # the writing may be far larger or smaller than a page's
        return look(scale / 3) or (look(min(1, 3 * scale)) if scale < 1 else [])
    height = np.quantile(
        [b.height for b in bands], 0.5, weights=[b.length for b in bands], method="inverted_cdf"
    )
    if _GOOD_HEIGHTS[0] < height * scale < _GOOD_HEIGHTS[1]:
        return bands
    return look(min(_MAX_SCALE, _BEST_HEIGHT / float(height)))


def _forwards(band: Band) -> Band:
    """Lines run to the right, and columns down."""
    ahead = band.direction.imag if is_column(band) else band.direction.real
    return band if ahead > 0 else band.reversed()


def _rejoin(bands: list[Band]) -> list[Band]:
    rows = in_rows(bands, _MAX_GAP, 1.6, lambda i, j, step: abs(step.imag) < 0.4)
    return [join([bands[i] for i in row]) for row in rows]


def _read_line(context: ReadContext, band: Band) -> list[Candidate]:
    reading = context.read(band, _CROP, is_column(band))
    is_text = evidence(reading) > 0 and any(map(str.isalnum, reading.text))
    return [Candidate(band, reading)] if is_text or len(reading.text) > 4 else []
