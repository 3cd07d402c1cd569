"""Converting any depth and colour mode to 8-bit grey or RGB on white paper."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kerasocr.images.grid import Grid

Mode = Literal["L", "RGB"]
Pixels = NDArray[np.uint8]  # (height, width) or (height, width, 3); 0 is black, 255 is white

BAND_PIXELS = 1 << 20  # converted at a time, so that a large picture is never copied whole
_MAX_COLLAR = 0.7  # a value that covers more of a picture than this share is its paper


class Scan(NamedTuple):
    """A page of which only the header has been read."""

    grid: Grid
    decode: Callable[[Mode], Pixels]  # gives the pixels as they are stored
    directory: int = 0  # the offset of a TIFF page in its file, or 0 for the first page


def from_image(image: Image.Image, mode: Mode) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255 instead of scaling them
        return from_array(np.asarray(image), mode)
    width, height = image.size
    if width * height <= BAND_PIXELS:
        return _flatten(image, mode)
    return from_bands(lambda top, end: image.crop((0, top, width, end)), width, height, mode)


def from_array(array: np.ndarray, mode: Mode) -> Pixels:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype == np.uint8 and array.ndim == 2 and mode == "L":
        return np.ascontiguousarray(array)
    height, width = array.shape[:2]
    parts = (array[top:end] for top, end in bands(width, height))
    peak = 255 if array.dtype == np.uint8 else peak_of(parts)
    return from_bands(
        lambda top, end: Image.fromarray(to_8_bits(array[top:end], peak)), width, height, mode
    )


def from_rgb(rgb: Pixels, mode: Mode) -> Pixels:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) if mode == "L" else rgb


def from_bands(
    read: Callable[[int, int], Image.Image], width: int, height: int, mode: Mode
) -> Pixels:
    """Assemble a picture from `read(top, end)`, which gives those rows."""
    pixels = np.empty((height, width) if mode == "L" else (height, width, 3), np.uint8)
    for top, end in bands(width, height):
        pixels[top:end] = _flatten(read(top, end), mode)
    return pixels


def bands(width: int, height: int) -> Iterator[tuple[int, int]]:
    rows = max(1, BAND_PIXELS // width)
    return ((top, min(top + rows, height)) for top in range(0, height, rows))


def peak_of(parts: Iterable[np.ndarray]) -> float:
    """Return the brightest sample in the parts of a picture.

    One value far above an otherwise complete picture does not count, because it is a hot pixel or
    an undeclared nodata value, and would make all the rest dark.
    """
    tops: Counter[float] = Counter()  # the two highest values of each part, with counts for the top
    darkest, total = math.inf, 0
    for part in parts:
        if (samples := part[np.isfinite(part)] if part.dtype.kind == "f" else part).size:
            below = samples < (top := samples.max())
            tops[float(top)] += samples.size - int(np.count_nonzero(below))
            tops[float(samples.max(initial=0, where=below))] += 0
            darkest, total = min(darkest, float(samples.min())), total + samples.size
    top, second, *_ = *sorted(tops, reverse=True), 0.0, 0.0
    stands_apart = top > 2 * second > 4 * max(0, darkest) and tops[top] < _MAX_COLLAR * total
    return second if stands_apart else max(0, top)


def to_8_bits(samples: np.ndarray, peak: float) -> Pixels:
    """Scale by the range that the picture's brightest sample implies.

    The data type does not give it: scanners put 8 to 14 bits into 16, and floats end at 1 or 255.
    """
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind == "f":
        peak /= 1.25  # resampled floats ring a little beyond white
    white = 1 if peak <= 1 else 2 ** max(8, math.ceil(math.log2(peak + 1))) - 1
    with np.errstate(over="ignore"):
        scaled = np.fmin(samples.clip(0) * np.float32(255 / white), 255)  # fmin turns NaN white
    return scaled.round().astype(np.uint8)


def _flatten(image: Image.Image, mode: Mode) -> Pixels:
    if image.has_transparency_data:
        ink = image.convert("RGBA")
        image = Image.new("RGB", ink.size, "white")
        image.paste(ink, mask=ink)
    if image.mode == mode:
        return np.asarray(image)
    return from_rgb(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), mode)
