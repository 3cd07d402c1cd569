"""The many ways in which GIS programs store one picture."""

import numpy as np
import pytest
import rasterio
from rasterio.enums import ColorInterp

from kerasocr import images

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

GREY = np.full((48, 80), 220, np.uint8)
GREY[20:28, 20:60] = 0
GREY[30:34, 20:60] = 90
RGB = np.stack([GREY] * 3)
COLLAR = np.zeros(GREY.shape, bool)
COLLAR[:6] = COLLAR[:, -9:] = True


@pytest.fixture
def loaded(tmp_path):
    def loaded(planes, mask=None, kinds=None, driver="GTiff", **options):
        shape = dict(zip(("count", "height", "width"), planes.shape, strict=True))
        path = tmp_path / "scan"
        with rasterio.open(path, "w", driver, dtype=planes.dtype, **shape, **options) as dataset:
            dataset.write(planes)
            if mask is not None:
                dataset.write_mask(mask)
            if kinds:
                dataset.colorinterp = [ColorInterp[kind] for kind in kinds]
        return images.load(path)

    return loaded


@pytest.mark.parametrize("driver", ["GTiff", "PNG", "JP2OpenJPEG"])
@pytest.mark.parametrize("bits", [8, 10, 11, 12, 14, 16])
def test_colour_that_fills_part_of_16_bits(bits, driver, loaded):
    planes = (RGB / 255 * (2**bits - 1)).round().astype(np.uint16)
    options = {"reversible": True, "quality": 100} if driver == "JP2OpenJPEG" else {}
    np.testing.assert_array_equal(loaded(planes, driver=driver, **options), GREY)


@pytest.mark.parametrize(
    ("planes", "options"),
    [
        (RGB / np.float32(255), {}),
        (RGB * 1.0, {}),
        (RGB.astype(np.int16), {}),
        (RGB, {"compress": "lerc"}),
        (RGB, {"compress": "zstd", "interleave": "band"}),
        (RGB, {"compress": "webp", "webp_lossless": True}),
        (RGB, {"bigtiff": "yes", "endianness": "big"}),
        (np.stack([*RGB, GREY]), {}),  # infrared, which GDAL labels as alpha
        (np.stack([*RGB, ~GREY, ~GREY]), {}),
        (np.stack([~GREY, *RGB]), {"kinds": ["undefined", "blue", "green", "red"]}),
    ],
)
def test_types_codecs_and_extra_bands(planes, options, loaded):
    np.testing.assert_array_equal(loaded(planes, **options), GREY)


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [
        ("uint8", 0),
        ("uint16", 0),
        ("uint16", 65535),
        ("int16", -9999),
        ("float32", np.nan),
        ("float32", -3.4028234663852886e38),
    ],
)
def test_nodata_is_paper_and_black_ink_stays(dtype, nodata, loaded):
    planes = RGB.astype(dtype)
    planes[:, COLLAR] = nodata
    np.testing.assert_array_equal(loaded(planes, nodata=nodata), np.where(COLLAR, 255, GREY))


def test_what_a_mask_or_alpha_hides_is_paper(loaded):
    planes, expected = RGB * ~COLLAR, np.where(COLLAR, 255, GREY)
    np.testing.assert_array_equal(loaded(planes, mask=~COLLAR), expected)
    for opaque in (255, 65535):
        deep = np.stack([*planes, ~COLLAR * opaque]).astype(np.uint16)
        np.testing.assert_array_equal(loaded(deep, photometric="rgb", alpha="yes"), expected)
