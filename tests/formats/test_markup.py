"""ALTO, PAGE and hOCR."""

import cmath
import math
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree, html

from kerasocr import Item, Page
from kerasocr.labels import read_source

SCHEMAS = Path(__file__).parents[3] / "shared" / "data" / "schemas"


def word(text, start, degrees=0, group=0):
    """A word of 100 by 20 pixels, turned anticlockwise about its top left corner."""
    turn = cmath.rect(1, -math.radians(degrees))
    corners = [start + corner * turn for corner in (0, 100, 100 + 20j, 20j)]
    return Item(text, 0.9, tuple((c.real, c.imag) for c in corners), group=group)


@pytest.fixture
def labels():
    """A label stacked in two lines, a word that runs up the sheet, and a slanted one."""
    items = (
        word("Great", 10 + 10j),
        word("Salt", 120 + 10j),
        word("Lake", 60 + 40j),
        word("Utah", 300 + 200j, 90, group=1),
        word("River", 50 + 250j, 30, group=2),
    )
    return Page("labels.png", 400, 300, items)


@pytest.mark.skipif(not SCHEMAS.is_dir(), reason="the schemas are not beside the checkout")
@pytest.mark.parametrize(("format", "xsd"), [("alto", "alto-4-3.xsd"), ("page", "pagecontent.xsd")])
def test_schema(format, xsd, sheet, letter, labels, awkward, written):
    schema = etree.XMLSchema(file=str(SCHEMAS / xsd))
    for page in (sheet, letter, labels, awkward, replace(sheet, items=())):
        schema.assertValid(etree.fromstring(written(format, page)))


def test_alto(sheet, letter, written):
    line = etree.fromstring(written("alto", sheet)).find(".//{*}TextLine")
    _shape, *words = line
    assert [child.get("CONTENT") for child in words] == ["Lake", None, "Superior"]
    assert [line.get(name) for name in ("HPOS", "VPOS", "WIDTH")] == ["10", "40", "160"]
    assert (words[0].get("WC"), words[0].get("CC")) == ("0.9", "0 1 0 9")
    (block,) = etree.fromstring(written("alto", letter)).iterfind(".//{*}TextBlock")
    assert [line.get("BASEDIRECTION") for line in block] == ["ttb", "ttb"]


def test_page(sheet, letter, written):
    root = etree.fromstring(written("page", sheet))
    assert [text.text for text in root.iterfind(".//{*}Word//{*}Unicode")][:2] == ["Lake", "Lane"]
    assert root.findtext(".//{*}TextLine/{*}TextEquiv/{*}Unicode") == "Lake Superior"
    outline = root.find(".//{*}TextLine/{*}Coords").get("points")
    assert set(outline.split()) == {"10,40", "170,40", "170,60", "10,60"}
    root = etree.fromstring(written("page", letter))
    assert root.findtext(".//{*}TextRegion/{*}TextEquiv/{*}Unicode") == letter.text


@pytest.mark.parametrize("parse", [etree.fromstring, html.fromstring])
def test_hocr(parse, sheet, letter, awkward, written):
    root = parse(written("hocr", sheet, letter, awkward))
    assert set(root.xpath("//@class")) <= set(
        root.xpath("string(//*[@name='ocr-capabilities']/@content)").split()
    )
    assert root.xpath("//*[@class='ocr_page']/@title")[1:] == [
        'image "手紙.tif"; bbox 0 0 100 100; ppageno 1',
        'image "<b id=%22x%22>%3B\\n\\udcff.png"; bbox 0 0 400 300; ppageno 0',
    ]
    lines = root.xpath("//*[@class='ocr_line']")
    assert lines[0].xpath("normalize-space()") == "Lake Superior"
    assert lines[1][0].get("title") == "bbox 380 0 400 20; x_wconf 25"


@pytest.mark.parametrize("format", ["alto", "page", "hocr"])
def test_text_stays_text(format, awkward, written):
    values = etree.fromstring(written(format, awkward)).xpath("//text() | //@*")
    assert '</script><b id="x">&amp;\\x01' in values


@pytest.mark.parametrize(
    ("format", "baselines", "outlines"),
    [
        ("alto", "//@BASELINE", "//*[local-name()='TextLine']/*/*/@POINTS"),
        (
            "page",
            "//*[local-name()='Baseline']/@points",
            "//*[local-name()='TextLine']/*[1]/@points",
        ),
    ],
)
def test_each_line_has_the_baseline_and_outline_that_kraken_needs(
    format, baselines, outlines, labels, letter, sheet, written
):
    def find(path, page):
        return etree.fromstring(written(format, page)).xpath(path)

    assert find(baselines, labels) == [
        "10,27 220,27",
        "60,57 160,57",
        "317,200 317,100",
        "58,265 145,215",
    ]
    assert find(baselines, letter) == ["80,10 80,90", "50,10 50,90"]
    assert "380,0 399,0 399,20 380,20" in find(outlines, sheet)  # 400 is past the last pixel


def test_a_baseline_follows_a_curve_without_repeating_points(written):
    top = [(10, 50), (10.2, 50), (60, 10), (110, 50)]
    item = Item("Bay", 1, (*top, *((x, y + 20) for x, y in reversed(top))))
    assert b'BASELINE="10,67 60,27 110,67"' in written("alto", Page("a.png", 200, 99, (item,)))


def test_a_column_in_a_form_field_runs_down(written):
    item = Item("山田", 1, ((10, 10), (30, 10), (30, 90), (10, 90)), vertical=True, field="name")
    assert b'BASELINE="20,10 20,90"' in written("alto", Page("a.png", 99, 99, (item,), "line"))


@pytest.mark.parametrize("format", ["alto", "page"])
def test_a_saved_file_leads_to_its_image_and_keeps_its_links(format, labels, tmp_path):
    image = tmp_path / "scans" / "labels.png"
    replace(labels, image=str(image)).save(path := tmp_path / "out" / "result.xml", format)
    assert "../scans/labels.png" in etree.parse(path).xpath("//text() | //@*")
    (scene,) = read_source(path, "word")
    assert [region.group for region in scene.regions] == [0, 0, 0, 1, 2]


def test_hocr_lines_are_nested_and_turned_as_ocrmypdf_needs(labels, letter, written):
    root = html.fromstring(written("hocr", labels, letter))
    lines = root.xpath("//p[@class='ocr_par']/span[@class='ocr_line'][span/@class='ocrx_word']")
    assert [(line.xpath("normalize-space()"), line.get("title")) for line in lines] == [
        ("Great Salt", "bbox 10 10 220 30; baseline 0 -3"),
        ("Lake", "bbox 60 40 160 60; baseline 0 -3"),
        ("Utah", "bbox 300 100 320 200; baseline 0 -3; textangle 90"),
        # The box's far corner lies 100 sin 30 cos 30 = 43 pixels below the word's bottom edge.
        ("River", "bbox 50 200 147 267; baseline 0 -46; textangle 30"),
        ("拝啓", "bbox 70 10 90 90; baseline 0 -3; textangle 270"),
        ("お元気ですか", "bbox 40 10 60 90; baseline 0 -3; textangle 270"),
    ]


@pytest.mark.parametrize(("degrees", "angle"), [(1, None), (-1, None), (91, "90"), (-20, "340")])
def test_hocr_flattens_only_a_slight_tilt(degrees, angle, written):
    page = Page("a.png", 400, 400, (word("Lake", 200 + 200j, degrees),))
    (title,) = html.fromstring(written("hocr", page)).xpath("//*[@class='ocr_line']/@title")
    assert dict(part.split(" ", 1) for part in title.split("; ")).get("textangle") == angle


@pytest.mark.parametrize(
    ("rotation", "page", "alto"), [(90, -90, 270), (180, 180, 180), (270, 90, 90)]
)
def test_the_turn_of_a_page_is_reported(rotation, page, alto, sheet, written):
    turned = replace(sheet, rotation=rotation)
    assert f'orientation="{page}"'.encode() in written("page", turned)
    assert f'ROTATION="{alto}"'.encode() in written("alto", turned)
    assert b"orientation" not in written("page", sheet)
