import itertools
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from kerasocr import InputError, Reader
from kerasocr.bundle import Bundle
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.samples import Crop
from kerasocr.training import packaging, trainer
from kerasocr.training.job import Job
from kerasocr.training.recipes import RECIPES


def test_a_killed_run_resumes_and_leaves_no_half_bundle(job, words, letter, tmp_path, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    run = job("maps", words, tmp_path / "new", validation=[Crop(np.array(letter("Lake")), "Lake")])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(packaging, "calibrated", die)
        trainer.train(run)
    assert [path.name for path in tmp_path.iterdir()] == ["new.run"]
    with np.load(tmp_path / "new.run" / "checkpoint.npz") as stored:
        steps = int(stored["steps"])
    with pytest.raises(InputError, match="another run"):
        trainer.train(replace(run, seed=1))

    bundle = trainer.train(run)
    assert bundle.runs[0].samples == 4 * steps == 12  # its steps were spent, so it takes no more
    assert "ler" in bundle.scores
    assert (
        "loss"
        in EventAccumulator(str(tmp_path / "new.run" / "logs" / "checkpoint"))
        .Reload()
        .Tags()["tensors"]
    )
    with pytest.raises(InputError, match="--crops"):
        Reader(bundle.path).read(letter("Lake"))


def test_a_job_has_the_defaults_of_the_command(words, tmp_path):
    new = partial(Job, RECIPES["maps"], words, tmp_path)
    preset = Bundle.open("maps")
    own = replace(preset, path=tmp_path)
    assert (new().base, new(start=own).base, new(start=own, base=preset).base) == (
        preset,
        own,
        preset,
    )
    data = [Crop(np.zeros((1, 1), np.uint8), "a")]
    assert (new().minutes, new(data=data).minutes, new(minutes=0).minutes) == (60, 3, 0)


def test_a_generators_error_reaches_the_user_as_it_is(job, words, tmp_path):
    calls = itertools.count()

    def failing(rng):
        if next(calls) > 40:
            raise InputError("a font is damaged")
        return words(rng)

    with pytest.raises(InputError, match=r"^a font is damaged$"):
        trainer.train(job("maps", failing, tmp_path / "new", steps=99))


def test_a_new_detector_joins_its_bases_recogniser(job, words, letter, tmp_path):
    base = Bundle.open("maps")
    base = replace(base, sheet=replace(base.sheet, min_confidence=0.123))
    bundle = trainer.train(job("map-detector", MapSheets(words, 128), tmp_path / "new", base=base))
    changed = {
        name for name, checksum in bundle.checksums.items() if checksum != base.checksums[name]
    }
    assert changed == {"detector.tflite", "detector.weights.npz"}
    assert bundle.sheet == base.sheet
    assert Reader(bundle.path).read(letter("Lake"), crop=True).text == "Lake"


def test_a_recipe_trains_under_jax_without_tensorflow_and_is_converted_later(cli, letter, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise ModuleNotFoundError(name='tensorflow')")
    options = "--steps 2 --accumulate 2 --batch 4 --from maps --precision mixed_bfloat16"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "kerasocr",
            "train",
            "maps",
            "-o",
            tmp_path / "jax",
            *options.split(),
        ],
        env=os.environ
        | {
            "KERAS_BACKEND": "jax",
            "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",
            "PYTHONPATH": str(tmp_path),
        },
        cwd=Path(__file__).parents[2],
        check=True,
    )
    with pytest.raises(InputError, match="--minutes 0"):
        Reader(tmp_path / "jax")
    assert (
        cli("train", "maps", "--from", tmp_path / "jax", "--minutes", 0, "-o", tmp_path / "done")[0]
        == 0
    )
    assert Reader(tmp_path / "done").read(letter("Chicago"), crop=True).text == "Chicago"
    assert "--precision mixed_bfloat16" in (tmp_path / "done" / "README.md").read_text()
