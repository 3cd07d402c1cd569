"""Georeferencing from Allmaps annotations and QGIS .points files."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from iiif_server import serving
from PIL import Image
from rasterio import warp
from rasterio.crs import CRS
from scipy.interpolate import RBFInterpolator

from kerasocr import InputError, Item, Page, formats, images
from kerasocr.images.georeference import positions
from kerasocr.results import Place

SIZE = 800, 600
CORNERS = np.array([(0, 0), (800, 0), (800, 600), (0, 600)])
NINE = np.array([(x, y) for x in (50, 400, 750) for y in (50, 300, 550)])
PROBES = np.array([(100, 200), (500, 400)])
SERVICE = {"id": "https://example.org/iiif/sheet", "type": "ImageService2"}


def degrees(metres, crs="EPSG:3857"):
    return np.column_stack(warp.transform(crs, "EPSG:4326", *np.transpose(metres)))


def metres(pixels, west=0, bend=0):
    x, y = np.transpose(pixels)
    return np.column_stack([west + 1000 * x, 7e6 - 1000 * y + bend * x * x])


def annotation(pixels, places, mask=None, source=SERVICE, **transformation):
    features = [
        {"properties": {"resourceCoords": pixel}, "geometry": {"coordinates": place}}
        for pixel, place in zip(pixels.tolist(), degrees(places).tolist(), strict=True)
    ]
    target = {"source": {**source, "width": 800, "height": 600}}
    if mask:
        target["selector"] = {"type": "SvgSelector", "value": f"<svg>{mask}</svg>"}
    body = {"features": features, "transformation": transformation}
    return {"type": "Annotation", "motivation": "georeferencing", "target": target, "body": body}


def word(text, x, y, **more):
    return Item(text, 0.9, ((x - 9, y - 4), (x + 9, y - 4), (x + 9, y + 4), (x - 9, y + 4)), **more)


@pytest.fixture
def scan(tmp_path):
    def scan(*annotations, size=SIZE, items=()):
        Image.new("L", size).save(path := tmp_path / "sheet.jpg")
        if annotations:
            document = {"type": "AnnotationPage", "items": annotations}
            (tmp_path / "sheet.georef.json").write_text(json.dumps(document))
        return Page(str(path), *size, items, source=path)

    return scan


def assert_places(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-6, rtol=0)


@pytest.mark.parametrize("west", [0, 19.8e6])  # the second crosses the antimeridian
@pytest.mark.parametrize("kind", ["polynomial", "helmert", "projective", "thinPlateSpline", "new"])
def test_every_fit_is_made_in_web_mercator(kind, west, scan):
    page = scan(annotation(CORNERS, metres(CORNERS, west), type=kind))
    assert_places(positions(page, PROBES), degrees(metres(PROBES, west)))


def test_the_annotation_chooses_the_fit(scan):
    places = metres(NINE, bend=0.1)
    spline = RBFInterpolator(NINE, places, kernel="thin_plate_spline")(PROBES)
    ones = np.column_stack([NINE, np.ones(9)])
    affine = np.column_stack([PROBES, (1, 1)]) @ np.linalg.pinv(ones) @ places
    for transformation, expected in [
        ({}, affine),
        ({"type": "polynomial", "options": {"order": 2}}, metres(PROBES, bend=0.1)),
        ({"type": "thinPlateSpline"}, spline),
    ]:
        page = scan(annotation(NINE, places, **transformation))
        assert_places(positions(page, PROBES), degrees(expected))


def test_each_word_is_placed_by_the_mask_that_holds_it(scan, tmp_path):
    main = annotation(CORNERS, metres(CORNERS), '<polygon points="0,50 800,50 800,600 0,600 " />')
    rectangle = '<rect x="400" y="300" width="200" height="200"/>'
    inset = annotation(CORNERS, metres(CORNERS, 5e6), rectangle)
    lake = {"place": Place("42", "Loch Ness"), "checked": True}
    items = word("Loch", 80, 200, **lake), word("Nefs", 120, 200, **lake)
    items += word("Skye", 500, 400, group=1), word("Title", 400, 20, group=2)
    page = scan(main, inset, items=items)
    expected = degrees([metres(PROBES)[0], metres(PROBES, 5e6)[1]])

    formats.save([page], tmp_path / "out.geojson", per_label=True)
    loch, skye, title = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    assert_places([f["geometry"]["coordinates"] for f in (loch, skye)], expected)
    assert title["geometry"] is None
    wanted = {"text": "Loch Nefs", "x": 100, "y": 200, "place_name": "Loch Ness", "checked": True}
    assert loch["properties"].items() >= wanted.items()

    formats.save([page], tmp_path / "out.csv", per_label=True)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert_places([(float(r["longitude"]), float(r["latitude"])) for r in rows[:2]], expected)
    assert [(r["x"], r["place_id"], r["checked"]) for r in rows[:2]] == [
        ("100.0", "42", "1"),
        ("500.0", "", "0"),
    ]
    assert rows[2]["longitude"] == ""


def test_a_smaller_copy_is_placed_but_another_image_is_not(scan, tmp_path, caplog):
    sheet = annotation(CORNERS, metres(CORNERS))
    assert_places(positions(scan(sheet, size=(400, 300)), PROBES / 2), degrees(metres(PROBES)))
    other = annotation(CORNERS, metres(CORNERS), source={"id": "https://example.org/other"})
    for annotations, size, message in [
        ([sheet], (600, 800), "another shape"),
        ([sheet, other], SIZE, "several images"),
        ([annotation(CORNERS[:2], metres(CORNERS[:2]))], SIZE, "too few control points"),
        ([sheet | {"body": {}}], SIZE, "'features' is missing"),
    ]:
        page = scan(*annotations, size=size, items=(word("a", 20, 20),))
        with pytest.raises(InputError, match=f"sheet.jpg: .*{message}"):
            formats.check(page, "geojson")
        page.save(tmp_path / "out.csv")
        assert message in caplog.messages[-1]


def test_annotations_of_iiif_sources(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    expected = degrees(metres(PROBES))
    with serving() as server:
        service = server.service("a", np.zeros(SIZE[::-1], np.uint8), tile=512)
        url = server.add("/map.json", annotation(CORNERS, metres(CORNERS), source=service))
        assert images.load(url).shape == SIZE[::-1]
        assert_places(positions(Page(url, *SIZE, (), source=url), PROBES), expected)

        url = server.manifest([{"service": service}] * 2, (1600, 1200))
        second = server.files["/book/manifest.json"]["items"][1]
        embedded = annotation(2 * CORNERS, metres(CORNERS)) | {"target": second["id"]}
        second["annotations"] = [{"type": "AnnotationPage", "items": [embedded]}]
        page = Page(url, *SIZE, (), source=url)
        assert np.isnan(positions(page, PROBES)).all()
        assert_places(positions(replace(page, number=2), PROBES), expected)


def points_file(path, heading, sign=-1):
    rows = [f"{400_000 + x},{300_000 - y},{x},{sign * y},1,0,0,0" for x, y in CORNERS]
    path.write_bytes(
        "\r\n".join([heading, *rows, "0,0,5,-5,0,0,0,0", ""]).encode("cp1252", "replace")
    )


def test_qgis_points(scan, tmp_path):
    page, path = scan(), tmp_path / "sheet.jpg.points"
    expected = degrees((400_000, 300_000) + PROBES * (1, -1), "EPSG:27700")
    system = CRS.from_epsg(27700).to_wkt(version="WKT2_2019")
    points_file(path, f"#CRS: {system}\nmapX,mapY,sourceX,sourceY,enable,dX,dY,residual")
    assert_places(positions(page, PROBES), expected)
    (world_file := tmp_path / "sheet.wld").write_text("1\n0\n0\n-1\n400000.5\n299999.5\n")
    assert_places(positions(page, PROBES), expected)
    world_file.unlink()

    points_file(path, "mapX,mapY,pixelX,pixelY,enable")
    assert positions(page, PROBES) is None
    assert_places(positions(page, PROBES, "EPSG:27700"), expected)
    for heading, sign, message in [("", -9, "do not lie on this scan"), ("a,b", -1, "line 1")]:
        points_file(path, heading, sign)
        with pytest.raises(InputError, match=message):
            positions(page, PROBES, "EPSG:27700")
