"""A Keras model as a graph of the plain TensorFlow operations that every converter knows."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import activations, layers

from kerasocr.models.blocks import FusedBatchNormalization


def portable_function(model: keras.Model) -> tf.types.experimental.PolymorphicFunction:
    """Return the model as a function from `image`, a batch of any type, to `output`."""
    network = _portable(model)

    def run(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"output": network(tf.cast(image, tf.float32), training=False)}

    return tf.function(run, autograph=False)


def trace(model: keras.Model, spec: tf.TensorSpec) -> tf.types.experimental.ConcreteFunction:
    return portable_function(model).get_concrete_function(spec)


def owner(*functions: tf.types.experimental.ConcreteFunction) -> tf.Module:
    """Return an object in which a SavedModel of these functions can keep their variables."""
    module = tf.Module()
    module.held = list({id(v): v for function in functions for v in function.variables}.values())
    return module


def is_recurrent(layer: layers.Layer) -> bool:
    if isinstance(layer, keras.Model):
        return any(map(is_recurrent, layer.layers))
    return isinstance(layer, layers.Bidirectional | layers.RNN)


class _Call(NamedTuple):
    """One use of a layer or an operation in a model's graph."""

    operation: Any
    inputs: list[Any]  # every argument and mask that it is given, flattened
    output: Any


def _portable(model: keras.Model) -> keras.Model:
    """Return a model that computes what `model` does at inference.

    A layer is swapped only if its replacement reproduces it exactly. All others are kept.
    """
    if isinstance(model, keras.Sequential) and model.built:
        model = keras.Model(model.inputs[0], model.outputs[0])
    if not isinstance(model, keras.Function):  # a subclass has no graph to rewrite
        return model
    swaps = _swaps(*_calls(model))

    def call(operation: Any, *args: Any, **kwargs: Any) -> Any:
        if operation in swaps:
            return swaps[operation](args[0])
        return operation(*args, **kwargs)

    return _replay(model, call)


def _replay(model: keras.Model, call: Callable) -> keras.Model:
    """Build the model's graph again, with `call` to apply each layer or operation."""
    uncompiled = keras.Model(model.input, model.output)
    return keras.models.clone_model(uncompiled, clone_function=lambda old: old, call_function=call)


def _calls(model: keras.Model) -> tuple[list[_Call], list[Any]]:
    """Return the calls of the model's graph, and the tensors that it returns."""
    calls = []

    def record(operation: Any, *args: Any, **kwargs: Any) -> Any:
        output = operation(*args, **kwargs)
        given = [x for x in keras.tree.flatten((args, kwargs)) if x is not None and x is not False]
        masks = [mask for x in given if (mask := getattr(x, "_keras_mask", None)) is not None]
        calls.append(_Call(operation, given + masks, output))
        return output

    return calls, _replay(model, record).outputs


def _swaps(calls: list[_Call], outputs: list[Any]) -> dict[Any, layers.Layer]:
    """Find replacements for layers that are called once, on one tensor, with no mask or state."""
    times_called = Counter(call.operation for call in calls)
    times_read = Counter(id(x) for x in (*outputs, *(x for call in calls for x in call.inputs)))
    simple = [c for c in calls if len(c.inputs) == times_called[c.operation] == 1]
    sole_readers = {
        id(c.inputs[0]): c.operation for c in simple if times_read[id(c.inputs[0])] == 1
    }

    swaps: dict[Any, layers.Layer] = {}
    for layer, _, output in simple:
        if isinstance(layer, keras.Model):
            swaps[layer] = _portable(layer)
        elif _Recurrent.reproduces(layer):
            swaps[layer] = _Recurrent(layer)
        elif _Upsample2x.reproduces(layer):
            swaps[layer] = _Upsample2x()
        elif _Convolution.reproduces(layer):
            reader = sole_readers.get(id(output))
            norm = reader if _Convolution.can_fold(layer, reader) else None
            swaps[layer] = _Convolution(layer, norm)
            if norm:
                swaps[norm] = layers.Identity()
    return swaps


class _Convolution(layers.Layer):
    """A convolution with its batch norm folded in, in the form that TensorFlow fuses with ReLU.

    The weights are constants: with variables, oneDNN runs the fused form 300 times slower.
    """

    def __init__(self, layer: layers.Conv2D, norm: layers.BatchNormalization | None) -> None:
        super().__init__()
        kernel = layer.kernel.numpy()
        bias = layer.bias.numpy() if layer.use_bias else np.zeros(layer.filters, np.float32)
        if norm:
            gamma = norm.gamma.numpy() if norm.scale else 1
            beta = norm.beta.numpy() if norm.center else 0
            mean, variance = norm.moving_mean.numpy(), norm.moving_variance.numpy()
            gain = gamma / np.sqrt(variance + norm.epsilon)
            kernel, bias = kernel * gain, (bias - mean) * gain + beta
        self._kernel, self._bias, self._activation = kernel, bias, layer.activation
        self._strides, self._padding = layer.strides, layer.padding.upper()

    @staticmethod
    def reproduces(layer: Any) -> bool:
        return (
            type(layer) is layers.Conv2D
            and layer.data_format == "channels_last"
            and tuple(layer.dilation_rate) == (1, 1)
            and layer.groups == 1
        )

    @staticmethod
    def can_fold(layer: layers.Conv2D, norm: Any) -> bool:
        return (
            type(norm) in (layers.BatchNormalization, FusedBatchNormalization)
            and norm.axis in (-1, 3)
            and layer.activation is activations.linear
        )

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.nn.conv2d(x, self._kernel, self._strides, self._padding)
        return self._activation(tf.nn.bias_add(x, self._bias))


class _Upsample2x(layers.Layer):
    """Bilinear doubling. At a free size it is a convolution, since LiteRT resizes those slowly."""

    @staticmethod
    def reproduces(layer: Any) -> bool:
        return (
            type(layer) is layers.UpSampling2D
            and layer.data_format == "channels_last"
            and tuple(layer.size) == (2, 2)
            and layer.interpolation == "bilinear"
        )

    def call(self, x: tf.Tensor) -> tf.Tensor:
        if x.shape[1:3].is_fully_defined():  # the Edge TPU can resize, but has no DEPTH_TO_SPACE
            return tf.image.resize(x, (2 * x.shape[1], 2 * x.shape[2]))
        taps = np.array([(0.25, 0.75, 0), (0, 0.75, 0.25)], np.float32)  # for even and odd places
        quarters = np.einsum("iy,jx->yxij", taps, taps).reshape(3, 3, 4, 1)
        kernel = quarters.repeat(x.shape[-1], axis=2)
        x = tf.concat([x[:, :1], x, x[:, -1:]], 1)
        x = tf.concat([x[:, :, :1], x, x[:, :, -1:]], 2)
        x = tf.nn.depthwise_conv2d(tf.concat([x] * 4, 3), kernel, (1, 1, 1, 1), "VALID")
        return tf.nn.depth_to_space(x, 2)


class _Recurrent(layers.Layer):
    """An LSTM, GRU or simple RNN, in one or both directions, as a loop over plain tensors.

    Keras's own loop keeps tensor lists, for which TFLite needs Flex, and picks cuDNN on a GPU host.
    """

    def __init__(self, layer: layers.Layer) -> None:
        super().__init__()
        self.layer = layer

    @staticmethod
    def reproduces(layer: Any) -> bool:
        if type(layer) is layers.Bidirectional:
            halves = layer.forward_layer, layer.backward_layer
            return layer.merge_mode in _MERGES and all(map(_Recurrent.reproduces, halves))
        return (
            type(layer) in (layers.LSTM, layers.GRU, layers.SimpleRNN)
            and layer.return_sequences
            and not (layer.return_state or layer.stateful)
        )

    def compute_output_shape(self, shape: tuple) -> tuple:
        return tuple(self.layer.compute_output_shape(shape))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        layer, x = self.layer, tf.transpose(x, (1, 0, 2))
        if type(layer) is layers.Bidirectional:
            backward = tf.reverse(_run_cell(layer.backward_layer, x), [0])
            outputs = _MERGES[layer.merge_mode](_run_cell(layer.forward_layer, x), backward)
        else:
            outputs = _run_cell(layer, x)
        return tf.transpose(outputs, (1, 0, 2))


_MERGES: dict[str, Callable] = {
    "concat": lambda a, b: tf.concat([a, b], 2),
    "sum": tf.add,
    "mul": tf.multiply,
    "ave": lambda a, b: (a + b) / 2,
}


def _run_cell(rnn: layers.RNN, x: tf.Tensor) -> tf.Tensor:
    """The input and the result are (frames, batch, channels)."""
    x, frames = tf.reverse(x, [0]) if rnn.go_backwards else x, tf.shape(x)[0]

    def step(frame: tf.Tensor, state: list[tf.Tensor], outputs: tf.Tensor) -> tuple:
        output, state = rnn.cell(tf.gather(x, frame), state, training=False)
        return frame + 1, list(state), tf.concat([outputs, output[None]], 0)

    zeros = tf.zeros((tf.shape(x)[1], rnn.units))
    state, shape = [zeros] * len(rnn.state_size), tf.TensorShape([None, rnn.units])
    *_, outputs = tf.while_loop(
        lambda frame, *_: frame < frames,
        step,
        (0, state, zeros[None]),
        (tf.TensorShape([]), [shape] * len(state), tf.TensorShape([None, *shape])),
    )
    return outputs[1:]
