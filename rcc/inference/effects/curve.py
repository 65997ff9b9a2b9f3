"""The outcome's mean at each value of a numeric cause, with the rest held fixed."""

from dataclasses import dataclass, replace

import numpy as np

from rcc.inference.effects.regression import Fitted, Partialling, least_squares
from rcc.support.arrays import Floats

_POINTS = 41
# Harrell (2015) advises three to six knots, by the size of the sample.
_ROWS_A_KNOT, _MOST_KNOTS, _FEWEST_AT_A_KNOT = 60, 6, 10
_CLEAR_BEND = 0.001
# A step explains at most three quarters of a straight line, and about nine tenths of an S-curve.
_AS_MUCH = 0.95


@dataclass(frozen=True)
class Curve:
    """The mean `outcome` if every row had each value of `cause`, with a pointwise 95% band.

    `shape` is straight (no bend is clear), bends, jumps, peaks or dips. `p_value` tests for no
    bend. Unless it is straight, `contrast` holds two values of the cause, and the change between
    them with its interval.
    """

    cause: list[float]
    outcome: list[float]
    low: list[float]
    high: list[float]
    shape: str
    p_value: float
    contrast: list[float] | None = None

    def scaled(self, cause_unit: float, outcome_unit: float) -> "Curve":
        outcome, low, high = (np.array([self.outcome, self.low, self.high]) * outcome_unit).tolist()
        cause = [value * cause_unit for value in self.cause]
        units = [cause_unit] * 2 + [outcome_unit] * 3
        contrast = self.contrast and np.multiply(self.contrast, units).tolist()
        return Curve(cause, outcome, low, high, self.shape, self.p_value, contrast)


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
    low, high = (means - margins).tolist(), (means + margins).tolist()
    curve = Curve(grid.tolist(), means.tolist(), low, high, "straight", p_value)
    if p_value >= _CLEAR_BEND:
        return curve
    explained = sample.weights @ (target**2 - errors**2)
    jump = _jump(partialling, target, curve, float(explained), inflation, critical**2 * of_mean)
    return jump or _turn(curve, values, critical**2 * variance.covariance, along)


def _turn(curve: Curve, values: Floats, squared_margins: Floats, along: Floats) -> Curve:
    """A curve peaks or dips if its extreme is clear of both ends, allowing for its choice."""
    means = along @ values

    def between(start: int, stop: int) -> tuple[float, float]:
        gap = along[stop] - along[start]
        return float(gap @ values), float(np.sqrt(gap @ squared_margins @ gap))

    shape, (start, stop) = "bends", sorted([int(means.argmin()), int(means.argmax())])
    for turn, sign in (("peaks", 1), ("dips", -1)):
        extreme = int((sign * means).argmax())
        if all(sign * c > 1.3 * m for c, m in (between(end, extreme) for end in (0, -1))):
            shape = turn
    change, margin = between(start, stop)
    ends = [curve.cause[start], curve.cause[stop]]
    return replace(curve, shape=shape, contrast=[*ends, change, change - margin, change + margin])


def _jump(
    partialling: Partialling,
    target: Floats,
    curve: Curve,
    explained: float,
    inflation: float,
    squared_margin: float,
) -> Curve | None:
    """Return two levels in place of the curve, if one step explains about as much as it does."""
    sample = partialling.sample
    cause, weights = sample.cause.values, sample.weights
    cuts = np.unique(np.quantile(cause, np.linspace(0.02, 0.98, 49), method="higher"))
    if not len(cuts := cuts[cuts > cause.min()]):
        return None
    above = 1.0 * (cause[:, None] >= cuts)
    linear = partialling.projection(above)
    steps = partialling.projection(linear - partialling.fit.alike(linear))
    gains = (weights * target @ steps) ** 2 / (weights @ steps**2 + 1e-300)
    best = int(gains.argmax())
    if gains[best] < _AS_MUCH * explained:
        return None
    (size,), each, errors, leverages, _ = least_squares(partialling, steps[:, [best]], target)
    margin = (
        partialling.variance(each, each * errors[:, None], leverages).margins[0] * inflation**0.5
    )
    sides = np.array([0, 0, 1, 1]) - np.average(above[:, best], weights=weights)
    means = np.average(sample.outcome.values, weights=weights) + size * sides
    margins = np.sqrt((margin * sides) ** 2 + squared_margin)
    last, first = float(cause[cause < cuts[best]].max()), float(cuts[best])
    grid = [min(curve.cause[0], last), last, first, max(curve.cause[-1], first)]
    low, high = (means - margins).tolist(), (means + margins).tolist()
    contrast = [last, first, *map(float, (size, size - margin, size + margin))]
    return Curve(grid, means.tolist(), low, high, "jumps", curve.p_value, contrast)


def _natural_spline(values: Floats, knots: Floats) -> Floats:
    """The values, then cubic terms that go on as lines beyond the outer knots."""
    x, knots = ((v - knots[0]) / (knots[-1] - knots[0]) for v in (values[:, None], knots))
    cubes = (np.maximum(x - knots[:-1], 0) ** 3 - np.maximum(x - 1, 0) ** 3) / (1 - knots[:-1])
    return np.hstack([values[:, None], cubes[:, :-1] - cubes[:, -1:]])
