import re
from pathlib import Path


def test_the_examples_of_the_keras_guide_run(tmp_path, monkeypatch):
    guide = Path(__file__).parents[2] / "docs" / "keras.md"
    examples = re.findall(r"```python\n(.*?)```", guide.read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples), guide, "exec"), {})
    assert (tmp_path / "curved" / "recogniser.tflite").exists()
    assert (tmp_path / "curved" / "detector.tflite").exists()
