"""A line as strokes, and as the path of the pen.

Points are complex numbers x + iy in ems, with y down. An em is the height of a kanji.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex64]
Indices = NDArray[np.intp]


@dataclass
class Strokes:
    """The patterns of a line, end to end."""

    characters: str
    scripts: Indices
    points: Points
    lands: NDArray[np.bool_]  # for each point: it begins a stroke
    links: NDArray[np.float32]  # for each point: the longest way to it that the pen may stay down
    owner: Indices  # for each point: its character
    starts: Indices  # for each character: its first point
    simplicity: NDArray[np.float32]  # for each character: 1 with few strokes, 0 with many
    mess: NDArray[np.float32]  # for each character: the factor on every sigma
    pressure: NDArray[np.float32]  # for each character: 1, or less where it is written faintly

    def extents(self) -> tuple[Points, Points]:
        """The top left and bottom right corners of each character."""
        xy = self.points.view(np.float32).reshape(-1, 2)
        low, high = np.minimum.reduceat(xy, self.starts), np.maximum.reduceat(xy, self.starts)
        return low.view(np.complex64)[:, 0], high.view(np.complex64)[:, 0]

    def middles(self) -> Points:
        """The mean point of each stroke."""
        firsts = self.lands.nonzero()[0]
        counts = np.bincount(self.lands.cumsum() - 1).astype(np.float32)
        return np.divide(np.add.reduceat(self.points, firsts), counts, dtype=np.complex64)


@dataclass(frozen=True)
class PenPath:
    points: Points
    down: NDArray[np.float32]  # for each point: the pressure on the way to it; 0 in the air
    edges: NDArray[np.float32]  # x of the boundaries between characters, and of both ends

    @classmethod
    def join(cls, paths: Sequence["PenPath"]) -> "PenPath":
        """The paths one after another, each where it already lies."""
        return cls(
            np.concatenate([path.points for path in paths]),
            np.concatenate([path.down for path in paths]),
            np.concatenate([path.edges for path in paths]),
        )
