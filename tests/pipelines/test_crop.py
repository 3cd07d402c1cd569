import numpy as np
import pytest

from kerasocr import InputError, Reader
from kerasocr.data_gen.handwriting import form_text
from kerasocr.data_gen.rng import Rng
from kerasocr.evaluation.metrics import score


@pytest.mark.parametrize("vertical", [False, True])
def test_the_direction_of_a_line_is_found(handwriting, write, vertical):
    (item,) = handwriting.read(
        write("明日は、東京のホテルに泊まります。", vertical), crop=True
    ).items
    assert (item.text, item.vertical) == ("明日は、東京のホテルに泊まります。", vertical)
    assert len(item.character_confidences) == len(item.text)


def test_a_very_long_line_is_not_squashed(handwriting, write):
    text = "今日は天気が良いので公園を散歩しました。" * 20
    assert score([(text, handwriting.read(write(text), crop=True).text)], "line")["ler"] < 0.02


def test_an_absurdly_long_crop_is_refused(maps):
    with pytest.raises(InputError, match="times as long"):
        maps.read(np.zeros((1, 50_000), np.uint8), crop=True)


def test_a_charset_limits_the_reading(write):
    reader = Reader("handwriting", charset="digits")
    assert reader.read(write("0123456789"), crop=True).text == "0123456789"
    assert not reader.read(write("東京タワー"), crop=True).text.strip("0123456789")


def test_the_ngram_does_no_harm_to_numbers_and_codes(handwriting, lines):
    random = Rng(np.random.default_rng(1))
    crops = [
        lines.render(random, kind(random))
        for kind in (form_text.phone_number, form_text.code) * 100
    ]
    beam, greedy = (
        score([(crop.text, reader.read(crop.image, crop=True).text) for crop in crops], "line")
        for reader in (handwriting, Reader("handwriting", greedy=True))
    )
    assert beam["ler"] <= greedy["ler"]
