"""Generated batches as a `tf.data.Dataset`, with no files in between."""

import itertools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from kerasocr.data_gen.workers import generate, seeded


def dataset(
    batches: Callable[[np.random.Generator], tuple],
    seed: int = 0,
    workers: int = 1,
    stage: Callable | None = None,
) -> tf.data.Dataset:
    """An endless dataset of `CropBatches` or the like, made in `workers` processes.

    Each iterator carries on where the last one stopped, so no epoch repeats another.
    `LayeredBatches` need a style's `Stage`.
    """
    sample = batches(seeded(seed, 0))
    signature = tf.nest.map_structure(lambda part: tf.TensorSpec(part.shape, part.dtype), sample)
    indices = itertools.count()
    data = tf.data.Dataset.from_generator(
        lambda: generate(batches, seed, indices, workers), output_signature=signature
    )
    return (data.map(stage) if stage else data).prefetch(2)
