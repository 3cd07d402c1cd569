"""What each kind of network learns from: its batches and its loss."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import keras

from kerasocr import models
from kerasocr.bundle import Bundle
from kerasocr.data_gen.batches import Batches, CropBatches, PositionBatches, SceneBatches
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.style.layers import LayeredBatches
from kerasocr.data_gen.style.painter import SHIPPED, Style
from kerasocr.data_gen.style.stage import Stage
from kerasocr.errors import InputError
from kerasocr.models import papers
from kerasocr.models.devices import accelerator
from kerasocr.training import networks, tuning
from kerasocr.training.fitting import Lesson
from kerasocr.training.job import Job
from kerasocr.training.progress import Budget, Checkpoint

_GIVEN_STYLE_SHARE = 0.25
_PRETRAINING = 0.5  # of a windowed network's budget


def plan(job: Job, bundle: Bundle, model: keras.Model) -> Iterator[Lesson]:
    """The lessons of a run. Each is to be learnt before the next is asked for."""
    recipe, config = job.recipe, bundle.recogniser
    size = job.batch or (job.start and recipe.fine_tuning_batch)
    size = size or (recipe.gpu_batch if accelerator() else max(4, recipe.gpu_batch // 8))
    budget = Budget(job.minutes, job.steps)
    identity = repr((recipe.part, getattr(bundle, recipe.part), job.seed))
    checkpoint = Checkpoint(job.run_folder / "checkpoint.npz", identity)
    if recipe.part == "detector":
        batches, stage = _styled(job, SceneBatches, size)
        yield Lesson(model, models.detector_loss, batches, size, budget, checkpoint, None, stage)
        return

    if config.architecture in ("dcrn-os", "dcrn-ofs") and not job.start:
        yield (first := _characters(job, bundle, size, budget.share(_PRETRAINING)))
        papers.adopt_character_cnn(model, first.model)
        budget = budget.share(1 - _PRETRAINING)
    positions = config.architecture == "char23"

    def crop_batches(generator: Callable, rows: int) -> Batches:
        if positions:
            return PositionBatches(generator, config, rows)
        return CropBatches(generator, config, rows, recipe.width)

    batches, stage = _styled(job, crop_batches, size)
    loss, validate = papers.position_loss if positions else models.ctc_loss, None
    if job.validation:
        network = networks.KerasRecogniser(model, config)
        validate = partial(tuning.greedy_scores, bundle, network, job.validation)
    yield Lesson(model, loss, batches, size, budget, checkpoint, validate, stage)


def _styled(
    job: Job, batches: Callable[[Callable, int], Batches], size: int
) -> tuple[Callable, Callable | None]:
    """Batches with the job's share of styled samples, and the stage that paints those."""
    default = _GIVEN_STYLE_SHARE if job.style else job.recipe.styled_share
    count = math.ceil(size * (default if job.styled_share is None else job.styled_share))
    if not count:
        return batches(job.generator, size), None
    generator, prepared = job.generator, job.recipe.part == "recogniser"
    if not isinstance(generator, MapWords | MapSheets):
        raise InputError("only map words and sheets can be styled")
    words = generator if isinstance(generator, MapWords) else generator.words
    ordinary = batches(generator, size - count) if count < size else None
    layered = LayeredBatches(batches(generator.bare(), count), ordinary, words, prepared)
    return layered, Stage(Style.load(job.style or SHIPPED), prepared).numpy


def _characters(job: Job, bundle: Bundle, rows: int, budget: Budget) -> Lesson:
    """Pre-training on isolated characters, as many a step as the rows of a batch hold."""
    config = replace(bundle.recogniser, width=bundle.recogniser.height, architecture="dcrn-os")
    characters, count = copy.copy(job.generator), rows * job.recipe.max_length
    characters.max_length = 1
    batches = PositionBatches(characters, config, count, positions=1)
    checkpoint = Checkpoint(job.run_folder / "characters.npz", repr((config, job.seed)))
    model = papers.build_character_cnn(config)
    return Lesson(model, papers.position_loss, batches, count, budget, checkpoint)
