"""The outcome's mean at each value of a numeric cause, with the rest held fixed."""

from dataclasses import dataclass

import numpy as np

from rcc.inference.effects.regression import Fitted, least_squares
from rcc.support.arrays import Floats

_POINTS = 41
# Harrell (2015) advises three to six knots, by the size of the sample.
_ROWS_A_KNOT, _MOST_KNOTS, _FEWEST_AT_A_KNOT = 60, 6, 10
_CLEAR_BEND = 0.001


@dataclass(frozen=True)
class Curve:
    """The mean `outcome` if every row had each value of `cause`, with a pointwise 95% band.

    `shape` is straight (no bend is clear), bends, peaks or dips. `p_value` tests for no bend.
    """

    cause: list[float]
    outcome: list[float]
    low: list[float]
    high: list[float]
    shape: str
    p_value: float

    def scaled(self, cause_unit: float, outcome_unit: float) -> "Curve":
        outcome, low, high = (np.array([self.outcome, self.low, self.high]) * outcome_unit).tolist()
        cause = [value * cause_unit for value in self.cause]
        return Curve(cause, outcome, low, high, self.shape, self.p_value)


def fit_curve(fitted: Fitted, inflation: float) -> Curve | None:
    """Partial the covariates out of a natural spline of the cause."""
    found, partialling, target = fitted
    if partialling is None or target is None:
        return None
    sample = partialling.sample
    cause, outcome = sample.cause.values, sample.outcome.values
    count = int(np.clip(len(cause) // _ROWS_A_KNOT, 3, _MOST_KNOTS))
    knots = np.unique(np.quantile(cause, np.linspace(0.03, 0.97, count), method="nearest"))
    levels, counts = np.unique(cause, return_counts=True)
    if len(levels) <= _MOST_KNOTS:
        knots = levels[counts >= _FEWEST_AT_A_KNOT]
    if len(knots) < 2:
        knots = levels[[0, -1]]
    terms, line = _natural_spline(cause, knots), found.cause_residuals[found.used]
    # The bends are made free of the line, or their residuals would be mostly error.
    linear = partialling.projection(terms)
    turn = np.linalg.pinv(np.linalg.qr(linear, "r"))
    bends = (linear @ turn)[:, 1:]
    residuals = np.hstack(
        [line * turn[0, 0], partialling.projection(bends - partialling.fit.alike(bends))]
    )
    values, weights, errors, _, _ = least_squares(partialling, residuals, target)
    leverages = (weights * residuals).sum(axis=1, keepdims=True)
    variance = partialling.variance(weights, weights * errors[:, None], leverages)
    variance = variance._replace(covariance=variance.covariance * inflation)
    grid = np.unique(cause[(cause >= knots[0]) & (cause <= knots[-1])])
    if len(grid) > _POINTS:
        grid = np.linspace(knots[0], knots[-1], _POINTS)
    along = (_natural_spline(grid, knots) - np.average(terms, 0, sample.weights)) @ turn
    centre, shares = (
        np.average(outcome, weights=sample.weights),
        sample.weights / sample.weights.sum(),
    )
    of_mean = np.square(sample.dependence.sums(((outcome - centre) * shares)[:, None])).sum()
    critical = float(np.median(variance.critical_values))
    margins = critical * np.sqrt(((along @ variance.covariance) * along).sum(axis=1) + of_mean)
    means, p_value = centre + along @ values, variance.p_value(values, first=1)
    shape = (
        _shape(values, critical**2 * variance.covariance, along)
        if p_value < _CLEAR_BEND
        else "straight"
    )
    low, high = (means - margins).tolist(), (means + margins).tolist()
    return Curve(grid.tolist(), means.tolist(), low, high, shape, p_value)


def _shape(values: Floats, squared_margins: Floats, along: Floats) -> str:
    """A curve peaks or dips if its extreme is clear of both ends, allowing for its choice."""
    for shape, sign in (("peaks", 1), ("dips", -1)):
        gaps = along[(sign * along @ values).argmax()] - along[[0, -1]]
        margins = np.sqrt(((gaps @ squared_margins) * gaps).sum(axis=1))
        if (sign * gaps @ values > 1.3 * margins).all():
            return shape
    return "bends"


def _natural_spline(values: Floats, knots: Floats) -> Floats:
    """The values, then cubic terms that go on as lines beyond the outer knots."""
    x, knots = ((v - knots[0]) / (knots[-1] - knots[0]) for v in (values[:, None], knots))
    cubes = (np.maximum(x - knots[:-1], 0) ** 3 - np.maximum(x - 1, 0) ** 3) / (1 - knots[:-1])
    return np.hstack([values[:, None], cubes[:, :-1] - cubes[:, -1:]])
