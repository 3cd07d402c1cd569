"""Every recogniser fits, saves, loads, reads and exports."""

import itertools
from dataclasses import replace

import keras
import numpy as np
import pytest

from kerasocr import InputError, Reader, models
from kerasocr.bundle import Bundle
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.decoding import Decoder, DecoderSettings
from kerasocr.inference.backends import LiteNetwork
from kerasocr.labels import Example
from kerasocr.models import dcrn, losses
from kerasocr.preprocess import prepare
from kerasocr.text import Alphabet
from kerasocr.training import fine_tuning, trainer
from kerasocr.training.job import Job
from kerasocr.training.recipes import RECIPES


def small(name):
    recipe = RECIPES[name].narrowed(0.01)
    config = replace(recipe.family.recogniser, sequence_width=16, sequence_depth=1, embedding=16)
    config = replace(config, depths=(0,) * len(config.depths), alphabet=config.alphabet[:300])
    return replace(recipe, family=replace(recipe.family, recogniser=config))


@pytest.mark.parametrize("name", ["maps", "char23", "dcrn", "dcrn-ofs"])
def test_a_network_fits_saves_loads_reads_and_converts(name, words, tmp_path):
    recipe = small(name)
    config = recipe.family.recogniser
    generator = words
    if recipe.family.unit == "line":
        generator = HandwrittenLines(alphabet=config.alphabet, max_length=4)
    trainer.train(Job(recipe, generator, tmp_path / name, steps=2, base=False, batch=2, workers=0))

    bundle = Bundle.open(tmp_path / name)
    assert bundle.recogniser == config
    model = models.load(bundle, mask_padding=False)
    crop = generator(np.random.default_rng(0))
    image = prepare(crop.strip, config)
    logits = model.predict_on_batch(image[None, ..., None])
    model.save(tmp_path / "own.keras")
    again = keras.saving.load_model(tmp_path / "own.keras").predict_on_batch(image[None, ..., None])
    assert np.allclose(again, logits, atol=1e-5)
    converted = LiteNetwork(bundle.network("recogniser"))(image).values
    assert np.corrcoef(converted.ravel(), logits.ravel())[0, 1] > 0.9
    path = [config.alphabet[i - 1] for i, _ in itertools.groupby(converted.argmax(1)) if i]
    reader = Reader(bundle.path, greedy=True, fast=True)  # it takes the crop as it is
    assert reader.recogniser.read_along(crop.strip).text == "".join(path).strip()


def test_char23_reads_as_the_paper_does():
    """Each position's best class, with the nulls left out and double letters kept."""
    config = small("char23").family.recogniser
    model, alphabet = models.build_recogniser(config), Alphabet(config.alphabet)
    kernel, _ = model.get_layer("classifier").get_weights()
    classes = np.pad(
        [*alphabet.encode("hel"), *alphabet.encode("l"), 0, *alphabet.encode("o")], (0, 17)
    )
    model.get_layer("classifier").set_weights([0 * kernel, 9 * np.eye(37)[classes].ravel()])
    logits = model.predict_on_batch(np.ones((1, 32, 100, 1)))
    assert Decoder(alphabet, DecoderSettings()).decode(logits[0])[0].text == "hello"
    assert float(losses.position_loss(classes[None], logits)[0]) == pytest.approx(
        23 * np.log1p(36 * np.exp(-9)), rel=1e-3
    )


def test_char23_refuses_a_longer_label_by_name():
    example = Example(
        np.zeros((32, 400), np.uint8), "Llanfairpwllgwyngyllgogerych", "a.tsv, line 3"
    )
    with pytest.raises(InputError, match=r"a\.tsv, line 3: 'Llanfair.* 23 characters"):
        fine_tuning.crops_of([example], RECIPES["char23"].family.recogniser)


def test_one_pass_over_a_line_equals_the_character_cnn_on_each_window():
    config = small("dcrn-os").family.recogniser
    windowed, characters = (
        dcrn.build_windowed_dcrn(config, dense=True),
        dcrn.build_character_cnn(config),
    )
    dcrn.adopt_character_cnn(windowed, characters)
    line = np.random.default_rng(0).integers(1, 256, (1, 96, 192, 1)).astype(np.float32)
    windows = np.concatenate([line[:, :, x : x + 96] for x in range(0, 97, config.stride)])
    at_once = windowed.get_layer("windows").predict_on_batch(line)[0, 0]
    one_by_one = characters.get_layer("windows").predict_on_batch(windows)[:, 0, 0]
    assert at_once.any()
    assert np.allclose(at_once, one_by_one, atol=1e-4)
