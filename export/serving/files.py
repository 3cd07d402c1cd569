"""Checking a PNG or JPEG file before it is decoded, and finding its EXIF orientation.

A graph cannot catch a decoder's error, which would fail every request in the server's batch.
In this module, `data` is a file's bytes as a vector of uint8.
"""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

MAX_BYTES = 1 << 26
MAX_PIXELS = 1 << 24  # a small file can unpack to more than a server has memory for
MAX_SERVED_ASPECT = 500  # about a thousand characters; the search takes time as their square

_PNG_START, _JPEG_START = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"
_MOST_PARTS = 20_000  # chunks of a PNG file, or segments and stray bytes of a JPEG header
# JPEG's markers. The frames are the kinds that libjpeg decodes.
_FRAMES, _PROGRESSIVE = (0xC0, 0xC1, 0xC2, 0xC9, 0xCA), (0xC2, 0xCA)
_HUFFMAN, _ARITHMETIC, _END, _SCAN, _QUANTISATION, _RESTART = 0xC4, 0xCC, 0xD9, 0xDA, 0xDB, 0xDD
_APP0, _APP1, _COMMENT = 0xE0, 0xE1, 0xFE
_ORIENTATION_TAG = 0x0112


class Header(NamedTuple):
    is_png: tf.Tensor
    has_alpha: tf.Tensor
    orientation: tf.Tensor  # as in EXIF, from 1 to 8
    error: tf.Tensor  # why the file cannot be read, or ""


class _Layout(NamedTuple):
    whole: tf.Tensor
    intact: tf.Tensor
    size: tf.Tensor  # the two sides
    has_alpha: tf.Tensor
    exif: tf.Tensor  # the place of its TIFF header, or 0


def inspect(file: tf.Tensor) -> Header:
    png, jpeg = (tf.strings.substr(file, 0, len(s)) == s for s in (_PNG_START, _JPEG_START))
    too_long = tf.strings.length(file) > MAX_BYTES
    file = tf.where(too_long | ~(png | jpeg), _JPEG_START, file)
    data = tf.io.decode_raw(file, tf.uint8)
    layout = tf.cond(png, lambda: _png_layout(data), lambda: _jpeg_layout(data))
    size = tf.cast(layout.size, tf.float32)
    faults = {
        "not a PNG or JPEG file": ~(png | jpeg),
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
    return Header(png, layout.has_alpha, orientation, error)


def _numbers(data: tf.Tensor, places: tf.Tensor, size: int, big: tf.Tensor = True) -> tf.Tensor:
    """Read an integer of `size` bytes at each place. A place outside the file is harmless."""
    indices = tf.clip_by_value(tf.expand_dims(places, -1) + tf.range(size), 0, tf.size(data) - 1)
    shifts = 8 * np.arange(size, dtype=np.int32)
    shifts = shifts[::-1] if big is True else tf.where(big, shifts[::-1], shifts)
    digits = tf.cast(tf.gather(data, indices), tf.int32)
    return tf.reduce_sum(tf.bitwise.left_shift(digits, shifts), -1)


def _is(values: tf.Tensor, name: bytes) -> tf.Tensor:
    return tf.equal(values, int.from_bytes(name))


def _last(places: tf.Tensor, where: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(tf.concat([[0], tf.where(where, places, 0)], 0))


def _png_layout(data: tf.Tensor) -> _Layout:
    """A chunk has its length, type, contents and checksum. All but the contents take 4 bytes."""
    size = tf.size(data)

    def step(place: tf.Tensor, _: tf.Tensor, starts: tf.Tensor) -> tuple:
        length, kind = tf.unstack(_numbers(data, place + np.array([0, 4]), 4))
        length = tf.where((length < 0) | (length > size), size, length)
        return place + 12 + length, _is(kind, b"IEND"), tf.concat([starts, [place]], 0)

    end, ended, starts = tf.while_loop(
        lambda place, ended, _: ~ended & (place + 12 <= size),
        step,
        (tf.constant(len(_PNG_START)), tf.constant(False), tf.zeros(0, tf.int32)),
        (tf.TensorShape([]), tf.TensorShape([]), tf.TensorShape([None])),
        maximum_iterations=_MOST_PARTS,
    )
    whole, kinds = ended & (end <= size), _numbers(data, starts + 4, 4)
    intact = tf.cond(whole, lambda: _checksums_hold(data[:end], starts), lambda: tf.constant(False))
    intact &= tf.reduce_any(_is(kinds[:1], b"IHDR")) & tf.reduce_any(_is(kinds, b"IDAT"))
    colour_type = _numbers(data, tf.constant(25), 1)
    has_alpha = (colour_type >= 4) | tf.reduce_any(_is(kinds, b"tRNS"))
    sides, exif = _numbers(data, tf.constant([16, 20]), 4), _last(starts + 8, _is(kinds, b"eXIf"))
    return _Layout(whole, intact, sides, has_alpha, exif)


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
    message = tf.tensor_scatter_nd_update(data, places, values)[len(_PNG_START) :]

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


def _jpeg_layout(data: tf.Tensor) -> _Layout:
    """A segment has 0xFF, a marker and its length. JPEG has no checksum to check."""
    size = tf.size(data)

    def step(place: tf.Tensor, _: tf.Tensor, starts: tf.Tensor) -> tuple:
        head, length = tf.unstack(_numbers(data, place + np.array([0, 2]), 2))
        is_segment = (head > 0xFF00) & (head < 0xFFFF)  # libjpeg skips stray bytes too
        starts = tf.concat([starts, place[None][: tf.cast(is_segment, tf.int32)]], 0)
        return place + tf.where(is_segment, 2 + length, 1), tf.equal(head, 0xFF00 + _SCAN), starts

    end, ended, starts = tf.while_loop(
        lambda place, ended, _: ~ended & (place + 4 <= size),
        step,
        (tf.constant(2), tf.constant(False), tf.zeros(0, tf.int32)),
        (tf.TensorShape([]), tf.TensorShape([]), tf.TensorShape([None])),
        maximum_iterations=_MOST_PARTS,
    )
    coded = data[end:]
    following = tf.gather(coded, tf.where(tf.equal(coded[:-1], 0xFF))[:, 0] + 1)
    # 0xFF is followed by a zero in coded data, and by a restart marker or more padding in between.
    is_plain = (
        tf.equal(following, 0) | tf.equal(following, 0xFF) | tf.equal(following // 8, 0xD0 // 8)
    )
    later = tf.cast(tf.boolean_mask(following, ~is_plain), tf.int32)
    markers = _numbers(data, starts + 1, 1)

    def among(*wanted: int) -> tf.Tensor:
        return tf.reduce_any(tf.equal(markers[:, None], wanted), 1)

    frame = _last(starts, among(*_FRAMES))
    tables = _HUFFMAN, _ARITHMETIC, _SCAN, _QUANTISATION, _RESTART
    depth, components = tf.unstack(_numbers(data, frame + np.array([4, 9]), 1))
    first_scan = _numbers(data, _last(starts, among(_SCAN)) + 4, 1)  # its number of components
    has_more_scans = tf.reduce_any(among(*_PROGRESSIVE)) | (first_scan < components)
    conditions = [
        tf.reduce_all(among(*_FRAMES, *tables, *range(_APP0, _APP0 + 16), _COMMENT)),
        tf.reduce_any(among(_QUANTISATION)),
        tf.equal(tf.math.count_nonzero(among(*_FRAMES)), 1),
        tf.equal(depth, 8) & tf.reduce_any(tf.equal(components, [1, 3, 4])),
        tf.equal(_numbers(data, frame + 2, 2), 8 + 3 * components),
        has_more_scans | tf.reduce_all(tf.equal(later[:1], _END)),
    ]
    exif = _last(starts + 10, among(_APP1) & _is(_numbers(data, starts + 4, 4), b"Exif"))
    whole, sides = (
        ended & tf.reduce_any(tf.equal(later, _END)),
        _numbers(data, frame + np.array([5, 7]), 2),
    )
    return _Layout(whole, tf.reduce_all(conditions), sides, tf.constant(False), exif)


def _orientation(data: tf.Tensor, tiff: tf.Tensor) -> tf.Tensor:
    """Look for the tag in the first directory, which has a count and entries of 12 bytes."""
    big = _is(_numbers(data, tiff, 2), b"MM")
    directory = tiff + _numbers(data, tiff + 4, 4, big)
    entries = directory + 2 + 12 * tf.range(_numbers(data, directory, 2, big))
    tags, values = (_numbers(data, entries + offset, 2, big) for offset in (0, 8))
    return tf.maximum(1, _last(values, tf.equal(tags, _ORIENTATION_TAG) & (values <= 8)))
