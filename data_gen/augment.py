"""A generator of real, labelled crops, which are warped and degraded afresh each time."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import cv2
import numpy as np

from kerasocr.data_gen.degrade import ScanRanges, scan
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.data_gen.samples import Crop
from kerasocr.preprocess import Grey, resize, stretch_contrast

_ENLARGED = 1.5  # crops are kept this much above the network's height, so that warps lose nothing


@dataclass(frozen=True)
class AugmentationRanges:
    """The ranges from which a crop's changes are drawn. Lengths are in crop heights."""

    stretch: Range = (0.8, 1.2)
    slant: float = 0.35
    tilt: float = 0.1  # from the middle to an end
    margin: Range = (-0.05, 0.12)
    wobble: Range = (0, 0.03)
    coarse_chance: float = 0.6
    coarse: Range = (0.27, 1)  # of the resolution; the next sheet's lettering may be smaller
    scanner: ScanRanges = field(
        default_factory=lambda: ScanRanges(bilevel_chance=0, negative_chance=0)
    )


class RealCrops:
    """Draws from `crops`, for a network whose input is `height` pixels high.

    Crops with rare characters come more often, since the others are learnt sooner.
    """

    def __init__(
        self, crops: Sequence[Crop], height: int, style: AugmentationRanges | None = None
    ) -> None:
        self._style, self._height = style or AugmentationRanges(), round(_ENLARGED * height)
        self._inks = [(self._ink_of(crop.strip), crop.text) for crop in crops]
        counts = Counter(character for crop in crops for character in crop.text or [""])
        odds = (fmean(counts[c] ** -0.5 for c in crop.text or [""]) for crop in crops)
        self._odds = list(itertools.accumulate(odds))

    def __call__(self, rng: np.random.Generator) -> Crop:
        random, style = Rng(rng), self._style
        ink, text = random.choice_cumulative(self._inks, self._odds)
        scale = random.log_uniform(style.coarse) if random.chance(style.coarse_chance) else 1
        return Crop(scan(random, self._warp(random, ink), scale, style.scanner), text)

    def _ink_of(self, strip: Grey) -> Grey:
        width = max(2, round(strip.shape[1] * self._height / strip.shape[0]))
        return stretch_contrast(resize(strip, width, self._height))

    def _warp(self, random: Rng, ink: Grey) -> Grey:
        style, (height, width) = self._style, ink.shape
        slant, tilt = random.triangular_noise(style.slant), random.triangular_noise(style.tilt)
        left, right, top, bottom = (height * random.uniform_in(style.margin) for _ in range(4))
        room = height * abs(slant) / 3, height * abs(tilt) / 2
        size = round((width + left + right + 2 * room[0]) * random.log_uniform(style.stretch))
        size = max(4, size), round(height + top + bottom + 2 * room[1])
        x = np.linspace(-left - room[0], width + right + room[0], size[0], dtype=np.float32)
        y = np.linspace(-top - room[1], height + bottom + room[1], size[1], dtype=np.float32)[
            :, None
        ]
        mesh = cv2.merge([x + slant * (y - height / 2), y + tilt * height * (2 * x / width - 1)])
        coarse = random.normals(4, 2 + 3 * width // height, 2)
        mesh += height * random.uniform_in(style.wobble) * cv2.resize(coarse, size)
        return cv2.remap(ink, mesh, None, cv2.INTER_LINEAR, borderValue=float(np.median(ink[::4])))
