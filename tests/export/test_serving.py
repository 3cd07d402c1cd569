"""The SavedModel's own signatures."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from PIL import Image, ImageOps
from tensorflow.core.framework.tensor_pb2 import TensorProto

from kerasocr import images
from kerasocr.evaluation.metrics import score
from kerasocr.export.savedmodel import WARM_UP
from kerasocr.export.serving.files import inspect
from kerasocr.export.serving.images import decode
from kerasocr.labels import read_labels
from kerasocr.models.loading import float_recogniser
from kerasocr.preprocess import prepare

SCRIPT = Path(__file__).parents[2] / "scripts/benchmark/serve_with_c_api.py"


def encoded(image, format="PNG", **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def serve_in_c(folder, batch, files):
    command = [sys.executable, SCRIPT, folder, str(batch), *files]
    return list(map(json.loads, subprocess.check_output(command).splitlines()))


@pytest.fixture(scope="module")
def model(exported):
    return tf.saved_model.load(exported("maps", "savedmodel"))


@pytest.fixture(scope="module")
def serve(model):
    def serve(*files):
        result = model.signatures["serving_default"](image=tf.constant(files, tf.string))
        texts, errors = (
            [text.decode() for text in result[key].numpy()] for key in ("text", "error")
        )
        return texts, result["confidence"].numpy().tolist(), errors

    return serve


def test_the_c_library_reads_alike_alone_and_in_a_batch(exported, printed, maps):
    alone, batched = (serve_in_c(exported("maps", "savedmodel"), n, printed) for n in (1, 8))
    assert [row["text"] for row in alone] == list(printed.values())
    for file, one, other in zip(printed, alone, batched, strict=True):
        assert (one["text"], one["confidence"]) == (other["text"], other["confidence"])
        confidence = maps.read(file, crop=True).items[0].confidence
        assert one["confidence"] == pytest.approx(confidence, abs=0.1)


def test_lines_and_columns_are_read_in_japanese(exported, write, handwriting, tmp_path):
    cases = [("今日は天気が良いので", False), ("明日は学校に行きます", True), ("東京", True)] * 2
    files = [tmp_path / f"{n}.png" for n in range(len(cases))]
    for file, case, margin in zip(files, cases, [0, 0, 0, 60, 60, 60], strict=True):
        Image.fromarray(np.pad(write(*case), margin, "median")).save(file)
    folder = exported("handwriting", "savedmodel", detector=False, max_drift=1)
    assert [row["text"] for row in serve_in_c(folder, 3, files)] == [text for text, _ in cases]


def test_every_kind_of_png_and_jpeg_reads_as_in_the_cli(serve, letter, maps):
    grey = letter("Boston", 40)
    colour = ImageOps.colorize(grey, "navy", "wheat")
    ink = Image.new("RGBA", grey.size)  # black throughout, so only its alpha shows the word
    ink.putalpha(ImageOps.invert(grey))
    keyed = grey.point(lambda value: 0 if value > 128 else 30)
    files = [
        *map(encoded, [grey, colour, ink, ink.convert("LA"), colour.quantize(8), ink.quantize(8)]),
        encoded(keyed, transparency=0),
        encoded(grey.convert("1", dither=Image.Dither.NONE)),
        encoded(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)),
        encoded(ImageOps.invert(grey)),
        encoded(grey) + b"trailing bytes",
        encoded(grey, "JPEG"),
        encoded(colour, "JPEG", progressive=True),
        encoded(colour.convert("CMYK"), "JPEG"),
    ]
    for file in files:
        assert (
            np.abs(
                decode(tf.constant(file), inspect(tf.constant(file)))[..., 0] - images.load(file)
            ).mean()
            < 0.5
        )
    texts = [maps.read(file, crop=True).text for file in files]
    assert serve(*files)[0] == texts == ["Boston"] * len(files)


def test_a_bad_file_costs_only_itself(serve, letter):
    word = letter("Boston")
    png, jpeg = encoded(word), encoded(word, "JPEG")
    causes = {
        b"": "not a PNG or JPEG",
        b"words": "not a PNG or JPEG",
        encoded(word, "TIFF"): "not a PNG or JPEG",
        png[:8]: "truncated",
        png[:-40]: "truncated",
        jpeg[:-40]: "truncated",
        png[:60] + bytes(40) + png[100:]: "damaged",
        encoded(Image.new("1", (5000, 4000))): "more than 16,777,216 pixels",
        encoded(Image.new("L", (1001, 2))): "500 times",
    }
    texts, confidences, errors = serve(png, *causes, jpeg)
    assert texts == ["Boston", *[""] * len(causes), "Boston"]
    assert confidences[1:-1] == [0] * len(causes)
    assert errors[0] == errors[-1] == ""
    for error, cause in zip(errors[1:-1], causes.values(), strict=True):
        assert cause in error


def test_the_warm_up_requests_run_on_every_signature(exported, model):
    def fields(message):
        """Protobuf's own parser, with no schema."""
        return {f.field_number: f.data for f in UnknownFieldSet(Empty.FromString(message))}

    signatures = set()
    for record in tf.data.TFRecordDataset(str(exported("maps", "savedmodel") / WARM_UP)):
        request = fields(fields(fields(record.numpy())[6])[1])
        name, image = fields(request[1])[3].decode(), fields(request[2])
        tensor = tf.make_ndarray(TensorProto.FromString(image[2]))
        result = model.signatures[name](**{image[1].decode(): tf.constant(tensor)})
        assert not any(result["error"].numpy() if "error" in result else ())
        signatures.add(name)
    assert signatures == set(model.signatures)


def test_padding_with_zeros_does_not_change_the_pixel_signature(model, letter, maps):
    strip = prepare(np.asarray(letter("Boston")), maps.bundle.recogniser)[None, ..., None]
    padded = np.pad(strip, [(0, 0), (0, 0), (8, 64), (0, 0)])
    alone, among = (model.signatures["recogniser"](image=s)["output"][0] for s in (strip, padded))
    np.testing.assert_allclose(among[2 : 2 + len(alone)], alone, atol=1e-3)


def test_blank_paper_and_an_empty_batch_give_nothing(serve):
    texts, _, errors = serve(*(encoded(Image.new("L", size, 255)) for size in [(90, 30), (1, 1)]))
    assert texts == errors == ["", ""]
    assert serve() == ([], [], [])


def test_the_second_signature_gives_the_logits_of_keras(model, printed, maps):
    files = [file.read_bytes() for file in list(printed)[:3]]
    result = model.signatures["logits"](image=tf.constant([*files, b"words"]))
    network = float_recogniser(maps.bundle).network
    for n, file in enumerate(files):
        expected = network(prepare(images.load(file), maps.bundle.recogniser)).values
        assert result["frames"][n] == len(expected)
        np.testing.assert_allclose(result["logits"][n, : len(expected)], expected, atol=0.5)
    assert result["frames"][3] == 0
    assert b"not a PNG" in result["error"][3].numpy()


def test_real_words_are_served_as_they_are_read(exported, maps, real_data):
    labels = read_labels(real_data / "maps/words/labels.tsv")[::10]
    rows = serve_in_c(exported("maps", "savedmodel"), 32, [label.image for label in labels])
    served = [(label.text, row["text"]) for label, row in zip(labels, rows, strict=True)]
    read = [(label.text, maps.read(label.image, crop=True).text) for label in labels]
    assert score(served, "word")["accuracy"] == pytest.approx(
        score(read, "word")["accuracy"], abs=0.01
    )
