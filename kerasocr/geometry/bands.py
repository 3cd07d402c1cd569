"""A band: the strip of constant height, straight or curved, that a word or line stands in."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.complex128]  # x + iy in pixels, y down; times 1j turns "along" into "down"


def to_xy(points: Points) -> NDArray[np.float64]:
    """The same points with x and y on a last axis, as OpenCV takes them."""
    return np.ascontiguousarray(points, complex).view(np.float64).reshape(*points.shape, 2)


def to_points(xy: ArrayLike) -> Points:
    return np.asarray(xy, float) @ (1, 1j)


@dataclass(frozen=True)
class Band:
    """A centre line and a height, in pixels.

    >>> Band(np.array([10 + 50j, 90 + 50j]), height=20).outline().round().tolist()
    [[10.0, 40.0], [90.0, 40.0], [90.0, 60.0], [10.0, 60.0]]
    """

    centre: Points  # at least two points, evenly spaced, in reading direction
    height: float

    @cached_property
    def length(self) -> float:
        return float(np.abs(np.diff(self.centre)).sum())

    @cached_property
    def tangents(self) -> Points:
        """The unit reading direction at each point."""
        along = np.empty_like(self.centre)
        steps = self.centre[1:] - self.centre[:-1]
        along[0], along[1:-1], along[-1] = steps[0], steps[1:] + steps[:-1], steps[-1]
        return along / (np.abs(along) + 1e-9)

    @cached_property
    def direction(self) -> complex:
        chord = complex(self.centre[-1] - self.centre[0])
        return chord / (abs(chord) + 1e-9)

    @cached_property
    def middle(self) -> complex:
        count = len(self.centre)
        return complex(self.centre[count // 2] + self.centre[(count - 1) // 2]) / 2

    def distance(self, point: complex) -> float:
        """How far a point lies to the side of the centre line; infinite if it is beyond an end."""
        nearest = math.inf
        points = self.centre.tolist()
        for start, stop in itertools.pairwise(points):
            local = (point - start) / (stop - start + 1e-9)
            if -0.1 * (start != points[0]) <= local.real <= 1 + 0.1 * (stop != points[-1]):
                nearest = min(nearest, abs(local.imag * (stop - start)))
        return nearest

    def reversed(self) -> "Band":
        return replace(self, centre=self.centre[::-1])

    def part(self, start: float, stop: float, points: int | None = None) -> "Band":
        """The part from `start` to `stop` pixels along it. Beyond an end, it runs straight on."""
        far = 1e4
        ends = self.centre[[0, -1]] + self.tangents[[0, -1]] * (-far, far)
        places = [-far, *np.linspace(0, self.length, len(self.centre)), self.length + far]
        wanted = np.linspace(start, stop, points or len(self.centre))
        return replace(self, centre=np.interp(wanted, places, [ends[0], *self.centre, ends[1]]))

    def edges(self, above: float = 0, below: float = 0, beyond: float = 0) -> tuple[Points, Points]:
        """The top and bottom edges, with margins in heights."""
        reach = (
            beyond * self.height * (np.arange(len(self.centre)) * 2 / (len(self.centre) - 1) - 1)
        )
        centre = self.centre + self.tangents * reach
        down = 1j * self.height * self.tangents
        return centre - down * (0.5 + above), centre + down * (0.5 + below)

    def outline(self, above: float = 0, below: float = 0, beyond: float = 0) -> NDArray[np.float64]:
        """A polygon (points, 2): along the top edge, and back along the bottom."""
        top, bottom = self.edges(above, below, beyond)
        return to_xy(np.concatenate([top, bottom[::-1]]))


def bridge(first: Band, second: Band) -> tuple[complex, complex]:
    """The stretch that links two words of a label: end to start, or down to the line below."""
    step = (second.centre[0] - first.centre[-1]) / first.tangents[-1]
    if step.real < -0.5 * first.height:
        return first.middle, second.middle
    return first.centre[-1], second.centre[0]
