"""The probability that a reading is right, by logistic regression on the decoder's scores."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from kerasocr.decoding.decoder import Hypothesis

CLIP = 1e-4  # pruning makes probabilities nearer than this to 0 or 1 meaningless
RIDGE = 2.0  # the pull towards the prior's weights, which decides when samples are few
NEWTON_STEPS = 50


@dataclass(frozen=True)
class Calibration:
    """The weights of the log-odds that a reading is right.

    The default weights are cautious: their confidence reaches 0.99 at most.

    >>> round(Calibration().confidence(Hypothesis("a", 0.0, 1.0, (1.0,), (0,))), 2)
    0.99
    """

    bias: float = -0.5
    posterior: float = 0.35  # times the logit of the posterior
    acoustic: float = 0.2  # times the logit of the CTC probability
    length: float = 0.0  # times log(1 + characters)

    def confidence(self, hypothesis: Hypothesis) -> float:
        _, posterior, acoustic, length = _features(hypothesis)
        log_odds = (
            self.bias + self.posterior * posterior + self.acoustic * acoustic + self.length * length
        )
        return 0.5 + 0.5 * math.tanh(log_odds / 2)  # the logistic function, which cannot overflow


def fit(
    hypotheses: Sequence[Hypothesis], correct: Sequence[bool], prior: Calibration | None = None
) -> Calibration:
    """The calibration that best predicts which of these readings were right."""
    if len(hypotheses) != len(correct):
        raise ValueError(f"{len(hypotheses)} hypotheses, but {len(correct)} outcomes")
    default = np.array(astuple(prior or Calibration()))
    features = np.array([_features(h) for h in hypotheses]).reshape(-1, len(default))
    outcomes = np.array(correct, dtype=float)

    def loss(weights: np.ndarray) -> float:
        log_odds = features @ weights
        penalty = RIDGE / 2 * np.square(weights - default).sum()
        return float((np.logaddexp(0, log_odds) - outcomes * log_odds).sum() + penalty)

    weights = default
    for _ in range(NEWTON_STEPS):
        predicted = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        gradient = features.T @ (predicted - outcomes) + RIDGE * (weights - default)
        hessian = features.T * (predicted * (1 - predicted)) @ features
        step = np.linalg.solve(hessian + RIDGE * np.eye(len(default)), gradient)
        while loss(weights - step) > loss(weights):  # a full step overshoots from a poor start
            step /= 2
        weights = weights - step
    return Calibration(*weights.tolist())


def _features(hypothesis: Hypothesis) -> tuple[float, float, float, float]:
    return (
        1.0,
        _logit(hypothesis.posterior),
        _logit(math.exp(hypothesis.ctc_log_prob)),
        math.log1p(len(hypothesis.text)),
    )


def _logit(probability: float) -> float:
    return math.log((probability + CLIP) / (1 - probability + CLIP))
