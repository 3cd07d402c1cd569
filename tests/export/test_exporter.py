"""`kerasocr export`: what it prints, and what it refuses."""

import os
import re
import sys

import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError
from kerasocr.bundle import Bundle
from kerasocr.export import check, exporter
from kerasocr.export.options import Options


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


def test_it_checks_on_generated_images_and_reports(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(check, "CROPS", 20)
    monkeypatch.setattr(check, "TILES", 1)
    out = tmp_path / "out"
    status, report, err = cli("export", "maps", "--format=tflite", "--precision=float32", "-o", out)
    assert (status, err) == (0, f"wrote {out}\n")
    assert f"{(out / 'recogniser.tflite').stat().st_size / 1e6:.2f}" in report
    assert re.search(r"recogniser +\| 20 +\|.*\| 100.0% +\| 0.00%", report)
    assert re.search(r"detector +\| 1 +\|.*\| 0.00%", report)


@pytest.mark.parametrize("part", ["recogniser", "detector"])
def test_an_export_that_drifts_leaves_nothing(cli, part, printed, sheet, tmp_path, monkeypatch):
    def faulty(model, *choices, convert=exporter.convert_float):
        if model.name == part:
            kernel = next(
                w for w in model.trainable_weights[::-1] if w.ndim == 4 and w.shape[2] > 8
            )
            kernel.assign(np.roll(kernel.numpy(), 1, axis=-1))
        return convert(model, *choices)

    monkeypatch.setattr(exporter, "convert_float", faulty)
    flags = ["--format=tflite", "--precision=float32", "--crops", *printed, "--scenes", sheet]
    flags += ["--no-detector"] * (part == "recogniser")
    status, out, err = cli("export", "maps", *flags, "-o", tmp_path / "new/out")
    assert (status, out, list(tmp_path.iterdir())) == (1, "", [])
    assert re.fullmatch(f"kerasocr: maps: the exported {part} drifts .* past the limit .*\n", err)


def test_blank_paper_cannot_calibrate(tmp_path):
    Image.new("L", (90, 30), 255).save(blank := tmp_path / "blank.png")
    with pytest.raises(InputError, match=r"blank\.png: the model finds no text"):
        exporter.export("maps", tmp_path / "out", Options("tflite", "int8", None, False, [blank]))


def test_a_saved_model_becomes_the_next_version(printed, tmp_path):
    for version in ("2", "10"):
        (tmp_path / version).mkdir()
    options = Options("savedmodel", detector=False, crops=list(printed)[:1])
    assert exporter.export("maps", tmp_path, options)[0] == tmp_path / "11"
    assert Bundle.open(tmp_path).path == tmp_path / "11"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "11", "2"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("maps --format onnx --precision int8 -o out", "only tflite has a choice"),
        ("maps --format savedmodel --width 256 -o out", "only tflite has a choice"),
        ("maps --format tflite --width 200 -o out", "multiple of 32"),
        ("maps --format tflite -o full", "full: already exists"),
        ("maps --format savedmodel -o full", "full: already exists"),
        ("maps --format onnx --crops full -o out", "full: no image found"),
        ("maps --format onnx --scenes a.png -o out", "a.png: No such file"),
        ("full --format onnx -o out", "full: not a preset"),
    ],
)
def test_a_wrong_request_is_refused_in_one_line(cli, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "full").mkdir()
    (tmp_path / "full/notes.txt").touch()
    status, _, err = cli("export", *arguments.split())
    assert (status, err.count("\n")) == (1, 1)
    assert cause in err
    assert [path.name for path in tmp_path.rglob("*")] == ["full", "notes.txt"]


def test_an_export_cannot_be_exported(cli, exported, tmp_path):
    status, _, err = cli("export", exported("maps", "onnx"), "--format=tflite", "-o", tmp_path)
    assert status == 1
    assert "export a bundle, not an export" in err


def test_a_missing_extra_gives_its_install_command(cli, exported, sheet, tmp_path, monkeypatch):
    folder = exported("maps", "onnx")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert 'pip install ".[onnx]"' in cli("read", "--model", folder, sheet)[2]
    monkeypatch.delitem(sys.modules, "kerasocr.export.exporter")
    monkeypatch.setitem(sys.modules, "keras", None)
    assert 'pip install ".[export]"' in cli("export", "maps", "--format=onnx", "-o", tmp_path)[2]
