"""Framing a line by its ink, and reading its doubtful stretches again."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest

from kerasocr.config import RecogniserConfig
from kerasocr.config.page import LookSettings
from kerasocr.decoding import Calibration, Decoder, DecoderSettings
from kerasocr.inference.backends import Output
from kerasocr.inference.recogniser import Recogniser
from kerasocr.inference.views import Line
from kerasocr.text import Alphabet

CONFIG = RecogniserConfig("abc", height=48, stride=8, widths=())
SHADES = {"a": 0, "?": 120}


@dataclass
class Scripted:
    """Reads each black bar as "a", and each grey bar as the next of `guesses` says."""

    guesses: list
    widths: list = field(default_factory=list)

    def __call__(self, image):
        guess = self.guesses[min(len(self.widths), len(self.guesses) - 1)]
        self.widths.append(image.shape[1])
        frames = np.tile([1, 1e-9, 1e-9, 1e-9], (image.shape[1] // 8, 1))
        edges = np.flatnonzero(np.diff(image[24] > 60, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            black = image[24, (start + stop) // 2] > 200
            frames[(start + stop) // 16] = [1e-9, 1, 1e-9, 1e-9] if black else [1e-9, 1e-9, *guess]
        return Output(np.log(frames))


def bars(text):
    strip = np.full((48, 40 * len(text)), 255, np.uint8)
    for i, character in enumerate(text):
        strip[4:44, 40 * i + 14 : 40 * i + 26] = SHADES[character]
    return strip - np.random.default_rng(0).integers(0, 3, strip.shape, np.uint8) * (strip > 0)


def recogniser(*guesses):
    decoder = Decoder(Alphabet("abc"), DecoderSettings())
    return Recogniser(
        CONFIG, Scripted(list(guesses)), decoder, Calibration(), 3, False, LookSettings()
    )


def test_a_further_look_overturns_a_close_call_and_sees_only_that_stretch():
    reader = recogniser((0.6, 0.4), (0.01, 0.99))
    reading = reader.read_along(bars("aaaaaa?aaaaa"))
    assert reading.text == "aaaaaacaaaaa"
    assert reading.hypothesis.posterior == pytest.approx((0.4 + 0.99) / 2, abs=0.01)
    assert [other.text for other in reading.alternatives] == ["aaaaaabaaaaa"]
    assert reading.places == pytest.approx((np.arange(12) + 0.5) / 12, abs=0.03)
    whole, stretch = reader.network.widths
    assert stretch < whole / 3


def test_a_stretch_that_stays_doubtful_gets_every_look():
    reader = replace(recogniser((0.55, 0.45)), looks=LookSettings(settled=0.6))
    assert reader.read_along(bars("aa?aa")).text == "aabaa"
    assert len(reader.network.widths) == 1 + len(reader.looks.further)


@pytest.mark.parametrize(("fast", "guess"), [(True, (0.6, 0.4)), (False, (0.98, 0.02))])
def test_a_fast_or_sure_reading_takes_one_look(fast, guess):
    reader = replace(recogniser(guess, (0.01, 0.99)), fast=fast)
    assert reader.read_along(bars("aa?aa")).text == "aabaa"
    assert len(reader.network.widths) == 1


def test_outside_knowledge_settles_each_doubt_apart():
    reader = recogniser((0.55, 0.45))
    first = reader.read_along(bars("?aaaaa?a"))
    second = reader.reconsider(first, lambda text: 3.0 * ("aca" in text))
    assert (first.text, second.text) == ("baaaaaba", "baaaaaca")
    assert second.confidence > first.confidence
    assert {other.text for other in second.alternatives} == {"caaaaaca", "baaaaaba"}


@pytest.mark.parametrize("border", [cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE])
def test_padding_does_not_change_what_the_network_sees(border):
    strip = bars("aa?a")
    padded = cv2.copyMakeBorder(strip, 10, 25, 7, 30, border, value=200)
    plain, framed = (Line.of(s, 48).first_view(LookSettings()).image for s in (strip, padded))
    assert np.array_equal(plain, framed)


def test_paper_rules_and_cut_off_neighbours_are_not_the_line():
    strip = np.random.default_rng(0).integers(235, 245, (120, 800), np.uint8)
    strip[40:88] = np.minimum(strip[40:88], bars("a" * 20))
    strip[100:102] = strip[:9, 50:700:40] = 0
    line = Line.of(strip, 48)
    assert (line.top, line.bottom) == pytest.approx((44, 84), abs=5)


def test_light_writing_on_a_dark_ground_is_not_wiped_out():
    image = Line.of(~bars("aaaa"), 48).first_view(LookSettings()).image
    assert np.ptp(image[24, 8:-8]) > 200


def test_a_short_crop_keeps_a_stroke_that_stands_apart():
    crop = np.full((80, 80), 255, np.uint8)
    crop[10:13, 30:50] = crop[30:70, 38:42] = 0
    line = Line.of(crop, 48)
    assert line.height == pytest.approx(60, abs=3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (2, 2), (40, 40)])
def test_any_crop_can_be_framed(shape):
    for crop in (np.zeros(shape, np.uint8), np.random.default_rng(0).integers(0, 255, shape, "u1")):
        image = Line.of(crop, 48).first_view(LookSettings()).image
        assert (len(image), image.shape[1] % 8) == (48, 0)
        assert image.min() > 0  # 0 would be a gap between crops
