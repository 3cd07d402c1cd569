"""Checking a PNG or JPEG file before it is decoded, and finding its EXIF orientation.

A graph cannot catch a decoder's error, which would fail every request in the server's batch.
"""

from typing import NamedTuple

import tensorflow as tf

from kerasocr.export.serving import jpeg, png
from kerasocr.export.serving.layout import MAX_BYTES, last, numbers, spells

MAX_PIXELS = 1 << 24  # a small file can unpack to more than a server has memory for
MAX_SERVED_ASPECT = 500  # about a thousand characters; the search takes time as their square

_ORIENTATION_TAG = 0x0112


class Header(NamedTuple):
    is_png: tf.Tensor
    has_alpha: tf.Tensor
    orientation: tf.Tensor  # as in EXIF, from 1 to 8
    error: tf.Tensor  # why the file cannot be read, or ""


def inspect(file: tf.Tensor) -> Header:
    is_png, is_jpeg = (tf.strings.substr(file, 0, len(s)) == s for s in (png.START, jpeg.START))
    too_long = tf.strings.length(file) > MAX_BYTES
    file = tf.where(too_long | ~(is_png | is_jpeg), jpeg.START, file)
    data = tf.io.decode_raw(file, tf.uint8)
    layout = tf.cond(is_png, lambda: png.layout(data), lambda: jpeg.layout(data))
    size = tf.cast(layout.size, tf.float32)
    faults = {
        "not a PNG or JPEG file": ~(is_png | is_jpeg),
        f"the file is longer than {MAX_BYTES:,} bytes": too_long,
        "the file is truncated or damaged": ~layout.whole,
        "the file is damaged": ~layout.intact | (tf.reduce_min(size) < 1),
        f"has more than {MAX_PIXELS:,} pixels": tf.reduce_prod(size) > MAX_PIXELS,
        f"one side is more than {MAX_SERVED_ASPECT} times the other": (
            tf.reduce_max(size) > MAX_SERVED_ASPECT * tf.reduce_min(size)
        ),
        "": True,
    }
    error = tf.gather(list(faults), tf.where(list(faults.values()))[0, 0])
    orientation = tf.cond(
        layout.exif > 0, lambda: _orientation(data, layout.exif), lambda: tf.constant(1)
    )
    return Header(is_png, layout.has_alpha, orientation, error)


def _orientation(data: tf.Tensor, tiff: tf.Tensor) -> tf.Tensor:
    """Look for the tag in the first directory, which has a count and entries of 12 bytes."""
    big = spells(numbers(data, tiff, 2), b"MM")
    directory = tiff + numbers(data, tiff + 4, 4, big)
    entries = directory + 2 + 12 * tf.range(numbers(data, directory, 2, big))
    tags, values = (numbers(data, entries + offset, 2, big) for offset in (0, 8))
    return tf.maximum(1, last(values, tf.equal(tags, _ORIENTATION_TAG) & (values <= 8)))
