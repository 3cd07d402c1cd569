"""A short cut for the plain, small PNG files that crops usually are.

Pillow's Python takes as long again as the decoding, and a word is read in half a millisecond.
"""

import re

import cv2
import numpy as np

from kerasocr.errors import InputError
from kerasocr.images.grid import Grid
from kerasocr.images.pixels import Mode, Pixels, Scan, from_rgb

MAX_BYTES = 1 << 20
# 8-bit grey or RGB, with nothing before the pixels that could change their meaning.
_HEADER = re.compile(
    rb"\x89PNG.{8}IHDR(?P<width>.{4})(?P<height>.{4})\x08(?P<kind>[\x00\x02]).{11}"
    rb"(pHYs(?P<resolution>.{4})(?P=resolution).{9})?IDAT",
    re.DOTALL,
)


def scan(data: bytes) -> Scan | None:
    """The picture in `data`, if that is the whole of such a file."""
    header = _HEADER.match(data)
    if not header or len(data) > MAX_BYTES or data[-8:-4] != b"IEND" or b"eXIf" in data:
        return None

    def decode(mode: Mode) -> Pixels:
        grey = mode == "L" and header["kind"] == b"\0"
        flags = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if pixels is None:
            raise InputError("damaged PNG")
        return pixels if grey else from_rgb(pixels, mode)

    return Scan(Grid(int.from_bytes(header["width"]), int.from_bytes(header["height"])), decode)
