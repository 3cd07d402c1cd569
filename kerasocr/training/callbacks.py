"""The Keras callbacks of a training run. Each also works in your own `model.fit`.

    budget = StopAtBudget(minutes=10)
    callbacks = [budget, WarmupDecay(4e-3, budget), ResumeCheckpoint("run.npz", budget)]
    model.fit(data, epochs=10_000, steps_per_epoch=50, callbacks=callbacks)

`StopAtBudget` counts the run's steps and time for the others, so it comes first in the list.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from tqdm import tqdm

from kerasocr.data_gen.workers import TimedIterator
from kerasocr.errors import InputError
from kerasocr.utils.files import atomic_file

_COMPILING_STEPS = 2
_STEPS_PER_UPDATE = 10  # JAX copies its state back whenever a callback touches the model


class StopAtBudget(keras.callbacks.Callback):
    """Stops training after `steps` batches if they are given, and otherwise after `minutes`.

    The time that the first steps take to compile is not counted.
    """

    def __init__(self, minutes: float | None = None, steps: int | None = None) -> None:
        super().__init__()
        if not (minutes or steps):
            raise InputError("a budget needs minutes or steps")
        self.max_seconds, self.max_steps = 60 * (minutes or 0), steps
        self.seconds, self.steps = 0.0, 0
        self.spent_before_step = 0.0

    @property
    def spent(self) -> float:
        """The share of the budget that is used, counting the current step."""
        return self.steps / self.max_steps if self.max_steps else self.seconds / self.max_seconds

    def on_train_begin(self, logs: dict | None = None) -> None:
        self._timed_from, self._last_time = self.steps + _COMPILING_STEPS, 0.0

    def on_train_batch_begin(self, batch: int, logs: dict | None = None) -> None:
        self.spent_before_step, now = self.spent, time.monotonic()
        if self.steps >= self._timed_from:
            self.seconds += now - self._last_time
        self._last_time, self.steps = now, self.steps + 1
        if self.spent >= 1:
            self.model.stop_training = True


class WarmupDecay(keras.callbacks.Callback):
    """Raises the learning rate to `peak` over `warmup_steps`, and later lowers it towards zero.

    `decay` is the share of the budget, at its end, over which the rate falls.
    """

    def __init__(
        self, peak: float, budget: StopAtBudget, warmup_steps: int = 100, decay: float = 0.6
    ) -> None:
        super().__init__()
        self._peak, self._budget = peak, budget
        self._warmup_steps, self._decay = max(1, warmup_steps), decay

    def on_train_batch_begin(self, batch: int, logs: dict | None = None) -> None:
        budget = self._budget
        if batch % _STEPS_PER_UPDATE == 0 or budget.spent >= 1:
            warmed = (budget.steps - 1 + _STEPS_PER_UPDATE) / self._warmup_steps
            left = max(0, 1 - budget.spent_before_step) / self._decay
            self.model.optimizer.learning_rate = self._peak * min(warmed, 1, left)


class ResumeCheckpoint(keras.callbacks.Callback):
    """Keeps the weights, the optimiser's state and the spent budget in the file `path`.

    If the file exists, training carries on from it. It is refused unless it was written with the
    same `identity`. It is saved after the first epoch that ends `seconds` after the last save, and
    when training ends. With `read_only`, another process does the saving.
    """

    def __init__(
        self,
        path: str | Path,
        budget: StopAtBudget,
        identity: str = "",
        seconds: float = 60,
        read_only: bool = False,
    ) -> None:
        super().__init__()
        self._path, self._budget, self._identity = Path(path), budget, identity
        self._interval, self._read_only = seconds, read_only
        if self._path.exists():
            with np.load(self._path) as stored:
                if str(stored["recipe"]) != identity:
                    raise InputError(f"{path}: belongs to another run; remove it to start afresh")
                budget.seconds, budget.steps = float(stored["seconds"]), int(stored["steps"])
        self._saved_at = budget.seconds

    def on_train_begin(self, logs: dict | None = None) -> None:
        if not self._path.exists():
            return
        if not self.model.optimizer.built:
            self.model.optimizer.build(self.model.trainable_variables)
        with np.load(self._path) as stored:
            for i, variable in enumerate(self._variables()):
                variable.assign(stored[f"arr_{i}"])

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        if self._budget.seconds - self._saved_at >= self._interval:
            self._save()

    def on_train_end(self, logs: dict | None = None) -> None:
        self._save()

    def _save(self) -> None:
        if self._read_only:
            return
        arrays, budget = [variable.numpy() for variable in self._variables()], self._budget
        # Given a path, NumPy would add ".npz" to any other suffix.
        with atomic_file(self._path) as file:
            np.savez(
                file, *arrays, recipe=self._identity, seconds=budget.seconds, steps=budget.steps
            )
        self._saved_at = budget.seconds

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.weights, *self.model.optimizer.variables]


class Validate(keras.callbacks.Callback):
    """Adds the scores that `measure` returns to an epoch's logs, with the prefix "val_".

    It measures after every epoch, unless that would take more than `max_share` of the time.
    Callbacks that watch these scores must come after it in the list.
    """

    def __init__(self, measure: Callable[[], dict[str, float]], max_share: float = 1.0) -> None:
        super().__init__()
        self._measure, self._max_share, self._due = measure, max_share, 0.0

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        if logs is not None and (start := time.monotonic()) >= self._due:
            logs.update({f"val_{name}": value for name, value in self._measure().items()})
            self._due = start + (time.monotonic() - start) / self._max_share


class FailOnNaN(keras.callbacks.Callback):
    """Raises an error after an epoch whose loss is not finite, before anything is saved."""

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        if logs and not math.isfinite(logs["loss"]):
            raise InputError("the loss is no longer a number; lower --learning-rate")


class LogWaiting(keras.callbacks.Callback):
    """Logs as "waiting" the share of each epoch's time that was spent waiting for `batches`."""

    def __init__(self, batches: TimedIterator) -> None:
        super().__init__()
        self._batches = batches

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        self._began, self._waited = time.monotonic(), self._batches.seconds_waited

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        if logs is not None:
            waited = self._batches.seconds_waited - self._waited
            logs["waiting"] = waited / (time.monotonic() - self._began)


class LogScalars(keras.callbacks.Callback):
    """Writes each epoch's logs for TensorBoard. Keras's own callback would need TensorFlow."""

    def __init__(self, folder: str | Path, budget: StopAtBudget) -> None:
        super().__init__()
        self._folder, self._budget = folder, budget

    def on_train_begin(self, logs: dict | None = None) -> None:
        from tensorboard.summary import Writer

        self._writer = Writer(str(self._folder))

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        for name, value in (logs or {}).items():
            self._writer.add_scalar(name, value, self._budget.steps)
        self._writer.flush()

    def on_train_end(self, logs: dict | None = None) -> None:
        self._writer.close()


class BudgetBar(keras.callbacks.Callback):
    """Shows the spent share of the budget as a progress bar, with the latest scores."""

    _TICKS, _SHOWN = 1000, ("loss", "waiting", "val_ler", "val_accuracy")

    def __init__(self, budget: StopAtBudget) -> None:
        super().__init__()
        self._budget = budget
        self._scores: dict[str, float] = {}

    def on_train_begin(self, logs: dict | None = None) -> None:
        layout = "{l_bar}{bar}| {remaining} left{postfix}"
        self._bar = tqdm(total=self._TICKS, initial=self._ticks(), mininterval=2, bar_format=layout)

    def on_train_batch_begin(self, batch: int, logs: dict | None = None) -> None:
        self._bar.update(self._ticks() - self._bar.n)

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        self._scores |= {name: value for name, value in (logs or {}).items() if name in self._SHOWN}
        self._bar.set_postfix(self._scores | {"steps": self._budget.steps}, refresh=False)

    def on_train_end(self, logs: dict | None = None) -> None:
        self._bar.close()

    def _ticks(self) -> int:
        return round(self._TICKS * min(1, self._budget.spent))
