"""The shapes of the networks, as a bundle records them."""

from dataclasses import dataclass
from typing import Literal

Architecture = Literal["residual", "char23", "dcrn", "dcrn-os", "dcrn-ofs"]

POSITIONS = 23  # characters that "char23" can read


@dataclass(frozen=True)
class RecogniserConfig:
    """A recogniser and the input that it expects."""

    alphabet: str
    height: int  # pixels
    stride: int  # pixels of width for each output frame; a power of two
    widths: tuple[int, ...]  # channels of each stage
    depths: tuple[int, ...] = ()  # residual blocks of each stage
    sequence_width: int = 128  # of the layers after the stages: separable, recurrent or dense
    sequence_depth: int = 3
    sequence_kernel: int = 1  # frames
    embedding: int = 128  # channels before the classifier
    columns: bool = False  # whether it also reads vertical lines, turned to the left
    architecture: Architecture = "residual"
    width: int | None = None  # pixels; if set, every crop is stretched to it


@dataclass(frozen=True)
class DetectorConfig:
    """A U-Net that marks the centre lines of words or lines."""

    widths: tuple[int, ...]  # channels at stride 2, 4, 8, ...
    depths: tuple[int, ...]  # residual blocks at each stride
