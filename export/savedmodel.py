"""A SavedModel for TensorFlow Serving, with its warm-up requests and batching parameters."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import keras
import numpy as np
import tensorflow as tf

from kerasocr.bundle import Bundle, Part
from kerasocr.data_gen.defaults import crop_generator
from kerasocr.data_gen.workers import unseen_samples
from kerasocr.export.inference_graph import owner, trace
from kerasocr.export.serving.reader import GraphReader

WARM_UP, BATCHING = "assets.extra/tf_serving_warmup_requests", "batching_params.pbtxt"

_WARM_UP_CROPS, _WARM_UP_SIDE = 4, 128
# Without padding, two requests with images of different sizes would fail each other.
_BATCHING_PARAMETERS = """\
max_batch_size { value: 256 }
batch_timeout_micros { value: 0 }
max_enqueued_batches { value: 1000 }
pad_variable_length_inputs: true
"""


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
    _write_warm_up(bundle, models, folder / WARM_UP)
    (folder / BATCHING).write_text(_BATCHING_PARAMETERS, "ascii")


def _write_warm_up(bundle: Bundle, models: Mapping[Part, keras.Model], path: Path) -> None:
    """Write a request for each signature. The images are generated, so they hold no user's text."""
    crops = unseen_samples(crop_generator(bundle.unit), 0, _WARM_UP_CROPS)
    files = [
        cv2.imencode(".jpg" if i % 2 else ".png", crop.image)[1].tobytes()
        for i, crop in enumerate(crops)
    ]
    images: dict[str, np.ndarray] = dict.fromkeys(
        ("serving_default", "logits"), np.array(files, object)
    )
    for part, model in models.items():
        sides = (side or _WARM_UP_SIDE for side in model.input_shape[1:])
        images[part] = np.ones((1, *sides), np.uint8)
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as records:
        for signature, image in images.items():
            records.write(_prediction_log(signature, image))


def _prediction_log(signature: str, image: np.ndarray) -> bytes:
    """Encode a PredictionLog message, whose package would pin the version of TensorFlow."""
    model_spec = _field(3, signature.encode())
    inputs = _field(1, b"image") + _field(2, tf.make_tensor_proto(image).SerializeToString())
    request = _field(1, model_spec) + _field(2, inputs)
    return _field(6, _field(1, request))  # predict_log.request


def _field(number: int, payload: bytes) -> bytes:
    """Encode a length-delimited field of a protocol buffer."""
    head, length = bytearray([number << 3 | 2]), len(payload)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + payload
