"""Measures an effect under each reading of the graph: without its doubtful columns, and with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import orth

from rcc.data.columns import Column
from rcc.diagnostics import Code
from rcc.inference.effects.adjustment import Adjustment
from rcc.inference.effects.arranging import NoEstimateError, filled
from rcc.inference.effects.crossfit import terms_of
from rcc.inference.effects.measuring import Change, Measured, measure
from rcc.inference.effects.variables import Variable
from rcc.inference.effects.wording import Wording, listed
from rcc.preparation.prepared import Prepared
from rcc.support.arrays import Floats, Ints

# Two readings differ if their effects lie further apart than this share of the wider margin.
_MATERIAL = 0.4
_MOST_NAMED = 3
LEAST_SHIFT = 0.25
_TWIN = 0.97


@dataclass(frozen=True)
class Readings:
    """`sure` holds fixed only what is safe. `wider` adds the doubtful, if that changes the answer.

    `twins` are doubtful columns too close to the cause to be held fixed. With no `sure` there is
    a `reason`.
    """

    wording: Wording
    adjustment: Adjustment
    sure: Measured | None = None
    wider: Measured | None = None
    depends_on: list[str] = field(default_factory=list)
    twins: list[str] = field(default_factory=list)
    lag: int | None = None
    reason: str | None = None

    @property
    def both(self) -> list[Measured]:
        return [one for one in (self.sure, self.wider) if one is not None]

    @property
    def changes(self) -> list[Change]:
        """The sure effects, with intervals that span both readings."""
        return [
            Change(each[0].effect, min(c.low for c in each), max(c.high for c in each))
            for each in zip(*(one.changes for one in self.both), strict=True)
        ]

    @property
    def weakest(self) -> Measured:
        return min(self.both, key=lambda one: one.sensitivity.share)

    @property
    def turn(self) -> str | None:
        """Whether the curve peaks or dips, if it does so under every reading."""
        shapes = {one.curve.shape if one.curve else None for one in self.both}
        return shapes.pop() if shapes in ({"peaks"}, {"dips"}) else None

    @property
    def largest(self) -> int:
        """The position of the change that is furthest from zero, for its margin."""
        assert self.sure is not None
        return int(np.argmax([abs(c.effect) / (c.high - c.low or 1) for c in self.sure.changes]))


def read(
    cause: Variable,
    outcome: Variable,
    adjustment: Adjustment,
    columns: Mapping[str, Column],
    prepared: Prepared,
    lag: int | None = None,
) -> Readings:
    """`lag` is the delay at which the cause seems to act, if the rows have a time."""
    held = [columns[name] for name in adjustment.held]
    try:
        sure, used_lag = measure(cause, outcome, held, prepared), 0
        # An effect that is clear at once is the one asked for.
        if lag and not any(change.is_clear for change in sure.changes):
            sure, used_lag = measure(cause, outcome, held, prepared, lag), lag
    except NoEstimateError as error:
        return Readings(Wording(cause, outcome), adjustment, reason=str(error))
    candidates = [columns[name] for name in adjustment.doubtful]
    doubtful, twins = _weightiest(cause, outcome, held, candidates, prepared.sample)
    wider, diagnostics = None, []
    while doubtful and wider is None:
        try:
            more = [columns[name] for name in doubtful]
            wider = measure(cause, outcome, [*held, *more], prepared, used_lag)
        except NoEstimateError:
            twins.append(max(doubtful, key=doubtful.__getitem__))
            del doubtful[twins[-1]]
    if twins:
        diagnostics.append(
            Code.ENTANGLED.of(
                cause.name,
                *twins,
                detail=f"the effects of {listed(sorted([cause.name, *twins]))} cannot be "
                "told apart in these rows.",
            )
        )
    if wider is None or not _differ(sure, wider):
        wider, doubtful = None, {}
    sure = replace(sure, diagnostics=[*sure.diagnostics, *diagnostics])
    shown_lag = None if prepared.design.time is None else used_lag
    wording = Wording(cause, outcome, sure.levels)
    return Readings(wording, adjustment, sure, wider, list(doubtful), twins, shown_lag)


def _differ(sure: Measured, wider: Measured) -> bool:
    if sure.p_value < 1e-3 and wider.p_value > 0.05 and wider.size < sure.size / 2:
        return True
    if wider.p_value < 0.01 and sure.p_value > 0.05:
        return True
    return any(
        abs(a.effect - b.effect) > _MATERIAL * max(a.high - a.effect, b.high - b.effect)
        for a, b in zip(sure.changes, wider.changes, strict=True)
    )


def _weightiest(
    cause: Variable,
    outcome: Variable,
    held: Sequence[Column],
    doubtful: Sequence[Column],
    sample: Ints,
) -> tuple[dict[str, float], list[str]]:
    """Pick the doubtful columns that would move the effect most, with their closeness to the cause.

    Those that are all but the cause itself are returned apart.
    """
    known = np.isfinite(cause.column.values) & np.isfinite(outcome.column.values)
    rows = sample[known[sample]]

    def terms(column: Column) -> Floats:
        parts = terms_of(filled(column[rows]), len(rows))
        return np.hstack([parts.blocks[0], *(factor[:, 1:] for factor in parts.factors)])

    x, y = (terms(one.column) for one in (cause, outcome))
    candidates = {column.name: terms(column) for column in doubtful}
    candidates = {name: found for name, found in candidates.items() if found.size}
    basis = orth(np.hstack([np.ones((len(rows), 1)), *map(terms, held)]))
    picked: list[str] = []
    own = x[:, :1] if cause.is_amount else x
    closeness = {name: _explains(found, own) for name, found in candidates.items()}
    twins = [name for name, share in closeness.items() if share > _TWIN]
    candidates = {name: found for name, found in candidates.items() if name not in twins}
    while candidates and len(picked) < len(rows) // 15:
        x, y = (values - basis @ (basis.T @ values) for values in (x, y[:, :1]))
        candidates = {n: orth(t - basis @ (basis.T @ t), 1e-6) for n, t in candidates.items()}
        # How much of the link between the two passes through each candidate, in standard errors.
        scale = np.linalg.norm(x, axis=0) * np.linalg.norm(y) / np.sqrt(len(rows)) + 1e-12
        shifts = {n: np.abs(y.T @ t @ t.T @ x / scale).max() for n, t in candidates.items()}
        best = max(shifts, key=shifts.__getitem__)
        if shifts[best] < LEAST_SHIFT:
            break
        picked.append(best)
        basis = candidates.pop(best)
    return {name: closeness[name] for name in picked}, twins


def _explains(terms: Floats, values: Floats) -> float:
    basis = orth(terms - terms.mean(axis=0))
    return float(
        (np.square(basis.T @ values).sum(axis=0) / (len(values) * values.var(axis=0))).max()
    )
