"""How the pixels that a file stores relate to the upright page."""

from typing import NamedTuple

import numpy as np

# For each EXIF orientation: whether to mirror the picture, then the quarter turns anticlockwise.
_MOVES = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}
# Fax modes range from 204 x 98 to 408 x 98 dpi. A smaller ratio does not harm reading, and a
# larger one is a mistake in the header.
_UNEVEN = 1.2, 4.2


class Grid(NamedTuple):
    """The size, EXIF orientation and resolution of a page as it is stored."""

    width: int
    height: int
    orientation: int = 1
    resolution: tuple[float, float] = (1, 1)  # across and down, in any one unit

    @property
    def stretch(self) -> tuple[float, float]:
        """The factors for the width and height of the upright page that make its pixels square."""
        if self.resolution[0] == self.resolution[1]:
            return 1, 1
        across, down = self.resolution[::-1] if self._moves[1] % 2 else self.resolution
        coarse, fine = sorted(self.resolution)
        if not _UNEVEN[0] * coarse < fine < _UNEVEN[1] * coarse:
            return 1, 1
        return fine / across, fine / down

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self._moves[1] % 2 else (self.width, self.height)

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        """Set the stored pixels upright."""
        if self.orientation not in _MOVES:
            return pixels
        mirror, turns = self._moves
        return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirror else pixels, turns))

    def stored(self, points: np.ndarray) -> np.ndarray:
        """Where (n, 2) points of the upright page lie among the stored pixels."""
        mirror, turns = self._moves
        width, height = self.upright_size
        x, y = points.T
        for _ in range(turns):
            x, y, width, height = height - y, x, height, width
        return np.column_stack([width - x if mirror else x, y])

    @property
    def _moves(self) -> tuple[bool, int]:
        return _MOVES.get(self.orientation, (False, 0))
