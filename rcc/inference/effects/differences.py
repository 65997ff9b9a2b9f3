"""Difference in differences by imputation (Borusyak, Jaravel and Spiess, 2024).

Effects of groups and of times are fitted to the untreated rows alone, and predict what the treated
rows would have been. So no treated row serves as a control, whenever its group adopts.
"""

from dataclasses import dataclass, replace

import numpy as np

from rcc.data.columns import Column
from rcc.diagnostics import Code, Diagnostic
from rcc.inference.effects.nuisance import terms_of
from rcc.inference.effects.sample import (
    FEWEST_CLUSTERS,
    ON_TREATED,
    Estimate,
    Sample,
    codes_of,
    refusal,
    varies_within,
)
from rcc.stats.projection import Projection
from rcc.stats.variance import Dependence, Variance, robust_variance
from rcc.support.arrays import Flags, Floats, Ints

METHOD = "difference in differences, by imputation"
_MOST_LEADS, _MOST_LAGS = 6, 20
_MOST_CELLS = 30_000_000
# The untreated groups' variance counts as much as this many treated groups' own.
_PRIOR_GROUPS = 10
_DOUBTED_TRENDS = 0.05


@dataclass(frozen=True)
class Event:
    """The effect `since` steps after adoption. Before it, this should be zero.

    `groups` is the number of treated groups that have such a step.
    """

    since: int
    effect: float
    interval: tuple[float, float]
    groups: int

    def scaled(self, unit: float) -> "Event":
        low, high = self.interval
        return replace(self, effect=self.effect * unit, interval=(low * unit, high * unit))


def adoptions(treated: Flags, group: Column, time: Column) -> Floats | None:
    """Return each row's steps since its group adopted, if the cause switches on and stays on."""
    groups, times = codes_of(group.values), codes_of(time.values)
    first = np.full(groups.max() + 1, np.inf)
    np.minimum.at(first, groups[treated], times[treated])
    since: Floats = np.asarray(times - first[groups])
    switches = np.isfinite(since[~treated]).any()
    return since if switches and ((since >= 0) == treated).all() else None


def difference_in_differences(whole: Sample, since: Floats) -> Estimate:
    used, diagnostics = _imputable(whole, since)
    sample, since = whole[used], since[used]
    assert sample.group is not None and sample.time is not None
    groups, times = codes_of(sample.group.values), codes_of(sample.time.values)
    if len(sample) * (times.max() + 1) > _MOST_CELLS:
        detail = f"{times.max() + 1:,} steps of {len(sample):,} rows. Take longer steps of time."
        raise refusal(Code.TOO_LARGE, detail)
    changing = [c for c in sample.covariates if varies_within(c.values, groups).any()]
    lines = terms_of(changing, len(sample)).lines
    terms, treated = np.hstack([times[:, None] == np.arange(1, times.max() + 1), lines]), since >= 0
    lags = np.unique(since[treated])[:_MOST_LAGS]
    targets = np.column_stack([treated, since[:, None] == lags]) * sample.weights[:, None]
    weights, errors = _impute(sample, groups, terms, treated, targets / targets.sum(axis=0))
    values = sample.outcome.values @ weights
    # What is left of a treated row is its distance from the usual effect so long after adoption.
    steps = codes_of(since[treated])
    usual = np.bincount(steps, (sample.weights * errors)[treated]) / np.bincount(
        steps, sample.weights[treated]
    )
    errors[treated] -= usual[steps]
    panel = _Panel(groups, times, np.isfinite(since), sample.weights)
    variance = panel.variance(weights, errors, _leverages(weights, treated, panel))
    leads, lead_values, lead_variance = _leads(sample, panel, terms, since)
    events = [
        Event(int(step), value, (value - margin, value + margin), panel.count(since == step))
        for step, value, margin in zip(
            np.r_[leads, lags],
            np.r_[lead_values, values[1:]].tolist(),
            np.r_[lead_variance.margins, variance.margins[1:]].tolist(),
            strict=True,
        )
    ]
    p_value = lead_variance.p_value(lead_values) if len(leads) else None
    diagnostics += _doubts(sample, panel, p_value)

    def padded(part: Floats) -> Floats:
        full = np.zeros((len(whole), *part.shape[1:]))
        full[used] = part
        return full

    own = Variance(variance.covariance[:1, :1], variance.freedom[:1])
    weights, influences = padded(weights[:, :1]), padded(weights[:, :1] * errors[:, None])
    return Estimate(
        values[:1], own, ON_TREATED, METHOD, used, weights, influences, weights, padded(errors),
        diagnostics=diagnostics, details={"event_study": events, "pretrend_p_value": p_value},
    )  # fmt: skip


def _imputable(sample: Sample, since: Floats) -> tuple[Flags, list[Diagnostic]]:
    """A treated row needs untreated ones of its own group, and of its own time."""
    assert sample.group is not None and sample.time is not None
    untreated, used = since < 0, np.ones(len(sample), bool)
    for column in (sample.group, sample.time):
        used &= np.isin(column.values, column.values[untreated])
    name = sample.cause.name
    if not (used & ~untreated).any():
        detail = f"{name!r} switches on in every group at once, so it cannot be told from the time."
        raise refusal(Code.NOTHING_TO_COMPARE, detail, name)
    detail = (
        f"{(~used).sum():,} treated rows have no untreated row of their group, or of their time, "
        "to be compared with. The effect is that in the other treated rows."
    )
    return used, [] if used.all() else [Code.UNCOMPARED_ROWS.of(name, detail=detail)]


def _impute(
    sample: Sample, groups: Ints, terms: Floats, treated: Flags, targets: Floats
) -> tuple[Floats, Floats]:
    """Return each row's weight in each average of `targets`, and its distance from the imputed."""
    fitting = sample.weights * ~treated
    within = Projection(fitting, [groups]).absorbed
    terms, outcome = within(terms), within(sample.outcome.values)
    gram = terms.T @ (fitting[:, None] * terms)
    inverse, wanted = np.linalg.pinv(gram, 1e-11, hermitian=True), terms.T @ targets
    if np.abs(gram @ inverse @ wanted - wanted).max() > 1e-6:
        detail = "some column held fixed, or some time, has no like among the untreated rows."
        raise refusal(Code.NO_OVERLAP, detail, sample.cause.name)
    levels = Dependence(groups).sums(targets) / np.bincount(groups, fitting)[:, None]
    weights = targets - fitting[:, None] * (levels[groups] + terms @ (inverse @ wanted))
    return weights, outcome - terms @ (inverse @ (terms.T @ (fitting * outcome)))


def _leverages(weights: Floats, treated: Flags, panel: "_Panel") -> Floats:
    """A group's leverage is its share of its own side of the comparison."""
    sizes = np.abs(weights) * np.where(panel.adopts, treated, True)[:, None]
    totals = [sizes[rows].sum(axis=0) + 1e-300 for rows in (~panel.adopts, panel.adopts)]
    return np.asarray(sizes / np.array(totals)[1 * panel.adopts])


@dataclass(frozen=True, eq=False)
class _Panel:
    """`adopts` flags the rows of the groups that are ever treated."""

    groups: Ints
    times: Ints
    adopts: Flags
    given: Floats

    def count(self, rows: Flags) -> int:
        return len(np.unique(self.groups[rows]))

    @property
    def is_clustered(self) -> bool:
        """One untreated group cannot show how much groups differ, unless many are treated."""
        return self.count(~self.adopts) > 1 or self.count(self.adopts) >= FEWEST_CLUSTERS / 2

    def variance(self, weights: Floats, errors: Floats, leverages: Floats) -> Variance:
        """Cluster by group. The variance of few treated groups is borrowed from the untreated.

        For that, each treated group's own contrast over time is applied to the residuals of every
        untreated one, as by Conley and Taber (2011).
        """
        influences = weights * errors[:, None]
        if not self.is_clustered:
            if len(errors) < 2 * len(np.unique(self.groups * len(errors) + self.times)):
                detail = "with one untreated group, chance cannot be told from an effect."
                raise refusal(Code.TOO_FEW_GROUPS, detail)
            return robust_variance(weights, influences, np.abs(weights).clip(max=0.5), Dependence())

        def part(rows: Flags) -> Variance:
            clusters = Dependence(codes_of(self.groups[rows]))
            return robust_variance(weights[rows], influences[rows], leverages[rows], clusters)

        if (controls := self.count(~self.adopts)) < 2:
            return part(np.ones(len(errors), bool))
        own, rest = part(self.adopts), part(~self.adopts)
        known = (own.freedom * (own.freedom >= 0.5)).clip(max=len(errors))
        trust = known / (known + min(controls - 1, _PRIOR_GROUPS))
        borrowed = self._borrowed(weights, errors) * np.sqrt(np.outer(1 - trust, 1 - trust))
        own_part = own.covariance * np.sqrt(np.outer(trust, trust))
        pooled = borrowed + rest.covariance
        # Satterthwaite's count for the sum. Both untreated parts come from the same residuals.
        squares = own_part.diagonal() ** 2 / np.maximum(known, 1) + pooled.diagonal() ** 2 / (
            controls - 1
        )
        total = own_part + pooled
        return Variance(total, (total.diagonal() ** 2 + 1e-300) / (squares + 1e-300))

    def _borrowed(self, weights: Floats, errors: Floats) -> Floats:
        def cells(rows: Flags, values: Floats) -> Floats:
            groups = codes_of(self.groups[rows])
            table = np.zeros((groups.max() + 1, self.times.max() + 1, *values.shape[1:]))
            np.add.at(table, (groups, self.times[rows]), values[rows])
            return table

        sizes = cells(~self.adopts, self.given)
        paths = cells(~self.adopts, self.given * errors) / np.maximum(sizes, 1e-300)
        seen = 1.0 * (sizes > 0)
        between_times = paths.T @ paths / np.maximum(seen.T @ seen - 1, 1)
        contrasts = cells(self.adopts, weights)
        return np.asarray(np.einsum("gtk,gtl->kl", between_times @ contrasts, contrasts))


def _leads(
    sample: Sample, panel: _Panel, terms: Floats, since: Floats
) -> tuple[Floats, Floats, Variance]:
    """Among the untreated rows, compare each step before adoption with the earliest ones."""
    rows = since < 0
    leads = np.unique(since[rows & np.isfinite(since)])[1:][-_MOST_LEADS:]
    given, groups = sample.weights[rows], codes_of(panel.groups[rows])
    projection = Projection(given, [groups], terms[rows])
    flags = 1.0 * (since[rows, None] == leads)
    residuals = projection(flags)
    # Without a group that never adopts, one more step is lost to a trend.
    while len(leads) and np.linalg.matrix_rank(residuals, 1e-6) < len(leads):
        leads, flags, residuals = leads[1:], flags[:, 1:], residuals[:, 1:]
    if not len(leads):
        return leads, leads, Variance(np.empty((0, 0)), np.empty(0))
    weighted = given[:, None] * residuals
    weights, outcome = (
        weighted @ np.linalg.inv(residuals.T @ weighted),
        projection(sample.outcome.values[rows]),
    )
    values = outcome @ weights
    before = _Panel(groups, panel.times[rows], panel.adopts[rows], given)
    leverages = _leverages(weights, np.ones(len(given), bool), before)
    return leads, values, before.variance(weights, outcome - residuals @ values, leverages)


def _doubts(sample: Sample, panel: _Panel, p_value: float | None) -> list[Diagnostic]:
    assert sample.group is not None
    name, found, treated = sample.group.name, [], panel.count(panel.adopts)
    if not panel.is_clustered:
        detail = (
            f"with one untreated {name!r}, the interval takes the rows for independent, and does "
            "not allow for anything else that changed in one group alone."
        )
        found.append(Code.FEW_GROUPS.of(name, detail=detail))
    elif treated < FEWEST_CLUSTERS and panel.count(~panel.adopts) > 1:
        detail = (
            f"with {treated} treated, the interval takes it that chance moves them about as much "
            f"as it moves an untreated {name!r}."
        )
        found.append(Code.FEW_GROUPS.of(name, detail=detail))
    if p_value is not None and p_value < _DOUBTED_TRENDS:
        found.append(Code.UNPARALLEL_TRENDS.of(sample.cause.name, p_value=p_value))
    return found
