"""Searchable PDF, as PDFium and Poppler see it."""

import cmath
import io
import math
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
import rasterio
from iiif_server import serving
from PIL import Image, ImageCms

from kerasocr import InputError, Item, Page, formats, images

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

BLOCKS = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
PICTURE = Image.fromarray(BLOCKS).resize((112, 80), Image.Resampling.BILINEAR)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")


def word(text, start, degrees, length=120, bulge=0, **more):
    ahead = cmath.rect(1, -math.radians(degrees))
    top = [complex(length * t, -4 * bulge * t * (1 - t)) for t in np.linspace(0, 1, 7)]
    points = [start + ahead * point for point in (*top, *(p + 20j for p in top[::-1]))]
    return Item(text, 0.9, tuple((point.real, point.imag) for point in points), **more)


def label(degrees, bulge=0):
    second = 300 + 300j + 135 * cmath.rect(1, -math.radians(degrees))
    return word("Terre", 300 + 300j, degrees, bulge=bulge), word("Haute", second, degrees)


def blank(items, unit="word"):
    return Page("", 600, 600, tuple(items), unit, source=np.full((600, 600), 255, np.uint8))


def page_of(path, number=1, items=()):
    height, width = images.load(path, number).shape
    return Page(str(path), width, height, items, number=number, source=path)


def pdfium_text(data, index=0):
    return pdfium.PdfDocument(data)[index].get_textpage().get_text_range()


def poppler_text(data):
    run = subprocess.run(["pdftotext", "-", "-"], input=data, capture_output=True, check=True)
    assert not run.stderr
    return run.stdout.decode()


def found_at(data, text, size):
    """The box of a search's hit, in pixels of the page as PDFium shows it."""
    page = pdfium.PdfDocument(data)[0]
    layer = page.get_textpage()
    start, count = layer.search(text).get_next()
    to_pixels = pdfium.PdfPosConv(page, (0, 0, *size, 0)).to_bitmap
    boxes = [layer.get_charbox(index) for index in range(start, start + count)]
    points = np.array([to_pixels(*corner) for box in boxes for corner in (box[:2], box[2:])])
    return *points.min(axis=0), *points.max(axis=0)


def bounds(item):
    return *np.min(item.polygon, axis=0), *np.max(item.polygon, axis=0)


def streams(data):
    with pikepdf.open(io.BytesIO(data)) as document:
        found = document.pages[0].Resources.XObject.values()
        return [(str(image.Filter), image.read_raw_bytes()) for image in found]


def assert_shows(data, source, number=1, tolerance=0):
    expected, page = images.load(source, number, mode="RGB"), pdfium.PdfDocument(data)[0]
    shown = page.render(
        (expected.shape[1] - 0.01) / page.get_width(), rev_byteorder=True
    ).to_numpy()
    assert np.abs(shown - expected.astype(int)).mean() <= tolerance


ANGLES = [0, 1, 10, 30, 45, 60, 90, 135, 172, 180, 200, 270, 300, 340]


@pytest.mark.parametrize("degrees", ANGLES)
def test_pdfium_finds_words_at_any_angle_where_they_are(degrees, written):
    data = written("pdf", blank(items := label(degrees)))
    assert pdfium_text(data).strip() == "Terre Haute"
    for item in items:
        assert found_at(data, item.text, (600, 600)) == pytest.approx(bounds(item), abs=9)
    assert images.load(data).min() == 255


@needs_poppler
@pytest.mark.parametrize("degrees", ANGLES)
def test_poppler_finds_words_at_any_angle(degrees, written):
    assert poppler_text(written("pdf", blank(label(degrees)))).split() == ["Terre", "Haute"]


@pytest.mark.parametrize("extract", [pdfium_text, pytest.param(poppler_text, marks=needs_poppler)])
def test_curves_columns_and_rare_characters(extract, written):
    assert extract(written("pdf", blank(label(20, bulge=25)))).split() == ["Terre", "Haute"]
    touching = word("The", 100 + 50j, 0, 40), word("Needles", 138 + 50j, 0, 90)
    assert extract(written("pdf", blank(touching))).split() == ["The", "Needles"]
    texts = ["拝啓、𠮷田様", "お元気ですか", "(Île)\\"]
    columns = [
        word(t, 500 - 40 * n + 50j, 268, group=n, vertical=True) for n, t in enumerate(texts)
    ]
    assert extract(written("pdf", blank(columns, "line"))).split() == texts


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "L", {}),
        ("a.jpg", "RGB", {"progressive": True}),
        ("a.jp2", "RGB", {}),
        ("a.j2k", "L", {}),
        *(("a.jpg", "RGB", {"orientation": n}) for n in range(2, 9)),
    ],
)
def test_a_compressed_file_is_copied_byte_for_byte(name, mode, options, tmp_path, written):
    (exif := Image.Exif())[274] = options.get("orientation", 1)
    PICTURE.convert(mode).save(path := tmp_path / name, exif=exif, **options)
    data = written("pdf", page_of(path))
    assert [stream for _, stream in streams(data)] == [path.read_bytes()]
    assert_shows(data, path, tolerance=1)


def test_a_cmyk_jpeg_is_not_shown_as_a_negative(tmp_path, written):
    Image.new("CMYK", (40, 40)).save(path := tmp_path / "a.jpg")
    assert_shows(written("pdf", page_of(path)), path, tolerance=1)


@pytest.mark.parametrize("compression", ["group4", "group3", "tiff_ccitt"])
@pytest.mark.parametrize("tags", [{}, {262: 0}, {266: 2}, {278: 32}, {292: 1}, {292: 4}, {292: 5}])
def test_fax_data_is_copied(compression, tags, tmp_path, written):
    fax, path = PICTURE.convert("1"), tmp_path / "fax.tif"
    tags = tags if compression == "group3" else {k: v for k, v in tags.items() if k != 292}
    options = {"compression": compression, "tiffinfo": tags, "save_all": True}
    fax.rotate(180).save(path, append_images=[fax], **options)
    data = written("pdf", page_of(path, 2))
    for kind, stream in streams(data):
        assert kind == "/CCITTFaxDecode" and (266 in tags or stream in path.read_bytes())
    assert_shows(data, path, 2)


@pytest.mark.parametrize(
    "options", [{}, {"photometric": "YCbCr", "tiled": True, "blockxsize": 64, "bigtiff": "YES"}]
)
def test_the_jpeg_data_of_a_geotiff_is_copied(options, tmp_path, written):
    shape = {"width": 112, "height": 80, "count": 3, "dtype": "uint8", "blockysize": 64}
    with rasterio.open(
        path := tmp_path / "a.tif", "w", compress="JPEG", **shape, **options
    ) as file:
        file.write(np.transpose(PICTURE, (2, 0, 1)))
    data = written("pdf", page_of(path))
    assert {kind for kind, _ in streams(data)} == {"/DCTDecode"}
    assert_shows(data, path, tolerance=1)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_other_scans_are_kept_without_loss(name, mode, tmp_path, written):
    PICTURE.crop((0, 0, 101, 80)).convert(mode).save(path := tmp_path / name)
    assert_shows(written("pdf", page_of(path)), path)


def test_iiif_tiles_are_copied(tmp_path, monkeypatch, written):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with serving() as server:
        url = server.service("a", np.asarray(PICTURE))["id"]
        PICTURE.crop((0, 0, 64, 64)).save(tile := io.BytesIO(), "JPEG")
        server.add("/a/0,0,64,64/64,64/0/default.jpg", tile.getvalue())
        data = written("pdf", page_of(url))
        assert ("/DCTDecode", tile.getvalue()) in streams(data)
        assert_shows(data, url, tolerance=1)


@pytest.mark.parametrize(
    ("name", "dpi", "size"),
    [
        ("a.jpg", (144, 144), (56, 40)),
        ("a.png", (1, 1), (26.88, 19.2)),
        ("a.tif", (200, 100), (40.32, 57.6)),
    ],
)
def test_the_paper_size_and_colour_profile_are_kept(name, dpi, size, tmp_path, written):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PICTURE.save(path := tmp_path / name, dpi=dpi, icc_profile=profile)
    with pikepdf.open(io.BytesIO(written("pdf", page_of(path)))) as document:
        assert [float(side) for side in document.pages[0].MediaBox[2:]] == pytest.approx(size)
        assert document.pages[0].Resources.XObject.Scan0.ColorSpace[1].read_bytes() == profile


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_pdf_page_is_carried_over_with_new_text(turn, alone, tmp_path, written):
    PICTURE.resize((700, 600)).save(path := tmp_path / "scan.pdf")
    path.write_bytes(written("pdf", page_of(path, items=(word("Stale", 50 + 50j, 30),))))
    with pikepdf.open(path, allow_overwriting_input=True) as document:
        document.pages[0].Rotate, document.pages[0].CropBox = turn, [50, 20, 650, 550]
        document.docinfo.Title = "Atlas"
        document.save()
    page = page_of(path, items=(word("Fresh", 100 + 200j, 0),))
    data = written("pdf", page, *([] if alone else [blank(())]))
    assert streams(data) == streams(path.read_bytes()) and pdfium_text(data) == "Fresh"
    assert found_at(data, "Fresh", (page.width, page.height)) == pytest.approx(
        bounds(page.items[0]), abs=2
    )
    assert_shows(data, path)
    assert (pdfium.PdfDocument(data).get_metadata_value("Title") == "Atlas") == alone
    if shutil.which("pdftotext"):
        assert poppler_text(data).split() == ["Fresh"]


def test_a_scan_is_never_replaced_but_an_earlier_result_is(sheet, tmp_path):
    PICTURE.save(scan := tmp_path / "other.PDF")
    before = scan.read_bytes()
    with pytest.raises(InputError, match="may be a scan"):
        sheet.save(scan)
    assert scan.read_bytes() == before
    sheet.save(result := tmp_path / "result.pdf")
    replace(sheet, items=sheet.items[:1]).save(result)
    assert pdfium_text(result) == "Lake"
    with pytest.raises(InputError, match="being read"):
        page_of(result).save(result)


def test_a_scan_that_is_gone_or_has_changed(sheet, written):
    PICTURE.save(sheet.source)
    with pytest.raises(InputError, match="shape has changed"):
        written("pdf", sheet)
    sheet.source.unlink()
    with pytest.raises(InputError, match=r"sheet\.png: No such file"):
        formats.check(sheet, "pdf")
