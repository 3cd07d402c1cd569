"""The callbacks, in a user's own `model.fit`."""

import itertools
from types import SimpleNamespace

import keras
import numpy as np
import pytest

from kerasocr import InputError
from kerasocr.training import callbacks
from kerasocr.training.callbacks import (
    FailOnNaN,
    ResumeCheckpoint,
    StopAtBudget,
    Validate,
    WarmupDecay,
)
from kerasocr.training.fit import default_optimizer

X = np.linspace(-1, 1, 8, dtype=np.float32)[:, None]


def fit(*callbacks, y=3 * X, optimizer="adam"):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, kernel_initializer="ones")])
    model.compile(optimizer, "mse")
    model.fit(X, y, batch_size=4, epochs=99, shuffle=False, callbacks=list(callbacks), verbose=0)
    return model


@pytest.mark.parametrize("limit", [{"steps": 1}, {"steps": 11}, {"steps": 300}, {"minutes": 1}])
def test_every_step_of_the_budget_has_a_rate(limit, monkeypatch):
    monkeypatch.setattr(callbacks, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    budget, rates = StopAtBudget(**limit), []
    both = keras.callbacks.CallbackList([budget, WarmupDecay(1.0, budget)])
    both.set_model(model := SimpleNamespace(optimizer=SimpleNamespace(), stop_training=False))
    budget.on_train_begin()
    while not model.stop_training:
        both.on_train_batch_begin(len(rates))
        rates.append(model.optimizer.learning_rate)
    assert len(rates) == limit.get("steps", 62)  # a second each, and two that compile
    assert 0 < min(rates) <= max(rates[0], rates[-1]) < 0.2
    assert (max(rates) == 1) == (len(rates) == 300)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    for steps in (4, 10):
        budget = StopAtBudget(steps=steps)
        resumed = fit(budget, ResumeCheckpoint(tmp_path / "run.ckpt", budget, "a"))
    whole = fit(StopAtBudget(steps=10))
    assert int(resumed.optimizer.iterations) == 10
    np.testing.assert_array_equal(resumed.get_weights()[0], whole.get_weights()[0])
    with pytest.raises(InputError, match="another run"):
        ResumeCheckpoint(tmp_path / "run.ckpt", budget, "b")


def test_a_budget_without_a_limit_is_refused():
    with pytest.raises(InputError, match="minutes or steps"):
        StopAtBudget()


def test_keras_callbacks_can_watch_the_validation():
    errors = iter([3, 2, 2.5, 1])
    stop = keras.callbacks.EarlyStopping("val_ler", mode="min")
    model = fit(StopAtBudget(steps=99), Validate(lambda: {"ler": next(errors)}), stop)
    assert model.history.history["val_ler"] == [3, 2, 2.5]


def test_a_diverged_run_is_not_saved(tmp_path):
    budget = StopAtBudget(steps=2)
    with pytest.raises(InputError, match="no longer a number"):
        fit(budget, FailOnNaN(), ResumeCheckpoint(tmp_path / "run.npz", budget), y=X * np.nan)
    assert not list(tmp_path.iterdir())


def test_accumulated_gradients_equal_those_of_one_larger_batch():
    x, y = np.random.default_rng(0).normal(size=(2, 8, 1, 1, 16)).astype(np.float32)
    kernels = []
    for accumulate in (1, 2):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.Input((1, 1, 16)), keras.layers.Conv2D(16, 1)])
        start = model.get_weights()[0]
        model.compile(default_optimizer(0.1, accumulate), "mse")
        model.fit(x, y, batch_size=8 // accumulate, epochs=2, shuffle=False, verbose=0)
        kernels.append(model.get_weights()[0])
    assert np.abs(kernels[0] - start).max() > 0.01
    np.testing.assert_allclose(*kernels, atol=1e-3)
