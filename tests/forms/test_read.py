import csv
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


def test_a_mixed_stack_becomes_one_table(paper, write, cli, tmp_path):
    captions = {
        "front": ["Claim for travel costs", "Family name", "Home station", "Department"],
        "back": ["Journeys in this month", "Total amount", "Approved by", "Other remarks"],
        "card": ["Claim for travel costs", "Family name", "Bicycle number", "Insured until"],
    }
    pages = {name: paper.blank(f"{name}.png", words) for name, words in captions.items()}
    for name, text in ("front", "山田"), ("back", "2500"), ("card", "佐藤"):
        paper.put(pages[name], write(text), 350, 190)
    parts = [
        {"image": f"{page}.png", "fields": [{"name": name, "box": paper.box(1)}]}
        for page, name in (("front", "name"), ("back", "sum"))
    ]
    (claim := tmp_path / "claim.json").write_text(json.dumps({"pages": parts}))
    card = paper.template({"name": "name"}, name="card", image="card.png")
    stack = pages["front"], np.rot90(pages["back"], 2), pages["card"] * 0 + 235, pages["card"]
    first, *rest = map(Image.fromarray, stack)
    first.save(scans := tmp_path / "stack.tif", save_all=True, append_images=rest)

    options = "--model", "handwriting", "--format", "csv", "--fields", claim, "--fields", card
    status, output, errors = cli("read", scans, *options)
    assert [row[1:-1] for row in csv.reader(output.splitlines())] == [
        ["page", "template", "name", "sum"],
        ["1", "claim", "山田", "2500"],
        ["4", "card", "佐藤", ""],
    ]
    assert status == 1
    assert "stack.tif, page 3: does not match" in errors


def test_writing_on_the_blank_is_noticed(paper, write, tmp_path, caplog):
    scan = paper.blank()
    paper.put(scan, cv2.resize(write("ありがとう"), None, fx=1.5, fy=1.5), 350, 178)
    Image.fromarray(scan).save(tmp_path / "blank.png")
    hidden, empty = paper.read(scan, {}, {}, image="blank.png")
    assert hidden.confidence < 0.9 < empty.confidence
    assert 'the field "f1" seems to be filled in' in caplog.text


def test_bent_paper_leaves_no_trace_of_its_print(paper):
    ys, xs = np.indices((700, 1000), np.float32)
    bent = cv2.remap(paper.blank(), xs, ys + 4 * np.sin(xs / 200), cv2.INTER_LINEAR, None, 1)
    items = paper.read(
        bent, *({"box": [30, 170 + 150 * i, 930, 90]} for i in range(3)), image="blank.png"
    )
    assert [item.text for item in items] == [""] * 3
