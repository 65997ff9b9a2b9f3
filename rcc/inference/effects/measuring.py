"""Measures one effect with one set of columns held fixed, or says why that cannot be done."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.diagnostics import Code, Diagnostic, quoted, warning_texts
from rcc.errors import InputError
from rcc.inference.effects.curve import Curve, fit_curve
from rcc.inference.effects.designs import estimate
from rcc.inference.effects.regression import partial_out
from rcc.inference.effects.sample import (
    FEWEST_CLUSTERS,
    FEWEST_IN_LEVEL,
    FEWEST_ROWS,
    Change,
    Estimate,
    NoEstimateError,
    Sample,
    refusal,
)
from rcc.inference.effects.sensitivity import Sensitivity, sensitivity
from rcc.inference.effects.variables import Variable
from rcc.preparation.gaps import selective_gaps
from rcc.preparation.prepare import MOST_LEVELS
from rcc.preparation.prepared import Prepared
from rcc.preparation.rows import too_few_independent
from rcc.stats.scaling import unit_variance
from rcc.stats.variance import Dependence, Variance
from rcc.support.arrays import Flags, Floats

# More rows would cost memory, and narrow an interval only beyond what the design can vouch for.
MOST_ROWS = 200_000
_ROWS_A_COLUMN = 5
# Two groups on one side of a comparison give one degree of freedom, or a little less.
_LEAST_FREEDOM = 0.7
# One row with this share of the variance moves the estimate by three of the others' errors. It is
# taken for a fault if one of its values also lies this many deviations out.
_DECISIVE_SHARE, _FAR_OUT = 0.9, 4
# Bonferroni's share of the risk that goes to the test of a bend, beside that of the slope.
_RISK_OF_A_BEND = 0.1


class Contrast(NamedTuple):
    """Which rows an effect is averaged over, and the level with which the others are compared."""

    on_treated: bool = False
    reference: str | None = None


@dataclass(frozen=True)
class Measured:
    """`changes` is one slope, or the contrast of each of `levels` after the first with the first.

    `size` is the deviation of the outcome's part that follows the cause. `details` holds what only
    one design gives, under the names of the answer's fields.
    """

    changes: list[Change]
    variance: Variance
    raw: list[Change]
    levels: list[float]
    level_rows: list[int]
    p_value: float
    size: float
    estimand: str
    method: str
    rows: int
    diagnostics: list[Diagnostic]
    held: list[str]
    curve: Curve | None = None
    sensitivity: Sensitivity | None = None
    details: dict[str, Any] = field(default_factory=dict)


def measure(
    cause: Variable,
    outcome: Variable,
    covariates: Sequence[Column],
    prepared: Prepared,
    contrast: Contrast = Contrast(),  # noqa: B008
    lag: int = 0,
    among: Flags | None = None,
    quick: bool = False,
) -> Measured:
    """Raise `NoEstimateError` rather than return a number that the data does not support.

    For a subgroup, `among` flags the table's rows, and the curve and the sensitivity are left out.
    A `quick` estimate takes each covariate as a cubic, and learns nothing.
    """
    # In a panel, the untreated rows show how far a few treated ones could stray by chance.
    fewest = 1 if prepared.design.group and prepared.design.time else FEWEST_IN_LEVEL
    column, levels, diagnostics = _cause_column(cause, outcome, contrast.reference, fewest)
    target, unit = outcome_column(outcome)
    cause_unit = _power_of_two(cause.levels) if cause.is_amount else 1.0
    column = replace(column, values=column.values / cause_unit)
    sample, dropped = _sample(column, target, covariates, prepared, among)
    sample = replace(sample, levels=len(levels), on_treated=contrast.on_treated, quick=quick)
    _check_size(sample, fewest)
    is_randomised = cause.name in prepared.randomised
    # The matrices are small, and more threads only wait for each other.
    with nullcontext() if quick else threadpool_limits(1):
        sample, fitted = estimate(sample, is_randomised, lag)
        found = fitted.estimate
        _check_support(sample, found, prepared, {cause.name: cause_unit, outcome.name: unit})
        inflation, dependence = _untold_dependence(sample, found, prepared)
        found = _guarded(sample, found, inflation)
        raw = _guarded(sample, _raw(sample), inflation)
        curve = fit_curve(fitted, inflation) if cause.is_amount and among is None else None
        is_assumed = not (is_randomised or sample.instruments or "event_study" in found.details)
        unit_ratio = unit / cause_unit
        hidden = sensitivity(sample, found, unit_ratio) if is_assumed and among is None else None
    size, p_value = (sample.causes @ found.values).std(), found.variance.p_value(found.values)
    if curve is not None:
        p_value = min(p_value / (1 - _RISK_OF_A_BEND), curve.p_value / _RISK_OF_A_BEND, 1)
        if curve.shape != "straight":
            size = np.interp(sample.cause.values, curve.cause, curve.outcome).std()
    events = [event.scaled(unit) for event in found.details.get("event_study", ())]
    return Measured(
        found.changes(unit_ratio),
        found.variance.scaled(unit_ratio),
        raw.changes(unit_ratio),
        levels,
        np.bincount(sample.cause.values[found.used].astype(int)).tolist() if levels else [],
        p_value,
        float(size * unit),
        found.estimand,
        found.method,
        int(found.used.sum()),
        [*diagnostics, *dropped, *found.diagnostics, *dependence],
        [column.name for column in covariates],
        curve and curve.scaled(cause_unit, unit),
        hidden,
        found.details | ({"event_study": events} if events else {}),
    )


def _cause_column(
    cause: Variable, outcome: Variable, reference: str | None, fewest: int
) -> tuple[Column, list[float], list[Diagnostic]]:
    """Number a cause's levels from the reference: by default the lower of two, or the commonest."""
    if cause.is_amount:
        return cause.column, [], []
    values, name = cause.column.values, cause.name
    known = np.isfinite(values) & np.isfinite(outcome.column.values)
    levels, counts = np.unique(values[known], return_counts=True)
    enough = counts >= (fewest if len(levels) == 2 else FEWEST_IN_LEVEL)
    if enough.sum() > MOST_LEVELS:
        detail = (
            f"{name!r} has {len(levels):,}, and the limit is {MOST_LEVELS}. Merge some, or name it "
            "with --group."
        )
        raise refusal(Code.TOO_MANY_CATEGORIES, detail, name)
    if enough.sum() < 2:
        detail = f"fewer than two values of {name!r} have {FEWEST_IN_LEVEL} rows."
        raise refusal(Code.TOO_LITTLE_DATA, detail, name)
    kept = levels[enough].tolist()
    first = int(counts[enough].argmax()) if len(cause.levels) > 2 else 0
    if reference is not None:
        spelled = [cause.spelling(level).casefold() for level in kept]
        if (wanted := str(reference).strip().casefold().removesuffix(".0")) not in spelled:
            choices = quoted(map(cause.spelling, kept))
            raise InputError(
                f"{name!r} has no level {reference!r} to compare with. It has {choices}."
            )
        first = spelled.index(wanted)
    kept.insert(0, kept.pop(first))
    codes = np.select([values == level for level in kept], range(len(kept)), np.nan)
    found = []
    if rare := [cause.spelling(level) for level in levels[~enough].tolist()]:
        detail = (
            f"{name!r} has fewer than {FEWEST_IN_LEVEL} rows of {quoted(rare)}, which are left out."
        )
        found.append(Code.RARE_CATEGORIES.of(name, detail=detail))
    return Column(name, codes, Kind.CATEGORICAL), kept, found


def outcome_column(outcome: Variable) -> tuple[Column, float]:
    """Return values of about size 1, and their unit. Two values become 0 and 1."""
    values = outcome.column.values
    if outcome.is_amount:
        unit = _power_of_two(outcome.levels)
        return replace(outcome.column, values=values / unit), unit
    if len(outcome.levels) > 2:
        detail = (
            f"the outcome {outcome.name!r} has {len(outcome.levels):,} categories, and an effect "
            "needs a number or two values. Make a yes-or-no column of one category."
        )
        raise refusal(Code.NO_SCALE, detail, outcome.name)
    flags = np.where(np.isfinite(values), values == outcome.levels.max(initial=-np.inf), np.nan)
    return Column(outcome.name, flags), 1.0


def _power_of_two(values: Floats) -> float:
    """A deviation that rounds nothing. It goes by the range, as values may lie far from zero."""
    return float(np.ldexp(0.5, np.frexp(np.ptp(values))[1]))


def _sample(
    cause: Column,
    outcome: Column,
    covariates: Sequence[Column],
    prepared: Prepared,
    among: Flags | None,
) -> tuple[Sample, list[Diagnostic]]:
    design, given = prepared.design, list(filter(None, [prepared.weights]))
    kept, found = prepared.rows([cause, outcome, *covariates, *prepared.instruments, *given])
    kept = kept if among is None else kept[among[kept]]
    if len(kept) < FEWEST_ROWS:
        detail = f"{len(kept)} complete rows, and an effect needs {FEWEST_ROWS}."
        raise refusal(Code.TOO_LITTLE_DATA, " ".join([detail, *warning_texts(found)]))
    if among is None and (selective := selective_gaps(cause, outcome, covariates)):
        raise NoEstimateError(selective)
    if len(kept) > MOST_ROWS:
        kept, detail = _thinned(kept, prepared)
        found.append(Code.SAMPLED_ROWS.of(detail=detail))
    weights = given[0].values[kept] / given[0].values[kept].max() if given else np.ones(len(kept))
    sample = Sample(
        cause[kept],
        outcome[kept],
        [column[kept] for column in covariates],
        weights / weights.mean(),
        kept,
        instruments=[column[kept] for column in prepared.instruments],
        group=design.group and design.group[kept],
        time=design.time and design.time[kept],
    )
    return sample, found


def _thinned(kept: np.ndarray, prepared: Prepared) -> tuple[np.ndarray, str]:
    """Keep a panel's groups whole, and a series unbroken."""
    group, time, rows = prepared.design.group, prepared.design.time, len(kept)
    which = "a random"
    if time is not None and group is not None:
        _, firsts, codes = np.unique(group.values[kept], return_index=True, return_inverse=True)
        kept = kept[np.argsort(firsts[codes], kind="stable")]
    elif time is not None:
        kept, which = kept[np.argsort(-time.values[kept], kind="stable")], "the latest"
    return kept[:MOST_ROWS], f"{which} {MOST_ROWS:,} of its {rows:,} rows were used."


def _check_size(sample: Sample, fewest: int) -> None:
    for column, least in ((sample.cause, fewest), (sample.outcome, FEWEST_IN_LEVEL)):
        counts = np.unique(column.values, return_counts=True)[1]
        if counts.sum() - counts.max() < least:
            detail = f"{column.name!r} has the same value in nearly every complete row."
            raise refusal(Code.TOO_LITTLE_DATA, detail, column.name)
    name = sample.cause.name
    if sample.levels and np.bincount(
        sample.cause.values.astype(int), minlength=sample.levels
    ).min() < min(3, fewest):
        raise refusal(
            Code.TOO_LITTLE_DATA, f"a category of {name!r} has almost no complete rows.", name
        )
    if len(sample) < _ROWS_A_COLUMN * len(sample.covariates):
        detail = f"{len(sample)} rows, for {len(sample.covariates)} columns held fixed."
        raise refusal(Code.TOO_LITTLE_DATA, detail)


def _check_support(
    sample: Sample, found: Estimate, prepared: Prepared, units: dict[str, float]
) -> None:
    """Stop if one group carries the estimate, or one row with a far value."""
    if not (found.variance.freedom >= _LEAST_FREEDOM).all():
        detail = f"the comparison of {sample.cause.name!r} rests on about one group or row."
        raise refusal(Code.TOO_FEW_GROUPS, detail, sample.cause.name)
    squares = np.square(found.influences)
    shares = (squares / (squares.sum(axis=0) + 1e-300)).max(axis=1)
    if shares.max() < _DECISIVE_SHARE or sample.dependence.serial:
        return
    row = int(shares.argmax())
    amounts = [
        c for c in (sample.cause, sample.outcome, *sample.covariates) if c.kind == Kind.NUMERIC
    ]
    distances = {
        c: abs(unit_variance(c.values)[row]) for c in amounts if len(np.unique(c.values)) > 2
    }
    column = max(distances, key=distances.__getitem__, default=None)
    if column and distances[column] > _FAR_OUT and column.name not in prepared.numeric:
        place, value = (
            prepared.table.lines[sample.positions[row]],
            column.values[row] * units.get(column.name, 1),
        )
        raise NoEstimateError(Code.INFLUENTIAL_ROW.of(column.name, row=int(place), value=value))


def _untold_dependence(
    sample: Sample, found: Estimate, prepared: Prepared
) -> tuple[float, list[Diagnostic]]:
    """Return the factor on the variance for dependent rows, where no group or time is named."""
    if prepared.design.group or prepared.design.time or sample.dependence.clusters is not None:
        return 1.0, []
    context = prepared.context(Pair.from_columns([sample.cause, sample.outcome]))
    size, held = context.clusters, {column.name for column in sample.covariates}
    # A few groups are a column like any other, to be held fixed or not.
    if size and (size.cause.facts["groups"] < FEWEST_CLUSTERS or size.cause.columns[0] in held):
        size = None
    # What is held fixed may account for the rows' order, so only the residuals count.
    residuals = np.column_stack([found.cause_residuals[:, 0], found.outcome_residuals])
    size = context._replace(clusters=size).effective_size(
        Pair(residuals[np.argsort(sample.positions)])
    )
    if size is None:
        return 1.0, []
    if size.rows < FEWEST_ROWS and size.cause.kind is Code.SERIES:
        raise NoEstimateError(too_few_independent(size, FEWEST_ROWS))
    widened = Code.INTERVAL_WIDENED.of(sample.cause.name, rows=size.rows)
    return max(len(residuals) / size.rows, 1), [size.cause, widened]


def _guarded(sample: Sample, found: Estimate, inflation: float) -> Estimate:
    """A robust variance is itself noisy, and with rare or wild outcomes is often far too small.

    Two shares get a further case and non-case each (Agresti and Caffo, 2000). Otherwise the
    classical variance is a floor (Angrist and Pischke, 2009).
    """
    if found.bounds is not None:
        stretched = found.values[:, None] + (found.bounds - found.values[:, None]) * inflation**0.5
        return replace(found, variance=found.variance.scaled(inflation**0.5), bounds=stretched)
    variance, shift = found.variance, np.zeros(len(found.values))
    if sample.levels and sample.has_binary_outcome and "event_study" not in found.details:
        added = np.zeros(len(shift))
        for sign in (1, -1):
            weights = np.maximum(sign * found.weights, 0)
            weights = weights / weights.sum(axis=0)
            rows, share = 1 / np.square(weights).sum(axis=0), sample.outcome.values @ weights
            adjusted = (rows * share + 1) / (rows + 2)
            shift += sign * (adjusted - share)
            added += np.maximum(
                adjusted * (1 - adjusted) / (rows + 2) - share * (1 - share) / rows, 0
            )
        variance = variance.at_least(variance.covariance.diagonal() + added)
    elif sample.dependence.clusters is None:
        noise = np.average(found.outcome_residuals**2, weights=np.abs(found.weights).sum(axis=1))
        variance = variance.at_least(noise * np.square(found.weights).sum(axis=0))
    variance = variance.scaled(inflation**0.5)
    bounds = (found.values + shift)[:, None] + np.outer(variance.margins, [-1, 1])
    return replace(found, variance=variance, bounds=bounds)


def _raw(sample: Sample) -> Estimate:
    plain = replace(sample, covariates=[], factors=[], instruments=[], background=None, spent=0)
    found = partial_out(plain, "", average=False).estimate
    if (found.variance.freedom >= _LEAST_FREEDOM).all():
        return found
    # With one treated group, the association is only a description of these rows.
    return partial_out(replace(plain, dependence=Dependence()), "", average=False).estimate
