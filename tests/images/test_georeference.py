"""Georeferencing, through the GeoJSON that GDAL opens."""

import json
import math

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from kerasocr import InputError, Item, Page, formats
from kerasocr.images.georeference import positions

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

OUTLINE = (10, 20), (50, 20), (50, 30), (10, 30)
ITEMS = Item("Lake", 0.9, OUTLINE), Item("琵琶湖", 0.5, OUTLINE[::-1])
WEST, NORTH, METRES = 15_000_000, 4_200_000, 100  # Web Mercator, and the size of a pixel
WORLD_FILE = f"{METRES}\n0\n0\n{-METRES}\n{WEST + METRES / 2}\n{NORTH - METRES / 2}\n"


def degrees(x, y):
    """The inverse of spherical Mercator, for a pixel."""
    east, north = (WEST + METRES * x) / 6378137, (NORTH - METRES * y) / 6378137
    return math.degrees(east), math.degrees(math.atan(math.sinh(north)))


def geotiff(path, **georeferencing):
    rasterio.open(path, "w", width=80, height=60, count=1, dtype="uint8", **georeferencing).close()
    return path


def page(source, size=(80, 60), items=ITEMS):
    return Page("scan", *size, items, source=source)


@pytest.fixture
def shapes(tmp_path):
    def shapes(*pages, crs=None):
        formats.save(pages, tmp_path / "out.geojson", crs=crs)
        return shapely.from_wkb(pyogrio.raw.read(tmp_path / "out.geojson")[2])

    return shapes


@pytest.fixture
def with_world_file(tmp_path):
    Image.new("L", (80, 60)).save(tmp_path / "scan.jpg")
    (tmp_path / "scan.jgw").write_text(WORLD_FILE)
    return tmp_path / "scan.jpg"


def assert_outline(shapes, corners):
    assert len(shapes) == len(ITEMS)
    for shape in shapes:
        assert shape.exterior.is_ccw
        assert shape.hausdorff_distance(shapely.Polygon(corners)) < 2e-7


def test_geotiff_tags(tmp_path, shapes):
    transform = rasterio.Affine(METRES, 0, WEST, 0, -METRES, NORTH)
    path = geotiff(tmp_path / "scan.tif", transform=transform, crs="EPSG:3857")
    for source in (path, path.read_bytes()):
        assert_outline(shapes(page(source)), [degrees(*point) for point in OUTLINE])
    meta, _, _, columns = pyogrio.raw.read(tmp_path / "out.geojson")
    properties = dict(zip(meta["fields"], np.transpose(columns)[1], strict=True))
    assert properties.items() >= {"text": "琵琶湖", "confidence": 0.5}.items()
    assert (properties["label"], meta["crs"]) == ("Lake 琵琶湖", "EPSG:4326")
    assert "crs" not in json.loads((tmp_path / "out.geojson").read_bytes())
    assert len(shapes(page(path, items=()))) == 0
    with pytest.raises(InputError, match="with and without georeferencing"):
        shapes(page(path), page(None))


def test_control_points(tmp_path, shapes):
    corners = (0, 0), (80, 0), (80, 60), (0, 60)
    gcps = [GroundControlPoint(y, x, WEST + METRES * x, NORTH - METRES * y) for x, y in corners]
    path = geotiff(tmp_path / "scan.tif", gcps=gcps, crs="EPSG:3857")
    assert_outline(shapes(page(path)), [degrees(*point) for point in OUTLINE])


def test_a_world_file_needs_a_coordinate_system(with_world_file, shapes, capfd):
    scan, expected = page(with_world_file), [degrees(*point) for point in OUTLINE]
    for crs, message in [
        (None, "names no coordinate system.*--crs"),
        ("EPSG:0", "EPSG:0 is not a known"),
        ("EPSG:4326", "not degrees"),
    ]:
        with pytest.raises(InputError, match=message):
            shapes(scan, crs=crs)
    assert capfd.readouterr().err == ""
    assert_outline(shapes(scan, crs="EPSG:3857"), expected)
    with_world_file.with_suffix(".prj").write_text(CRS.from_epsg(3857).to_wkt(version="WKT1_ESRI"))
    assert_outline(shapes(scan), expected)


def test_without_georeferencing_y_points_up_as_in_qgis(tmp_path, shapes):
    picture = Image.new("L", (80, 60))
    picture.save(tmp_path / "scan.pdf")
    for source in (geotiff(tmp_path / "scan.tif"), tmp_path / "scan.pdf", picture, None):
        assert_outline(shapes(page(source)), [(x, -y) for x, y in OUTLINE])
        with pytest.raises(InputError, match="--crs needs"):
            shapes(page(source), crs="EPSG:3857")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_coordinates_refer_to_the_pixels_as_stored(orientation, tmp_path, shapes):
    stored, exif = Image.new("L", (80, 60)), Image.Exif()
    stored.paste(255, (10, 20, 50, 30))
    exif[274] = orientation
    stored.save(tmp_path / "scan.tif", exif=exif, compression="tiff_lzw")
    with Image.open(tmp_path / "scan.tif") as upright:
        outline = tuple(shapely.box(*upright.getbbox()).exterior.coords[:4])
    (shape,) = shapes(page(tmp_path / "scan.tif", upright.size, (Item("a", 1, outline),)))
    assert shape.bounds == (10, -30, 50, -20)


def test_a_word_across_the_antimeridian_is_cut(tmp_path, shapes):
    antimeridian = math.radians(30) * 6378137  # in a Mercator centred on 150° east
    transform = rasterio.Affine(10, 0, antimeridian - 300, 0, -10, -1_800_000)
    shape, _ = shapes(page(geotiff(tmp_path / "fiji.tif", transform=transform, crs="EPSG:3832")))
    assert [part.exterior.is_ccw for part in shape.geoms] == [True, True]
    assert (shape.bounds[0], shape.bounds[2]) == (-180, 180) and shape.area < 1e-5


def with_points(path, pixels, places, crs="EPSG:3857"):
    gcps = [GroundControlPoint(y, x, *place) for (x, y), place in zip(pixels, places, strict=True)]
    return page(geotiff(path, gcps=gcps, crs=crs))


@pytest.mark.parametrize("jitter", [0, 0.3])
def test_control_points_in_two_rows(jitter, tmp_path, shapes):
    rng = np.random.default_rng(0)
    pixels = [(x, y) for x in (5, 40, 75) for y in (5, 55)] + rng.normal(0, jitter, (6, 2))
    places = (WEST, NORTH) + METRES * (pixels * (1, -1) + rng.normal(0, 0.2, (6, 2)))
    shape, _ = shapes(with_points(tmp_path / "scan.tif", pixels, places))
    expected = shapely.Polygon([degrees(*point) for point in OUTLINE])
    assert shape.hausdorff_distance(expected) < 0.0005  # half a pixel


def test_control_points_in_three_rows_follow_a_bend(tmp_path, shapes):
    pixels = [(x, y) for x in (8, 40, 72) for y in (6, 30, 54)]
    places = [(WEST + METRES * x, NORTH - METRES * (y + x * x / 500)) for x, y in pixels]
    expected = [degrees(x, y + x * x / 500) for x, y in OUTLINE]
    assert_outline(shapes(with_points(tmp_path / "scan.tif", pixels, places)), expected)


def test_two_control_points_suffice_but_not_points_on_a_line(tmp_path, shapes):
    def scan(*pixels):
        places = [(WEST + METRES * x, NORTH - METRES * y) for x, y in pixels]
        return with_points(tmp_path / "scan.tif", pixels, places)

    assert_outline(shapes(scan((0, 0), (80, 60))), [degrees(*point) for point in OUTLINE])
    with pytest.raises(InputError, match="on one line"):
        shapes(scan((0, 0), (40, 30), (80, 60)))


@pytest.mark.parametrize(
    ("west", "bounds"), [(200, (-159.9, -159.5)), (-190, (170.1, 170.5)), (179.7, (-180, 180))]
)
def test_longitudes_are_wrapped(west, bounds, tmp_path, shapes):
    transform = rasterio.Affine(0.01, 0, west, 0, -0.01, 20)
    pixels = [(0, 0), (80, 0), (0, 60)]
    places = [((west + x / 100 + 180) % 360 - 180, 20 - y / 100) for x, y in pixels]
    for scan in (
        page(geotiff(tmp_path / "a.tif", transform=transform, crs="EPSG:4326")),
        with_points(tmp_path / "b.tif", pixels, places, "EPSG:4326"),
    ):
        shape, _ = shapes(scan)
        assert (*shape.bounds[::2], shape.area) == pytest.approx((*bounds, 0.04))


def test_positions_of_pixels(with_world_file):
    found = positions(page(with_world_file), OUTLINE, "EPSG:3857")
    np.testing.assert_allclose(found, [degrees(*point) for point in OUTLINE], atol=1e-7, rtol=0)
    assert positions(page(None), OUTLINE) is None
