"""Training one network of a bundle."""

import shutil
from dataclasses import replace
from pathlib import Path

import keras

from kerasocr import models
from kerasocr.bundle import NGRAM, Bundle, Part, Run, network_name, weights_name
from kerasocr.data_gen.workers import seeded
from kerasocr.errors import InputError
from kerasocr.files import require_new, staged
from kerasocr.models.devices import accelerator
from kerasocr.preprocess import prepare
from kerasocr.runtime import LiteNetwork
from kerasocr.training import lessons, networks, tuning
from kerasocr.training.card import source_commit, write_card
from kerasocr.training.fitting import Feed, fit
from kerasocr.training.job import Job

_QUANTISATION_SAMPLES = {"recogniser": 300, "detector": 40}
_CALIBRATION_SAMPLES = 500
_UNSEEN_INDEX = 1 << 62  # of samples that training never reaches


def train(job: Job) -> Bundle:
    """Train, convert and calibrate. A run that was killed carries on from its checkpoint."""
    require_new(job.output)
    bundle, part = _plan(job), job.recipe.part
    model, runs = _fit(job, bundle)
    with staged(job.output) as folder:
        folder.mkdir()
        _copy_untrained(job, folder)
        models.save_weights(model, folder / weights_name(part))
        bundle = replace(bundle, path=folder, runs=bundle.runs + runs).save()
        if keras.backend.backend() == "tensorflow":
            bundle = _finish(job, bundle)
        write_card(bundle, job.output.name)
        require_new(job.output)
    for checkpoint in job.run_folder.glob("*.npz"):
        checkpoint.unlink()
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
    if part == "recogniser":
        wanted = family.recogniser.architecture
        if start and (found := start.recogniser.architecture) != wanted:
            raise InputError(f"{start.path}: is a {found} network; this recipe trains a {wanted}")
        if bundle.recogniser.architecture != wanted:
            bundle = replace(bundle, decoder=family.decoder)
    runs = [run for run in bundle.runs if run.part != part]
    runs += [run for run in (start.runs if start else ()) if run.part == part]
    credits = dict.fromkeys((*bundle.credits, *(start.credits if start else ()), *job.credits))
    config = {part: getattr(start or family, part)}
    return replace(bundle, runs=tuple(runs), credits=tuple(credits), **config)


def _fit(job: Job, bundle: Bundle) -> tuple[keras.Model, tuple[Run, ...]]:
    recipe, device = job.recipe, accelerator()
    keras.utils.set_random_seed(job.seed)
    with networks.precision(job.precision or ("mixed_bfloat16" if device else "float32")):
        model = networks.build(bundle, recipe.part)
    if job.start:
        models.load_weights(model, job.start.file(weights_name(recipe.part)))
    if not (job.minutes or job.steps):
        return model, ()

    rate = job.learning_rate or (recipe.fine_tuning_rate if job.start else recipe.learning_rate)
    runs = []
    for lesson in lessons.plan(job, bundle, model):
        fit(lesson, Feed(job.seed, job.workers, job.echo, job.distinct_batches), rate)
        samples, minutes = lesson.checkpoint.steps * lesson.size, lesson.checkpoint.seconds / 60
        run = recipe.part, job.command, job.seed, samples, round(minutes, 2), device or "CPU"
        runs.append(Run(*run, source_commit()))
    return model, tuple(runs)


def _copy_untrained(job: Job, folder: Path) -> None:
    other: Part = "detector" if job.recipe.part == "recogniser" else "recogniser"
    for name in (weights_name(other), network_name(other), *[NGRAM][: job.recipe.family.ngram]):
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
