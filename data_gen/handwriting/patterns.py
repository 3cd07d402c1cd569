"""The pattern database: characters as pen strokes, by writer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from kerasocr.data_gen.packs import load_lines, load_pack, pack_lines, save_pack
from kerasocr.data_gen.rng import Floats

GRID = 96  # a pattern's longer side, in steps
_TOLERANCE = 1.1  # steps by which a simplified stroke may stray

# (points, 3): x, y (down) on the grid, and 1 where the pen lands to begin a stroke.
Pattern = NDArray[np.uint8]


@dataclass
class Writer:
    name: str
    patterns: dict[str, list[Pattern]] = field(default_factory=dict)
    weight: float = 1.0  # how often this hand is chosen, relative to the others

    def add(self, character: str, strokes: Sequence[Floats]) -> None:
        self.patterns.setdefault(character, []).append(to_pattern(strokes))


def to_pattern(strokes: Sequence[Floats]) -> Pattern:
    """Fit strokes, each (points, 2) in any unit, to the grid, and drop needless points."""
    points = np.concatenate(strokes)
    scale = GRID / max(float(np.ptp(points, axis=0).max()), 1e-6)
    rows = []
    for stroke in strokes:
        fitted = ((stroke - points.min(0)) * scale).astype(np.float32)
        half = len(fitted) // 2  # OpenCV takes a loop for a closed curve, and would open it
        halves = (
            cv2.approxPolyDP(part, _TOLERANCE, False)[:, 0]
            for part in (fitted[: half + 1], fitted[half:])
        )
        looped = half > 1 and np.hypot(*(fitted[0] - fitted[-1])) < 2 * _TOLERANCE
        kept = (
            np.vstack(list(halves)) if looped else cv2.approxPolyDP(fitted, _TOLERANCE, False)[:, 0]
        )
        kept = kept if len(kept) > 1 else np.repeat(kept, 2, axis=0)
        rows.append(np.column_stack([kept.round(), np.arange(len(kept)) == 0]))
    return np.concatenate(rows).astype(np.uint8)


def save_writers(path: Path, writers: Sequence[Writer]) -> None:
    entries = [
        (i, ord(character), pattern)
        for i, writer in enumerate(writers)
        for character, patterns in writer.patterns.items()
        for pattern in patterns
    ]
    points = np.concatenate([pattern for _, _, pattern in entries])
    arrays = {
        "names": pack_lines([writer.name for writer in writers]),
        "weights": np.array([writer.weight for writer in writers]),
        "table": np.array([(i, code, len(pattern)) for i, code, pattern in entries], np.int32).T,
        "points": np.column_stack([points[:, 0] + 128 * points[:, 2], points[:, 1]]),
    }
    save_pack(path, arrays)


def load_writers(path: Path) -> list[Writer]:
    weights, table, packed = load_pack(path, "weights", "table", "points")
    (names,) = load_lines(path, "names")
    writers = [
        Writer(name, {}, weight) for name, weight in zip(names, weights.tolist(), strict=True)
    ]
    points, start = np.column_stack([packed[:, 0] % 128, packed[:, 1], packed[:, 0] // 128]), 0
    for i, code, length in table.T.tolist():
        writers[i].patterns.setdefault(chr(code), []).append(points[start : start + length])
        start += length
    return writers


def merge_writers(writers: Iterable[Writer]) -> list[Writer]:
    """Join the writers that have one name."""
    merged: dict[str, Writer] = {}
    for writer in writers:
        known = merged.setdefault(writer.name, Writer(writer.name, {}, writer.weight))
        for character, patterns in writer.patterns.items():
            known.patterns.setdefault(character, []).extend(patterns)
    return list(merged.values())
