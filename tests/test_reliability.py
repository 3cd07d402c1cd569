"""The text depends on the picture, and not on how it is stored, lit, ordered or shared out."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from kerasocr import Reader
from kerasocr.cli import batch
from kerasocr.labels import load_examples
from kerasocr.polarity import positive_page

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


def test_a_file_reads_alike_in_any_batch(cli, words, tmp_path):
    rng = np.random.default_rng(0)
    files = [tmp_path / f"{n}.png" for n in range(30)]
    for file in files:
        Image.fromarray(words(rng).image).save(file)

    def read(files, threads):
        out = cli("read", "--crops", "--format", "jsonl", "--threads", threads, *files)[1]
        return {Path(json.loads(line)["image"]): line for line in out.splitlines()}

    whole = read(files, 1)
    for count, threads in [(30, 4), (11, 2), (1, 1)]:
        some = random.Random(count).sample(files, count)
        assert list(read(some, threads).items()) == [(file, whole[file]) for file in some]


@pytest.mark.parametrize("crops", [["--crops"], []])
def test_worker_processes_give_what_one_thread_gives(cli, letter, tmp_path, monkeypatch, crops):
    """Also for a bad file, and for one that is above a worker's share of the pixel limit."""
    monkeypatch.setattr(batch, "_MANY_CROPS", 3)
    for n, size in enumerate([20, 24, 28, 32, 36, 60]):
        (largest := letter("Boston", size)).save(tmp_path / f"{n}.png")
    (tmp_path / "2b.png").write_text("not a picture")
    limit = largest.width * largest.height
    command = "read", *crops, tmp_path, "--format", "jsonl", "--max-pixels", limit, "--threads"
    status, out, err = alone = cli(*command, 1)
    assert (status, out.count("\n"), err.count("\n")) == (1, 6, 1)
    assert cli(*command, 2) == alone
