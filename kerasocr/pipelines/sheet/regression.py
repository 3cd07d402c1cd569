"""Logistic regressions whose weights and values are two instances of one dataclass."""

import math
import operator
from typing import TypeVar

Terms = TypeVar("Terms")

_CLIP = 1e-3


def log_odds(weights: Terms, values: Terms) -> float:
    return float(sum(map(operator.mul, vars(weights).values(), vars(values).values())))


def logit(probability: float) -> float:
    return math.log((probability + _CLIP) / (1 - probability + _CLIP))


def sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
