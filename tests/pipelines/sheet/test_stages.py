"""Each stage of the sheet pipeline, with fake networks."""

from dataclasses import replace

import numpy as np
import pytest
from fakes import FakeDetector, FakeRecogniser, band, draw

from kerasocr import Page
from kerasocr.config.sheet import LinkSettings, SearchSettings, SheetSettings
from kerasocr.gazetteer import Gazetteer
from kerasocr.inference.recogniser import Reading
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet import read_sheet
from kerasocr.pipelines.sheet.link import Word, link_words
from kerasocr.pipelines.sheet.search import Search
from kerasocr.pipelines.sheet.vote import elect, propose
from kerasocr.pipelines.sheet.words import word_breaks

SHAPE = 400, 900


def read(image, detector=None, gazetteer=None, sheet=None, **recogniser):
    context = ReadContext(image, detector or FakeDetector(), FakeRecogniser(**recogniser))
    return read_sheet(replace(context, sheet=sheet or SheetSettings()), gazetteer)


def text(*args, **options):
    return Page("", 1, 1, tuple(read(*args, **options).items)).text


def reading(text, confidence=0.9, spaces=()):
    places = [(i + 0.5) / len(text) for i in range(len(text))]
    return Reading(text, confidence, (confidence,) * len(text), places, (), False, spaces)


def test_large_lettering_is_found_in_the_overview_and_nothing_twice():
    image = draw(SHAPE, ("Ohio", 40, 40, 120), ("Dayton", 40, 220, 48), ("Xenia", 40, 340, 16))
    assert text(image) == "Ohio\nDayton\nXenia"


def test_small_lettering_is_sought_again_only_where_there_is_a_doubt():
    image = draw(SHAPE, ("Neuve", 100, 100, 10), ("Bac", 115, 115, 6), ("Far", 800, 350, 6))
    detector = FakeDetector()
    assert text(image, detector, confidence=0.8).split() == ["Neuve", "Bac"]
    assert sum(pixels for _, pixels in detector.searched[2:]) < 0.2 * image.size
    assert text(image, fast=True) == "Neuve"


def test_sure_words_are_not_sought_again():
    detector = FakeDetector()
    assert text(draw(SHAPE, ("Neuve", 100, 100, 10)), detector) == "Neuve"
    assert [scale for scale, _ in detector.searched] == [1, 0.25]


@pytest.mark.parametrize(("height", "shrunk"), [(12, False), (30, True)])
def test_a_large_sheet_is_searched_at_the_scale_of_its_lettering(height, shrunk):
    words = [("Kent", x, y, height) for x in range(20, 800, 300) for y in range(20, 800, 150)]
    sheet, detector = SheetSettings(), FakeDetector()
    sheet = replace(sheet, search=replace(sheet.search, survey_pixels=0))
    assert len(read(draw((900, 900), *words), detector, sheet=sheet).items) == len(words)
    assert next(s < 1 for s, pixels in detector.searched if pixels == 900 * 900) == shrunk


def test_a_clipped_first_letter_is_found_again():
    image, detector = draw(SHAPE, ("CLINTON", 100, 100, 20)), FakeDetector(clip=1)
    assert text(image, detector, fast=True) == "LINTON"
    assert text(image, detector) == "CLINTON"


def test_a_word_does_not_take_its_neighbours_letter():
    assert text(draw(SHAPE, ("CASA", 100, 100, 20), ("REAL", 186, 100, 20))) == "CASA REAL"


def test_one_word_upside_down_is_read_without_turning_the_sheet():
    image = draw(SHAPE, ("Albany", 40, 40, 20), ("Troy", 40, 140, 20))
    image[200:] = np.rot90(draw((200, 900), ("Hudson", 40, 40, 20)), 2)
    found = read(image)
    assert ([item.text for item in found.items], found.turns) == (["Albany", "Troy", "Hudson"], 0)


def test_reading_the_other_way_starts_with_the_least_read_word_and_stops_when_it_gains_nothing():
    image = draw(SHAPE, *(("Troy", 40, top, 12) for top in range(10, 190, 30)))
    image[200:] = np.rot90(draw((200, 900), ("Schenectady", 40, 40, 12)), 2)
    image[40:52, 400:448] = image[100:112, 400:448] = image[160:172, 400:448] = 200  # blots
    turned = []

    class Recogniser(FakeRecogniser):
        def read_strips(self, strips):
            turned.append(len(strips))
            return super().read_strips(strips)

    sheet = SheetSettings(search=SearchSettings(round_words=1, overview_heights=(99, 99)))
    context = ReadContext(image, FakeDetector(), Recogniser(fast=True), sheet=sheet)
    assert "Schenectady" in [item.text for item in read_sheet(context).items]
    assert turned == [10, 1, 1]  # all to the right, then the word, and then one of the three blots


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_sheet_is_reported_and_its_outlines_stay_on_its_words(turns):
    image = draw(SHAPE, ("Albany", 40, 40, 20), ("Troy", 40, 140, 20), ("Hudson", 400, 300, 20))
    turned = np.ascontiguousarray(np.rot90(image, -turns))
    found = read(turned)
    assert ([item.text for item in found.items], found.turns) == (
        ["Albany", "Troy", "Hudson"],
        turns,
    )
    for item in found.items:
        x, y = np.mean(item.polygon, axis=0).astype(int)
        assert turned[y, x] < 255


def test_spaced_letters_are_merged_and_a_wide_gap_parts_two_words():
    assert text(draw(SHAPE, ("N  E  W        Y  O  R  K", 20, 100, 20))).split() == ["NEW", "YORK"]


def test_words_that_were_found_as_one_are_parted():
    assert text(draw(SHAPE, ("LakeCity", 100, 100, 20))) == "Lake City"


@pytest.mark.parametrize(
    "name", ["MacLeod", "McKay", "FitzGerald", "d'Entrecasteaux", "O'Neill", "DeKalb", "Saint-Omer"]
)
def test_a_capital_inside_a_name_does_not_part_it(name):
    inner_capital = max(i for i, letter in enumerate(name) if letter.isupper())
    assert word_breaks(reading(name, spaces=[inner_capital / len(name)])) == []


def test_a_space_that_only_the_network_saw_parts_words():
    assert word_breaks(reading("FORTWAYNE", spaces=[4 / 9])) == [(4, 4)]


def elected(*seen):
    searches = [
        Search(scale, (0, 0, 400, 400), [Candidate(band(100j + 50, 100j + 190), reading(*r), 0.9)])
        for scale, r in zip((1, 1.4, 2), seen, strict=False)
    ]
    (word,) = elect(propose(searches, (400, 400)), SheetSettings().word)
    return word.reading


def test_agreement_between_scales_decides_and_sets_the_confidence():
    disputed = elected(("Boston", 0.9), ("Bolton", 0.8), ("Bolton", 0.8))
    agreed = elected(("Bolton", 0.8), ("Bolton", 0.8), ("Bolton", 0.8))
    assert disputed.text == agreed.text == "Bolton"
    assert disputed.confidence < agreed.confidence


def test_an_unsure_lone_mark_is_left_out():
    image = draw(SHAPE, ("o", 100, 100, 20))
    assert (text(image, confidence=0.1, fast=True), text(image, fast=True)) == ("", "o")


def labels(*words):
    placed = [Word(band(x + y * 1j, x + 14 * len(t) + y * 1j), t) for t, x, y in words]
    found = link_words(placed, LinkSettings())
    return sorted(" ".join(placed[i].text for i in label) for label in found)


def test_a_street_name_is_linked_across_a_gap_that_parts_two_towns():
    other = "Deal", 20, 75
    assert labels(("Rue", 0, 0), ("Neuve", 170, 0), other) == ["Deal", "Rue Neuve"]
    assert labels(("Rye", 0, 0), ("Dover", 170, 0), other) == ["Deal", "Dover", "Rye"]


def test_a_label_may_spread_wider_where_no_other_name_is_near():
    assert labels(("Rye", 0, 0), ("Dover", 170, 0)) == ["Rye Dover"]


def test_a_saint_starts_a_name_where_a_street_would_end_one():
    assert labels(("Canal", 0, 0), ("St.", 170, 0), ("Deal", 100, 90)) == ["Canal St.", "Deal"]
    apart = labels(("Canal", 0, 0), ("St.", 170, 0), ("Peter", 220, 0), ("Deal", 100, 90))
    assert apart == ["Canal", "Deal", "St. Peter"]


def test_stacked_names_link_to_the_line_that_is_centred_below():
    stacks = ("Sentinel", 0, 0), ("Rock", 28, 28), ("Basket", 200, 6), ("Dome", 214, 34)
    assert labels(*stacks) == ["Basket Dome", "Sentinel Rock"]


def test_the_entries_of_a_legend_stay_apart_from_their_keys_and_each_other():
    names = ["Casa", "Plaza", "Torre"]
    rows = [[(f"{'ABC'[i]}.", 0, 30 * i), (name, 36, 30 * i)] for i, name in enumerate(names)]
    assert labels(*(word for row in rows for word in row)) == sorted(["A.", "B.", "C.", *names])


@pytest.mark.parametrize(
    ("name", "drawn", "plain"),
    [
        ("Terre Haute", "Terre      Haute", "Terre\nHaute"),
        ("Logansport", "Logan sport", "Logan sport"),
    ],
)
def test_a_gazetteer_links_and_joins_its_names(tmp_path, name, drawn, plain):
    (path := tmp_path / "names.txt").write_text(name)
    image = draw(SHAPE, (drawn, 20, 100, 20), ("Brazil", 20, 175, 20))
    assert (text(image), text(image, gazetteer=Gazetteer(path))) == (
        f"{plain}\nBrazil",
        f"{name}\nBrazil",
    )
