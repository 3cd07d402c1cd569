"""The handwritten page generator: notes, letters and forms, scanned or photographed."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from kerasocr.data_gen.degrade import ScanRanges, blur, levels, scan, shade, smooth_field
from kerasocr.data_gen.drawing import stroke
from kerasocr.data_gen.handwriting import pens
from kerasocr.data_gen.handwriting.hand import Hand, write
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.strokes import PenPath
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.geometry.bands import Band, to_xy
from kerasocr.preprocess import Grey


@dataclass(frozen=True)
class PageStyle:
    """The range of pages. Lengths are in ems, and angles in radians."""

    scanner: ScanRanges = field(
        default_factory=lambda: ScanRanges(
            contrast=(0.35, 1),
            gamma=(0.6, 1.2),
            paper=(175, 255),
            blur=(0.3, 0.9),
            noise=(0.003, 0.04),
            jpeg_quality=(25, 85),
        )
    )
    em: Range = (10, 56)  # pixels
    vertical_chance: float = 0.3
    pitch: Range = (1.2, 2.8)  # from line to line
    tilt: float = 0.22
    bow: float = 0.12  # the turn of a line across the page, as on curled paper
    skip_chance: Range = (0.0, 0.4)  # of a line left empty
    ruled_chance: float = 0.55
    grid_chance: float = 0.15
    form_chance: float = 0.25
    photo_chance: float = 0.4
    doodle_chance: float = 0.3
    cut_off: bool = True  # whether lines may run off the page


# Training tiles also hold text that is cut off, or too small to read. Whole pages do not.
WHOLE_PAGE = PageStyle(em=(26, 56), cut_off=False)


@dataclass(frozen=True)
class _Frame:
    """Takes ems along and across the lines, from the middle of the page, to pixels."""

    middle: complex
    step: complex
    bow: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.middle + self.step * (points + 0.5j * self.bow * points.real**2)


class HandwrittenPages:
    """Generates square pages of `size` pixels, written by `lines`.

    `text` gives the next line, of at most so many characters, in place of random text.
    """

    def __init__(
        self,
        lines: HandwrittenLines | None = None,
        size: int = 384,
        style: PageStyle | None = None,
        text: Callable[[Rng, int], str] | None = None,
    ) -> None:
        self.lines, self.size, self.style = lines or HandwrittenLines(), size, style or PageStyle()
        self.text = text or self.lines.text

    def __call__(self, rng: np.random.Generator) -> Scene:
        random, style, shape = Rng(rng), self.style, (self.size, self.size)
        em, vertical = random.log_uniform(style.em), random.chance(style.vertical_chance)
        angle = random.triangular_noise(style.tilt if random.chance(0.5) else 0.03)
        reach = self.size / em / 2 * (1.1 if style.cut_off else 0.86 / (1 + abs(angle)))
        turn = cmath.rect(em, angle + vertical * math.pi / 2)
        frame = _Frame(
            complex(self.size, self.size) / 2, turn, random.triangular_noise(style.bow) / reach / 2
        )
        pitch = random.log_uniform(style.pitch)
        rows = np.arange(-reach + pitch * random.random(), reach, pitch)

        written = list(self._write_rows(random, rows, reach, pitch, vertical))
        paths = [path for _, path in written] + self._doodles(random, reach)
        ink = self._stationery(
            random, frame, rows + pitch * random.uniform(0.35, 0.5), reach, pitch, written
        )
        if paths:
            points = frame(np.concatenate([path.points for path in paths])).astype(np.complex64)
            down = np.concatenate([path.down for path in paths])
            pen = pens.Pen.choose(random, self.lines.style)
            pen = replace(pen, width=min(pen.width, 0.1))
            cv2.max(ink, pens.draw(random, points, down, pen, em, shape), ink)
        image = scan(random, ink, 1, style.scanner)
        if random.chance(style.photo_chance):
            image = _photograph(random, image)
        return Scene(image, [[_mark(text, path, frame, em)] for text, path in written])

    def _write_rows(
        self, random: Rng, rows: np.ndarray, reach: float, pitch: float, vertical: bool
    ) -> Iterator[tuple[str, PenPath]]:
        """Rows hold one line, or several that stand well apart."""
        ranges = self.lines.style.distortion
        hand = Hand.choose(random, ranges)
        hand = replace(hand, messiness=min(hand.messiness, 1.1))
        skip_chance, raggedness = random.uniform_in(self.style.skip_chance), random.random()
        for row in rows.tolist():
            x = -reach + random.chance(raggedness) * random.uniform(0, reach)
            while x < reach - 1.5 and not random.chance(skip_chance):
                room = (reach - x) * (random.uniform(0.1, 1) if random.chance(raggedness) else 1)
                size = 1 if pitch < 1.6 else random.uniform(0.8, 1.25)
                text = self.text(random, max(1, int(room / (0.9 + hand.spacing))))
                path = write(random, text, self.lines.database, hand, ranges, vertical)
                length = size * float(path.edges[-1])
                if x + length > reach and not self.style.cut_off:
                    break
                slope = cmath.rect(
                    size, random.triangular_noise(min(0.06, 0.5 * (pitch - 1.1) / max(length, 1)))
                )
                yield text, PenPath(path.points * slope + complex(x, row), path.down, path.edges)
                x += length + random.uniform(2.4, 9)

    def _doodles(self, random: Rng, reach: float) -> list[PenPath]:
        """Pen marks that are not text: underlines, rings, arrows and scribbles."""
        paths = []
        while random.chance(self.style.doodle_chance):
            t = np.linspace(0, 1, 120, dtype=np.float32)
            length = random.uniform(2, 7)
            loops = length * t + 0.1j * np.sin(t * random.uniform(1, 40))
            ring = length / 2 * np.cos(6.5 * t) + 1j * random.uniform(0.8, 2) * np.sin(6.5 * t)
            scribble = 1.5 * np.sin(t * random.uniform(20, 40)) + 1j * np.sin(
                t * random.uniform(5, 30)
            )
            shape = random.choice((loops, ring, scribble)) * cmath.rect(
                1, random.triangular_noise(1.6)
            )
            place = complex(random.uniform(-reach, reach), random.uniform(-reach, reach))
            paths.append(PenPath(shape + place, (t > 0).astype(np.float32), t))
        return paths

    def _stationery(
        self,
        random: Rng,
        frame: _Frame,
        rows: np.ndarray,
        reach: float,
        pitch: float,
        written: list[tuple[str, PenPath]],
    ) -> Grey:
        """Rules, squares, the boxes of a form, and punched holes."""
        style, ink = self.style, np.zeros((self.size, self.size), np.uint8)
        tone, span = random.uniform(35, 230), np.linspace(-1.1 * reach, 1.1 * reach, 9)

        def rule(lines: np.ndarray) -> None:
            stroke(
                ink,
                to_xy(frame(lines.astype(complex))),
                tone,
                1 + random.chance(0.1),
            )

        if len(rows) and random.chance(style.ruled_chance):
            rule(span + 1j * rows[:, None])
            if random.chance(style.grid_chance / style.ruled_chance):
                rule(np.arange(-reach, reach, random.choice((pitch, 1.2)))[:, None] + 1j * span)
            if random.chance(0.3):
                ink &= 255 * (
                    np.add.outer(*[np.arange(self.size)] * 2) % random.randint(4, 8) > 1
                ).astype(np.uint8)
        if random.chance(style.form_chance):
            for _, path in written:
                left, right = (
                    path.points.real.min() - random.uniform(0.2, 1),
                    path.points.real.max() + random.uniform(0.2, 1.5),
                )
                top, bottom = (path.points.imag.mean() + side * pitch / 2 for side in (-1, 1))
                rule(
                    np.array([[left, right, right, left, left]])
                    + 1j * np.array([top, top, bottom, bottom, top])
                )
        if random.chance(0.2):
            radius, fill = abs(frame.step) * random.uniform(0.2, 0.7), random.choice((-1, -1, 1, 2))
            holes = (
                -reach * random.uniform(0.7, 1.05)
                + 1j * np.arange(-reach, reach, random.log_uniform((1.4, 8)))
            ) * random.choice((1, 1j))
            for hole in frame(holes).tolist():
                cv2.circle(
                    ink,
                    (round(hole.real), round(hole.imag)),
                    round(radius),
                    tone,
                    fill,
                    cv2.LINE_AA,
                )
        return ink


def _mark(text: str, path: PenPath, frame: _Frame, em: float) -> TextInstance:
    """The band round a line's ink, which the outermost strokes may leave."""
    ink = path.points[path.down > 0].astype(complex)
    start = complex(path.points[0])
    slope = np.polyfit(ink.real, ink.imag, 1)[0] if np.ptp(ink.real) > 4 else 0.0
    top, bottom = np.percentile(ink.imag - slope * (ink.real - start.real), (1, 99))
    along = np.linspace(ink.real.min(), ink.real.max(), 5)
    centre = along + 1j * ((top + bottom) / 2 + slope * (along - start.real))
    return TextInstance(text, Band(frame(centre), em * max(0.7, bottom - top)))


def _photograph(random: Rng, image: Grey) -> Grey:
    """Uneven light, and the soft or hard edge of a shadow."""
    size = len(image)
    light = smooth_field(random, image.shape, size * random.uniform(0.4, 1.2), 205, 35)
    if random.chance(0.4):
        shadow = cv2.threshold(
            smooth_field(random, image.shape, size, 128, 50), 150, 255, cv2.THRESH_BINARY
        )[1]
        sigma = random.log_uniform((0.5, 8))
        light = shade(light, levels(blur(shadow, sigma, sigma), -random.uniform(0.15, 0.6), 255))
    if random.chance(0.35):  # the desk, beyond one edge of the paper
        edge = np.array(
            [
                (0, 0),
                (size * random.uniform(0, 0.05), 0),
                (size * random.uniform(0, 0.05), size),
                (0, size),
            ]
        )
        desk = cv2.fillPoly(
            np.full_like(light, 255), [edge.astype(np.int32)], random.uniform(20, 190)
        )
        light = shade(light, np.rot90(desk, random.randrange(4)).copy())
    return shade(image, light)
