"""The networks that a training run starts from, and those with which it reads.

`networks.load` is public, and is the same function as `models.load`.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import keras
import numpy as np
from rapidfuzz.distance import Levenshtein

from kerasocr.bundle import Bundle, network_name
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.workers import unseen_samples
from kerasocr.inference.backends import LiteNetwork
from kerasocr.inference.recogniser import Recogniser
from kerasocr.models.loading import float_recogniser, load
from kerasocr.models.weights import Weights, get_weights, named_variables
from kerasocr.text import Alphabet
from kerasocr.training.job import Job
from kerasocr.utils.native_logs import without_native_messages

_MOST_COMPARED = 2000  # crops that are read to find what new characters look like


def recogniser(bundle: Bundle) -> Recogniser:
    """Read with the converted network, or with the Keras one on a host without TensorFlow."""
    if keras.backend.backend() != "tensorflow" or network_name("recogniser") not in bundle:
        return float_recogniser(bundle)
    with without_native_messages():
        network = LiteNetwork(bundle.network("recogniser"))
    return Recogniser.of(bundle, network, ngram=bundle.ngram())


def starting_weights(job: Job, start: Bundle, alphabet: str, model: keras.Model) -> Weights:
    """Return the weights of `start` for `model`, whose alphabet may have new characters."""
    weights = get_weights(load(start, job.recipe.part))
    new = alphabet[len(start.recogniser.alphabet) :]
    if job.recipe.part == "detector" or not new:
        return weights
    generated = unseen_samples(job.generator, job.seed, _MOST_COMPARED if job.new_script[0] else 0)
    similar = confused_classes(recogniser(start), new, itertools.chain(job.data, generated))
    return extend_classifier(weights, model, similar)


def confused_classes(old: Recogniser, characters: str, crops: Iterable[Crop]) -> list[int | None]:
    """For each new character, find the class that the old recogniser most often reads instead."""
    read: dict[str, Counter[str]] = {character: Counter() for character in characters}
    telling = (crop for crop in crops if not read.keys().isdisjoint(crop.text))
    for crop in itertools.islice(telling, _MOST_COMPARED):
        reading = old.read_along(crop.strip).text
        for edit in Levenshtein.editops(crop.text, reading):
            if edit.tag == "replace" and crop.text[edit.src_pos] in read:
                read[crop.text[edit.src_pos]][reading[edit.dest_pos]] += 1
    alphabet = Alphabet(old.config.alphabet)
    return [alphabet.encode(max(c, key=c.__getitem__))[0] if c else None for c in read.values()]


def extend_classifier(
    weights: Weights, model: keras.Model, similar: Sequence[int | None]
) -> Weights:
    """Add a class for each entry of `similar` to the weights that are too small for `model`.

    A new class starts just behind the class that it is similar to, or else as an unlikely one.
    """

    def extended(array: np.ndarray) -> np.ndarray:
        is_bias = array.ndim == 1
        unlikely = np.median(array) if is_bias else array[..., 1:].mean(-1)
        new = [unlikely if like is None else array[..., like] - is_bias for like in similar]
        return np.concatenate([array, np.stack(new, axis=-1)], axis=-1)

    wanted = named_variables(model)
    return {
        name: array if array.shape == wanted[name].shape else extended(array)
        for name, array in weights.items()
    }
