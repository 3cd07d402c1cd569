from collections import Counter

import pytest

from kerasocr import Item
from kerasocr.evaluation import scenes
from kerasocr.labels import Annotation


def test_scene_scores_match_a_worked_example():
    def box(x):
        return ((x, 0), (x + 10, 0), (x + 10, 5), (x, 5))

    truths = [
        Annotation(box(x), text, text, group, ignored=ignored)
        for x, text, group, ignored in [
            (0, "Lake", 0, False),
            (20, "Erie", 0, False),
            (40, "Ohio", 1, False),
            (60, "cut", 2, True),
        ]
    ]
    items = [
        Item(text, 1, box(x), group=group)
        for x, text, group in [(1, "LAKE", 0), (20, "Eric", 0), (60, "c", 1), (90, "x", 2)]
    ]
    tally = Counter(scenes.count(truths, items, "word"))
    assert scenes.rates(tally, "word") == pytest.approx(
        {"find F": 2 / 3, "read F": 1 / 3, "link F": 1, "end-to-end F": 0}
    )


def test_words_fill_the_loose_box_of_their_line():
    def box(left, top, right, bottom):
        return (left, top), (right, top), (right, bottom), (left, bottom)

    line = Annotation(box(0, 0, 100, 30), "Lake Erie", "line", 0, is_line=True)
    items = [Item("Lake", 1, box(10, 10, 45, 20)), Item("Erie", 1, box(55, 10, 90, 20))]
    rates = scenes.rates(scenes.count([line], items, "word"), "word")
    assert (rates["find F"], rates["end-to-end F"]) == (1, 1)
