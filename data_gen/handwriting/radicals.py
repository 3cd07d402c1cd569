"""Kanji as arrangements of parts, so that a habit reaches every kanji that has the part."""

from dataclasses import dataclass

import numpy as np

from kerasocr.data_gen.handwriting.patterns import Writer
from kerasocr.data_gen.packs import ASSETS, load_pack
from kerasocr.data_gen.rng import Floats

RUN_ON = 2  # in place of a pattern's 1: a stroke that the pen may reach without lifting


@dataclass(frozen=True)
class Part:
    """A radical or another component, where it stands in one kanji."""

    name: str  # the character that it is known by; empty for a loose stroke
    standard: bool  # whether it has the shape of that character written alone
    shape: Floats  # (points, 3), as a pattern is, but in a unit square about zero
    middle: tuple[float, float]  # on the pattern grid
    size: tuple[float, float]


def unit_shape(pattern: np.ndarray) -> Floats:
    """Stretch a pattern to a unit square about zero."""
    shape = pattern.astype(np.float32)
    low, high = shape[:, :2].min(0), shape[:, :2].max(0)
    shape[:, :2] = (shape[:, :2] - (low + high) / 2) / np.maximum(high - low, 1)
    return shape


class Radicals:
    """The parts of the kanji in `skeletons`, whose strokes must be KanjiVG's."""

    def __init__(self, skeletons: Writer, short_forms: Writer) -> None:
        self.short_forms = {
            name: list(map(unit_shape, forms)) for name, forms in short_forms.patterns.items()
        }
        self._skeletons = skeletons.patterns
        table, sides = load_pack(ASSETS / "radicals.npz", "parts", "sides")
        self._left_strokes = {chr(code): strokes for code, strokes in sides.T.tolist()}
        self._runs: dict[str, list[tuple[str, int, bool]]] = {}
        for code, name, strokes, standard in table.T.tolist():
            run = chr(name) if name else "", strokes, bool(standard)
            self._runs.setdefault(chr(code), []).append(run)
        self._parts: dict[str, list[Part]] = {}
        self._seams: dict[str, float] = {}

    def __contains__(self, character: str) -> bool:
        return character in self._runs

    def parts(self, kanji: str) -> list[Part]:
        """In the order of writing."""
        if kanji not in self._parts:
            strokes, parts = self._strokes(kanji), []
            for name, count, standard in self._runs[kanji]:
                points, strokes = np.concatenate(strokes[:count]), strokes[count:]
                (left, top), (right, bottom) = points[:, :2].min(0), points[:, :2].max(0)
                middle = float(left + right) / 2, float(top + bottom) / 2
                size = float(right - left), float(bottom - top)
                parts.append(Part(name, standard, unit_shape(points), middle, size))
            self._parts[kanji] = parts
        return self._parts[kanji]

    def seam(self, character: str) -> float:
        """Where a kanji's right side begins, as a share of its width; NaN if it has no sides."""
        if not (count := self._left_strokes.get(character)):
            return np.nan
        if character not in self._seams:
            strokes = self._strokes(character)
            middles = [float(stroke[:, 0].mean()) for stroke in strokes]
            width = max(float(stroke[:, 0].max()) for stroke in strokes)
            self._seams[character] = (max(middles[:count]) + min(middles[count:])) / 2 / width
        return self._seams[character]

    def _strokes(self, kanji: str) -> list[Floats]:
        skeleton = self._skeletons[kanji][0].astype(np.float32)
        return np.split(skeleton, skeleton[:, 2].nonzero()[0][1:])
