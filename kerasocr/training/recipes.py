"""What each recipe trains, and on what."""

import math
import string
from dataclasses import dataclass, field, replace
from typing import Literal

from kerasocr.bundle import Part
from kerasocr.config import DetectorConfig, RecogniserConfig
from kerasocr.data_gen.handwriting import alphabet as japanese
from kerasocr.data_gen.maps import text
from kerasocr.data_gen.maps.words import LEGIBLE, WordStyle
from kerasocr.decoding import DecoderSettings


@dataclass(frozen=True)
class ModelSpec:
    """The networks and the decoder of a model. What a run does not train comes from `preset`."""

    preset: str
    unit: Literal["word", "line"]
    recogniser: RecogniserConfig
    decoder: DecoderSettings
    detector: DetectorConfig = field(
        default=DetectorConfig(widths=(8, 24, 64, 96, 128), depths=(0, 1, 2, 2, 3))
    )
    narrow_sequence: bool = True  # whether `--width` also applies to `sequence_width`


MAPS = ModelSpec(
    "maps",
    "word",
    RecogniserConfig(
        text.ALPHABET,
        height=32,
        stride=4,
        widths=(16, 48, 96),
        depths=(0, 1, 3),
        sequence_width=192,
        sequence_depth=5,
        sequence_kernel=7,
        embedding=96,
    ),
    DecoderSettings(beam_width=8, beam_margin=8, candidate_margin=7, certainty=0.98),
)
HANDWRITING = ModelSpec(
    "handwriting",
    "line",
    RecogniserConfig(
        japanese.ALPHABET,
        height=48,
        stride=8,
        widths=(16, 48, 128),
        depths=(0, 1, 5),
        sequence_width=320,
        sequence_depth=4,
        sequence_kernel=5,
        embedding=128,
        columns=True,
    ),
    DecoderSettings(lm_weight=0.6, length_bonus=2.7, lm_give_up=-6.5, end_weight=0),
)

# The papers' networks, at full size.
CHAR23 = ModelSpec(
    "maps",
    "word",
    RecogniserConfig(
        string.ascii_lowercase + string.digits,
        height=32,
        width=100,
        stride=2,
        widths=(64, 128, 256, 512, 512),
        sequence_width=4096,
        sequence_depth=2,
        architecture="char23",
    ),
    DecoderSettings(),
)
DCRN = replace(
    HANDWRITING,
    recogniser=RecogniserConfig(
        japanese.COMMON, height=64, stride=16, widths=(32, 64, 128, 256), architecture="dcrn"
    ),
    decoder=DecoderSettings(lm_weight=0.8, length_bonus=3.2, end_weight=0),
    narrow_sequence=False,  # the BLSTM keeps its 128 units
)
_WINDOWED = replace(DCRN.recogniser, height=96, stride=32, widths=(32, 32, 64, 64), embedding=400)
DCRN_OS = replace(DCRN, recogniser=replace(_WINDOWED, architecture="dcrn-os"))
DCRN_OFS = replace(DCRN, recogniser=replace(_WINDOWED, architecture="dcrn-ofs"))


@dataclass(frozen=True)
class Recipe:
    """One network of a model, with the batch size and the learning rate that suit it."""

    family: ModelSpec
    part: Part
    width: int  # pixels of a row of crops, or of a side of a scene
    gpu_batch: int  # rows or scenes; a CPU takes an eighth
    learning_rate: float = 4e-3
    fine_tuning_rate: float | None = None  # with --from, if a paper fixes it
    fine_tuning_batch: int | None = None
    styled_share: float = 0  # of the generated samples; docs/papers.md compares shares
    max_length: int = 12  # characters in a generated line
    word_style: WordStyle | None = None  # of generated map words, if it is not the default

    def narrowed(self, factor: float) -> "Recipe":
        """Multiply the channels of the recogniser's convolutions and dense layers by `factor`."""

        def scale(channels: int) -> int:
            return 8 * math.ceil(channels * factor / 8)

        config = self.family.recogniser
        config = replace(config, widths=tuple(map(scale, config.widths)))
        if self.family.narrow_sequence:
            config = replace(config, sequence_width=scale(config.sequence_width))
        return replace(self, family=replace(self.family, recogniser=config))


RECIPES = {
    "maps": Recipe(MAPS, "recogniser", width=320, gpu_batch=192, styled_share=0.25),
    "handwriting": Recipe(HANDWRITING, "recogniser", width=512, gpu_batch=128),
    "map-detector": Recipe(MAPS, "detector", width=384, gpu_batch=24),
    "page-detector": Recipe(HANDWRITING, "detector", width=384, gpu_batch=16),
    "char23": Recipe(
        CHAR23,
        "recogniser",
        100,
        gpu_batch=1024,
        fine_tuning_rate=5e-5,
        fine_tuning_batch=450,
        word_style=LEGIBLE,
    ),
    "dcrn": Recipe(DCRN, "recogniser", width=448, gpu_batch=128, max_length=8),
    "dcrn-os": Recipe(DCRN_OS, "recogniser", width=672, gpu_batch=128, max_length=8),
    "dcrn-ofs": Recipe(DCRN_OFS, "recogniser", width=672, gpu_batch=128, max_length=8),
}
DETECTORS = {"word": RECIPES["map-detector"], "line": RECIPES["page-detector"]}
