"""The shapes of the networks, as a bundle records them."""

from dataclasses import dataclass, field
from typing import Any

POSITIONS = 23  # the number of characters that the "char23" network can read


@dataclass(frozen=True)
class RecogniserConfig:
    """A recogniser network and the input that it expects.

    For a network of your own, only `alphabet`, `height`, `stride`, `columns` and `width` matter.

    >>> RecogniserConfig("0123456789", height=32, stride=4).architecture
    'residual'
    """

    alphabet: str  # class 0 is the CTC blank, and class i is alphabet[i - 1]
    height: int  # of the input, in pixels
    stride: int  # pixels of width per output frame
    widths: tuple[int, ...] = ()  # channels of each stage
    depths: tuple[int, ...] = ()  # residual blocks of each stage
    sequence_width: int = 128  # of the layers after the stages: separable, recurrent or dense
    sequence_depth: int = 3
    sequence_kernel: int = 1  # frames
    embedding: int = 128  # channels before the classifier
    columns: bool = False  # whether it also reads vertical lines, turned to the left
    architecture: str = "residual"  # a name in `models.registry.ARCHITECTURES`
    width: int | None = None  # pixels; if it is set, every crop is stretched to this width
    # The "custom" architecture keeps the Keras configuration of its layers here.
    layers: dict[str, Any] | None = field(default=None, repr=False, hash=False)


@dataclass(frozen=True)
class DetectorConfig:
    """A U-Net that marks the centre lines of words or lines."""

    widths: tuple[int, ...]  # channels at stride 2, 4, 8, ...
    depths: tuple[int, ...]  # residual blocks at each stride
