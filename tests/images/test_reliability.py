"""The text depends on the picture, and not on how it is stored, lit, ordered or shared out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps

from kerasocr import Reader
from kerasocr.images.polarity import positive_page
from kerasocr.labels import load_examples

SENTENCES = ["今日は天気が良いので", "明日は学校に行きます"]


def laid_out(pictures, paper):
    page = Image.new("L", (640, 320), paper)
    for n, picture in enumerate(pictures):
        page.paste(picture, (40, 60 + 130 * n))
    return page


@pytest.fixture(params=["word", "sheet", "line", "page"])
def case(request, maps, handwriting, letter, write):
    """A picture, the function that reads it, and its text."""
    crop = request.param in ("word", "line")
    if request.param in ("word", "sheet"):
        reader, texts, paper = maps, ["Boston", "Chicago"], 235
        pictures = [letter(text) for text in texts]
    else:
        reader, texts, paper = handwriting, SENTENCES, 255
        pictures = [Image.fromarray(write(text)) for text in texts]
    return (
        pictures[0] if crop else laid_out(pictures, paper),
        lambda source: reader.read(source, crop).text,
        texts[0] if crop else "\n".join(texts),
    )


def test_every_way_of_saving_gives_the_same_text(case, tmp_path):
    """Lossy where it can be, since test_images.py compares the pixels of lossless files."""
    picture, read, text = case
    turn = Image.Exif()
    turn[0x0112] = 6
    transparent = Image.new("RGBA", picture.size)
    transparent.putalpha(ImageOps.invert(picture))
    saved = {
        "turned.jpg": (picture.rotate(90, expand=True), {"exif": turn}),
        "alpha.png": (transparent, {}),
        "16-bit.png": (Image.fromarray(np.asarray(picture).astype(np.uint16) * 257), {}),
        "cmyk.jpg": (picture.convert("CMYK"), {}),
        "palette.gif": (picture.quantize(8), {}),
        "jpeg.tif": (picture.convert("RGB"), {"compression": "jpeg"}),
        "lossy.webp": (picture, {}),
        "lossy.jp2": (picture, {"irreversible": True}),
        "scan.pdf": (picture, {"resolution": 300}),
    }
    for name, (image, options) in saved.items():
        image.save(tmp_path / name, **options)
    assert {name: read(tmp_path / name) for name in saved} == dict.fromkeys(saved, text)


def test_light_text_on_a_dark_ground_is_read(case):
    picture, read, text = case
    negative = ~np.asarray(picture)
    assert read(negative) == read(negative // 2 + 100) == text


def test_dim_paper_and_a_dark_table_do_not_make_a_negative(maps, letter):
    photo = np.full((900, 1200), 15, np.uint8)
    photo[300:620, 300:940] = np.asarray(laid_out([letter("Boston"), letter("Ohio")], 235)) // 2
    np.testing.assert_array_equal(positive_page(photo), photo)
    assert maps.read(photo).text == maps.read(~photo).text == "Boston\nOhio"


def test_white_streets_between_dark_houses_do_not_make_a_negative(maps, letter):
    town = Image.new("L", (800, 800), 40)
    for place in range(20, 800, 60):
        town.paste(235, (place, 0, place + 6, 800))
        town.paste(235, (0, place, 800, place + 6))
    town.paste(235, (100, 100, 700, 700))
    for n, name in enumerate(names := ["Fleet", "Strand"]):
        town.paste(letter(name), (300, 250 + 200 * n))
    assert maps.read(town).text.split() == maps.read(ImageOps.invert(town)).text.split() == names


def test_a_negative_is_trained_on_as_it_is_read(letter, tmp_path):
    ImageOps.invert(word := letter("Boston")).save(tmp_path / "a.png")
    (tmp_path / "a.gt.txt").write_text("Boston")
    np.testing.assert_array_equal(load_examples([tmp_path], "word")[0].image, word)


def test_one_new_reader_serves_many_threads(maps, handwriting, letter, write):
    """Its detector and interpreters are first made in the race."""
    lines = [Image.fromarray(write(text)) for text in SENTENCES]
    words = [letter(text, size) for text, size in [("Boston", 20), ("Ohio", 50)]]
    for model, alone, pictures in [("maps", maps, words), ("handwriting", handwriting, lines)]:
        tasks = [(laid_out(pictures, 245), False), *((picture, True) for picture in pictures)]
        expected = [alone.read(*task) for task in tasks]
        with ThreadPoolExecutor(6) as pool:
            shared = pool.map(Reader(model, threads=3).read, *zip(*tasks * 4, strict=True))
            assert list(shared) == expected * 4
