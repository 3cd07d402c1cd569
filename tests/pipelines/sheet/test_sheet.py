import numpy as np
import pytest
from PIL import Image

from kerasocr import Reader


def sheet_of(size, *placed):
    sheet = Image.new("L", size, 235)
    for picture, at in placed:
        sheet.paste(picture, at)
    return sheet


@pytest.mark.parametrize("angle", [0, 35, 90, -60, -90, 180])
def test_map_words_are_read_at_any_angle(maps, letter, angle):
    sheet = sheet_of((400, 400), (letter("Wellington", angle=angle), (100, 100)))
    assert maps.read(sheet).text == "Wellington"


@pytest.mark.parametrize("size", [12, 40, 90, 280])  # the capitals are 0.7 of this
def test_map_words_are_read_at_any_size(maps, letter, size):
    word = letter("DAKOTA", size)
    sheet = sheet_of((word.width + 300, word.height + 300), (word, (150, 150)))
    assert maps.read(sheet).text == "DAKOTA"


def test_widely_spaced_capitals_are_one_word(maps, letter):
    letters = [(letter(c, 50), (60 + 190 * i, 100)) for i, c in enumerate("KANSAS")]
    assert maps.read(sheet_of((1200, 260), *letters)).text == "KANSAS"


def test_words_are_linked_into_labels(maps, letter):
    sheet = sheet_of(
        (600, 300), (letter("Lake Superior"), (40, 40)), (letter("Duluth"), (400, 200))
    )
    page = maps.read(sheet)
    assert [item.text for item in page.items] == ["Lake", "Superior", "Duluth"]
    assert page.text == "Lake Superior\nDuluth"


def test_seams_neither_lose_nor_repeat_words(maps, letter):
    places = [(20 + 97 * i, 30 + 55 * i) for i in range(27)]  # steps across every seam
    sheet = sheet_of((2800, 1560), *((letter("Hamilton"), at) for at in places))
    page = maps.read(sheet)
    assert [item.text for item in page.items] == ["Hamilton"] * len(places)
    assert np.allclose([item.polygon[0] for item in page.items], places, atol=8)
    assert Reader(threads=1).read(sheet) == page


def test_centred_lines_are_one_label_and_a_hyphenated_name_one_word(maps, letter):
    upper, lower = letter("Great"), letter("Harbour")
    lines = (upper, (200 - upper.width // 2, 40)), (lower, (200 - lower.width // 2, 76))
    sheet = sheet_of((600, 300), *lines, (letter("Saint-Hubert"), (330, 220)))
    assert maps.read(sheet).text == "Great Harbour\nSaint-Hubert"
