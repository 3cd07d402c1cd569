"""Ticks, crosses, circles and the lines that strike them out, as strokes of a pen.

A stroke is an array of complex points, in units of its box and with 0 at the box's centre.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.data_gen.rng import Range, Rng
from kerasocr.forms.template import Box
from kerasocr.preprocess import Grey

Strokes = list[np.ndarray]


@dataclass(frozen=True)
class MarkRanges:
    size: Range = (0.8, 1.35)  # of a tick or a cross
    shift: float = 0.25  # of its centre, at most
    turn: float = 0.3  # radians, at most
    circle_margin: Range = (0.1, 0.45)  # between a label and its circle, in heights of the label
    circle_turns: Range = (0.85, 1.15)
    strike_length: Range = (1.1, 1.6)  # to either side of the centre


def tick(random: Rng) -> Strokes:
    return [np.array([-0.4 - 0.05j, -0.1 + 0.35j, complex(0.55, -random.uniform(0.4, 0.75))])]


def cross(random: Rng) -> Strokes:
    return [
        np.array([-end, end]) * random.uniform(0.9, 1.1) for end in (0.45 + 0.45j, 0.45 - 0.45j)
    ]


def filling(random: Rng) -> Strokes:
    rows = np.linspace(-0.38, 0.38, random.randint(7, 12))
    return [0.38 * (-1) ** np.arange(len(rows)) + 1j * rows]


def draw_check(random: Rng, ink: Grey, box: Box, pen: float, ranges: MarkRanges) -> None:
    """Tick, cross or fill a check box."""
    shape = random.weighted({tick: 6, cross: 2, filling: 1})
    scale = random.uniform_in(ranges.size) * np.exp(1j * random.triangular_noise(ranges.turn))
    shift = complex(*(random.triangular_noise(ranges.shift) for _ in "xy"))
    strokes = shape(random)
    _draw(ink, strokes if shape is filling else [s * scale + shift for s in strokes], box, pen)


def draw_circle(random: Rng, ink: Grey, box: Box, pen: float, ranges: MarkRanges) -> None:
    unit = box[3]
    across, down = (0.5 + random.uniform_in(ranges.circle_margin) * unit / s for s in box[2:])
    along = np.linspace(0, 2 * np.pi * random.uniform_in(ranges.circle_turns), 40)
    angles, spiral = along + random.uniform(0, 7), 1 + random.triangular_noise(0.03) * (along - 3)
    shift = complex(*(random.triangular_noise(ranges.shift) * unit / side for side in box[2:]))
    _draw(ink, [spiral * (across * np.cos(angles) + 1j * down * np.sin(angles)) + shift], box, pen)


def draw_strike(random: Rng, ink: Grey, box: Box, pen: float, ranges: MarkRanges) -> None:
    """Cancel a mark with two level lines."""
    reach = 0.5 + (random.uniform_in(ranges.strike_length) - 0.5) * box[3] / box[2]
    end = complex(reach, random.triangular_noise(0.15))
    _draw(ink, [np.array([-end, end]) + offset for offset in (-0.15j, 0.15j)], box, pen)


def _draw(ink: Grey, strokes: Strokes, box: Box, pen: float) -> None:
    centre = np.add(box[:2], np.divide(box[2:], 2))
    points = [np.c_[stroke.real, stroke.imag] * box[2:] + centre for stroke in strokes]
    sixteenths = [(16 * stroke).astype(np.int32) for stroke in points]
    cv2.polylines(ink, sixteenths, False, 230, max(1, round(pen)), cv2.LINE_AA, shift=4)
