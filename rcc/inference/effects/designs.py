"""Chooses the estimator from what the user said of the table: its groups, times and instruments."""

from dataclasses import replace

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.timeline import in_order
from rcc.diagnostics import Code, Diagnostic
from rcc.errors import InputError
from rcc.inference.effects.differences import adoptions, difference_in_differences
from rcc.inference.effects.instruments import instrument
from rcc.inference.effects.regression import Fitted, partial_out
from rcc.inference.effects.sample import (
    FEWEST_CLUSTERS,
    NoEstimateError,
    Sample,
    codes_of,
    refusal,
    varies_within,
)
from rcc.inference.effects.weighting import weigh
from rcc.preparation.prepare import MOST_LEVELS
from rcc.preparation.question import Design
from rcc.stats.seasonality import Background, seasons
from rcc.stats.variance import Dependence

_FEWEST_MOMENTS_A_GROUP = 40
_HISTORY = 2
_WITHIN_SLOPE = "average slope within groups, weighted by how much the cause varies in each"


def estimate(sample: Sample, is_randomised: bool, lag: int = 0) -> tuple[Sample, Fitted]:
    """Return the rows as they were compared, and the estimate."""
    group, time = sample.group, sample.time
    shares_times = time is not None and len(sample) >= 2 * _count(time)
    if group and time and shares_times and sample.levels == 2 and not sample.instruments:
        clustered = replace(sample, dependence=Dependence(codes_of(group.values)))
        if (since := adoptions(sample.cause.values == 1, group, time)) is not None:
            return clustered, Fitted(difference_in_differences(sample, since))
    found: list[Diagnostic] = []
    average, how = True, ""
    if has_series(Design((), group, time)):
        sample, found = _in_time(sample, lag)
        average, how = False, ", with trends, seasons and the recent past held fixed"
    elif group is not None or time is not None:
        sample, average, how, found = _in_groups(_absorbing(sample), shares_times)
    else:
        sample = _absorbing(sample)
    if sample.on_treated and not average:
        detail = (
            "--on-treated needs rows that are compared within groups, or a cause that switches on "
            "and stays on. Leave it out."
        )
        raise refusal(Code.NO_ESTIMATE, detail)
    if sample.instruments:
        fitted = Fitted(instrument(sample))
    elif (
        sample.levels
        and sample.covariates
        and _is_plain(sample)
        and not (is_randomised or sample.quick)
    ):
        fitted = Fitted(weigh(sample))
    else:
        fitted = partial_out(sample, _method(sample, is_randomised), average)
    result = fitted.estimate
    is_weighted = len(sample.factors) > 1 and not (average or sample.instruments)
    result = replace(
        result,
        method=result.method + how,
        estimand=_WITHIN_SLOPE if is_weighted else result.estimand,
        diagnostics=[*found, *result.diagnostics],
    )
    return sample, fitted._replace(estimate=result)


def has_series(design: Design) -> bool:
    """Tell whether rows follow one another in long runs, and are not many to a date or a visit."""
    if design.time is None:
        return False
    design = design[design.complete()]
    times, groups = (
        np.zeros(1) if c is None else codes_of(c.values) for c in (design.time, design.group)
    )
    is_long = design.group is None or len(times) >= _FEWEST_MOMENTS_A_GROUP * len(np.unique(groups))
    return is_long and len(np.unique(groups * len(times) + times)) >= 0.8 * len(times)


def switches_on(cause: Column, design: Design) -> bool:
    """Tell whether the rows make a difference in differences."""
    if design.group is None or design.time is None:
        return False
    rows = design.complete(cause)
    values, group, time = cause[rows].values, design.group[rows], design.time[rows]
    is_shaped = len(np.unique(values)) == 2 and len(values) >= 2 * _count(time)
    return is_shaped and adoptions(values == values.max(), group, time) is not None


def _count(column: Column) -> int:
    return len(np.unique(column.values))


def _is_plain(sample: Sample) -> bool:
    return not (sample.factors or sample.dependence.serial) and sample.dependence.clusters is None


def _method(sample: Sample, is_randomised: bool) -> str:
    if sample.covariates and sample.quick:
        return "regression on cubics, with interactions"
    if sample.covariates:
        return "regression with interactions" if is_randomised else "partialling out"
    return "difference in means" if sample.levels and len(sample.factors) < 2 else "least squares"


def _absorbing(sample: Sample) -> Sample:
    """Give a category with many levels fixed effects. The one with most also makes the clusters."""
    many = [c for c in sample.covariates if c.kind == Kind.CATEGORICAL and _count(c) > MOST_LEVELS]
    if not many:
        return sample
    many.sort(key=_count, reverse=True)
    rest = [column for column in sample.covariates if column not in many]
    return replace(
        sample, covariates=rest, factors=many, dependence=Dependence(codes_of(many[0].values))
    )


def _in_groups(sample: Sample, shares_times: bool) -> tuple[Sample, bool, str, list[Diagnostic]]:
    """Return the sample, whether its slopes are to be averaged, and how its rows are compared."""
    # The rows of one date share whatever happened then, as those of one site do.
    group, time = (sample.group, sample.time) if sample.group else (sample.time, None)
    assert group is not None
    groups, name = codes_of(group.values), group.name
    count, times = int(groups.max()) + 1, [time] if time and shares_times else []
    covariates = [*sample.covariates, *([time] if time and not shares_times else [])]
    moving = sample.instruments or [sample.cause]
    clustered = replace(sample, covariates=covariates, dependence=Dependence(groups))
    if not any(varies_within(column.values, groups).any() for column in moving):
        between = replace(clustered, factors=[*sample.factors, *times])
        return between, not (times or sample.factors), f", between whole groups of {name}", []
    within = replace(clustered, factors=[group, *times, *sample.factors])
    if times and count > 2:
        return within, False, f", with fixed effects of {name} and {times[0].name}", []
    if count >= FEWEST_CLUSTERS:
        return within, True, f", within each {name}", []
    detail = f"with {count} values of {name!r}, the interval holds for these only."
    # So few groups are a category like any other, with which the effect may differ.
    covariates = [*covariates, Column.of(name, group.values, categorical=True)]
    factors = [*times, *sample.factors] if sample.levels else within.factors
    few = replace(sample, covariates=covariates, factors=factors)
    return few, not times, f", within each {name}", [Code.FEW_GROUPS.of(name, detail=detail)]


def _in_time(sample: Sample, lag: int) -> tuple[Sample, list[Diagnostic]]:
    """Hold trends, seasons and the recent past fixed, and look `lag` steps ahead (Jordà, 2005)."""
    assert sample.time is not None
    weights = Column("", sample.weights)
    columns = [sample.cause, sample.outcome, *sample.covariates, *sample.instruments, weights]
    coded = [j for j, c in enumerate(columns) if c.kind == Kind.CATEGORICAL or _count(c) == 2]
    group = sample.group.values if sample.group else None
    try:
        moments = in_order([c.values for c in columns], sample.time.values, group, True, coded)
    except InputError as error:
        raise refusal(Code.NO_ESTIMATE, str(error)) from None
    if shortage := moments.shortage():
        raise NoEstimateError(shortage)
    steps = moments.past(lag + _HISTORY)
    steps = steps[:, np.isfinite(moments.values[steps]).all(axis=(0, 2))]
    now, then, before, earlier = (
        [replace(column, values=moments.values[rows, j]) for j, column in enumerate(columns)]
        for rows in steps[[0, *range(lag, len(steps))]]
    )
    split = 2 + len(sample.covariates)
    held = [*then[2:split], *(then[1:2] if lag else []), *before[:-1], *earlier[:2]]
    frequencies = seasons(replace(moments, values=moments.values[:, :2]))
    background = Background(moments.clock[steps[0]], moments.groups[steps[0]], frequencies)
    count = int(background.groups[-1]) + 1
    arranged = replace(
        sample,
        cause=then[0],
        outcome=now[1],
        covariates=held,
        instruments=then[split:-1],
        weights=now[-1].values,
        positions=steps[0],
        group=None,
        time=None,
        dependence=Dependence(background.groups if count >= FEWEST_CLUSTERS else None, serial=True),
        background=background.removed,
        spent=2 * (count + len(frequencies)) + min(steps.shape[1] // 40, 12),
    )
    return arranged, list(moments.diagnostics)
