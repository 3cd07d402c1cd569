"""Fitting a bundle to a user's own labels: which to train on, the alphabet, and the n-gram."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from kerasocr.config import POSITIONS, RecogniserConfig
from kerasocr.data_gen.batches import frames_needed
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.errors import InputError, listing
from kerasocr.inference.recogniser import MAYBE_COLUMN, Recogniser
from kerasocr.labels import Example
from kerasocr.lm import common_text, interpolate, kneser_ney
from kerasocr.preprocess import input_width
from kerasocr.text import Alphabet, fold
from kerasocr.training.job import Job

MIN_LABELS = 5
MAX_ASPECT = 100  # of a crop to train on; a step's memory grows with the longest
_HELD_OUT, _MOST_HELD_OUT = 0.2, 1000
_MOST_COMPARED = 2000
_ORDER, _MAX_BYTES = 5, 4_000_000  # of the n-gram of the user's text
_LABELS_WEIGHT = 0.3


def crops_of(examples: Sequence[Example], config: RecogniserConfig) -> list[Crop]:
    """The examples as the network takes them, or an error that lists those it cannot learn."""
    crops, faults = [], []
    for example in examples:
        height, width = example.image.shape
        vertical = config.columns and len(example.text) > 1 and height > MAYBE_COLUMN * width
        crops.append(Crop(example.image, example.text, vertical))
        if fault := _fault(crops[-1], config):
            faults.append(f"{example.name}: {fault}")
    if faults:
        raise InputError(listing("cannot train on these labels:", faults))
    return crops


def _fault(crop: Crop, config: RecogniserConfig) -> str | None:
    if config.architecture == "char23":
        text = fold(crop.text, "word")
        if len(text) > POSITIONS:
            return f"{crop.text!r} is longer than the {POSITIONS} characters that char23 reads"
        unknown = set(text) - set(config.alphabet)
        return f"char23 reads only a to z and digits, not {min(unknown)!r}" if unknown else None
    width = input_width(crop.strip.shape, config.height)
    if frames_needed(crop.text) > width // config.stride:
        return f"{len(crop.text)} characters are too many for an image of this shape"
    if width > MAX_ASPECT * config.height:
        return f"the image is over {MAX_ASPECT} times as long as it is high; split it"
    return None


def hold_out(crops: Sequence[Crop], seed: int) -> tuple[list[Crop], list[Crop]]:
    """Those to train on, and those to judge the result by."""
    if len(crops) < MIN_LABELS:
        raise InputError(f"needs {MIN_LABELS} labels, to hold some out, or else --validation")
    count = min(round(_HELD_OUT * len(crops)), _MOST_HELD_OUT)
    shuffled = [crops[i] for i in np.random.default_rng(seed).permutation(len(crops))]
    return shuffled[count:], shuffled[:count]


def grown(alphabet: str, job: Job) -> str:
    """New characters go at the end, so that each old one keeps its class."""
    characters = set(itertools.chain(*(crop.text for crop in job.data), *job.new_script[0]))
    return alphabet + "".join(sorted(characters - set(alphabet)))


def likenesses(old: Recogniser, characters: str, crops: Iterable[Crop]) -> list[int | None]:
    """For each new character, the class that the old recogniser most often reads in its place."""
    read: dict[str, Counter[str]] = {character: Counter() for character in characters}
    telling = (crop for crop in crops if not read.keys().isdisjoint(crop.text))
    for crop in itertools.islice(telling, _MOST_COMPARED):
        reading = old.read_along(crop.strip).text
        for edit in Levenshtein.editops(crop.text, reading):
            if edit.tag == "replace" and crop.text[edit.src_pos] in read:
                read[crop.text[edit.src_pos]][reading[edit.dest_pos]] += 1
    alphabet = Alphabet(old.config.alphabet)
    return [alphabet.encode(max(c, key=c.__getitem__))[0] if c else None for c in read.values()]


def adapted(ngram: NGram, job: Job) -> NGram:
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
