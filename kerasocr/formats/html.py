"""One HTML file that shows the scans and their text, with zoom, search and correction."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files

import cv2

from kerasocr.formats import _scan
from kerasocr.formats._values import printable, probability, to_json, vertices
from kerasocr.images.pixels import Pixels
from kerasocr.results import Item, Page

_TILE = 1024  # pixels a side


def render(pages: Iterable[Page]) -> Iterator[str]:
    viewer, correcting = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("viewer.html", "correcting.html")
    )
    head, tail = viewer.replace("<!-- correcting -->\n", correcting).split("<!-- pages -->\n")
    yield head
    for page in pages:
        data = to_json(_page(page)).replace("<", "\\u003c")  # so that no text can end the element
        yield f'<script type="application/json">{data}</script>\n'
    yield tail


def _page(page: Page) -> dict[str, object]:
    pixels = _scan.reload(page)
    crop = _scan.cropper(page, pixels)
    return {
        "name": printable(page.image or "image"),
        "number": page.number,
        "width": page.width,
        "height": page.height,
        "labels": [[_item(item, crop(item)) for item in group] for group in page.groups],
        "tile": _TILE,
        "levels": list(_pyramid(pixels)),
    }


def _item(item: Item, crop: Pixels | None) -> dict[str, object]:
    record: dict[str, object] = {
        "text": printable(item.text),
        "confidence": probability(item.confidence),
        "sure": bool(item.confidence >= _scan.SURE),
        "polygon": vertices(item),
        "vertical": item.vertical,
    }
    if crop is not None:  # lossless, as it may be trained on
        png = cv2.imencode(".png", crop)[1].tobytes()
        record["crop"] = b64encode(png).decode()
        # The browser keeps corrections under this, so they outlive the file's name and place.
        record["id"] = sha256(png + to_json(record["polygon"]).encode()).hexdigest()[:20]
    return record


def _pyramid(pixels: Pixels) -> Iterator[dict[str, object]]:
    """Yield the picture at full size, half size and so on, until it fits one tile."""
    while True:
        height, width = pixels.shape[:2]
        tiles = [
            [_jpeg(pixels[y : y + _TILE, x : x + _TILE]) for x in range(0, width, _TILE)]
            for y in range(0, height, _TILE)
        ]
        yield {"width": width, "height": height, "tiles": tiles}
        if max(width, height) <= _TILE:
            return
        # Bilinear halving averages four pixels, and unlike INTER_AREA is fast for odd sizes.
        pixels = cv2.resize(pixels, ((width + 1) // 2, (height + 1) // 2))


def _jpeg(pixels: Pixels) -> str:
    return b64encode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]).decode()
