"""TIFF, JPEG 2000 and very large files of other kinds, a band of rows at a time through GDAL."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import numpy as np
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from kerasocr.errors import InputError
from kerasocr.images.headers import Header
from kerasocr.images.pixels import Mode, Pixels, bands, from_bands, peak_of, to_8_bits

DRIVERS = {
    "TIFF": "GTiff",
    "JPEG2000": "JP2OpenJPEG",
    "PPM": "PNM",
    **{kind: kind for kind in ("PNG", "JPEG", "WEBP", "BMP", "GIF")},
}
_OPTIONS = {
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or the rest of a truncated JPEG would be grey
    "GDAL_ALLOW_LARGE_LIBJPEG_MEM_ALLOC": True,  # for large progressive JPEG files
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # that short cut does not report truncation
}
_CACHE_BYTES = 128 << 20  # holds a row of tiles; GDAL's default is a twentieth of all memory
_RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue
_CMYK = ColorInterp.cyan, ColorInterp.magenta, ColorInterp.yellow, ColorInterp.black
# The axes that libtiff flips for each EXIF orientation.
_FLIPS = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
_WARNINGS_LOCK = threading.Lock()  # threads share Python's warning filters


@contextmanager
def open_dataset(file: BinaryIO, kind: str, directory: int = 0) -> Iterator[rasterio.DatasetReader]:
    """Open an image with GDAL. `directory` is the offset of a TIFF page other than the first."""
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(**_OPTIONS))
        if not (name := _path(file)):
            file.seek(0)
            name = stack.enter_context(rasterio.MemoryFile(file.read())).name
        prefix = f"GTIFF_DIR:off:{directory}:" if directory else ""
        try:
            with (
                _WARNINGS_LOCK,
                warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            ):
                dataset = stack.enter_context(rasterio.open(prefix + name, driver=DRIVERS[kind]))
            yield dataset
        except RasterioError as error:
            detail = " ".join(str(error.__cause__ or error).split())
            raise InputError(f"damaged or unsupported image ({detail})") from None


def decode(file: BinaryIO, kind: str, header: Header, mode: Mode) -> Pixels:
    """The pixels of a page as they are stored."""
    with open_dataset(file, kind, header.directory) as dataset, _small_cache(dataset):
        pixels = from_bands(
            _Picture(dataset, header.colours).rows, dataset.width, dataset.height, mode
        )
        if header.grid.orientation in _FLIPS and _converted_by_libtiff(dataset):
            for _, window in dataset.block_windows(1):
                block = pixels[window.toslices()]
                block[:] = np.flip(block, _FLIPS[header.grid.orientation])
        if pixels.max() == 1:  # a black and white picture that is stored as bytes of 0 and 1
            pixels *= 255
        return pixels


def _converted_by_libtiff(dataset: rasterio.DatasetReader) -> bool:
    """Whether libtiff makes RGB of the colours, and so flips each block by the orientation."""
    structure = dataset.tags(ns="IMAGE_STRUCTURE")
    if (compression := structure.get("COMPRESSION")) in ("OJPEG", "YCbCr JPEG"):
        return compression == "OJPEG"
    return "SOURCE_COLOR_SPACE" in structure and dataset.colorinterp[:3] == _RGB


def _path(file: BinaryIO) -> str | None:
    """The file's path, if it has one that GDAL can take, which needs UTF-8."""
    if not isinstance(name := getattr(file, "name", None), str):
        return None
    path = str(Path(name).absolute())  # so that no name passes for a URL
    return path if path == path.encode(errors="replace").decode() else None


def _small_cache(dataset: rasterio.DatasetReader) -> AbstractContextManager:
    """The cache belongs to the whole process, so it is limited only while a picture may fill it."""
    size = dataset.width * dataset.height * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    return rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES) if size > _CACHE_BYTES else nullcontext()


class _Picture:
    """What the bands, mask and nodata value of a dataset mean as ink on white paper."""

    def __init__(self, dataset: rasterio.DatasetReader, mode: str | None) -> None:
        self._dataset, kinds = dataset, dataset.colorinterp
        self._colours = _colour_bands(_CMYK if mode == "CMYK" else kinds)
        self._mode = mode or {1: "L", 3: "RGB", 4: "CMYK"}[len(self._colours)]
        self._inverted = dataset.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE") == "YES"
        self._masked = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
        self._palette = None
        if kinds[0] == ColorInterp.palette and not self._inverted:
            self._palette = np.array(list(dataset.colormap(1).values()), np.uint8)
            self._colours = [1]
            if dataset.driver == "GTiff":  # GDAL makes the nodata colour clear, even if it is ink
                self._palette[:, 3] = 255
        windows = list(bands(dataset.width, dataset.height))

        bytewise = dataset.dtypes[0] == "uint8"
        self._bits = int(dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 8)) if bytewise else 0
        self._peak = 255.0
        if not bytewise and self._palette is None:
            self._peak = peak_of(self._present(*window) for window in windows)

        self._alpha = kinds.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in kinds else None
        self._opaque = 255.0
        if self._alpha and not bytewise:
            self._opaque = float(max(self._read([self._alpha], *w).max() for w in windows))
        if self._alpha and dataset.driver == "GTiff" and self._alpha_is_a_colour(windows):
            self._alpha = None

    def rows(self, top: int, end: int) -> Image.Image:
        samples = self._read(self._colours, top, end)
        planes = self._to_8_bits(samples)
        mode = self._mode if self._palette is None else "L" if len(planes) == 1 else "RGB"
        image = Image.merge(mode, [Image.fromarray(plane) for plane in planes])

        opacities = []
        if self._alpha:
            opacities.append(to_8_bits(self._read([self._alpha], top, end)[0], self._opaque))
        if self._palette is not None and self._palette[:, 3].min() < 255:
            opacities.append(self._palette[samples[0], 3])
        if self._masked or self._dataset.nodata is not None:
            absent = self._absent(samples, top, end)
            if not (self._masked or self._out_of_range()):
                absent = _not_ink(absent)
            opacities.append(~absent * np.uint8(255))
        if opacities:
            image = image.convert("RGB")
            image.putalpha(Image.fromarray(np.minimum.reduce(opacities)))
        return image

    def _read(self, indexes: list[int], top: int, end: int) -> np.ndarray:
        """Samples as (bands, rows, columns)."""
        return self._dataset.read(indexes, window=((top, end), (0, self._dataset.width)))

    def _to_8_bits(self, samples: np.ndarray) -> np.ndarray:
        if self._palette is not None:
            grey = (self._palette[:, :3] == self._palette[:, :1]).all()
            return np.stack([self._palette[:, c][samples[0]] for c in range(1 if grey else 3)])
        if 0 < self._bits < 8:
            samples = samples * np.uint8(255 // (2**self._bits - 1))
        planes = to_8_bits(samples, self._peak)
        return ~planes if self._inverted else planes

    def _absent(self, samples: np.ndarray, top: int, end: int) -> np.ndarray:
        """Where the mask hides a pixel or, without a mask, all colours have the nodata value."""
        if self._masked:
            return self._dataset.read_masks(1, window=((top, end), (0, self._dataset.width))) == 0
        return (samples == self._dataset.nodata).all(axis=0)

    def _out_of_range(self) -> bool:
        """Whether the nodata value cannot be a shade of the picture."""
        return not 0 <= self._dataset.nodata <= self._peak

    def _present(self, top: int, end: int) -> np.ndarray:
        samples = self._read(self._colours, top, end)
        if self._masked:
            samples = samples[:, ~self._absent(samples, top, end)]
        if (nodata := self._dataset.nodata) is not None:
            samples = samples[samples != nodata]
        return samples

    def _alpha_is_a_colour(self, windows: list[tuple[int, int]]) -> bool:
        """GDAL labels the fourth band of a new file as alpha, even if it holds infrared.

        Real alpha is clear or opaque in most places, unless it alone carries the picture. It is
        never clear everywhere.
        """
        assert self._alpha
        partial, varied, shows = 0, False, False
        for window in windows:
            samples = self._read([self._colours[0], self._alpha], *window)
            alpha = to_8_bits(samples[1], self._opaque)
            partial += int(np.count_nonzero((alpha > 0) & (alpha < 255)))
            shows = shows or bool(alpha.any())
            varied = varied or samples[0].min() < samples[0].max()
        return varied and (not shows or partial > self._dataset.width * self._dataset.height / 2)


def _colour_bands(kinds: tuple[ColorInterp, ...]) -> list[int]:
    """The bands to show, counted from 1. Without labels, the first three are taken as RGB."""
    for colours in (_RGB, _CMYK):
        if set(colours) <= set(kinds):
            return [kinds.index(colour) + 1 for colour in colours]
    others = [index for index, kind in enumerate(kinds, 1) if kind != ColorInterp.alpha]
    return others[:3] if len(others) >= 3 else [1]


def _not_ink(nodata: np.ndarray) -> np.ndarray:
    """Return the pixels with the nodata value that are no ink, which often has that value too.

    These are the runs that reach the left or right edge. If the value also covers most of what lies
    between them, it is the ground of a transparent layer, and none of it is ink.
    """
    from_right = np.logical_and.accumulate(nodata[:, ::-1], axis=1)[:, ::-1]
    margins = np.logical_and.accumulate(nodata, axis=1) | from_right
    is_ground = np.count_nonzero(nodata & ~margins) > np.count_nonzero(~nodata)
    return nodata if is_ground else margins
