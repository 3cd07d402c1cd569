import pytest
from PIL import Image

SENTENCES = ["今日は天気が良いので", "友達と公園を散歩しました", "明日は学校に行きます"]


@pytest.mark.parametrize(("vertical", "tilt"), [(False, 0), (False, 7), (True, 0), (True, -5)])
def test_lines_come_in_reading_order(handwriting, write, vertical, tilt):
    page = Image.new("L", (800, 800), 255)
    for i, text in enumerate(SENTENCES):
        page.paste(
            Image.fromarray(write(text, vertical)),
            (500 - 75 * i, 90) if vertical else (90, 250 + 75 * i),
        )
    read = handwriting.read(page.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=255))
    assert [(item.text, item.vertical) for item in read.items] == [(s, vertical) for s in SENTENCES]
