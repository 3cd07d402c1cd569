"""`save_bundle`, with networks that users may build."""

import json

import keras
import numpy as np
import pytest
from keras import layers, ops

from kerasocr import InputError, Reader, models
from kerasocr.bundle import Bundle
from kerasocr.config import RecogniserConfig
from kerasocr.data_gen.samples import Crop
from kerasocr.export.exporter import export
from kerasocr.export.options import Options
from kerasocr.training import trainer
from kerasocr.training.job import Job
from kerasocr.training.packaging import save_bundle
from kerasocr.training.recipes import RECIPES

BARS = RecogniserConfig("tb", height=32, stride=4)
IMAGE = np.random.default_rng(0).integers(1, 256, (1, 32, 64, 1)).astype(np.float32)


def bars(text):
    """A script in which "t" is a bar at the top, and "b" one at the bottom."""
    image = np.full((32, 16 * len(text)), 255, np.uint8)
    for i, character in enumerate(text):
        image[slice(16) if character == "t" else slice(16, 32), 16 * i + 4 : 16 * i + 12] = 0
    return image


def draw(rng):
    text = "".join(rng.choice(list("tb"), rng.integers(2, 7)))
    return Crop(bars(text), text)


def network(*middle, width=None, classes=3, activation=None):
    image = keras.Input((32, width, 1))
    x = ops.squeeze(layers.AveragePooling2D((16, 4))(image / 255), -1)
    x = ops.transpose(x, (0, 2, 1))
    for layer in middle:
        x = layer(x)
    return keras.Model(image, layers.Dense(classes, activation)(x))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A bundle whose hand-made weights read the bars."""
    model = network()
    model.set_weights([np.array([(0, 20, 0), (0, 0, 20)]), np.array([10, 0, 0])])
    folder = tmp_path_factory.mktemp("own") / "own"
    return save_bundle(model, "maps", folder, config=BARS, generator=draw)


def test_an_own_network_reads_and_keeps_the_rest_of_its_base(own):
    base = Bundle.open("maps")
    assert Reader(own.path).read(bars("tbbt"), crop=True).text == "tbbt"
    assert (own.recogniser.stride, own.sheet) == (4, base.sheet)
    assert own.checksums["detector.tflite"] == base.checksums["detector.tflite"]
    assert [run.command for run in own.runs if run.part == "recogniser"] == ["save_bundle"]


@pytest.mark.parametrize("choices", [("savedmodel",), ("onnx",), ("tflite", "int8")], ids=str)
def test_an_own_network_exports_within_the_drift_limits(own, choices, tmp_path):
    keras.utils.save_img(file := tmp_path / "crop.png", bars("btbtt")[..., None])
    folder, report = export(
        own.path, tmp_path / "out", Options(*choices, detector=False, crops=[file])
    )
    assert "100.0%" in report
    assert Reader(folder).read(bars("tbbt"), crop=True).text == "tbbt"


def test_an_own_network_is_fine_tuned_with_a_new_character(own, tmp_path):
    data = [Crop(bars("tbt"), "tbx")] * 5
    options = {"start": own, "data": data, "steps": 2, "batch": 2, "workers": 0, "hold_out": False}
    tuned = trainer.train(Job(RECIPES["maps"], draw, tmp_path / "tuned", **options))
    assert tuned.recogniser.alphabet == "tbx"
    assert models.load(tuned).output_shape == (None, None, 4)
    assert Reader(tuned.path, greedy=True).read(bars("tbbt"), crop=True).text == "tbbt"


@keras.saving.register_keras_serializable("tests")
class Mixer(layers.Layer):
    def build(self, shape):
        self.gain, self.dense = self.add_weight((2,), "random_normal"), layers.Dense(2)
        self.dense.build(shape)

    def call(self, x):
        return self.dense(x) * self.gain


def test_registered_layers_and_mixed_precision_survive(tmp_path):
    middle = Mixer(), layers.LayerNormalization(), layers.LSTM(3, return_sequences=True)
    model = network(*middle, layers.Conv1D(4, 3, padding="same", dtype="mixed_float16"))
    save_bundle(model, "maps", tmp_path / "own", config=BARS, generator=draw)
    loaded = models.load(tmp_path / "own")
    assert {layer.compute_dtype for layer in loaded.layers[1:]} == {"float32"}
    np.testing.assert_allclose(loaded(IMAGE), model(IMAGE), atol=0.01)


def test_a_detector_replaces_that_of_its_base(tmp_path, monkeypatch):
    monkeypatch.setattr("kerasocr.export.tflite.convert_int8", lambda *_: b"converted")
    base, model = Bundle.open("maps"), models.load("maps", "detector")
    model.get_layer("fine").bias.assign(np.arange(7.0))
    saved = save_bundle(model, base, tmp_path / "own")
    assert models.load(saved, "detector").get_layer("fine").bias.numpy().tolist() == [*range(7)]
    changed = {name for name, _ in saved.checksums.items() - base.checksums.items()}
    assert changed == {"detector.tflite", "detector.weights.npz"}


class Unregistered(layers.Identity):
    pass


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: network(layers.Lambda(lambda x: x)), "uses Lambda"),
        (lambda: network(Unregistered()), "uses Unregistered"),
        (lambda: network(activation="softmax"), "remove its softmax"),
        (lambda: network(classes=2), "3 classes"),
        (lambda: network(width=64), "that `width`"),
    ],
)
def test_a_network_that_would_not_work_is_refused(build, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        save_bundle(build(), "maps", tmp_path / "own", config=BARS, generator=draw)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "entry",
    [
        {"module": "keras.layers", "class_name": "Lambda"},
        {"module": "keras.layers", "class_name": "TFSMLayer"},
        {"module": "keras.layers", "class_name": "StringLookup"},
        {"module": "keras.src.layers.core.lambda_layer", "class_name": "Lambda"},
        {"module": "keras_hub.layers", "class_name": "Dense"},
        {"module": "this", "class_name": "Dense", "registered_name": "Dense"},
        {"module": "keras.utils", "class_name": "function", "config": "get_file"},
        {"module": "keras.activations", "class_name": "function", "config": "deserialize"},
        {"class_name": "__lambda__"},
        {"class_name": "Dense"},
    ],
    ids=lambda entry: f"{entry.get('module')}.{entry['class_name']}",
)
def test_loading_refuses_stored_code_before_keras_sees_it(own, entry, tmp_path, monkeypatch):
    stored = json.loads((own.path / "config.json").read_bytes())
    stored["recogniser"]["layers"]["config"]["layers"][-1]["config"]["activation"] = entry
    (tmp_path / "config.json").write_text(json.dumps(stored))
    monkeypatch.delattr(keras.saving, "deserialize_keras_object")
    with pytest.raises(InputError, match="a bundle holds no code"):
        models.load(tmp_path)
