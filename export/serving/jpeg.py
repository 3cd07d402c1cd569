"""Checking that a JPEG file is complete, and that libjpeg will accept its headers and tables.

JPEG has no checksum. But libjpeg only warns about damage to the coded pixels, and decodes them.
A segment starts with 0xFF, a marker, and its length in 2 bytes.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from kerasocr.export.serving.layout import MOST_PARTS, Layout, last, numbers, spells

START = b"\xff\xd8\xff"

# The markers. The frames are the kinds that libjpeg decodes.
_FRAMES, _PROGRESSIVE, _ARITHMETIC_FRAMES = (
    (0xC0, 0xC1, 0xC2, 0xC9, 0xCA),
    (0xC2, 0xCA),
    (0xC9, 0xCA),
)
_HUFFMAN, _ARITHMETIC, _END, _SCAN, _QUANTISATION, _RESTART = 0xC4, 0xCC, 0xD9, 0xDA, 0xDB, 0xDD
_APPLICATIONS, _EXIF, _COMMENT = range(0xE0, 0xF0), 0xE1, 0xFE
_KNOWN = *_FRAMES, _HUFFMAN, _ARITHMETIC, _SCAN, _QUANTISATION, _RESTART, *_APPLICATIONS, _COMMENT

_AC = 0x10  # is added to the name of a Huffman table that is for AC coefficients, not for DC
_STANDARD_TABLES = 0, 1, _AC, _AC + 1  # libjpeg supplies these to a file that is not progressive
_MOST_TABLES = 8  # in one segment
_MAX_SIDE, _MAX_BLOCKS = 65_500, 10  # libjpeg's limits; the blocks are those of one coded unit


def layout(data: tf.Tensor) -> Layout:
    starts, whole = _segments(data)
    markers = numbers(data, starts + 1, 1)

    def places(*wanted: int) -> tf.Tensor:
        return tf.boolean_mask(starts, _among(markers, wanted))

    frames, scans = places(*_FRAMES), places(_SCAN)
    frame = last(frames, True)
    sides = numbers(data, frame + np.array([5, 7]), 2)
    quantisers, quantisers_hold = _quantisation_tables(data, places(_QUANTISATION))
    codes, codes_hold = _huffman_tables(data, places(_HUFFMAN))
    conditions = [
        _among(markers, _KNOWN),
        tf.equal(tf.size(frames), 1),
        tf.size(scans) > 0,
        frame < scans,
        (tf.size(places(_ARITHMETIC)) < 1) | (tf.size(places(*_ARITHMETIC_FRAMES)) > 0),
        sides <= _MAX_SIDE,
        tf.equal(numbers(data, places(_RESTART) + 2, 2), 4),
        quantisers_hold,
        codes_hold,
        *_frame_conditions(data, frame, scans, quantisers, codes),
    ]
    intact = tf.reduce_all([tf.reduce_all(condition) for condition in conditions])
    applications = places(_EXIF)
    exif = last(applications + 10, spells(numbers(data, applications + 4, 4), b"Exif"))
    return Layout(whole, intact, sides, tf.constant(False), exif)


def _segments(data: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return where each segment starts, and whether the marker of the end follows them."""
    found = tf.cast(tf.where(tf.equal(data[:-1], 0xFF))[:, 0], tf.int32)
    # In coded pixels, 0xFF is followed by a zero, by more padding or by a restart marker.
    is_plain = _among(numbers(data, found + 1, 1), (0, 0xFF, *range(0xD0, 0xD8)))
    found = tf.concat([tf.boolean_mask(found, ~is_plain), [tf.size(data)]], 0)
    is_end = tf.equal(numbers(data, found + 1, 1), _END) & (found < tf.size(data))
    final = tf.size(found) - 1
    successors = tf.minimum(tf.searchsorted(found, _ends(data, found)), final)

    index, starts = tf.while_loop(
        lambda index, _: (index < final) & ~is_end[index],
        lambda index, starts: (successors[index], tf.concat([starts, [found[index]]], 0)),
        (tf.constant(1), tf.zeros(0, tf.int32)),  # the marker of the start has no segment
        (tf.TensorShape([]), tf.TensorShape([None])),
        maximum_iterations=MOST_PARTS,
    )
    return starts, is_end[index]


def _ends(data: tf.Tensor, segments: tf.Tensor) -> tf.Tensor:
    return segments + 2 + numbers(data, segments + 2, 2)


def _tables(
    data: tf.Tensor, segments: tf.Tensor, size_of: Callable[[tf.Tensor], tf.Tensor]
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return where each table starts, and whether the tables fill their segments exactly."""
    ends = _ends(data, segments)

    def step(places: tf.Tensor, tables: tf.Tensor) -> tuple:
        tables = tf.concat([tables, tf.boolean_mask(places, places < ends)], 0)
        return tf.where(places < ends, places + size_of(places), places), tables

    places, tables = tf.while_loop(
        lambda places, _: tf.reduce_any(places < ends),
        step,
        (segments + 4, tf.zeros(0, tf.int32)),
        (tf.TensorShape([None]), tf.TensorShape([None])),
        maximum_iterations=_MOST_TABLES,
    )
    return tables, tf.reduce_all(tf.equal(places, ends))


def _quantisation_tables(data: tf.Tensor, segments: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the place at which each name is first defined, and whether all tables are sound.

    A table has a byte for its precision and name, and then 64 values of 1 or 2 bytes.
    """
    tables, fill = _tables(data, segments, lambda at: tf.where(numbers(data, at, 1) < 16, 65, 129))
    names = numbers(data, tables, 1) % 16
    return tf.math.unsorted_segment_min(tables, names, 256), fill & tf.reduce_all(names < 4)


def _huffman_tables(data: tf.Tensor, segments: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the place at which each name is first defined, and whether all tables are sound.

    A table has its name, the number of codes of each length from 1 to 16, and their symbols.
    """

    def counts(tables: tf.Tensor) -> tf.Tensor:
        return numbers(data, tables[:, None] + 1 + tf.range(16), 1)

    tables, fill = _tables(data, segments, lambda at: 17 + tf.reduce_sum(counts(at), 1))
    names, sizes = numbers(data, tables, 1), tf.reduce_sum(counts(tables), 1)
    used = tf.reduce_sum(counts(tables) * 2 ** np.arange(15, -1, -1), 1)  # of 2 ** 16 bit patterns
    symbols = numbers(data, tables[:, None] + 17 + tf.range(16), 1)
    suits_dc = (sizes <= 16) & tf.reduce_all((symbols < 16) | ~tf.sequence_mask(sizes, 16), 1)
    sound = (names < 2 * _AC) & (names % _AC < 4) & (sizes <= 256) & (used < 1 << 16)
    defined = tf.math.unsorted_segment_min(tables, names, 256)
    return defined, fill & tf.reduce_all(sound & (suits_dc | (names >= _AC)))


def _frame_conditions(
    data: tf.Tensor, frame: tf.Tensor, scans: tf.Tensor, quantisers: tf.Tensor, codes: tf.Tensor
) -> list[tf.Tensor]:
    """The frame gives each component's name, sampling factors and quantisation table.

    A scan names its components with their Huffman tables, and then its coefficients and bits.
    """
    marker, depth, count = tf.unstack(numbers(data, frame + np.array([1, 4, 9]), 1))
    entries = frame + 10 + 3 * tf.range(tf.clip_by_value(count, 1, 4))
    names, sampling, quantiser = (numbers(data, entries + field, 1) for field in range(3))
    factors = tf.stack([sampling // 16, sampling % 16], 1)

    sizes = numbers(data, scans + 4, 1)
    listed, entries = tf.sequence_mask(sizes, 4), scans[:, None] + 5 + 2 * tf.range(4)
    matches = tf.equal(numbers(data, entries, 1)[..., None], names) & listed[..., None]
    members = tf.reduce_any(matches, 1)  # (scans, components)
    blocks = tf.reduce_sum(tf.where(members, tf.reduce_prod(factors, 1), 0), 1)
    first, final, bits = (numbers(data, scans + 5 + 2 * sizes + field, 1) for field in range(3))
    high, low = bits // 16, bits % 16
    band_holds = tf.where(first > 0, (first <= final) & (final < 64) & (sizes < 2), final < 1)
    bits_hold = (low < 14) & ((high < 1) | tf.equal(high, low + 1))

    is_sequential, tables = ~_among(marker, _PROGRESSIVE), numbers(data, entries + 1, 1)
    is_supplied = is_sequential & _among(tf.range(256), _STANDARD_TABLES)
    codes = tf.where(is_supplied | _among(marker, _ARITHMETIC_FRAMES), 0, codes)
    has_dc, has_ac = (
        tf.reduce_all(~listed | (tf.gather(codes, name) < scans[:, None]), 1)
        for name in (tables // 16, _AC + tables % 16)
    )
    return [
        tf.equal(depth, 8) & _among(count, (1, 3, 4)),
        tf.equal(_ends(data, frame), frame + 10 + 3 * count),
        (factors > 0) & (factors <= 4),
        tf.equal(tf.reduce_max(factors, 0) % tf.maximum(factors, 1), 0),
        ~members | (tf.gather(quantisers, quantiser) < scans[:, None]),
        (sizes > 0) & tf.equal(_ends(data, scans), scans + 8 + 2 * sizes),
        tf.equal(tf.reduce_any(matches, 2), listed),
        tf.equal(tf.math.count_nonzero(members, 1, dtype=tf.int32), sizes),
        (sizes < 2) | (blocks <= _MAX_BLOCKS),
        tf.where(is_sequential, has_dc & has_ac, tf.where(first > 0, has_ac, has_dc | (high > 0))),
        is_sequential | (band_holds & bits_hold),
        ~is_sequential | (sizes[:1] < count) | (tf.size(scans) < 2),
    ]


def _among(values: tf.Tensor, wanted: tuple[int, ...]) -> tf.Tensor:
    """The values are bytes."""
    return tf.gather(np.isin(np.arange(256), wanted), values)
