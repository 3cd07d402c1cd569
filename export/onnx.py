"""ONNX with uint8 input, and any batch size and width."""

import keras
import tensorflow as tf
import tf2onnx

from kerasocr.export.inference_graph import portable_function

OPSET = 17


def convert_onnx(model: keras.Model, metadata: dict[str, str]) -> bytes:
    spec = tf.TensorSpec(model.input_shape, tf.uint8, name="image")
    proto, _ = tf2onnx.convert.from_function(portable_function(model), [spec], opset=OPSET)
    for key, value in metadata.items():
        proto.metadata_props.add(key=key, value=value)

    # tf2onnx numbers the free sides, and cannot always tell the output's channels.
    (inputs,), (outputs,) = proto.graph.input, proto.graph.output
    rows = ("frames",) if len(model.output_shape) == 3 else ("rows", "columns")
    for tensor, shape, names in (
        (inputs, model.input_shape, ("batch", "height", "width", "grey")),
        (outputs, model.output_shape, ("batch", *rows, "channels")),
    ):
        sides = tensor.type.tensor_type.shape.dim
        del sides[:]
        for size, name in zip(shape, names, strict=True):
            sides.add(**{"dim_value": size} if size else {"dim_param": name})
    return bytes(proto.SerializeToString())
