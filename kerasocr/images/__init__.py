"""Any picture that a user holds, as upright 8-bit pages."""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from kerasocr.errors import InputError
from kerasocr.files import walk
from kerasocr.images import crop, raster
from kerasocr.images.pixels import Mode, Pixels, Scan, from_array

Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray  # arrays are grey, RGB or RGBA

MAX_PIXELS = 1 << 30
SUFFIXES = frozenset(
    {".bmp", ".gif", ".j2k", ".jp2", ".jpeg", ".jpg", ".pdf", ".png", ".tif", ".tiff", ".webp"}
)
PDF_SIGNATURE = b"%PDF"
# The many ways in which decoders report a damaged file.
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    TypeError,
    struct.error,
    cv2.error,
)


def load_pages(source: Source, max_pixels: int = MAX_PIXELS) -> Iterator[Pixels]:
    """Each page as a grey (height, width) array, decoded when asked for. It may be read-only."""
    return _decode(source, max_pixels, "L", first=1)


def load(source: Source, page: int = 1, max_pixels: int = MAX_PIXELS, mode: Mode = "L") -> Pixels:
    """One page, counted from 1. The mode "RGB" keeps the colour, as (height, width, 3)."""
    return next(_decode(source, max_pixels, mode, first=page))


def count_pages(source: Source) -> int:
    with _naming(source):
        return sum(1 for _ in _scans(source))


def find(paths: Iterable[str | Path]) -> list[Path]:
    """Replace each folder by the images below it. Other paths stay, whether or not they exist."""
    found: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            found += (file for file in walk(path) if file.suffix.lower() in SUFFIXES)
        else:
            found.append(path)
    return list(dict.fromkeys(found))


def open_file(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb")  # noqa: PTH123


def _decode(source: Source, max_pixels: int, mode: Mode, first: int) -> Iterator[Pixels]:
    with _naming(source):
        number = 0
        for number, (width, height, decode) in enumerate(_scans(source), 1):
            if number < first or first < 1:
                continue
            if width * height > max_pixels:
                raise InputError(
                    f"{width} x {height} pixels is above the limit of {max_pixels:,}; "
                    "raise it with --max-pixels"
                )
            if not width * height:
                raise InputError("has no pixels")
            yield decode(mode)
        if not 1 <= first <= number:
            raise InputError(f"has no page {first}")


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except _DAMAGE as error:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else "image in memory"
        raise InputError(f"{name}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    detail = " ".join(str(error).split())
    return getattr(error, "strerror", None) or f"damaged or unsupported image ({detail})"


def _scans(source: Source) -> Iterator[Scan]:
    if isinstance(source, np.ndarray):
        if source.ndim < 2 or source.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
            raise InputError(f"shape {source.shape} is not (height, width) and up to 4 channels")
        yield Scan(source.shape[1], source.shape[0], lambda mode: from_array(source, mode))
    elif isinstance(source, Image.Image):
        yield Scan(*source.size, lambda mode: raster.decode(source, mode))
    else:
        with open_file(source) as file:
            start = file.read(crop.MAX_BYTES)
            if scan := crop.scan(start):
                yield scan
            elif start.startswith(PDF_SIGNATURE):
                from kerasocr.images import pdf

                yield from pdf.scans(file)
            else:
                yield from raster.scans(file)
