"""A Keras model as a graph of the plain TensorFlow operations that every converter knows."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import activations, layers


def portable_function(model: keras.Model) -> tf.types.experimental.PolymorphicFunction:
    """The model as a function from `image`, a batch of any type, to `output`."""
    network = _portable(model)

    def run(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"output": network(tf.cast(image, tf.float32), training=False)}

    return tf.function(run, autograph=False)


def trace(model: keras.Model, spec: tf.TensorSpec) -> tf.types.experimental.ConcreteFunction:
    return portable_function(model).get_concrete_function(spec)


def owner(*functions: tf.types.experimental.ConcreteFunction) -> tf.Module:
    """The object that a SavedModel of these functions keeps their variables in."""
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
    """A model that computes what `model` does at inference.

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
    """The calls of the model's graph, and the tensors that it returns."""
    calls = []

    def record(operation: Any, *args: Any, **kwargs: Any) -> Any:
        output = operation(*args, **kwargs)
        given = [x for x in keras.tree.flatten((args, kwargs)) if x is not None and x is not False]
        masks = [mask for x in given if (mask := getattr(x, "_keras_mask", None)) is not None]
        calls.append(_Call(operation, given + masks, output))
        return output

    return calls, _replay(model, record).outputs


def _swaps(calls: list[_Call], outputs: list[Any]) -> dict[Any, layers.Layer]:
    """Replacements for layers that are called once, on one tensor, with no mask or state."""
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
        elif _BiLSTM.reproduces(layer):
            swaps[layer] = _BiLSTM(layer)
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
            type(norm) is layers.BatchNormalization
            and norm.axis in (-1, 3)
            and layer.activation is activations.linear
        )

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.nn.conv2d(x, self._kernel, self._strides, self._padding)
        return self._activation(tf.nn.bias_add(x, self._bias))


class _Upsample2x(layers.Layer):
    """Bilinear doubling as a convolution. LiteRT has no fast kernel to resize to a free size."""

    @staticmethod
    def reproduces(layer: Any) -> bool:
        return (
            type(layer) is layers.UpSampling2D
            and layer.data_format == "channels_last"
            and tuple(layer.size) == (2, 2)
            and layer.interpolation == "bilinear"
        )

    def call(self, x: tf.Tensor) -> tf.Tensor:
        taps = np.array([(0.25, 0.75, 0), (0, 0.75, 0.25)], np.float32)  # for even and odd places
        quarters = np.einsum("iy,jx->yxij", taps, taps).reshape(3, 3, 4, 1)
        kernel = quarters.repeat(x.shape[-1], axis=2)
        x = tf.concat([x[:, :1], x, x[:, -1:]], 1)
        x = tf.concat([x[:, :, :1], x, x[:, :, -1:]], 2)
        x = tf.nn.depthwise_conv2d(tf.concat([x] * 4, 3), kernel, (1, 1, 1, 1), "VALID")
        return tf.nn.depth_to_space(x, 2)


class _BiLSTM(layers.Layer):
    """A bidirectional LSTM as one loop over plain tensors.

    Keras's own loop keeps tensor lists, for which TFLite needs Flex, and picks cuDNN on a GPU host.
    """

    def __init__(self, layer: layers.Bidirectional) -> None:
        super().__init__()
        self.cells = [layer.forward_layer.cell, layer.backward_layer.cell]
        self._units = layer.forward_layer.units

    @staticmethod
    def reproduces(layer: Any) -> bool:
        if type(layer) is not layers.Bidirectional or layer.merge_mode != "concat":
            return False
        return all(
            type(lstm) is layers.LSTM
            and (lstm.units, lstm.go_backwards) == (layer.forward_layer.units, backwards)
            and (lstm.activation, lstm.recurrent_activation)
            == (activations.tanh, activations.sigmoid)
            and (lstm.use_bias and lstm.return_sequences)
            and not (lstm.return_state or lstm.stateful)
            for lstm, backwards in ((layer.forward_layer, False), (layer.backward_layer, True))
        )

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:2], 2 * self._units)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.transpose(x, (1, 0, 2))
        ahead, behind = (tf.matmul(x, cell.kernel) + cell.bias for cell in self.cells)
        kernels = [tf.convert_to_tensor(cell.recurrent_kernel) for cell in self.cells]
        frames = tf.shape(x)[0]

        def step(frame: tf.Tensor, *state: tf.Tensor) -> tuple[tf.Tensor, ...]:
            hidden, memory, outputs = state  # the first two are (direction, batch, units)
            given = tf.gather(ahead, frame), tf.gather(behind, frames - 1 - frame)
            recalled = list(map(tf.matmul, tf.unstack(hidden), kernels))
            admit, keep, news, show = tf.split(tf.stack(given) + tf.stack(recalled), 4, axis=2)
            memory = tf.sigmoid(keep) * memory + tf.sigmoid(admit) * tf.tanh(news)
            hidden = tf.sigmoid(show) * tf.tanh(memory)
            return frame + 1, hidden, memory, tf.concat([outputs, hidden[None]], 0)

        rest = tf.zeros((2, tf.shape(x)[1], self._units))
        *_, outputs = tf.while_loop(
            lambda frame, *_: frame < frames,
            step,
            (0, rest, rest, rest[None]),
            (tf.TensorShape([]), rest.shape, rest.shape, tf.TensorShape([None, *rest.shape])),
        )
        forward, backward = tf.unstack(outputs[1:], axis=1)
        return tf.transpose(tf.concat([forward, tf.reverse(backward, [0])], 2), (1, 0, 2))
