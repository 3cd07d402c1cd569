"""Reading a batch of encoded crops, as `kerasocr read --crops` takes its first look at each."""

from collections.abc import Callable

import tensorflow as tf

from kerasocr.bundle import Bundle
from kerasocr.export.serving import files, framing, images
from kerasocr.export.serving.decoder import GraphDecoder, Reading
from kerasocr.images.polarity import DOUBTFUL_CROP, LIGHT_CROP
from kerasocr.inference.recogniser import MAYBE_COLUMN, SURELY_COLUMN
from kerasocr.text import Alphabet

Tensors = dict[str, tf.Tensor]


class GraphReader(tf.Module):
    """Each crop goes through the network alone, so its neighbours in a batch cannot change it."""

    def __init__(self, bundle: Bundle, network: Callable[[tf.Tensor], Tensors]) -> None:
        super().__init__()
        self._config, self._network = bundle.recogniser, network
        self._alphabet = Alphabet(self._config.alphabet)
        is_framed = bundle.unit == "line" and not self._config.width
        self._looks = bundle.page.looks if is_framed else None
        self._decoder = GraphDecoder(
            self._alphabet, bundle.decoder, bundle.calibration, bundle.ngram()
        )

    def read(self, image: tf.Tensor) -> Tensors:
        """Return the `text`, `confidence` and `error` of each file."""

        def one(data: tf.Tensor) -> Tensors:
            header = files.inspect(data)
            reading = tf.cond(
                header.error == "", lambda: self._read_crop(images.decode(data, header)), _nothing
            )
            return {"text": reading.text, "confidence": reading.confidence, "error": header.error}

        types = {"text": tf.string, "confidence": tf.float32, "error": tf.string}
        return tf.map_fn(one, image, parallel_iterations=1, fn_output_signature=types)

    def logits(self, image: tf.Tensor) -> Tensors:
        """Return each file's `logits`, padded with zeros, its number of `frames` and `error`."""
        classes = self._alphabet.classes

        def one(data: tf.Tensor) -> Tensors:
            header = files.inspect(data)
            logits = tf.cond(
                header.error == "",
                lambda: self._logits(images.prepare(images.decode(data, header), self._config)),
                lambda: tf.zeros((0, classes)),
            )
            return {"logits": logits, "frames": tf.shape(logits)[0], "error": header.error}

        ragged = tf.RaggedTensorSpec((None, classes), tf.float32, ragged_rank=0)
        types = {"logits": ragged, "frames": tf.int32, "error": tf.string}
        results = tf.map_fn(one, image, parallel_iterations=1, fn_output_signature=types)
        return results | {"logits": results["logits"].to_tensor()}

    def _read_crop(self, crop: tf.Tensor) -> Reading:
        lightness = images.lightness(crop)
        return _best(
            (lightness <= LIGHT_CROP, lightness > DOUBTFUL_CROP),
            lambda invert: self._read_positive(tf.cond(invert, lambda: 255 - crop, lambda: crop)),
            lambda reading: tf.where(reading.text == "", 0.0, reading.confidence),
        )

    def _read_positive(self, crop: tf.Tensor) -> Reading:
        if not self._config.columns:
            return self._read_along(crop)

        def read(turn: tf.Tensor) -> Reading:
            return self._read_along(tf.cond(turn, lambda: images.turn_column(crop), lambda: crop))

        forms = [crop, framing.without_padding(crop)] if self._looks else [crop]
        tallness = [height / width for height, width in map(tf.unstack, map(images.sides, forms))]
        ways = tf.reduce_min(tallness) < SURELY_COLUMN, tf.reduce_max(tallness) > MAYBE_COLUMN
        return _best(ways, read, lambda reading: reading.evidence)

    def _read_along(self, strip: tf.Tensor) -> Reading:
        if self._looks:
            view = framing.first_view(strip, self._config.height, self._looks)
        else:
            view = images.prepare(strip, self._config)
        return self._decoder(self._logits(view))

    def _logits(self, view: tf.Tensor) -> tf.Tensor:
        return self._network(view)["output"][0]


def _nothing() -> Reading:
    return Reading(tf.constant(""), tf.zeros(()), tf.zeros(()))


def _best(
    ways: tuple[tf.Tensor, tf.Tensor],
    read: Callable[[tf.Tensor], Reading],
    rank: Callable[[Reading], tf.Tensor],
) -> Reading:
    """Return the better of `read(False)` and `read(True)`. `ways` says which of them to try.

    It is a loop so that the graph holds the network once.
    """
    first, last = tf.cast(~ways[0], tf.int32), tf.cast(ways[1], tf.int32)

    def step(way: tf.Tensor, best: Reading) -> tuple[tf.Tensor, Reading]:
        reading = read(way == 1)
        wins = (way == first) | (rank(reading) > rank(best))
        return way + 1, Reading(
            *(tf.where(wins, *pair) for pair in zip(reading, best, strict=True))
        )

    return tf.while_loop(lambda way, _: way <= last, step, (first, _nothing()))[1]
