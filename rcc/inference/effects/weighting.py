"""The effect of a category by augmented inverse-probability weighting.

The scores are those of Chernozhukov et al. (2018), with weights that sum to one (Hájek, 1971).
"""

from dataclasses import dataclass, replace

import numpy as np

from rcc.data.columns import Kind
from rcc.diagnostics import Code
from rcc.inference.effects.nuisance import CrossFit, terms_of
from rcc.inference.effects.regression import no_overlap
from rcc.inference.effects.sample import FEWEST_IN_LEVEL, Estimate, Sample
from rcc.preparation.derived import is_banded
from rcc.stats.projection import Projection
from rcc.stats.variance import robust_variance
from rcc.support.arrays import Flags, Floats

METHOD = "augmented inverse-probability weighting"
# A row has no overlap if a level is this many times rarer among its like than overall. Its weight
# stops there. For two equal levels that is a propensity of 0.02.
_RAREST = 25
# If more rows than this have none, only those with good overlap are kept: for two equal levels,
# a propensity from 0.1 to 0.9 (Crump, Hotz, Imbens and Mitnik, 2009).
_MOST_UNMATCHED, _RAREST_KEPT = 0.1, 5
# With less of its variance left than this, the covariates decide the cause.
_LEAST_LEFT = 0.1


@dataclass(frozen=True)
class Overlap:
    """The estimate rests on `rows` out of `of`, and `unmatched` have no like at another level.

    For each level, the reference first, `effective_rows` is what its weighted rows are worth
    (Kish, 1965), and `propensity` the 5th, 50th and 95th percentile in its rows of the probability
    of not having the reference.
    """

    rows: int
    of: int
    unmatched: int
    effective_rows: list[int]
    propensity: list[list[float]]


def weigh(sample: Sample) -> Estimate:
    levels, outcome, given = sample.cause.values.astype(int), sample.outcome.values, sample.weights
    numbers = (c.values for c in sample.covariates if c.kind == Kind.NUMERIC)
    if any(is_banded(sample.cause.values, values) for values in numbers):
        raise no_overlap(sample)
    flags = levels[:, None] == np.arange(sample.levels)
    terms = terms_of(sample.covariates, len(sample))
    fit = CrossFit(terms, given, None, Projection(given), exact=False)
    propensities = _propensities(fit, flags)
    if ((flags - propensities).var(axis=0) < _LEAST_LEFT * flags.var(axis=0)).all():
        raise no_overlap(sample)
    usual = np.average(flags, axis=0, weights=given)
    # The treated need only rows like them at the reference.
    rarity = (usual / propensities)[:, : 1 if sample.on_treated else None].max(axis=1)
    asked = levels > 0 if sample.on_treated else np.ones(len(sample), bool)
    unmatched = asked & (rarity > _RAREST)
    is_trimmed = unmatched.sum() > _MOST_UNMATCHED * asked.sum()
    kept = rarity <= _RAREST_KEPT if is_trimmed else np.ones(len(sample), bool)
    if flags[kept].sum(axis=0).min() < FEWEST_IN_LEVEL:
        raise no_overlap(sample)

    shifts, shared = fit.beside(sample.causes, outcome)
    shared = shared[:, None] + np.r_[0, shifts]
    # Each level's own model learns only how it differs from the shared one.
    needed = range(1 if sample.on_treated else sample.levels)
    means = shared.copy()
    for level in needed:
        means[:, level] += fit.mean(outcome - shared[:, level], flags[:, level])
    errors = outcome - means[np.arange(len(sample)), levels]
    propensities = np.maximum(propensities, usual / _RAREST * np.isin(range(sample.levels), needed))
    parts = [
        _contrast(sample, level, kept * given, propensities, means)
        for level in range(1, sample.levels)
    ]
    values, weights, influences = (np.array(part).T for part in zip(*parts, strict=True))
    variance = robust_variance(weights, influences, np.abs(weights), sample.dependence)
    used = kept & _within_reach(propensities, levels) if sample.on_treated else kept
    overlap = _overlap(flags, np.abs(weights).max(axis=1), propensities, used, unmatched)
    found = Estimate(
        values, variance, sample.estimand, METHOD, used, weights, influences,
        (flags - propensities)[:, 1:], errors, details={"overlap": overlap},
    )  # fmt: skip
    return _qualified(found, sample, is_trimmed, unmatched.sum() / asked.sum())


def _propensities(fit: CrossFit, flags: Flags) -> Floats:
    if flags.shape[1] == 2:
        found = np.array([1, 0]) + np.outer(fit.propensity(flags[:, 1]), [-1, 1])
    else:
        found = np.column_stack([fit.propensity(one) for one in flags.T])
    found = np.maximum(found, 1e-9)
    return np.asarray(found / found.sum(axis=1, keepdims=True))


def _contrast(
    sample: Sample, level: int, given: Floats, propensities: Floats, means: Floats
) -> tuple[float, Floats, Floats]:
    """Return the effect of one level, the weight of each row's outcome in it, and its influence."""
    levels, outcome = sample.cause.values, sample.outcome.values
    tilt = propensities[:, level] if sample.on_treated else 1
    target = given * (levels == level) if sample.on_treated else given
    target = target / target.sum()
    gaps = means[:, level] - means[:, 0]
    value, weights = target @ gaps, np.zeros(len(sample))
    influences = target * (gaps - value)
    for side, sign in ((level, 1), (0, -1)):
        own = given * (levels == side) * tilt / propensities[:, side]
        own, errors = own / own.sum(), outcome - means[:, side]
        value += sign * own @ errors
        weights += sign * own
        influences += sign * own * (errors - own @ errors)
    return float(value), weights, influences


def _within_reach(propensities: Floats, levels: np.ndarray) -> Flags:
    """Rows at the reference that are unlike every treated row carry next to no weight."""
    return np.asarray(propensities[:, 0] <= propensities[levels > 0, 0].max())


def _overlap(
    flags: Flags, weights: Floats, propensities: Floats, used: Flags, unmatched: Flags
) -> Overlap:
    effective = [round(weights[one].sum() ** 2 / np.square(weights[one]).sum()) for one in flags.T]
    spreads = [np.quantile(1 - propensities[one, 0], [0.05, 0.5, 0.95]).tolist() for one in flags.T]
    return Overlap(int(used.sum()), len(used), int(unmatched.sum()), effective, spreads)


def _qualified(found: Estimate, sample: Sample, is_trimmed: bool, unmatched: float) -> Estimate:
    name = sample.cause.name
    start = (
        f"{unmatched:.0%} of the rows in question have hardly any like them with another {name!r}."
    )
    if is_trimmed:
        rows = f"{found.used.sum():,} of {len(sample):,} rows"
        advice = "" if sample.on_treated else " To ask about the treated rows, add --on-treated."
        detail = f"{start} The effect is that in the {rows} that can be compared.{advice}"
        found = replace(found, estimand=f"{found.estimand} in the {rows} that overlap")
    elif unmatched > _MOST_UNMATCHED / 2:
        detail = f"{start} For those the effect is extrapolated, so the interval may be too narrow."
    else:
        return found
    return replace(found, diagnostics=[Code.POOR_OVERLAP.of(name, detail=detail)])
