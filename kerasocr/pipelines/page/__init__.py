"""Reading a handwritten page.

The stages are: find the lines (`lines`), set the page upright (`upright`), take rules out of the
lines and part them into cells (`ink`, `cells`), read them, let recurring words settle doubts
(`recurring`), keep numbers apart (`numbers`), add the characters that stand alone (`lone`), and put
everything in reading order.
"""

from dataclasses import replace

from kerasocr.geometry.bands import Band
from kerasocr.geometry.reading_order import is_column, reading_order
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.recogniser import evidence
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.orientation import Found, turned, turned_back
from kerasocr.pipelines.page.cells import Cell, part_into_cells
from kerasocr.pipelines.page.ink import Ink
from kerasocr.pipelines.page.lines import find_lines
from kerasocr.pipelines.page.lone import with_lone_characters
from kerasocr.pipelines.page.numbers import with_numbers_apart
from kerasocr.pipelines.page.recurring import with_recurring_words
from kerasocr.pipelines.page.upright import find_turns


def read_page(context: ReadContext) -> Found:
    """The lines of a page in reading order, whichever way up it lies."""
    bands = find_lines(context)
    if turns := find_turns(context, bands):
        context = turned(context, turns)
        bands = find_lines(context)
    candidates = _read_upright(context, bands)
    order = reading_order([candidate.band for candidate in candidates])
    margins = Margins(*context.page.outline_margins)
    items = [context.item(candidates[i], margins, group) for group, i in enumerate(order)]
    return turned_back(items, context, turns)


def _read_upright(context: ReadContext, bands: list[Band]) -> list[Candidate]:
    ink = Ink.of(context.image, bands, context.page)
    image, cells = part_into_cells(context.image, ink, bands, context.page)
    context = replace(context, image=image)
    margins = Margins(*context.page.crop_margins[:2], beyond=0)

    def read(cell: Cell) -> Candidate:
        return Candidate(cell.band, context.read(cell.window, margins, is_column(cell.band)))

    lines = list(context.map(read, cells))
    if not context.fast:
        lines = with_recurring_words(context, lines)
    lines = [
        replace(line, reading=with_numbers_apart(line.reading, cell, context.page))
        for line, cell in zip(lines, cells, strict=True)
        if _is_text(context, line)
    ]
    return with_lone_characters(context, ink, lines)


def _is_text(context: ReadContext, line: Candidate) -> bool:
    text = line.reading.text
    is_long = len(text) >= context.page.min_unclear_characters
    return any(map(str.isalnum, text)) and (is_long or evidence(line.reading) > 0)
