"""A band: the strip of constant height, straight or curved, that a word or line stands in."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.complex128]  # x + iy in pixels, y down; times 1j turns "along" into "down"


def to_xy(points: Points | list[complex]) -> NDArray[np.float64]:
    """The same points with x and y on a last axis, as OpenCV takes them."""
    return np.ascontiguousarray(points, complex)[..., None].view(np.float64)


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

    # A sheet has thousands of bands of a few points each, on which NumPy is slower than Python.
    @cached_property
    def points(self) -> list[complex]:
        return self.centre.tolist()

    @cached_property
    def headings(self) -> list[complex]:
        """The unit reading direction at each point."""
        padded = [self.points[0], *self.points, self.points[-1]]
        return [_unit(after - before) for before, after in zip(padded, padded[2:], strict=False)]

    @cached_property
    def tangents(self) -> Points:
        """The headings as an array."""
        return np.array(self.headings, complex)

    @cached_property
    def length(self) -> float:
        return float(sum(abs(stop - start) for start, stop in itertools.pairwise(self.points)))

    @cached_property
    def direction(self) -> complex:
        return _unit(self.points[-1] - self.points[0])

    @cached_property
    def middle(self) -> complex:
        count = len(self.points)
        return complex(self.points[count // 2] + self.points[(count - 1) // 2]) / 2

    def distance(self, point: complex) -> float:
        """How far a point lies to the side of the centre line; infinite if it is beyond an end."""
        nearest, points = math.inf, self.points
        for start, stop in itertools.pairwise(points):
            local = (point - start) / (stop - start + 1e-9)
            if -0.1 * (start != points[0]) <= local.real <= 1 + 0.1 * (stop != points[-1]):
                nearest = min(nearest, abs(local.imag * (stop - start)))
        return nearest

    def reversed(self) -> "Band":
        return Band(self.centre[::-1], self.height)

    def part(self, start: float, stop: float, points: int | None = None) -> "Band":
        """The part from `start` to `stop` pixels along it. Beyond an end, it runs straight on."""
        count, last = points or len(self.points), len(self.points) - 1

        def at(place: float) -> complex:
            if place <= 0:
                return self.points[0] + place * self.headings[0]
            if place >= self.length:
                return self.points[-1] + (place - self.length) * self.headings[-1]
            index, share = divmod(place / self.length * last, 1)
            return self.points[int(index)] * (1 - share) + self.points[int(index) + 1] * share

        places = (start + (stop - start) * i / (count - 1) for i in range(count))
        return Band(np.array([at(place) for place in places], complex), self.height)

    def edges(
        self, above: float = 0, below: float = 0, beyond: float = 0
    ) -> tuple[list[complex], list[complex]]:
        """The top and bottom edges, with margins in heights."""
        last, top, bottom = len(self.points) - 1, [], []
        for i, (point, heading) in enumerate(zip(self.points, self.headings, strict=True)):
            reach, along = beyond * (2 * i / last - 1), self.height * heading
            top.append(point + along * complex(reach, -0.5 - above))
            bottom.append(point + along * complex(reach, 0.5 + below))
        return top, bottom

    def outline(self, above: float = 0, below: float = 0, beyond: float = 0) -> NDArray[np.float64]:
        """A polygon (points, 2): along the top edge, and back along the bottom."""
        top, bottom = self.edges(above, below, beyond)
        return to_xy(top + bottom[::-1])

    def bounds(self, beyond: float = 0) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of the outline."""
        top, bottom = self.edges(beyond=beyond)
        return bounds(top + bottom)


def bounds(points: list[complex]) -> tuple[float, float, float, float]:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return min(xs), min(ys), max(xs), max(ys)


def _unit(step: complex) -> complex:
    return step / (abs(step) + 1e-9)


def bridge(first: Band, second: Band) -> tuple[complex, complex]:
    """The stretch that links two words of a label: end to start, or down to the line below."""
    step = (second.points[0] - first.points[-1]) / first.headings[-1]
    if step.real < -0.5 * first.height:
        return first.middle, second.middle
    return first.points[-1], second.points[0]
