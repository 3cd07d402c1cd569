from collections import Counter

import numpy as np
import pytest
import tensorflow as tf

from kerasocr.data_gen.pipeline import dataset


def numbers(rng):
    return (rng.integers(1 << 30, size=2), rng.random(3)), np.zeros(2)


def test_each_batch_is_echoed_the_given_number_of_times():
    batches = dataset(numbers, workers=0, echo=2.5).take(1500).as_numpy_iterator()
    counts = Counter(int(inputs[0][0]) for inputs, _ in batches)
    first = [int(numbers(np.random.default_rng((0, i)))[0][0][0]) for i in range(20)]
    assert [counts[number] for number in first] == [2, 3] * 10


@pytest.mark.parametrize("gpus", [[], ["a GPU"]])
def test_a_stage_gives_the_same_inside_and_outside_the_graph(gpus, monkeypatch):
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: gpus)
    data = dataset(numbers, workers=0, stage=lambda inputs, targets: (2 * inputs[1], targets))
    assert data.element_spec[0].shape == (3,)
    wanted = 2 * numbers(np.random.default_rng((0, 0)))[0][1]
    np.testing.assert_array_equal(next(iter(data))[0], wanted)
