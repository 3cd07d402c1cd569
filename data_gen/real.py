"""A generator of real, labelled crops, each time cut and scanned a little differently."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.data_gen.dice import Dice, Range
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.scanning import blur
from kerasocr.preprocess import Grey, resize, stretch_contrast

_ENLARGED = 1.5  # crops are kept this much above the network's height, so that warps lose nothing


@dataclass(frozen=True)
class Variation:
    """Lengths are in crop heights."""

    stretch: Range = (0.8, 1.2)
    slant: float = 0.25
    tilt: float = 0.1  # from the middle to an end
    margin: Range = (-0.05, 0.12)
    wobble: Range = (0, 0.03)
    gamma: Range = (0.6, 1.7)  # of the ink; it thickens or thins the strokes
    blur_chance: float = 0.25
    blur: Range = (0.008, 0.025)
    noise: Range = (0.5, 12)  # grey levels


class RealCrops:
    """Draws from `crops`, for a network whose input is `height` pixels high."""

    def __init__(self, crops: Sequence[Crop], height: int, style: Variation | None = None) -> None:
        self._style, self._height = style or Variation(), round(_ENLARGED * height)
        self._inks = [(self._ink_of(crop.strip), crop.text) for crop in crops]

    def __call__(self, rng: np.random.Generator) -> Crop:
        dice, style = Dice(rng), self._style
        ink, text = dice.choice(self._inks)
        curve = 255 - 255 * np.linspace(0, 1, 256) ** dice.log_span(style.gamma)
        image = cv2.LUT(self._warp(dice, ink), curve.astype(np.uint8))
        if dice.chance(style.blur_chance):
            image = blur(image, *[self._height * dice.span(style.blur)] * 2)
        grain = dice.log_span(style.noise)
        return Crop(
            cv2.addWeighted(image, 0.8, dice.normals(*image.shape), grain, 25, dtype=cv2.CV_8U),
            text,
        )

    def _ink_of(self, strip: Grey) -> Grey:
        width = max(2, round(strip.shape[1] * self._height / strip.shape[0]))
        return stretch_contrast(resize(strip, width, self._height))

    def _warp(self, dice: Dice, ink: Grey) -> Grey:
        style, (height, width) = self._style, ink.shape
        slant, tilt = dice.around(style.slant), dice.around(style.tilt)
        left, right, top, bottom = (height * dice.span(style.margin) for _ in range(4))
        room = height * abs(slant) / 3, height * abs(tilt) / 2
        size = round((width + left + right + 2 * room[0]) * dice.log_span(style.stretch))
        size = max(4, size), round(height + top + bottom + 2 * room[1])
        x = np.linspace(-left - room[0], width + right + room[0], size[0], dtype=np.float32)
        y = np.linspace(-top - room[1], height + bottom + room[1], size[1], dtype=np.float32)[
            :, None
        ]
        mesh = cv2.merge([x + slant * (y - height / 2), y + tilt * height * (2 * x / width - 1)])
        coarse = dice.normals(4, 2 + 3 * width // height, 2)
        mesh += height * dice.span(style.wobble) * cv2.resize(coarse, size)
        return cv2.remap(ink, mesh, None, cv2.INTER_LINEAR, borderValue=float(np.median(ink[::4])))
