"""Measures one effect with one set of columns held fixed, or says why that cannot be done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.diagnostics import Code, Diagnostic, quoted
from rcc.inference.effects.arranging import FEWEST_ROWS, Arranged, NoEstimateError, arrange
from rcc.inference.effects.crossfit import CrossFit
from rcc.inference.effects.estimators import (
    Curve,
    Estimate,
    Sensitivity,
    contrasts,
    fit_curve,
    p_value,
    robustness,
    slopes,
    strengths,
)
from rcc.inference.effects.sampling import FEWEST_CLUSTERS, Sampling
from rcc.inference.effects.variables import Variable
from rcc.preparation.prepared import Prepared
from rcc.preparation.rows import too_few_independent
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Floats

MOST_LEVELS = 20
FEWEST_IN_LEVEL = 8
_ROWS_A_COLUMN = 5
# With this share of the variance, one row moves the estimate by three of the others' errors.
_DECISIVE_SHARE = 0.9
# A test of many terms rejects too readily, and is a second look besides.
_CURVE_DOUBT = 20
# The share of an amount's variance that must be left once the rest is held fixed.
_SCANT, _NONE_LEFT = 0.1, 0.005
# Rows are lopsided if some level is this many times rarer among their like than overall.
_LOPSIDED, _MANY_LOPSIDED, _TOO_LOPSIDED = 10, 0.1, 0.35


class Change(NamedTuple):
    effect: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Measured:
    """`changes` is one slope, or the contrast of each of `levels` after the first with the first.

    `size` is the deviation of the outcome's part that follows the cause.
    """

    changes: list[Change]
    raw: list[Change]
    levels: list[float]
    level_rows: list[int]
    p_value: float
    size: float
    curve: Curve | None
    sensitivity: Sensitivity
    rows: int
    compared: str | None
    diagnostics: list[Diagnostic]


def measure(
    cause: Variable,
    outcome: Variable,
    covariates: Sequence[Column],
    prepared: Prepared,
    lag: int = 0,
) -> Measured:
    """Raise `NoEstimateError` rather than return a number that the data does not support."""
    column, levels, diagnostics = _cause_column(cause, outcome)
    target, unit = outcome_column(outcome)
    data = arrange(column, target, covariates, prepared, lag)
    _check(data, len(covariates), len(levels))
    x, y, sampling = data.cause.values, data.outcome.values, data.sampling
    cause_unit = _power_of_two(x) if cause.is_amount else 1.0
    x = x / cause_unit
    causes = x[:, None] if cause.is_amount else 1.0 * (x[:, None] == np.arange(1, len(levels)))
    if (sampling.within(causes).std(axis=0) < 1e-6 * causes.std(axis=0)).any():
        raise NoEstimateError(
            f"Nothing left to compare: some level of {cause.name!r} never shares a group with "
            "another. Merge it with one, or leave out --group."
        )
    # The matrices are small, and more threads only wait for each other.
    with threadpool_limits(1):
        fit = CrossFit(data.covariates, sampling)
        if cause.is_amount or sampling.remove is not None:
            found = slopes(causes, y, fit, sampling)
        else:
            found = contrasts(x.astype(int), y, fit, sampling)
        lopsided = _lopsided(found)
        diagnostics += _overlap(
            cause.name, data.covariates, sampling.within(causes), found, lopsided
        )
        if lopsided > _TOO_LOPSIDED:
            found = slopes(causes, y, fit, sampling)
        _check_influence(data, found, prepared, cause, outcome)
        is_told = prepared.design.group or prepared.design.time
        widening, dependence = (1.0, []) if is_told else _untold(data, found, prepared)
        found = found._replace(reach=found.reach * widening)
        plain = Sampling(sampling.folds, sampling.clusters, sampling.serial)
        raw = slopes(causes, y, CrossFit([], plain), plain)
        curve = fit_curve(x, y, fit, sampling, widening) if cause.is_amount else None
        sensitivity = _sensitivity(found, causes, data)
    size = (causes @ found.values).std()
    if curve is not None and curve.shape != "straight":
        size = np.interp(x, curve.cause, curve.outcome).std()
    return Measured(
        _changes(found, unit / cause_unit),
        _changes(raw._replace(reach=raw.reach * widening), unit / cause_unit),
        levels,
        [] if cause.is_amount else np.bincount(x.astype(int)).tolist(),
        min(p_value(found), 1.0 if curve is None else _CURVE_DOUBT * curve.p_value),
        float(size * unit),
        curve and curve.scaled(cause_unit, unit),
        sensitivity,
        len(y),
        data.compared,
        [*diagnostics, *data.diagnostics, *dependence],
    )


def _cause_column(
    cause: Variable, outcome: Variable
) -> tuple[Column, list[float], list[Diagnostic]]:
    """Number a cause's levels from the reference: the lower of two, or else the commonest."""
    if cause.is_amount:
        return cause.column, [], []
    values = cause.column.values
    known = np.isfinite(values) & np.isfinite(outcome.column.values)
    levels, counts = np.unique(values[known], return_counts=True)
    enough = counts >= FEWEST_IN_LEVEL
    if enough.sum() > MOST_LEVELS:
        raise NoEstimateError(
            f"Too many categories: {cause.name!r} has {len(levels):,}, and the limit is "
            f"{MOST_LEVELS}. Merge some, or name it with --group."
        )
    if enough.sum() < 2:
        raise NoEstimateError(
            f"Too little data: fewer than two values of {cause.name!r} have {FEWEST_IN_LEVEL} rows."
        )
    kept = levels[enough].tolist()
    if len(cause.levels) > 2:
        kept.insert(0, kept.pop(counts[enough].argmax()))
    codes = np.select([values == level for level in kept], range(len(kept)), np.nan)
    diagnostics = []
    if rare := [cause.spelling(level) for level in levels[~enough].tolist()]:
        diagnostics.append(
            Code.RARE_CATEGORIES.of(
                cause.name,
                detail=f"{cause.name!r} has fewer than {FEWEST_IN_LEVEL} rows of "
                f"{', '.join(rare[:5])}{' and others' if rare[5:] else ''}, which are left out.",
            )
        )
    return replace(cause.column, values=codes), kept, diagnostics


def outcome_column(outcome: Variable) -> tuple[Column, float]:
    """Return values of about size 1, and their unit. Two values become 0 and 1."""
    values = outcome.column.values
    if outcome.is_amount:
        unit = _power_of_two(outcome.levels)
        return replace(outcome.column, values=values / unit), unit
    if len(outcome.levels) > 2:
        raise NoEstimateError(
            f"No scale: the outcome {outcome.name!r} has {len(outcome.levels):,} categories, and "
            "an effect needs a number or two values. Make a yes-or-no column of one category."
        )
    flags = np.where(np.isfinite(values), values == outcome.levels.max(initial=-np.inf), np.nan)
    return Column(outcome.name, flags), 1.0


def _power_of_two(values: Floats) -> float:
    return float(np.ldexp(0.5, np.frexp(np.abs(values).max())[1]))


def _check(data: Arranged, held: int, levels: int) -> None:
    for column in (data.cause, data.outcome):
        counts = np.unique(column.values, return_counts=True)[1]
        if counts.sum() - counts.max() < FEWEST_IN_LEVEL:
            raise NoEstimateError(
                f"Too little data: {column.name!r} has the same value in nearly every complete row."
            )
    if levels and np.bincount(data.cause.values.astype(int), minlength=levels).min() < 3:
        raise NoEstimateError(
            f"Too little data: a category of {data.cause.name!r} has almost no complete rows."
        )
    free = len(data.cause.values) - data.sampling.spent
    if free < max(FEWEST_ROWS - 10, _ROWS_A_COLUMN * held):
        raise NoEstimateError(
            f"Too little data: {max(free, 0)} rows are free to compare, with {held} columns held "
            "fixed. Hold fewer fixed."
        )


def _check_influence(
    data: Arranged, found: Estimate, prepared: Prepared, cause: Variable, outcome: Variable
) -> None:
    """Stop if one row moves the estimate by far more than the noise of all the others."""
    squares = np.square(found.influences)
    shares = (squares / (squares.sum(axis=0) + 1e-300)).max(axis=1)
    if shares.max() < _DECISIVE_SHARE or data.sampling.serial:
        return
    amounts = [one.column[data.positions] for one in (cause, outcome) if one.is_amount]
    amounts += [c for c in data.covariates if c.kind == Kind.NUMERIC]
    row = int(shares.argmax())
    if column := max(amounts, key=lambda c: abs(unit_variance(c.values)[row]), default=None):
        place, value = int(prepared.table.lines[data.positions[row]]), column.values[row]
        if column.name not in prepared.numeric:
            raise NoEstimateError(
                Code.INFLUENTIAL_ROW.of(column.name, row=place, value=value).message
            )


def _lopsided(found: Estimate) -> float:
    if found.chances is None:
        return 0.0
    return float((found.chances * _LOPSIDED < found.chances.mean(axis=0)).any(axis=1).mean())


def _overlap(
    name: str, held: Sequence[Column], causes: Floats, found: Estimate, lopsided: float
) -> list[Diagnostic]:
    left = (found.causes_left.var(axis=0) / causes.var(axis=0)).min()
    if left < _NONE_LEFT or (lopsided > _TOO_LOPSIDED and left < _SCANT):
        raise NoEstimateError(
            f"No overlap: what is held fixed ({quoted(column.name for column in held)}) all but "
            f"settles {name!r}, so no two rows are alike in that and differ in it."
        )
    start = f"{lopsided:.0%} of the rows have few like them with another {name!r}."
    if lopsided > _TOO_LOPSIDED:
        return [Code.POOR_OVERLAP.of(name, detail=f"{start} The effect is that among the others.")]
    if lopsided > _MANY_LOPSIDED:
        detail = f"{start} For those the effect is extrapolated, so the interval may be too narrow."
        return [Code.POOR_OVERLAP.of(name, detail=detail)]
    if left < _SCANT:
        return [
            Code.POOR_OVERLAP.of(
                name,
                detail=f"the columns held fixed explain {1 - left:.0%} of {name!r}, so the "
                "effect rests on the small differences that remain.",
            )
        ]
    return []


def _untold(data: Arranged, found: Estimate, prepared: Prepared) -> tuple[float, list[Diagnostic]]:
    """Widen an interval for rows that resemble each other, where no group or time is named."""
    context = prepared.context(Pair.from_columns([data.cause, data.outcome]))
    size, held = context.clusters, {column.name for column in data.covariates}
    # A few groups are a column like any other, to be held fixed or not.
    if size and (size.cause.facts["groups"] < FEWEST_CLUSTERS or size.cause.columns[0] in held):
        size = None
    # What is held fixed may account for the rows' order, so only the residuals count.
    residuals = np.column_stack([found.causes_left[:, 0], found.outcome_left])
    size = context._replace(clusters=size).effective_size(
        Pair(residuals[np.argsort(data.positions)])
    )
    if size is None:
        return 1.0, []
    if size.rows < FEWEST_ROWS and size.cause.kind is Code.SERIES:
        raise NoEstimateError(too_few_independent(size, FEWEST_ROWS).message)
    widened = Code.INTERVAL_WIDENED.of(data.cause.name, rows=size.rows)
    return max(len(residuals) / size.rows, 1) ** 0.5, [size.cause, widened]


def _sensitivity(found: Estimate, causes: Floats, data: Arranged) -> Sensitivity:
    clearest = int(np.argmax(np.abs(found.values) / (found.margins + 1e-300)))
    names = sorted(
        {column.name for column in data.covariates} - {data.cause.name, data.outcome.name}
    )
    shares = strengths(causes[:, clearest], data.outcome.values, data.covariates, names)
    strongest = max(names, key=shares.__getitem__, default=None)
    return Sensitivity(robustness(found, clearest), strongest, shares.get(strongest or ""))


def _changes(found: Estimate, unit: float) -> list[Change]:
    ends = found.values[:, None] + np.outer(found.margins, [0, -1, 1])
    return [Change(*row) for row in (ends * unit).tolist()]
