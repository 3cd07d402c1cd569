"""The scripts behind docs/papers.md: the segmentation-based baseline, and the distillation."""

import importlib
import itertools
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from kerasocr.bundle import Bundle
from kerasocr.config import RecogniserConfig
from kerasocr.decoding import DecoderSettings
from kerasocr.decoding.scorer import Scorer
from kerasocr.lm import kneser_ney
from kerasocr.preprocess import prepare

SETTINGS = DecoderSettings(lm_weight=0.8, length_bonus=1.0, lm_floor=-100)


def script(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "scripts/papers")
        return importlib.import_module(name)


segmentation = script("segmentation")


def every_path(candidates, start, stop):
    if start == stop:
        yield "", 0
    for candidate in (c for c in candidates if c.start == start):
        rests = list(every_path(candidates, candidate.stop, stop))
        for (character, gain), (text, score) in itertools.product(candidate.readings, rests):
            yield character + text, gain + score


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_the_path_that_brute_force_does(seed):
    rng, pieces = np.random.default_rng(seed), 5
    ngram = kneser_ney.train(["".join(rng.choice(list("abc"), 6)) for _ in range(9)], order=3)
    candidates = [
        segmentation.Candidate(start, stop, [(c, -3 * rng.random()) for c in ("", *"abc")])
        for start, stop in itertools.combinations(range(pieces + 1), 2)
        if stop - start <= 3
    ]
    best, _ = max(
        every_path(candidates, 0, pieces),
        key=lambda path: path[1] + 0.8 * ngram.score(path[0]) + len(path[0]),
    )
    assert segmentation.search(candidates, Scorer(SETTINGS, ngram, None), beam_width=99) == best


def count_shapes(crops):
    """A scripted classifier: class 1 is a ring, and class 2 is two bars. The rest is unlikely."""
    log_probs = np.full((len(crops), 3), math.log(0.01))
    for row, crop in zip(log_probs, crops, strict=True):
        ink = (crop > 128).astype(np.uint8)
        shapes, areas = (cv2.connectedComponents(mask)[0] - 1 for mask in (ink, 1 - ink))
        if known := {(1, 2): 1, (2, 1): 2}.get((shapes, areas)):
            row[known] = math.log(0.98)
    return log_probs


def test_touching_characters_are_cut_apart_and_a_character_in_two_parts_is_joined():
    line = np.full((60, 200), 255, np.uint8)
    for left in (10, 56, 150):
        cv2.rectangle(line, (left, 10), (left + 36, 50), 0, 5)
    line[29:31, 46:56] = 0  # the pen stays down between the first two rings
    line[10:50, 108:113] = line[10:50, 130:135] = 0
    config = RecogniserConfig("oH", height=48, stride=48, width=48)
    reader = segmentation.SegmentingReader(count_shapes, config, Scorer(SETTINGS, None, None))
    assert reader.read(line) == "ooHo"
    assert reader.read(np.full((60, 200), 255, np.uint8)) == ""


@pytest.fixture(scope="module")
def distil():
    return script("distil_dcrn")


@pytest.fixture(scope="module")
def teacher(distil):
    return distil.Teacher(Bundle.open("handwriting"))


def test_the_teachers_embeddings_are_those_of_its_keras_network(teacher):
    import keras

    from kerasocr.models import load

    line = np.full((48, 160), 255, np.uint8)
    cv2.putText(line, "2468", (10, 38), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 0, 2)
    row, model = prepare(line, teacher.config), load("handwriting")
    embed = keras.Model(model.input, model.get_layer("classifier").input)
    frames = np.asarray(embed(np.stack([row, row])[..., None].astype(np.float32)))[0, 0]
    places, embeddings = teacher(row)
    wanted = frames[(places * len(frames)).astype(int)]
    assert len(places) >= 4
    assert np.square(embeddings - wanted).mean() < 0.05 * wanted.var()


def test_a_frame_learns_the_nearest_character_within_reach(distil):
    targets = distil.frame_targets(np.array([1.4, 2.9, 7.0]) / 8, np.array([[1], [2], [3]]), 8)
    assert targets[:, 0].tolist() == [1, 1, 2, 2, 0, 0, 3, 3]


def test_widening_and_multiplying_out_keep_the_students_logits(distil, teacher):
    from kerasocr.models.weights import get_weights, set_weights

    narrow = replace(
        distil.DCRN.recogniser, alphabet="2本あ", widths=(2, 3, 4, 5), sequence_depth=1
    )
    wide, rng = replace(narrow, widths=(4, 3, 8, 9)), np.random.default_rng(0)
    first, second = (distil.build_student(config, teacher) for config in (narrow, wide))
    weights = {k: v + rng.uniform(-0.05, 0.05, v.shape) for k, v in get_weights(first).items()}
    set_weights(first, weights)
    set_weights(second, distil.widen(weights, get_weights(second)))
    images = rng.uniform(0, 255, (2, 64, 64, 1)).astype(np.float32)
    assert np.allclose(distil.to_dcrn(second, wide)(images), first(images)[0], atol=1e-3)
