"""Loading image files, PDFs, IIIF sources and arrays as upright 8-bit pages."""

import io
import os
import stat
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeGuard

import cv2
import numpy as np
from PIL import Image

from kerasocr.errors import InputError
from kerasocr.images import headers, png, raster, remote
from kerasocr.images.grid import Grid
from kerasocr.images.pixels import Mode, Pixels, Scan, from_array
from kerasocr.utils.files import walk

# A string is a path or a URL. An array is grey, RGB or RGBA.
Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

MAX_PIXELS = 1 << 30
SUFFIXES = frozenset(
    ".apng .avif .bmp .btf .dib .geotiff .gif .gtif .gtiff .heic .heif .hif .j2c .j2k .jfif .jif "
    ".jp2 .jpc .jpe .jpeg .jpf .jpg .jpx .mpo .pbm .pdf .pgm .png .pnm .ppm .ptif .tf8 .tif .tiff "
    ".webp".split()
)
# The many ways in which decoders report a damaged file.
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    TypeError,
    RuntimeError,
    struct.error,
    cv2.error,
)


class Picture(NamedTuple):
    """An upright page, in the file's own pixels."""

    pixels: Pixels
    stretch: tuple[float, float]  # factors for its width and height that make the pixels square
    source: Source  # from which it can be loaded again, even if it came through a pipe


class Piped(bytes):
    """All that came through a pipe, which cannot be read a second time, and the pipe's name."""

    name: str

    @classmethod
    def read(cls, file: BinaryIO, name: str) -> "Piped":
        piped = cls(file.read())
        piped.name = name
        return piped


def load_pictures(
    source: Source, max_pixels: int = MAX_PIXELS, colour_pixels: int = 0
) -> Iterator[Picture]:
    """Yield each page in grey, or in RGB if it has at most `colour_pixels` pixels."""
    return _decode(source, max_pixels, colour_pixels, first=1)


def load_pages(source: Source, max_pixels: int = MAX_PIXELS) -> Iterator[Pixels]:
    """Each page as a grey (height, width) array, decoded when asked for. It may be read-only."""
    return (picture.pixels for picture in load_pictures(source, max_pixels))


def load(source: Source, page: int = 1, max_pixels: int = MAX_PIXELS, mode: Mode = "L") -> Pixels:
    """One page, counted from 1. The mode "RGB" keeps the colour, as (height, width, 3)."""
    return next(_decode(source, max_pixels, max_pixels if mode == "RGB" else 0, page)).pixels


def count_pages(source: Source) -> int:
    with naming(source):
        return sum(1 for _ in _pages(*_peek(source)))


def page_sizes(source: Source) -> list[tuple[int, int]]:
    """The width and height of each upright page, from the headers alone."""
    with naming(source):
        return [open_page().grid.upright_size for open_page in _pages(*_peek(source))]


def find(paths: Iterable[str | Path]) -> list[Path]:
    """Replace each folder by the images below it. Other paths stay, whether or not they exist.

    A folder that cannot be opened stays too, so that loading it reports the cause.
    """
    found: list[Path] = []
    for path in map(Path, paths):
        if os.path.isdir(path):  # noqa: PTH112, as Path.is_dir raises without permission
            unopened: list[Path] = []
            found += (f for f in walk(path, unopened.append) if f.suffix.lower() in SUFFIXES)
            found += unopened
        else:
            found.append(path)
    return list(dict.fromkeys(found))


def find_sources(names: Iterable[str]) -> list[Path | str]:
    """Do as `find` does, but let URLs through. They stay strings, as a `Path` would alter them."""
    found: list[Path | str] = []
    for name in names:
        found += [name] if remote.is_url(name) else find([name])
    return list(dict.fromkeys(found))


def name_of(source: Source) -> str:
    """The path or URL as it was given, or "" for an image in memory."""
    if isinstance(source, Piped):
        return source.name
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def is_file(source: object) -> TypeGuard[str | os.PathLike[str] | bytes]:
    """Whether a source is a file, by its path, URL or contents, rather than decoded pixels."""
    return isinstance(source, str | os.PathLike | bytes)


def open_file(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    if remote.is_url(source):
        return remote.open_source(source)
    return io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb")  # noqa: PTH123


def _peek(source: Source) -> tuple[Source, bytes]:
    """A source that can be read again, and its contents if it is a small file."""
    if not isinstance(source, str | os.PathLike) or remote.is_url(source):
        return source, source if isinstance(source, bytes) else b""
    with open(source, "rb", buffering=0) as file:  # noqa: PTH123, as making a Path is slow
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return (piped := Piped.read(file, os.fspath(source))), piped
        return source, file.read(status.st_size) if status.st_size <= png.MAX_BYTES else b""


def _decode(source: Source, max_pixels: int, colour_pixels: int, first: int) -> Iterator[Picture]:
    with naming(source):
        number, (source, contents) = 0, _peek(source)
        for number, open_page in enumerate(_pages(source, contents), 1):
            if number < first or first < 1:
                continue
            grid, decode, _ = open_page()
            if grid.width * grid.height > max_pixels:
                raise InputError(
                    f"{grid.width} x {grid.height} pixels is above the limit of {max_pixels:,}; "
                    "raise it with --max-pixels"
                )
            if not grid.width * grid.height:
                raise InputError("has no pixels")
            mode: Mode = "RGB" if grid.width * grid.height <= colour_pixels else "L"
            yield Picture(grid.upright(decode(mode)), grid.stretch, source)
        if not 1 <= first <= number:
            raise InputError(f"has no page {first}")


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except ModuleNotFoundError:
        raise
    except (*_DAMAGE, ImportError) as error:
        raise InputError(f"{name_of(source) or 'image in memory'}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    detail = " ".join(str(error).split())
    if isinstance(error, ImportError):  # decoders load on first use, and take much address space
        return f"its decoder cannot be loaded, perhaps for lack of memory ({detail})"
    return getattr(error, "strerror", None) or f"damaged or unsupported image ({detail})"


def _pages(source: Source, contents: bytes) -> Iterator[Callable[[], Scan]]:
    """Yield a function that opens each page, so that passing over a page costs nothing."""
    if isinstance(source, np.ndarray):
        yield partial(_array_scan, source)
    elif isinstance(source, Image.Image):
        yield partial(raster.image_scan, source)
    elif small := png.scan(contents):
        yield lambda: small
    else:
        with open_file(source) as file:
            if (kind := headers.kind(file)) == "PDF":
                from kerasocr.images import pdf

                yield from pdf.pages(file)
            elif kind == "IIIF":
                from kerasocr.images import iiif, iiif_tiles

                yield from (partial(iiif_tiles.scan, canvas) for canvas in iiif.canvases(file))
            else:
                yield from (partial(Scan, *scan) for scan in raster.scans(file, kind))


def _array_scan(array: np.ndarray) -> Scan:
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise InputError(f"shape {array.shape} is not (height, width) and up to 4 channels")
    return Scan(Grid(array.shape[1], array.shape[0]), partial(from_array, array))
