"""Each step of the served graph, against the reading core's."""

import cv2
import numpy as np
import pytest
import tensorflow as tf

from kerasocr.config import RecogniserConfig
from kerasocr.config.page import LookSettings
from kerasocr.decoding import Calibration, Decoder, DecoderSettings
from kerasocr.export.serving import framing, images
from kerasocr.export.serving.decoder import GraphDecoder
from kerasocr.export.serving.ngram import GraphNGram
from kerasocr.images import polarity
from kerasocr.inference.views import Line
from kerasocr.lm.kneser_ney import train
from kerasocr.preprocess import prepare, turn_column
from kerasocr.text import Alphabet

CORPUS = ["abba", "cab", "dab", "a cad", "baa", "abc", "add", "dad z"] * 3


@pytest.mark.parametrize("with_bos", [True, False])
def test_terms_add_up_to_the_backed_off_probability(maps, with_bos):
    """The preset's n-gram is pruned, so some n-grams lack their suffixes."""
    ngram, alphabet = maps.bundle.ngram(), Alphabet(maps.bundle.recogniser.alphabet + "語")
    graph = GraphNGram(ngram, alphabet)
    rng = np.random.default_rng(0)
    texts = ["Bo語ston", "xqzzyQ", *(ngram.sample(rng, 12) for _ in range(50))]
    rows, expected = [], []
    for text in (text for text in texts if set(text) <= set(alphabet.characters)):
        state, row = ngram.start if with_bos else ngram.EMPTY, [graph.start] + [0] * graph.order
        for character in text:
            log_prob, state = ngram.step(state, character)
            row = alphabet.encode(character) + row[:-1]
            rows.append(row)
            expected.append(log_prob)
        rows.append([graph.end, *row[:-1]])
        expected.append(ngram.end(state))
    np.testing.assert_allclose(graph.log_probs(np.array(rows), with_bos), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "order", "rare"),
    [
        ({}, None, 0),
        ({"lm_weight": 0.8}, 3, 0),
        ({"end_weight": 0.4, "lm_floor": -3, "beam_width": 3}, 4, 0),
        ({"end_weight": 0, "lm_give_up": -2, "max_candidates": 3}, 2, 500),
    ],
)
def test_it_decodes_as_the_python_decoder_does(settings, order, rare):
    alphabet = Alphabet("abcde " + "".join(map(chr, range(0x4E00, 0x4E00 + rare))))
    settings = DecoderSettings(beam_margin=25, candidate_margin=6, **settings)
    ngram, calibration = order and train(CORPUS, order=order), Calibration(0.2, 0.6, 0.3, -0.2)
    decoder, graph = (
        Decoder(alphabet, settings, ngram),
        GraphDecoder(alphabet, settings, calibration, ngram),
    )
    spec = tf.TensorSpec((None, alphabet.classes))
    decode = tf.function(graph.__call__, input_signature=[spec], autograph=False)
    rng, changed = np.random.default_rng(0), 0
    for frames in [1, 1, 2, *rng.integers(3, 30, 60), 400]:
        logits = np.full((frames, alphabet.classes), -30, np.float32)
        for frame in logits:  # as a network's: often a sure blank, and seldom many candidates
            rivals = rng.choice(
                [0, 0, 0, 1, 2, 3, 4, 5, 6, alphabet.classes - 1], rng.integers(1, 4)
            )
            frame[rivals] = rng.normal(0, 1, len(rivals))
        best, reading = decoder.decode(logits)[0], decode(logits)
        assert reading.text.numpy().decode() == best.text.strip()
        assert float(reading.confidence) == pytest.approx(calibration.confidence(best), abs=0.01)
        changed += best.text != Decoder(alphabet, settings, greedy=True).decode(logits)[0].text
    assert changed > 3


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (90, 31), (200, 51), (701, 230), (20, 300)])
@pytest.mark.parametrize("width", [None, 100])
def test_a_crop_is_prepared_as_opencv_prepares_it(letter, size, width):
    crop = cv2.resize(np.asarray(letter("Boston", 60)), size)
    image = tf.constant(crop[..., None], tf.float32)
    config = RecogniserConfig("a", 32, 4, (8,), width=width)
    np.testing.assert_allclose(
        images.prepare(image, config)[0, ..., 0].numpy().astype(int), prepare(crop, config), atol=4
    )
    np.testing.assert_array_equal(images.turn_column(image)[..., 0], turn_column(crop))
    lightness = polarity._lightness(crop, polarity.CROP_SAMPLES)
    assert float(images.lightness(image)) == pytest.approx(lightness, abs=0.02)


def test_a_line_is_framed_as_the_reader_frames_it(write):
    line, rng = write("今日は天気が良いので"), np.random.default_rng(0)
    loose = np.pad(line, 30, constant_values=int(np.median(line)))
    crops = [
        line,
        loose,
        np.pad(line, 20, "edge"),
        cv2.resize(loose, None, fx=4, fy=4),
        cv2.subtract(loose, rng.integers(9, size=loose.shape, dtype=np.uint8)),
        np.vstack([line[-14:], line, line[:14]]),  # with its neighbours cut off
        ~line,
        write("ラ"),
        np.pad(np.zeros((2, 40), np.uint8), 30, constant_values=255),
        *(rng.integers(256, size=size, dtype=np.uint8) for size in [(1, 1), (1, 400), (400, 1)]),
        np.full((30, 90), 255, np.uint8),
    ]
    frame = tf.function(
        lambda crop: framing.first_view(crop, 48, LookSettings())[0, ..., 0],
        input_signature=[tf.TensorSpec((None, None, 1))],
        autograph=False,
    )
    for crop in crops:
        expected = Line.of(crop, 48).first_view(LookSettings()).image
        view = frame(crop[..., None].astype(np.float32)).numpy()
        np.testing.assert_allclose(view.astype(int), expected, atol=8)
