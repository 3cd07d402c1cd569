"""Whole pages, with the preset's networks."""

import cv2
import numpy as np
import pytest
from PIL import Image

SENTENCES = ["今日は天気が良いので", "友達と公園を散歩しました", "明日は学校に行きます"]
TABLE = [
    ["品名", "数量", "金額"],
    ["りんご", "25", "1500"],
    ["みかん", "3", "480"],
    ["大根", "7", "260"],
]


@pytest.fixture
def letter_page(write):
    def letter_page(vertical):
        page = Image.new("L", (800, 700), 255)
        for i, text in enumerate(SENTENCES):
            corner = (500 - 75 * i, 50) if vertical else (90, 250 + 75 * i)
            page.paste(Image.fromarray(write(text, vertical)), corner)
        return page

    return letter_page


@pytest.fixture
def put(write):
    def put(page, text, left, top, height=44):
        line = write(text)
        size = line.shape[1] * height // len(line), height
        place = page[top : top + height, left : left + size[0]]
        place[:] = np.minimum(place, cv2.resize(line, size, interpolation=cv2.INTER_AREA))

    return put


def texts(page):
    return [item.text for item in page.items]


@pytest.mark.parametrize(("vertical", "tilt"), [(False, 0), (False, 7), (True, 0), (True, -5)])
def test_lines_come_in_reading_order(handwriting, letter_page, vertical, tilt):
    page = letter_page(vertical).rotate(tilt, Image.Resampling.BICUBIC, fillcolor=255)
    read = handwriting.read(page)
    assert [(item.text, item.vertical) for item in read.items] == [(s, vertical) for s in SENTENCES]
    assert read.rotation == 0


@pytest.mark.parametrize("vertical", [False, True])
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page_is_set_upright(handwriting, letter_page, vertical, turns):
    page = np.rot90(np.array(letter_page(vertical)), -turns).copy()
    read = handwriting.read(page)
    assert [(item.text, item.vertical) for item in read.items] == [(s, vertical) for s in SENTENCES]
    assert read.rotation == 90 * turns
    cv2.fillPoly(outlined := np.zeros_like(page), [np.int32(i.polygon) for i in read.items], 1)
    assert outlined[page < 128].mean() > 0.95


@pytest.mark.parametrize(("ruled", "tilt"), [(True, 0), (True, 3), (False, 0)])
def test_each_cell_of_a_table_is_one_item(handwriting, put, ruled, tilt):
    page, lefts = np.full((500, 640), 255, np.uint8), [40, 250, 410, 590]
    put(page, SENTENCES[0], 60, 30)
    for row, entries in enumerate(TABLE):
        top = 110 + 66 * row
        for text, left, right in zip(entries, lefts, lefts[1:], strict=False):
            put(page, text, left + 8, top + 11)
            if ruled:
                cv2.rectangle(page, (left, top), (right, top + 66), 0, 2)
    read = handwriting.read(Image.fromarray(page).rotate(tilt, Image.BICUBIC, fillcolor=255))
    assert texts(read) == [SENTENCES[0], *(text for row in TABLE for text in row)]


def test_numbers_that_stand_apart_stay_apart(handwriting, put):
    page = np.full((300, 640), 255, np.uint8)
    put(page, SENTENCES[0], 60, 30)
    for i, number in enumerate(["25", "38", "47"]):
        put(page, number, 60 + 85 * i, 130)
    assert handwriting.read(page).text.split() == [SENTENCES[0], "25", "38", "47"]


@pytest.mark.parametrize("character", "水7")
def test_a_lone_character_is_found(handwriting, put, character):
    page = np.full((900, 700), 255, np.uint8)
    put(page, character, 300, 400)
    assert texts(handwriting.read(page)) == [character]


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (500, 600)])
def test_empty_paper_and_empty_boxes_hold_no_text(handwriting, shape):
    page = np.full(shape, 255, np.uint8)
    for left in range(60, 400, 55):
        cv2.rectangle(page, (left, 100), (left + 55, 170), 0, 2)
    assert handwriting.read(page).items == ()
