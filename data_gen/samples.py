"""What generators return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kerasocr.geometry.bands import Band
from kerasocr.preprocess import Grey, turn_column


@dataclass(frozen=True)
class Crop:
    """One word or line. Blank paper has an empty text."""

    image: Grey
    text: str
    vertical: bool = False

    @property
    def strip(self) -> Grey:
        """The image with its text running from left to right."""
        return turn_column(self.image) if self.vertical else self.image


@dataclass(frozen=True)
class TextInstance:
    """A word or line in a scene. On a map, its band is as high as its capitals."""

    text: str
    band: Band


@dataclass(frozen=True)
class Scene:
    """A map sheet or a page, with its labels or lines in reading order."""

    image: Grey
    groups: list[list[TextInstance]]
    doubtful: Sequence[Band] = ()  # where it is not known whether there is text


CropGenerator = Callable[[np.random.Generator], Crop]
SceneGenerator = Callable[[np.random.Generator], Scene]
