from functools import cache

import pytest
from PIL import Image

from kerasocr.export.exporter import export
from kerasocr.export.options import Options

NAMES = ["Boston", "Mississippi", "12th", "Pennsylvania Railroad Station"]


@pytest.fixture(scope="session")
def printed(tmp_path_factory, letter):
    """Files of printed names, and the name in each."""
    folder = tmp_path_factory.mktemp("crops")
    files = {folder / f"{name}-{size}.png": (name, size) for name in NAMES for size in (20, 90)}
    for file, (name, size) in files.items():
        letter(name, size).save(file)
    return {file: name for file, (name, _) in files.items()}


@pytest.fixture(scope="session")
def sheet(tmp_path_factory, letter):
    """Boston and Newark, the second across the seams of small tiles."""
    image, file = Image.new("L", (380, 330), 235), tmp_path_factory.mktemp("sheet") / "sheet.png"
    image.paste(letter("Boston"), (30, 40))
    image.paste(letter("Newark"), (140, 150))
    image.save(file)
    return file


@pytest.fixture(scope="session")
def exported(tmp_path_factory, printed, sheet):
    """The folder of a model's export, which is made once."""

    @cache
    def exported(model, *choices, **more):
        options = Options(*choices, crops=list(printed), scenes=[sheet], **more)
        return export(model, tmp_path_factory.mktemp("export") / "out", options)[0]

    return exported
