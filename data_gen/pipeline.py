"""Generated batches as a `tf.data.Dataset`, with no files in between."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from kerasocr.data_gen.workers import generate, seeded

_ECHO_BUFFER = 64  # batches, among which the repeats of a batch are spread


def dataset(
    batches: Callable[[np.random.Generator], tuple],
    seed: int = 0,
    workers: int = 1,
    stage: Callable | None = None,
    echo: float = 1.0,
) -> tf.data.Dataset:
    """Return an endless dataset. Each iterator carries on where the last one stopped.

    Args:
        batches: Makes one batch from a random generator, as `CropBatches` does.
        seed: With the same seed, any number of workers gives the same batches.
        workers: The number of processes that make batches. With 0, this process does.
        stage: Is mapped over the batches. `LayeredBatches` need a style's `Stage` here.
        echo: How many times each batch is used on average, if a GPU outruns the workers.
    """
    indices, sample = itertools.count(), batches(seeded(seed, 0))
    return from_batches(lambda: generate(batches, seed, indices, workers), sample, stage, echo)


def from_batches(
    source: Callable[[], Iterator[tuple]], sample: tuple, stage: Callable | None, echo: float
) -> tf.data.Dataset:
    """Build the pipeline on a source of batches that all have the shapes of `sample`."""
    signature = tf.nest.map_structure(lambda part: tf.TensorSpec(part.shape, part.dtype), sample)
    data = tf.data.Dataset.from_generator(source, output_signature=signature)
    if stage and tf.config.list_logical_devices("GPU"):
        data = data.map(_outside_the_graph(stage, signature))
    elif stage:
        data = data.map(stage)
    if echo > 1:
        data = data.enumerate().flat_map(_repeater(echo)).shuffle(_ECHO_BUFFER, seed=0)
    return data.prefetch(2)


def _outside_the_graph(stage: Callable, signature: tuple) -> Callable:
    """tf.data keeps a mapped function on the CPU, but one that Python calls runs on the GPU."""
    compiled = tf.function(stage).get_concrete_function(*signature)
    results = tf.nest.flatten(compiled.structured_outputs)

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        batch = tf.nest.pack_sequence_as(signature, list(map(tf.constant, arrays)))
        return [part.numpy() for part in tf.nest.flatten(compiled(*batch))]

    def mapped(*batch: Any) -> Any:
        parts = tf.numpy_function(run, tf.nest.flatten(batch), [part.dtype for part in results])
        shaped = [tf.ensure_shape(a, b.shape) for a, b in zip(parts, results, strict=True)]
        return tf.nest.pack_sequence_as(compiled.structured_outputs, shaped)

    return mapped


def _repeater(echo: float) -> Callable:
    def repeat(index: tf.Tensor, batch: tuple) -> tf.data.Dataset:
        before, after = tf.unstack(
            tf.cast(echo * tf.cast([index, index + 1], tf.float64), tf.int64)
        )
        return tf.data.Dataset.from_tensors(batch).repeat(after - before)

    return repeat
