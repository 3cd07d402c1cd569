from dataclasses import replace

import pytest

from kerasocr.config import DetectorConfig
from kerasocr.training import packaging
from kerasocr.training.job import Job
from kerasocr.training.recipes import MAPS, RECIPES

TINY = replace(
    MAPS,
    recogniser=replace(
        MAPS.recogniser,
        widths=(8, 16),
        depths=(0, 0),
        sequence_width=16,
        sequence_depth=1,
        embedding=16,
    ),
    detector=DetectorConfig((8, 8, 16), (0, 0, 0)),
)


@pytest.fixture(scope="module", autouse=True)
def few_samples():
    """Convert and calibrate on fewer samples than a real run does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packaging, "_CALIBRATION_SAMPLES", 10)
        patch.setattr(packaging, "_QUANTISATION_SAMPLES", {"recogniser": 20, "detector": 2})
        yield


@pytest.fixture(scope="session")
def job():
    """A few steps of a recipe, with tiny networks."""

    def job(recipe, generator, output, **more):
        tiny = replace(RECIPES[recipe], family=TINY, width=128)
        options = {"steps": 3, "workers": 0, "batch": 4, "base": False} | more
        return Job(tiny, generator, output, **options)

    return job
