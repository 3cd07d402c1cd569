"""From an encoded crop to a recogniser's input, as `images`, `polarity` and `preprocess` do it.

An image is float32 (height, width, 1), and holds whole numbers from 0 (black) to 255.
"""

import numpy as np
import tensorflow as tf

from kerasocr.config import RecogniserConfig
from kerasocr.export.serving.files import Header
from kerasocr.images import polarity
from kerasocr.preprocess import HALVING_RATIO, MIN_CONTRAST, WIDTH_STEP

_LUMA = [0.299, 0.587, 0.114]  # of red, green and blue
# For each EXIF orientation from 1 to 8: whether to flip the rows, and whether to flip the columns.
_FLIPS = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0), (1, 0), (1, 1), (0, 1)], bool)


def decode(data: tf.Tensor, header: Header) -> tf.Tensor:
    """Decode a PNG or JPEG file into grey on white paper, the right way up."""

    def transparent() -> tf.Tensor:
        luma, opacity = _mix(tf.io.decode_png(data, 4), [[*_LUMA, 0], [0, 0, 0, 1 / 255]])
        return 255 + (luma - 255) * opacity

    def opaque() -> tf.Tensor:
        rgb = tf.cond(
            header.is_png,
            lambda: tf.io.decode_png(data, 3),
            lambda: tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE"),
        )
        return _mix(rgb, [_LUMA])[0]

    # Asked for an alpha that the file lacks, TensorFlow makes a PNG of under 8 bits nearly clear.
    image = tf.round(tf.cond(header.has_alpha, transparent, opaque))
    axes = tf.where(tf.gather(_FLIPS, header.orientation - 1))[:, 0]
    order = tf.where(header.orientation > 4, [1, 0, 2], [0, 1, 2])
    return tf.ensure_shape(tf.transpose(tf.reverse(image, axes), order), (None, None, 1))


def _mix(pixels: tf.Tensor, weights: list[list[float]]) -> list[tf.Tensor]:
    """Return one image per row of weights on the channels."""
    height, width, channels = tf.unstack(tf.shape(pixels))
    columns = tf.reshape(tf.cast(pixels, tf.float32), (-1, channels))
    planes = tf.matmul(weights, columns, transpose_b=True)
    return list(tf.unstack(tf.reshape(planes, (len(weights), height, width, 1))))


def sides(image: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.shape(image)[:2], tf.float64)


def lightness(crop: tf.Tensor) -> tf.Tensor:
    """Return a value from -1, if all that stands out is dark, to 1, if it is all light."""
    size = tf.round(sides(crop) * polarity.CROP_SAMPLES / tf.reduce_min(sides(crop)))
    small = _bilinear(crop, tf.minimum(size, polarity.MAX_SAMPLES))[..., 0]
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
    """Return a uint8 batch of one, scaled for the network, from 1 (lightest) to 255 (darkest)."""
    width = config.width or input_width(sides(strip), config.height)
    image = resize(strip, tf.stack([config.height, width]))
    return tf.cast(stretch_contrast(image), tf.uint8)[None]


def input_width(size: tf.Tensor, height: int) -> tf.Tensor:
    return WIDTH_STEP * tf.round(tf.maximum(size[1] * height / size[0], height) / WIDTH_STEP)


def stretch_contrast(image: tf.Tensor) -> tf.Tensor:
    lightest = tf.reduce_max(image)
    gain = 254 / tf.maximum(lightest - tf.reduce_min(image), MIN_CONTRAST)
    return tf.round(1 + gain * (lightest - image))


def resize(image: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Resize without aliasing, by halving first."""
    too_high = HALVING_RATIO * tf.cast(size[0], tf.float64)
    (image,) = tf.while_loop(
        lambda image: tf.reduce_all(sides(image) >= (too_high, 2)),
        lambda image: [_bilinear(image, sides(image) // 2)],
        [image],
        [tf.TensorShape((None, None, 1))],
    )
    return _bilinear(image, size)


def _bilinear(image: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Resize bilinearly, with halves rounded up as OpenCV rounds them."""
    resized = tf.raw_ops.ResizeBilinear(
        images=image[None], size=tf.cast(size, tf.int32), half_pixel_centers=True
    )
    return tf.floor(resized[0] + 0.5)
