"""Finding damage in Group 4 fax data, which decoders pass over with at most a warning."""

import io
import logging
import re
import threading

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from kerasocr.errors import InputError
from kerasocr.images import gdal

_GROUP_4 = 4  # TIFF's number for this compression
_FAULT = re.compile(r"Fax4Decode:.* at line (\d+)")
_SOUND_SHARE = 0.99  # of the rows, since some writers lose the last few


class _Faults(logging.Handler):
    """Collects the rows at which libtiff, in this thread, finds a fault."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[int] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.rows += map(int, _FAULT.findall(record.getMessage()))


def check_group_4(data: bytes, width: int, height: int) -> None:
    """Raise an error if rows are lost. A fault spoils all the rows below it."""
    tags = ImageFileDirectory_v2()
    tags[Tag.ImageWidth], tags[Tag.ImageLength], tags[Tag.RowsPerStrip] = width, height, height
    tags[Tag.Compression], tags[Tag.PhotometricInterpretation] = _GROUP_4, 0
    tags[Tag.StripOffsets], tags[Tag.StripByteCounts] = 0, len(data)  # counted from after the tags
    tags.save(file := io.BytesIO())
    file.write(data)

    logger, faults = logging.getLogger("rasterio"), _Faults()
    logger.addHandler(faults)
    try:
        with gdal.open_dataset(file, "TIFF") as dataset:
            dataset.read(1, out_shape=(height, 1))
    finally:
        logger.removeHandler(faults)
    if min(faults.rows, default=height) < _SOUND_SHARE * height - 1:
        raise InputError("an image is damaged")
