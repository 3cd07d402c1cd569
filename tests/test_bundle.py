import json
import shutil
from pathlib import Path

import pytest

from kerasocr import InputError, Reader
from kerasocr.bundle import FORMAT, PRESETS, Bundle
from kerasocr.training import networks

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


@pytest.mark.parametrize(("format", "config"), [(1, "bundle-1/config.json"), (2, "config-2.json")])
def test_a_stored_bundle_opens_whole(letter, tmp_path, format, config):
    """A tiny bundle as releases 0.1.0 and 0.2.0 wrote it. Never regenerate it."""
    folder = shutil.copytree(STORED / "bundle-1", tmp_path / "bundle")
    stored = shutil.copyfile(STORED / config, folder / "config.json")
    assert json.loads(stored.read_bytes())["format"] == format
    bundle = Bundle.open(folder)
    assert (bundle.recogniser.architecture, bundle.runs[0].seed) == ("residual", 7)
    assert bundle.ngram().score("lake") > bundle.ngram().score("ekal")
    for part in ("recogniser", "detector"):
        assert networks.load(bundle, part).count_params() > 0
    assert Reader(bundle.path).read(letter("Lake")).width == letter("Lake").width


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
