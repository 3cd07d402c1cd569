"""The commands of docs/walk-throughs.md, run straight from the page with smaller budgets."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pyogrio
import pytest

from kerasocr.bundle import Bundle

PAGE = Path(__file__).parents[2] / "docs" / "walk-throughs.md"
SMALLER = {
    "-n 10 ": "-n 2 ",
    "-n 500 ": "-n 30 ",
    "-n 200 ": "-n 20 ",
    "--steps 100 ": "--steps 1 --batch 4 ",
}


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Run the commands under a heading in an empty folder. Give what each one printed."""
    monkeypatch.chdir(tmp_path)
    # An app starts and prints its address, and then stops as if Ctrl+C had been pressed.
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)

    def run(command):
        program, *args = shlex.split(command)
        if program == "pip" or (program.startswith("ogr") and not shutil.which(program)):
            return ""  # without GDAL's tools, pyogrio still opens the layer with GDAL
        if program != "kerasocr":
            return subprocess.check_output(command, shell=True, text=True)
        extra = {"review": ["--port", 0], "synth": ["--workers", 0], "train": ["--workers", 0]}
        status, out, err = cli(*args, *extra.get(args[0], []))
        assert status == 0, f"{command}: {err}"
        return out

    def follow(heading):
        section = PAGE.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
        script = "".join(re.findall(r"```sh\n(.*?) *```", section, re.DOTALL))
        for full, small in SMALLER.items():
            script = script.replace(full, small)
        return {line.strip(): run(line) for line in script.splitlines()}

    return follow


def test_a_box_of_maps_becomes_a_gis_layer(follow):
    printed = follow("A box of maps to a searchable GIS layer")

    assert "street" in printed["kerasocr search atlas/ Streat"].lower()
    layer = pyogrio.read_info("names.geojson", force_total_bounds=True)
    assert (layer["crs"], layer["geometry_type"]) == ("EPSG:4326", "Point")
    # The three sheets cover 6 by 2 km of the National Grid, just north of Oxford.
    assert layer["total_bounds"] == pytest.approx((-1.276, 51.767, -1.187, 51.786), abs=0.01)
    sheets = json.loads(Path("box/words.json").read_text("utf-8"))
    drawn = {" ".join(w["text"] for w in label) for sheet in sheets for label in sheet["groups"]}
    *_, (texts,) = pyogrio.raw.read("names.geojson", columns=["text"])
    assert len(drawn & set(texts)) > len(drawn) / 2


def test_a_stack_of_forms_becomes_a_spreadsheet(follow):
    follow("A stack of forms to a spreadsheet")

    truth = json.loads(Path("stack/truth.json").read_text("utf-8"))
    header, *rows = openpyxl.load_workbook("answers.xlsx").worksheets[0].values
    table = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert len(table) == len(truth) == 2
    right = [
        (table[f"stack/{image}"].get(field) or "") == answer
        for image, answers in truth.items()
        for field, answer in answers.items()
    ]
    assert sum(right) > 0.8 * len(right)


def test_a_fine_tuned_model_is_exported(follow, monkeypatch):
    monkeypatch.setattr("kerasocr.training.packaging._QUANTISATION_SAMPLES", {"recogniser": 20})
    monkeypatch.setattr("kerasocr.training.packaging._CALIBRATION_SAMPLES", 10)
    monkeypatch.setattr("kerasocr.export.check.CROPS", 3)
    monkeypatch.setattr("kerasocr.export.check.TILES", 1)
    printed = follow("Training to deployment")

    scores = [re.search(r"([\d.]+)%", out)[1] for line, out in printed.items() if " eval " in line]
    assert len(scores) == 3 and min(map(float, scores)) > 50
    assert Bundle.open("portable").network("recogniser").suffix == ".onnx"
    assert "<img" in Path("errors.html").read_text("utf-8")
