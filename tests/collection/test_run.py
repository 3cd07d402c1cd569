import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from iiif_server import serving

from kerasocr import Page, formats
from kerasocr.bundle import PRESETS
from kerasocr.collection import Collection, result_files

ROOT = Path(__file__).parents[2]


def stems(scans, folder):
    with Collection(folder, create=True) as collection:
        return [source.stem for source in collection.sources.register([*map(Path, scans)])]


@pytest.fixture
def reads(cli, tmp_path, letter, monkeypatch):
    """Read the crop in/word.png into out/, and tell whether that needed a new reading."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    letter("Boston").save("in/word.png")

    def reads(*options, scans="in"):
        status, _, err = cli("read", "--crops", scans, "-o", "out", *options)
        assert status == 0, err
        return "skipping" not in err

    return reads


@pytest.fixture
def correct(edit):
    def correct(old, new):
        with Collection("out") as collection:
            page = collection.list_pages()[0].id
            collection.edit(page, edit(collection, page, [old], [{"text": new}]))
            return collection.update_results()

    return correct


def test_inputs_of_one_name_keep_their_own_results_across_runs(tmp_path):
    assert stems(["x/a.png", "x/a.jpg", "y/A.jpg"], tmp_path) == ["a", "a.jpg", "y-A.jpg"]
    assert stems(["z/y/a.jpg", "x/a.jpg"], tmp_path) == ["y-a.jpg-2", "a.jpg"]
    assert stems([Path("x/a.png").absolute(), "y/../x/a.png"], tmp_path) == ["a", "a"]


def test_simultaneous_runs(tmp_path):
    runs = [[f"{run}/{n}.png" for n in range(50)] for run in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert len({stem for run in pool.map(stems, runs, [tmp_path] * 8) for stem in run}) == 400


def test_results_beside_their_scans(cli, reads):
    Path("in/word.txt").write_text("someone's transcription")
    for _ in range(2):
        assert cli("read", "--crops", "in", "-o", "in", "--format", "overlay")[0] == 0
    names = {"kerasocr.sqlite", "word.png", "word.png.overlay.png", "word.txt"}
    assert {path.name for path in Path("in").iterdir()} == names


def test_a_source_may_gain_and_lose_pages(tmp_path):
    for count in (1, 3, 2, 1):
        pages = [Page("book.pdf", 10, 10, (), number=n + 1) for n in range(count)]
        result_files.save(pages, tmp_path, "book", "alto", {})
        assert len(list(tmp_path.rglob("*.xml"))) == count


def test_a_changed_scan_model_or_option_is_noticed(cli, reads, letter):
    result, model = Path("out/word.txt"), shutil.copytree(PRESETS / "maps", Path("model"))
    assert reads() and not reads("--threads", 1, "--model", model) and reads("--reread")
    letter("Chicago").save("in/word.png")
    assert reads() and result.read_text() == "Chicago\n"
    config = model / "config.json"
    config.write_text(config.read_text().replace('"seed": ', '"seed": 1'))
    assert reads("--model", model) and not reads("--model", model)
    assert reads("--greedy") and reads("--fast") and not reads("--fast", "--format", "csv")
    assert "Chicago" in Path("out/word.csv").read_text()

    result.write_text("Chicago, Ill.")
    status, _, err = cli("read", "--crops", "in", "-o", "out")
    assert (status, "has been edited" in err, result.read_text()) == (1, True, "Chicago, Ill.")


@pytest.mark.parametrize("name", ["word.pgw", "word.png.points"])
def test_a_changed_side_file_is_noticed(name, reads):
    assert reads()
    for change in (lambda f: f.write_text("1"), lambda f: f.write_text("2"), Path.unlink):
        change(Path("in", name))
        assert reads() and not reads()


def test_a_copied_project_and_moved_scans_are_up_to_date(reads, correct, monkeypatch):
    reads()
    correct("Boston", "Bolton")
    for folder in ("in", "out"):
        shutil.copytree(folder, f"copy/{folder}", copy_function=shutil.copyfile)
        shutil.rmtree(folder)
    monkeypatch.chdir("copy")
    assert not reads()
    Path("in").rename("scans")
    assert not reads(scans="scans")
    with Collection("out") as collection:
        assert [(p.source, p.text) for p in collection.pages()] == [
            (Path("scans/word.png").resolve(), "Bolton")
        ]


def test_result_files_follow_the_edits_which_outlive_a_new_reading(reads, correct):
    reads()
    reads("--format", "jsonl")
    assert correct("Boston", "Bolton") == [] and Path("out/word.txt").read_text() == "Bolton\n"
    assert reads("--greedy")
    assert json.loads(Path("out/word.jsonl").read_text())["text"] == "Bolton"
    Path("out/word.txt").write_text("mine")
    (error,) = correct("Bolton", "Belton")
    assert "has been edited" in str(error) and Path("out/word.txt").read_text() == "mine"


def test_a_run_that_is_killed_while_it_writes_can_go_on(reads):
    code = (
        "import os, sys; from kerasocr.collection import result_files as r; save = r.save;"
        "r.save = lambda *args: (save(*args), os._exit(9));"
        "from kerasocr.cli import main; main(sys.argv[1:])"
    )
    reads("--greedy")
    scans, out = Path("in").resolve(), Path("out").resolve()
    command = [sys.executable, "-c", code, "read", "--crops", scans, "-o", out]
    assert subprocess.run(command, cwd=ROOT).returncode == 9
    assert not reads() and Path("out/word.txt").read_text() == "Boston\n"


def test_a_missing_scan_costs_one_line_and_no_text(cli, reads):
    reads()
    Path("in/word.png").unlink()
    for command in (
        ("read", "--crops", "in/word.png", "-o", "out"),
        ("convert", "out", "-o", "a.html"),
    ):
        status, _, err = cli(*command)
        assert (status, err.count("\n"), "word.png: No such file" in err) == (1, 1, True)
    assert cli("convert", "out") == (0, "Boston\n", "")


def test_a_failed_write_needs_no_new_reading(cli, reads):
    Path("in/word.pgw").write_text("1\n0\n0\n-1\n500\n500\n")
    assert cli("read", "--crops", "in", "-o", "out", "--format", "geojson")[0] == 1
    assert not reads("--format", "geojson", "--crs", "EPSG:27700")
    assert Path("out/word" + formats.FORMATS["geojson"].suffix).is_file()


def test_a_url_and_a_bad_manifest(cli, reads, letter, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving() as server:
        server.service("sheet", np.array(letter("Boston").convert("RGB")))
        url = f"{server.url}/sheet/info.json"
        assert reads(scans=url) and not reads(scans=url)
        bad = server.add("/manifest.json", b'{"type": "Manifest", "items": ')
        status, _, err = cli("read", bad, "-o", "out")
    assert (status, err.count("\n"), Path("out/sheet.txt").read_text()) == (1, 1, "Boston\n")
    assert cli("search", "out", "boston")[1].startswith(url)


def test_corrections_do_not_pass_to_another_scan_of_the_same_name(cli, reads, correct, letter):
    reads()
    correct("Boston", "Bolton")
    scan = letter("Boston")
    scan.resize((2 * scan.width, 2 * scan.height)).save("in/word.png")
    assert reads() and Path("out/word.txt").read_text() == "Bolton\n"
    for text, size, problem in (("Boston", 120, "was cropped"), ("Denver", 28, "is not the page")):
        letter(text, size).save("in/word.png")
        status, _, err = cli("read", "--crops", "in", "-o", "out")
        assert (status, err.count("\n"), problem in err) == (1, 1, True)
    for command in (("eval", "out"), ("convert", "out", "--format", "overlay", "-o", "pictures")):
        status, _, err = cli(*command)
        assert (status, "has changed since it was read" in err) == (1, True)
    Path("in/word.png").rename("in/other.png")
    assert reads() and Path("out/other.txt").read_text() == "Denver\n"
