"""Takes groups and other columns out of a variable, by additive models."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.errors import InputError
from rcc.stats.ranks import unit_ranks
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Floats

_MOST_CATEGORIES = 100
# Products are made among this many covariates, as their number grows with the square.
_INTERACTING = 4
_CLEAR_FIT = 1e-3
# In deviations: a column with less left than this is determined by what is held fixed.
_NOTHING_LEFT = 1e-3


class PartialPair(NamedTuple):
    """A pair with the rest taken out by as many `parameters`. `p_value` tests its link.

    `determined` names a column of which nothing is left.
    """

    pair: Pair
    p_value: float
    parameters: int
    determined: str | None


class _Fit(NamedTuple):
    explained: float
    p_value: float
    adjusted: Floats


class Residualiser:
    """Regresses on a level for each group and a curve for each covariate. None may have a gap."""

    def __init__(self, covariates: Sequence[Column], group: Column | None, rows: int) -> None:
        groups = np.zeros(rows) if group is None else group.values
        _, self._codes, self._sizes = np.unique(groups, return_inverse=True, return_counts=True)
        # Curves get fewer terms where rows are scarce.
        degree = int(np.clip(rows / (20 * max(len(covariates), 1)), 1, 6))
        terms = [_terms(column, degree) for column in covariates]
        if degree > 2:
            terms += [a[:, :1] * b[:, :1] for a, b in combinations(terms[:_INTERACTING], 2)]
        self._basis = _orthonormal(self._within(np.hstack([np.empty((rows, 0)), *terms])))
        self.parameters = len(self._sizes) + self._basis.shape[1]

    def residuals(self, values: Floats) -> Floats:
        """Return what the groups and covariates do not explain of each column of a matrix."""
        within = self._within(values)
        return np.asarray(within - self._basis @ (self._basis.T @ within))

    def column(self, column: Column) -> Column:
        """Categories stay as they are."""
        if column.kind == Kind.CATEGORICAL:
            return column
        return replace(column, values=self.residuals(column.values[:, None])[:, 0])

    def determines(self, column: Column) -> bool:
        terms = _terms(column, 0, most_categories=None)
        return bool(self.residuals(terms).std() < _NOTHING_LEFT * terms.std())

    def pair(self, x: Column, y: Column) -> PartialPair:
        """Choose the form of the pair in which one column explains most of the other.

        An effect may follow the cause's own value, or only its distance from what is usual there.
        """
        determined = next((column.name for column in (x, y) if self.determines(column)), None)
        if determined or len(x.values) <= self.parameters + 20:
            return PartialPair(Pair.from_columns([x, y]), 1.0, self.parameters, determined)
        left = self.column(x), self.column(y)
        plain = [self._fit(left[0], y), self._fit(left[1], x)]
        raw = [self._fit(x, y), self._fit(y, x)]
        p_value = min(1.0, 3 * min(fit.p_value for fit in (*plain, *raw)))
        columns = list(left)
        usable = [side for side in (0, 1) if (y, x)[side].kind == Kind.NUMERIC]
        best = max(usable, key=lambda side: raw[side].explained, default=None)
        if best is not None and raw[best].p_value < _CLEAR_FIT:
            cause, effect = (x, y)[best], (y, x)[best]
            fits_better = raw[best].explained > max(fit.explained for fit in plain)
            if fits_better or cause.kind == Kind.CATEGORICAL:
                columns[best], columns[1 - best] = cause, replace(effect, values=raw[best].adjusted)
        return PartialPair(Pair.from_columns(columns), p_value, self.parameters, None)

    def _fit(self, cause: Column, effect: Column) -> _Fit:
        """Regress the effect on a curve of the cause, beside the covariates."""
        rows = len(cause.values)
        terms = _terms(cause, int(np.clip(rows / 40, 2, 10)), most_categories=None)
        target = effect.values if effect.kind == Kind.NUMERIC else _terms(effect, 0, None)[:, 0]
        term_residuals, residuals = self.residuals(terms), self.residuals(target[:, None])[:, 0]
        weights, _, rank, _ = np.linalg.lstsq(term_residuals, residuals, rcond=1e-6)
        errors = residuals - term_residuals @ weights
        free, unexplained = (
            max(rows - self.parameters - rank, 1),
            (errors.std() / residuals.std()) ** 2,
        )
        ratio = (1 / max(unexplained, 1e-12) - 1) * free / max(int(rank), 1)
        from scipy.special import fdtrc

        p_value = float(fdtrc(max(rank, 1), free, max(ratio, 0)))
        return _Fit(1 - unexplained, p_value, terms @ weights + errors)

    def _within(self, values: Floats) -> Floats:
        sums = np.zeros((len(self._sizes), values.shape[1]))
        np.add.at(sums, self._codes, values)
        return np.asarray(values - (sums / self._sizes[:, None])[self._codes])


def _terms(column: Column, degree: int, most_categories: int | None = _MOST_CATEGORIES) -> Floats:
    """Return indicators of categories, or the values and polynomials of their ranks."""
    levels, counts = np.unique(column.values, return_counts=True)
    if column.kind == Kind.CATEGORICAL:
        if most_categories and len(levels) > most_categories:
            raise InputError(
                f"{column.name!r} has {len(levels):,} categories, and --adjust takes "
                f"{most_categories}. Name it with --group."
            )
        commonest = levels[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        return (column.values[:, None] == commonest).astype(float)
    if len(levels) < 2:
        return np.zeros((len(column.values), 1))
    standard = unit_variance(column.values)
    curves = legvander(unit_ranks(column.values) / np.sqrt(3), min(degree, len(levels) - 1))[:, 1:]
    # Ranks flatten the tails, where a square or a cube of the values goes on growing.
    powers = [np.clip(standard, -6, 6) ** power for power in (2, 3) if degree > power]
    return np.column_stack([standard, curves, *powers])


def _orthonormal(terms: Floats) -> Floats:
    if not terms.size:
        return terms
    axes, spreads, _ = np.linalg.svd(terms, full_matrices=False)
    return np.asarray(axes[:, spreads > 1e-7 * np.sqrt(len(terms))])
