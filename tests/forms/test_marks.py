import cv2
import numpy as np
import pytest
from PIL import Image

BOXES = [[400 + 40 * i, 200, 28, 28] for i in range(3)]
TICK = [(403, 214), (412, 226), (446, 190)]  # its tail passes over the next box
CROSS = [[(402, 202), (426, 226)], [(426, 202), (402, 226)]]
FILLING = [[(403, y), (425, y)] for y in range(203, 226, 2)]
STRIKE = [[(380, y), (436, y)] for y in (210, 218)]


@pytest.fixture
def blank(paper, letter, tmp_path):
    page = paper.blank()
    for i, box in enumerate(BOXES):
        cv2.rectangle(page, box, 30, 1)
        paper.put(page, np.array(letter("ABC"[i])), 400 + 45 * i, 350)
    Image.fromarray(page).save(tmp_path / "blank.png")
    return page


@pytest.mark.parametrize("keys", [{"image": "blank.png"}, {}])
@pytest.mark.parametrize(
    ("strokes", "text", "sure"),
    [
        ([], "false", True),
        ([[(414, 214), (415, 214)]], "false", True),
        ([TICK], "true", True),
        (CROSS, "true", True),
        (FILLING, "true", True),
        (CROSS + STRIKE, "false", False),
    ],
)
def test_check_boxes(paper, blank, strokes, text, sure, keys):
    cv2.polylines(blank, list(map(np.array, strokes)), False, 20, 2)
    first, *others = paper.read(blank, *({"type": "checkbox", "box": b} for b in BOXES), **keys)
    assert first.text == text
    assert (first.confidence > 0.9) == sure or (sure and not keys)
    assert [item.text for item in others] == ["false", "false"]


def test_a_faint_tick_is_not_a_sure_no(paper, blank):
    cv2.polylines(blank, [np.array(TICK)], False, 208, 2)
    (item,) = paper.read(blank, {"type": "checkbox", "box": BOXES[0]}, image="blank.png")
    assert item.text == "true" or item.confidence < 0.9


@pytest.mark.parametrize("text", ["", "A", "B", "A,C", "A,B"])
def test_circled_choices(paper, blank, text):
    options = {label: [402 + 45 * i, 352, 20, 22] for i, label in enumerate("ABC")}
    for label in filter(None, text.split(",")):
        cv2.ellipse(blank, (options[label][0] + 10, 363), (23, 20), 0, 20, 350, 20, 2)
    (item,) = paper.read(blank, {"type": "choice", "options": options}, image="blank.png")
    assert (item.text, item.confidence > 0.9, item.options) == (text, True, ("A", "B", "C"))
