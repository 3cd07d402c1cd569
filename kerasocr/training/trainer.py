"""Training one network of a bundle."""

import contextlib
import itertools
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import keras
import numpy as np

from kerasocr import models
from kerasocr.bundle import NGRAM, Bundle, Part, Run, network_name, weights_name
from kerasocr.data_gen.batches import Batch, CropBatches, SceneBatches, echoed
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.workers import generate, seeded
from kerasocr.decoding import NGram
from kerasocr.errors import InputError
from kerasocr.files import require_new, staged
from kerasocr.models.devices import accelerator
from kerasocr.preprocess import prepare
from kerasocr.runtime import LiteNetwork
from kerasocr.training import networks, tuning
from kerasocr.training.card import write_card
from kerasocr.training.muon import Muon
from kerasocr.training.progress import Checkpoint, Progress
from kerasocr.training.recipes import Recipe

_STEPS_AN_EPOCH = 50
_FINE_TUNING = 0.025  # of the learning rate; the full rate undoes more than a short run can mend
_QUANTISATION_SAMPLES = {"recogniser": 300, "detector": 40}
_CALIBRATION_SAMPLES = 500
_UNSEEN_INDEX = 1 << 62  # of samples that training never reaches


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    generator: Callable  # of crops for a recogniser, of scenes for a detector
    output: Path
    minutes: float
    start: Bundle | None = None  # gives the weights to begin with
    base: Bundle | None = None  # gives the other network and the n-gram
    ngram: NGram | None = None
    validation: Sequence[Crop] = ()
    seed: int = 0
    workers: int = 1
    batch: int | None = None
    echo: float = 1.0
    learning_rate: float | None = None
    precision: str | None = None
    credits: tuple[str, ...] = ()
    command: str = ""  # for the model card

    @property
    def run_folder(self) -> Path:
        return self.output.with_name(self.output.name + ".run")


def train(job: Job) -> Bundle:
    """Train, convert and calibrate. A run that was killed carries on from its checkpoint."""
    require_new(job.output)
    bundle, part = _plan(job), job.recipe.part
    checkpoint = Checkpoint(
        job.run_folder / "checkpoint.npz", repr((part, getattr(bundle, part), job.seed))
    )
    model, runs = _fit(job, bundle, checkpoint)
    with staged(job.output) as folder:
        folder.mkdir()
        _copy_untrained(job, folder)
        models.save_weights(model, folder / weights_name(part))
        bundle = replace(bundle, path=folder, runs=bundle.runs + runs).save()
        if keras.backend.backend() == "tensorflow":
            bundle = _finish(job, bundle)
        write_card(bundle, job.output.name)
        require_new(job.output)
    checkpoint.path.unlink(missing_ok=True)
    return Bundle.open(job.output)


def _plan(job: Job) -> Bundle:
    """The new bundle's description: the trained part from `start`, and the rest from `base`."""
    family, part, start, base = job.recipe.family, job.recipe.part, job.start, job.base
    for given in filter(None, (start, base)):
        if given.unit != family.unit:
            raise InputError(
                f"{given.path}: reads {given.unit}s, but this recipe is for {family.unit}s"
            )
    if start and weights_name(part) not in start:
        raise InputError(f"{start.path}: has no {part} to start from")
    bundle = base or Bundle(job.output, family.unit, family.recogniser, decoder=family.decoder)
    runs = [run for run in bundle.runs if run.part != part]
    runs += [run for run in (start.runs if start else ()) if run.part == part]
    credits = dict.fromkeys((*bundle.credits, *(start.credits if start else ()), *job.credits))
    config = {part: getattr(start or family, part)}
    return replace(bundle, runs=tuple(runs), credits=tuple(credits), **config)


def _fit(job: Job, bundle: Bundle, checkpoint: Checkpoint) -> tuple[keras.Model, tuple[Run, ...]]:
    recipe, device = job.recipe, accelerator()
    keras.utils.set_random_seed(job.seed)
    keras.config.set_dtype_policy(job.precision or ("mixed_bfloat16" if device else "float32"))
    try:
        model = networks.build(bundle, recipe.part)
    finally:
        keras.config.set_dtype_policy("float32")
    if job.start:
        models.load_weights(model, job.start.file(weights_name(recipe.part)))
    if not job.minutes:
        return model, ()

    optimiser = Muon(weight_decay=0.05, beta_2=0.99, global_clipnorm=5)
    optimiser.exclude_from_weight_decay(var_names=["gamma", "beta", "bias"])
    loss = models.ctc_loss if recipe.part == "recogniser" else models.detector_loss
    model.compile(optimiser, loss, auto_scale_loss=False)
    optimiser.build(model.trainable_variables)
    if checkpoint.path.exists():
        checkpoint.restore(model)
        print(f"resuming after {checkpoint.seconds / 60:.1f} minutes", file=sys.stderr)

    size = job.batch or (recipe.gpu_batch if device else max(4, recipe.gpu_batch // 8))
    batches: Callable[[np.random.Generator], Batch] = SceneBatches(job.generator, size)
    validate = None
    if recipe.part == "recogniser":
        batches = CropBatches(job.generator, bundle.recogniser, size, recipe.width)
        if job.validation:
            network = networks.KerasRecogniser(model, bundle.recogniser.stride)
            validate = partial(tuning.greedy_scores, bundle, network, job.validation)
    rate = job.learning_rate or recipe.learning_rate * (_FINE_TUNING if job.start else 1)
    progress = Progress(job.minutes, rate, checkpoint, job.run_folder / "logs", validate)
    stream = generate(batches, job.seed, itertools.count(checkpoint.steps), job.workers)
    with contextlib.closing(stream):
        model.fit(
            echoed(stream, job.echo),
            epochs=sys.maxsize,
            steps_per_epoch=_STEPS_AN_EPOCH,
            callbacks=[progress],
            shuffle=False,
            verbose=0,
        )
    minutes = round(checkpoint.seconds / 60, 2)
    return model, (
        Run(recipe.part, job.command, job.seed, checkpoint.steps * size, minutes, device or "CPU"),
    )


def _copy_untrained(job: Job, folder: Path) -> None:
    other: Part = "detector" if job.recipe.part == "recogniser" else "recogniser"
    for name in (weights_name(other), network_name(other), NGRAM):
        if job.base and name in job.base:
            shutil.copyfile(job.base.file(name), folder / name)
    if job.ngram is not None:
        job.ngram.save(folder / NGRAM)


def _finish(job: Job, bundle: Bundle) -> Bundle:
    """Convert the trained network to int8, and fit the decoder to the result."""
    from kerasocr.export.tflite import convert_int8

    part, rng = job.recipe.part, seeded(job.seed, _UNSEEN_INDEX)
    samples = [job.generator(rng) for _ in range(_QUANTISATION_SAMPLES[part])]
    inputs = [sample.image for sample in samples]
    if part == "recogniser":
        inputs = [prepare(crop.strip, bundle.recogniser) for crop in samples]
    converted = bundle.path / network_name(part)
    converted.write_bytes(convert_int8(networks.load(bundle, part, gaps=False), inputs))
    if part == "recogniser":
        crops = job.validation or [job.generator(rng) for _ in range(_CALIBRATION_SAMPLES)]
        bundle = tuning.tune(bundle, LiteNetwork(converted), crops, real=bool(job.validation))
    return bundle.save()
