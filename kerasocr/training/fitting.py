"""Calling `model.fit` on generated batches, within a budget and with checkpoints."""

import itertools
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import keras
import numpy as np

from kerasocr.bundle import Part, Run
from kerasocr.data_gen.batches import Batch, echoed
from kerasocr.data_gen.workers import Supply, generate
from kerasocr.models.devices import accelerator
from kerasocr.models.muon import ConvMuon
from kerasocr.training.card import source_commit
from kerasocr.training.cluster import Cluster, join
from kerasocr.training.progress import Budget, Checkpoint, Progress

_STEPS_AN_EPOCH = 50


@dataclass(frozen=True)
class Lesson:
    """A model, and what it is to learn."""

    model: keras.Model
    loss: Callable
    batches: Callable[[np.random.Generator], tuple]
    size: int  # of a batch
    budget: Budget
    checkpoint: Checkpoint
    validate: Callable[[], dict[str, float]] | None = None
    stage: Callable[..., Batch] | None = None  # takes each batch's parts, in this process


@dataclass(frozen=True)
class Feed:
    """How batches are drawn."""

    seed: int = 0
    workers: int = 1
    echo: float = 1.0
    distinct: int | None = None  # batches to go round, in place of an endless stream
    cluster: Cluster = field(default_factory=Cluster)


def fit(lesson: Lesson, feed: Feed, rate: float) -> None:
    """Train, or carry on from the lesson's checkpoint."""
    model, checkpoint = lesson.model, lesson.checkpoint
    optimiser = ConvMuon(weight_decay=0.05, beta_2=0.99, global_clipnorm=5)
    model.compile(optimiser, lesson.loss, auto_scale_loss=False)
    optimiser.build(model.trainable_variables)
    if checkpoint.path.exists():
        checkpoint.restore(model)
        print(f"resuming after {checkpoint.seconds / 60:.1f} minutes", file=sys.stderr)
    if lesson.budget.spent(checkpoint) >= 1:
        return

    place = feed.cluster
    indices = itertools.count(checkpoint.steps * place.size + place.rank, place.size)
    in_set = (i % feed.distinct if feed.distinct else i for i in indices)
    logs = None if place.rank else checkpoint.path.parent / "logs" / checkpoint.path.stem
    with closing(Supply(generate(lesson.batches, feed.seed, in_set, feed.workers))) as supply:
        batches = itertools.starmap(lesson.stage, supply) if lesson.stage else supply
        model.fit(
            place.distribute(echoed(batches, feed.echo)),
            epochs=sys.maxsize,
            steps_per_epoch=_STEPS_AN_EPOCH,
            callbacks=[Progress(lesson.budget, rate, checkpoint, supply, logs, lesson.validate)],
            shuffle=False,
            verbose=0,
        )


def record(lesson: Lesson, part: Part, command: str, seed: int) -> Run:
    """What the model card says of a lesson that has been learnt."""
    run = lesson.checkpoint
    samples, minutes = run.steps * lesson.size * join().size, round(run.seconds / 60, 2)
    return Run(part, command, seed, samples, minutes, accelerator() or "CPU", source_commit())
