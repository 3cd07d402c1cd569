import re
from dataclasses import replace

import numpy as np
import pytest

from kerasocr.data_gen.handwriting import form_text, printing
from kerasocr.data_gen.handwriting.forms import Entry, Run, choose_entry
from kerasocr.data_gen.handwriting.hand import Hand, write
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.styles import PAPER, FormStyle
from kerasocr.data_gen.handwriting.text import JapaneseText
from kerasocr.data_gen.rng import Rng


@pytest.fixture
def random():
    return Rng(np.random.default_rng(0))


@pytest.mark.parametrize("length", [1, 5, 12])
def test_an_entry_keeps_to_the_length_and_the_alphabet(random, length):
    alphabet = "0123456789年月あいう"
    source = JapaneseText([], alphabet)
    for _ in range(200):
        text = choose_entry(random, source, length).text
        assert 1 <= len(text) <= length
        assert set(text) <= set(alphabet)


def test_print_beside_handwriting_reads_as_its_label(random, handwriting):
    neat = HandwrittenLines(style=replace(PAPER, forms=FormStyle()))
    entry = Entry((Run("住所", printed=True), Run("東京都"), Run("在住", printed=True)))
    crops = [neat.render_entry(random, entry, FormStyle()) for _ in range(8)]
    assert {crop.text for crop in crops} == {"住所東京都在住"}
    assert sum(handwriting.read(crop.image, crop=True).text == crop.text for crop in crops) >= 6


def test_a_stamp_lands_between_its_corners():
    page = np.zeros((48, 100), np.uint8)
    printing.stamp(page, np.full((48, 96), 255, np.uint8), 20 + 10j, 68 + 34j)
    rows, columns = (page > 127).nonzero()
    box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert box == pytest.approx((20, 10, 68, 34), abs=1)


def test_each_character_stands_in_its_own_cell(lines, random):
    hand = replace(Hand.choose(random, PAPER.distortion), pitch=1.6)
    path = write(random, "1061", lines.database, hand, PAPER.distortion, vertical=False)
    assert np.allclose(np.diff(path.edges), path.edges[-1] / 4)
    inked = path.points.real[path.down > 0]
    assert set(np.digitize(inked, path.edges).tolist()) == {1, 2, 3, 4}
    assert np.abs(inked[:, None] - path.edges).min() > 0.02


def test_kanji_numerals_spell_every_month(random):
    dates = (re.fullmatch("(.{1,2})月.+日", form_text.kanji_number(random)) for _ in range(5000))
    months = {date[1] for date in dates if date}
    assert months == {*"一二三四五六七八九十", "十一", "十二", "一○", "一一", "一二"}
