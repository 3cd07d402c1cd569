"""What was not read is never returned as a sure blank."""

import cv2
import numpy as np
import pytest

from kerasocr import InputError, Reader

WITH_AND_WITHOUT_BLANK = pytest.mark.parametrize("keys", [{}, {"image": "blank.png"}])


def grainy(page):
    noise = np.random.default_rng(0).normal(0, 3, page.shape)
    return (page + noise).clip(0, 255).astype(np.uint8)


@WITH_AND_WITHOUT_BLANK
@pytest.mark.parametrize("contrast", [60, 35, 18])
def test_faint_writing_is_read_and_an_empty_field_stays_sure(paper, write, keys, contrast):
    scan, ink = paper.blank(), cv2.resize(write("山田太郎"), None, fx=1.4, fy=1.4)
    paper.put(scan, (235 - contrast * (1 - ink / 255)).astype(np.uint8), 350, 180)
    faint, empty = paper.read(grainy(scan), {}, {}, **keys)
    assert faint.text == "山田太郎" or (contrast < 30 and faint.confidence < 0.9)
    assert (empty.text, empty.confidence > 0.9) == ("", True)


@WITH_AND_WITHOUT_BLANK
@pytest.mark.parametrize("pen", [(10, 10, 10), (0, 0, 120)], ids=["palest grey", "yellow"])
def test_writing_that_hardly_shows_in_grey_is_no_sure_blank(paper, write, keys, pen):
    scan, ink = np.dstack([paper.blank()] * 3), cv2.resize(write("山田太郎"), None, fx=1.4, fy=1.4)
    paper.put(scan, (235 - (1 - ink[..., None] / 255) * pen).astype(np.uint8), 350, 180)
    pale, empty = paper.read(scan, {}, {}, **keys)
    assert pale.confidence < 0.9 < empty.confidence


@pytest.mark.parametrize("kind", ["text", "checkbox"])
@pytest.mark.parametrize("padded", [False, True])
def test_a_field_beyond_the_edge_of_the_scan_is_doubtful(paper, kind, padded):
    scan = paper.blank()
    scan[465:] = 235
    last = {"type": kind, "box": [320, 480, 80, 80]}
    seen, _, unseen = paper.read(scan if padded else scan[:465], {}, {}, last, image="blank.png")
    assert seen.confidence > 0.9
    assert unseen.confidence < 0.5


def test_writing_that_the_edge_cuts_short_is_doubtful(paper, write):
    scan = paper.blank()
    paper.put(scan, write("0312345678"), 600, 190)
    assert paper.read(scan[:, :740], {}, image="blank.png")[0].confidence < 0.5


def test_another_form_under_the_same_heading_is_refused(paper, letter):
    paper.blank()
    other = np.full((700, 1000), 235, np.uint8)
    paper.put(other, np.array(letter("Application for membership")), 40, 40)
    paper.put(other, np.array(letter("Thank you for your letter")), 60, 290)
    with pytest.raises(InputError, match="does not match"):
        paper.read(other, {}, image="blank.png")


def test_the_real_cases(paper, real_data):
    faint = real_data / "awkward/other/faint_field"
    (item,) = Reader("handwriting", fields=f"{faint}.json").read(f"{faint}.png").items
    assert item.text
    blank = real_data / "forms/choices/blank_welfare.jpg"
    with pytest.raises(InputError, match="does not match"):
        paper.read(real_data / "forms/other/receipt.jpg", {}, image=str(blank))


@pytest.mark.parametrize(("text", "top"), [("山田", 144), ("山田", 132), ("50", 246)])
def test_writing_across_the_edge_of_its_field_is_not_surely_dropped(paper, write, text, top):
    scan = paper.blank()
    paper.put(scan, write(text), 400, top)
    (item,) = paper.read(scan, {}, image="blank.png")
    assert item.text == text or item.confidence < 0.9
