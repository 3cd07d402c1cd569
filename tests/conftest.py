from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from kerasocr import Reader
from kerasocr.cli import main
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.maps.words import MapWords


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture(scope="session")
def maps():
    return Reader("maps", threads=2)


@pytest.fixture(scope="session")
def handwriting():
    return Reader("handwriting", threads=2)


@pytest.fixture(scope="session")
def words():
    return MapWords()


@pytest.fixture(scope="session")
def lines():
    return HandwrittenLines()


@pytest.fixture(scope="session")
def write():
    """Write a text in a neat generated hand."""
    from kerasocr.data_gen.handwriting.styles import PAPER
    from kerasocr.data_gen.rng import Rng

    neat = HandwrittenLines(style=PAPER)
    return lambda text, vertical=False: (
        neat.render(Rng(np.random.default_rng(0)), text, vertical).image
    )


@pytest.fixture(scope="session")
def letter():
    """Print a text in Pillow's own font, which no model was trained on."""

    def letter(text, size=28, angle=0):
        font = ImageFont.load_default(size)
        left, top, right, bottom = font.getbbox(text)
        margin = size // 8
        image = Image.new("L", (right - left + 2 * margin, bottom - top + 2 * margin), 235)
        ImageDraw.Draw(image).text((margin - left, margin - top), text, 20, font)
        return image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=235)

    return letter


@pytest.fixture
def cli(capfd):
    """Run a command, and give its exit status, stdout and stderr."""

    def run(*args):
        status = main([str(arg) for arg in args])
        return status, *capfd.readouterr()

    return run
