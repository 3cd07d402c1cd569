"""Preparing a user's labels for training, and extending the alphabet and the n-gram with them."""

import itertools
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from kerasocr.config import RecogniserConfig
from kerasocr.data_gen.batches import frames_needed
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.errors import InputError, listing
from kerasocr.inference.recogniser import MAYBE_COLUMN
from kerasocr.labels import Example
from kerasocr.lm import common_text, interpolate, kneser_ney
from kerasocr.models.registry import architecture_of
from kerasocr.preprocess import input_width
from kerasocr.text import fold
from kerasocr.training.job import Job

MIN_LABELS = 5
MAX_TRAIN_ASPECT = 100  # of a crop; the memory of a step grows with the longest one

# A fifth is held out. Of few labels it is up to a third, or no gain could be told from chance.
_HELD_OUT_SHARES, _ENOUGH_HELD_OUT, _MOST_HELD_OUT = (1 / 5, 1 / 3), 100, 1000
_ORDER, _MAX_BYTES = 5, 4_000_000  # of the n-gram of the user's text
_LABELS_WEIGHT = 0.3


@dataclass(frozen=True)
class RealCrop(Crop):
    """A labelled crop. Those with the same `source` come from one sheet or page."""

    source: str = ""


def crops_of(examples: Sequence[Example], config: RecogniserConfig) -> list[Crop]:
    """Return the examples as crops, or raise an error that lists those the network cannot learn."""
    crops: list[Crop] = []
    faults = []
    for example in examples:
        height, width = example.image.shape
        vertical = config.columns and len(example.text) > 1 and height > MAYBE_COLUMN * width
        crops.append(RealCrop(example.image, example.text, vertical, example.source))
        if fault := _fault(crops[-1], config):
            faults.append(f"{example.name}: {fault}")
    if faults:
        raise InputError(listing("cannot train on these labels:", faults))
    return crops


def _fault(crop: Crop, config: RecogniserConfig) -> str | None:
    if positions := architecture_of(config).positions:
        text, name = fold(crop.text, "word"), config.architecture
        if len(text) > positions:
            return f"{crop.text!r} is longer than the {positions} characters that {name} reads"
        unknown = set(text) - set(config.alphabet)
        return f"{name} reads only a to z and digits, not {min(unknown)!r}" if unknown else None
    width = config.width or input_width(crop.strip.shape, config.height)
    if frames_needed(crop.text) > width // config.stride:
        return f"{len(crop.text)} characters are too many for an image of this shape"
    if width > MAX_TRAIN_ASPECT * config.height:
        return f"the image is over {MAX_TRAIN_ASPECT} times as long as it is high; split it"
    return None


def hold_out(crops: Sequence[Crop], seed: int) -> tuple[list[Crop], list[Crop]]:
    """Split the crops into those to train on and those to judge the result by."""
    sources = [crop.source if isinstance(crop, RealCrop) else "" for crop in crops]
    held = choose_held_out(sources, seed)
    return list(itertools.compress(crops, ~held)), list(itertools.compress(crops, held))


def choose_held_out(sources: Sequence[Hashable], seed: int) -> np.ndarray:
    """Given the sheet or page of each label, return a mask of the labels to hold out.

    Whole sheets are held out, since labels from one sheet are so alike that they would flatter
    the result. Random labels are taken only if no choice of sheets comes near the wanted number.
    """
    total, rng = len(sources), np.random.default_rng(seed)
    if total < MIN_LABELS:
        raise InputError(f"needs {MIN_LABELS} labels, to hold some out, or else --validation")
    least, most = (share * total for share in _HELD_OUT_SHARES)
    wanted = round(min(max(least, min(most, _ENOUGH_HELD_OUT)), _MOST_HELD_OUT))
    sizes = list(Counter(sources).items())
    shuffled = [sizes[i] for i in rng.permutation(len(sizes))]
    for limit in (1.25 * wanted, total / 2):
        chosen, count = set(), 0
        for source, size in shuffled:
            if count < wanted and count + size <= limit:
                chosen.add(source)
                count += size
        if count >= 0.7 * wanted:
            return np.array([source in chosen for source in sources])
    return rng.permutation(total) < wanted


def extend_alphabet(alphabet: str, job: Job) -> str:
    """Put the job's new characters at the end, so that each old one keeps its class."""
    characters = set(itertools.chain(*(crop.text for crop in job.data), *job.new_script[0]))
    return alphabet + "".join(sorted(characters - set(alphabet)))


def adapt_ngram(ngram: NGram, job: Job) -> NGram:
    """Mix in the words of a new script, at their share of the training, and then the labels."""
    words, share = job.new_script
    if any(words):
        ngram = interpolate.mix(ngram, kneser_ney.train(words, _ORDER, _MAX_BYTES), share)
    labels = [crop.text for crop in job.data]
    own: NGram | None
    if job.public_labels and any(labels):
        own = kneser_ney.train(labels, _ORDER, _MAX_BYTES)
    else:
        own = common_text.train(labels, _ORDER, ngram)
    return interpolate.mix(ngram, own, _LABELS_WEIGHT) if own else ngram
