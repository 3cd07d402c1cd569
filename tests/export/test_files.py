"""What the served graph finds out about a file before it decodes it."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from kerasocr.export.serving import files, images


@tf.function(input_signature=[tf.TensorSpec((), tf.string)], autograph=False)
def load(data):
    header = files.inspect(data)
    nothing = tf.zeros((1, 1, 1))
    return header.error, tf.cond(
        header.error == "", lambda: images.decode(data, header), lambda: nothing
    )


def encoded(format, size=(24, 16), **options):
    pixels = np.random.default_rng(0).integers(256, size=size, dtype=np.uint8)
    Image.fromarray(pixels).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize("endian", "<>")
def test_every_exif_orientation_is_turned_as_pillow_turns_it(format, endian):
    for orientation in range(10):
        exif = Image.Exif()
        exif.endian, exif[0x010F], exif[0x0112] = endian, "a camera", orientation
        data = encoded(format, exif=exif)
        wanted = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
        np.testing.assert_allclose(load(data)[1][..., 0], np.asarray(wanted), atol=2)


@pytest.mark.parametrize("size", [(1, 1), (24, 16), (400, 500)])
def test_any_changed_byte_of_a_png_is_found(size):
    data = encoded("PNG", size)
    assert load(data)[0] == ""
    for place in np.unique(np.linspace(8, len(data) - 1, 90).astype(int)):
        changed = data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]
        assert b"damaged" in load(changed)[0].numpy()


def test_damage_to_the_structure_of_a_jpeg_is_found():
    data = encoded("JPEG", (64, 64))
    frame, scan = data.index(b"\xff\xc0"), data.index(b"\xff\xda")
    for place, value in ((frame + 1, 0xC3), (frame + 4, 12), (frame + 6, 0), (frame + 9, 2)):
        assert b"damaged" in load(data[:place] + bytes([value]) + data[place + 1 :])[0].numpy()
    assert load(data[:frame] + b"\0\0" + data[frame:])[0] == ""
    assert load(data[: scan + 40] + bytes(200) + data[scan + 240 :])[1].shape == (64, 64, 1)
    assert b"damaged" in load(data[: scan + 40] + b"\xff\xc4" + data[scan + 42 :])[0].numpy()


@pytest.mark.parametrize(
    "options", [{"optimize": True}, {"progressive": True}, {"restart_marker_blocks": 1}], ids=str
)
def test_no_changed_byte_of_a_jpeg_makes_the_decoder_fail(options):
    data, rng = encoded("JPEG", (16, 24, 3), **options), np.random.default_rng(0)
    assert load(data)[0] == ""
    refused = 0
    for place in range(len(data)):
        changed = data[:place] + bytes([data[place] ^ 1 << rng.integers(8)]) + data[place + 1 :]
        refused += load(changed)[0].numpy() != b""
    assert 50 < refused < len(data) / 2  # damage to the coded pixels cannot be seen


def test_a_jpeg_may_leave_out_the_standard_tables_or_join_them():
    data = encoded("JPEG", (16, 24, 3))
    start, stop = data.index(b"\xff\xc4"), data.index(b"\xff\xda")
    tables = b"".join(segment[2:] for segment in data[start:stop].split(b"\xff\xc4"))
    for segment in (b"", b"\xff\xc4" + (2 + len(tables)).to_bytes(2) + tables):
        np.testing.assert_array_equal(load(data[:start] + segment + data[stop:])[1], load(data)[1])
