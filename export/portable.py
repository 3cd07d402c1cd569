"""A Keras model as a graph of the plain TensorFlow operations that every converter knows."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers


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


def is_recurrent(model: keras.Model) -> bool:
    return any(isinstance(layer, layers.Bidirectional) for layer in model.layers)


def _portable(model: keras.Model) -> keras.Model:
    """A model that computes what `model` does at inference."""
    norms = {
        id(layer.input): layer
        for layer in model.layers
        if isinstance(layer, layers.BatchNormalization)
    }
    swaps = {}
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            swaps[layer.name] = _portable(layer)
        elif isinstance(layer, layers.Bidirectional):
            swaps[layer.name] = _Recurrence(layer)
        elif isinstance(layer, layers.UpSampling2D):
            swaps[layer.name] = _Doubling()
        elif type(layer) is layers.Conv2D:
            norm = norms.get(id(layer.output))
            swaps[layer.name] = _Convolution(layer, norm)
            if norm:
                swaps[norm.name] = layers.Identity()
    return keras.models.clone_model(model, clone_function=lambda old: swaps.get(old.name, old))


class _Convolution(layers.Layer):
    """A convolution with its batch norm folded in, in the form that TensorFlow fuses with ReLU.

    The weights are constants: with variables, oneDNN runs the fused form 300 times slower.
    """

    def __init__(self, layer: layers.Conv2D, norm: layers.BatchNormalization | None) -> None:
        super().__init__()
        kernel = layer.kernel.numpy()
        bias = layer.bias.numpy() if layer.use_bias else np.zeros(layer.filters, np.float32)
        if norm:
            gamma, beta, mean, variance = norm.get_weights()
            gain = gamma / np.sqrt(variance + norm.epsilon)
            kernel, bias = kernel * gain, (bias - mean) * gain + beta
        self._kernel, self._bias = kernel, bias
        self._strides, self._padding = layer.strides, layer.padding.upper()

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.nn.conv2d(x, self._kernel, self._strides, self._padding)
        return tf.nn.bias_add(x, self._bias)


class _Doubling(layers.Layer):
    """Bilinear doubling as a convolution. LiteRT has no fast kernel to resize to a free size."""

    def call(self, x: tf.Tensor) -> tf.Tensor:
        taps = np.array([(0.25, 0.75, 0), (0, 0.75, 0.25)], np.float32)  # for even and odd places
        quarters = np.einsum("iy,jx->yxij", taps, taps).reshape(3, 3, 4, 1)
        kernel = quarters.repeat(x.shape[-1], axis=2)
        x = tf.concat([x[:, :1], x, x[:, -1:]], 1)
        x = tf.concat([x[:, :, :1], x, x[:, :, -1:]], 2)
        x = tf.nn.depthwise_conv2d(tf.concat([x] * 4, 3), kernel, (1, 1, 1, 1), "VALID")
        return tf.nn.depth_to_space(x, 2)


class _Recurrence(layers.Layer):
    """A bidirectional LSTM as one loop over plain tensors.

    Keras's own loop keeps tensor lists, for which TFLite needs Flex, and picks cuDNN on a GPU host.
    """

    def __init__(self, layer: layers.Bidirectional) -> None:
        super().__init__()
        self.cells = [layer.forward_layer.cell, layer.backward_layer.cell]
        self._units = layer.forward_layer.units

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
