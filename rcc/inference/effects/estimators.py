"""How strong a hidden cause would have to be to erase an effect (Cinelli and Hazlett, 2020)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from rcc.data.columns import Column
from rcc.inference.effects.crossfit import CrossFit, terms_of
from rcc.inference.effects.sampling import Sampling
from rcc.support.arrays import Floats, Ints

# A row counts as at most this many times its level's usual weight.
_MOST_WEIGHT = 25
_POINTS = 41
_ROWS_A_KNOT = 60
_MOST_KNOTS = 6
_FEWEST_AT_A_KNOT = 10
_CLEAR_BEND = 0.001


class Estimate(NamedTuple):
    """`reach` is the number of deviations in half a 95% interval.

    `causes_left` and `outcome_left` are what the rest does not explain. `chances` has each row's
    probability of each level, where those were estimated. `influences` says by how much each
    row moves each value.
    """

    values: Floats
    covariance: Floats
    reach: float
    causes_left: Floats
    outcome_left: Floats
    influences: Floats
    chances: Floats | None = None

    @property
    def margins(self) -> Floats:
        return np.asarray(self.reach * np.sqrt(self.covariance.diagonal()))


def slopes(
    causes: Floats, outcome: Floats, fit: CrossFit, sampling: Sampling, trees: bool = True
) -> Estimate:
    """Estimate β in outcome = causes · β + g(covariates) + error, for causes of shape (rows, k)."""
    # Taking a first guess out keeps the errors of the causes' models from shrinking β.
    first = fit.first_slopes(causes, outcome)
    causes_left = np.column_stack([fit.left_of(cause, trees) for cause in causes.T])
    errors = fit.left_of(outcome - causes @ first)
    solving = np.linalg.pinv(causes_left).T
    correction = errors @ solving
    errors = errors - causes_left @ correction
    leverages = (solving * causes_left).sum(axis=1)
    covariance, reach = sampling.spread(solving * errors[:, None], leverages)
    influences = solving * (errors / np.maximum(1 - leverages, 1e-3))[:, None]
    return Estimate(first + correction, covariance, reach, causes_left, errors, influences)


def contrasts(levels: Ints, outcome: Floats, fit: CrossFit, sampling: Sampling) -> Estimate:
    """Estimate how the mean outcome would differ if all rows had each level instead of level 0.

    This is augmented inverse-probability weighting, with weights that sum to one.
    """
    flags = levels[:, None] == np.arange(levels.max() + 1)
    shifts = np.r_[0, fit.first_slopes(flags[:, 1:].astype(float), outcome)]
    shared = fit.mean(outcome - shifts[levels])
    # Each level's own model learns only how it differs from the shared one.
    means = np.column_stack([shared + fit.mean(outcome - shared, one) for one in flags.T])
    if flags.shape[1] == 2:
        chances = np.array([1, 0]) + np.outer(fit.chance(flags[:, 1]), [-1, 1])
    else:
        chances = np.column_stack([fit.chance(one) for one in flags.T])
        chances /= chances.sum(axis=1, keepdims=True)
    weights = flags / np.maximum(chances, flags.mean(axis=0) / _MOST_WEIGHT)
    weights /= weights.sum(axis=0)
    errors = outcome - means[np.arange(len(levels)), levels]
    corrections = errors @ weights
    influences = (means - means.mean(axis=0)) / len(levels)
    influences += weights * (errors[:, None] - corrections)
    totals = means.mean(axis=0) + corrections
    leverages = weights.sum(axis=1) * (flags.shape[1] - 1) / flags.shape[1]
    influences = influences[:, 1:] - influences[:, :1]
    covariance, reach = sampling.spread(influences, leverages)
    left = (flags - chances)[:, 1:]
    return Estimate(totals[1:] - totals[0], covariance, reach, left, errors, influences, chances)


@dataclass(frozen=True)
class Curve:
    """The mean `outcome` if every row had each value of `cause`, with a pointwise 95% band.

    `shape` is straight (no bend is clear), bends, peaks or dips. `p_value` tests for a flat line.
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


def fit_curve(
    cause: Floats, outcome: Floats, fit: CrossFit, sampling: Sampling, widening: float
) -> Curve:
    count = int(np.clip(len(cause) // _ROWS_A_KNOT, 3, _MOST_KNOTS))
    knots = np.unique(np.quantile(cause, np.linspace(0.03, 0.97, count), method="nearest"))
    levels, counts = np.unique(cause, return_counts=True)
    if len(levels) <= _MOST_KNOTS:
        knots = levels[counts >= _FEWEST_AT_A_KNOT]
    if len(knots) < 2:
        knots = levels[[0, -1]]
    terms = _natural_spline(cause, knots)
    # The raw terms are nearly parallel, and their leftovers would be mostly error.
    centre, turn = terms.mean(axis=0), np.linalg.pinv(np.linalg.qr(terms - terms.mean(axis=0))[1])
    found = slopes((terms - centre) @ turn, outcome, fit, sampling, trees=False)
    found = found._replace(reach=found.reach * widening)
    grid = np.unique(cause[(cause >= knots[0]) & (cause <= knots[-1])])
    if len(grid) > _POINTS:
        grid = np.linspace(knots[0], knots[-1], _POINTS)
    along = (_natural_spline(grid, knots) - centre) @ turn
    means = outcome.mean() + along @ found.values
    shares = np.full(len(outcome), 1 / len(outcome))
    of_mean = sampling.spread(((outcome - outcome.mean()) * shares)[:, None], shares)[0][0, 0]
    margins = found.reach * np.sqrt(((along @ found.covariance) * along).sum(axis=1) + of_mean)
    shape = _shape(found, along) if p_value(found, first=1) < _CLEAR_BEND else "straight"
    low, high = (means - margins).tolist(), (means + margins).tolist()
    return Curve(grid.tolist(), means.tolist(), low, high, shape, p_value(found))


def p_value(found: Estimate, first: int = 0) -> float:
    """Wald's test that the values from `first` on are all zero."""
    values, covariance = found.values[first:], found.covariance[first:, first:]
    if not len(values):
        return 1.0
    statistic = values @ np.linalg.pinv(covariance, hermitian=True) @ values
    return float(chdtrc(len(values), statistic * (1.96 / found.reach) ** 2))


def _shape(found: Estimate, along: Floats) -> str:
    """A curve peaks or dips if its extreme stands clear of both ends."""
    for shape, sign in (("peaks", 1), ("dips", -1)):
        gaps = along[(sign * along @ found.values).argmax()] - along[[0, -1]]
        margins = found.reach * np.sqrt(((gaps @ found.covariance) * gaps).sum(axis=1))
        if (sign * gaps @ found.values > 1.3 * margins).all():
            return shape
    return "bends"


def _natural_spline(values: Floats, knots: Floats) -> Floats:
    """A line, then cubic terms that go on as lines beyond the outer knots."""
    x, knots = ((v - knots[0]) / (knots[-1] - knots[0]) for v in (values[:, None], knots))
    cubes = (np.maximum(x - knots[:-1], 0) ** 3 - np.maximum(x - 1, 0) ** 3) / (1 - knots[:-1])
    return np.hstack([x, cubes[:, :-1] - cubes[:, -1:]])


@dataclass(frozen=True)
class Sensitivity:
    """A hidden cause erases the effect if it explains `share` of what is left of both columns.

    For comparison, `strongest` is the column held fixed that confounds most, and `strongest_share`
    its strength on the same scale.
    """

    share: float
    strongest: str | None = None
    strongest_share: float | None = None


def robustness(found: Estimate, position: int) -> float:
    explained = found.values[position] * found.causes_left[:, position].std()
    return _equal_share(abs(explained) / (found.outcome_left.std() + 1e-300))


def strengths(
    cause: Floats, outcome: Floats, covariates: Sequence[Column], names: Iterable[str]
) -> dict[str, float]:
    """Return for each named covariate the share of both columns that would bias a line as much."""
    rows = len(cause)
    parts = [terms_of([column], rows).blocks[0] for column in covariates]
    terms = np.column_stack([np.ones(rows), *parts, *(_standard(v) for v in (cause, outcome))])
    owners = np.repeat(["", *(c.name for c in covariates)], [1, *(p.shape[1] for p in parts)])
    gram = terms.T @ terms

    def unexplained(given: np.ndarray) -> tuple[float, float]:
        kept = np.flatnonzero(given)
        cross = gram[kept, -2:]
        left = gram[-2:, -2:] - cross.T @ np.linalg.lstsq(gram[np.ix_(kept, kept)], cross)[0]
        left += 1e-9 * np.eye(2)
        return left[0, 0], left[1, 1] - left[0, 1] ** 2 / left[0, 0]

    with_all, found = np.array(unexplained(np.ones(len(owners), bool))), {}
    for name in names:
        of_cause, of_outcome = np.clip(1 - with_all / unexplained(owners != name), 0, 0.999)
        found[name] = _equal_share(np.sqrt(of_cause * of_outcome / (1 - of_cause)))
    return found


def _equal_share(bias: float) -> float:
    """Solve share / sqrt(1 - share) = bias."""
    return float(2 / (1 + np.sqrt(1 + 4 / np.clip(bias, 1e-9, 1e9) ** 2)))


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1))
