"""Framing a line by its ink, as `inference.views` does for the reader's first look.

An image is float32 (height, width, 1), and holds whole numbers from 0 (black) to 255. A range of
rows or columns is a vector of its start and its stop.
"""

import tensorflow as tf

from kerasocr.config.page import LookSettings
from kerasocr.export.serving import images
from kerasocr.inference import views
from kerasocr.preprocess import MIN_CONTRAST


def first_view(strip: tf.Tensor, view_height: int, settings: LookSettings) -> tf.Tensor:
    """Return a uint8 batch of one that shows the line with moderate margins."""
    pixels = without_padding(strip)
    rows, columns = tf.unstack(images.sides(pixels))
    least_height = views.MIN_HEIGHT * images.sides(strip)[0]
    scale = tf.maximum(rows, least_height) / view_height
    small = images.resize(pixels, tf.maximum(tf.round(images.sides(pixels) / scale), 1))
    ink = tf.cast(_ink_rows(small[..., 0]), tf.float64) * rows / images.sides(small)[0]
    ink = _widened(ink, tf.maximum(least_height - _length(ink), 0) / 2)

    height, (least, most) = _length(ink), settings.margins
    room = tf.stack([ink[0], rows - ink[1]])
    margins = tf.where(
        room <= most * height, tf.maximum(room, least * height), settings.trimmed * height
    )
    ends = tf.maximum(views.END_MARGIN * height, (height - columns) / 2)
    return _view(pixels, _widened(ink, margins), _widened(columns * (0, 1), ends), view_height)


def without_padding(image: tf.Tensor) -> tf.Tensor:
    """Return the part inside any border of repeated rows and columns."""
    for _ in range(2):
        first, last = _repeats(image), tf.shape(image)[0] - _repeats(image[::-1])
        kept = tf.where(first < last, [first, last], [0, tf.shape(image)[0]])
        image = tf.transpose(image[kept[0] : kept[1]], (1, 0, 2))
    return image


def _repeats(rows: tf.Tensor) -> tf.Tensor:
    change = _first(tf.reduce_any(tf.not_equal(rows, rows[0]), (1, 2)))
    shows_something = tf.reduce_max(rows[0]) > tf.reduce_min(rows[0])
    return tf.where(change > 1, change - tf.cast(shows_something, tf.int32), 0)


def _ink_rows(strip: tf.Tensor) -> tf.Tensor:
    """Return the range of a line's rows, without rules and cut-off neighbours."""
    edges, height = _edges(strip), tf.shape(strip)[0]

    def of_every_stroke() -> tf.Tensor:
        inked = tf.reduce_any(edges | tf.transpose(_edges(tf.transpose(strip))), 1)
        return tf.stack([_first(inked), height - _first(inked[::-1])])

    def of_the_line() -> tf.Tensor:
        ink = tf.math.count_nonzero(edges, 1, dtype=tf.float64)
        little, valley = views.NEIGHBOUR * tf.reduce_sum(ink), views.VALLEY * tf.reduce_max(ink)
        for _ in range(2):  # from the top, and then from the bottom
            outer = tf.cumsum(ink) < little
            lowest = tf.minimum(tf.reduce_min(tf.boolean_mask(ink, outer)), valley)
            valleys = tf.cast(outer & (ink <= lowest), tf.int32)
            ink = tf.where(tf.cumsum(valleys, reverse=True) > 0, 0 * ink, ink)[::-1]
        return _quantiles(ink, [views.OUTLIERS, 1 - views.OUTLIERS]) + tf.constant([0, 1])

    length = tf.math.count_nonzero(tf.reduce_any(edges, 0), dtype=tf.float64)
    is_short = length < views.FEW_CHARACTERS * tf.cast(height, tf.float64)
    return tf.cond(is_short, of_every_stroke, of_the_line)


def _edges(strip: tf.Tensor) -> tf.Tensor:
    """Find where the Sobel filter sees a strong change from left to right."""
    for axis in (0, 1):  # mirror the border as OpenCV does, which tf.pad cannot for a lone row
        last = tf.shape(strip)[axis] - 1
        places = tf.maximum(last - tf.abs(last - tf.abs(tf.range(-1, last + 2))), 0)
        strip = tf.gather(strip, places, axis=axis)
    steps = strip[:, 2:] - strip[:, :-2]
    strength = tf.abs(steps[:-2] + 2 * steps[1:-1] + steps[2:])
    return strength > tf.maximum(views.FAINT * tf.reduce_max(strength), views.MIN_EDGE)


def _view(pixels: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, height: int) -> tf.Tensor:
    """Scale a box for the network. Where it reaches beyond the pixels, it shows clean paper."""
    starts, stops = tf.unstack(tf.stack([rows, columns]), axis=1)
    shape = tf.stack([height, images.input_width(stops - starts, height)])
    first = tf.clip_by_value(tf.round(starts), 0, images.sides(pixels) - 1)
    last = tf.clip_by_value(tf.round(stops), first + 1, images.sides(pixels))
    into, until = (tf.round((edge - starts) * shape / (stops - starts)) for edge in (first, last))
    into = tf.clip_by_value(into, 0, shape - 1)
    until = tf.clip_by_value(until, into + 1, shape)

    (top, left), (bottom, right) = (tf.unstack(tf.cast(edge, tf.int32)) for edge in (first, last))
    ink = _ink(images.resize(pixels[top:bottom, left:right], until - into))[..., 0]
    paper = tf.cast(tf.stack([into, shape - until], 1), tf.int32)
    view = tf.cast(tf.pad(ink, paper, constant_values=1), tf.uint8)[None, ..., None]
    return tf.ensure_shape(view, (1, height, None, 1))


def _ink(image: tf.Tensor) -> tf.Tensor:
    """Stretch the contrast, without letting the paper's grain or dark specks set the range."""
    darkness = 255 - image
    counts = tf.math.bincount(tf.cast(darkness, tf.int32), minlength=256, dtype=tf.float64)
    levels = _quantiles(counts, [1 - views.INK, views.PAPER, views.INK, 1])
    light, paper, ink, darkest = tf.unstack(tf.cast(levels, tf.float32))
    contrast = tf.reduce_max([ink - paper, (darkest - paper) / 2, MIN_CONTRAST])
    return tf.cond(
        paper - light > 2 * (ink - paper),  # the writing may be light on dark
        lambda: images.stretch_contrast(image),
        lambda: tf.minimum(tf.round(1 + tf.maximum(darkness - paper, 0) * (254 / contrast)), 255),
    )


def _quantiles(counts: tf.Tensor, shares: list[float]) -> tf.Tensor:
    """Return the first place at which the counts add up to each share of their sum."""
    return tf.searchsorted(
        tf.cumsum(counts) / tf.reduce_sum(counts), tf.constant(shares, tf.float64)
    )


def _first(flags: tf.Tensor) -> tf.Tensor:
    """Return the place of the first true flag, or 0 if there is none."""
    return tf.argmax(tf.cast(flags, tf.int32), output_type=tf.int32)


def _widened(bounds: tf.Tensor, margins: tf.Tensor) -> tf.Tensor:
    return bounds + margins * (-1, 1)


def _length(bounds: tf.Tensor) -> tf.Tensor:
    return bounds[1] - bounds[0]
