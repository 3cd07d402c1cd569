import io
import itertools
import os
from contextlib import closing

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from kerasocr import InputError, Page, images
from kerasocr.formats._pyramid import Address
from kerasocr.review import scans, tiles
from kerasocr.review.tiles import Tiles

WIDTH, HEIGHT = 4301, 1103  # five levels, with odd sizes and narrow last tiles


@pytest.fixture(scope="module")
def picture():
    patches = np.random.default_rng(0).integers(0, 256, (6, 24, 3), np.uint8)
    return Image.fromarray(patches).resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)


@pytest.fixture
def stored(collection, monkeypatch):
    """Put a scan into the collection. Every scan counts as large."""
    monkeypatch.setattr(scans, "LARGE", 0)

    def stored(path, number=1):
        collection.add(path, [Page(path.name, WIDTH, HEIGHT, (), number=number)])
        return collection.list_pages(path.name)[0]

    return stored


@pytest.fixture
def cache(collection):
    with closing(Tiles(collection.folder)) as cache:
        yield cache


def with_overviews(picture, path):
    tifffile.imwrite(path, np.array(picture), tile=(256, 256))
    with rasterio.open(path, "r+") as dataset:
        dataset.build_overviews([2, 4, 8, 16], rasterio.enums.Resampling.average)


def white_is_zero(picture, path):
    tifffile.imwrite(path, np.array(picture.convert("L")) < 100, photometric="miniswhite")


def turned(picture, path):
    exif = Image.Exif()
    exif[274] = 6
    picture.rotate(90, expand=True).save(path, exif=exif)


# How each kind is written, and whether it can be shown without decoding it into memory whole.
KINDS = {
    "strips.tif": (Image.Image.save, True),
    "tiled.tif": (lambda p, path: tifffile.imwrite(path, np.array(p), tile=(256, 256)), True),
    "overviews.tif": (with_overviews, True),
    "palette.tif": (lambda p, path: p.convert("P", dither=0).save(path), True),
    "grey.jp2": (lambda p, path: p.convert("L").save(path, tile_size=(1024, 1024)), True),
    "colour.jpg": (Image.Image.save, True),
    "grey.png": (lambda p, path: p.convert("L").save(path, compress_level=1), True),
    "bilevel.tif": (
        lambda p, path: p.convert("1", dither=0).save(path, compression="group4"),
        True,
    ),
    "fax.tif": (white_is_zero, True),
    "deep.tif": (lambda p, path: tifffile.imwrite(path, np.array(p) * np.uint16(16)), False),
    "turned.jpg": (turned, False),
}


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("name", KINDS)
def test_tiles_show_the_scan_at_every_level(name, picture, stored, cache, tmp_path, monkeypatch):
    write, is_direct = KINDS[name]
    write(picture, tmp_path / name)
    whole, page = Image.fromarray(images.load(tmp_path / name, mode="RGB")), stored(tmp_path / name)
    if is_direct:
        monkeypatch.delattr(images, "load")
    for level in (4, 3, 2, 1, 0):
        expected = whole.reduce(2**level)
        columns, rows = (-(-side // 512) for side in expected.size)
        for column, row in itertools.product({0, columns - 1}, {0, rows - 1}):
            tile = Image.open(io.BytesIO(cache.get(page, Address(level, column, row), 60)))
            part = np.array(expected, int)[512 * row :, 512 * column :][:512, :512]
            assert tile.size == part.shape[1::-1]
            assert np.abs(np.array(tile.convert("RGB")) - part).mean() < 9, (level, column, row)
    with pytest.raises(InputError, match="no such tile"):
        cache.get(page, Address(4, 1, 0), 60)


def test_a_window_spans_tiles_and_is_white_off_the_page(picture, stored, cache, tmp_path):
    picture.save(path := tmp_path / "two.tif", save_all=True, append_images=[picture.rotate(180)])
    window = cache.window(stored(path, number=2), 0, (-20, 500, 600, 1110))
    expected = np.pad(picture.rotate(180).convert("L"), 20, constant_values=255)[520:1130, :620]
    assert np.abs(window - expected.astype(int)).max() < 9


def test_tiles_are_kept_until_the_scan_changes_or_room_is_needed(
    picture, stored, collection, tmp_path, monkeypatch
):
    def top_tile():
        with closing(Tiles(collection.folder)) as cache:
            return cache.get(page, Address(4, 0, 0), 60)

    picture.save(path := tmp_path / "a.tif")
    page = stored(path)
    first = top_tile()
    with monkeypatch.context() as patch:
        patch.delattr(scans.Scan, "make")
        assert top_tile() == first
    (old,) = (collection.folder / tiles.FOLDER).iterdir()
    picture.rotate(180).save(path)
    assert top_tile() != first

    os.utime(old, (0, 0))
    sizes = [file.stat().st_size for file in old.parent.glob("*/*")]
    monkeypatch.setattr(tiles, "MAX_BYTES", sum(sizes) - 1)
    tiles.prune(old.parent)
    assert not old.exists() and len(list(old.parent.iterdir())) == 1

    picture.crop((0, 0, 900, 900)).save(path)
    with pytest.raises(InputError, match="shape has changed"):
        top_tile()
    picture.save(path)
    os.truncate(path, 100_000)
    with pytest.raises(InputError, match=r"a\.tif: damaged"):
        top_tile()
