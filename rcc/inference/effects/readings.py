"""Measures an effect under each reading of the graph: the columns that may be held fixed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from rcc.data.columns import Column
from rcc.diagnostics import Code, Diagnostic, once
from rcc.inference.effects.adjustment import Adjustment
from rcc.inference.effects.measuring import Contrast, Measured, measure
from rcc.inference.effects.nuisance import screening_terms
from rcc.inference.effects.sample import Change, NoEstimateError, codes_of
from rcc.inference.effects.variables import Variable
from rcc.inference.effects.wording import Wording, listed
from rcc.preparation.prepared import Prepared
from rcc.stats.projection import Projection
from rcc.support.arrays import Floats

# In standard errors: the shift by which a column matters, and by which a set makes a new reading.
LEAST_SHIFT, _MATERIAL = 0.25, 0.8
# All sets are tried of up to this many columns.
_MOST_ENUMERATED = 7
# A column that explains this share of the cause cannot be told apart from it.
_TWIN = 0.97
# As z-scores: a link between two columns that is plain, and one that is gone.
_PLAIN, _GONE = 4, 2


@dataclass(frozen=True)
class Readings:
    """`sure` holds fixed only what is safe. `others` add the sets that move the effect furthest.

    `twins` are doubtful columns too close to the cause to be held fixed. With no `sure` there is
    a `refusal`.
    """

    wording: Wording
    adjustment: Adjustment
    sure: Measured | None = None
    others: list[Measured] = field(default_factory=list)
    depends_on: list[str] = field(default_factory=list)
    twins: list[str] = field(default_factory=list)
    lag: int | None = None
    refusal: Diagnostic | None = None

    @property
    def reason(self) -> str | None:
        return self.refusal.message if self.refusal else None

    @property
    def each(self) -> list[Measured]:
        """The sure reading first, and the one furthest from it last."""
        return [] if self.sure is None else [self.sure, *self.others]

    @property
    def changes(self) -> list[Change]:
        """The sure effects, with intervals that span every reading."""
        return [
            Change(each[0].effect, min(c.low for c in each), max(c.high for c in each))
            for each in zip(*(one.changes for one in self.each), strict=True)
        ]

    @property
    def p_value(self) -> float:
        """The largest, but for readings that keep over half of a sure effect, and only blur it."""
        sure, at = self.each[0], self.largest
        return max(
            one.p_value
            for one in self.each
            if one is sure or one.changes[at].effect / (sure.changes[at].effect or 1) < 0.5
        )

    def led_by(self, chosen: Measured) -> "Readings":
        """Put another reading first, and hold fixed what it does."""
        if self.sure is None or chosen is self.sure:
            return self
        held, why = self.adjustment.held, "it may come first, and gives the more cautious figure"
        adjustment = Adjustment(
            held | {name: why for name in chosen.held if name not in held},
            self.adjustment.left_free,
            [name for name in self.adjustment.doubtful if name not in chosen.held],
        )
        return replace(
            self,
            adjustment=adjustment,
            sure=replace(chosen, diagnostics=self.sure.diagnostics),
            others=[one for one in self.each if one is not chosen],
        )

    def extremes(self, position: int) -> tuple[Change, Change]:
        changes = sorted(one.changes[position] for one in self.each)
        return changes[0], changes[-1]

    @property
    def turn(self) -> str | None:
        """Whether the curve peaks or dips, if it does so under every reading."""
        shapes = {one.curve.shape if one.curve else None for one in self.each}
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
    contrast: Contrast = Contrast(),  # noqa: B008
    lag: int | None = None,
    quick: bool = False,
) -> Readings:
    """`lag` is the delay at which the lag model has the cause act, if the rows have a time."""
    held = [columns[name] for name in adjustment.held]

    def measured(more: Sequence[str]) -> Measured:
        covariates = [*held, *(columns[name] for name in more)]
        return measure(cause, outcome, covariates, prepared, contrast, lag or 0, quick=quick)

    try:
        sure = measured([])
    except NoEstimateError as error:
        return Readings(Wording(cause, outcome), adjustment, refusal=error.diagnostic)
    screen = _Screen(
        cause, outcome, held, [columns[name] for name in adjustment.doubtful], prepared
    )
    others, depends_on, twins, found = [], [], list(screen.twins), list(sure.diagnostics)
    for chosen in screen.extreme_sets():
        while chosen:
            try:
                other = measured(chosen)
            except NoEstimateError as error:
                is_twin = error.diagnostic.kind is Code.NO_OVERLAP
                name = max(chosen, key=(screen.closeness if is_twin else screen.gaps).__getitem__)
                chosen = [one for one in chosen if one != name]
                twins += [name] * is_twin
                found += [Code.NOT_HELD.of(name, reason=error.diagnostic.label.lower())] * (
                    not is_twin
                )
                continue
            if _differ(sure, other):
                others.append(other)
                depends_on += chosen
                found += [one for one in other.diagnostics if one.kind is not Code.POOR_OVERLAP]
            break
    if twins := sorted(set(twins)):
        names = listed(sorted([cause.name, *twins]))
        detail = f"the effects of {names} cannot be told apart in these rows."
        found.append(Code.ENTANGLED.of(cause.name, *twins, detail=detail))
    others.sort(key=lambda other: _distance(sure, other))
    return Readings(
        Wording(cause, outcome, sure.levels),
        adjustment,
        replace(sure, diagnostics=once(found)),
        others,
        list(dict.fromkeys(depends_on)),
        twins,
        None if prepared.design.time is None else lag or 0,
    )


def _distance(sure: Measured, other: Measured) -> float:
    """The largest shift of an effect, in the larger of its two standard errors."""
    errors = np.maximum(sure.variance.standard_errors, other.variance.standard_errors) + 1e-300
    shifts = [abs(a.effect - b.effect) for a, b in zip(sure.changes, other.changes, strict=True)]
    return float((shifts / errors).max())


def _differ(sure: Measured, other: Measured) -> bool:
    if sure.p_value < 1e-3 and other.p_value > 0.05 and other.size < sure.size / 2:
        return True
    return (other.p_value < 0.01 and sure.p_value > 0.05) or _distance(sure, other) > _MATERIAL


class _Screen:
    """Tries sets of the doubtful columns by least squares, which takes one Gram matrix for all."""

    def __init__(
        self,
        cause: Variable,
        outcome: Variable,
        held: Sequence[Column],
        doubtful: Sequence[Column],
        prepared: Prepared,
    ) -> None:
        self._prepared, self.twins, self._names = prepared, [], []
        if not doubtful:
            return
        design, two = prepared.design, [cause.column, outcome.column]
        rows = prepared.sample[design.complete(*two, *held)[prepared.sample]]
        x, y = (screening_terms(column[rows], bends=column is two[0]) for column in two)
        self._slopes = 1 if cause.is_amount else x.shape[1]
        told = [codes_of(c.values[rows]) for c in (design.group, design.time) if c]
        lines = np.hstack(
            [np.empty((len(rows), 0)), *(screening_terms(c[rows], beside=(x, y)) for c in held)]
        )
        projection = Projection(
            np.ones(len(rows)), [c for c in told if 2 * c.max() < len(rows)], lines
        )
        if projection(x[:, :1]).std() < 1e-6:
            projection = Projection(np.ones(len(rows)), (), lines)
        parts = {c.name: projection(screening_terms(c[rows], beside=(x, y))) for c in doubtful}
        parts = {name: part for name, part in parts.items() if part.size and part.std() > 1e-6}
        terms = np.hstack([projection(x), projection(y[:, :1]), *parts.values()])
        self._gram, self._rows, self._causes = terms.T @ terms, len(rows), x.shape[1]
        owners = np.repeat(
            ["", *parts], [x.shape[1] + 1, *(part.shape[1] for part in parts.values())]
        )
        self._places = {name: np.flatnonzero(owners == name) for name in parts}
        self.gaps = {column.name: np.isnan(column.values).sum() for column in doubtful}
        whole = self._gram.diagonal()[: self._slopes]
        self.closeness = {
            n: (1 - self._partial([n]).diagonal()[: self._slopes] / whole).max() for n in parts
        }
        self.twins = [name for name in parts if self.closeness[name] > _TWIN]
        self._names = [name for name in parts if name not in self.twins]

    def extreme_sets(self) -> list[list[str]]:
        """Return the possible sets that move the effect furthest down and up, if by enough."""
        if not self._names:
            return []
        alone = {name: self._shifts([name]) for name in self._names}
        names = sorted(self._names, key=lambda name: -np.abs(alone[name]).max())[: self._rows // 15]
        together = self._shifts(names)
        names = [
            name
            for name in names
            if np.abs(alone[name]).max() > LEAST_SHIFT
            or np.abs(together - self._shifts([n for n in names if n != name])).max()
            > 2 * LEAST_SHIFT
        ]
        if not names:
            return []
        main = int(np.abs([together, *alone.values()])[:, : self._slopes].max(axis=0).argmax())
        if len(names) <= _MOST_ENUMERATED:
            sets = [
                list(one) for size in range(len(names)) for one in combinations(names, size + 1)
            ]
            sets = list(filter(lambda one: self._is_possible(one, names), sets))
        else:
            sets = [names, *([n for n in names if sign * alone[n][main] > 0] for sign in (1, -1))]
        shifts = np.array([self._shifts(one) for one in sets])
        ends = [
            j
            for j, sign in ((shifts[:, main].argmin(), -1), (shifts[:, main].argmax(), 1))
            if sign * shifts[j, main] > _MATERIAL / 2
        ]
        # A set may also change only the curve's bends, or another level.
        furthest = np.abs(shifts).max(axis=1)
        return [
            sets[j] for j in ends or ([furthest.argmax()] if furthest.max() > _MATERIAL else [])
        ]

    def _partial(self, names: Sequence[str], of: np.ndarray | None = None) -> Floats:
        """Return the Gram matrix of the cause's terms and the outcome, given these columns."""
        own = np.arange(self._causes + 1) if of is None else of
        given = np.concatenate([np.arange(0), *(self._places[name] for name in names)])
        cross, gram = self._gram[np.ix_(given, own)], self._gram[np.ix_(given, given)]
        solved = np.linalg.solve(gram + 1e-6 * np.eye(len(given)), cross)
        return np.asarray(self._gram[np.ix_(own, own)] - cross.T @ solved)

    def _shifts(self, names: Sequence[str]) -> Floats:
        """How far these columns move each slope, and then each bend, in standard errors."""

        def slopes(gram: Floats) -> Floats:
            first = np.linalg.lstsq(gram[: self._slopes, : self._slopes], gram[: self._slopes, -1])[
                0
            ]
            return np.r_[first, np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1])[0][self._slopes :]]

        before = self._partial([])
        noise = (
            before[-1, -1] - before[-1, :-1] @ np.linalg.lstsq(before[:-1, :-1], before[:-1, -1])[0]
        ) / self._rows
        errors = np.sqrt(
            max(noise, 1e-12) * np.linalg.pinv(before[:-1, :-1]).diagonal().clip(1e-12)
        )
        return np.asarray((slopes(self._partial(names)) - slopes(before)) / errors)

    def _is_possible(self, chosen: Sequence[str], names: Sequence[str]) -> bool:
        """A set must hold what the user put before its members, and no chain through the cause.

        If two columns are linked, but not once the cause is fixed, one of them follows from it
        (Maathuis, Kalisch and Bühlmann, 2009).
        """
        before = self._prepared.comes_before
        if any(before(other, name) for name in chosen for other in names if other not in chosen):
            return False
        for two in combinations(chosen, 2):
            if any(len(self._places[name]) > 3 for name in two):
                continue
            gram = self._partial([], np.array([*(self._places[name][0] for name in two), 0]))
            precision = np.linalg.pinv(gram)
            plain, given = (
                one[0, 1] / np.sqrt(one[0, 0] * one[1, 1] + 1e-300) for one in (gram, precision)
            )
            if abs(plain) > _PLAIN / np.sqrt(self._rows) and abs(given) < _GONE / np.sqrt(
                self._rows
            ):
                return False
        return True
