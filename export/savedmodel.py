"""A SavedModel for TensorFlow Serving."""

from collections.abc import Mapping
from pathlib import Path

import keras
import tensorflow as tf

from kerasocr.bundle import Bundle, Part
from kerasocr.export.inference_graph import owner, trace
from kerasocr.export.serving.reader import GraphReader


def write_saved_model(bundle: Bundle, models: Mapping[Part, keras.Model], folder: Path) -> None:
    """The signatures are `serving_default`, `logits`, and each network's own under its name."""
    networks = {
        part: trace(model, tf.TensorSpec(model.input_shape, tf.uint8))
        for part, model in models.items()
    }
    root = owner(*networks.values())
    root.reader = reader = GraphReader(bundle, networks["recogniser"])
    files = tf.TensorSpec([None], tf.string)
    readers = {
        name: tf.function(method, autograph=False).get_concrete_function(files)
        for name, method in (("serving_default", reader.read), ("logits", reader.logits))
    }
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, folder, readers | networks, options)
