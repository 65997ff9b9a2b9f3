"""The effect in each subgroup, and the balance of an experiment's arms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from rcc.data.columns import Column
from rcc.errors import InputError
from rcc.inference.effects.measuring import Measured
from rcc.inference.effects.nuisance import screening_terms
from rcc.inference.effects.sample import NoEstimateError, codes_of
from rcc.inference.effects.variables import Variable
from rcc.preparation.prepare import MOST_LEVELS
from rcc.stats.projection import Projection
from rcc.stats.variance import Dependence, Variance
from rcc.support.arrays import Flags

# An amount with more values than this is cut at its quartiles.
_MOST_VALUES = 8


@dataclass(frozen=True)
class Subgroup:
    """The effect in the rows with one `value`. A cause of several categories has one a `level`."""

    value: str
    effect: float | None
    interval: tuple[float, float] | None
    rows: int
    standard_error: float | None = None
    level: str | None = None
    reason: str | None = None


def by_subgroup(
    by: Variable, cause: Variable, measure: Callable[[Flags], Measured]
) -> tuple[list[Subgroup], float | None]:
    """Estimate in each subgroup by itself, and test that their effects are equal."""
    found, measured = [], []
    for value, rows in _subgroups(by):
        try:
            one = measure(rows)
        except NoEstimateError as error:
            found.append(Subgroup(value, None, None, int(rows.sum()), reason=str(error)))
            continue
        measured.append(one)
        names = list(map(cause.spelling, one.levels[1:])) if len(one.levels) > 2 else [None]
        found += [
            Subgroup(value, change.effect, change[1:], one.rows, error, name)
            for change, error, name in zip(
                one.changes, one.variance.standard_errors.tolist(), names, strict=True
            )
        ]
    if len(measured) < 2:
        return found, None
    values = np.array([change.effect for one in measured for change in one.changes])
    differences = np.kron(np.diff(np.eye(len(measured)), axis=0), np.eye(len(measured[0].changes)))
    covariance = (
        differences @ block_diag(*(one.variance.covariance for one in measured)) @ differences.T
    )
    freedom = np.full(len(differences), sum(one.variance.freedom.min() for one in measured))
    return found, Variance(covariance, freedom).p_value(differences @ values)


def _subgroups(by: Variable) -> list[tuple[str, Flags]]:
    values = by.column.values
    if by.is_amount and len(by.levels) > _MOST_VALUES:
        cuts = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="lower"))
        bands = [
            (low < values) & (values <= high) for low, high in pairwise([-np.inf, *cuts, np.inf])
        ]
        return [
            (
                " to ".join(
                    dict.fromkeys(by.shown(end) for end in (values[band].min(), values[band].max()))
                ),
                band,
            )
            for band in bands
            if band.any()
        ]
    if len(by.levels) > MOST_LEVELS:
        raise InputError(
            f"{by.name!r} has {len(by.levels):,} categories, and --by takes {MOST_LEVELS}."
        )
    return [(by.spelling(level), values == level) for level in by.levels.tolist()]


@dataclass(frozen=True)
class Balance:
    """How far each column differs with the cause, in deviations, and a test of them all."""

    differences: dict[str, float]
    p_value: float


def balance(cause: Variable, columns: Sequence[Column], group: Column | None) -> Balance | None:
    """A score test that no column predicts the assignment, within groups if it varies in them."""
    rows = np.isfinite(cause.column.values) & (True if group is None else np.isfinite(group.values))
    parts = {column.name: screening_terms(column[rows], bends=False) for column in columns}
    parts = {name: terms for name, terms in parts.items() if terms.size}
    if not parts:
        return None
    assigned, weights = screening_terms(cause.column[rows], bends=False), np.ones(rows.sum())
    # A standardised indicator's two values lie this far apart.
    spans = 1 if cause.is_amount else np.ptp(assigned, axis=0)
    groups = None if group is None else codes_of(group.values[rows])
    within = Projection(weights, [] if groups is None else [groups])
    is_blocked = within(assigned).std() > 1e-6
    within = within if is_blocked else Projection(weights)
    assigned, terms = within(assigned), within(np.hstack(list(parts.values())))
    scores = (terms[:, :, None] * assigned[:, None]).reshape(len(terms), -1)
    scores = Dependence(None if is_blocked else groups).sums(scores)
    total, gram = scores.sum(axis=0), scores.T @ scores
    p_value = float(chdtrc(np.linalg.matrix_rank(gram), total @ np.linalg.pinv(gram) @ total))
    slopes = {
        name: np.linalg.lstsq(assigned, within(own))[0].T * spans for name, own in parts.items()
    }
    largest = {name: float(found.flat[np.abs(found).argmax()]) for name, found in slopes.items()}
    return Balance(largest, p_value)
