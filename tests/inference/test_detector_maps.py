import numpy as np
import pytest
import shapely

from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.data_gen.targets import draw_targets
from kerasocr.geometry.bands import Band
from kerasocr.inference import channels
from kerasocr.inference.detector_maps import DetectorMaps


def band(start, stop, height=20):
    return Band(np.array([start, stop], complex), height)


def perfect_maps(bands):
    """What a detector that had learnt its targets exactly would say."""
    scene = Scene(np.zeros((400, 400), np.uint8), [[TextInstance("a", band)] for band in bands])
    core, link, height, angle = np.moveaxis(draw_targets(scene).astype(float), -1, 0)
    angle *= 2 * np.pi / 256
    regressions = [(height - 128) / 48, *(f(k * angle) for k in (1, 2) for f in (np.cos, np.sin))]
    values = [core / 25 - 5, link / 25 - 5, *(channels.REGRESSION_GAIN * r for r in regressions)]
    return DetectorMaps(
        (np.stack(values, -1) * 10).clip(-127, 127).round().astype(np.int8), 0.1, 0, 2
    )


@pytest.mark.parametrize(
    "drawn",
    [
        band(50 + 80j, 250 + 80j),
        band(300 + 300j, 120 + 90j, 40),
        band(100 + 100j, 115 + 100j, 12),
        Band(200 + 300j + 150 * np.exp(1j * np.linspace(-2.2, -1, 9)), 18),
    ],
)
def test_a_band_comes_back_from_its_targets(drawn):
    (region,) = perfect_maps([drawn]).regions()
    a, b = (shapely.Polygon(each.outline()) for each in (drawn, region.band))
    assert a.intersection(b).area / a.union(b).area > 0.8
    assert abs(region.band.direction - drawn.direction) < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_regions_do_not_depend_on_how_the_maps_arrive(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-20, 20, (90, 60, channels.COUNT), np.int8)
    values[..., channels.CORE] -= 7  # specks and ragged patches
    progress = np.unique(rng.integers(1, 90, 25)).tolist()

    def middles(*progress):
        regions = DetectorMaps(values, 0.1, 0, 2, *progress).regions()
        return sorted((region.band.middle.real, region.band.middle.imag) for region in regions)

    assert middles(progress) == middles() != []
