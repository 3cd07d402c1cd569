"""Each format holds the trained networks, and reads without them."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

from kerasocr import InputError, Reader, images, models
from kerasocr.bundle import Bundle, weights_name
from kerasocr.config import RecogniserConfig
from kerasocr.inference.backends import AnyWidth, open_network, pad
from kerasocr.models.loading import float_recogniser
from kerasocr.preprocess import prepare

ROOT = Path(__file__).parents[2]
INT8, FIXED = ("tflite", "int8"), ("tflite", "float16", 224)


def assert_same_logits(source, folder, tolerance):
    bundle = Bundle.open(source)
    config, model = bundle.recogniser, models.load(bundle, "recogniser", mask_padding=False)
    network = open_network(Bundle.open(folder).network("recogniser"), "recogniser")
    for width in (200, 96, 200):  # an LSTM that kept its state would differ the second time
        image = np.random.default_rng(0).integers(1, 256, (config.height, config.width or width))
        expected = model(image[None, ..., None].astype(np.float32))[0].numpy()
        output = network(image.astype(np.uint8))
        logits = (output.values - np.float32(output.zero)) * output.scale
        np.testing.assert_allclose(logits, expected, atol=tolerance * np.ptp(expected))


def operators(file):
    model = schema.ModelT.InitFromPackedBuf(file.read_bytes())
    types = {tensor.type for graph in model.subgraphs for tensor in graph.tensors}
    return {code.builtinCode for code in model.operatorCodes}, types


@pytest.mark.parametrize("choices", [("savedmodel",), ("onnx",), INT8, FIXED], ids=str)
def test_read_and_eval_take_an_export(exported, choices, cli, printed, sheet, tmp_path):
    folder = exported("maps", *choices)
    model = folder.parent if choices == ("savedmodel",) else folder
    assert cli("read", "--model", model, sheet)[:2] == (0, "Boston\nNewark\n")
    (tmp_path / "labels.tsv").write_text("".join(f"{f}\t{text}\n" for f, text in printed.items()))
    scores = cli("eval", tmp_path / "labels.tsv", "--model", model)
    assert scores[:2] == cli("eval", tmp_path / "labels.tsv")[:2]
    assert "Geographic Names" in (folder / "README.md").read_text()


@pytest.mark.parametrize("choices", [("onnx",), INT8], ids=str)
def test_reading_an_export_needs_no_tensorflow(exported, choices, sheet):
    code = """import sys, kerasocr
print(kerasocr.Reader(sys.argv[1]).read(sys.argv[2]).text, {"tensorflow", "keras"} & {*sys.modules})
"""
    file = exported("maps", *choices) / f"recogniser.{choices[0]}"
    out = subprocess.check_output([sys.executable, "-c", code, file, sheet], cwd=ROOT, text=True)
    assert out == "Boston\nNewark set()\n"


@pytest.mark.parametrize("part", ["recogniser", "detector"])
def test_int8_holds_no_float_and_no_custom_operator(exported, part):
    codes, types = operators(exported("maps", *INT8) / f"{part}.tflite")
    assert schema.BuiltinOperator.CUSTOM not in codes
    assert {schema.TensorType.UINT8, schema.TensorType.INT8} <= types
    assert schema.TensorType.FLOAT32 not in types


def test_a_fixed_width_detector_has_no_operator_that_the_edge_tpu_lacks(exported):
    fixed, free = (operators(exported("maps", *c) / "detector.tflite")[0] for c in (FIXED, INT8))
    assert schema.BuiltinOperator.DEPTH_TO_SPACE in free - fixed


def test_a_tflite_file_describes_itself(exported, maps):
    folder = exported("maps", *INT8)
    with zipfile.ZipFile(folder / "detector.tflite") as archive:
        about = json.loads(archive.read("kerasocr.json"))
    assert (about["regression_gain"], about["unit_height"]) == (6, 20)
    with zipfile.ZipFile(folder / "recogniser.tflite") as archive:
        labels = archive.read("labels.txt").decode().splitlines()
    assert all(map(str.strip, labels))
    characters = [label.replace("<space>", " ") for label in labels]
    assert characters == ["<blank>", *maps.bundle.recogniser.alphabet]
    model = schema.ModelT.InitFromPackedBuf((folder / "recogniser.tflite").read_bytes())
    (entry,) = (entry for entry in model.metadata if entry.name == b"TFLITE_METADATA")
    standard = bytes(model.buffers[entry.buffer].data)
    assert standard[4:8] == b"M001"
    assert b"height to 32 pixels" in standard


def test_a_fixed_width_reads_short_and_long_strips_as_a_free_one(exported, maps, letter):
    file, config = exported("maps", *FIXED) / "recogniser.tflite", maps.bundle.recogniser
    fixed, free = open_network(file, "recogniser"), float_recogniser(maps.bundle).network
    assert fixed.shape[:2] == (32, 224)
    assert schema.TensorType.FLOAT16 in operators(file)[1]
    strip = prepare(np.asarray(letter("Pennsylvania Railroad Station of New York")), config)
    for width in (32, 224, 232, strip.shape[1]):
        logits = AnyWidth(fixed, 224, config.stride)(strip[:, :width]).values
        np.testing.assert_allclose(logits, free(strip[:, :width]).values, atol=0.5)


def test_onnx_takes_a_padded_batch_and_carries_its_alphabet(exported, maps, printed):
    file, config = exported("maps", "onnx") / "recogniser.onnx", maps.bundle.recogniser
    onnx.checker.check_model(file, full_check=True)
    session = onnxruntime.InferenceSession(file)
    assert session.get_inputs()[0].shape == ["batch", 32, "width", 1]
    about = json.loads(session.get_modelmeta().custom_metadata_map["kerasocr.json"])
    assert about["alphabet"] == config.alphabet

    strips = [prepare(images.load(file), config) for file in list(printed)[:5]]
    (batch,) = session.run(None, {"image": np.stack([pad(s, 256) for s in strips])[..., None]})
    network = float_recogniser(maps.bundle).network
    for strip, logits in zip(strips, batch, strict=True):
        expected = network(strip).values
        np.testing.assert_allclose(logits[: len(expected)], expected, atol=1e-3)


@pytest.mark.parametrize("choices", [INT8, FIXED], ids=str)
def test_the_example_reads_with_a_lone_file(exported, choices, letter, tmp_path):
    model = shutil.copy(exported("maps", *choices) / "recogniser.tflite", tmp_path)
    letter("Mississippi", 70).save(tmp_path / "word.pgm")
    command = [sys.executable, ROOT / "examples/read_with_litert.py", model, tmp_path / "word.pgm"]
    assert subprocess.check_output(command, text=True) == "Mississippi\n"


@pytest.mark.parametrize(
    ("format", "name"),
    [("onnx", "recogniser.onnx"), ("savedmodel", "variables/variables.data-00000-of-00001")],
)
def test_a_damaged_export_is_named(exported, format, name, tmp_path):
    copy = shutil.copytree(exported("maps", format), tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-100])
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        Reader(copy)


@pytest.fixture(scope="module")
def blstm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blstm")
    config = RecogniserConfig("abc", 32, 8, (4, 8, 8), (), 32, 1, architecture="dcrn")
    models.save_weights(models.build_recogniser(config), folder / weights_name("recogniser"))
    Bundle(folder, "line", config).save()
    return folder


@pytest.mark.parametrize("choices", [("savedmodel",), ("onnx",), INT8], ids=str)
def test_a_blstm_exports(exported, blstm, choices):
    folder = exported(blstm, *choices, max_drift=1 if choices == INT8 else None)
    assert_same_logits(blstm, folder, 0.05 if choices == INT8 else 1e-4)
    if choices[0] == "tflite":
        assert schema.BuiltinOperator.CUSTOM not in operators(folder / "recogniser.tflite")[0]
    with pytest.raises(InputError, match="has no detector"):
        Reader(folder).read(Image.new("L", (99, 99)))


@pytest.mark.parametrize(
    ("architecture", "format"),
    [("char23", "savedmodel"), ("char23", "onnx"), ("dcrn-os", "onnx")],
)
def test_the_other_networks_of_the_papers_export(exported, architecture, format, tmp_path):
    config = RecogniserConfig("abc", 96, 32, (4,) * 4, (), 8, 1, architecture=architecture)
    if architecture == "char23":
        config = RecogniserConfig("abc", 32, 2, (4,) * 5, (), 8, 1, 1, 8, False, architecture, 100)
    model, rng = models.build_recogniser(config), np.random.default_rng(0)
    for weight in (weight for weight in model.weights if weight.ndim == 1):  # biases and norms
        weight.assign(rng.uniform(0.5, 1.5, weight.shape))
    models.save_weights(model, tmp_path / weights_name("recogniser"))
    Bundle(tmp_path, "word", config).save()
    assert_same_logits(tmp_path, exported(tmp_path, format, max_drift=1), 1e-4)
