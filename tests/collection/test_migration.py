"""What version 0.3.0 wrote, from two generated scans.

collections-0.3.zip holds the scans and a folder per format. corrections-0.3.json was saved by that
version's viewer, after rejecting "Boston", changing "Fort" to "Ürün" and confirming "Wayne".
"""

import json
import os
import zipfile
from pathlib import Path

import pytest

from kerasocr import InputError
from kerasocr.collection import Collection
from kerasocr.collection.recovery import LOSSES
from kerasocr.formats import FORMATS, jsonl
from kerasocr.labels import load_examples
from kerasocr.labels.shapes import shape

DATA = Path(__file__).parents[1] / "data"
CORRECTIONS = DATA / "corrections-0.3.json"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The project, moved to a new place with its files' times intact."""
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(DATA / "collections-0.3.zip") as archive:
        archive.extractall()
    stamps = map(json.loads, Path("text/.kerasocr-stamps").read_text().strip().splitlines())
    for scan, (_, (_, time, _), _) in zip(sorted(Path("scans").iterdir()), stamps, strict=True):
        os.utime(scan, ns=(time, time))


def results(folder):
    files = Path(folder).rglob("*")
    return {
        file: file.read_bytes() for file in files if file.is_file() and file.suffix != ".sqlite"
    }


@pytest.mark.parametrize("format", LOSSES)
def test_nothing_is_read_or_written_again(cli, format, caplog):
    before = results(format)
    status, _, err = cli("read", "scans", "-o", format, "--format", format)
    assert (status, "skipping 2" in err, results(format)) == (0, True, before)
    assert LOSSES[format] in caplog.text
    with Collection(format) as collection:
        pages = list(collection.pages())
        assert len(collection.search("fort wayne")) == (format != "overlay")
    if format == "overlay":
        return
    whole = [page for name in ("a", "book") for page in jsonl.load(Path(f"jsonl/{name}.jsonl"))]
    for page, true in zip(pages, whole, strict=True):
        assert (page.text, page.number, page.width, page.height) == (
            true.text,
            true.number,
            360,
            160,
        )
        for item, other in zip(page.items, true.items, strict=False):
            if format not in ("text", "maptext"):
                assert item.confidence == pytest.approx(other.confidence, abs=0.01)
            if format not in ("text", "geojson"):
                assert shape(item.polygon).hausdorff_distance(shape(other.polygon)) < 5


@pytest.mark.parametrize("format", [format for format in LOSSES if format != "overlay"])
def test_corrections_in_old_results_are_kept(cli, format):
    file = Path(format, "a" + FORMATS[format].suffix)
    file.write_bytes(corrected := file.read_bytes().replace(b"Boston", b"Walden"))
    assert "Walden" in cli("search", format, "walden")[1]
    command = "read", "scans/a.png", "-o", format, "--format", format, "--greedy"
    assert cli(*command)[0] == 1 and file.read_bytes() == corrected
    file.unlink()
    assert "--reread" in cli(*command)[2] and "Walden" in cli("convert", format)[1]


def test_what_an_old_result_lacks_is_read_again(cli):
    for folder, skipped in (("jsonl", True), ("text", False)):
        status, _, err = cli("read", "scans/a.png", "-o", folder, "--format", "alto")
        assert (status, "skipping" in err) == (0, skipped)
        assert 'CONTENT="Wayne"' in Path(folder, "a.alto.xml").read_text()


def test_a_changed_option_or_new_side_file_is_noticed(cli):
    Path("scans/a.pgw").write_text("1")
    os.utime("scans/a.pgw", (later := Path("text/a.txt").stat().st_mtime + 60, later))
    assert "skipping 1" in cli("read", "scans", "-o", "text")[2]
    assert "skipping" not in cli("read", "scans/book.tif", "-o", "text", "--n-best", 2)[2]


def test_a_result_that_cannot_be_parsed_is_kept(cli, caplog):
    Path("csv/a.csv").write_bytes(saved := "東京".encode("cp932"))
    assert cli("convert", "csv")[0] == 0 and "a.csv: not UTF-8" in caplog.text
    assert cli("read", "scans", "-o", "csv", "--format", "csv")[0] == 0
    assert Path("csv/a.csv").read_bytes() == saved


def test_the_table_of_a_form(cli):
    Path("csv/a.csv").write_text('image,page,name,code,confidence\na.png,1,山田,"\t007",0.5\n')
    with Collection("csv") as collection:
        items = next(collection.pages()).items
    assert [(item.field, item.text) for item in items] == [("name", "山田"), ("code", "007")]


@pytest.mark.parametrize("results", ["jsonl/a.jsonl", "jsonl", "html", "alto", "csv"])
def test_old_corrections_apply_to_old_results(cli, results):
    status, out, _ = cli("convert", results, "--corrections", CORRECTIONS, "--format", "jsonl")
    assert (status, json.loads(out.splitlines()[0])["text"]) == (0, "Ürün Wayne")


def test_old_corrections_are_training_data():
    examples = load_examples([CORRECTIONS], "word")
    assert [example.text for example in examples] == ["", "Ürün", "Wayne"]


def test_text_without_positions_is_corrected_only_after_a_new_reading(cli, edit):
    store = "convert", "text", "--corrections", CORRECTIONS, "--store"
    status, out, err = cli(*store)
    assert (status, "Ürün" in out, "before you correct it" in err) == (1, False, True)
    with Collection("text") as collection, pytest.raises(InputError, match="--reread"):
        collection.edit(1, edit(collection, 1, ["Boston"], [{"text": "Bolton"}]))
    assert cli("read", "scans/a.png", "-o", "text", "--reread")[0] == cli(*store)[0] == 0
    assert Path("text/a.txt").read_text("utf-8") == "Ürün Wayne\n"
