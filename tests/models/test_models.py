import gc
from dataclasses import replace

import keras
import numpy as np
import pytest

from kerasocr import InputError, models
from kerasocr.data_gen.batches import CropBatches
from kerasocr.data_gen.pipeline import dataset
from kerasocr.models import blocks, devices
from kerasocr.training.recipes import MAPS

SMALL = replace(
    MAPS.recogniser,
    widths=(8, 16, 56),
    depths=(0, 1, 1),
    sequence_width=32,
    sequence_depth=1,
    embedding=32,
)


def test_ctc_loss_agrees_with_keras():
    logits = np.random.default_rng(0).normal(0, 3, (3, 12, 9)).astype(np.float32)
    labels = np.array([[1, 1, 2, 1], [8, 3, 0, 0], [0, 0, 0, 0]])
    wanted = keras.ops.ctc_loss(labels, logits, np.array([4, 2, 0]), np.array([12] * 3))
    assert np.allclose(models.ctc_loss(labels, logits), wanted, rtol=1e-4)


def test_shifted_multiplies_are_a_depthwise_convolution(monkeypatch):
    monkeypatch.setattr(blocks, "_xla_trains", lambda: True)
    layer = blocks.ShiftedDepthwiseConv2D((3, 5), padding="same", use_bias=False)
    x = np.random.default_rng(0).normal(size=(2, 4, 9, 6)).astype(np.float32)
    assert np.allclose(layer(x, training=True), layer(x, training=False), atol=1e-5)


def test_the_fused_batch_norm_trains_as_that_of_keras():
    x, y = np.random.default_rng(0).normal(2, 3, (2, 8, 9, 9, 4)).astype(np.float32)
    results = []
    for norm in (blocks.FusedBatchNormalization, keras.layers.BatchNormalization):
        first = keras.layers.Conv2D(4, 1, kernel_initializer=keras.initializers.HeNormal(0))
        model = keras.Sequential([keras.Input(x.shape[1:]), first, norm(momentum=0.5)])
        model.compile(keras.optimizers.SGD(0.5), "mse")
        model.train_on_batch(x, y)
        results.append(model.get_weights())
    for fused, plain in zip(*results, strict=True):
        assert np.allclose(fused, plain, rtol=2e-3, atol=1e-5)


def test_a_packed_crop_gives_what_it_gives_alone():
    rng = np.random.default_rng(0)
    packed, alone = (
        models.build_recogniser(SMALL),
        models.build_recogniser(SMALL, mask_padding=False),
    )
    weights = [w + rng.uniform(0, 0.1, w.shape) * (w.ndim == 1) for w in packed.get_weights()]
    for model in (packed, alone):
        model.set_weights(weights)
    row = rng.integers(1, 256, (1, 32, 160, 1)).astype(np.float32)
    row[:, :, 40:56] = row[:, :, 104:120] = 0
    assert np.allclose(packed(row)[:, 14:26], alone(row[:, :, 56:104]), atol=1e-4)


def test_weights_go_by_name_and_not_by_order(tmp_path):
    def model(*names):
        body = (keras.layers.Dense(2, name=name) for name in names)
        return keras.Sequential([keras.Input((2,)), *body])

    models.save_weights(saved := model("a", "b"), tmp_path / "own.npz")
    models.load_weights(swapped := model("b", "a"), tmp_path / "own.npz")
    np.testing.assert_allclose(swapped.layers[1].kernel, saved.layers[0].kernel, atol=1e-3)
    with pytest.raises(InputError, match="not the weights of this network"):
        models.load_weights(model("a", "c"), tmp_path / "own.npz")


def test_muon_steps_a_kernel_along_its_gradients_polar_factor():
    gradient = np.random.default_rng(0).normal(size=(3, 3, 8, 24)).astype(np.float32)
    kernel = keras.Variable(np.zeros_like(gradient))
    models.ConvMuon(learning_rate=1.0).apply([keras.ops.convert_to_tensor(gradient)], [kernel])
    u, _, v = np.linalg.svd(gradient.reshape(72, 24), full_matrices=False)
    assert np.corrcoef(-kernel.numpy().ravel(), (u @ v).ravel())[0, 1] > 0.97


def test_a_keras_checkpoint_carries_on_as_the_model_does(tmp_path):
    body = [keras.layers.Conv2D(16, 3), keras.layers.BatchNormalization()]
    model = keras.Sequential([keras.Input((3, 3, 16)), *body])
    model.compile(models.ConvMuon(0.1, weight_decay=0.5), "mse")
    rng = np.random.default_rng(0)
    batch = rng.normal(size=(4, 3, 3, 16)), rng.normal(size=(4, 1, 1, 16))
    model.train_on_batch(*batch)
    model.save(tmp_path / "own.keras")
    loaded = keras.saving.load_model(tmp_path / "own.keras")
    for each in (model, loaded):
        each.train_on_batch(*batch)
    for got, wanted in zip(loaded.get_weights(), model.get_weights(), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("cards", "precision"),
    [
        ([], "float32"),
        ([(7, 5)], "float32"),
        ([(9, 0), (7, 0)], "float32"),
        ([(8, 0), (12, 0)], "mixed_bfloat16"),
    ],
)
def test_bfloat16_is_chosen_only_if_every_card_has_it(cards, precision, monkeypatch):
    monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda kind: cards)
    monkeypatch.setattr(
        "tensorflow.config.experimental.get_device_details", lambda c: {"compute_capability": c}
    )
    assert devices.default_precision() == precision


def test_the_dataset_feeds_a_users_own_fit(words, tmp_path):
    data = dataset(CropBatches(words, SMALL, rows=4, width=192), seed=1, workers=1)
    model = models.build_recogniser(SMALL)
    model.compile(keras.optimizers.Adam(3e-3), models.ctc_loss)
    losses = model.fit(data, epochs=3, steps_per_epoch=12, shuffle=False, verbose=0).history["loss"]
    assert losses[-1] < 0.8 * losses[0]
    gc.collect()  # ends the iterator and its worker now, not while Python shuts down

    model.save(tmp_path / "own.keras")
    models.save_weights(model, tmp_path / "own.npz")
    models.load_weights(again := models.build_recogniser(SMALL), tmp_path / "own.npz")
    image = np.random.default_rng(0).integers(1, 256, (1, 32, 64, 1)).astype(np.float32)
    for other in (keras.saving.load_model(tmp_path / "own.keras"), again):
        assert np.asarray(other(image)) == pytest.approx(np.asarray(model(image)), abs=0.05)
