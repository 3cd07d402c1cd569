import csv
import re
from pathlib import Path

from kerasocr import Reader
from kerasocr.bundle import Bundle
from kerasocr.training import networks


def test_a_preset_loads_as_the_guide_of_release_0_3_shows():
    assert networks.load(Bundle.open("maps"), "recogniser").input_shape == (None, 32, None, 1)


def test_the_examples_of_the_keras_guide_run(letter, tmp_path, monkeypatch):
    guide = Path(__file__).parents[2] / "docs" / "keras.md"
    examples = re.findall(r"```python\n(.*?)```", guide.read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kerasocr.export.check.CROPS", 3)
    exec(compile("\n".join(examples), guide, "exec"), names := {})

    assert Bundle.open("my-maps").recogniser == Bundle.open("maps").recogniser
    assert Reader("my-maps").read(letter("Chicago 1902")).text.split() == ["Chicago", "1902"]
    assert re.search(r"recogniser +\| 3 ", names["report"])
    assert Bundle.open("curved").recogniser == Bundle.open("own").recogniser
    assert int(names["job"].optimizer.iterations) == 2
    assert float(names["job"].optimizer.learning_rate) == float(names["np"].float32(1e-4))
    with Path("curved.csv").open() as log:
        assert float(next(csv.DictReader(log))["loss"]) > 0
    assert names["budget"].steps == 3
