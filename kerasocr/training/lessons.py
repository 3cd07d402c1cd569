"""What each kind of network learns from: its batches and its loss."""

import copy
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import keras

from kerasocr import models
from kerasocr.bundle import Bundle, weights_name
from kerasocr.config import RecogniserConfig
from kerasocr.data_gen.augment import RealCrops
from kerasocr.data_gen.batches import Batches, CropBatches, Joined, PositionBatches, SceneBatches
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.style.layers import LayeredBatches
from kerasocr.data_gen.style.painter import Style
from kerasocr.data_gen.style.stage import Stage
from kerasocr.errors import InputError
from kerasocr.inference.recogniser import Recogniser
from kerasocr.models import papers
from kerasocr.models.devices import accelerator
from kerasocr.preprocess import input_width
from kerasocr.training import cluster, networks, tuning
from kerasocr.training.fitting import Lesson
from kerasocr.training.job import Job
from kerasocr.training.progress import Budget, Checkpoint

_REAL_SHARE = 0.4  # of the rows; the generated rest keeps what the network knew
_GRAIN = 32  # pixels of a row; a multiple of every stride
_PRETRAINING = 0.5  # of a windowed network's budget

Maker = Callable[[Callable, int], Batches]  # from a generator and a number of rows


def plan(
    job: Job, bundle: Bundle, model: keras.Model, held_out: Sequence[Crop], style: Style | None
) -> Iterator[Lesson]:
    """The lessons of a run. Each is to be learnt before the next is asked for."""
    if not (job.minutes or job.steps):
        return
    recipe, config, budget = job.recipe, bundle.recogniser, Budget(job.minutes or 0, job.steps)
    checkpoint = Checkpoint(job.run_folder / "checkpoint.npz", _identity(job, bundle))
    if recipe.part == "detector":
        size = _batch_size(job, recipe.width)
        batches, stage = _mixture(job, SceneBatches, size, style)
        yield Lesson(model, models.detector_loss, batches, size, budget, checkpoint, None, stage)
        return

    width = config.width or _row_width(job, config)
    size = _batch_size(job, width)
    if config.architecture in ("dcrn-os", "dcrn-ofs") and not job.start:
        yield (first := _characters(job, bundle, size, budget.share(_PRETRAINING)))
        papers.adopt_character_cnn(model, first.model)
        budget = budget.share(1 - _PRETRAINING)
    length = max([width // config.stride // 2, *(len(crop.text) for crop in job.data)])

    def make(generator: Callable, rows: int) -> Batches:
        if config.width:
            return PositionBatches(generator, config, rows)
        return CropBatches(generator, config, rows, width, length=length)

    batches, stage = _mixture(job, make, size, style)
    loss, validate = papers.position_loss if config.width else models.ctc_loss, None
    if held_out and cluster.join() == cluster.Cluster():  # a shared model takes no lone crops
        greedy = Recogniser.of(bundle, networks.KerasRecogniser(model, config), greedy=True)
        validate = partial(tuning.scores, greedy, bundle.unit, held_out)
    yield Lesson(model, loss, batches, size, budget, checkpoint, validate, stage)


def _identity(job: Job, bundle: Bundle) -> str:
    """What must be the same for a run to carry on from a checkpoint."""
    part, labels = job.recipe.part, "\n".join(crop.text for crop in job.data)
    start = job.start and job.start.checksums[weights_name(part)]
    return repr((part, getattr(bundle, part), job.seed, start, zlib.crc32(labels.encode())))


def _row_width(job: Job, config: RecogniserConfig) -> int:
    """Wide enough that no real crop is squeezed."""
    widths = (input_width(crop.strip.shape, config.height) for crop in job.data)
    return _GRAIN * math.ceil(max([job.recipe.width, *widths]) / _GRAIN)


def _batch_size(job: Job, width: int) -> int:
    """Rows or scenes for this process, as many for each of its devices."""
    recipe, devices = job.recipe, cluster.join().devices
    size = recipe.gpu_batch * devices if accelerator() else recipe.gpu_batch // 8
    size = max(4, round(size * recipe.width / width))
    size = job.batch or (job.start and recipe.fine_tuning_batch) or size
    return devices * math.ceil(size / devices)


def _mixture(
    job: Job, make: Maker, size: int, style: Style | None
) -> tuple[Callable, Callable | None]:
    """Batches of styled, generated and real rows, and the stage that paints the first kind."""
    real = math.ceil(size * _REAL_SHARE) if job.data else 0
    styled = math.ceil((size - real) * job.share_to_style)
    generator, sources = job.generator, []
    if plain := size - real - styled:
        sources.append(make(generator, plain))
    if real:
        sources.append(make(RealCrops(job.data, job.recipe.family.recogniser.height), real))
    if not (style and styled):
        return Joined(sources), None
    if not isinstance(generator, MapWords | MapSheets):
        raise InputError("only map words and sheets can be styled")
    words = generator if isinstance(generator, MapWords) else generator.words
    joined, prepared = Joined([make(generator.bare(), styled), *sources]), generator is words
    return LayeredBatches(joined, styled, words, prepared), Stage(style, prepared).numpy


def _characters(job: Job, bundle: Bundle, rows: int, budget: Budget) -> Lesson:
    """Pre-training on isolated characters, as many a step as the rows of a batch hold."""
    config = replace(bundle.recogniser, width=bundle.recogniser.height, architecture="dcrn-os")
    characters: Any = copy.copy(job.generator)
    characters.max_length, count = 1, rows * job.recipe.max_length
    batches = PositionBatches(characters, config, count, positions=1)
    checkpoint = Checkpoint(job.run_folder / "characters.npz", repr((config, job.seed)))
    model = papers.build_character_cnn(config)
    return Lesson(model, papers.position_loss, batches, count, budget, checkpoint)
