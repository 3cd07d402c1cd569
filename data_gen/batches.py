"""Batches of one fixed shape, so that a training step is compiled once."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kerasocr.config import POSITIONS, RecogniserConfig
from kerasocr.data_gen.samples import CropGenerator, SceneGenerator
from kerasocr.data_gen.targets import draw_targets
from kerasocr.errors import InputError
from kerasocr.preprocess import GAP, WIDTH_STEP, Grey, prepare
from kerasocr.text import BLANK, Alphabet, fold

Batch = tuple[np.ndarray, np.ndarray]
Batches = Callable[[np.random.Generator], Batch]

_TRIES = 1000  # for one usable crop
_NONE_FITS = "no generated text is in the alphabet and short enough for its image"
_MISSES = 6  # crops that fit no row before a batch counts as full


def frames_needed(text: str) -> int:
    """CTC needs a frame for each character, and a blank between repeats."""
    return len(text) + sum(a == b for a, b in itertools.pairwise(text))


@dataclass(frozen=True)
class CropBatches:
    """Makes images (rows, height, width, 1) and their labels (rows, length), padded with blanks.

    The crops come from `generator`, and are prepared as `config` says. With `packed`, several
    crops share a row, so that almost no work is spent on padding. The presets' network cannot see
    across the gaps between them. Without `packed`, each row holds one crop.

    >>> from kerasocr.data_gen.maps.words import MapWords
    >>> from kerasocr.training.recipes import MAPS
    >>> images, labels = CropBatches(MapWords(), MAPS.recogniser, rows=2)(np.random.default_rng(0))
    >>> images.shape, labels.shape
    ((2, 32, 384, 1), (2, 48))
    """

    generator: CropGenerator
    config: RecogniserConfig
    rows: int = 32
    width: int = 384
    packed: bool = True
    length: int | None = None  # of the labels; by default half the frames

    def __call__(self, rng: np.random.Generator) -> Batch:
        config, alphabet = self.config, Alphabet(self.config.alphabet)
        gap = WIDTH_STEP * math.ceil(config.sequence_kernel // 2 * config.stride / WIDTH_STEP)
        images = np.full((self.rows, config.height, self.width, 1), GAP, np.uint8)
        length = self.length or self.width // config.stride // 2
        labels = np.full((self.rows, length), BLANK, np.int32)
        columns, characters = np.zeros((2, self.rows), int)  # how many are in use in each row
        misses = 0
        while misses < _MISSES and columns.min() < self.width:
            image, text = self._sample(rng, alphabet, labels.shape[1])
            width = image.shape[1]
            fits = (columns <= self.width - width) & (characters <= labels.shape[1] - len(text))
            if not fits[row := fits.argmax()]:
                misses += 1
                continue
            images[row, :, columns[row] : columns[row] + width, 0] = image
            labels[row, characters[row] : characters[row] + len(text)] = alphabet.encode(text)
            columns[row] += width + gap if self.packed else self.width
            characters[row] += len(text)
        return images, labels

    def _sample(
        self, rng: np.random.Generator, alphabet: Alphabet, max_length: int
    ) -> tuple[Grey, str]:
        """Draw a prepared crop that has enough frames for its text."""
        for _ in range(_TRIES):
            crop = self.generator(rng)
            image = prepare(crop.strip, self.config, self.width)
            fits = frames_needed(crop.text) <= image.shape[1] // self.config.stride
            if fits and len(crop.text) <= max_length and all(c in alphabet for c in crop.text):
                return image, crop.text
        raise InputError(_NONE_FITS)


@dataclass(frozen=True)
class PositionBatches:
    """Makes images of one size and labels (count, positions), for a softmax at each position.

    With `folded`, labels lose their case, accents and punctuation, as in the map paper.
    """

    generator: CropGenerator
    config: RecogniserConfig  # with a `width`
    count: int = 128
    positions: int = POSITIONS
    folded: bool = True

    def __call__(self, rng: np.random.Generator) -> Batch:
        alphabet = Alphabet(self.config.alphabet)
        images, texts = zip(*(self._sample(rng, alphabet) for _ in range(self.count)), strict=True)
        labels = np.full((self.count, self.positions), BLANK, np.int32)
        for row, text in zip(labels, texts, strict=True):
            row[: len(text)] = alphabet.encode(text)
        return np.stack(images)[..., None], labels

    def _sample(self, rng: np.random.Generator, alphabet: Alphabet) -> tuple[Grey, str]:
        for _ in range(_TRIES):
            crop = self.generator(rng)
            text = fold(crop.text, "word") if self.folded else crop.text
            if len(text) <= self.positions and all(character in alphabet for character in text):
                return prepare(crop.strip, self.config), text
        raise InputError(_NONE_FITS)


@dataclass(frozen=True)
class Joined:
    """Concatenates one batch from each of several sources."""

    sources: Sequence[Batches]

    def __call__(self, rng: np.random.Generator) -> Batch:
        images, targets = zip(*(source(rng) for source in self.sources), strict=True)
        return np.concatenate(images), np.concatenate(targets)


def echoed(batches: Iterable[Batch], times: float, memory: int = 300) -> Iterator[Batch]:
    """Use each batch `times` times on average, some steps apart, if a GPU outruns its data."""
    rng, owed = np.random.default_rng(0), 0.0
    recent: deque[Batch] = deque(maxlen=memory if times > 1 else 0)
    for batch in batches:
        yield batch
        recent.append(batch)
        owed += times - 1
        while owed >= 1:
            owed -= 1
            yield recent[rng.integers(len(recent))]


@dataclass(frozen=True)
class SceneBatches:
    """Makes scenes (count, height, width, 1) and targets (count, height / 2, width / 2, 4)."""

    generator: SceneGenerator
    count: int = 4

    def __call__(self, rng: np.random.Generator) -> Batch:
        scenes = [self.generator(rng) for _ in range(self.count)]
        images = np.stack([scene.image for scene in scenes])[..., None]
        return images, np.stack([draw_targets(scene) for scene in scenes])
