import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pillow_heif
import pypdfium2 as pdfium
import pytest
import rasterio
import tifffile
from PIL import Image, ImageOps

from kerasocr import InputError, images
from kerasocr.images import pixels, png, raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

GREY = np.random.default_rng(0).integers(0, 256, (48, 80), dtype=np.uint8)
PICTURE = Image.fromarray(GREY)
DEEP = GREY.astype(np.uint16) * 257
BLACK = np.zeros_like(GREY)
INK_AS_ALPHA = Image.fromarray(np.dstack([BLACK, BLACK, BLACK, 255 - GREY]))


@pytest.fixture(params=["whole", "in bands"])
def either_size(request, monkeypatch):
    """Run a test again down the paths that only very large pictures take."""
    if request.param == "in bands":
        monkeypatch.setattr(png, "MAX_BYTES", 16)
        monkeypatch.setattr(raster, "_pillow_limit", lambda kind: 0)
        monkeypatch.setattr(pixels, "BAND_PIXELS", 800)


def encode(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def scanned_pdf(pages, dpi=200, rotation=0):
    document, buffer = pdfium.PdfDocument.new(), io.BytesIO()
    for picture in pages:
        size = [side * 72 / dpi for side in picture.size]
        image = pdfium.PdfImage.new(document)
        image.set_bitmap(pdfium.PdfBitmap.from_pil(picture))
        image.set_matrix(pdfium.PdfMatrix().scale(*size))
        page = document.new_page(*size)
        page.insert_obj(image)
        page.set_rotation(rotation)
        page.gen_content()
    document.save(buffer)
    document.close()
    return buffer.getvalue()


def shuffled_palette():
    image = Image.fromarray(255 - GREY).convert("P")
    image.putpalette(np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 3).tobytes())
    return image


SAVERS = {
    "grey.png": PICTURE.save,
    "rgb.png": PICTURE.convert("RGB").save,
    "alpha.png": INK_AS_ALPHA.save,
    "grey-alpha.png": INK_AS_ALPHA.convert("LA").save,
    "palette.png": shuffled_palette().save,
    "16-bit.png": Image.fromarray(DEEP).save,
    "palette.tif": shuffled_palette().save,
    "alpha.tif": INK_AS_ALPHA.save,
    "cmyk.tif": PICTURE.convert("RGB").convert("CMYK").save,
    "lzw.tif": lambda path: PICTURE.convert("RGB").save(path, compression="tiff_lzw"),
    "tiled.tif": lambda path: tifffile.imwrite(path, GREY, tile=(16, 16), compression="zlib"),
    "big.tif": lambda path: tifffile.imwrite(path, GREY, bigtiff=True),
    "white-is-zero.tif": lambda path: tifffile.imwrite(path, ~GREY, photometric="miniswhite"),
    "16-bit-white-is-zero.tif": lambda path: tifffile.imwrite(
        path, ~DEEP, photometric="miniswhite"
    ),
    "16-bit.tif": lambda path: tifffile.imwrite(path, DEEP, byteorder=">"),
    "12-in-16-bit.tif": lambda path: tifffile.imwrite(path, DEEP >> 4),
    "48-bit.tif": lambda path: tifffile.imwrite(path, np.dstack([DEEP] * 3)),
    "64-bit-cmyk.tif": lambda path: tifffile.imwrite(
        path, np.dstack([BLACK, BLACK, BLACK, ~DEEP]), photometric="separated"
    ),
    "float.tif": lambda path: tifffile.imwrite(path, GREY / np.float32(255)),
    "rgb.jp2": PICTURE.convert("RGB").save,
    "cmyk.jp2": PICTURE.convert("RGB").convert("CMYK").save,
    "ycc.jp2": PICTURE.convert("YCbCr").save,
    "16-bit.jp2": Image.fromarray(DEEP).save,
    "alpha.webp": lambda path: INK_AS_ALPHA.save(path, lossless=True),
    "grey.bmp": PICTURE.save,
    "grey.gif": PICTURE.save,
    "scan.pdf": lambda path: path.write_bytes(scanned_pdf([PICTURE])),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_encoding_gives_the_same_picture(name, tmp_path, either_size):
    path = tmp_path / name
    SAVERS[name](path)
    for source in (path, str(path), path.read_bytes()):
        (page,) = images.load_pages(source)
        assert page.dtype == np.uint8
        np.testing.assert_array_equal(page, GREY)
    np.testing.assert_array_equal(images.load(path, mode="RGB"), np.dstack([GREY] * 3))


@pytest.mark.parametrize(
    "source",
    [GREY, GREY[..., None], GREY / 255, GREY * 1.0, DEEP, np.asarray(INK_AS_ALPHA), INK_AS_ALPHA],
)
def test_pictures_in_memory(source, either_size):
    np.testing.assert_array_equal(images.load(source), GREY)


def test_one_bit(either_size):
    data = encode(Image.fromarray(GREY > 127), "TIFF", compression="group4")
    np.testing.assert_array_equal(images.load(data), (GREY > 127) * 255)
    as_bytes = encode(Image.fromarray((GREY > 127).astype(np.uint8)), "TIFF")
    np.testing.assert_array_equal(images.load(as_bytes), (GREY > 127) * 255)


@pytest.mark.parametrize(
    ("format", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("TIFF", "RGB"), ("PDF", "RGB")]
)
def test_colour_becomes_luma(format, mode, either_size):
    data = encode(Image.new("RGB", (32, 32), (200, 100, 50)).convert(mode), format)
    assert np.allclose(images.load(data), 0.299 * 200 + 0.587 * 100 + 0.114 * 50, atol=2)
    assert np.allclose(images.load(data, mode="RGB"), (200, 100, 50), atol=2)


def test_lossless_formats_agree_on_every_grey():
    colour = Image.fromarray(np.random.default_rng(1).integers(0, 256, (99, 99, 3), np.uint8))
    data = encode(colour, "PNG", dpi=(300, 300))
    assert png.scan(data)
    np.testing.assert_array_equal(images.load(data), images.load(encode(colour, "TIFF")))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_turns(format, orientation, either_size):
    exif = Image.Exif()
    exif[274] = orientation
    data = encode(PICTURE, format, exif=exif, lossless=True)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("L")
    np.testing.assert_array_equal(images.load(data), expected)
    np.testing.assert_array_equal(images.load(Image.open(io.BytesIO(data))), expected)


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_pages(format, either_size):
    pages = [GREY, 255 - GREY, GREY[:20]]
    first, *rest = pictures = [Image.fromarray(page) for page in pages]
    tiff = encode(first, "TIFF", save_all=True, append_images=rest, compression="tiff_lzw")
    data = tiff if format == "TIFF" else scanned_pdf(pictures)
    np.testing.assert_equal(list(images.load_pages(data)), pages)
    np.testing.assert_array_equal(images.load(data, 3, max_pixels=20 * 80), pages[2])
    for missing in (0, 4):
        with pytest.raises(InputError, match=f"no page {missing}"):
            images.load(data, missing)


def test_overviews_and_masks_are_not_pages(tmp_path, either_size):
    path = tmp_path / "pyramid.tif"
    with rasterio.open(path, "w", width=80, height=48, count=1, dtype="uint8") as dataset:
        dataset.write(GREY, 1)
        dataset.write_mask(True)
        dataset.build_overviews([2, 4])
    tifffile.imwrite(path, ~GREY, append="force")
    assert len(tifffile.TiffFile(path).pages) == 7
    np.testing.assert_equal(list(images.load_pages(path)), [GREY, ~GREY])


@pytest.mark.parametrize("dpi", [72, 96, 150, 300, 401, 600])
def test_pdf_keeps_the_scan_s_pixels(dpi):
    scan = np.random.default_rng(dpi).integers(0, 256, (1169, 827), dtype=np.uint8)
    data = scanned_pdf([Image.fromarray(scan)], dpi, rotation=90)
    np.testing.assert_array_equal(images.load(data), np.rot90(scan, -1))


def test_a_scan_nested_in_a_form_keeps_its_pixels():
    scan, buffer = pdfium.PdfDocument(scanned_pdf([PICTURE], dpi=72)), io.BytesIO()
    document = pdfium.PdfDocument.new()
    form = scan.page_as_xobject(0, document).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.5, 0.5))
    page = document.new_page(40, 24)
    page.insert_obj(form)
    page.gen_content()
    document.save(buffer)
    np.testing.assert_array_equal(images.load(buffer.getvalue()), GREY)


def test_pdf_from_many_threads():
    with ThreadPoolExecutor(8) as pool:
        pages = list(pool.map(images.load, [scanned_pdf([PICTURE])] * 200))
    np.testing.assert_equal(pages, [GREY] * 200)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", [*SAVERS, "photo.jpg"])
def test_truncated_files_are_named_in_one_line(name, tmp_path, capfd, either_size):
    path = tmp_path / name
    SAVERS.get(name, PICTURE.save)(path)
    data = path.read_bytes()
    for length in (0, 3, 20, len(data) // 2, len(data) * 9 // 10):
        path.write_bytes(data[:length])
        with pytest.raises(InputError) as error:
            list(images.load_pages(path))
        assert str(error.value).startswith(f"{path}: ") and "\n" not in str(error.value)
    assert capfd.readouterr().err == ""


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_truncated_tiff_never_loses_pages_in_silence(compression):
    small = PICTURE.resize((8, 8))
    data = encode(small, "TIFF", save_all=True, append_images=[small] * 2, compression=compression)
    for length in range(len(data)):
        with suppress(InputError):
            np.testing.assert_equal(list(images.load_pages(data[:length])), [np.array(small)] * 3)


def test_other_bad_input(tmp_path):
    (tmp_path / "notes.png").write_text("It is only text.")
    for source, message in [
        (tmp_path / "notes.png", "notes.png: not an image"),
        (tmp_path / "absent.png", "absent.png: No such file"),
        (np.zeros((3, 20, 20)), "shape"),
        (np.zeros((0, 20)), "no pixels"),
    ]:
        with pytest.raises(InputError, match=message):
            images.load(source)


def test_the_limit_applies_to_the_header():
    data = encode(PICTURE, "PNG")
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + data[24:29]
    with pytest.raises(InputError, match=r"50000 x 50000 .* --max-pixels"):
        images.load(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match="--max-pixels"):
        images.load(scanned_pdf([PICTURE]), max_pixels=GREY.size - 1)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF"])
def test_pillow_s_own_limit_is_neither_met_nor_changed(format, monkeypatch):
    data = encode(PICTURE, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    monkeypatch.setattr(pixels, "BAND_PIXELS", 800)
    assert images.load(data).shape == GREY.shape
    assert Image.MAX_IMAGE_PIXELS == 1000


def test_find(tmp_path):
    for name in ["b.PNG", "a/z.tif", "a/notes.txt", "a.jpg", ".hidden.png", ".cache/c.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = images.find([tmp_path / "absent.png", str(tmp_path), tmp_path / "b.PNG"])
    assert found == [tmp_path / name for name in ["absent.png", "a/z.tif", "a.jpg", "b.PNG"]]


def test_find_follows_links_once_and_keeps_what_it_cannot_open(tmp_path):
    for name in ["box/z/a.jfif", "elsewhere/b.HEIC", "neighbour.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    box = tmp_path / "box"
    links = {"alias": "z", "linked": "../elsewhere", "z/loop": "..", "up": "..", "disk": "../gone"}
    for name, target in links.items():
        (box / name).symlink_to(target)
    assert images.find([box]) == [box / "linked/b.HEIC", box / "z/a.jfif", box / "disk"]
    with pytest.raises(InputError, match="disk: No such file"):
        images.load(box / "disk")


def test_a_tiff_whose_name_is_not_utf_8(tmp_path):
    (path := tmp_path / "\udcff.tif").write_bytes(encode(PICTURE, "TIFF"))
    np.testing.assert_array_equal(images.load(path), GREY)


@pytest.mark.parametrize("mode", ["CMYK", "1", "P", "RGBA", "YCbCr"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_turned_tiffs_of_other_modes(mode, orientation):
    stored = PICTURE.convert("RGB").convert(mode)
    expected = stored.convert("L")
    expected.getexif()[274] = orientation
    data = encode(stored, "TIFF", tiffinfo={274: orientation, 278: 20})  # three strips
    np.testing.assert_array_equal(images.load(data), ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("format", ["HEIF", "AVIF"])
def test_phone_pictures_are_upright(format):
    stored, exif, buffer = Image.new("RGB", (96, 64), "white"), Image.Exif(), io.BytesIO()
    stored.paste("black", (0, 0, 32, 32))
    exif[274] = 6
    if format == "HEIF":
        pillow_heif.from_bytes("RGB", stored.size, stored.tobytes()).save(
            buffer, exif=exif.tobytes()
        )
    else:
        stored.save(buffer, format, exif=exif)
    page = images.load(data := buffer.getvalue())
    np.testing.assert_array_equal(page > 127, np.rot90(stored.convert("1"), 3))
    assert "HEIF" not in Image.OPEN
    with pytest.raises(InputError):
        images.load(data[: len(data) // 2])


@pytest.mark.parametrize("name", ["fax.tif", "fax.png", "fax.jpg"])
def test_a_fax_is_read_stretched_and_placed_in_its_own_pixels(name, maps, letter, tmp_path):
    page = Image.new("L", (600, 400), 235)
    page.paste(letter("Brookfield", 40), (100, 200))
    page.resize((600, 100)).save(tmp_path / name, dpi=(400, 100))
    (expected,), fax = maps.read(page).items, maps.read(tmp_path / name)
    assert (fax.text, fax.width, fax.height) == ("Brookfield", 600, 100)
    centre = np.mean(fax.items[0].polygon, axis=0) * (1, 4)
    np.testing.assert_allclose(centre, np.mean(expected.polygon, axis=0), atol=5)


def test_the_awkward_sheets(real_data, maps):
    folder = real_data / "awkward" / "sheets"
    left_out = {"180_megapixels", "small_scan_on_a4", "upside_down"}  # slow, or not about loading
    expected = sorted(maps.read(folder / "plain.png").text.split())
    for path in images.find([folder]):
        if path.stem not in left_out:
            assert sorted(maps.read(path).text.split()) == expected, path.name


def test_page_sizes_are_upright():
    (exif := Image.Exif())[274] = 6
    assert images.page_sizes(encode(Image.new("L", (30, 20)), "JPEG", exif=exif)) == [(20, 30)]
