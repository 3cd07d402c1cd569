"""The overlay."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError


def test_overlay(sheet, written):
    picture = np.asarray(Image.open(io.BytesIO(written("overlay", sheet))))
    assert picture.shape == (300, 400, 3)
    assert (picture[100:] == (240, 220, 180)).all() and (picture[50, 30] == (240, 220, 180)).all()
    assert picture[60, 30].argmax() == 2, "a sure word is blue"
    assert picture[20, 390, 1] < 100, "a doubtful one is red"


def test_overlay_draws_japanese_rather_than_boxes(sheet, written):
    pages = (replace(sheet, items=(replace(sheet.items[0], text=text),)) for text in "東京あ")
    assert len({written("overlay", page) for page in pages}) == 3


def test_the_picture_is_the_page_s_own(letter, written):
    tiff = io.BytesIO()
    first, second = (Image.new("L", (100, 100), grey) for grey in (50, 200))
    first.save(tiff, "TIFF", save_all=True, append_images=[second])
    overlay = written("overlay", replace(letter, source=tiff.getvalue()))
    assert Image.open(io.BytesIO(overlay)).getpixel((0, 99)) == (200, 200, 200)
    with pytest.raises(InputError, match="no source image"):
        written("overlay", letter)
