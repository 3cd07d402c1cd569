import numpy as np
import pytest
import shapely
from fakes import band, perfect_maps

from kerasocr.geometry.bands import Band
from kerasocr.inference import channels
from kerasocr.inference.detector_maps import DetectorMaps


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
