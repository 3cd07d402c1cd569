"""The presets against their required figures, by the scorer that comes with the real data."""

import json
import subprocess
import sys

import pytest

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.evaluation.metrics import score
from kerasocr.labels import read_labels
from kerasocr.text import fold
from kerasocr.training import networks


@pytest.mark.parametrize(
    ("model", "kind", "labels", "lowest", "highest"),
    [
        ("maps", "words", "maps/words/labels.tsv", {"accuracy": 0.93, "exact": 0.91}, {}),
        ("maps", "tiles", "maps/tiles/words.json", {"find_f": 0.9, "read_f": 0.87}, {}),
        (
            "maps",
            "places",
            "maps/places/labels.json",
            {"word_f": 0.76, "whole_labels": 0.38, "sure_right": 0.97},
            {},
        ),
        ("handwriting", "lines", "handwriting/lines/labels.tsv", {}, {"ler": 0.1}),
        ("handwriting", "lines", "handwriting/one_writer/labels.tsv", {}, {"ler": 0.035}),
        ("handwriting", "pages", "handwriting/pages/lines.json", {}, {"ler": 0.12}),
    ],
)
def test_accuracy(cli, real_data, tmp_path, model, kind, labels, lowest, highest):
    truth, result = real_data / labels, tmp_path / "result.jsonl"
    crops = ["--crops"] * (truth.suffix == ".tsv")
    assert cli("read", "--model", model, *crops, truth.parent, "-o", result)[0] == 0
    scorer = real_data.parent / "tools" / "score.py"
    scores = json.loads(subprocess.check_output([sys.executable, scorer, kind, truth, result]))
    assert all(scores[name] >= value for name, value in lowest.items()), scores
    assert all(scores[name] <= value for name, value in highest.items()), scores


def test_confident_map_words_are_right(maps, real_data):
    right = [
        fold(item.text, "word") == fold(label.text, "word")
        for label in read_labels(real_data / "maps/words/labels.tsv")
        for item in maps.read(label.image, crop=True).items
        if item.confidence >= 0.9
    ]
    assert len(right) > 1200
    assert sum(right) / len(right) >= 0.95


@pytest.mark.parametrize(
    ("model", "folder", "measure"),
    [("maps", "maps/words", "accuracy"), ("handwriting", "handwriting/lines", "ler")],
)
def test_int8_is_within_half_a_point_of_float(request, real_data, model, folder, measure):
    bundle, reader = Bundle.open(model), request.getfixturevalue(model)
    in_float = networks.float_recogniser(bundle)
    crops = [
        (label.text, images.load(label.image))
        for label in read_labels(real_data / folder / "labels.tsv")
    ]
    exact = score([(text, in_float.read(image).text) for text, image in crops], bundle.unit)
    int8 = score([(text, reader.read(image, crop=True).text) for text, image in crops], bundle.unit)
    assert int8[measure] == pytest.approx(exact[measure], abs=0.005)
