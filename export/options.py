"""What to export."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from kerasocr.bundle import Format
from kerasocr.errors import InputError

Precision = Literal["float32", "float16", "int8"]

_MIN_WIDTH, _WIDTH_GRAIN = 128, 32  # pixels; a tile needs context, and a detector halves it 5 times


@dataclass(frozen=True)
class Options:
    """The options of `kerasocr export`.

    >>> Options("tflite", "int8", width=256).detector
    True
    """

    format: Format
    precision: Precision = "float32"
    width: int | None = None  # pixels of the recogniser's input, and of a side of the detector's
    detector: bool = True  # whether to export it, if the bundle has one
    crops: Sequence[str | Path] = ()  # images or folders, to calibrate and check on
    scenes: Sequence[str | Path] = ()  # sheets or pages, likewise
    max_drift: float | None = None  # in place of `check.LIMITS`
    seed: int = 0

    def __post_init__(self) -> None:
        for value, known in ((self.format, Format), (self.precision, Precision)):
            if value not in get_args(known):
                raise InputError(f"{value!r} is none of {', '.join(get_args(known))}")
        if self.format != "tflite" and (self.precision != "float32" or self.width):
            raise InputError(f"{self.format} is float32, of any width; only tflite has a choice")
        if self.width is not None and (self.width < _MIN_WIDTH or self.width % _WIDTH_GRAIN):
            raise InputError(f"--width must be a multiple of {_WIDTH_GRAIN}, from {_MIN_WIDTH} up")
