"""From an encoded crop to a recogniser's input, as `images`, `polarity` and `preprocess` do it.

An image is float32 (height, width, 1), and holds whole numbers from 0 (black) to 255.
"""

import tensorflow as tf

from kerasocr.config import RecogniserConfig
from kerasocr.images import polarity
from kerasocr.preprocess import HALVING_RATIO, MIN_CONTRAST, WIDTH_STEP

MAX_PIXELS = 1 << 24  # a small file can unpack to more than a server has memory for
MAX_ASPECT = 500  # about a thousand characters; the search takes time as their square

_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND"
_SIZE_AT, _COLOUR_TYPE_AT = 16, 25  # bytes into a PNG file
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_LUMA = [0.299, 0.587, 0.114]  # of red, green and blue


def refusal(data: tf.Tensor) -> tf.Tensor:
    """Why a file cannot be read, or "". A graph cannot catch an error, so it must look first."""
    png, jpeg = _starts(data, _PNG_START), _starts(data, _JPEG_START)
    whole = tf.cond(png, lambda: _holds(data, _PNG_END), lambda: jpeg & _holds(data, _JPEG_END))
    size = tf.cond(whole, lambda: _stated_size(data), lambda: tf.ones(2))
    faults = {
        "not a PNG or JPEG file": ~(png | jpeg),
        "the file is truncated": ~whole,
        f"has more than {MAX_PIXELS:,} pixels": tf.reduce_prod(size) > MAX_PIXELS,
        f"one side is more than {MAX_ASPECT} times the other": (
            tf.reduce_max(size) > MAX_ASPECT * tf.reduce_min(size)
        ),
        "": True,
    }
    return tf.gather(list(faults), tf.where(list(faults.values()))[0, 0])


def _starts(data: tf.Tensor, start: bytes) -> tf.Tensor:
    return tf.strings.substr(data, 0, len(start)) == start


def _holds(data: tf.Tensor, mark: bytes) -> tf.Tensor:
    return tf.size(tf.raw_ops.StringSplitV2(input=[data], sep=mark, maxsplit=1).values) > 1


def _png_field(data: tf.Tensor, start: int, size: int) -> tf.Tensor:
    header = tf.strings.substr(data, 0, start + size) + bytes(start + size)  # zeros if it is short
    return tf.strings.substr(header, start, size)


def _stated_size(data: tf.Tensor) -> tf.Tensor:
    """The two sides, from the header alone."""

    def of_png() -> tf.Tensor:
        return tf.io.decode_raw(_png_field(data, _SIZE_AT, 8), tf.int32, little_endian=False)

    size = tf.cond(_starts(data, _PNG_START), of_png, lambda: tf.io.extract_jpeg_shape(data)[:2])
    return tf.cast(size, tf.float32)


def decode(data: tf.Tensor) -> tf.Tensor:
    """A PNG or JPEG file, in grey on white paper."""

    def transparent() -> tf.Tensor:
        luma, opacity = _mix(tf.io.decode_png(data, 4), [[*_LUMA, 0], [0, 0, 0, 1 / 255]])
        return 255 + (luma - 255) * opacity

    def opaque() -> tf.Tensor:
        rgb = tf.cond(
            png,
            lambda: tf.io.decode_png(data, 3),
            lambda: tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE"),
        )
        return _mix(rgb, [_LUMA])[0]

    # Asked for an alpha that the file lacks, TensorFlow makes a PNG of under 8 bits nearly clear.
    png, colour_type = _starts(data, _PNG_START), _png_field(data, _COLOUR_TYPE_AT, 1)
    has_alpha = (colour_type == b"\4") | (colour_type == b"\6") | _holds(data, b"tRNS")
    return tf.round(tf.cond(png & has_alpha, transparent, opaque))


def _mix(pixels: tf.Tensor, weights: list[list[float]]) -> list[tf.Tensor]:
    """An image for each row of weights on the channels."""
    height, width, channels = tf.unstack(tf.shape(pixels))
    columns = tf.reshape(tf.cast(pixels, tf.float32), (-1, channels))
    planes = tf.matmul(weights, columns, transpose_b=True)
    return list(tf.unstack(tf.reshape(planes, (len(weights), height, width, 1))))


def sides(image: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.shape(image)[:2], tf.float64)


def lightness(crop: tf.Tensor) -> tf.Tensor:
    """From -1, if all that stands out is dark, to 1, if it is all light."""
    size = tf.round(sides(crop) * polarity.CROP_SAMPLES / tf.reduce_min(sides(crop)))
    small = _resize(crop, tf.minimum(size, polarity.MAX_SAMPLES))[..., 0]
    marks = small - _median_blur(small)
    cubes = marks * tf.square(marks)
    return tf.reduce_sum(cubes) / (tf.reduce_sum(tf.abs(cubes)) + 1)


def _median_blur(image: tf.Tensor) -> tf.Tensor:
    def neighbours(rows: tf.Tensor) -> tf.Tensor:
        count, offsets = tf.shape(rows)[0], tf.range(polarity.WINDOW) - polarity.WINDOW // 2
        return tf.gather(rows, tf.clip_by_value(tf.range(count)[:, None] + offsets, 0, count - 1))

    by_column = tf.transpose(neighbours(image), (2, 0, 1))
    windows = tf.transpose(neighbours(by_column), (2, 0, 1, 3))
    area = polarity.WINDOW**2
    medians = tf.raw_ops.NthElement(input=tf.reshape(windows, (-1, area)), n=area // 2)
    return tf.reshape(medians, tf.shape(image))


def turn_column(column: tf.Tensor) -> tf.Tensor:
    return tf.transpose(tf.reverse(column, [1]), (1, 0, 2))


def prepare(strip: tf.Tensor, config: RecogniserConfig) -> tf.Tensor:
    """A uint8 batch of one, scaled for the network, from 1 (lightest) to 255 (darkest)."""
    rows, columns = tf.unstack(sides(strip))
    kept_aspect = tf.maximum(columns * config.height / rows, config.height)
    width = config.width or WIDTH_STEP * tf.round(kept_aspect / WIDTH_STEP)
    (image,) = tf.while_loop(
        lambda image: tf.reduce_all(sides(image) >= (HALVING_RATIO * config.height, 2)),
        lambda image: [_resize(image, sides(image) // 2)],
        [strip],
        [tf.TensorShape((None, None, 1))],
    )
    image = _resize(image, tf.stack([config.height, width]))
    lightest = tf.reduce_max(image)
    gain = 254 / tf.maximum(lightest - tf.reduce_min(image), MIN_CONTRAST)
    return tf.cast(tf.round(1 + gain * (lightest - image)), tf.uint8)[None]


def _resize(image: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Bilinear, with halves rounded up as OpenCV rounds them."""
    resized = tf.raw_ops.ResizeBilinear(
        images=image[None], size=tf.cast(size, tf.int32), half_pixel_centers=True
    )
    return tf.floor(resized[0] + 0.5)
