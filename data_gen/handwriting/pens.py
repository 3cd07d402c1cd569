"""Pens, from pencil to marker, and the ink that they leave."""

from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.data_gen.degrade import levels, shade, smooth_field
from kerasocr.data_gen.handwriting.strokes import Points
from kerasocr.data_gen.handwriting.styles import LineStyle
from kerasocr.data_gen.rng import Floats, Rng
from kerasocr.preprocess import Grey


@dataclass(frozen=True)
class Pen:
    width: float  # ems
    flatness: float  # the nib's height over its width
    pressure: float
    hardness: float  # 1 shows pressure as tone, as a pencil does; more shows it as width
    grain: float

    @classmethod
    def choose(cls, random: Rng, style: LineStyle) -> "Pen":
        marker, pencil = random.chance(style.marker_chance), random.chance(style.pencil_chance)
        return cls(
            width=random.log_uniform(style.marker_width if marker else style.pen_width),
            flatness=random.log_uniform((0.5, 1.4)) if marker else 1,
            pressure=random.uniform_in(style.pressure),
            hardness=random.uniform(1, 1.3) if pencil else random.log_uniform((1.05, 2.6)),
            grain=random.uniform(10, 55) if pencil else 0,
        )


def draw(
    random: Rng, points: Points, down: Floats, pen: Pen, em: float, shape: tuple[int, int]
) -> Grey:
    """Ink a path whose points are in pixels, with `em` pixels to an em.

    Dots at double size, widened to the nib, are several times faster than thick polylines.
    """
    height, width = 2 * shape[0], 2 * shape[1]
    count = int(em / 4) + 2  # dots between two points, close enough to leave no gap
    inked = down[1:].nonzero()[0]
    force = smooth_field(random, (1, len(points)), 5, 215, 215 * pen.pressure)[0]
    tones = (force[inked] * down[1:][inked]).astype(np.uint8).repeat(count)
    starts = 2 * points[inked] + (1 + 1j)  # on a canvas with a frame, which catches dots outside
    strides = (points[inked + 1] - points[inked]) * (2 / (count - 1))
    dots = starts[:, None] + strides[:, None] * np.arange(count, dtype=np.float32)
    x, y = np.maximum(dots.view(np.float32).astype(np.intp), 0).reshape(-1, 2).T
    framed = np.zeros((height + 2, width + 2), np.uint8)
    framed.ravel()[np.minimum(y, height + 1) * (width + 2) + np.minimum(x, width + 1)] = tones
    ink = framed[1:-1, 1:-1]

    across = 2 * em * pen.width
    heavy = _widen(levels(ink, 2.6, -300), across, pen.flatness)  # only pressure fills the nib
    ink = cv2.max(_widen(ink, 0.55 * across, pen.flatness), heavy)
    ink = cv2.resize(cv2.blur(ink, (3, 3)), shape[::-1])
    ink = levels(ink, 1.15 * pen.hardness, -35 * (pen.hardness - 1))
    return (
        shade(ink, smooth_field(random, shape, random.uniform(1.2, 3), 215, pen.grain))
        if pen.grain
        else ink
    )


def _widen(ink: Grey, across: float, flatness: float) -> Grey:
    nib = max(2, round(across)), max(2, round(across * flatness))
    return cv2.dilate(
        ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE if min(nib) > 3 else cv2.MORPH_RECT, nib)
    )
