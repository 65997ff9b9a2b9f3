"""Bends a classifier's probabilities to match the frequencies seen on other pairs."""

from typing import Self

import numpy as np

from rcc.models.classifiers.base import binary_targets, to_logits, to_probabilities
from rcc.support.arrays import Flags, Floats, Texts
from rcc.support.estimators import Estimator

# The coefficients (a, b, c) that change nothing.
_IDENTITY = np.array([1.0, 0.0, 0.0])
# Log-odds above this on every pair mean that the classifier never weighs the question.
_SETTLED = 13


class Calibration(Estimator):
    """Maps each question's log-odds z to a·z + b·2·tanh(z/2) + c, with a > 0 and b ≥ 0.

    The map is increasing, and the tanh term lets it temper the extremes alone. The direction has no
    c, so that mirror images keep mirrored answers.
    """

    def fit(self, probabilities: Floats, labels: Texts, weights: Floats) -> Self:
        logits = to_logits(probabilities).T
        self.coefficients_ = np.array(
            [
                _fit_question(z[asked], truth[asked], weights[asked], symmetric)
                for z, (asked, truth), symmetric in zip(
                    logits, binary_targets(labels), (False, False, True), strict=True
                )
            ]
        )
        return self

    def transform(self, probabilities: Floats) -> Floats:
        logits = (_terms(to_logits(probabilities)) * self.coefficients_).sum(axis=-1)
        return to_probabilities(logits)


def _terms(logits: Floats) -> Floats:
    return np.stack([logits, 2 * np.tanh(logits / 2), np.ones_like(logits)], axis=-1)


def _fit_question(logits: Floats, truth: Flags, weights: Floats, symmetric: bool) -> Floats:
    from scipy.optimize import minimize

    if not truth.size or (
        not symmetric and (truth.all() == truth.any() or logits.min() > _SETTLED)
    ):
        return _IDENTITY
    terms = _terms(logits) * np.where(truth, 1, -1)[:, None]
    weights = weights / weights.mean()

    def loss(coefficients: Floats) -> float:
        # The ridge towards the identity keeps a small or separable sample from running away.
        penalty = np.square(coefficients - _IDENTITY).sum()
        return float(weights @ np.logaddexp(0, -terms @ coefficients) + penalty)

    bounds = [(0.02, None), (0, None), (0, 0) if symmetric else (None, None)]
    return np.round(minimize(loss, _IDENTITY, bounds=bounds).x, 4)
