"""Training one network of a bundle."""

import itertools
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import keras

from kerasocr import models
from kerasocr.bundle import NGRAM, Bundle, Part, Run, network_name, weights_name
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.style.painter import SHIPPED, Style
from kerasocr.data_gen.workers import seeded
from kerasocr.errors import InputError
from kerasocr.models.devices import default_precision
from kerasocr.preprocess import prepare
from kerasocr.training import adaptation, cluster, lessons, networks, tuning
from kerasocr.training.card import write_card
from kerasocr.training.fitting import Feed, fit, record
from kerasocr.training.job import Job
from kerasocr.utils.files import atomic_output, require_new

_QUANTISATION_SAMPLES = {"recogniser": 300, "detector": 40}
_OTHER: dict[Part, Part] = {"recogniser": "detector", "detector": "recogniser"}
_CALIBRATION_SAMPLES, _NEW_SCRIPT_SAMPLES = 500, 2000
_KEPT = 0.25  # of the old weights after fine-tuning, so that less is forgotten
_UNSEEN_INDEX = 1 << 62  # of samples that training never reaches


def train(job: Job) -> Bundle | None:
    """Train, convert and calibrate. A run that was killed carries on from its checkpoint.

    On several machines, only the first writes and returns the bundle.
    """
    require_new(job.output)
    held_out = job.validation
    if job.data and not held_out:
        data, held_out = adaptation.hold_out(job.data, job.seed)
        job = replace(job, data=data)
    bundle, place = _plan(job), cluster.join()
    if place.size > 1 and not job.steps:
        raise InputError("several machines must stop together, so give --steps, not --minutes")
    keras.utils.set_random_seed(job.seed)
    start = _starting_weights(job, job.start, bundle) if job.start else None
    weights, runs = _fit(job, bundle, start, held_out)
    if place.rank:
        return None
    if job.start and start and job.data and bundle.recogniser == job.start.recogniser:
        weights = [new + _KEPT * (old - new) for old, new in zip(start, weights, strict=True)]

    with atomic_output(job.output) as folder:
        bundle = _write(job, replace(bundle, path=folder, runs=bundle.runs + runs), weights)
        worse = job.start and runs and held_out and _is_worse(bundle, job.start, held_out)
        write_card(_calibrate(job, bundle, held_out), job.output.name)
        if worse and job.start:
            _set_aside(job, folder, job.start)
        require_new(job.output)
    for checkpoint in job.run_folder.glob("*.npz"):
        checkpoint.unlink()
    return Bundle.open(job.output)


def _plan(job: Job) -> Bundle:
    """The new bundle's description: the trained part from `start`, and the rest from `base`."""
    family, part, start, base = job.recipe.family, job.recipe.part, job.start, job.base or None
    for given in filter(None, (start, base)):
        if given.unit != family.unit:
            raise InputError(
                f"{given.path}: reads {given.unit}s, but this recipe is for {family.unit}s"
            )
    if start and weights_name(part) not in start:
        raise InputError(f"{start.path}: has no {part} to start from")
    other = _OTHER[part]
    if base and getattr(base, other) and weights_name(other) not in base:
        raise InputError(f"{base.path}: is an export; give the bundle that it was made from")
    bundle = base or Bundle(job.output, family.unit, family.recogniser, decoder=family.decoder)
    config = getattr(start or family, part)
    if part == "recogniser":
        wanted = family.recogniser.architecture
        if config.architecture != wanted:
            raise InputError(
                f"--from is a {config.architecture} network, but this recipe's is {wanted}"
            )
        if bundle.recogniser.architecture != wanted:
            bundle = replace(bundle, decoder=family.decoder)
        if wanted != "char23":
            config = replace(config, alphabet=adaptation.grown(config.alphabet, job))
    runs = [run for run in bundle.runs if run.part != part]
    runs += [run for run in (start.runs if start else ()) if run.part == part]
    credits = dict.fromkeys((*bundle.credits, *(start.credits if start else ()), *job.credits))
    return replace(bundle, runs=tuple(runs), credits=tuple(credits), **{part: config})


def _fit(
    job: Job, bundle: Bundle, start: list | None, held_out: Sequence[Crop]
) -> tuple[list, tuple[Run, ...]]:
    """The trained weights, and how they came about."""
    place, runs = cluster.join(), []
    feed = Feed(job.seed, job.workers, job.echo, job.distinct_batches, place)
    style = Style.load(job.style or SHIPPED) if job.share_to_style else None
    with place.scope():
        with networks.precision(job.precision or default_precision()):
            model = networks.build(bundle, job.recipe.part)
        if start:
            model.set_weights(start)
        for lesson in lessons.plan(job, bundle, model, held_out, style):
            fit(lesson, feed, job.rate)
            runs.append(record(lesson, job.recipe.part, job.command, job.seed))
    return model.get_weights(), tuple(runs)


def _starting_weights(job: Job, start: Bundle, bundle: Bundle) -> list:
    weights = networks.load(start, job.recipe.part).get_weights()
    new = bundle.recogniser.alphabet[len(start.recogniser.alphabet) :]
    if job.recipe.part == "detector" or not new:
        return weights
    rng = seeded(job.seed, _UNSEEN_INDEX)
    generated = (job.generator(rng) for _ in range(_NEW_SCRIPT_SAMPLES if job.new_script[0] else 0))
    crops = itertools.chain(job.data, generated)
    return networks.grown(weights, adaptation.likenesses(networks.recogniser(start), new, crops))


def _write(job: Job, bundle: Bundle, weights: list) -> Bundle:
    """The bundle's files, with the int8 network if TensorFlow is here to convert it."""
    part, folder = job.recipe.part, bundle.path
    folder.mkdir()
    _copy_untrained(job, folder)
    model = networks.build(bundle, part, gaps=False)
    model.set_weights(weights)
    models.save_weights(model, folder / weights_name(part))
    if keras.backend.backend() == "tensorflow":
        from kerasocr.export.tflite import convert_int8

        rng = seeded(job.seed, _UNSEEN_INDEX)
        samples = [job.generator(rng) for _ in range(_QUANTISATION_SAMPLES[part])]
        inputs = [sample.image for sample in samples]
        if part == "recogniser":
            samples += job.data[: len(samples) // 3]
            inputs = [prepare(crop.strip, bundle.recogniser) for crop in samples]
        (folder / network_name(part)).write_bytes(convert_int8(model, inputs))
    return bundle.save()


def _copy_untrained(job: Job, folder: Path) -> None:
    other = _OTHER[job.recipe.part]
    for name in (weights_name(other), network_name(other)):
        if job.base and name in job.base:
            shutil.copyfile(job.base.file(name), folder / name)
    ngram = job.ngram
    if ngram is None and job.base:
        ngram = job.base.ngram()
        ngram = ngram and adaptation.adapted(ngram, job)
    if ngram is not None:
        ngram.save(folder / NGRAM)


def _is_worse(new: Bundle, old: Bundle, held_out: Sequence[Crop]) -> bool:
    """Print before and after. Neither is tuned to these crops by this run."""
    before, after = (tuning.scores(networks.recogniser(b), b.unit, held_out) for b in (old, new))
    print(f"on {len(held_out):,} held-out {new.unit}s:", file=sys.stderr)
    for name, scores in (("before", before), ("after", after)):
        wrong = round(scores["ser"] * len(held_out))
        print(
            f"  {name:6}  {scores['ler']:.2%} of characters and {wrong} {new.unit}s wrong",
            file=sys.stderr,
        )
    return after["ler"] > before["ler"]


def _set_aside(job: Job, folder: Path, start: Bundle) -> None:
    """Put the better model in `folder`. The trained one may still have its uses, so it is kept."""
    aside = Path(tempfile.mkdtemp(prefix="worse-", dir=job.run_folder))
    folder.replace(aside)
    folder.mkdir()
    for name in start.checksums:
        shutil.copyfile(start.path / name, folder / name)
    write_card(replace(start, path=folder).save(), job.output.name)
    print(
        f"training made it worse, so {job.output} is a copy of {start.path}; "
        f"the trained model is {aside}",
        file=sys.stderr,
    )


def _calibrate(job: Job, bundle: Bundle, held_out: Sequence[Crop]) -> Bundle:
    """Fit the decoder and the confidence to the int8 recogniser."""
    if job.recipe.part == "detector" or network_name("recogniser") not in bundle:
        return bundle
    rng = seeded(job.seed, _UNSEEN_INDEX + 1)
    crops = held_out or [job.generator(rng) for _ in range(_CALIBRATION_SAMPLES)]
    return tuning.tune(
        bundle, networks.recogniser(bundle).network, crops, real=bool(held_out)
    ).save()
