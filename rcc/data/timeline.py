"""Puts rows in order of group and time, and counts the steps between them."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcc.diagnostics import Code, Diagnostic
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats, Ints

# Regressions want 10 to 20 rows a term, and the smallest one here has a lag of each column.
_MOMENTS_A_LAG = 15
FEWEST_MOMENTS = 2 * _MOMENTS_A_LAG
# A group's level and its first lag use up two moments.
FEWEST_IN_GROUP = 3
# Bounds the time and memory that the lagged regressions take.
MOST_MOMENTS = 20_000
# Beyond any lag that is tried, and small enough for the sum of skips not to overflow.
_LONGEST_SKIP = 10_000
# Floats count whole steps exactly only up to 9e15.
_MOST_STEPS = 1e15


@dataclass(frozen=True, eq=False)
class Moments:
    """One row for each group and time, in that order."""

    values: Floats  # (moments, columns), with NaN for a gap
    clock: Floats  # the time, in steps
    groups: Ints  # numbered from 0
    skips: Ints  # whole steps since the row before; 0 where a group begins
    step: float
    diagnostics: tuple[Diagnostic, ...]

    @cached_property
    def follows(self) -> Flags:
        """Flag the moments that come one step after another. Only those are predicted."""
        return np.asarray(self.skips == 1)

    @cached_property
    def group_length(self) -> float:
        """The length of the group in which a typical moment lies."""
        return float(np.median(np.bincount(self.groups)[self.groups]))

    def depth(self, most: int) -> int:
        """Return how many steps back there is data enough to look."""
        supported = min(self.follows.sum() // _MOMENTS_A_LAG, self.group_length // 3)
        return int(np.clip(supported, 1, most))

    def past(self, depth: int) -> Ints:
        """Return shape (depth + 1, predicted moments): the rows that lie 0, 1, … steps earlier.

        A skipped moment is stood in for by the one before it, and never by a later one, which
        would leak the future. One before its group began is stood in for by the group's first.
        """
        ticks = np.cumsum(np.maximum(self.skips, 1))
        wanted = ticks[self.follows] - np.arange(depth + 1)[:, None]
        firsts = np.flatnonzero(self.skips == 0)[self.groups[self.follows]]
        return np.asarray(np.maximum(np.searchsorted(ticks, wanted, side="right") - 1, firsts))

    def shortage(self) -> Diagnostic | None:
        """Say why there is too little here to judge, if so."""
        if self.groups[-1] > 0 and self.group_length < FEWEST_IN_GROUP:
            return Code.TOO_SHORT.of(
                detail=f"most groups have fewer than {FEWEST_IN_GROUP} moments, so a change "
                "cannot be told from a group's level. Leave out --time."
            )
        if (count := self.follows.sum()) < FEWEST_MOMENTS:
            return Code.TOO_LITTLE_DATA.of(
                detail=f"{count} moments come one step after another, "
                f"and an answer needs {FEWEST_MOMENTS}."
            )
        return None


def in_order(
    columns: list[Floats],
    time: Floats,
    group: Floats | None,
    complete: bool,
    coded: Container[int] = (),
) -> Moments:
    """Sort the rows that have a time, a group, and all values (if `complete`) or any.

    Rows of one moment are averaged. In the `coded` columns, values that disagree make a gap.
    """
    grouped = group is not None
    arrays = [*columns, time, np.zeros(np.shape(time)) if group is None else group]
    if np.ndim(time) != 1 or any(np.shape(array) != np.shape(time) for array in arrays):
        raise InputError("The columns, the time and the group must each have one value a row.")
    *columns, time, group = (np.asarray(array, dtype=float) for array in arrays)
    known = np.isfinite(columns)
    usable = known.all(axis=0) if complete else known.any(axis=0)
    rows = np.flatnonzero(usable & np.isfinite(time) & np.isfinite(group))
    if len(rows) < 2:
        raise InputError(f"Lags need rows that have both a time and values; there are {len(rows)}.")
    rows = rows[np.lexsort((time[rows], group[rows]))]
    time, group = time[rows], group[rows]
    firsts = np.flatnonzero(np.r_[True, (time[1:] != time[:-1]) | (group[1:] != group[:-1])])
    diagnostics = []
    if len(firsts) < len(rows):
        advice = "Check that --group names" if grouped else "Give --group if a column names"
        diagnostics.append(
            Code.REPEATED_TIMES.of(
                detail=f"{len(rows):,} rows were averaged into {len(firsts):,} moments. "
                f"{advice} the subject or site of each row."
            )
        )
    if len(firsts) > MOST_MOMENTS:
        order = "group and time" if grouped else "time"
        diagnostics.append(
            Code.LONG_RECORD.of(
                detail=f"of {len(firsts):,} moments, the last {MOST_MOMENTS:,} "
                f"in order of {order} were used."
            )
        )
        firsts = firsts[-MOST_MOMENTS:]
    kept = rows[firsts[0] :]
    values = np.column_stack(
        [_averaged(c[kept], firsts - firsts[0], i in coded) for i, c in enumerate(columns)]
    )
    time, group = time[firsts], group[firsts]
    begins = np.r_[True, group[1:] != group[:-1]]
    if begins.all():
        where = "within any group" if grouped else "from row to row"
        raise InputError(f"The time does not change {where}, so there are no lags to use.")
    with np.errstate(all="ignore"):
        waits = np.diff(time, prepend=time[0])
        step = _usual_step(waits[~begins]) if np.isfinite(np.ptp(time)) else np.nan
        if not np.ptp(time) / step < _MOST_STEPS:
            raise InputError("The times span too many steps to count. Look for a mistaken one.")
    # Rounded first, so that the unit of time cannot tip a wait of one and a half steps.
    steps = np.round(waits / step, 4)
    skips = np.where(begins, 0, np.clip(np.rint(steps), 1, _LONGEST_SKIP)).astype(int)
    if (np.abs(steps - 1)[~begins] > 0.5).mean() > 1 / 3:
        diagnostics.append(
            Code.UNEVEN_STEPS.of(
                detail="many waits between rows are far from the usual one, "
                "so the lag is approximate."
            )
        )
    clock = np.round((time - time.min()) / step, 4)
    return Moments(values, clock, np.cumsum(begins) - 1, skips, step, tuple(diagnostics))


def _averaged(values: Floats, firsts: Ints, coded: bool) -> Floats:
    known = np.isfinite(values)
    counts = np.add.reduceat(known, firsts, dtype=int)
    shares = np.where(known, values, 0) / np.repeat(
        counts.clip(1), np.diff(firsts, append=len(values))
    )
    # Copies of one value must average to exactly that value.
    low, high = (f.reduceat(np.where(known, values, np.nan), firsts) for f in (np.fmin, np.fmax))
    if coded:
        return np.where(low == high, low, np.nan)
    return np.asarray(np.clip(np.add.reduceat(shares, firsts), low, high))


def _usual_step(waits: Floats) -> float:
    """Return a regular clock's step even if it often skips, or else about the median wait."""
    short, middle = np.quantile(waits, [0.2, 0.5], method="lower")
    usual = short if (np.abs(waits / short - 1) < 0.11).mean() > 0.3 else middle
    # Months differ in length, and only their mean keeps pace with the seasons.
    return float(waits[np.abs(waits / usual - 1) < 0.49].mean())
