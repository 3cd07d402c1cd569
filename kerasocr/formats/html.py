"""One HTML file that shows the scans and their text offline, with zoom, search and correction."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256

import cv2

from kerasocr.formats import _scan
from kerasocr.formats._front_end import Record, data_element, document, page_record, shown_item
from kerasocr.formats._pyramid import bands_of, pyramid, top_level
from kerasocr.formats._values import printable
from kerasocr.labels.edits import fingerprint, identify
from kerasocr.results import Page

_QUALITY = 75  # of the JPEG tiles, which make up most of the file


def render(
    pages: Iterable[Page], title: str | None = None, introduction: str | None = None
) -> Iterator[str]:
    """`introduction` is plain text that greets the reader. A blank line starts a new paragraph."""
    head, tail = document("offline", {"title": title or "", "introduction": introduction})
    yield head
    for page in pages:
        yield data_element("page", _page(page))
    yield tail


def _page(page: Page) -> Record:
    pixels, items = _scan.reload(page), identify(page.items)
    levels = range(top_level(*pixels.shape[:2]) + 1)
    tiles = {
        ",".join(map(str, address)): b64encode(jpeg).decode()
        for address, jpeg in pyramid(bands_of(pixels), levels, _QUALITY)
    }
    crop, crops = _scan.cropper(page, pixels), {}
    for id, item in items.items():
        if (picture := crop(item)) is not None:  # kept without loss, since it may be trained on
            crops[id] = b64encode(cv2.imencode(".png", picture)[1]).decode()
    name = printable(page.image or "image")
    return {
        **page_record(page),
        "name": name,
        # The browser keeps edits under this key, so they outlive a new reading of the same scan.
        "key": sha256(f"{name} {page.number} {tiles[f'{levels[-1]},0,0']}".encode()).hexdigest(),
        "reading": fingerprint(items),
        "items": [shown_item(id, item) for id, item in items.items()],
        "crops": crops,
        "tiles": tiles,
    }
