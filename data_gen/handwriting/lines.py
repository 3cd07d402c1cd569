"""The handwritten line generator: the six steps of Ly, Nguyen and Nakagawa, and then some."""

import cmath
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from kerasocr.data_gen.dice import Dice, Floats
from kerasocr.data_gen.handwriting import pens
from kerasocr.data_gen.handwriting.alphabet import ALPHABET
from kerasocr.data_gen.handwriting.database import PatternDatabase
from kerasocr.data_gen.handwriting.hand import Hand, PenPath, write
from kerasocr.data_gen.handwriting.sentences import JapaneseText
from kerasocr.data_gen.handwriting.sources import read_writers
from kerasocr.data_gen.handwriting.styles import LineStyle
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.scanning import scan, shade, smooth_field
from kerasocr.preprocess import Grey


class HandwrittenLines:
    """Generates crops of handwritten lines and columns, `height` pixels across.

    >>> crop = HandwrittenLines()(np.random.default_rng(0))
    >>> crop.image.dtype, crop.image.ndim
    (dtype('uint8'), 2)

    `patterns` (fonts, stroke files, folders of images, packs) add to the shipped writers.
    Without `corpora`, sentences are drawn from the handwriting preset's n-gram.
    """

    def __init__(
        self,
        patterns: Sequence[Path] = (),
        corpora: Sequence[Path] = (),
        alphabet: str = ALPHABET,
        style: LineStyle | None = None,
        height: int = 48,
        max_length: int = 12,
    ) -> None:
        self.style, self.height, self.max_length = style or LineStyle(), height, max_length
        self.database = PatternDatabase(read_writers(patterns, alphabet))
        self.text = JapaneseText(corpora, "".join(c for c in alphabet if c in self.database))

    def __call__(self, rng: np.random.Generator) -> Crop:
        dice = Dice(rng)
        length = dice.randint(1, self.max_length) if dice.chance(0.35) else self.max_length
        text = self.text(dice, length)  # step 1
        return self.render(dice, text, dice.chance(self.style.vertical_chance))

    def render(self, dice: Dice, text: str, vertical: bool = False) -> Crop:
        style = self.style
        hand = Hand.choose(dice, style.distortion)  # step 2
        path = write(dice, text, self.database, hand, style.distortion, vertical)  # steps 3 to 5
        path, em, width = self._distort_globally(dice, path)  # step 6
        if dice.chance(style.blank_chance):
            text, path = "", PenPath(path.points, 0 * path.down, path.edges)

        points, down = self._with_neighbours(dice, path, em, width)
        ink = pens.draw(dice, points, down, pens.Pen.choose(dice, style), em, (self.height, width))
        cv2.max(ink, self._stationery(dice, path, em, width, vertical), ink)
        scale = dice.span(style.low_resolution) if dice.chance(style.low_resolution_chance) else 1
        image = scan(dice, ink, scale, style.scanner)
        return Crop(
            cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE) if vertical else image, text, vertical
        )

    def _distort_globally(self, dice: Dice, path: PenPath) -> tuple[PenPath, float, int]:
        """Rotate the line and scale it into its crop. Also gives an em and the width in pixels."""
        style = self.style
        length = float(path.edges[-1] - path.edges[0])
        angle = dice.around(style.distortion.line_rotation * min(1.5, 7 / max(length, 1)))
        points = path.points * cmath.rect(1, angle)
        margin = style.loose_margin if dice.chance(style.loose_chance) else style.margin
        middle = length * angle / 2  # a line of dashes or stops is no lower than any other
        top = min(float(points.imag.min()), middle - 0.3) - dice.span(margin)
        bottom = max(float(points.imag.max()), middle + 0.3) + dice.span(margin)
        left = float(points.real.min()) - 1.5 * dice.span(margin) - 0.04
        right = float(points.real.max()) + 1.5 * dice.span(margin) + 0.04
        em = self.height / (bottom - top)
        placed = PenPath(
            ((points - complex(left, top)) * em).astype(np.complex64),
            path.down,
            (path.edges - left) * em,
        )
        return placed, em, max(8, round((right - left) * em))

    def _with_neighbours(
        self, dice: Dice, path: PenPath, em: float, width: int
    ) -> tuple[np.ndarray, Floats]:
        """Let the edge of the line above or below into the crop. The same strokes, reversed, do."""
        if not dice.chance(self.style.neighbour_chance):
            return path.points, path.down
        other = width + dice.around(2 * em) - path.points.conj()
        depth = em * dice.uniform(0.05, 0.25) + 0.25 * max(0, self.height - 1.5 * em)
        shift = (
            depth - other.imag.max() if dice.chance(0.5) else self.height - depth - other.imag.min()
        )
        return np.concatenate([path.points, other + 1j * float(shift)]), np.tile(path.down, 2)

    def _stationery(self, dice: Dice, path: PenPath, em: float, width: int, vertical: bool) -> Grey:
        """Rules, character boxes and specks."""
        style, height = self.style, self.height
        ink = np.zeros((height, width), np.uint8)
        top, bottom = float(path.points.imag.min()), float(path.points.imag.max())
        tone, thickness = dice.uniform(40, 255), 1 + dice.chance(0.12)
        boxed = dice.chance(style.box_chance)
        if boxed or dice.chance(style.rule_chance):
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
