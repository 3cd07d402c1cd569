"""A page's picture, for the formats that show it."""

import math
from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.forms.template import cut_out
from kerasocr.forms.text_field import field_crop
from kerasocr.geometry.bands import to_points
from kerasocr.geometry.outlines import cut_text, has_area
from kerasocr.images.pixels import Pixels
from kerasocr.images.polarity import positive_crop, positive_page
from kerasocr.results import Item, Page

SURE = 0.9  # items below this confidence are drawn in red
_COLOUR_PIXELS = 100_000_000  # decoding in colour takes up to 7 bytes a pixel


def source_of(page: Page) -> images.Source:
    if page.source is None:
        raise InputError(f"{page.image or 'page'}: has no source image to show")
    return cast(images.Source, page.source)


def require_shape(page: Page, size: tuple[int, ...]) -> None:
    """Refuse a scan that was replaced after reading, on which the text would be misplaced."""
    if not math.isclose(size[0] / size[1], page.width / page.height, rel_tol=0.01):
        raise InputError(f"{page.image}: its shape has changed since it was read; read it again")


def reload(page: Page) -> Pixels:
    """Load the page's image in OpenCV's BGR order, or in grey if it is very large."""
    source, size = source_of(page), page.width * page.height
    if size > _COLOUR_PIXELS:
        pixels = images.load(source, page.number, max(size, images.MAX_PIXELS))
    else:
        pixels = cv2.cvtColor(images.load(source, page.number, mode="RGB"), cv2.COLOR_RGB2BGR)
    if pixels.shape[:2] == (page.height, page.width):
        return pixels
    require_shape(page, pixels.shape[1::-1])  # another version may render a PDF at another scale
    return cv2.resize(pixels, (page.width, page.height), interpolation=cv2.INTER_AREA)


def cropper(page: Page, pixels: Pixels) -> Callable[[Item], Pixels | None]:
    """Return a function that cuts out an item in grey, as a model would be trained on it."""
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    positive = positive_page(grey)
    whole = {(0, 0), (page.width, 0), (page.width, page.height), (0, page.height)}

    def crop(item: Item) -> Pixels | None:
        if not has_area(item.polygon):
            return None
        if item.field is not None:
            return field_crop(cut_out(positive, np.array(item.polygon, np.float32)))
        if set(map(tuple, item.polygon)) == whole:
            return positive_crop(grey)
        points, half = to_points(item.polygon), len(item.polygon) // 2
        chord = complex(points[half - 1] + points[half] - points[0] - points[-1]) or 1
        return cut_text(positive, item.polygon, chord / abs(chord), page.unit)

    return crop
