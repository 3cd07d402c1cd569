"""Generated text and background as two layers, ready to be styled. Worker processes make them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kerasocr.data_gen.batches import Batches
from kerasocr.data_gen.dice import Dice
from kerasocr.data_gen.maps.words import MapWords

_ZOOM = 1.4  # from the terrain's scale to that of a word in a recogniser's input


class Layers(NamedTuple):
    images: np.ndarray  # texts, followed by as many backgrounds
    crops: np.ndarray  # for each pair, a random number that picks a style crop
    noise: np.ndarray  # like `images`; texture is drawn from it

    @classmethod
    def under(cls, texts: np.ndarray, words: MapWords, rng: np.random.Generator) -> "Layers":
        """Lay a random crop of `words`' terrain under each text."""
        dice = Dice(rng)
        grounds = [255 - words.ground(dice, texts.shape[1:3], _ZOOM) for _ in texts]
        images = np.concatenate([texts, np.stack(grounds)[..., None]])
        crops = rng.integers(1 << 30, size=len(texts), dtype=np.int32)
        return cls(images, crops, rng.integers(256, size=images.shape, dtype=np.uint8))


@dataclass(frozen=True)
class LayeredBatches:
    """Text without terrain, also as `Layers` for a `Stage` to paint, then an ordinary batch."""

    bare: Batches
    ordinary: Batches | None
    words: MapWords
    prepared: bool = True  # whether the images are a recogniser's input, not scenes

    def __call__(self, rng: np.random.Generator) -> tuple[tuple[np.ndarray, Layers], np.ndarray]:
        images, targets = self.bare(rng)
        layers = Layers.under(255 - images if self.prepared else images, self.words, rng)
        if self.ordinary:
            images, targets = map(
                np.concatenate, zip((images, targets), self.ordinary(rng), strict=True)
            )
        return (images, layers), targets
