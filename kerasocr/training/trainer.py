"""Training a network, and writing the bundle that holds it."""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import keras

from kerasocr.bundle import NGRAM, Bundle, Run, weights_name
from kerasocr.data_gen.style.painter import SHIPPED, Style
from kerasocr.errors import InputError
from kerasocr.models import loading
from kerasocr.models.devices import accelerator, default_precision
from kerasocr.models.registry import CUSTOM, architecture_of
from kerasocr.models.weights import Weights, get_weights, interpolate, set_weights
from kerasocr.training import calibrate, distribute, fine_tuning, networks, packaging, phases
from kerasocr.training.comparison import Comparison
from kerasocr.training.fit import LoaderOptions, default_optimizer, fit
from kerasocr.training.job import Job
from kerasocr.training.model_card import source_commit, write_card
from kerasocr.training.real_pages import RealPages
from kerasocr.utils.files import atomic_output, require_new

_OLD_WEIGHTS_SHARE = 0.25  # kept after fine-tuning, so that less is forgotten


def train(job: Job) -> Bundle | None:
    """Train, convert and calibrate a network. A killed run carries on from its checkpoint.

    If a recogniser's job has labelled `pages`, the detector is fine-tuned after it.
    On several machines, only the first writes and returns the bundle.
    """
    require_new(job.output)
    cluster = distribute.join()
    if cluster.size > 1 and not job.steps:
        raise InputError("several machines must stop together, so give --steps, not --minutes")
    if cluster.strategy and job.accumulate > 1:
        raise InputError(
            "TensorFlow cannot --accumulate on several devices; use one, or KERAS_BACKEND=jax"
        )
    bundle = _describe(job)
    if job.recipe.part == "detector":
        return _train_network(job, RealPages.of(job) if job.pages else None)

    if job.data and not job.validation and job.hold_out:
        data, validation = fine_tuning.hold_out(job.data, job.seed)
        job = replace(job, data=data, validation=validation)
    pages = None
    if job.pages and job.start and bundle.detector and cluster.size == 1:
        try:
            pages = RealPages.of(job)
        except InputError as error:
            print(f"the detector is not trained: {error}", file=sys.stderr)
    if not pages:
        return _train_network(job, None)
    halfway = job.run_folder / "recogniser"
    if not halfway.exists():
        _train_network(replace(job, output=halfway), None)
    finished = _train_network(job.for_detector(Bundle.open(halfway)), pages)
    shutil.rmtree(halfway)
    return finished


def _train_network(job: Job, pages: RealPages | None) -> Bundle | None:
    part, bundle = job.recipe.part, _describe(job)
    weights, runs = _fit(job, bundle, pages)
    if distribute.join().rank:
        return None
    with atomic_output(job.output) as folder:
        _copy_untrained(job, folder)
        bundle = replace(bundle, path=folder, runs=bundle.runs + runs)
        bundle = packaging.write_network(bundle, part, weights, job.generator, job.data, job.seed)
        objection = _objection(job, job.start, bundle, pages) if job.start and runs else None
        if part == "recogniser" and (job.validation or not (job.start and job.data)):
            cautious = bool(job.start and job.data)
            bundle = packaging.calibrated(bundle, job.generator, job.validation, job.seed, cautious)
        write_card(bundle, job.output.name)
        if objection and job.start:
            _set_aside(job, folder, job.start, objection)
        require_new(job.output)
    for checkpoint in job.run_folder.glob("*.npz"):
        checkpoint.unlink()
    return Bundle.open(job.output)


def _describe(job: Job) -> Bundle:
    """Describe the new bundle: the trained part comes from `start`, and the rest from `base`."""
    family, part, start, base = job.recipe.family, job.recipe.part, job.start, job.base or None
    for given in filter(None, (start, base)):
        if given.unit != family.unit:
            raise InputError(
                f"{given.path}: reads {given.unit}s, but this recipe is for {family.unit}s"
            )
        given.refuse_export()
    if start and weights_name(part) not in start:
        raise InputError(f"{start.path}: has no {part} to start from")
    bundle = base or Bundle(job.output, family.unit, family.recogniser, decoder=family.decoder)
    config = getattr(start or family, part)
    if part == "recogniser":
        wanted = family.recogniser.architecture
        if config.architecture not in (wanted, CUSTOM):
            raise InputError(
                f"--from is a {config.architecture} network, but this recipe's is {wanted}"
            )
        if bundle.recogniser.architecture != config.architecture:
            bundle = replace(bundle, decoder=family.decoder)
        bundle = replace(bundle, scores={})
        if not architecture_of(config).positions:
            config = replace(config, alphabet=fine_tuning.extend_alphabet(config.alphabet, job))
    runs = [run for run in bundle.runs if run.part != part]
    runs += [run for run in (start.runs if start else ()) if run.part == part]
    credits = dict.fromkeys((*bundle.credits, *(start.credits if start else ()), *job.credits))
    return replace(bundle, runs=tuple(runs), credits=tuple(credits), **{part: config})


def _fit(job: Job, bundle: Bundle, pages: RealPages | None) -> tuple[Weights, tuple[Run, ...]]:
    """Return the trained weights, and the runs that the model card is to list."""
    part, cluster, runs = job.recipe.part, distribute.join(), []
    keras.utils.set_random_seed(job.seed)
    loader = LoaderOptions(job.seed, job.workers, job.echo, job.distinct_batches, cluster)
    style = Style.load(job.style or SHIPPED) if job.share_to_style else None
    with cluster.scope(), loading.precision(job.precision or default_precision()):
        model = loading.build(bundle, part)
    start = job.start and networks.starting_weights(
        job, job.start, bundle.recogniser.alphabet, model
    )
    with cluster.scope():
        if start:
            set_weights(model, start)
        for phase in phases.plan(job, bundle, model, style, pages):
            peak_rate = job.rate if job.optimizer is None else job.learning_rate
            fit(phase, loader, _optimizer(job), peak_rate, job.callbacks)
            samples = phase.budget.steps * phase.size * cluster.size
            minutes, device = round(phase.budget.seconds / 60, 2), accelerator() or "CPU"
            runs.append(Run(part, job.command, job.seed, samples, minutes, device, source_commit()))
    weights = get_weights(model)
    if start and job.start and job.has_labels and bundle.recogniser == job.start.recogniser:
        weights = interpolate(weights, start, _OLD_WEIGHTS_SHARE)
    return weights, tuple(runs)


def _optimizer(job: Job) -> keras.Optimizer:
    """Return the job's optimiser, or a copy if it is already used or must be distributed."""
    if job.optimizer is None:
        return default_optimizer(job.rate, job.accumulate)
    optimizer = keras.optimizers.get(job.optimizer)
    if optimizer.built or distribute.join() != distribute.Cluster():
        return type(optimizer).from_config(optimizer.get_config())
    return optimizer


def _copy_untrained(job: Job, folder: Path) -> None:
    folder.mkdir()
    ngram = job.ngram
    if job.base:
        packaging.copy_files(job.base, folder, packaging.other_network_files(job.recipe.part))
        if ngram is None and (ngram := job.base.ngram()) is not None:
            ngram = fine_tuning.adapt_ngram(ngram, job)
    if ngram is not None:
        ngram.save(folder / NGRAM)


def _objection(job: Job, old: Bundle, new: Bundle, pages: RealPages | None) -> str | None:
    """Compare the two on the held-out labels, and return the reason not to keep `new`, if any."""
    if pages:
        before, after = (pages.errors(bundle) for bundle in (old, new))
    elif job.validation and job.recipe.part == "recogniser":
        before, after = (
            calibrate.errors(networks.recogniser(bundle), bundle.unit, job.validation)
            for bundle in (old, new)
        )
    else:
        return None
    if not before:
        return None
    comparison = Comparison(before, after)
    print(
        f"{job.recipe.part}, on {len(before):,} held-out {new.unit}s: {comparison}", file=sys.stderr
    )
    if comparison.is_worse:
        return "training made it worse"
    if job.has_labels and not comparison.is_better:
        return "these labels show no gain beyond chance"
    return None


def _set_aside(job: Job, folder: Path, start: Bundle, objection: str) -> None:
    """Put a copy of `start` in `folder`. The trained bundle moves to the run's folder."""
    aside = Path(tempfile.mkdtemp(prefix="rejected-", dir=job.run_folder))
    folder.replace(aside)
    packaging.copy_files(start, folder, start.checksums)
    write_card(replace(start, path=folder).save(), job.output.name)
    print(
        f"{objection}, so the old {job.recipe.part} is kept; the trained one is in {aside}",
        file=sys.stderr,
    )
