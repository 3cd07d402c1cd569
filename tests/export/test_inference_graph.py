"""The rewritten graph against Keras's own, for networks that users may build."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from kerasocr.export.inference_graph import portable_function, trace
from kerasocr.export.tflite import convert_float
from kerasocr.inference.backends import LiteNetwork

SHAPE = 8, 12, 1


def conv(**options):
    return layers.Conv2D(4, 3, padding="same", **options)


def norm(**options):
    return layers.BatchNormalization(**options)


def frames(x):
    return layers.Reshape((8, 12))(x)


def lstm(**options):
    return layers.LSTM(3, **{"return_sequences": True} | options)


def both_ways(layer, **options):
    return lambda x: layers.Bidirectional(layer(), **options)(frames(x))


def shared_convolution(x):
    shared = conv()
    return norm()(shared(x)) + shared(1 - x)


def shared_norm(x):
    shared = norm()
    return shared(conv()(x)) + shared(conv(activation="relu")(x))


NETWORKS = {
    "activation": lambda x: conv(activation="relu")(x),
    "activation before a norm": lambda x: norm()(conv(activation="tanh")(x)),
    "dilation": lambda x: norm()(conv(dilation_rate=2)(x)),
    "groups": lambda x: conv(groups=2)(conv()(x)),
    "no gamma": lambda x: norm(scale=False)(conv()(x)),
    "no beta": lambda x: norm(center=False)(conv(use_bias=False)(x)),
    "a norm of rows": lambda x: norm(axis=1)(conv()(x)),
    "a skip round the norm": lambda x: norm()(y := conv()(x)) + y,
    "two norms": lambda x: norm()(y := conv()(x)) * norm()(y),
    "an output before the norm": lambda x: [y := conv()(x), norm()(y)],
    "shared convolution": shared_convolution,
    "shared norm": shared_norm,
    "nested": lambda x: keras.Sequential([conv(), norm(), conv(activation="relu")])(x),
    "nearest": lambda x: layers.UpSampling2D()(x),
    "bilinear": lambda x: layers.UpSampling2D(interpolation="bilinear")(x),
    "other size": lambda x: layers.UpSampling2D((1, 3), interpolation="bilinear")(x),
    "lstm": both_ways(lstm),
    "gru": both_ways(lambda: layers.GRU(3, return_sequences=True)),
    "one way": lambda x: layers.SimpleRNN(3, return_sequences=True)(frames(x)),
    "summed": both_ways(lstm, merge_mode="sum"),
    "last frame": both_ways(lambda: lstm(return_sequences=False)),
    "no bias": both_ways(lambda: lstm(use_bias=False)),
    "other gates": both_ways(lambda: lstm(recurrent_activation="hard_sigmoid")),
    "backwards": lambda x: layers.Bidirectional(lstm(go_backwards=True), backward_layer=lstm())(
        frames(x)
    ),
    "masked": lambda x: layers.Bidirectional(lstm())(layers.Masking()(frames(x))),
}


@pytest.fixture
def image():
    pixels = np.random.default_rng(0).integers(0, 4, (1, *SHAPE)).astype(np.float32)
    pixels[:, 5] = 0  # a masked frame
    return pixels


def randomised(model):
    rng = np.random.default_rng(1)
    for weight in model.weights:
        weight.assign(rng.uniform(0.2 if "variance" in weight.name else -1, 1, weight.shape))
    return model


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.filterwarnings("ignore:.*with a mask attached")
def test_it_computes_what_keras_does(name, image):
    inputs = keras.Input(SHAPE)
    model = randomised(keras.Model(inputs, NETWORKS[name](inputs)))
    wanted = model(image)
    np.testing.assert_allclose(portable_function(model)(image)["output"], wanted, atol=1e-4)


def test_a_compiled_sequential_model_converts_with_its_norm_folded(image, tmp_path):
    body = [conv(), norm(), conv(activation="relu"), layers.Reshape((-1, 4))]
    model = randomised(keras.Sequential([keras.Input(SHAPE), *body]))
    model.compile("adam", "mse")
    assert not trace(model, tf.TensorSpec(image.shape)).variables
    (tmp_path / "own.tflite").write_bytes(convert_float(model))
    output = LiteNetwork(tmp_path / "own.tflite")(image[0, ..., 0].astype(np.uint8))
    np.testing.assert_allclose(output.values, model(image)[0], atol=1e-4)
