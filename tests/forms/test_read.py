import json

import cv2
import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError, Reader

SENTENCES = ["今日は天気が良いので", "友達と公園を散歩しました", "明日は学校に行きます"]


@pytest.fixture
def form(tmp_path, letter, write):
    """A template with its blank form, and a filled copy."""
    blank = Image.new("L", (1000, 700), 235)
    for i, caption in enumerate(
        ["Application for membership", "Your name", "Telephone number", "Remarks, if any"]
    ):
        blank.paste(letter(caption), (40, 40 + 150 * i))
    blank.save(tmp_path / "blank.png")
    boxes = [
        {"name": n, "box": [320, 170 + 150 * i, 640, 90]}
        for i, n in enumerate(["name", "tel", "note"])
    ]
    boxes[1]["charset"] = "digits"
    filled = np.array(blank)
    for text, top in (("山田太郎", 190), ("0312345678", 340)):
        ink = write(text)
        filled[top : top + len(ink), 350 : 350 + ink.shape[1]] = np.minimum(ink, 235)

    def template(**more):
        (path := tmp_path / "form.json").write_text(json.dumps({"fields": boxes} | more))
        return path

    return template, filled


def test_a_form_is_read_at_another_resolution(form):
    template, filled = form
    page = Reader("handwriting", fields=template(size=[1000, 700])).read(
        cv2.resize(filled, (2000, 1400))
    )
    assert [(i.field, i.text) for i in page.items] == [
        ("name", "山田太郎"),
        ("tel", "0312345678"),
        ("note", ""),
    ]


@pytest.mark.parametrize(
    ("text", "cells", "charset"),
    [
        ("5", 1, "digits"),
        ("1", 1, "digits"),
        ("08", 1, "digits"),
        ("4560012", 7, "digits"),
        ("男", 1, None),
        ("", 7, None),
    ],
)
def test_short_answers_are_read_inside_frames_and_combs(write, tmp_path, text, cells, charset):
    scan, pitch = np.full((200, 900), 240, np.uint8), 110
    for i, piece in enumerate(text if cells > 1 else [text]):
        ink = write(piece)
        scan[70 : 70 + len(ink), 70 + pitch * i :][:, : ink.shape[1]] = np.minimum(ink, 240)
    for i in range(cells):
        cv2.rectangle(scan, (50 + pitch * i, 60), (50 + pitch * (i + 1), 130), 30, 2)
    field = {"name": "a", "box": [48, 58, pitch * cells + 5, 75], "charset": charset}
    (template := tmp_path / "form.json").write_text(json.dumps({"fields": [field]}))
    assert Reader("handwriting", fields=template).read(scan).items[0].text == text


def test_a_field_joins_its_lines_and_doubts_what_its_charset_forbids(write, tmp_path):
    scan = Image.new("L", (800, 300), 255)
    for i, text in enumerate(SENTENCES):
        scan.paste(Image.fromarray(write(text)), (40, 40 + 75 * i))
    boxes = [
        {"name": "a", "box": [10, 10, 780, 280]},
        {"name": "b", "box": [10, 30, 780, 70], "charset": "digits"},
    ]
    (template := tmp_path / "form.json").write_text(json.dumps({"fields": boxes}))
    prose, digits = Reader("handwriting", fields=template).read(scan).items
    assert prose.text == "".join(SENTENCES)
    assert digits.confidence < 0.3


def test_a_shifted_form_is_aligned_with_its_blank(form):
    template, filled = form
    reader = Reader("handwriting", fields=template(image="blank.png"))
    photo = Image.fromarray(filled).rotate(
        4, Image.Resampling.BICUBIC, True, translate=(20, 70), fillcolor=235
    )
    assert [item.text for item in reader.read(photo).items] == ["山田太郎", "0312345678", ""]
    with pytest.raises(InputError, match="does not match"):
        reader.read(np.full((700, 1000), 235, np.uint8))


@pytest.mark.parametrize(
    "text", ["[", '{"fields": []}', '{"fields": [{"name": "a", "box": [1, 2]}]}']
)
def test_a_bad_template_is_refused_by_name(tmp_path, text):
    (path := tmp_path / "form.json").write_text(text)
    with pytest.raises(InputError, match=r"form\.json"):
        Reader("handwriting", fields=path)
