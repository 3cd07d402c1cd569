import json
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from pathlib import Path

import numpy as np
import pytest

from kerasocr import images
from kerasocr.collection import batch

ROOT = Path(__file__).parents[2]


@pytest.fixture
def crops(tmp_path, letter):
    for folder, text in (("a", "Boston"), ("b", "Chicago")):
        (tmp_path / "in" / folder).mkdir(parents=True)
        letter(text).save(tmp_path / "in" / folder / "word.png")
    return tmp_path / "in"


def test_bad_files_are_named_and_the_rest_is_read(cli, crops):
    whole = (crops / "a" / "word.png").read_bytes()
    for name, content in {"empty.png": b"", "cut.png": whole[:-200], "text.png": b"hello"}.items():
        (crops / name).write_bytes(content)
    status, out, err = cli("read", "--crops", "--format", "jsonl", crops, crops / "missing.png")
    assert status == 1
    assert [json.loads(line)["text"] for line in out.splitlines()] == ["Boston", "Chicago"]
    named = [Path(line.split(": ")[1]).stem for line in err.splitlines()]
    assert named == ["cut", "empty", "text", "missing"]


def test_a_failed_run_keeps_the_earlier_result(cli, tmp_path):
    (result := tmp_path / "out.txt").write_text("earlier")
    assert cli("read", tmp_path / "missing.png", "-o", result)[0] == 1
    assert result.read_text() == "earlier"


def test_a_scan_is_never_replaced_by_a_result(cli, crops):
    first, second = sorted(crops.rglob("*.png"))
    before = first.read_bytes()
    assert cli("read", "-o", first, second)[0] == 1  # as the shell expands -o *.png
    assert first.read_bytes() == before


def test_one_scan_without_a_crs_does_not_spoil_a_geojson_file(cli, crops, tmp_path):
    (crops / "a" / "word.pgw").write_text("1\n0\n0\n-1\n500\n500\n")
    status, _, err = cli("read", "--crops", crops, "-o", result := tmp_path / "all.geojson")
    assert (status, "--crs" in err) == (1, True)
    assert [f["properties"]["text"] for f in json.loads(result.read_text())["features"]] == [
        "Chicago"
    ]


def test_a_collection_keeps_namesakes_apart_and_skips_what_is_done(cli, crops, tmp_path):
    command = "read", "--crops", crops, "-o", tmp_path / "out"
    assert cli(*command)[0] == 0
    first, second = sorted((tmp_path / "out").glob("*.txt"), key=Path.read_text)
    assert (first.read_text(), second.read_text()) == ("Boston\n", "Chicago\n")
    first.write_text("corrected")
    second.unlink()
    assert "skipping 1" in cli(*command)[2]
    assert (first.read_text(), second.read_text()) == ("corrected", "Chicago\n")


def test_an_image_over_the_limit_is_refused(cli, crops):
    status, out, err = cli("read", crops / "a", "--max-pixels", 100)
    assert (status, out) == (1, "")
    assert "--max-pixels" in err


def test_eval_gives_a_row_a_sheet_and_a_page_of_errors(cli, crops):
    (labels := crops / "labels.tsv").write_text("a/word.png\tBoston\nb/word.png\t<script>\n")
    status, out, _ = cli("eval", labels, "--errors", page := crops / "errors.html")
    assert status == 0
    assert [line.split()[:3] for line in out.splitlines()[1:]] == [
        ["a/", "1", "100.00%"],
        ["b/", "1", "0.00%"],
        ["all", "2", "50.00%"],
    ]
    assert "&lt;script&gt;<td>Chicago" in page.read_text()


def test_reading_imports_no_training_framework(crops):
    code = (
        "import sys; from kerasocr.cli import main; main(sys.argv[1:]);"
        "print({'tensorflow', 'keras', 'jax'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, "read", "--crops", crops / "a"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("Boston\nset()\n", "")


def test_a_missing_extra_gives_the_install_command(tmp_path):
    code = "import sys, kerasocr.cli as c; sys.modules['keras'] = None; sys.exit(c.main())"
    command = [sys.executable, "-c", code, "train", "maps", "-o", tmp_path / "new"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    assert 'pip install ".[train]"' in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", [("synth", "map-words"), ("train", "maps")])
def test_nothing_is_overwritten(cli, crops, command):
    status, _, err = cli(*command, "-o", crops)
    assert status == 1
    assert "already exists" in err


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_scan_through_a_pipe(name, letter, tmp_path):
    """GeoJSON opens the scan a second time."""
    letter("Boston").save(scan := tmp_path / "word.tif")
    command = [sys.executable, "-m", "kerasocr", "read", "--crops", name, "--format", "geojson"]
    (feature,) = json.loads(subprocess.check_output(command, cwd=ROOT, input=scan.read_bytes()))[
        "features"
    ]
    assert feature["properties"].items() >= {"text": "Boston", "image": name}.items()


def test_running_out_of_memory_costs_only_that_file(cli, crops, monkeypatch):
    load = images.load_pictures

    def greedy(file, *limits):
        return np.empty(1 << 60, np.uint8) if file.parent.name == "a" else load(file, *limits)

    monkeypatch.setattr(images, "load_pictures", greedy)
    status, out, err = cli("read", "--crops", crops)
    assert (status, out.split()[-1]) == (1, "Chicago")
    assert err == f"kerasocr: {crops / 'a' / 'word.png'}: out of memory\n"


def test_a_dead_worker_costs_only_its_file(cli, crops, monkeypatch):
    def spread(worker, chunks, count):
        for chunk in chunks:
            if any(file.parent.name == "a" for file in chunk):
                raise BrokenExecutor
            yield worker.read(chunk)

    monkeypatch.setattr(batch, "process_map", spread)
    monkeypatch.setattr(batch, "_MANY_CROPS", 1)
    status, out, err = cli("read", "--crops", crops, "--threads", 2)
    assert (status, out.split()[-1]) == (1, "Chicago")
    assert err.startswith(f"kerasocr: {crops / 'a' / 'word.png'}: its worker died")
