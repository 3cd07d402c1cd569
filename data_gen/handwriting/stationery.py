"""What a line's crop holds besides its text. Paths are in pixels, with `em` pixels to an em."""

import itertools

import cv2
import numpy as np

from kerasocr.data_gen.degrade import shade, smooth_field
from kerasocr.data_gen.handwriting.strokes import PenPath
from kerasocr.data_gen.handwriting.styles import LineStyle
from kerasocr.data_gen.rng import Rng
from kerasocr.preprocess import Grey


def rules(
    random: Rng, path: PenPath, em: float, shape: tuple[int, ...], vertical: bool, style: LineStyle
) -> Grey:
    """Rules, underlines, character boxes and specks."""
    height, width = shape
    ink = np.zeros((height, width), np.uint8)
    top, bottom = float(path.points.imag.min()), float(path.points.imag.max())
    tone, thickness = random.uniform(40, 255), 1 + random.chance(0.12)
    boxed = random.chance(style.box_chance)
    ruled = boxed or random.chance(style.rule_chance)
    if ruled and not boxed and random.chance(style.underline_chance):
        return _underline(random, ink, top if vertical else bottom, em)
    if ruled:
        rows = [bottom + em * random.uniform(-0.25, 0.15)]
        if boxed or vertical or random.chance(0.3):
            rows.append(top - em * random.uniform(-0.08, 0.3))
        tilt = random.triangular_noise(0.12 * em)
        for y in rows:
            ends = (0, round(8 * (y - tilt))), (8 * width, round(8 * (y + tilt)))
            cv2.line(ink, *ends, tone, thickness, cv2.LINE_AA, 3)
    if boxed:
        for x in path.edges[:: random.choice((1, 1, 1, 50))].tolist():
            cv2.line(ink, (round(x), 0), (round(x), height), tone * 0.7, 1)
    elif random.chance(0.4):
        period = random.uniform(3, 10)
        ink[:, np.arange(width) % period > period * random.uniform(0.35, 0.7)] = 0
    elif random.chance(0.4):  # a faint rule that the scanner caught only in places
        ink = shade(ink, smooth_field(random, ink.shape, random.uniform(2, 9), 170, 80))
    if random.chance(style.speck_chance):
        for _ in range(random.randint(1, 5)):
            cv2.circle(
                ink,
                (random.randrange(width), random.randrange(height)),
                random.chance(0.3) + 0,
                tone,
                -1,
            )
    return ink


def _underline(random: Rng, ink: Grey, y: float, em: float) -> Grey:
    """Mark part of the line with a highlighter, or with a straight or wavy stroke of the pen."""
    left = random.uniform(-0.3, 0.7) * ink.shape[1]
    x = np.arange(left, left + em * random.uniform(2, 8), 2)
    if random.chance(0.35):
        tone, thickness, wave = random.uniform(40, 130), round(em * random.uniform(0.15, 0.4)), 0.0
    else:
        tone, thickness, wave = (
            random.uniform(150, 255),
            random.randint(1, 2),
            random.choice((0, 0.06)),
        )
    ys = y + em * (random.triangular_noise(0.1) + wave * np.sin(x / em * random.uniform(7, 16)))
    points = np.column_stack([x, ys]).round().astype(np.int32)
    cv2.polylines(ink, [points], False, tone, max(1, thickness), cv2.LINE_AA)
    return ink


def cells(random: Rng, path: PenPath, em: float, shape: tuple[int, ...]) -> Grey:
    """A cell for each character: separate boxes, a row of boxes, or the teeth of a comb."""
    ink = np.zeros(shape, np.uint8)
    top = round(float(path.points.imag.min()) - em * random.uniform(-0.05, 0.3))
    bottom = round(float(path.points.imag.max()) + em * random.uniform(-0.05, 0.25))
    tone, thickness = random.uniform(60, 255), 1 + random.chance(0.25)
    edges = path.edges.round().astype(int).tolist()
    if random.chance(0.35):
        tooth = round((bottom - top) * random.uniform(0.15, 0.5))
        cv2.line(ink, (0, bottom), (shape[1], bottom), tone, thickness)
        for x in edges:
            cv2.line(ink, (x, bottom - tooth), (x, bottom), tone, thickness)
        return ink
    inset = round(em * random.uniform(0.03, 0.1)) * random.chance(0.4)
    for left, right in itertools.pairwise(edges):
        cv2.rectangle(ink, (left + inset, top), (right - inset, bottom), tone, thickness)
    if not inset and random.chance(0.3):  # the dividers are dashed
        rows = np.arange(shape[0])
        ink[(rows > top + 1) & (rows < bottom - 1) & (rows % 6 > 2)] = 0
    return ink
