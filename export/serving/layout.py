"""What the checks of PNG and JPEG files share. `data` is a file's bytes as a vector of uint8."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

MAX_BYTES = 1 << 26
MOST_PARTS = 20_000  # chunks of a PNG file, or segments of a JPEG file


class Layout(NamedTuple):
    whole: tf.Tensor
    intact: tf.Tensor
    size: tf.Tensor  # the two sides
    has_alpha: tf.Tensor
    exif: tf.Tensor  # the place of its TIFF header, or 0


def numbers(data: tf.Tensor, places: tf.Tensor, size: int, big: tf.Tensor = True) -> tf.Tensor:
    """Read an integer of `size` bytes at each place. A place outside the file is harmless."""
    indices = tf.clip_by_value(tf.expand_dims(places, -1) + tf.range(size), 0, tf.size(data) - 1)
    shifts = 8 * np.arange(size, dtype=np.int32)
    shifts = shifts[::-1] if big is True else tf.where(big, shifts[::-1], shifts)
    digits = tf.cast(tf.gather(data, indices), tf.int32)
    return tf.reduce_sum(tf.bitwise.left_shift(digits, shifts), -1)


def spells(values: tf.Tensor, name: bytes) -> tf.Tensor:
    return tf.equal(values, int.from_bytes(name))


def last(places: tf.Tensor, where: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(tf.concat([[0], tf.where(where, places, 0)], 0))
