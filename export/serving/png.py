"""Checking that a PNG file is complete, and that its checksums are right."""

import zlib
from functools import cache

import numpy as np
import tensorflow as tf

from kerasocr.export.serving.layout import MAX_BYTES, MOST_PARTS, Layout, last, numbers, spells

START = b"\x89PNG\r\n\x1a\n"


def layout(data: tf.Tensor) -> Layout:
    """A chunk has its length, type, contents and checksum. All but the contents take 4 bytes."""
    size = tf.size(data)

    def step(place: tf.Tensor, _: tf.Tensor, starts: tf.Tensor) -> tuple:
        length, kind = tf.unstack(numbers(data, place + np.array([0, 4]), 4))
        length = tf.where((length < 0) | (length > size), size, length)
        return place + 12 + length, spells(kind, b"IEND"), tf.concat([starts, [place]], 0)

    end, ended, starts = tf.while_loop(
        lambda place, ended, _: ~ended & (place + 12 <= size),
        step,
        (tf.constant(len(START)), tf.constant(False), tf.zeros(0, tf.int32)),
        (tf.TensorShape([]), tf.TensorShape([]), tf.TensorShape([None])),
        maximum_iterations=MOST_PARTS,
    )
    whole, kinds = ended & (end <= size), numbers(data, starts + 4, 4)
    intact = tf.cond(whole, lambda: _checksums_hold(data[:end], starts), lambda: tf.constant(False))
    intact &= tf.reduce_any(spells(kinds[:1], b"IHDR")) & tf.reduce_any(spells(kinds, b"IDAT"))
    colour_type = numbers(data, tf.constant(25), 1)
    has_alpha = (colour_type >= 4) | tf.reduce_any(spells(kinds, b"tRNS"))
    sides, exif = numbers(data, tf.constant([16, 20]), 4), last(starts + 8, spells(kinds, b"eXIf"))
    return Layout(whole, intact, sides, has_alpha, exif)


def _checksums_hold(data: tf.Tensor, starts: tf.Tensor) -> tf.Tensor:
    """Check the CRC-32 of all the chunks at once.

    Undo the CRC's two inversions, and a chunk with its checksum is a multiple of the CRC's
    polynomial. So is the whole file then. Its remainder is found by folding it in halves.
    """
    four, ends = tf.range(4), tf.concat([starts[1:], [tf.size(data)]], 0)
    lengths, kinds = starts[:, None] + four, starts[:, None] + 4 + four
    checksums = ends[:, None] - 4 + four
    inverted = tf.bitwise.invert(tf.gather(data, tf.concat([kinds, checksums[:, ::-1]], 1)))
    places = tf.reshape(tf.concat([lengths, kinds, checksums], 1), (-1, 1))
    values = tf.reshape(tf.pad(inverted, [(0, 0), (4, 0)]), (-1,))
    message = tf.tensor_scatter_nd_update(data, places, values)[len(START) :]

    tables = tf.constant(_shift_tables())
    levels = tf.reduce_sum(tf.cast(tf.size(message) > 4 << np.arange(tables.shape[0]), tf.int32))
    padded = tf.pad(message, [(0, tf.bitwise.left_shift(4, levels) - tf.size(message))])

    def fold(level: tf.Tensor, words: tf.Tensor) -> tuple:
        first, second = tf.split(words, 2)
        indices = tf.cast(tf.bitcast(first, tf.uint8), tf.int32) + 256 * four
        for shifted in tf.unstack(tf.gather(tables[level - 1], indices), axis=1):
            second = tf.bitwise.bitwise_xor(second, shifted)
        return level - 1, second

    words = tf.bitcast(tf.reshape(padded, (-1, 4)), tf.int32)
    return tf.equal(tf.while_loop(lambda level, _: level > 0, fold, (levels, words))[1][0], 0)


@cache
def _shift_tables() -> np.ndarray:
    """Row k moves a remainder on by 2**k words. It has an entry for each value of its 4 bytes."""
    ones = 0xFFFFFFFF
    singles = [value << 8 * place for place in range(4) for value in range(256)]
    rows = [np.array([zlib.crc32(bytes(4), single ^ ones) ^ ones for single in singles], "<u4")]
    while 4 << len(rows) < MAX_BYTES:
        indices = rows[-1].view(np.uint8).reshape(-1, 4) + 256 * np.arange(4)
        rows.append(np.bitwise_xor.reduce(rows[-1][indices], axis=1))
    return np.stack(rows).view(np.int32)
