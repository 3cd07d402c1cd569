"""A run's clock: the budget, the learning rate that follows it, logs and checkpoints."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from tensorboard.summary import Writer
from tqdm import tqdm

from kerasocr.data_gen.workers import Supply
from kerasocr.errors import InputError
from kerasocr.utils.files import atomic_output

_WARM_UP_STEPS = 100
_DECAY = 0.6  # share of the budget over which the rate falls to zero
_STEPS_A_TICK = 10  # touching the model makes JAX hand its state back, so it is not done each step
_CHECKPOINT_SECONDS = 60
_TICKS = 1000  # of the progress bar
_VALIDATIONS = 8  # in one run


@dataclass(frozen=True)
class Budget:
    """Steps if they are given, or else minutes."""

    minutes: float
    steps: int | None = None

    def spent(self, run: "Checkpoint") -> float:
        return run.steps / self.steps if self.steps else run.seconds / (60 * self.minutes)

    def share(self, share: float) -> "Budget":
        return Budget(self.minutes * share, self.steps and math.ceil(self.steps * share))


@dataclass
class Checkpoint:
    """The weights, the optimiser's state and the place in the run, in one file."""

    path: Path
    recipe: str  # everything that must be the same for the run to carry on
    seconds: float = 0.0
    steps: int = 0

    def save(self, model: keras.Model) -> None:
        arrays = [variable.numpy() for variable in _variables(model)]
        with atomic_output(self.path) as scratch:
            np.savez(scratch, *arrays, recipe=self.recipe, seconds=self.seconds, steps=self.steps)

    def restore(self, model: keras.Model) -> None:
        with np.load(self.path) as stored:
            if str(stored["recipe"]) != self.recipe:
                raise InputError(f"{self.path}: belongs to another run; remove it to start afresh")
            for i, variable in enumerate(_variables(model)):
                variable.assign(stored[f"arr_{i}"])
            self.seconds, self.steps = float(stored["seconds"]), int(stored["steps"])


def _variables(model: keras.Model) -> list[keras.Variable]:
    return [*model.weights, *model.optimizer.variables]


class Progress(keras.callbacks.Callback):
    """Stops `fit` when the budget is spent. Compiling the first step is not counted."""

    def __init__(
        self,
        budget: Budget,
        learning_rate: float,
        checkpoint: Checkpoint,
        supply: Supply,
        logs: Path | None,  # None on machines that leave the writing to another
        validate: Callable[[], dict[str, float]] | None = None,
    ) -> None:
        super().__init__()
        self._budget, self._peak_rate, self._checkpoint = budget, learning_rate, checkpoint
        self._validate, self._writer = validate, logs and Writer(str(logs))
        self._first_step, self._last_time = checkpoint.steps, 0.0
        self._saved, self._validated = checkpoint.seconds, budget.spent(checkpoint)
        self._supply, self._epoch_start = supply, (0.0, 0.0)
        self._shown: dict[str, float] = {}
        self._bar = tqdm(
            total=_TICKS,
            disable=not logs,
            mininterval=2,
            bar_format="{l_bar}{bar}| {remaining} left{postfix}",
        )

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        self._epoch_start = time.monotonic(), self._supply.seconds_waited

    def on_train_batch_begin(self, batch: int, logs: dict | None = None) -> None:
        run, now = self._checkpoint, time.monotonic()
        ahead = 1 - self._budget.spent(run)  # with this step, so that the last has a rate too
        if run.steps > self._first_step + 1:
            run.seconds += now - self._last_time
        self._last_time, steps_done = now, run.steps
        run.steps += 1
        left = 1 - self._budget.spent(run)
        if (steps_done - self._first_step) % _STEPS_A_TICK == 0 or left <= 0:
            share = min((steps_done + _STEPS_A_TICK) / _WARM_UP_STEPS, 1, ahead / _DECAY)
            self.model.optimizer.learning_rate = self._peak_rate * share
            self.model.stop_training = left <= 0
            self._bar.update(round(_TICKS * (1 - max(0, left))) - self._bar.n)

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        run, scores = self._checkpoint, dict(logs or {})
        if not math.isfinite(scores["loss"]):
            raise InputError("the loss is no longer a number; lower --learning-rate")
        if not self._writer:
            return
        began, waited = self._epoch_start
        scores["waiting"] = (self._supply.seconds_waited - waited) / (time.monotonic() - began)
        due = run.seconds - self._saved > _CHECKPOINT_SECONDS
        if self._validate and due and self._budget.spent(run) - self._validated > 1 / _VALIDATIONS:
            scores |= {f"val_{name}": value for name, value in self._validate().items()}
            self._validated = self._budget.spent(run)
        for name, value in scores.items():
            self._writer.add_scalar(name, value, run.steps)
        self._writer.flush()
        self._shown |= scores | {"steps": run.steps}
        self._bar.set_postfix(
            {
                k: v
                for k, v in self._shown.items()
                if k in ("loss", "steps", "waiting", "val_ler", "val_accuracy")
            },
            refresh=False,
        )
        if due or self.model.stop_training:
            run.save(self.model)
            self._saved = run.seconds

    def on_train_end(self, logs: dict | None = None) -> None:
        self._bar.close()
        if self._writer:
            self._writer.close()
