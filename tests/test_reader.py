import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError, Reader


def test_every_kind_of_source_reads_alike(maps, letter, tmp_path):
    image, encoded = letter("Mississippi"), io.BytesIO()
    image.save(encoded, "png")
    image.save(path := tmp_path / "word.png")
    sources = path, str(path), encoded.getvalue(), image.convert("RGB"), np.array(image)
    assert {maps.read(source, crop=True).text for source in sources} == {"Mississippi"}


@pytest.mark.parametrize("grey", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1), (30, 90), (300, 40), (48, 900)])
def test_blank_paper_gives_no_text(maps, handwriting, grey, shape):
    paper = np.random.default_rng(0).normal(grey, 2, shape).clip(0, 255).astype(np.uint8)
    for reader in (maps, handwriting):
        assert reader.read(paper, crop=True).items == reader.read(paper).items == ()


def test_results_do_not_depend_on_order_or_threads(maps, words):
    rng = np.random.default_rng(0)
    crops = [words(rng).image for _ in range(60)]
    alone = [maps.read(crop, crop=True) for crop in crops]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda crop: maps.read(crop, crop=True), crops[::-1])) == alone[::-1]


@pytest.mark.parametrize("model", ["maps", "handwriting"])
def test_crops_read_together_as_they_do_alone(model, words, lines):
    reader, rng = Reader(model), np.random.default_rng(0)
    generator, count = (words, 70) if model == "maps" else (lines, 12)
    crops = [generator(rng).image for _ in range(count)]
    crops += [~crops[0], np.full((30, 90), 255, np.uint8)]
    assert list(reader.read_crops(crops)) == [reader.read(crop, crop=True) for crop in crops]


def test_an_array_may_be_filled_again_for_each_crop(maps, letter):
    def camera():
        frame = np.empty((32, 120), np.uint8)
        for text in "Ohio", "Texas":
            frame[:] = letter(text).resize((120, 32))
            yield frame

    assert [page.text for page in maps.read_crops(camera())] == ["Ohio", "Texas"]


def test_a_bad_crop_among_many_is_named(maps, letter, tmp_path):
    letter("Ohio").save(good := tmp_path / "good.png")
    Image.new("L", (9000, 4)).save(bad := tmp_path / "thread.png")
    with pytest.raises(InputError, match=r"thread\.png: a crop may be at most"):
        list(maps.read_crops([good, bad]))


def test_alternatives_follow_the_best_reading(words):
    reader, rng = Reader(n_best=3), np.random.default_rng(0)
    items = [item for _ in range(80) for item in reader.read(words(rng).image, crop=True).items]
    assert any(item.alternatives for item in items)
    for item in items:
        confidences = [item.confidence, *(other.confidence for other in item.alternatives)]
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1.001


def test_several_pages_are_not_dropped_silently(maps, letter, tmp_path):
    letter("River").save(
        path := tmp_path / "two.tif", save_all=True, append_images=[letter("Lake")]
    )
    assert [page.text for page in maps.read_pages(path, crop=True)] == ["River", "Lake"]
    with pytest.raises(InputError, match="read_pages"):
        maps.read(path, crop=True)


@pytest.mark.parametrize("charset", ["digit", "Katakana", "A-Z0-9"])
def test_a_charset_that_cannot_be_meant_literally_is_refused(charset):
    with pytest.raises(InputError, match=charset):
        Reader("handwriting", charset=charset)
