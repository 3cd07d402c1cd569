"""The handwritten line generator: the six steps of Ly, Nguyen and Nakagawa, and then some."""

import cmath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from kerasocr.data_gen.degrade import scan
from kerasocr.data_gen.handwriting import forms, pens, printing, stationery
from kerasocr.data_gen.handwriting.alphabet import ALPHABET
from kerasocr.data_gen.handwriting.database import PatternDatabase
from kerasocr.data_gen.handwriting.hand import Hand, write
from kerasocr.data_gen.handwriting.sources import read_writers
from kerasocr.data_gen.handwriting.strokes import PenPath
from kerasocr.data_gen.handwriting.styles import FormStyle, LineStyle
from kerasocr.data_gen.handwriting.text import JapaneseText
from kerasocr.data_gen.rng import Floats, Rng
from kerasocr.data_gen.samples import Crop
from kerasocr.preprocess import Grey

_KEPT = 0.05  # ems on every side of the ink's centre that are always inside the crop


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
        self.typefaces = printing.load_typefaces() if self.style.forms else []

    def __call__(self, rng: np.random.Generator) -> Crop:
        random, form_style = Rng(rng), self.style.forms
        if form_style and random.chance(form_style.chance):
            entry = forms.choose_entry(random, self.text, self.max_length)
            return self.render_entry(random, entry, form_style)
        length = random.randint(1, self.max_length) if random.chance(0.35) else self.max_length
        text = self.text(random, length)  # step 1
        return self.render(random, text, random.chance(self.style.vertical_chance))

    def render(self, random: Rng, text: str, vertical: bool = False) -> Crop:
        """Write `text` as a line, or as a column."""
        style = self.style
        hand = Hand.choose(random, style.distortion)  # step 2
        path = write(random, text, self.database, hand, style.distortion, vertical)  # steps 3 to 5
        return self._crop(random, text, path, vertical)

    def render_entry(self, random: Rng, entry: forms.Entry, form_style: FormStyle) -> Crop:
        """Set the printed runs of a form's line in type, and write the others by hand."""
        ranges = self.style.distortion
        hand = Hand.choose(random, ranges)
        if entry.in_cells:
            hand = replace(hand, pitch=random.uniform_in(form_style.cell_width))
        press = printing.Press.choose(random, self.typefaces, form_style)
        paths: list[PenPath] = []
        prints = []
        for run in entry.runs:
            if run.printed and press.has(run.text):
                path, ink = press.set(run.text)
                prints.append((sum(len(earlier.points) for earlier in paths), ink))
            else:
                path = write(random, run.text, self.database, hand, ranges, vertical=False)
            if paths:
                x = float(paths[-1].edges[-1]) + random.uniform_in(form_style.gap)
                path = PenPath(path.points + x, path.down, path.edges + x)
            paths.append(path)
        return self._crop(random, entry.text, PenPath.join(paths), False, prints, entry.in_cells)

    def _crop(
        self,
        random: Rng,
        text: str,
        path: PenPath,
        vertical: bool,
        prints: Sequence[tuple[int, Grey]] = (),
        in_cells: bool = False,
    ) -> Crop:
        """Ink and scan a line. Each print comes with the index of its first corner in `path`."""
        style = self.style
        path, em, width = self._distort_globally(random, path)  # step 6
        if random.chance(style.blank_chance) and not prints:
            text, path = "", PenPath(path.points, 0 * path.down, path.edges)

        points, down = self._with_neighbours(random, path, em, width)
        ink = pens.draw(
            random, points, down, pens.Pen.choose(random, style), em, (self.height, width)
        )
        for corner, printed in prints:
            printing.stamp(ink, printed, path.points[corner], path.points[corner + 2])
        if in_cells:
            cv2.max(ink, stationery.cells(random, path, em, ink.shape), ink)
        else:
            cv2.max(ink, stationery.rules(random, path, em, ink.shape, vertical, style), ink)
        scale = (
            random.uniform_in(style.low_resolution)
            if random.chance(style.low_resolution_chance)
            else 1
        )
        image = scan(random, ink, scale, style.scanner)
        return Crop(
            cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE) if vertical else image, text, vertical
        )

    def _distort_globally(self, random: Rng, path: PenPath) -> tuple[PenPath, float, int]:
        """Rotate the line and scale it into its crop. Also gives an em and the width in pixels."""
        style = self.style
        length = float(path.edges[-1] - path.edges[0])
        angle = random.triangular_noise(
            style.distortion.line_rotation * min(1.5, 7 / max(length, 1))
        )
        points = path.points * cmath.rect(1, angle)
        margin = style.loose_margin if random.chance(style.loose_chance) else style.margin
        middle = length * angle / 2  # a line of dashes or stops is no lower than any other
        top = min(float(points.imag.min()), middle - 0.3) - random.uniform_in(margin)
        bottom = max(float(points.imag.max()), middle + 0.3) + random.uniform_in(margin)
        left = float(points.real.min()) - 1.5 * random.uniform_in(margin) - 0.04
        right = float(points.real.max()) + 1.5 * random.uniform_in(margin) + 0.04
        # A margin may clip the outer strokes, but must not cut away a lone stroke or dot.
        centre = complex(points.mean())
        left, right = min(left, centre.real - _KEPT), max(right, centre.real + _KEPT)
        top, bottom = min(top, centre.imag - _KEPT), max(bottom, centre.imag + _KEPT)
        em = self.height / (bottom - top)
        placed = PenPath(
            ((points - complex(left, top)) * em).astype(np.complex64),
            path.down,
            (path.edges - left) * em,
        )
        return placed, em, max(8, round((right - left) * em))

    def _with_neighbours(
        self, random: Rng, path: PenPath, em: float, width: int
    ) -> tuple[np.ndarray, Floats]:
        """Let the edge of the line above or below into the crop. The same strokes, reversed, do."""
        if not random.chance(self.style.neighbour_chance):
            return path.points, path.down
        other = width + random.triangular_noise(2 * em) - path.points.conj()
        depth = em * random.uniform(0.05, 0.25) + 0.25 * max(0, self.height - 1.5 * em)
        shift = (
            depth - other.imag.max()
            if random.chance(0.5)
            else self.height - depth - other.imag.min()
        )
        return np.concatenate([path.points, other + 1j * float(shift)]), np.tile(path.down, 2)
