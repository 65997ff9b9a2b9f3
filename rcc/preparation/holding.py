"""Takes groups and other columns out of a variable, by additive models."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.errors import InputError
from rcc.preparation.design import Design
from rcc.stats.dependence import unit_ranks
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Floats

_MOST_CATEGORIES = 100
_INTERACTING = 4
_CLEAR_FIT = 1e-3
# In deviations: a column with less left than this is settled by what is held fixed.
_NOTHING_LEFT = 1e-3


class Held(NamedTuple):
    """A pair with the rest taken out. `p_value` tests its link, and `spent` counts rows used up."""

    pair: Pair
    p_value: float
    spent: int
    settled: str | None


class _Fit(NamedTuple):
    explained: float
    p_value: float
    adjusted: Floats


class Holder:
    """Holds a design's groups and adjusted columns fixed. None of them may have a gap."""

    def __init__(self, design: Design, rows: int) -> None:
        groups = np.zeros(rows) if design.group is None else design.group.values
        _, self._codes, self._sizes = np.unique(groups, return_inverse=True, return_counts=True)
        # Curves get fewer terms where rows are scarce.
        degree = int(np.clip(rows / (20 * max(len(design.adjust), 1)), 1, 6))
        terms = [_terms(column, degree) for column in design.adjust]
        if degree > 2:
            terms += [a[:, :1] * b[:, :1] for a, b in combinations(terms[:_INTERACTING], 2)]
        self._basis = _orthonormal(self._within(np.hstack([np.empty((rows, 0)), *terms])))
        self.spent = len(self._sizes) + self._basis.shape[1]

    def left_of(self, values: Floats) -> Floats:
        """Return what the design does not explain of each column of a matrix."""
        within = self._within(values)
        return np.asarray(within - self._basis @ (self._basis.T @ within))

    def column(self, column: Column) -> Column:
        """Categories stay as they are."""
        if column.kind == Kind.CATEGORICAL:
            return column
        return replace(column, values=self.left_of(column.values[:, None])[:, 0])

    def is_settled(self, column: Column) -> bool:
        terms = _terms(column, 0, most_categories=None)
        return bool(self.left_of(terms).std() < _NOTHING_LEFT * terms.std())

    def pair(self, x: Column, y: Column) -> Held:
        """Choose the form of the pair in which one column explains most of the other.

        An effect may follow the cause's own value, or only its distance from what is usual there.
        """
        settled = next((column.name for column in (x, y) if self.is_settled(column)), None)
        if settled or len(x.values) <= self.spent + 20:
            return Held(Pair.from_columns([x, y]), 1.0, self.spent, settled)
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
        return Held(Pair.from_columns(columns), p_value, self.spent, None)

    def _fit(self, cause: Column, effect: Column) -> _Fit:
        """Regress the effect on a curve of the cause, beside the design."""
        rows = len(cause.values)
        terms = _terms(cause, int(np.clip(rows / 40, 2, 10)), most_categories=None)
        target = effect.values if effect.kind == Kind.NUMERIC else _terms(effect, 0, None)[:, 0]
        terms_left, target_left = self.left_of(terms), self.left_of(target[:, None])[:, 0]
        weights, _, rank, _ = np.linalg.lstsq(terms_left, target_left, rcond=1e-6)
        errors = target_left - terms_left @ weights
        free, unexplained = (
            max(rows - self.spent - rank, 1),
            (errors.std() / target_left.std()) ** 2,
        )
        ratio = (1 / max(unexplained, 1e-12) - 1) * free / max(int(rank), 1)
        from scipy.special import fdtrc

        p_value = float(fdtrc(max(rank, 1), free, max(ratio, 0)))
        return _Fit(1 - unexplained, p_value, terms @ weights + errors)

    def _within(self, values: Floats) -> Floats:
        sums = np.zeros((len(self._sizes), values.shape[1]))
        np.add.at(sums, self._codes, values)
        return np.asarray(values - (sums / self._sizes[:, None])[self._codes])


def holder_for(design: Design, *columns: Column) -> Holder:
    """Return a holder for the rows in which the design and these columns all have values."""
    kept = design.complete(*columns)
    return Holder(design[kept], int(kept.sum()))


def held_column(design: Design, column: Column) -> Column:
    """Return what the design leaves of a column, with its gaps in place."""
    kept, values = design.complete(column), np.full(len(column.values), np.nan)
    if kept.any():
        known = replace(column, values=column.values[kept])
        values[kept] = holder_for(design, column).column(known).values
    return replace(column, values=values)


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
