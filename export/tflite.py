"""TFLite with uint8 input and built-in operators only."""

import contextlib
import io
import re
import warnings
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from kerasocr.errors import InputError
from kerasocr.export.inference_graph import is_recurrent, owner, trace
from kerasocr.preprocess import Grey
from kerasocr.utils.native_logs import without_native_messages

Size = tuple[int, int]  # a fixed height and width of the input, in pixels


def convert_float(model: keras.Model, half: bool = False, size: Size | None = None) -> bytes:
    """Convert a float32 model. With `half`, weights are stored as float16."""
    converter = _converter(model, tf.uint8, size)
    if half:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16]
    return _convert(converter)


def convert_int8(model: keras.Model, images: Sequence[Grey], size: Size | None = None) -> bytes:
    """Convert a float32 model to full int8, with ranges calibrated on `images`.

    TFLite cannot calibrate a loop, and an LSTM's memory does not fit 8 bits. So a recurrent model
    gets int8 weights and products, with ranges found as it runs, and gives float32.
    """
    converter = _converter(model, tf.uint8 if is_recurrent(model) else tf.float32, size)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if not is_recurrent(model):
        full_range = images[0].copy()  # makes the input's scale 1, so pixels go in as they are
        full_range.flat[:2] = 0, 255
        converter.representative_dataset = lambda: (
            [image[None, ..., None].astype(np.float32)] for image in (full_range, *images)
        )
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = tf.uint8
        converter.inference_output_type = tf.int8
    return _convert(converter)


def _converter(model: keras.Model, dtype: tf.DType, size: Size | None) -> tf.lite.TFLiteConverter:
    function = trace(model, tf.TensorSpec((1, *(size or model.input_shape[1:3]), 1), dtype))
    return tf.lite.TFLiteConverter.from_concrete_functions([function], owner(function))


def _convert(converter: tf.lite.TFLiteConverter) -> bytes:
    with (
        without_native_messages(),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            return bytes(converter.convert())
        except Exception as error:  # TensorFlow's ConverterError is not public
            found = re.findall(r"'(tf\.\w+)' op", str(error))
            cause = f"it has no {', '.join(sorted(set(found)))}" if found else str(error)[:200]
            raise InputError(f"TFLite cannot run this network: {cause}") from error
