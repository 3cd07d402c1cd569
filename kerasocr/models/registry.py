"""The recogniser architectures, and what training, reading and exporting must know of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import keras

from kerasocr.config import POSITIONS, RecogniserConfig
from kerasocr.errors import InputError
from kerasocr.models.char23 import build_char23
from kerasocr.models.custom import build_custom
from kerasocr.models.dcrn import build_character_cnn, build_dcrn, build_windowed_dcrn
from kerasocr.models.losses import ctc_loss, position_loss
from kerasocr.models.recogniser import build_residual

Builder = Callable[[RecogniserConfig], keras.Model]

CUSTOM = "custom"  # the architecture of a user's own network


@dataclass(frozen=True)
class Architecture:
    """One kind of recogniser. A bundle's config names it by its key in `ARCHITECTURES`."""

    build: Builder
    loss: Callable = ctc_loss
    # Builds the same network with the same weights, but unaffected by columns of zeros.
    build_masked: Builder | None = None
    packed: bool = True  # whether a training row may hold several crops
    # If this is set, the network has one softmax per position, and its alphabet cannot grow.
    # Its labels lose their case, accents and punctuation.
    positions: int | None = None
    int8: bool = True  # whether a bundle reads with it in int8, which not every network survives
    character_cnn: Builder | None = None  # a part that first learns isolated characters


ARCHITECTURES = {
    "residual": Architecture(
        build_residual, build_masked=partial(build_residual, mask_padding=True)
    ),
    "char23": Architecture(build_char23, position_loss, positions=POSITIONS),
    "dcrn": Architecture(build_dcrn),
    "dcrn-os": Architecture(
        partial(build_windowed_dcrn, dense=True), character_cnn=build_character_cnn
    ),
    "dcrn-ofs": Architecture(
        partial(build_windowed_dcrn, dense=False), character_cnn=build_character_cnn
    ),
    CUSTOM: Architecture(build_custom, packed=False, int8=False),
}


def architecture_of(config: RecogniserConfig) -> Architecture:
    if config.architecture not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise InputError(f"the architecture {config.architecture!r} is none of {known}")
    return ARCHITECTURES[config.architecture]


def build_recogniser(config: RecogniserConfig, mask_padding: bool = True) -> keras.Model:
    """Build a recogniser with random weights.

    It maps prepared crops (batch, height, width, 1), from 0 to 255, to CTC logits
    (batch, frames, classes). With `mask_padding`, an architecture that can do so ignores columns
    of zeros, so that each crop in a padded or packed row gives exactly what it gives alone.
    """
    architecture = architecture_of(config)
    masked = architecture.build_masked if mask_padding else None
    return (masked or architecture.build)(config)
