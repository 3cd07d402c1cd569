import io
import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError, Reader
from kerasocr.data_gen.dice import Dice
from kerasocr.data_gen.handwriting import fields
from kerasocr.metrics import score


def sheet_of(size, *placed):
    sheet = Image.new("L", size, 235)
    for picture, at in placed:
        sheet.paste(picture, at)
    return sheet


def test_every_kind_of_source_reads_alike(maps, letter, tmp_path):
    image, encoded = letter("Mississippi"), io.BytesIO()
    image.save(encoded, "png")
    image.save(path := tmp_path / "word.png")
    sources = path, str(path), encoded.getvalue(), image.convert("RGB"), np.array(image)
    assert {maps.read(source, crop=True).text for source in sources} == {"Mississippi"}


@pytest.mark.parametrize("grey", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1), (30, 90), (300, 40), (48, 900)])
def test_blank_paper_gives_no_text(maps, handwriting, grey, shape):
    paper = np.random.default_rng(0).normal(grey, 2, shape).clip(0, 255).astype(np.uint8)
    for reader in (maps, handwriting):
        assert reader.read(paper, crop=True).items == reader.read(paper).items == ()


def test_results_do_not_depend_on_order_or_threads(maps, words):
    rng = np.random.default_rng(0)
    crops = [words(rng).image for _ in range(60)]
    alone = [maps.read(crop, crop=True) for crop in crops]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda crop: maps.read(crop, crop=True), crops[::-1])) == alone[::-1]


def test_alternatives_follow_the_best_reading(words):
    reader, rng = Reader(n_best=3), np.random.default_rng(0)
    items = [item for _ in range(80) for item in reader.read(words(rng).image, crop=True).items]
    assert any(item.alternatives for item in items)
    for item in items:
        confidences = [item.confidence, *(other.confidence for other in item.alternatives)]
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1.001


@pytest.mark.parametrize("vertical", [False, True])
def test_the_direction_of_a_line_is_found(handwriting, write, vertical):
    (item,) = handwriting.read(
        write("明日は、東京のホテルに泊まります。", vertical), crop=True
    ).items
    assert (item.text, item.vertical) == ("明日は、東京のホテルに泊まります。", vertical)
    assert len(item.character_confidences) == len(item.text)


def test_a_very_long_line_is_not_squashed(handwriting, write):
    text = "今日は天気が良いので公園を散歩しました。" * 20
    assert score([(text, handwriting.read(write(text), crop=True).text)], "line")["ler"] < 0.02


def test_an_absurdly_long_crop_is_refused(maps):
    with pytest.raises(InputError, match="times as long"):
        maps.read(np.zeros((1, 50_000), np.uint8), crop=True)


def test_a_charset_limits_the_reading(write):
    reader = Reader("handwriting", charset="digits")
    assert reader.read(write("0123456789"), crop=True).text == "0123456789"
    assert not reader.read(write("東京タワー"), crop=True).text.strip("0123456789")


def test_the_ngram_does_no_harm_to_numbers_and_codes(handwriting, lines):
    dice = Dice(np.random.default_rng(1))
    crops = [lines.render(dice, kind(dice)) for kind in (fields.phone_number, fields.code) * 100]
    beam, greedy = (
        score([(crop.text, reader.read(crop.image, crop=True).text) for crop in crops], "line")
        for reader in (handwriting, Reader("handwriting", greedy=True))
    )
    assert beam["ler"] <= greedy["ler"]


def test_several_pages_are_not_dropped_silently(maps, letter, tmp_path):
    letter("River").save(
        path := tmp_path / "two.tif", save_all=True, append_images=[letter("Lake")]
    )
    assert [page.text for page in maps.read_pages(path, crop=True)] == ["River", "Lake"]
    with pytest.raises(InputError, match="read_pages"):
        maps.read(path, crop=True)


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


SENTENCES = ["今日は天気が良いので", "友達と公園を散歩しました", "明日は学校に行きます"]


@pytest.mark.parametrize(("vertical", "tilt"), [(False, 0), (False, 7), (True, 0), (True, -5)])
def test_lines_come_in_reading_order(handwriting, write, vertical, tilt):
    page = Image.new("L", (800, 800), 255)
    for i, text in enumerate(SENTENCES):
        page.paste(
            Image.fromarray(write(text, vertical)),
            (500 - 75 * i, 90) if vertical else (90, 250 + 75 * i),
        )
    read = handwriting.read(page.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=255))
    assert [(item.text, item.vertical) for item in read.items] == [(s, vertical) for s in SENTENCES]


@pytest.fixture
def form(tmp_path, letter, write):
    """A template with its blank form, and a filled copy."""
    blank = Image.new("L", (1000, 700), 235)
    for i, caption in enumerate(
        ["Application for membership", "Your name", "Telephone number", "Remarks, if any"]
    ):
        blank.paste(letter(caption), (40, 40 + 150 * i))
    blank.save(tmp_path / "blank.png")
    boxes = [
        {"name": n, "box": [320, 170 + 150 * i, 640, 90]}
        for i, n in enumerate(["name", "tel", "note"])
    ]
    boxes[1]["charset"] = "digits"
    filled = np.array(blank)
    for text, top in (("山田太郎", 190), ("0312345678", 340)):
        ink = write(text)
        filled[top : top + len(ink), 350 : 350 + ink.shape[1]] = np.minimum(ink, 235)

    def template(**more):
        (path := tmp_path / "form.json").write_text(json.dumps({"fields": boxes} | more))
        return path

    return template, filled


def test_a_form_is_read_at_another_resolution(form):
    template, filled = form
    page = Reader("handwriting", fields=template(size=[1000, 700])).read(
        cv2.resize(filled, (2000, 1400))
    )
    assert [(i.field, i.text) for i in page.items] == [
        ("name", "山田太郎"),
        ("tel", "0312345678"),
        ("note", ""),
    ]


@pytest.mark.parametrize(
    ("text", "cells", "charset"),
    [
        ("5", 1, "digits"),
        ("1", 1, "digits"),
        ("08", 1, "digits"),
        ("4560012", 7, "digits"),
        ("男", 1, None),
        ("", 7, None),
    ],
)
def test_short_answers_are_read_inside_frames_and_combs(write, tmp_path, text, cells, charset):
    scan, pitch = np.full((200, 900), 240, np.uint8), 110
    for i, piece in enumerate(text if cells > 1 else [text]):
        ink = write(piece)
        scan[70 : 70 + len(ink), 70 + pitch * i :][:, : ink.shape[1]] = np.minimum(ink, 240)
    for i in range(cells):
        cv2.rectangle(scan, (50 + pitch * i, 60), (50 + pitch * (i + 1), 130), 30, 2)
    field = {"name": "a", "box": [48, 58, pitch * cells + 5, 75], "charset": charset}
    (template := tmp_path / "form.json").write_text(json.dumps({"fields": [field]}))
    assert Reader("handwriting", fields=template).read(scan).items[0].text == text


def test_a_field_joins_its_lines_and_doubts_what_its_charset_forbids(write, tmp_path):
    scan = Image.new("L", (800, 300), 255)
    for i, text in enumerate(SENTENCES):
        scan.paste(Image.fromarray(write(text)), (40, 40 + 75 * i))
    boxes = [
        {"name": "a", "box": [10, 10, 780, 280]},
        {"name": "b", "box": [10, 30, 780, 70], "charset": "digits"},
    ]
    (template := tmp_path / "form.json").write_text(json.dumps({"fields": boxes}))
    prose, digits = Reader("handwriting", fields=template).read(scan).items
    assert prose.text == "".join(SENTENCES)
    assert digits.confidence < 0.3


def test_a_shifted_form_is_aligned_with_its_blank(form):
    template, filled = form
    reader = Reader("handwriting", fields=template(image="blank.png"))
    photo = Image.fromarray(filled).rotate(
        4, Image.Resampling.BICUBIC, True, translate=(20, 70), fillcolor=235
    )
    assert [item.text for item in reader.read(photo).items] == ["山田太郎", "0312345678", ""]
    with pytest.raises(InputError, match="does not match"):
        reader.read(np.full((700, 1000), 235, np.uint8))


@pytest.mark.parametrize(
    "text", ["[", '{"fields": []}', '{"fields": [{"name": "a", "box": [1, 2]}]}']
)
def test_a_bad_template_is_refused_by_name(tmp_path, text):
    (path := tmp_path / "form.json").write_text(text)
    with pytest.raises(InputError, match=r"form\.json"):
        Reader("handwriting", fields=path)


@pytest.mark.parametrize("charset", ["digit", "Katakana", "A-Z0-9"])
def test_a_charset_that_cannot_be_meant_literally_is_refused(charset):
    with pytest.raises(InputError, match=charset):
        Reader("handwriting", charset=charset)


def test_centred_lines_are_one_label_and_a_hyphenated_name_one_word(maps, letter):
    upper, lower = letter("Great"), letter("Harbour")
    lines = (upper, (200 - upper.width // 2, 40)), (lower, (200 - lower.width // 2, 76))
    sheet = sheet_of((600, 300), *lines, (letter("Saint-Hubert"), (330, 220)))
    assert maps.read(sheet).text == "Great Harbour\nSaint-Hubert"
