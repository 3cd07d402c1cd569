from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from fakes import band

from kerasocr.data_gen.maps.phrases import LANGUAGES, Phrases
from kerasocr.data_gen.maps.plans import PlanRanges, draw_plan
from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets
from kerasocr.data_gen.maps.text import ALPHABET
from kerasocr.data_gen.rng import Rng
from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.data_gen.targets import draw_targets


@pytest.mark.parametrize("language", LANGUAGES)
def test_phrases_have_several_words_and_no_placeholder_left(language):
    phrases, random = Phrases(), Rng(np.random.default_rng(0))
    labels = [phrases(random, language, street=i % 2 == 0) for i in range(300)]
    assert min(map(len, labels)) >= 2
    assert set("".join(map("".join, labels))) <= set(ALPHABET)


@pytest.mark.parametrize("seed", range(5))
def test_the_streets_of_a_plan_are_clear_for_their_names(seed):
    ink, ranges = np.zeros((300, 300), np.uint8), PlanRanges(block=(5, 9), street=(1.5, 2))
    plan = draw_plan(Rng(np.random.default_rng(seed)), ink, 12, ranges)
    points = np.concatenate([s.middle + s.heading * np.arange(-200, 200) for s in plan.streets])
    inside = points[(np.abs(points.real - 150) < 149) & (np.abs(points.imag - 150) < 149)]
    assert ink.any()
    assert not ink[inside.imag.astype(int), inside.real.astype(int)].any()


def test_the_labels_of_plans_lie_on_their_words(words, maps):
    sheets = MapSheets(words, 512, replace(WHOLE_SHEET, plan_chance=1, unit=(16, 24)))
    right = total = 0
    for scene in (sheets(np.random.default_rng(seed)) for seed in range(4)):
        read = [(item.text, shapely.Polygon(item.polygon)) for item in maps.read(scene.image).items]
        for word in (word for group in scene.groups for word in group):
            middle = shapely.Point(word.band.middle.real, word.band.middle.imag)
            right += any(text == word.text and shape.contains(middle) for text, shape in read)
            total += 1
    assert total > 40
    assert right > total / 2


def test_doubtful_text_is_neither_text_nor_background_in_the_targets():
    sure, doubtful = band(20 + 40j, 180 + 40j), band(20 + 120j, 180 + 120j)
    scene = Scene(np.zeros((200, 200), np.uint8), [[TextInstance("a", sure)]], [doubtful])
    core = cv2.resize(draw_targets(scene)[..., 0], (200, 200), interpolation=cv2.INTER_NEAREST)
    assert core[[40, 120, 180], 100].tolist() == [255, 128, 0]
