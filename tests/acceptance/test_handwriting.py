"""The handwriting preset on real writers: its error rates, confidence and robustness."""

import json
import subprocess
import sys
from functools import cache

import cv2
import numpy as np
import pytest

from kerasocr import images
from kerasocr.evaluation.metrics import score
from kerasocr.labels import read_labels
from kerasocr.text import fold

LINES = {"lines": 0.052, "one_writer": 0.025, "new_writers/lines": 0.085}  # the highest error rates


@pytest.fixture(scope="module")
def readings(handwriting, real_data):
    """The label and the page of each line of a set, with a margin of so many heights added."""

    @cache
    def readings(name, margin=0):
        pairs = []
        for label in read_labels(real_data / "handwriting" / name / "labels.tsv"):
            crop = images.load(label.image)
            sides = [round(margin * min(crop.shape))] * 4
            crop = cv2.copyMakeBorder(crop, *sides, cv2.BORDER_CONSTANT, value=int(np.median(crop)))
            pairs.append((label.text, handwriting.read(crop, crop=True)))
        return pairs

    return readings


def error_rate(pairs):
    return score([(text, page.text) for text, page in pairs], "line")["ler"]


@pytest.mark.parametrize(("name", "highest"), LINES.items())
def test_lines(readings, name, highest):
    assert error_rate(readings(name)) <= highest


def test_a_margin_adds_at_most_a_tenth_to_the_errors(readings):
    name = "new_writers/lines"
    assert error_rate(readings(name, 0.2)) <= 1.1 * error_rate(readings(name))


def test_confident_lines_are_right(readings):
    right = [
        fold(item.text, "line") == fold(text, "line")
        for name in LINES
        for text, page in readings(name)
        for item in page.items
        if item.confidence >= 0.9
    ]
    assert len(right) >= 90
    assert np.mean(right) >= 0.97


def test_pages_of_new_writers(cli, real_data, tmp_path):
    truth, result = real_data / "handwriting/new_writers/pages/lines.json", tmp_path / "r.jsonl"
    assert cli("read", "--model", "handwriting", truth.parent, "-o", result)[0] == 0
    scorer = real_data.parent / "tools" / "score.py"
    scores = json.loads(subprocess.check_output([sys.executable, scorer, "pages", truth, result]))
    assert scores["ler"] <= 0.082


@pytest.mark.parametrize("name", ["new_writers/pages/19.jpg", "pages/ndl_vertical.png"])
def test_a_turned_page_reads_as_the_upright_one(handwriting, real_data, name):
    image = images.load(real_data / "handwriting" / name)
    pages = [handwriting.read(np.rot90(image, -turns).copy()) for turns in range(4)]
    assert [page.rotation for page in pages] == [0, 90, 180, 270]
    assert len({page.text for page in pages}) == 1
