"""One process of a distributed run. It records its words and its final weights.

Usage: worker.py OUTPUT NAME LOGICAL_DEVICES [STEP_TO_DIE_AT]
"""

import itertools
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from kerasocr.data_gen.samples import Crop
from kerasocr.training import fit, packaging, trainer
from kerasocr.training.job import Job
from kerasocr.training.recipes import RECIPES

output, name, devices, *fatal = sys.argv[1:]
output = Path(output)
if keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(
        cpu, [tf.config.LogicalDeviceConfiguration()] * int(devices)
    )


def generator(rng):
    text = "".join(rng.choice(list("abcdefgh"), 12))
    with (output.parent / f"{name}.words").open("a") as words:
        print(text, file=words)
    return Crop(rng.integers(256, size=(32, 128), dtype=np.uint8), text)


class Watch(keras.callbacks.Callback):
    steps = itertools.count()

    def on_train_batch_begin(self, batch, logs=None):
        if fatal == [str(next(self.steps))]:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_train_end(self, logs=None):
        np.savez(output.parent / f"{name}.npz", *(v.numpy() for v in self.model.trainable_weights))


def write_config_only(bundle, *_):
    return bundle.save()


packaging.write_network, fit._CHECKPOINT_SECONDS, fit._STEPS_PER_EPOCH = write_config_only, 0, 10
recipe = RECIPES["maps"]
config = replace(recipe.family.recogniser, widths=(8, 16), depths=(0, 0), sequence_depth=0)
recipe = replace(recipe, family=replace(recipe.family, recogniser=config), width=128)
job = Job(recipe, generator, output, steps=30, base=False, batch=4, workers=0)
accumulate = int(devices) if keras.backend.backend() == "jax" else 1
trainer.train(replace(job, styled_share=0, callbacks=[Watch()], accumulate=accumulate))
