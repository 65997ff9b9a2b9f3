"""Tells whether dropping the rows with gaps would change an effect."""

from collections.abc import Sequence

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.diagnostics import Code, Diagnostic
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Floats

_MOST_INDICATORS = 10
# A shift counts if it is this many standard errors, and this share of the effect.
_CLEAR_SHIFT, _MATERIAL_SHIFT = 3, 0.1


def selective_gaps(
    cause: Column, outcome: Column, covariates: Sequence[Column]
) -> Diagnostic | None:
    """Compare the slope in the complete rows with that under gaps which are missing at random.

    Complete rows are right if the gaps do not depend on the outcome. The likelihood of all rows,
    factored as by Anderson (1957), is right if they depend only on what is known. If the two
    differ, the data cannot say which holds.
    """
    rows = np.isfinite(outcome.values)
    columns = [column[rows] for column in (cause, *covariates, outcome)]
    gappy = [column.name for column in columns if not np.isfinite(column.values).all()]
    if not gappy:
        return None
    blocks = list(map(_terms, columns))
    terms, causes = np.hstack(blocks), blocks[0].shape[1]
    whole, complete = np.isfinite(terms).all(axis=0), np.isfinite(terms).all(axis=1)
    centred = terms[complete] - terms[complete].mean(axis=0)
    seen = centred.T @ centred / len(centred)
    regression = seen[:, whole] @ np.linalg.pinv(seen[np.ix_(whole, whole)], hermitian=True)
    change = np.atleast_2d(np.cov(terms[:, whole].T, bias=True)) - seen[np.ix_(whole, whole)]
    slopes, rival = (_slopes(one) for one in (seen, seen + regression @ change @ regression.T))
    weights = centred[:, :-1] @ np.linalg.pinv(seen[:-1, :-1], hermitian=True)[:, :causes]
    residuals = centred[:, -1] - centred[:, :-1] @ slopes
    errors = np.linalg.norm(weights * residuals[:, None], axis=0) / len(centred)
    bar = np.maximum(_CLEAR_SHIFT * errors, _MATERIAL_SHIFT * np.abs(slopes[:causes])) + 1e-9
    return Code.SELECTIVE_GAPS.of(*gappy) if (np.abs(rival - slopes)[:causes] > bar).any() else None


def _slopes(covariance: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(covariance[:-1, :-1], hermitian=True) @ covariance[:-1, -1])


def _terms(column: Column) -> Floats:
    """Return a standardised number, or indicators of the common categories, with gaps in place."""
    known = np.isfinite(column.values)
    if column.kind == Kind.NUMERIC:
        found = unit_variance(column.values[known])[:, None]
    else:
        levels, counts = np.unique(column.values[known], return_counts=True)
        found = 1.0 * (
            column.values[known, None] == levels[np.argsort(-counts)[1:_MOST_INDICATORS]]
        )
    terms = np.full((len(known), found.shape[1]), np.nan)
    terms[known] = found
    return terms
