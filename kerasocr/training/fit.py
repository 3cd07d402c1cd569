"""Calling `model.fit` on generated batches, within a budget and with checkpoints."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kerasocr.data_gen.batches import echoed
from kerasocr.data_gen.style.stage import Stage
from kerasocr.data_gen.workers import TimedIterator, generate
from kerasocr.models.optimizers import ConvMuon
from kerasocr.training.callbacks import (
    BudgetBar,
    FailOnNaN,
    LogScalars,
    LogWaiting,
    ResumeCheckpoint,
    StopAtBudget,
    Validate,
    WarmupDecay,
)
from kerasocr.training.distribute import Cluster

_STEPS_PER_EPOCH = 50
_VALIDATION_SHARE = 0.05  # of the time, at most
_CHECKPOINT_SECONDS = 60
_SCHEDULERS = keras.callbacks.LearningRateScheduler, keras.callbacks.ReduceLROnPlateau


@dataclass(frozen=True)
class Phase:
    """A model, and what it is to learn in one call of `model.fit`."""

    model: keras.Model
    loss: Callable | Sequence[Callable]  # one per output of the model
    batches: Callable[[np.random.Generator], tuple]
    size: int  # of a batch
    budget: StopAtBudget
    checkpoint: Path
    identity: str = ""  # everything that must be the same for the run to resume
    validate: Callable[[], dict[str, float]] | None = None
    stage: Stage | None = None  # styles each batch


@dataclass(frozen=True)
class LoaderOptions:
    """How batches are drawn."""

    seed: int = 0
    workers: int = 1
    echo: float = 1.0
    distinct: int | None = None  # a number of batches to repeat, in place of an endless stream
    cluster: Cluster = field(default_factory=Cluster)


def default_optimizer(learning_rate: float, accumulate: int = 1) -> keras.Optimizer:
    """Return the recipes' optimiser, which updates the weights once per `accumulate` batches."""
    return ConvMuon(
        learning_rate,
        weight_decay=0.05,
        beta_2=0.99,
        global_clipnorm=5,
        gradient_accumulation_steps=accumulate if accumulate > 1 else None,
    )


def fit(
    phase: Phase,
    loader: LoaderOptions,
    optimizer: keras.Optimizer,
    peak_rate: float | None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> None:
    """Train, or carry on from the phase's checkpoint.

    The learning rate follows `WarmupDecay`, unless `peak_rate` is None or a callback schedules it.
    """
    model, budget, cluster = phase.model, phase.budget, loader.cluster
    model.compile(optimizer, phase.loss, auto_scale_loss=False)
    optimizer.build(model.trainable_variables)
    checkpoint = ResumeCheckpoint(
        phase.checkpoint, budget, phase.identity, _CHECKPOINT_SECONDS, read_only=cluster.rank > 0
    )
    if budget.steps:
        print(f"resuming after {budget.seconds / 60:.1f} minutes", file=sys.stderr)
    if budget.spent >= 1:
        checkpoint.set_model(model)
        checkpoint.on_train_begin()
        return

    indices = itertools.count(budget.steps * cluster.size + cluster.rank, cluster.size)
    in_set = (i % loader.distinct if loader.distinct else i for i in indices)
    with closing(
        TimedIterator(generate(phase.batches, loader.seed, in_set, loader.workers))
    ) as fed:
        before: list[keras.callbacks.Callback] = [budget, FailOnNaN(), LogWaiting(fed)]
        if peak_rate and not any(isinstance(callback, _SCHEDULERS) for callback in callbacks):
            before.append(WarmupDecay(peak_rate, budget))
        if phase.validate:  # the user's callbacks may watch its scores, so they need every epoch's
            before.append(Validate(phase.validate, 1 if callbacks else _VALIDATION_SHARE))
        after: list[keras.callbacks.Callback] = [checkpoint]
        if not cluster.rank:
            logs = phase.checkpoint.parent / "logs" / phase.checkpoint.stem
            after += [LogScalars(logs, budget), BudgetBar(budget)]
        try:
            model.fit(
                _training_data(fed, phase, loader),
                epochs=sys.maxsize,
                steps_per_epoch=_STEPS_PER_EPOCH,
                callbacks=[*before, *callbacks, *after],
                shuffle=False,
                verbose=0,
            )
        except Exception:
            if fed.error:  # tf.data has wrapped it in an error of its own
                raise fed.error from None
            raise


def _training_data(batches: Iterator[tuple], phase: Phase, loader: LoaderOptions) -> Any:
    """Return a `tf.data.Dataset` on TensorFlow, and a Python iterator on JAX."""
    if keras.backend.backend() != "tensorflow":
        styled = itertools.starmap(phase.stage.numpy, batches) if phase.stage else batches
        return echoed(styled, loader.echo)
    from kerasocr.data_gen.pipeline import from_batches

    first = next(batches)
    stream = itertools.chain([first], batches)
    data = from_batches(lambda: stream, first, phase.stage, loader.echo)
    return loader.cluster.distribute(data, phase.size)
