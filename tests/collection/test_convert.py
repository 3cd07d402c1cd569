import json
from pathlib import Path

import pytest
from PIL import Image

from kerasocr import Page, formats
from kerasocr.formats import jsonl
from kerasocr.labels import load_examples
from kerasocr.results import Place


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def old_corrections(image, item, text):
    record = {"image": image, "page": 1, "polygon": item.polygon, "reading": item.text, "png": ""}
    Path("fixes.json").write_text(json.dumps({"corrections": [record | {"text": text}]}))
    return "--corrections", "fixes.json"


def test_json_lines_lose_nothing(word):
    item = word("a", 0, 0, field="", value="", place=Place("1", "A"), checked=True)
    page = Page("a.png", 5, 6, (item,), "line", 2, rotation=90, template="t")
    page.save("a.jsonl")
    assert list(jsonl.load(Path("a.jsonl"))) == [page]


def test_old_json_lines_with_old_corrections(cli, word):
    items = [word("東亰", 0, 0), word("~", 0, 50), word("大阪", 0, 100)]
    records = [
        {"text": i.text, "confidence": 0.5, "polygon": i.polygon, "group": i.group} for i in items
    ]
    page = {"image": "x/a.png", "page": 1, "width": 200, "height": 200, "items": records}
    Path("a.jsonl").write_text(json.dumps(page))
    fixes = old_corrections("x/a.png", items[0], "東京")
    assert cli("convert", "a.jsonl", *fixes) == (0, "東京\n~\n大阪\n", "")
    fixes = old_corrections("x/a.png", word("-", 1, 51), "")  # from another reading
    written = json.loads(cli("convert", "a.jsonl", *fixes, "--format", "jsonl")[1])
    assert (written["text"], written["unit"]) == ("東亰\n大阪", "line")


def test_corrections_find_their_scan_among_namesakes(cli, collection, word):
    item = word("a", 0, 0)
    for name in ("x/a.png", "y/a.png"):
        collection.add(Path(name), [Page(name, 99, 99, (item,))])
    fixes = old_corrections("C:\\scans\\y\\a.png", item, "b")
    assert (
        cli("convert", "out", *fixes)[1] == "x/a.png\ta\ny/a.png\tb\n" and not collection.history()
    )
    for _ in range(2):
        assert cli("convert", "out", *fixes, "--store", "--format", "alto", "-o", "xml")[0] == 0
    assert (
        len(collection.history()) == 1 and 'CONTENT="b"' in Path("xml/a.png.alto.xml").read_text()
    )
    for name, problem in (("a.png", "several results"), ("b.png", "not in the results")):
        status, _, err = cli("convert", "out", *old_corrections(name, item, "c"))
        assert status == 1 and problem in err


def test_edits_of_the_offline_file(cli, collection, add, word, edit):
    page = add(word("NewYork", 0, 0))
    formats.save(collection.pages(), "a.jsonl")
    split = edit(collection, page, ["NewYork"], [word("New", 0, 0), word("York", 30, 0)])
    edits = [{"image": "a.png", "page": 1, **split.record()}]
    Path("fixes.json").write_text(json.dumps({"version": 2, "corrections": [], "edits": edits}))
    for results in ("out", "a.jsonl"):
        assert cli("convert", results, "--corrections", "fixes.json")[1] == "New York\n"


@pytest.mark.parametrize(
    ("contents", "message"),
    [("", "no page"), ("[1]", "line 1"), ('{"version": 9}', "newer"), ("\udcff", "line 1")],
)
def test_a_bad_file_gets_one_line(cli, contents, message):
    Path("a.jsonl").write_text(contents, errors="surrogateescape")
    status, _, err = cli("convert", "a.jsonl", "-o", "a.csv")
    assert (status, err.count("\n"), message in err, Path("a.csv").exists()) == (1, 1, True, False)


def test_inputs_are_never_replaced(cli, add):
    add()
    for output in ("out", "out/kerasocr.sqlite"):
        assert cli("convert", "out", "--format", "text", "-o", output)[0] == 1


def test_checked_items_train_and_score(cli, collection, add, word, change, letter):
    scan = Image.new("L", (200, 200), 235)
    scan.paste(letter("Boston", 18), (10, 10))
    scan.save("a.png")
    page = add(word("Bostan", 10, 8), word("~~", 10, 100), word("other", 10, 150), size=200)
    assert "no item is checked" in cli("eval", "out")[2]
    change(page, ["Bostan"], [{"text": "Boston"}])
    assert cli("eval", "out")[1].split("\n")[1].split()[:3] == ["all", "1", "100.00%"]
    change(page, ["~~"], [{"text": ""}])
    assert [example.text for example in load_examples([Path("out")], "word")] == ["Boston", ""]


def test_an_earlier_save_never_hides_a_later_correction(cli, collection, add, word, edit, change):
    page = add(word("Bostan", 0, 0))
    first, second = (
        {**edit(collection, page, ["Bostan"], [{"text": text}]).record(), "time": time}
        | {"image": "a.png", "page": 1, "width": 1000, "height": 1000}
        for time, text in enumerate(["Bolton", "Boston"])
    )
    saves = {"old": [first], "new": [first, second], "other": [first | {"height": 700}]}
    for name, edits in saves.items():
        Path(name).write_text(json.dumps({"version": 2, "edits": edits}))
    both = "convert", "out", "--corrections", "new", "--corrections", "old"
    assert cli(*both)[1] == cli(*both, "--store")[1] == "Boston\n"
    change(page, ["Boston"], [{"text": "Boston, Mass."}])
    assert cli(*both)[1] == "Boston, Mass.\n"
    status, _, err = cli("convert", "out", "--corrections", "other")
    assert status == 1 and "another shape" in err
