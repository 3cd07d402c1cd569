"""The many ways in which GIS programs store one picture."""

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp

from kerasocr import InputError, images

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


@pytest.mark.parametrize("where", [COLLAR, (2, 2)], ids=["collar", "hot pixel"])
@pytest.mark.parametrize(("grey", "marker"), [(GREY, np.uint16(65535)), (GREY / 255, 3.4e38)])
def test_an_undeclared_marker_does_not_darken_the_picture(grey, marker, where, loaded):
    grey, expected = grey.astype(type(marker)), GREY.copy()
    grey[where], expected[where] = marker, 255
    np.testing.assert_array_equal(loaded(grey[None]), expected)


def test_saturated_paper_is_no_marker(loaded):
    grey = np.where(GREY == 220, 255, GREY).astype(np.uint16)
    np.testing.assert_array_equal(loaded(grey[None] * 257), grey)


def test_an_empty_fourth_band_does_not_hide_the_picture(loaded):
    np.testing.assert_array_equal(loaded(np.stack([*RGB, 0 * GREY])), GREY)


def test_nodata_may_be_the_ground_of_a_layer(loaded):
    strokes = np.zeros_like(GREY)
    strokes[10:30, 10:70:6] = 20
    np.testing.assert_array_equal(loaded(strokes[None], nodata=0), np.where(strokes, 20, 255))


def test_a_palettes_nodata_colour_may_be_the_ink(tmp_path):
    with rasterio.open(tmp_path / "a", "w", "GTiff", 80, 48, 1, dtype="uint8", nodata=0) as dataset:
        dataset.write(np.where(COLLAR, 0, GREY), 1)
        dataset.write_colormap(1, {i: (i, i, i, 255) for i in range(256)})
    np.testing.assert_array_equal(images.load(tmp_path / "a"), np.where(COLLAR, 255, GREY))


def test_a_thumbnail_before_the_page_is_no_page(tmp_path):
    thumbnail, page = Image.new("L", (8, 5)), Image.fromarray(GREY)
    page.encoderinfo = {"tiffinfo": {}}
    thumbnail.save(tmp_path / "a.tif", tiffinfo={254: 1}, save_all=True, append_images=[page])
    thumbnail.save(tmp_path / "alone.tif", tiffinfo={254: 1})
    assert images.page_sizes(tmp_path / "a.tif") == [(80, 48)]
    assert images.page_sizes(tmp_path / "alone.tif") == [(8, 5)]


def test_a_decoder_that_does_not_fit_in_memory_is_one_files_error(loaded, monkeypatch):
    def fail(*_):
        raise ImportError("libgdal.so: failed to map segment from shared object")

    monkeypatch.setattr(images.raster, "_with_gdal", fail)
    with pytest.raises(InputError, match=r"scan: .* lack of memory"):
        loaded(RGB)
