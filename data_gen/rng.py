"""Random draws for one sample."""

import math
import random
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Range = tuple[float, float]
Floats = NDArray[np.floating]
T = TypeVar("T")


@cache
def _normals() -> Floats:
    return np.random.default_rng(0).standard_normal(1 << 22, np.float32)


class Rng(random.Random):
    """Convenient random draws, seeded from a NumPy generator.

    Scalars come from Python's `random`, which draws them faster. Arrays come from `numpy`.

    >>> 2 <= Rng(np.random.default_rng(0)).log_uniform((2, 200)) <= 200
    True
    """

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng.bit_generator.random_raw())
        self.numpy = rng

    def choice(self, options: Sequence[T]) -> T:  # type: ignore[override]
        return options[int(self.random() * len(options))]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def uniform_in(self, bounds: Range) -> float:
        return bounds[0] + (bounds[1] - bounds[0]) * self.random()

    def log_uniform(self, bounds: Range) -> float:
        return bounds[0] * math.exp(math.log(bounds[1] / bounds[0]) * self.random())

    def triangular_noise(self, limit: float) -> float:
        """A value within ±limit, more often near zero."""
        return limit * (self.random() - self.random())

    def choice_cumulative(self, options: Sequence[T], running_weights: Sequence[float]) -> T:
        return options[bisect_left(running_weights, self.random() * running_weights[-1])]

    def weighted(self, weights: Mapping[T, float]) -> T:
        left = self.random() * sum(weights.values())
        for choice, weight in weights.items():
            if (left := left - weight) < 0:
                return choice
        return next(iter(weights))  # reached only through rounding

    def normals(self, *shape: int) -> Floats:
        """Standard normal noise, cut from one table because drawing it costs more than a word."""
        size, table = math.prod(shape), _normals()
        if 2 * size > len(table):
            return self.numpy.standard_normal(shape, np.float32)
        start = int(self.random() * (len(table) - size))
        return table[start : start + size].reshape(shape)


def random_square(image: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """Cut a square from a random place. It is smaller if the image is too small for it."""
    top, left = (rng.integers(max(0, length - side) + 1) for length in image.shape[:2])
    return image[top : top + side, left : left + side]
