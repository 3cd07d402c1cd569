"""The stages of the page pipeline, each with fakes in place of the networks."""

from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from fakes import FakeDetector, band, draw

from kerasocr.config.page import PageSettings
from kerasocr.inference.recogniser import Reading
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.page.cells import part_into_cells
from kerasocr.pipelines.page.ink import Ink
from kerasocr.pipelines.page.lines import find_lines
from kerasocr.pipelines.page.lone import with_lone_characters
from kerasocr.pipelines.page.numbers import with_numbers_apart
from kerasocr.pipelines.page.recurring import with_recurring_words
from kerasocr.pipelines.page.upright import find_turns

PAGE = PageSettings()
LINE = band(40 + 100j, 360 + 100j, 24)


def reading(text, places=None, confidence=0.99):
    places = places or [(i + 0.5) / len(text) for i in range(len(text))]
    return Reading(text, confidence, (confidence,) * len(text), places, (), False, ())


def page_of_rings(*centres):
    """Rings stand for characters: they are curved, so no part of them is a rule."""
    image = np.full((200, 400), 240, np.uint8)
    for centre in centres:
        cv2.circle(image, centre if isinstance(centre, tuple) else (centre, 100), 9, 0, 2)
    return image


def cells_of(image, line=LINE):
    return part_into_cells(image, Ink.of(image, [line], PAGE), [line], PAGE)


@dataclass
class Constant:
    """A recogniser that reads the same text everywhere."""

    text: str
    confidence: float = 0.99
    config = SimpleNamespace(height=32)

    def read_along(self, strip, vertical=False):
        return reading(self.text, confidence=self.confidence)


@dataclass
class TopHeavy:
    """Reads a strip only if its dark half is at the top, as in the squares of `fakes.draw`."""

    text: str = "今日は晴れです"
    config = SimpleNamespace(height=32)

    def glance(self, strip):
        top, bottom = (half.sum() for half in np.array_split(strip < 128, 2))
        return reading(self.text if top > 3 * bottom else "")


def test_pieces_of_a_line_are_joined_unless_they_are_far_apart():
    image = draw((200, 600), ("abc", 20, 50, 20), ("def", 100, 50, 20), ("ghi", 300, 50, 20))
    lines = find_lines(ReadContext(image, FakeDetector(), None))
    assert sorted(line.length for line in lines) == pytest.approx([60, 140], abs=10)


def test_small_writing_is_searched_again_at_a_better_scale():
    detector = FakeDetector()
    find_lines(ReadContext(draw((200, 600), ("abcdef", 20, 50, 12)), detector, None))
    assert [scale for scale, _ in detector.searched] == pytest.approx([1, 2], abs=0.1)


@pytest.mark.parametrize("turns", [0, 2])
def test_the_way_up_is_the_one_that_reads(turns):
    image = np.rot90(draw((200, 400), *[("abcdefgh", 20, y, 20) for y in (50, 100)]), turns).copy()
    context = ReadContext(image, FakeDetector(), TopHeavy())
    assert find_turns(context, find_lines(context)) == turns


def test_a_row_of_equal_marks_does_not_turn_a_page():
    image = np.rot90(draw((200, 400), ("abcdefgh", 20, 50, 20)), 2).copy()
    context = ReadContext(image, FakeDetector(), TopHeavy("DDDDDDDD"))
    assert find_turns(context, find_lines(context)) == 0


def test_a_page_that_reads_no_way_is_not_turned():
    context = ReadContext(page_of_rings(), None, TopHeavy())
    assert find_turns(context, [band(100 + 20j, 100 + 180j)]) == 0


def test_a_rule_parts_a_line_and_is_painted_out():
    image = page_of_rings(60, 85, 160, 185)
    image[40:160, 130:132] = 0
    clean, (left, right) = cells_of(image)
    assert left.window.centre[-1].real <= 133
    assert right.window.centre[0].real >= 129
    assert (clean[88:112, 125:137] == 240).all()
    assert image[100, 130] == 0


def test_the_sides_of_a_small_box_are_painted_out():
    image = cv2.rectangle(page_of_rings(100), (84, 83), (116, 117), 0, 1)
    clean, _ = cells_of(image, band(88 + 100j, 112 + 100j, 24))
    assert (clean[90:110, [84, 116]] == 240).all()
    assert clean[100, 91] == 0


def test_a_one_that_stands_on_a_ruled_line_is_kept():
    image = page_of_rings(60, 160)
    image[88:113, 110:112] = image[112:114] = 0
    clean, cells = cells_of(image)
    assert len(cells) == 1
    assert (clean == image).all()


@pytest.mark.parametrize("height", [24, 34])  # the detector may take the boxes for the writing
def test_the_boxes_of_a_comb_stay_one_line(height):
    image = page_of_rings(*range(56, 360, 32))
    for left in range(40, 360, 32):
        cv2.rectangle(image, (left, 83), (left + 32, 117), 0, 1)
    clean, cells = cells_of(image, band(40 + 100j, 360 + 100j, height))
    assert len(cells) == 1
    assert (clean[100, 40:361:32] == 240).all()


@pytest.mark.parametrize(("text", "expected"), [("1234", "12 34"), ("12円分", "12円分")])
def test_a_wide_gap_parts_digits_only(text, expected):
    centres = [60, 82, 125, 147]
    _, (cell,) = cells_of(page_of_rings(*centres))
    places = [(x - cell.window.centre[0].real) / cell.window.length for x in centres]
    spaced = with_numbers_apart(reading(text, places), cell, PAGE)
    assert spaced.text == expected
    assert len(spaced.character_confidences) == len(spaced.places) == len(expected)


@pytest.mark.parametrize(("confidence", "expected"), [(0.1, "1 2"), (0.9, "1.2")])
def test_a_point_in_a_wide_gap_stays_only_if_the_network_saw_it(confidence, expected):
    _, (cell,) = cells_of(page_of_rings(60, 105))
    places = [(x - cell.window.centre[0].real) / cell.window.length for x in (60, 82, 105)]
    assert with_numbers_apart(reading("1.2", places, confidence), cell, PAGE).text == expected


@pytest.mark.parametrize(
    ("recogniser", "found"), [(Constant("7"), 1), (Constant("7", 0.2), 0), (Constant("○"), 0)]
)
def test_a_mark_outside_the_lines_is_kept_if_it_is_surely_a_character(recogniser, found):
    image = page_of_rings(60, 85, (200, 160))
    lines = [Candidate(LINE, reading("文字"))]
    context = ReadContext(image, None, recogniser)
    _, *lone = with_lone_characters(context, Ink.of(image, [LINE], PAGE), lines)
    assert [mark.band.middle for mark in lone] == pytest.approx([200 + 160j] * found, abs=2)


def test_a_punched_hole_is_not_a_character():
    image = cv2.circle(page_of_rings(60, 85), (200, 160), 10, 40, cv2.FILLED)
    context, lines = ReadContext(image, None, Constant("の")), [Candidate(LINE, reading("文字"))]
    assert with_lone_characters(context, Ink.of(image, [LINE], PAGE), lines) == lines


@pytest.mark.parametrize(("mark", "expected"), [("5", ["5", "5", "5"]), ("字", ["縦書き"])])
def test_a_stack_of_numbers_is_not_a_column(mark, expected):
    image, column = page_of_rings((100, 50), (100, 90), (100, 130)), band(100 + 35j, 100 + 145j, 24)
    lines = with_lone_characters(
        ReadContext(image, None, Constant(mark)),
        Ink.of(image, [column], PAGE),
        [Candidate(column, reading("縦書き"))],
    )
    assert [line.reading.text for line in lines] == expected


def test_only_the_words_of_other_lines_are_favoured():
    rivals = ["分散の", "分敗の", "12"]
    weigh = SimpleNamespace(reconsider=lambda _, favour: [favour(text) for text in rivals])
    lines = [Candidate(LINE, reading(text)) for text in ("分敗の", "分散は12")]
    first, _ = with_recurring_words(ReadContext(None, None, weigh), lines)
    assert first.reading == [PAGE.recurring_bonus, 0, 0]
