import cv2
import numpy as np
import pytest

from kerasocr.data_gen.forms.blank import application_form
from kerasocr.data_gen.forms.filled import FilledForms, FormRanges
from kerasocr.forms.template import load_template, parse_template


@pytest.fixture(scope="module")
def form(tmp_path_factory, lines):
    """A folder with a blank and three filled copies, and the true template."""
    folder, (blank, fields) = tmp_path_factory.mktemp("form"), application_form()
    cv2.imwrite(folder / "blank.png", blank)
    (true,) = parse_template({"image": "blank.png", "fields": fields}, folder / "true.json")
    ranges = FormRanges(skew=2, turned_chance=0, scale=(1, 1), fax_chance=0, checked_chance=0.2)
    for i in range(3):
        cv2.imwrite(
            folder / f"{i}.png", FilledForms(true, lines, ranges)(np.random.default_rng(i))[0]
        )
    return folder, true


def test_fields_are_found_named_and_typed(cli, form, tmp_path):
    folder, true = form
    status, _, errors = cli("template", folder / "blank.png", "-o", tmp_path / "form.json")
    (proposed,) = load_template(tmp_path / "form.json")
    assert (status, "filled in" in errors) == (0, False)
    assert [f.name for f in proposed.fields] == [f.name for f in true.fields]
    for found, field in zip(proposed.fields, true.fields, strict=True):
        assert found.kind == field.kind or field.name == "会員番号"
        assert list(found.options) == list(field.options)
        assert np.allclose(found.box[:2], field.box[:2], atol=9)


def test_the_blank_is_rebuilt_from_filled_forms(cli, form, tmp_path):
    folder, true = form
    _, _, errors = cli("template", *folder.glob("?.png"), "-o", tmp_path / "form.json")
    assert "rebuilt from 3 scans" in errors
    assert "filled in" not in errors
    names = {field.name for field in load_template(tmp_path / "form.json")[0].fields}
    assert len(names & {field.name for field in true.fields}) >= 27


def test_one_filled_form_is_noticed(cli, form, tmp_path):
    assert "filled in by hand" in cli("template", form[0] / "0.png", "-o", tmp_path / "a.json")[2]


def test_an_existing_template_is_never_replaced(cli, form, tmp_path):
    (path := tmp_path / "form.json").write_text("mine")
    status, _, errors = cli("template", form[0] / "blank.png", "-o", path)
    assert (status, path.read_text(), "already exists" in errors) == (1, "mine", True)
