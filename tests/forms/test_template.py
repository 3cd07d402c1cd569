import json

import pytest

from kerasocr import InputError, Reader
from kerasocr.forms.template import load_template, save_template, side_files

BOX = [0, 0, 10, 10]


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ({"box": [1, 2]}, '"box" must be [left, top, width, height]'),
        ({"box": [0, 0, 0, 5]}, '"box" must be'),
        ({"box": None}, '"box" is missing'),
        ({"box": [2000, 0, 10, 10]}, '"box" lies outside the page of 1000 by 700'),
        ({"typ": "date"}, '"typ" is not a key of a field; did you mean "type"?'),
        ({"type": "postcode"}, '"type" cannot be "postcode"; did you mean "postal_code"?'),
        ({"type": "choice"}, '"options" is missing'),
        ({"type": "choice", "options": {"a,b": BOX}}, '"options" must be'),
        ({"options": {"a": BOX}}, '"options" has no meaning for the type "text"'),
        ({"type": "checkbox", "pattern": "a"}, '"pattern" has no meaning'),
        ({"pattern": "[0-9"}, '"pattern" is not a regular expression'),
        ({"charset": "0-9"}, "charset '0-9': ranges are not understood"),
        ({"lexicon": "absent.txt"}, '"lexicon": '),
        ({"cells": "7"}, '"cells" must be'),
        ({"type": "date", "era": "Reiwa"}, '"era" must be an era'),
        ({"type": "postal_code", "address": "f1"}, '"address" must name a field'),
    ],
)
def test_a_mistake_is_named_by_field_and_key(paper, field, words):
    path = paper.template({}, {"name": "生年月日"} | field, size=[1000, 700])
    with pytest.raises(InputError) as caught:
        Reader("handwriting", fields=path)
    assert str(caught.value).startswith(f'{path}: field "生年月日": {words}')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"fields": [\n{"name": "a",]}', "not valid JSON at line 2"),
        (r'{"fields": [{"pattern": "\d"}]}', "column 26: write each backslash twice"),
        ('{"fields": [{"name": "a", "box": [0.1, 0.2, 0.3, 0.1]}]}', '"a": "box" is too small'),
        ("[]", '"fields" must list at least one field'),
        ('{"fields": [{"box": [0, 0, 1, 1]}]}', 'field 1: "name" is missing'),
        ('{"Image": "a.png", "fields": [3]}', 'did you mean "image"'),
        ('{"pages": [{"fields": []}]}', 'page 1: "fields" must'),
        (json.dumps({"fields": [{"name": "a", "box": BOX}] * 2}), "is used by 2 fields"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, words):
    (path := tmp_path / "form.json").write_text(text)
    with pytest.raises(InputError, match=f"form.json: .*{words}"):
        load_template(path)


def test_a_missing_blank_is_named_by_its_key(paper):
    with pytest.raises(InputError, match=r'form.json: "image": .*absent.png'):
        Reader("handwriting", fields=paper.template({}, image="absent.png"))


def test_a_box_given_by_its_corners_is_pointed_out(paper, caplog):
    Reader(
        "handwriting", fields=paper.template({}, {"box": [320, 170, 960, 260]}, size=[1000, 700])
    )
    (message,) = caplog.messages
    assert message.startswith('field "f2": "box" reaches beyond the page of 1000 by 700')


def test_a_saved_template_reads_back_and_lists_its_files(tmp_path):
    stored = {
        "note": "第2版",
        "pages": [
            {"image": "1.png", "fields": [{"name": "市", "box": BOX, "lexicon": "towns.txt"}]},
            {"image": "2.png", "fields": [{"name": "b", "box": BOX, "lexicon": ["x", "y"]}]},
        ],
    }
    save_template(stored, path := tmp_path / "form.json")
    assert json.loads(path.read_text("utf-8")) == stored
    assert [page.name for page in load_template(path)] == ["form#1", "form#2"]
    assert side_files(path) == [tmp_path / name for name in ("1.png", "2.png", "towns.txt")]
