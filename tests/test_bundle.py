import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from kerasocr import InputError, Reader, models
from kerasocr.bundle import FORMAT, PRESETS, Bundle
from kerasocr.models.loading import float_recogniser

STORED = Path(__file__).parent / "data"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(PRESETS / "maps", tmp_path / "copy")


@pytest.mark.parametrize("preset", ["maps", "handwriting"])
def test_presets_are_whole(preset):
    bundle = Bundle.open(preset)
    assert len([bundle.file(name) for name in bundle.checksums]) == 5


def test_saving_an_opened_bundle_changes_nothing(copy):
    before = Bundle.open(copy)
    before.save()
    assert Bundle.open(copy) == before


@pytest.mark.parametrize(
    ("format", "files", "config"),
    [
        (1, "bundle-1", "bundle-1/config.json"),
        (2, "bundle-1", "config-2.json"),
        (3, "bundle-3", "bundle-3/config.json"),
    ],
)
def test_a_stored_bundle_opens_whole(tmp_path, format, files, config):
    """One tiny model, as each format stores it. Never regenerate these files."""
    folder = shutil.copytree(STORED / files, tmp_path / "bundle")
    stored = shutil.copyfile(STORED / config, folder / "config.json")
    assert json.loads(stored.read_bytes())["format"] == format
    bundle = Reader(folder).bundle
    assert (bundle.recogniser.architecture, bundle.runs[0].seed) == ("residual", 7)
    assert (bundle.sheet.min_confidence == 0.25) == (format == 3)
    assert bundle.ngram().score("lake") > bundle.ngram().score("ekal")
    for part in ("recogniser", "detector"):
        with np.load(STORED / "bundle-1" / f"{part}.weights.npz") as in_order:
            weights = zip(models.load(bundle, part).get_weights(), in_order.values(), strict=True)
            assert all(np.array_equal(loaded, wanted) for loaded, wanted in weights)


def test_a_stored_network_of_a_users_own_opens():
    """It reads a bar at the top as "t", and one at the bottom as "b"."""
    image = np.full((32, 48), 255, np.uint8)
    image[:16, 8:16] = image[16:, 32:40] = 0
    reader = Reader(STORED / "bundle-3-custom")
    assert reader.read(image, crop=True).text == "tb"
    assert float_recogniser(reader.bundle).read(image).text == "tb"


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="lists mapped files only on Linux")
def test_a_bundle_in_use_has_no_file_mapped(copy):
    """Training renames such a folder, and exporting removes one. Windows would refuse both."""
    ngram = Bundle.open(copy).ngram()
    assert str(copy) not in Path("/proc/self/maps").read_text()
    assert ngram.score("Lake") > ngram.score("ekaL")


def test_a_newer_format_is_refused(copy):
    (copy / "config.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(InputError, match="upgrade kerasocr"):
        Reader(copy)


@pytest.mark.parametrize("name", ["config.json", "recogniser.tflite", "ngram.bin"])
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-100])
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        Reader(copy)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"alphabet": "', '"alphabet": "あ'),
        ('"height": 32', '"height": 48'),
        ('"word"', '"words"'),
        ('"checksums": {', '"checksums": {"../other": 0, '),
        ('"checksums": {', '"checksums": {"/other": 0, '),
        ('"end_weight": 1.0', '"end_weight": "1"'),
    ],
)
def test_a_config_that_was_edited_wrongly_is_refused(copy, old, new):
    (copy / "config.json").write_text((copy / "config.json").read_text().replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        Reader(copy)


def test_an_unknown_model_lists_the_presets():
    with pytest.raises(InputError, match="handwriting, maps"):
        Reader("map")
