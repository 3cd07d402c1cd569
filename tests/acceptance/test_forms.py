"""Floors for reading real forms. docs/forms.md gives the figures and how they are measured.

The files in forms/ list the fields of the two real blank forms. They are model-labelled.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from kerasocr import Reader, images
from kerasocr.data_gen.forms.filled import FilledForms
from kerasocr.evaluation.forms import load_answers, score_forms
from kerasocr.forms.kinds import MARKS
from kerasocr.forms.proposal import propose
from kerasocr.forms.template import load_template, parse_template, save_template


def stored_template(real_data, name):
    if name == "answers":
        stored = json.loads((real_data / "forms/answers/template.json").read_text("utf-8"))
        return stored | {"image": str(real_data / "forms/answers/blank.png")}
    stored = json.loads((Path(__file__).parent / f"forms/{name}.json").read_text("utf-8"))
    return stored | {"image": str(real_data / f"forms/choices/blank_{name}.jpg")}


def test_the_answer_sheets(real_data):
    truths = load_answers(real_data / "forms/answers/truth.json")
    reader = Reader("handwriting", fields=real_data / "forms/answers/template.json")
    _, scores = score_forms(truths.values(), ([reader.read(scan)] for scan in truths))["all"]
    assert scores["right"] >= 0.95
    assert scores["sure"] >= 0.78
    assert scores["sure right"] >= 0.99


@pytest.mark.parametrize(("card", "code"), [(1, "123-4567"), (2, "765-4321")])
def test_the_postcards(real_data, tmp_path, card, code):
    boxes = {"to": [355, 105, 440, 100], "from": [28, 1200, 268, 76]}
    fields = [{"name": name, "type": "postal_code", "box": box} for name, box in boxes.items()]
    save_template({"fields": fields}, template := tmp_path / "card.json")
    page = Reader("handwriting", fields=template).read(
        real_data / f"forms/other/postcard_{card}.png"
    )
    assert [item.text for item in page.items] == [code, ""]


def test_the_filled_welfare_form(real_data, tmp_path):
    save_template(stored_template(real_data, "welfare"), template := tmp_path / "form.json")
    page = Reader("handwriting", fields=template).read(
        real_data / "forms/choices/filled_welfare.jpg"
    )
    texts = {kind: [i.text for i in page.items if i.kind == kind] for kind in (*MARKS, "date")}
    assert texts["choice"] == ["有", "無", "3", "", "2"]
    assert (texts["checkbox"].count("true"), texts["checkbox"].count("false")) == (10, 18)
    assert texts["date"] == ["", "63年1月25日", ""]


def test_marks_on_generated_scans_of_the_real_blanks(real_data, lines, tmp_path):
    right = []
    for name in "welfare", "school":
        stored = stored_template(real_data, name)
        stored["fields"] = [field for field in stored["fields"] if field["type"] in MARKS]
        save_template(stored, template := tmp_path / f"{name}.json")
        reader = Reader("handwriting", fields=template)
        forms = FilledForms(load_template(template)[0], lines)
        for image, answers in (forms(np.random.default_rng(seed)) for seed in range(5)):
            right += [item.text == answers[item.field] for item in reader.read(image).items]
    assert np.mean(right) >= 0.985  # too few to show the 99.5% of the full benchmark


def test_the_proposal_finds_the_fields(real_data, handwriting):
    def overlap(a, b):
        low, high = np.maximum(a[:2], b[:2]), np.minimum(*(np.add(c[:2], c[2:]) for c in (a, b)))
        shared = (high - low).clip(0).prod()
        return shared / (a[2] * a[3] + b[2] * b[3] - shared)

    found, proposals = [], 0
    for stored in (stored_template(real_data, name) for name in ("answers", "welfare", "school")):
        (true,) = parse_template(stored, Path("true.json"))
        (proposal,) = propose([images.load(true.image)], handwriting.recogniser)
        (proposed,) = parse_template(stored | {"fields": proposal.fields}, Path("proposed.json"))
        found += [any(overlap(f.box, p.box) > 0.5 for p in proposed.fields) for f in true.fields]
        proposals += len(proposed.fields)
    print(f"found {sum(found)} of {len(found)} fields with {proposals} proposals")
    assert np.mean(found) >= 0.9
    assert sum(found) >= 0.9 * proposals
