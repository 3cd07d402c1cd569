import pytest

from kerasocr import InputError, Item, Page
from kerasocr.evaluation.forms import load_answers, score_forms


def test_the_shares_of_a_worked_example():
    def page(**answers):
        return [Page("", 1, 1, tuple(Item(*a, (), field=name) for name, a in answers.items()))]

    truths = [{"a": "ア、イ", "b": ""}, {"a": "50", "b": "x"}, {"a": "", "b": ""}]
    read = [page(a=("ア,イ", 0.95), b=("", 1)), page(a=("5", 0.9), b=("x", 0.5)), []]
    rows = score_forms(truths, read)
    assert rows["a"] == (3, {"right": 1 / 3, "sure": 2 / 3, "sure right": 1 / 2})
    assert rows["all"] == (6, {"right": 3 / 6, "sure": 3 / 6, "sure right": 2 / 3})


@pytest.mark.parametrize("text", ["[]", "{", '{"a.png": {"age": 7}}'])
def test_other_files_are_refused(tmp_path, text):
    (path := tmp_path / "truth.json").write_text(text)
    with pytest.raises(InputError, match="the answers of forms must be"):
        load_answers(path)
