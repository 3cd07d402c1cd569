"""Generated text and background as two layers, ready to be styled. Worker processes make them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kerasocr.data_gen.batches import Batches
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.rng import Rng

_ZOOM = 1.4  # from the terrain's scale to that of a word in a recogniser's input


class Layers(NamedTuple):
    images: np.ndarray  # texts, followed by as many backgrounds
    crops: np.ndarray  # for each pair, a random number that picks a style crop
    noise: np.ndarray  # like `images`; texture is drawn from it

    @classmethod
    def under(cls, texts: np.ndarray, words: MapWords, rng: np.random.Generator) -> "Layers":
        """Lay a random crop of `words`' terrain under each text."""
        random = Rng(rng)
        grounds = [255 - words.ground(random, texts.shape[1:3], _ZOOM) for _ in texts]
        images = np.concatenate([texts, np.stack(grounds)[..., None]])
        crops = rng.integers(1 << 30, size=len(texts), dtype=np.int32)
        return cls(images, crops, rng.integers(256, size=images.shape, dtype=np.uint8))


@dataclass(frozen=True)
class LayeredBatches:
    """Adds `Layers` to style for the first `count` images of a batch, which have no terrain."""

    batches: Batches
    count: int
    words: MapWords
    prepared: bool = True  # whether the images are a recogniser's input, not scenes

    def __call__(self, rng: np.random.Generator) -> tuple[tuple[np.ndarray, Layers], np.ndarray]:
        images, targets = self.batches(rng)
        texts = 255 - images[: self.count] if self.prepared else images[: self.count]
        return (images, Layers.under(texts, self.words, rng)), targets
