"""What a line's crop holds besides its text. Paths are in pixels, with `em` pixels to an em."""

import itertools

import cv2
import numpy as np

from kerasocr.data_gen.degrade import shade, smooth_field
from kerasocr.data_gen.handwriting.strokes import PenPath
from kerasocr.data_gen.handwriting.styles import LineStyle
from kerasocr.data_gen.rng import Dice
from kerasocr.preprocess import Grey


def rules(
    dice: Dice, path: PenPath, em: float, shape: tuple[int, ...], vertical: bool, style: LineStyle
) -> Grey:
    """Rules, underlines, character boxes and specks."""
    height, width = shape
    ink = np.zeros((height, width), np.uint8)
    top, bottom = float(path.points.imag.min()), float(path.points.imag.max())
    tone, thickness = dice.uniform(40, 255), 1 + dice.chance(0.12)
    boxed = dice.chance(style.box_chance)
    ruled = boxed or dice.chance(style.rule_chance)
    if ruled and not boxed and dice.chance(style.underline_chance):
        return _underline(dice, ink, top if vertical else bottom, em)
    if ruled:
        rows = [bottom + em * dice.uniform(-0.25, 0.15)]
        if boxed or vertical or dice.chance(0.3):
            rows.append(top - em * dice.uniform(-0.08, 0.3))
        tilt = dice.around(0.12 * em)
        for y in rows:
            ends = (0, round(8 * (y - tilt))), (8 * width, round(8 * (y + tilt)))
            cv2.line(ink, *ends, tone, thickness, cv2.LINE_AA, 3)
    if boxed:
        for x in path.edges[:: dice.choice((1, 1, 1, 50))].tolist():
            cv2.line(ink, (round(x), 0), (round(x), height), tone * 0.7, 1)
    elif dice.chance(0.4):
        period = dice.uniform(3, 10)
        ink[:, np.arange(width) % period > period * dice.uniform(0.35, 0.7)] = 0
    elif dice.chance(0.4):  # a faint rule that the scanner caught only in places
        ink = shade(ink, smooth_field(dice, ink.shape, dice.uniform(2, 9), 170, 80))
    if dice.chance(style.speck_chance):
        for _ in range(dice.randint(1, 5)):
            cv2.circle(
                ink,
                (dice.randrange(width), dice.randrange(height)),
                dice.chance(0.3) + 0,
                tone,
                -1,
            )
    return ink


def _underline(dice: Dice, ink: Grey, y: float, em: float) -> Grey:
    """Mark part of the line with a highlighter, or with a straight or wavy stroke of the pen."""
    left = dice.uniform(-0.3, 0.7) * ink.shape[1]
    x = np.arange(left, left + em * dice.uniform(2, 8), 2)
    if dice.chance(0.35):
        tone, thickness, wave = dice.uniform(40, 130), round(em * dice.uniform(0.15, 0.4)), 0.0
    else:
        tone, thickness, wave = dice.uniform(150, 255), dice.randint(1, 2), dice.choice((0, 0.06))
    ys = y + em * (dice.around(0.1) + wave * np.sin(x / em * dice.uniform(7, 16)))
    points = np.column_stack([x, ys]).round().astype(np.int32)
    cv2.polylines(ink, [points], False, tone, max(1, thickness), cv2.LINE_AA)
    return ink


def cells(dice: Dice, path: PenPath, em: float, shape: tuple[int, ...]) -> Grey:
    """A cell for each character: separate boxes, a row of boxes, or the teeth of a comb."""
    ink = np.zeros(shape, np.uint8)
    top = round(float(path.points.imag.min()) - em * dice.uniform(-0.05, 0.3))
    bottom = round(float(path.points.imag.max()) + em * dice.uniform(-0.05, 0.25))
    tone, thickness = dice.uniform(60, 255), 1 + dice.chance(0.25)
    edges = path.edges.round().astype(int).tolist()
    if dice.chance(0.35):
        tooth = round((bottom - top) * dice.uniform(0.15, 0.5))
        cv2.line(ink, (0, bottom), (shape[1], bottom), tone, thickness)
        for x in edges:
            cv2.line(ink, (x, bottom - tooth), (x, bottom), tone, thickness)
        return ink
    inset = round(em * dice.uniform(0.03, 0.1)) * dice.chance(0.4)
    for left, right in itertools.pairwise(edges):
        cv2.rectangle(ink, (left + inset, top), (right - inset, bottom), tone, thickness)
    if not inset and dice.chance(0.3):  # the dividers are dashed
        rows = np.arange(shape[0])
        ink[(rows > top + 1) & (rows < bottom - 1) & (rows % 6 > 2)] = 0
    return ink
