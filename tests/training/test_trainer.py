import itertools
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from kerasocr import InputError, Reader
from kerasocr.bundle import Bundle
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.samples import Crop
from kerasocr.training import progress, trainer
from kerasocr.training.job import Job
from kerasocr.training.progress import Budget, Checkpoint
from kerasocr.training.recipes import RECIPES


def test_a_killed_run_resumes_and_leaves_no_half_bundle(job, words, letter, tmp_path, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    run = job("maps", words, tmp_path / "new", validation=[Crop(np.array(letter("Lake")), "Lake")])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "_calibrate", die)
        trainer.train(run)
    assert [path.name for path in tmp_path.iterdir()] == ["new.run"]
    with np.load(tmp_path / "new.run" / "checkpoint.npz") as stored:
        steps = int(stored["steps"])
    with pytest.raises(InputError, match="another run"):
        trainer.train(replace(run, seed=1))

    bundle = trainer.train(run)
    assert bundle.runs[0].samples == 4 * steps == 48  # its steps were spent, so it takes no more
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


@pytest.mark.parametrize("budget", [Budget(0, 1), Budget(0, 11), Budget(0, 300), Budget(1)])
def test_every_step_has_a_rate(budget, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    callback = progress.Progress(budget, 1.0, Checkpoint(tmp_path, ""), None, None)
    callback.set_model(model := SimpleNamespace(optimizer=SimpleNamespace(), stop_training=False))
    rates = []
    while not model.stop_training:
        callback.on_train_batch_begin(len(rates))
        rates.append(model.optimizer.learning_rate)
    assert len(rates) == (budget.steps or 62)  # a second each, and two that compile
    assert min(rates) > 0
    assert rates[-1] < 0.2


def test_a_new_detector_joins_its_bases_recogniser(job, words, letter, tmp_path):
    base = Bundle.open("maps")
    bundle = trainer.train(job("map-detector", MapSheets(words, 128), tmp_path / "new", base=base))
    changed = {
        name for name, checksum in bundle.checksums.items() if checksum != base.checksums[name]
    }
    assert changed == {"detector.tflite", "detector.weights.npz"}
    assert Reader(bundle.path).read(letter("Lake")).width == letter("Lake").width


def test_a_recipe_trains_under_jax_without_tensorflow_and_is_converted_later(cli, letter, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise ModuleNotFoundError(name='tensorflow')")
    options = (
        "--minutes 0.001 --learning-rate 1e-6 --batch 16 --from maps --precision mixed_bfloat16"
    )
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
        env=os.environ | {"KERAS_BACKEND": "jax", "PYTHONPATH": str(tmp_path)},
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
