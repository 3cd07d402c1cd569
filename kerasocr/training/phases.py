"""What each kind of network learns from: its batches and its loss."""

import copy
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import keras

from kerasocr.bundle import Bundle, weights_name
from kerasocr.config import RecogniserConfig
from kerasocr.data_gen.augment import RealCrops
from kerasocr.data_gen.batches import Batches, CropBatches, Joined, PositionBatches, SceneBatches
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.style.layers import LayeredBatches
from kerasocr.data_gen.style.painter import Style
from kerasocr.data_gen.style.stage import Stage
from kerasocr.errors import InputError
from kerasocr.inference.recogniser import Recogniser
from kerasocr.models.dcrn import adopt_character_cnn
from kerasocr.models.devices import accelerator
from kerasocr.models.loading import KerasRecogniser
from kerasocr.models.losses import detector_loss, position_loss
from kerasocr.models.registry import Builder, architecture_of
from kerasocr.preprocess import input_width
from kerasocr.training import calibrate, distribute
from kerasocr.training.callbacks import StopAtBudget
from kerasocr.training.fit import Phase
from kerasocr.training.job import Job
from kerasocr.training.real_pages import RealPages

_GRAIN = 32  # a row's width is a multiple of this, and so of every stride
_PRETRAINING = 0.5  # the share of the budget for a character CNN

BatchMaker = Callable[[Callable, int], Batches]  # takes a generator and a number of rows


def plan(
    job: Job, bundle: Bundle, model: keras.Model, style: Style | None, pages: RealPages | None
) -> Iterator[Phase]:
    """Yield the phases of a run. Each must be fitted before the next is asked for."""
    if not (job.minutes or job.steps):
        return
    checkpoint, identity = job.run_folder / "checkpoint.npz", _identity(job, bundle)
    if job.recipe.part == "detector":
        size = _batch_size(job, job.recipe.width)
        real = pages.generator(job.recipe.width) if pages else None
        batches, stage = _mixture(job, SceneBatches, size, real, style)
        budget = _budget(job, 1)
        yield Phase(model, detector_loss, batches, size, budget, checkpoint, identity, None, stage)
        return

    config = bundle.recogniser
    architecture, width = architecture_of(config), config.width or _row_width(job, config)
    size, budget = _batch_size(job, width), _budget(job, 1)
    if architecture.character_cnn and not job.start:
        first = character_phase(job, config, architecture.character_cnn, size, _PRETRAINING)
        yield first
        adopt_character_cnn(model, first.model)
        budget = _budget(job, 1 - _PRETRAINING)
    length = max([width // config.stride // 2, *(len(crop.text) for crop in job.data)])

    def make(generator: Callable, rows: int) -> Batches:
        if architecture.positions:
            return PositionBatches(generator, config, rows, architecture.positions)
        return CropBatches(generator, config, rows, width, architecture.packed, length)

    crops = RealCrops(job.data, config.height) if job.data else None
    batches, stage = _mixture(job, make, size, crops, style)
    validate = None
    if job.validation and distribute.join() == distribute.Cluster():  # it reads crop by crop
        greedy = Recogniser.of(bundle, KerasRecogniser(model, config), fast=True, greedy=True)
        validate = partial(calibrate.scores, greedy, bundle.unit, job.validation)
    yield Phase(
        model, architecture.loss, batches, size, budget, checkpoint, identity, validate, stage
    )


def _budget(job: Job, share: float) -> StopAtBudget:
    return StopAtBudget((job.minutes or 0) * share, job.steps and math.ceil(job.steps * share))


def _identity(job: Job, bundle: Bundle) -> str:
    """Describe what must be the same for a run to carry on from a checkpoint."""
    part = job.recipe.part
    labels = [crop.text for crop in job.data]
    labels += (label.text for page in job.pages for label in page.regions)
    start = job.start and job.start.checksums[weights_name(part)]
    checksum = zlib.crc32("\n".join(labels).encode())
    identity = repr((part, getattr(bundle, part), job.seed, start, checksum))
    if job.optimizer is not None or job.accumulate > 1:  # the optimiser has other variables
        identity += repr((type(job.optimizer).__name__, job.accumulate))
    return identity


def _row_width(job: Job, config: RecogniserConfig) -> int:
    """Return a width at which no real crop is squeezed."""
    widths = (input_width(crop.strip.shape, config.height) for crop in job.data)
    return _GRAIN * math.ceil(max([job.recipe.width, *widths]) / _GRAIN)


def _batch_size(job: Job, width: int) -> int:
    """Return the number of rows or scenes for this process. Its devices get equal shares."""
    recipe, devices = job.recipe, distribute.join().devices
    size = recipe.gpu_batch * devices if accelerator() else recipe.gpu_batch // 8
    size = max(4, round(size * recipe.width / width))
    size = job.batch or (job.start and recipe.fine_tuning_batch) or size
    return devices * math.ceil(size / devices)


def _mixture(
    job: Job, make: BatchMaker, size: int, real: Callable | None, style: Style | None
) -> tuple[Callable, Stage | None]:
    """Return batches of styled, generated and real rows, and the stage that styles the first."""
    real_rows = math.ceil(size * job.real_share) if real else 0
    styled = math.ceil((size - real_rows) * job.share_to_style)
    generator, sources = job.generator, []
    if plain := size - real_rows - styled:
        sources.append(make(generator, plain))
    if real and real_rows:
        sources.append(make(real, real_rows))
    if not (style and styled):
        return Joined(sources), None
    if not isinstance(generator, MapWords | MapSheets):
        raise InputError("only map words and sheets can be styled")
    words = generator if isinstance(generator, MapWords) else generator.words
    joined, prepared = Joined([make(generator.bare(), styled), *sources]), generator is words
    return LayeredBatches(joined, styled, words, prepared), Stage(style, prepared)


def character_phase(
    job: Job, config: RecogniserConfig, build: Builder, rows: int, share: float
) -> Phase:
    """Train on isolated characters for a share of the budget, with as many as `rows` lines hold."""
    config = replace(config, width=config.height)
    characters: Any = copy.copy(job.generator)
    characters.max_length, count = 1, rows * job.recipe.max_length
    batches = PositionBatches(characters, config, count, positions=1, folded=False)
    checkpoint, identity = job.run_folder / "characters.npz", repr((config, job.seed))
    budget = _budget(job, share)
    return Phase(build(config), position_loss, batches, count, budget, checkpoint, identity)
