"""Characters and short words that stand alone, which the detector misses or strings together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from kerasocr.config.page import LoneSettings
from kerasocr.geometry.bands import Band
from kerasocr.geometry.reading_order import is_column, main_heading
from kerasocr.geometry.rectify import Margins
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.page.ink import Ink
from kerasocr.preprocess import Grey

Box = tuple[slice, slice]  # rows and columns

_NOBODY = -1  # the owner of a mark that lies in no line


def with_lone_characters(
    context: ReadContext, ink: Ink, lines: Sequence[Candidate]
) -> list[Candidate]:
    """Add the marks that no line holds, if they read surely as letters or digits.

    The entries of a table that stand one above another look like a column to the detector. So on a
    page of level writing, the marks of each column are read too, and may take its place.
    """
    settings = context.page.lone
    vertical = _is_vertical_writing(lines, settings)
    columns = [line for line in lines if is_column(line.band) and not vertical]
    kept = [line for line in lines if vertical or not is_column(line.band)]
    heading = main_heading([line.band for line in kept])
    owners = _owners(context, ink, [*columns, *kept])
    margins = Margins(*[settings.margin] * 3)

    def read(box: Box) -> list[tuple[int, Candidate]]:
        owner = int(owners[box][ink.writing[box] > 0].max())
        band = _band(box, heading, ink.scale)
        if owner >= len(columns) or (
            owner == _NOBODY and not _may_be_text(box, band, ink, settings)
        ):
            return []
        return [(owner, Candidate(band, context.read(band, margins, vertical)))]

    marks = defaultdict(list)
    for found in context.map(read, _boxes(ink.writing, heading, ink.height, settings)):
        for owner, mark in found:
            marks[owner].append(mark)
    for owner, column in enumerate(columns):
        parts = [mark for mark in marks[owner] if any(map(str.isalnum, mark.reading.text))]
        level = sum(len(part.reading.text) > 1 or part.reading.text.isascii() for part in parts)
        kept += parts if level > settings.level_share * max(len(parts), 1) else [column]
    return kept + [
        mark
        for mark in marks[_NOBODY]
        if mark.reading.confidence > settings.min_confidence and mark.reading.text.isalnum()
    ]


def _is_vertical_writing(lines: Sequence[Candidate], settings: LoneSettings) -> bool:
    """Whether more Japanese is clearly read in columns than in lines."""
    lead = sum(
        (confidence - 0.5) * (1 if is_column(line.band) else -1)
        for line in lines
        for character, confidence in zip(
            line.reading.text, line.reading.character_confidences, strict=True
        )
        if not character.isascii() and confidence > 0.5
    )
    return lead > settings.vertical_lead


def _owners(context: ReadContext, ink: Ink, lines: Sequence[Candidate]) -> np.ndarray:
    """For each pixel, the index of the last of the lines that covers it."""
    owners = np.full(ink.writing.shape, _NOBODY, np.int32)
    for index, line in enumerate(lines):
        outline = ink.scaled(line.band).outline(*context.page.outline_margins)
        cv2.fillPoly(owners, [outline.round().astype(np.int32)], index)
    return owners


def _boxes(marks: Grey, heading: complex, height: float, settings: LoneSettings) -> Iterator[Box]:
    """The box round each group of marks that lie close together."""
    reach = [max(1, round(gap * height / 2)) for gap in settings.gaps]
    across, down = reach if abs(heading.real) > abs(heading.imag) else reach[::-1]
    grown = cv2.dilate(marks, np.ones((2 * down + 1, 2 * across + 1), np.uint8))
    for x, y, width, rows, _ in cv2.connectedComponentsWithStats(grown)[2][1:].tolist():
        left, top, width, rows = cv2.boundingRect(marks[y : y + rows, x : x + width])
        yield slice(y + top, y + top + rows), slice(x + left, x + left + width)


def _band(box: Box, heading: complex, scale: float) -> Band:
    """The band of the page that runs through a box of the masks."""
    height, length = (side.stop - side.start for side in box)
    middle = complex(box[1].start + length / 2, box[0].start + height / 2)
    if abs(heading.imag) > abs(heading.real):
        height, length = length, height
    return Band((middle + heading * length * np.array([-0.5, 0.5])) / scale, height / scale)


def _may_be_text(box: Box, band: Band, ink: Ink, settings: LoneSettings) -> bool:
    """Whether a mark has the size of a few characters, and is not the rim of a hole or a blot."""
    usual, (lowest, highest) = ink.height / ink.scale, settings.heights
    fits = lowest < band.height / usual < highest and band.length < settings.max_length * usual
    return fits and bool(np.ptp(ink.paper[box]) < settings.max_paper_range)
