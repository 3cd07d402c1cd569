import zipfile

import keras
import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError
from kerasocr.bundle import Bundle
from kerasocr.data_gen.batches import CropBatches
from kerasocr.data_gen.pipeline import dataset
from kerasocr.data_gen.style import losses, optimisation
from kerasocr.data_gen.style.layers import LayeredBatches
from kerasocr.data_gen.style.painter import Style
from kerasocr.data_gen.style.sources import erase_text
from kerasocr.data_gen.style.stage import Stage
from kerasocr.evaluation.metrics import score
from kerasocr.inference.detector import Detector
from kerasocr.labels import read_labels
from kerasocr.training.recipes import MAPS
from kerasocr.training.style import WordLayers


def save_vgg(path, last_layer):
    """Random weights, in the format of the real ones."""
    keras.utils.set_random_seed(0)
    whole = keras.applications.VGG19(include_top=False, weights=None)
    keras.Model(whole.input, whole.get_layer(last_layer).output).save(path)
    return path


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save_vgg(tmp_path_factory.mktemp("vgg") / "vgg.h5", "block3_conv1")


def test_layers_without_weights_are_refused(tmp_path):
    with pytest.raises(InputError, match="lacks weights"):
        losses.PerceptualLoss(save_vgg(tmp_path / "short.h5", "block2_conv2"))
    (tmp_path / "text.h5").write_text("not weights")
    with pytest.raises(InputError, match="not VGG19's weights"):
        losses.PerceptualLoss(tmp_path / "text.h5")


def test_the_optimisation_lowers_each_layers_loss(weights, words):
    perceptual_loss, rng = losses.PerceptualLoss(weights), np.random.default_rng(0)
    layers, stripes = (
        WordLayers(words, 1, 32)(rng).images,
        np.tile([40, 220], (1, 32, 16))[..., None],
    )
    content, grams = perceptual_loss.describe(layers)[0], perceptual_loss.describe(stripes)[1]
    before, after = (
        np.asarray(
            perceptual_loss.loss(
                images, content, grams, np.array([(100, 200), (20, 1000)], "float32")
            )
        )
        for images in (layers, optimisation.optimise(perceptual_loss, layers, stripes, steps=20))
    )
    assert (after < before).all()


def test_erased_text_is_no_longer_found(letter, maps):
    sheet = Image.new("L", (400, 300), 235)
    sheet.paste(letter("Springfield"), (80, 120))
    erased, _ = erase_text(Detector.of(Bundle.open("maps")), np.array(sheet))
    assert (maps.read(sheet).text, maps.read(erased).text) == ("Springfield", "")


def test_a_learnt_style_serves_synth(cli, weights, tmp_path, monkeypatch):
    monkeypatch.setattr("kerasocr.data_gen.style.sources.CROPS", 4)
    assert cli("synth", "map-sheets", "-n", 1, "--size", 384, "-o", tmp_path / "map")[0] == 0
    learn = (
        "style",
        tmp_path / "map/images",
        "-o",
        tmp_path / "own",
        "--vgg19",
        weights,
        "--steps",
        3,
    )
    assert cli(*learn)[0] == 0
    assert Style.load(tmp_path / "own").sources == ["000000.png"]
    assert "already exists" in cli(*learn)[2]

    styled = "synth", "map-sheets", "-n", 1, "--size", 258, "--style", tmp_path / "own"
    assert cli(*styled, "-o", tmp_path / "styled")[0] == 0
    assert Image.open(tmp_path / "styled/images/000000.png").size == (258, 258)


def test_words_in_the_shipped_style_are_still_legible(cli, maps, tmp_path):
    def accuracy(folder, *style):
        assert cli("synth", "map-words", "-n", 100, *style, "-o", folder)[0] == 0
        labels = read_labels(folder / "labels.tsv")
        pairs = [(label.text, maps.read(label.image, crop=True).text) for label in labels]
        return score(pairs, "word")["accuracy"]

    assert accuracy(tmp_path / "styled", "--style", "maps") > 2 / 3 * accuracy(tmp_path / "plain")


def test_a_file_that_is_no_style_is_named(cli, tmp_path):
    (tmp_path / "own").write_text("nothing")
    status, _, error = cli(
        "synth", "map-words", "--style", tmp_path / "own", "-o", tmp_path / "new"
    )
    assert status == 1
    assert "not made by `kerasocr style`" in error


def test_a_damaged_style_is_named(tmp_path):
    Style.load("maps").save(path := tmp_path / "own")
    with zipfile.ZipFile(path) as archive:
        start = archive.getinfo("arr_0.npy").header_offset + 50
    whole = path.read_bytes()
    path.write_bytes(whole[:start] + b"\xff" * 30 + whole[start + 30 :])
    with pytest.raises(InputError, match="own: damaged"):
        Style.load(path)


def test_the_pipeline_paints_only_its_share_and_keeps_the_gaps(words):
    rows = CropBatches(words.bare(), MAPS.recogniser, rows=3, width=256)
    batches = LayeredBatches(rows, 2, words)
    styled, labels = next(
        iter(dataset(batches, seed=3, workers=0, stage=Stage(Style.load("maps"))))
    )
    plain, wanted = rows(np.random.default_rng((3, 0)))
    assert np.array_equal(labels, wanted)
    assert [np.array_equal(a, b) for a, b in zip(styled, plain, strict=True)] == [
        False,
        False,
        True,
    ]
    assert np.array_equal(styled == 0, plain == 0)
