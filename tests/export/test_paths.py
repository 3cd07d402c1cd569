import json
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from kerasocr.bundle import Bundle
from kerasocr.export.exporter import export
from kerasocr.export.options import Options

STORED = Path(__file__).parents[1] / "data" / "bundle-1"
COMMAND = "kerasocr train maps --data '/home/ann/Client X/labels.csv' -o /home/ann/model"
CREDIT = r"Scans from C:\Users\ann\box1"


@pytest.mark.parametrize("format", ["tflite", "onnx", "savedmodel"])
def test_an_export_of_an_older_bundle_holds_no_absolute_path(format, printed, tmp_path):
    source = shutil.copytree(STORED, tmp_path / "bundle")
    config = json.loads((source / "config.json").read_bytes())
    config["runs"][0]["command"], config["credits"] = COMMAND, [CREDIT]
    (source / "config.json").write_text(json.dumps(config))
    (source / "README.md").write_text(f"| `{COMMAND}` |\n\n- {CREDIT}\n")

    options = Options(format, "float32", detector=False, crops=list(printed)[:1], max_drift=1)
    folder, _ = export(source, tmp_path / "out", options)

    contents = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    folders = tmp_path, f"{tempfile.gettempdir()}/", Path(__file__).parents[2], sys.prefix
    secrets = *map(str, folders), "/home/", "Client", "Users"
    assert [secret for secret in secrets if secret.encode() in contents] == []
    assert Bundle.open(folder).credits == ("Scans from box1",)
    assert "--data 'labels.csv' -o model`" in (folder / "README.md").read_text()
    assert Bundle.open(source).runs[0].command == COMMAND
