"""A PNG of the scan, with each item outlined and its reading beside it."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kerasocr.formats import _scan
from kerasocr.formats._values import printable, vertices
from kerasocr.images.pixels import Pixels
from kerasocr.results import Item, Page

Colour = tuple[int, int, int]  # BGR

_BLUE, _RED = (178, 94, 0), (0, 50, 213)
_FONT = Path(__file__).parent / "assets" / "font" / "Mplus1-Regular.woff2"
_SIZES = (12, 16, 24, 32, 48, 64)  # font sizes in pixels; each one loads the font again


def render(page: Page) -> bytes:
    canvas = _scan.reload(page)
    if canvas.ndim == 2:
        canvas = cv2.cvtColor(canvas, cv2.COLOR_GRAY2BGR)
    for item in page.items:
        _draw(canvas, item)
    return bytes(cv2.imencode(".png", canvas)[1])


def _draw(canvas: Pixels, item: Item) -> None:
    polygon = np.array(vertices(item)).round().astype(np.int32)
    colour = _BLUE if item.confidence >= _scan.SURE else _RED
    cv2.polylines(canvas, [polygon], True, colour, 2, cv2.LINE_AA)
    if not item.text:
        return
    wanted = np.linalg.norm(polygon[0] - polygon[-1]) / 3
    size = min(_SIZES, key=lambda size: abs(size - wanted))
    caption = _caption(item, size, colour)[: canvas.shape[0], : canvas.shape[1]]
    height, width = caption.shape[:2]
    # A column's reading runs down its right side; any other lies above the item's start.
    corner = polygon[0] if item.vertical else polygon[0] - (0, height)
    x, y = corner.clip(0, (canvas.shape[1] - width, canvas.shape[0] - height))
    canvas[y : y + height, x : x + width] = caption


def _caption(item: Item, size: int, colour: Colour) -> Pixels:
    font, text, step = _font(size), printable(item.text), round(1.2 * size)
    lines = list(text) if item.vertical else [text]
    width = round(max(map(font.getlength, lines))) + size // 4
    image = Image.new("RGB", (width, step * len(lines)), colour)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((width // 2, row * step + size), line, "white", font, "ms")
    return np.asarray(image)


@lru_cache(len(_SIZES))
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONT, size)
