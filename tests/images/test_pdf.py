"""The resolution at which a PDF page is rendered, and damage to its images."""

import io
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Name
from PIL import Image

from kerasocr import InputError, images

NOISE = np.random.default_rng(0).integers(0, 256, (200, 200), dtype=np.uint8)
WHOLE = "q 72 0 0 72 0 0 cm /A Do Q "  # the page is an inch square


def image(pdf, side, data=None, **entries):
    defaults = {"BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
    if entries.get("ImageMask"):
        defaults = {"BitsPerComponent": 1}
    data = bytes(side * side) if data is None else data
    return pdf.make_stream(data, Subtype=Name.Image, Width=side, Height=side, **defaults, **entries)


def saved(pdf, content, encryption=None, **pictures):
    page, buffer = pdf.add_blank_page(page_size=(72, 72)), io.BytesIO()
    font = {"/Type": Name.Font, "/Subtype": Name.Type1, "/BaseFont": Name.Helvetica}
    page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(**pictures), Font={"/F": font})
    page.Contents = pdf.make_stream(content.encode())
    pdf.save(buffer, compress_streams=False, encryption=encryption)
    return buffer.getvalue()


@pytest.mark.parametrize("encryption", [None, pikepdf.Encryption(owner="secret", user="")])
@pytest.mark.parametrize("key", ["Mask", "SMask"])
def test_a_fine_mask_decides(key, encryption):
    pdf = pikepdf.new()
    mask = image(pdf, 400, ImageMask=True) if key == "Mask" else image(pdf, 400)
    data = saved(pdf, WHOLE, encryption, A=image(pdf, 100, **{key: mask}))
    assert images.load(b"\r\n" + data).shape == (400, 400)


@pytest.mark.parametrize(
    ("content", "stencil", "side"),
    [
        (WHOLE + "q 18 0 0 18 0 0 cm /B Do Q", False, 160),  # a finer inset
        (WHOLE + "q 6 0 0 6 0 0 cm /B Do Q", False, 100),  # a logo
        (WHOLE + "q 6 0 0 6 0 0 cm /B Do Q", True, 480),  # a word of compressed text
        (WHOLE + "BT /F 4 Tf 9 9 Td (Ashford) Tj ET", False, 576),
        (WHOLE + "BT /F 1 Tf 8 0 0 8 9 9 Tm (Ashford) Tj ET", False, 288),
        (WHOLE + "BT /F 4 Tf 3 Tr 9 9 Td (Ashford) Tj ET", False, 100),  # hidden
        (WHOLE + "0 0 m 1 1 l S " * 60, False, 300),
        ("q 14.4 0 0 14.4 0 0 cm /A Do Q", False, 500),  # a small scan on a blank page
    ],
)
def test_the_finest_content_decides(content, stencil, side):
    pdf = pikepdf.new()
    data = saved(pdf, content, A=image(pdf, 100), B=image(pdf, 40, ImageMask=stencil))
    assert images.load(data).shape == (side, side)


def encoded(format):
    Image.fromarray(NOISE).save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("filters", "data"),
    [
        ([], NOISE.tobytes()),
        (["/FlateDecode"], zlib.compress(NOISE.tobytes())),
        (["/DCTDecode"], encoded("JPEG")),
        (["/FlateDecode", "/DCTDecode"], zlib.compress(encoded("JPEG"))),
        (["/JPXDecode"], encoded("JPEG2000")),
    ],
    ids=["raw", "flate", "jpeg", "wrapped jpeg", "jpeg 2000"],
)
def test_a_damaged_image_is_an_error(filters, data, capfd):
    def load(data):
        pdf = pikepdf.new()
        picture = image(pdf, 200, data, Filter=[Name(name) for name in filters])
        return images.load(saved(pdf, WHOLE, A=picture))

    assert np.abs(load(data) - NOISE.astype(int)).mean() < 10
    half = data[: len(data) // 2]
    for damaged in (half, half + data[-2:], b"nonsense" * 50, b""):
        with pytest.raises(InputError, match="page 1 holds a damaged image"):
            load(damaged)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "CMYK"])
def test_a_sound_image_of_any_mode_is_no_error(mode):
    picture = Image.fromarray(NOISE > 127).convert("L").convert(mode)
    picture.save(buffer := io.BytesIO(), "PDF")
    np.testing.assert_array_equal(images.load(buffer.getvalue()) > 127, NOISE > 127)


def test_damaged_group_4_data_is_an_error():
    Image.fromarray(NOISE > 127).save(buffer := io.BytesIO(), "PDF")
    pdf = pikepdf.open(buffer)
    stream = pdf.pages[0].Resources.XObject["/image"]
    data = stream.read_raw_bytes()
    for damaged in (data[:2000], data[:2000] + bytes(200) + data[2200:], bytes(len(data))):
        stream.write(damaged, filter=stream.Filter, decode_parms=stream.DecodeParms)
        pdf.save(saved := io.BytesIO())
        with pytest.raises(InputError, match="page 1 holds a damaged image"):
            images.load(saved.getvalue())


def test_a_blank_page_is_an_error_only_if_its_image_is_lost():
    pdf = pikepdf.new()
    assert images.load(saved(pdf, WHOLE, A=image(pdf, 9, b"\xff" * 81))).min() == 255
    assert images.load(saved(pikepdf.new(), "")).min() == 255
    with pytest.raises(InputError, match="page 1 holds a damaged image"):
        images.load(saved(pikepdf.new(), WHOLE))


@pytest.mark.parametrize(("kind", "side"), [("/FreeText", 300), ("/Link", 100)])
def test_text_in_an_annotation_is_not_rendered_coarsely(kind, side):
    pdf = pikepdf.new()
    pdf = pikepdf.open(io.BytesIO(saved(pdf, WHOLE, A=image(pdf, 100))))
    pdf.pages[0].Annots = [pikepdf.Dictionary(Subtype=Name(kind), Rect=[9, 9, 60, 20])]
    pdf.save(buffer := io.BytesIO())
    assert images.page_sizes(buffer.getvalue()) == [(side, side)]
