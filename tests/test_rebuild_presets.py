"""`make presets`, and the records of the presets from which it takes its steps."""

import argparse
import gzip
import importlib
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from kerasocr.bundle import CARD, Bundle, Run
from kerasocr.decoding import NGram
from kerasocr.errors import InputError
from kerasocr.training.model_card import source_commit, write_card

ROOT = Path(__file__).parents[1]
SCRIPT = ROOT / "scripts/presets/rebuild.py"
script = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
each_preset = pytest.mark.parametrize("name", ["maps", "handwriting"])

# For each script, which of its arguments it reads and which it writes.
FILES_OF_SCRIPTS = {
    "average_weights": ([0, 1], 3),
    "erase_text": ([1], 0),
    "fit_sheet_settings": ([0, 1], 0),
    "label_sheets": ([0, 2], 1),
    "ngram_text": ([1], -1),
    "unpack_omniglot": ([0], 1),
}


def files_of(command):
    """What a step reads and what it writes. The real parser must accept a kerasocr command."""
    program, name, *words = command.split()
    if program == "python":
        assert (ROOT / name).is_file()
        inputs, output = FILES_OF_SCRIPTS[Path(name).stem]
        return [words[index] for index in inputs], words[output]
    parser = argparse.ArgumentParser()
    importlib.import_module(f"kerasocr.cli.{name}").add_arguments(parser)
    args = vars(parser.parse_args(words))
    options = "inputs sources start base ngram data validation text backgrounds patterns".split()
    given = [args[option] for option in options if args.get(option)]
    inputs = [path for paths in given for path in (paths if isinstance(paths, list) else [paths])]
    return list(map(str, inputs)), str(args["output"])


def step(command):
    return Run("data", command, 0, 0, 0, "CPU", "before abc1234")


@each_preset
def test_each_step_reads_the_data_or_an_earlier_result_and_leads_to_the_preset(name):
    unused, made = set(), set()
    for run in Bundle.open(name).runs:
        assert re.fullmatch("(before )?[0-9a-f]{7,}", run.commit)
        inputs, output = files_of(run.command)
        assert {path for path in inputs if not path.startswith("data/")} <= made
        assert output not in made - set(inputs)
        made, unused = made | {output}, unused - set(inputs) | {output}
    assert unused == {script.FITTED}


@each_preset
def test_the_card_shows_the_records(name, tmp_path):
    bundle = Bundle.open(name)
    write_card(replace(bundle, path=tmp_path), name)
    card = (bundle.path / CARD).read_text("utf-8")
    assert card.startswith((tmp_path / CARD).read_text("utf-8"))
    assert "uncommitted work" in card
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in card.splitlines()} == {0, 8}


@each_preset
def test_every_glob_finds_files(name, real_data):
    words = {word for run in Bundle.open(name).runs for word in run.command.split()}
    paths = " ".join(word.removeprefix("data/") for word in words if word.startswith("data/"))
    shell = ["bash", "-O", "extglob", "-c", f"ls -d {paths}"]
    found = subprocess.check_output(shell, cwd=real_data, text=True)
    assert "debian_handbook" not in found
    assert ("gnis_names" in found) == (name == "maps")


def test_a_dry_run_prints_every_step_and_writes_nothing(tmp_path):
    command = [sys.executable, SCRIPT, "missing", "--dry-run", "-o", tmp_path / "out"]
    lines = subprocess.check_output(command, text=True).splitlines()
    runs = [*Bundle.open("maps").runs, *Bundle.open("handwriting").runs]
    assert [line for line in lines if line[0] != "#"] == [run.command for run in runs]
    assert list(tmp_path.iterdir()) == []


def test_it_stops_at_a_failure_and_carries_on_from_there(tmp_path):
    folder, data = tmp_path / "work", tmp_path / "my data"
    (data / "training").mkdir(parents=True)
    script.prepare_folder(folder, data, smoke=False)
    shutil.copytree(Bundle.open("maps").path, folder / script.FITTED)
    steps = [step("python -c 'print(1)' >> log"), step("kerasocr lm data/!(skip).txt -o ngram.bin")]
    with pytest.raises(InputError, match="failed: kerasocr lm"):
        script.rebuild("maps", steps, folder)
    assert not (folder / "maps").exists()

    (data / "words.txt").write_text("abc\n")
    (data / "skip.txt").write_text("xyz\n")
    bundle = Bundle.open(script.rebuild("maps", steps, folder))
    assert (folder / "log").read_text() == "1\n"
    assert set(NGram.load(folder / "ngram.bin").characters) == set("abc")
    assert bundle.runs == tuple(replace(each, commit=source_commit()) for each in steps)
    assert "kerasocr lm" in (bundle.path / CARD).read_text("utf-8")
    with pytest.raises(InputError, match="other steps"):
        script.rebuild("maps", steps[::-1], folder)


@each_preset
def test_a_smoke_test_trains_for_two_steps_at_most(name):
    from kerasocr.cli import train

    train.add_arguments(parser := argparse.ArgumentParser())
    for run in Bundle.open(name).runs:
        if (words := script.shrunk(run, name).command.split())[:2] == ["kerasocr", "train"]:
            args = parser.parse_args(words[2:])
            assert args.start
            assert args.steps == 2 or args.minutes == 0


def test_a_smoke_test_works_on_a_sample_of_the_data(tmp_path):
    (maps := tmp_path / "data/training/maps").mkdir(parents=True)
    Image.new("L", (900, 800)).save(maps / "scan.jpg")
    (maps.parent / "names.txt.gz").write_bytes(gzip.compress(b"name\n" * 5000))
    script.prepare_folder(tmp_path / "work", tmp_path / "data", smoke=True)
    sample = tmp_path / "work/data/training"
    assert Image.open(sample / "maps/scan.jpg").size == (500, 500)
    assert gzip.decompress((sample / "names.txt.gz").read_bytes()) == b"name\n" * 60
    assert Image.open(maps / "scan.jpg").size == (900, 800)
