"""The rows and columns on which one effect is estimated, and the form of an estimate."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rcc.data.columns import Column, category_codes
from rcc.diagnostics import Code, Diagnostic
from rcc.stats.variance import Dependence, Variance
from rcc.support.arrays import Flags, Floats, Ints

FEWEST_ROWS = 30
FEWEST_IN_LEVEL = 8
# With fewer groups than this, the spread between them cannot be measured well.
FEWEST_CLUSTERS = 8

AVERAGE = "average effect"
ON_TREATED = "average effect on the treated"


class NoEstimateError(Exception):
    """The data cannot give a number, for the reason in `diagnostic`."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def refusal(code: Code, detail: str, *columns: str) -> NoEstimateError:
    return NoEstimateError(code.of(*columns, detail=detail))


@dataclass(frozen=True, eq=False)
class Sample:
    """Columns without gaps. A cause with `levels` is numbered from its reference, 0.

    `positions` says where each row lies in the table. `factors` are held fixed exactly, and the
    first of them are the strata within which rows are compared. `background` takes trends and
    seasons out of a series, which uses up `spent` rows.
    """

    cause: Column
    outcome: Column
    covariates: list[Column]
    weights: Floats
    positions: Ints
    levels: int = 0
    on_treated: bool = False
    instruments: list[Column] = field(default_factory=list)
    group: Column | None = None
    time: Column | None = None
    factors: list[Column] = field(default_factory=list)
    dependence: Dependence = field(default_factory=Dependence)
    background: Callable[[Floats], Floats] | None = None
    spent: int = 0
    quick: bool = False

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Flags | Ints) -> "Sample":
        clusters = self.dependence.clusters
        return replace(
            self,
            cause=self.cause[rows],
            outcome=self.outcome[rows],
            covariates=[column[rows] for column in self.covariates],
            weights=self.weights[rows],
            positions=self.positions[rows],
            instruments=[column[rows] for column in self.instruments],
            group=self.group and self.group[rows],
            time=self.time and self.time[rows],
            factors=[column[rows] for column in self.factors],
            dependence=self.dependence._replace(
                clusters=None if clusters is None else codes_of(clusters[rows])
            ),
        )

    @cached_property
    def causes(self) -> Floats:
        """The amount, or an indicator of each level but the reference, with a column for each."""
        values = self.cause.values[:, None]
        return 1.0 * (values == np.arange(1, self.levels)) if self.levels else values

    @cached_property
    def has_binary_outcome(self) -> bool:
        return bool(np.isin(self.outcome.values, (0, 1)).all())

    @property
    def estimand(self) -> str:
        return ON_TREATED if self.on_treated else AVERAGE


def codes_of(values: Floats | Ints) -> Ints:
    return category_codes(np.asarray(values, float)).astype(int)


def varies_within(values: Floats, groups: Ints) -> Flags:
    """Flag the groups in which the values are not all the same."""
    some = np.zeros(groups.max() + 1)
    some[groups] = values
    return np.bincount(groups, values != some[groups]) > 0


class Change(NamedTuple):
    effect: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Estimate:
    """One slope, or the contrast of each level with the reference.

    `weights` says how much each row's outcome counts in each value, and `influences` how far
    dropping the row would move it. The residuals are what the design and the covariates leave.
    `used` flags the rows that it rests on. `bounds` replaces the symmetric interval, and `details`
    holds what only one design gives, under the names of the answer's fields.
    """

    values: Floats
    variance: Variance
    estimand: str
    method: str
    used: Flags
    weights: Floats
    influences: Floats
    cause_residuals: Floats
    outcome_residuals: Floats
    bounds: Floats | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def changes(self, unit: float = 1) -> list[Change]:
        margins = np.outer(self.variance.margins, [-1, 1])
        ends = self.values[:, None] + margins if self.bounds is None else self.bounds
        return [Change(*row) for row in (np.column_stack([self.values, ends]) * unit).tolist()]
