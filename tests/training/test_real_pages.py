"""Fitting the detector to labelled sheets."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError
from kerasocr.bundle import Bundle
from kerasocr.labels import read_source
from kerasocr.training.job import Job
from kerasocr.training.real_pages import RealPages
from kerasocr.training.recipes import RECIPES

NAMES = "Harbour Bridge Church Island Valley".split()


@pytest.fixture
def labels(letter, tmp_path):
    """Write sheets with one name per row, and a MapText file that labels the first `count`."""

    def labels(sheets=2, count=5):
        records = []
        for n in range(sheets):
            sheet, groups = Image.new("L", (256, 300), 235), []
            for row, name in enumerate(NAMES):
                word, (x, y) = letter(name, 26 + n), (20 + 20 * row, 25 + 55 * row)
                sheet.paste(word, (x, y))
                right, bottom = x + word.width, y + word.height
                corners = [(x, y), (right, y), (right, bottom), (x, bottom)]
                groups.append([{"vertices": corners, "text": name}])
            sheet.save(tmp_path / f"{n}.png")
            records.append({"image": f"{n}.png", "groups": groups[:count]})
        (tmp_path / "labels.json").write_text(json.dumps(records))
        return tmp_path / "labels.json"

    return labels


def pages_of(labels):
    pages = read_source(labels, "word")
    return RealPages.of(
        Job(RECIPES["map-detector"], print, "", start=Bundle.open("maps"), pages=pages)
    )


def test_a_whole_sheet_is_held_out_and_its_missed_words_are_errors(labels):
    pages = pages_of(labels())
    assert sorted(len(page.held_out) for page in pages.pages) == [0, 5]
    assert len(pages.generator(128)._scenes) == 1
    assert pages.errors(pages.bundle) == [0] * 5
    for page in pages.pages:
        page.image[70:125] = 235
    assert pages.errors(pages.bundle) == [0, 1, 0, 0, 0]


def test_neither_held_out_nor_unlabelled_text_is_taught_as_background(labels):
    pages = pages_of(labels(count=4))
    lone = replace(pages, pages=[replace(pages.pages[0], held_out=frozenset([0]))])
    (scene,) = lone.generator(128)._scenes
    assert [text.text for group in scene.groups for text in group] == NAMES[1:4]
    assert [(band.middle.imag - 25) // 55 for band in scene.doubtful] == [0, 4]


def test_a_taught_band_is_as_high_as_the_capitals(labels, letter):
    (scene,) = pages_of(labels()).generator(128)._scenes
    capital = (np.array(letter("H", 26)) < 128).any(axis=1).sum()
    heights = [text.band.height for group in scene.groups for text in group]
    assert np.median(heights) == pytest.approx(capital, rel=0.15)


def test_partly_labelled_sheets_teach_no_detector(labels):
    with pytest.raises(InputError, match="nearly all of its text"):
        pages_of(labels(count=3))


def test_fine_tuning_tries_both_networks_and_keeps_neither_without_evidence(cli, labels, tmp_path):
    options = "--from", "maps", "--steps", 1, "--batch", 2, "--workers", 0
    status, _, report = cli("train", "maps", *options, "--data", labels(), "-o", tmp_path / "new")
    assert status == 0, report
    for part in ("recogniser", "detector"):
        assert f"{part}, on 5 held-out words: 0 errors before" in report
        assert f"the old {part} is kept" in report
    assert Bundle.open(tmp_path / "new").checksums == Bundle.open("maps").checksums
