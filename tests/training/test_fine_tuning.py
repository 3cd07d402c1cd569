from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageFont

from kerasocr import InputError, Reader, models
from kerasocr.bundle import Bundle
from kerasocr.data_gen.augment import RealCrops
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop
from kerasocr.labels import Example
from kerasocr.models.weights import get_weights, set_weights
from kerasocr.training import fine_tuning, networks
from kerasocr.training.recipes import HANDWRITING, MAPS

NAMES = "Lake River Creek Mount Island Valley Harbour Bridge Ferry Church".split()


@pytest.fixture
def labels(letter, tmp_path):
    """Write a label file, with each name printed in each size."""

    def labels(label_of=str, names=NAMES, sizes=(24, 32), file="labels.csv"):
        rows = ["image,text"]
        for name in names:
            for size in sizes:
                letter(name, size).save(tmp_path / f"{name}{size}.png")
                rows.append(f"{name}{size}.png,{label_of(name)}")
        (tmp_path / file).write_text("\r\n".join(rows), "utf-8-sig")
        return tmp_path / file

    return labels


def fine_tune(cli, labels, output, *more):
    options = "--from", "maps", "--data", labels, "--batch", 4, "--workers", 0, "-o", output
    status, _, error = cli("train", "maps", *options, *more)
    assert status == 0, error
    return error


def test_it_learns_a_new_character_and_keeps_the_rest(cli, labels, letter, tmp_path):
    names = [f"{name}#" for name in NAMES]
    own, judges = labels(names=names), labels(names=names, sizes=[28], file="judges.csv")
    options = "--steps", 60, "--learning-rate", 6e-4, "--public-labels", "--validation", judges
    report = fine_tune(cli, own, tmp_path / "new", *options)
    assert "on 10 held-out words: 10 errors before" in report
    assert "is kept" not in report
    bundle, reader = Bundle.open(tmp_path / "new"), Reader(tmp_path / "new")
    assert bundle.recogniser.alphabet == MAPS.recogniser.alphabet + "#"
    assert bundle.ngram().score("Creek#") > Bundle.open("maps").ngram().score("Creek#")
    assert "--data labels.csv" in bundle.runs[-1].command
    assert not [f for f in bundle.path.iterdir() if bytes(tmp_path) in f.read_bytes()]
    assert reader.read(letter("Creek#", 40), crop=True).text == "Creek#"
    assert Reader(bundle.path, greedy=True).read(letter("Pond#"), crop=True).text == "Pond#"
    assert reader.read(letter("Chicago 1902")).text.split() == ["Chicago", "1902"]


def test_a_worse_model_is_not_kept(cli, labels, tmp_path):
    report = fine_tune(cli, labels(), tmp_path / "new", "--steps", 3, "--learning-rate", 0.5)
    assert "training made it worse" in report
    assert Bundle.open(tmp_path / "new").checksums == Bundle.open("maps").checksums
    (trained,) = (tmp_path / "new.run").glob("rejected-*")
    assert Bundle.open(trained).runs[-1].samples == 12


def test_faults_are_listed_before_training(cli, labels, tmp_path):
    train = "train", "maps", "--from", "maps", "-o", tmp_path / "new", "--data"
    error = cli(*train, labels(lambda name: name * 20 if name == "Lake" else name))[2]
    assert "line 2: 80 characters are too many" in error
    assert "line 3: 80 characters are too many" in error
    assert "in both" in cli(*train, labels(), "--validation", tmp_path / "labels.csv")[2]
    (tmp_path / "Ferry24.png").unlink()
    assert "Ferry24.png" in cli(*train, tmp_path / "labels.csv")[2]
    assert not list(tmp_path.glob("new*"))


def test_a_grown_classifier_keeps_its_rows():
    old = Bundle.open("maps")
    config = replace(old.recogniser, alphabet=old.recogniser.alphabet + "жя")
    before, after = models.load(old), models.build_recogniser(config)
    set_weights(after, networks.extend_classifier(get_weights(before), after, [5, None]))
    image = np.random.default_rng(0).integers(1, 256, (1, 32, 64, 1))
    wanted, got = before.predict_on_batch(image), after.predict_on_batch(image)
    assert np.allclose(got[..., :-2], wanted, atol=1e-4)
    assert np.allclose(got[..., -2], wanted[..., 5] - 1, atol=1e-4)
    assert (got.argmax(-1) == wanted.argmax(-1)).all()


def test_held_out_crops_are_not_trained_on():
    crops = [Crop(np.zeros((1, 1), np.uint8), str(i)) for i in range(50)]
    data, held_out = ({crop.text for crop in part} for part in fine_tuning.hold_out(crops, seed=1))
    assert (len(data), len(held_out), len(data | held_out)) == (33, 17, 50)
    with pytest.raises(InputError, match="needs 5 labels"):
        fine_tuning.hold_out(crops[:4], seed=1)


@pytest.mark.parametrize(
    ("sizes", "whole", "counts"),
    [
        ([100] * 10, True, {200}),
        ([615, 254], True, {254}),
        ([20, 22, 18], True, {18, 20, 22}),
        ([500, 2], False, {100}),
    ],
)
def test_whole_sheets_are_held_out_where_that_leaves_enough(sizes, whole, counts):
    sources = np.repeat(range(len(sizes)), sizes)
    for seed in range(5):
        held = fine_tuning.choose_held_out(sources.tolist(), seed)
        assert held.sum() in counts
        assert set(sources[held]).isdisjoint(sources[~held]) == whole


def test_varied_columns_and_lines_still_read_as_their_labels(write, handwriting):
    text = "東京都の天気"
    examples = [Example(write(text, vertical), text, "") for vertical in (False, True)]
    crops = fine_tuning.crops_of(examples, HANDWRITING.recogniser)
    assert [crop.vertical for crop in crops] == [False, True]
    varied = [RealCrops(crops[:1], 48)(np.random.default_rng(i)).image for i in range(10)]
    assert len({image.shape for image in varied}) > 5
    assert sum(handwriting.read(image, crop=True).text == text for image in varied) >= 8


def test_fonts_and_a_word_list_bring_new_letters(tmp_path):
    (tmp_path / "font.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    (tmp_path / "words.txt").write_text("quay Quiz 漢字", "utf-8")
    alphabet = MAPS.recogniser.alphabet.replace("q", "").replace("Q", "")
    words = MapWords([tmp_path / "font.ttf"], [tmp_path / "words.txt"], alphabet=alphabet)
    assert (words.text.alphabet, words.text.skipped) == (alphabet + "Qq", 1)
    texts = [words(np.random.default_rng(i)).text for i in range(100)]
    assert {"quay", "Quay", "QUAY"} <= set(texts)
    with pytest.raises(InputError, match="--fonts"):
        MapWords(word_lists=[tmp_path / "words.txt"], alphabet=alphabet)
