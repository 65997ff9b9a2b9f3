"""How many independent rows a pair is worth, when its rows resemble or repeat one another."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.stats.dependence import link_p_value, unit_ranks
from rcc.stats.ranks import levels_of
from rcc.support.arrays import Floats, Ints

# Rows that are worth more than their number divided by this are taken as they are.
NOTABLE_FACTOR = 1.5
# A link between neighbours' differences, or within groups, is accepted below this p-value.
CLEAR_LINK = 1e-3
_SERIAL_CORRELATION = 0.4
_MOST_ROWS = 200_000


class Worth(NamedTuple):
    """`cause` says in a clause why the rows are worth less, and `remedy` what to do about it.

    `linked` is true if the columns go together even from one row to the next.
    """

    rows: int
    cause: str
    remedy: str
    is_series: bool = False
    linked: bool = False
    # The column whose values are the groups, and their number.
    group: str | None = None
    groups: int = 0

    @property
    def warning(self) -> str:
        if self.is_series:
            risk = "A shared trend or season can pass for causation."
            return f"Looks like a time series: {self.cause}. {risk} {self.remedy}"
        return f"Rows are not independent: {self.cause}. {self.remedy}"


def distinct_rows(values: Floats) -> Ints | None:
    """Return the first of each set of copied rows, or None if chance explains the repeats."""
    rows, levels = len(values), []
    for column in values.T:
        ordered = np.sort(column)
        levels.append(1 + np.count_nonzero(ordered[1:] > ordered[:-1]))
        if levels[-1] > 0.8 * rows:
            return None
    if max(levels) <= 10:
        return None
    cells: Ints = np.zeros(rows, np.int64)
    for column in values.T:
        cells, copies = levels_of(cells * rows + levels_of(column)[0])
    alone = np.count_nonzero(copies == 1) / len(copies)
    # Rounding repeats each column's values too, but combines them in many more ways.
    tied_together = sorted(levels)[-2] > 0.8 * len(copies) and alone < 0.75
    sparse = np.log(2 * len(copies)) < np.log(levels).sum()
    never_alone = sparse and len(copies) >= 30 and alone < 0.03
    if not (tied_together or never_alone):
        return None
    return np.sort(np.unique(cells, return_index=True)[1])


def without_copies(pair: Pair) -> Pair:
    kept = distinct_rows(pair.values)
    return pair if kept is None else replace(pair, values=pair.values[kept])


def neighbour_worth(pair: Pair) -> Worth | None:
    """Return None unless neighbouring rows resemble each other more than sorting explains."""
    if pair.rows < 20 or not any(map(_follows_neighbours, (pair[0], pair[1]))):
        return None
    raw = [_as_numbers(pair, side)[:_MOST_ROWS] for side in (0, 1)]
    x, y = map(unit_ranks, raw)
    in_order = [_is_sorted(column) for column in raw]
    if sum(in_order) == 1:
        other = y if in_order[0] else x
        if not (_wanders(other) and _wanders(_detrended(other))):
            return None
    # Against a clock, the trend is the very thing that is asked about.
    if any(
        is_sorted and _is_clock(column) for is_sorted, column in zip(in_order, raw, strict=True)
    ):
        return _series(pair.rows)
    if any(map(_is_cycle, raw)):
        return None
    factor = _inflation(x, y)
    if factor < NOTABLE_FACTOR:
        wanders = any(_wanders(c) and c[1:] @ c[:-1] > _SERIAL_CORRELATION * len(c) for c in (x, y))
        return _series(pair.rows) if wanders else None
    rows = max(round(pair.rows / factor), 1)
    # Neighbouring differences share a row, so three are worth two.
    linked = link_p_value(Pair(np.column_stack([np.diff(x), np.diff(y)])), 2 / 3) < CLEAR_LINK
    if _wanders(x) or _wanders(y):
        # With no link, a slope found by chance would flatter what it leaves.
        unlinked = max(round(pair.rows / _bartlett(x, y)), 1)
        return _series(rows if linked else min(rows, unlinked), linked)
    if linked:
        return None
    remedy = "Name the column of subjects or sites with --group, or that of times with --time."
    return Worth(rows, "similar rows come in runs", remedy)


def is_sorted_by_a_measure(columns: Sequence[Column]) -> bool:
    """Tell whether a table is in the order of a column that is no clock, or of the sum of two."""
    measures = [c.values for c in columns if c.kind == Kind.NUMERIC and np.isfinite(c.values).all()]
    places = unit_ranks(np.arange(float(len(measures[0])))) if measures else np.empty(0)
    leading = [m for m in measures if abs(unit_ranks(m) @ places) > 0.8 * len(places)][:6]
    if any(_is_sorted(measure) and _is_clock(measure) for measure in leading):
        return False
    return any(map(_is_sorted, [*leading, *(a / 2 + b / 2 for a, b in combinations(leading, 2))]))


def _series(rows: int, linked: bool = False) -> Worth:
    remedy = "Name the column of times with --time, or that of subjects or sites with --group."
    return Worth(rows, "neighbouring rows resemble each other", remedy, True, linked)


def _follows_neighbours(values: Floats) -> bool:
    """A quick look, which most columns of independent rows fail."""
    values = values[:_MOST_ROWS].copy()
    middle = np.partition(values, len(values) // 2)[len(values) // 2]
    sides = np.subtract(values > middle, values < middle, dtype=float)
    sides -= sides.sum() / len(sides)
    return bool(sides[1:] @ sides[:-1] > max(0.15, 3 / np.sqrt(len(sides))) * (sides @ sides))


def _as_numbers(pair: Pair, side: int) -> Floats:
    """Give each category the other column's mean rank in it, or its place among first rows."""
    if pair.kinds[side] == Kind.NUMERIC:
        return pair[side]
    _, firsts, codes = np.unique(pair[side], return_index=True, return_inverse=True)
    places = firsts[codes].astype(float)
    if pair.kinds[1 - side] == Kind.CATEGORICAL or (np.diff(places) >= 0).all():
        return np.unique(places, return_inverse=True)[1].astype(float)
    return (np.bincount(codes, unit_ranks(pair[1 - side])) / np.bincount(codes))[codes]


def _is_sorted(values: Floats) -> bool:
    """Allow a few restarts, as when rows are sorted within each of a few groups."""
    ups, downs = (
        np.count_nonzero(values[1:] > values[:-1]),
        np.count_nonzero(values[1:] < values[:-1]),
    )
    return bool(min(ups, downs) <= 0.06 * max(ups, downs))


def _is_clock(values: Floats) -> bool:
    steps = np.abs(np.diff(values))
    steps = steps[steps > 0]
    return not len(steps) or bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.15) > 0.7)


def _is_cycle(values: Floats) -> bool:
    """Tell whether the same schedule, of doses or of months, runs again and again."""
    codes, sizes = levels_of(values)
    if len(sizes) > len(codes) / 4:
        return False
    moves = (codes[:-1] * len(codes) + codes[1:])[codes[:-1] != codes[1:]]
    levels = len(sizes)
    return bool(levels > 2 and len(np.unique(moves)) <= 1.2 * levels and len(moves) >= 4 * levels)


def _detrended(values: Floats) -> Floats:
    design = chebyshev.chebvander(np.linspace(-1, 1, len(values)), min(len(values) // 15, 16))
    return np.asarray(values - design @ np.linalg.solve(design.T @ design, design.T @ values))


def _wanders(values: Floats) -> bool:
    """In a series, steps grow with the lag. Among sorted rows, or in long runs, they hardly do."""
    if np.count_nonzero(values[1:] != values[:-1]) < 0.3 * (len(values) - 1):
        return False
    near, far = (np.abs(values[k:] - values[:-k]).sum() / (len(values) - k) for k in (1, 4))
    return bool(far > (1.15 + 1.5 / np.sqrt(len(values))) * near)


def _inflation(x: Floats, y: Floats) -> float:
    """Return by how much dependent rows multiply the variance of a slope, after Bartlett (1935)."""
    slope = x @ y / len(x)
    if abs(slope) > 1 - 1e-9:
        return float(len(x)) / 3
    return min(_bartlett(x, y - slope * x), _bartlett(y, x - slope * y))


def _bartlett(x: Floats, y: Floats) -> float:
    products = _autocorrelations(np.array([x, y])).prod(axis=0)
    # Far lags are noisy, and may cancel the near ones. Seasons do need them.
    near = products[: np.argmax(np.append(products, 0) <= 0)]
    return float(1 + 2 * max(near.sum(), products.sum()))


def _autocorrelations(series: Floats) -> Floats:
    """Take and return a row for each series."""
    rows = series.shape[1]
    # Any length that keeps the wanted lags from wrapping round gives the same, and this is quick.
    size = 1 << (rows + rows // 3).bit_length()
    spectrum = np.fft.rfft(series, size)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)
    return np.asarray(products[:, 1 : rows // 3] / np.where(products[:, :1], products[:, :1], 1))
