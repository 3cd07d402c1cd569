"""The printed text of forms, in Gothic and Mincho type."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from kerasocr.data_gen.degrade import blur
from kerasocr.data_gen.fonts import Font
from kerasocr.data_gen.handwriting.strokes import PenPath
from kerasocr.data_gen.handwriting.styles import FormStyle
from kerasocr.data_gen.packs import ASSETS, load_lines, load_pack, pack_lines, save_pack
from kerasocr.data_gen.rng import Rng
from kerasocr.preprocess import Grey

BODY = 48  # pixels to a side of a glyph's square
_BASELINE = 42  # pixels from the top of that square
_INKED = 96  # the grey level from which a pixel is ink; low, so that hairlines survive


@dataclass(frozen=True)
class Typeface:
    index: dict[str, int]  # each character's place in the arrays
    bits: NDArray[np.uint8]  # (characters, BODY, BODY / 8), eight pixels to a byte
    advances: NDArray[np.uint8]  # (characters,), in pixels

    @classmethod
    def from_font(cls, path: Path, characters: str) -> "Typeface":
        font = Font(path, BODY)
        known = [character for character in characters if character in font.characters]
        canvas = np.zeros((len(known), 3 * BODY, 3 * BODY), bool)
        for square, character in zip(canvas, known, strict=True):
            if glyph := font.draw(character):
                ink, x, y = glyph[0], BODY + glyph[1], BODY + _BASELINE + glyph[2]
                square[y : y + ink.shape[0], x : x + ink.shape[1]] = ink >= _INKED
        return cls(
            {character: i for i, character in enumerate(known)},
            np.packbits(canvas[:, BODY:-BODY, BODY:-BODY], axis=2),
            np.array([min(BODY, round(font.advance(c))) for c in known], np.uint8),
        )

    def glyph(self, character: str) -> Grey:
        """1 for ink and 0 for paper, as wide as the character's advance."""
        i = self.index[character]
        return np.unpackbits(self.bits[i], axis=1)[:, : self.advances[i]]


def save_typefaces(path: Path, faces: Sequence[Typeface]) -> None:
    arrays = {"characters": pack_lines(["".join(face.index) for face in faces])}
    for i, face in enumerate(faces):
        # Columns of bytes compress better than rows do.
        arrays |= {f"bits{i}": face.bits.swapaxes(1, 2).copy(), f"advances{i}": face.advances}
    save_pack(path, arrays)


def load_typefaces(path: Path = ASSETS / "typefaces.npz") -> list[Typeface]:
    faces = []
    for i, characters in enumerate(load_lines(path, "characters")[0]):
        bits, advances = load_pack(path, f"bits{i}", f"advances{i}")
        index = {character: place for place, character in enumerate(characters)}
        faces.append(Typeface(index, bits.swapaxes(1, 2), advances))
    return faces


@dataclass(frozen=True)
class Press:
    """How one form is printed. `FormStyle` describes the fields."""

    face: Typeface
    size: float
    tracking: float
    tone: int
    bold: bool

    @classmethod
    def choose(cls, random: Rng, faces: Sequence[Typeface], style: FormStyle) -> "Press":
        return cls(
            random.choice(faces),
            size=random.uniform_in(style.print_size),
            tracking=random.uniform_in(style.print_tracking) * random.random(),
            tone=round(random.uniform_in(style.print_tone)),
            bold=random.chance(style.bold_chance),
        )

    def has(self, text: str) -> bool:
        return all(character in self.face.index for character in text)

    def set(self, text: str) -> tuple[PenPath, Grey]:
        """The ink of a text, and a path in the air through its corners, clockwise from top left."""
        gap = np.zeros((BODY, round(self.tracking * BODY)), np.uint8)
        pieces = [piece for character in text for piece in (gap, self.face.glyph(character))]
        ink = np.hstack(pieces[1:]) * np.uint8(self.tone)
        if self.bold:
            ink = cv2.dilate(ink, np.ones((2, 3), np.uint8))
        width = self.size * ink.shape[1] / BODY
        corners = np.array([0, width, width, 0]) + 0.5j * self.size * np.array([-1, -1, 1, 1])
        edges = np.array([0, width], np.float32)
        return PenPath(corners.astype(np.complex64), np.zeros(4, np.float32), edges), ink


def stamp(page: Grey, ink: Grey, top_left: complex, bottom_right: complex) -> None:
    """Add ink to a page, turned and scaled so that its corners fall on the given pixels."""
    step = (bottom_right - top_left) / complex(ink.shape[1], ink.shape[0])
    matrix = np.array(
        [(step.real, -step.imag, top_left.real), (step.imag, step.real, top_left.imag)]
    )
    sigma = max(0.3, 0.4 / abs(step))  # or hairlines would break as they shrink
    soft = blur(ink, sigma, sigma)
    cv2.max(page, cv2.warpAffine(soft, matrix, page.shape[::-1]), page)
