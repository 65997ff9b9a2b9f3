"""Notices rows that are not independent draws: copies, series, and runs of similar rows.

The order of rows can only make an answer more careful. `benchmarks/guesses.py` measures the false
alarms, and `benchmarks/real_tables.py` the false directions that remain.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from rcc.data.columns import Column, Kind
from rcc.data.corpus import MOST_COARSE_VALUES
from rcc.data.pairs import Pair
from rcc.data.tables.screening import are_years, is_time_name
from rcc.diagnostics import Code, Diagnostic
from rcc.stats.dependence import link_p_value
from rcc.stats.effective_size import serial_inflation, slope_inflation
from rcc.stats.ranks import levels_of, unit_ranks
from rcc.support.arrays import Floats, Ints

# A smaller inflation of variance widens an interval by under a quarter, and is ignored.
NOTABLE_INFLATION = 1.5
# A link between neighbours' differences, or within groups, is accepted below this p-value.
CLEAR_LINK = 1e-3
# Runs count only against a link that is significant at face value, and only if they cost much.
_FACE_VALUE, _RUNS_INFLATION = 0.02, 2.5
# A series has at least this correlation with its last value, and at most this rate of turns.
_SERIAL_CORRELATION, _MOST_TURNS = 0.6, 0.58
# Rows that are listed roughly by size need this much more to be taken for a series.
_RANKED_CORRELATION = 0.8
_FEWEST_ROWS = 20
_MOST_ROWS = 200_000


class EffectiveSize(NamedTuple):
    """`rows` independent rows carry as much evidence, for the reason in `cause`.

    `linked` is true if the columns go together even from one row to the next.
    """

    rows: int
    cause: Diagnostic
    linked: bool = False


def too_few_independent(size: EffectiveSize, needed: int) -> Diagnostic:
    cause = size.cause
    detail = f"they are worth about {size.rows}, and an answer needs {needed}. "
    if cause.columns:
        detail += f"Name {cause.columns[0]!r} with {cause.option}."
    else:
        detail += "Name the column of times with --time, or that of subjects or sites with --group."
    return Code.TOO_FEW_INDEPENDENT_ROWS.of(*cause.columns, detail=detail)


def canonical_order(columns: Sequence[Column]) -> Ints:
    """Return an order of the rows that follows from their values, and looks random.

    The file's order, the columns' order and units, and the sign of a skewed one do not change it.
    """
    keys = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        known = np.isfinite(column.values)
        halves = np.where(known, column.values / 2, 0)
        low, high = (
            halves.min(where=known, initial=np.inf),
            halves.max(where=known, initial=-np.inf),
        )
        if low < high:
            places = np.where(known, (halves - low) / (high - low), 2)
            if places[known].mean() > 0.5 + 1e-9:
                places[known] = 1 - places[known]
            # An irrational scale keeps round values off the edges.
            mixed = _mixed((places * 2**24 * np.pi + 1.5).astype(np.uint64))
            # Each column has a factor of its own, so that two may not swap values unnoticed.
            keys += mixed * (2 * int(np.count_nonzero(places > np.exp(-1))) + 1)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    # Equal rows are spread out, or the first rows would hold only a few combinations of values.
    repeat = (np.arange(len(keys)) - np.searchsorted(keys, keys)).astype(np.uint64)
    return order[np.argsort(np.where(repeat, _mixed(keys + repeat), keys), kind="stable")]


def _mixed(keys: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def distinct_rows(values: Floats) -> Ints | None:
    """Return the first of each set of copied rows, or None if chance explains the repeats."""
    rows, levels = len(values), []
    for column in values.T:
        levels.append(_count_levels(column))
        if levels[-1] > 0.8 * rows:
            return None
    # Rows with different sums differ, and with so many of those most rows stand alone.
    with np.errstate(over="ignore", invalid="ignore"):
        if max(levels) <= 10 or _count_levels(values[:, 0] + np.pi * values[:, -1]) > 0.8 * rows:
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


def row_order(columns: Sequence[Column], identifiers: Sequence[Column] = ()) -> Diagnostic | None:
    """Return what the order of rows says: a series, runs that no column explains, or nothing."""
    if len(columns[0].values) < _FEWEST_ROWS:
        return None
    if not any(_follows_neighbours(column.values[:_MOST_ROWS]) for column in columns):
        return None
    whole = {column: column.values[:_MOST_ROWS] for column in (*columns, *identifiers)}
    keys = [column for column, values in whole.items() if _is_sorted(values, column.kind)]
    free = [whole[c] for c in columns if c not in keys and c.kind == Kind.NUMERIC]
    fine = [values for values in free if _count_levels(values) > MOST_COARSE_VALUES]
    is_dated = any(map(_is_time, whole))
    has_time = is_dated or any(_is_clock(whole[c]) for c in keys if c in columns)
    wandering = sum(_is_series(values, has_time) for values in fine)
    # Beside a column of times, one series is enough, and two beside any that ticks evenly.
    # Without either, most columns must be series.
    needed = min(2, max(len(fine), 1)) if has_time else max(2, len(fine) / 2)
    if wandering >= (1 if is_dated else needed):
        return Code.SERIES.of()
    is_explained = any(key in columns or _has_ties(whole[key]) for key in keys)
    return None if is_explained else Code.RUNS.of()


def serial_size(pair: Pair, order: Diagnostic) -> EffectiveSize | None:
    """Return what a pair's rows are worth, in an `order` that `row_order` has found."""
    if pair.rows < _FEWEST_ROWS or not any(map(_follows_neighbours, (pair[0], pair[1]))):
        return None
    raw = [_as_numbers(pair, side)[:_MOST_ROWS] for side in (0, 1)]
    x, y = map(unit_ranks, raw)
    is_series = order.kind is Code.SERIES
    # Against a clock or a schedule, the trend is the very thing that is asked about.
    is_set = any(_is_cycle(v) or (_is_sorted(v) and _is_clock(v)) for v in raw)
    # A column that stays the same for long may be one of several that the rows were sorted by.
    if not is_series and any(map(_has_ties, raw)):
        return None
    inflation = 1.0 if is_set else slope_inflation(x, y)
    if inflation < (NOTABLE_INFLATION if is_series else _RUNS_INFLATION):
        return EffectiveSize(pair.rows, order) if is_series else None
    linked = are_steps_linked(pair)
    # Many cross-sections are saved in runs, so only a link that rests on them is discounted.
    if not is_series and (linked or link_p_value(pair) > _FACE_VALUE):
        return None
    if is_series and not linked:
        # With no link, a slope found by chance would flatter what it leaves.
        inflation = max(inflation, serial_inflation(x, y))
    return EffectiveSize(max(round(pair.rows / inflation), 1), order, linked)


def are_steps_linked(pair: Pair) -> bool:
    """Tell whether two columns also go together from one row to the next."""
    steps = [np.diff(unit_ranks(_as_numbers(pair, side)[:_MOST_ROWS])) for side in (0, 1)]
    # Neighbouring differences share a row, so three are worth two.
    return link_p_value(Pair(np.column_stack(steps)), 2 / 3) < CLEAR_LINK


def _is_series(values: Floats, has_time: bool) -> bool:
    """Neighbours are correlated, and the path turns too seldom for noise around a level or a trend.

    Independent values turn at 2 rows in 3 (Kendall's turning-point test), and a walk at 1 in 2.
    """
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_ROWS or _has_ties(values):
        return False
    # A column that nearly always moves one way is more likely what the rows were sorted by.
    if not has_time and abs(np.sign(np.diff(values)).mean()) > 1 / 3:
        return False
    ranks = unit_ranks(values)
    if ranks[1:] @ ranks[:-1] < _SERIAL_CORRELATION * len(ranks):
        return False
    # A trend alone may come from sorting by something that the column follows.
    left = _detrended(ranks[np.r_[True, values[1:] != values[:-1]]])
    is_ranked = abs(ranks @ unit_ranks(np.arange(float(len(ranks))))) > 0.9 * len(ranks)
    least = _RANKED_CORRELATION if is_ranked and not has_time else _SERIAL_CORRELATION / 2
    if left[1:] @ left[:-1] < least * (left @ left):
        return False
    rises = np.diff(left) > 0
    noise = np.sqrt(16 / 90 / len(rises))
    return bool(np.mean(rises[1:] != rises[:-1]) < min(_MOST_TURNS, 2 / 3 - 2 * noise))


def _is_time(column: Column) -> bool:
    """Tell whether the column mostly ticks on by one step, perhaps starting again in each group."""
    is_named = column.is_date or is_time_name(column.name) or are_years(column)
    return is_named and column.kind == Kind.NUMERIC and _is_clock(column.values[:_MOST_ROWS])


def _follows_neighbours(values: Floats) -> bool:
    """A quick look, which most columns of independent rows fail."""
    values = values[np.isfinite(values)]
    middle = np.partition(values, len(values) // 2)[len(values) // 2] if len(values) else 0
    sides = np.subtract(values > middle, values < middle, dtype=float)
    sides -= sides.sum() / max(len(sides), 1)
    return bool(sides[1:] @ sides[:-1] > max(0.15, 3 / np.sqrt(len(sides) + 1)) * (sides @ sides))


def _as_numbers(pair: Pair, side: int) -> Floats:
    """Give each category the other column's mean rank in it, or its place among first rows."""
    if pair.kinds[side] == Kind.NUMERIC:
        return pair[side]
    _, firsts, codes = np.unique(pair[side], return_index=True, return_inverse=True)
    places = firsts[codes].astype(float)
    if pair.kinds[1 - side] == Kind.CATEGORICAL or (np.diff(places) >= 0).all():
        return np.unique(places, return_inverse=True)[1].astype(float)
    return (np.bincount(codes, unit_ranks(pair[1 - side])) / np.bincount(codes))[codes]


def _is_sorted(values: Floats, kind: Kind = Kind.NUMERIC) -> bool:
    """Categories, and codes of groups, need only lie together."""
    values = values[np.isfinite(values)]
    ups = np.count_nonzero(values[1:] > values[:-1])
    downs = np.count_nonzero(values[1:] < values[:-1])
    if kind == Kind.CATEGORICAL or ups + downs < len(values) / 2:
        return bool(0 < ups + downs < _count_levels(values))
    # A few restarts are allowed, as when rows are sorted within each of a few groups.
    return bool(min(ups, downs) <= 0.06 * max(ups, downs))


def _count_levels(values: Floats | Ints) -> int:
    """Count the distinct values, in a third of the time of `np.unique`."""
    ordered = np.sort(values)
    return min(len(values), 1 + int(np.count_nonzero(ordered[1:] > ordered[:-1])))


def _has_ties(values: Floats) -> bool:
    return bool(np.mean(values[1:] == values[:-1]) >= 0.5)


def _is_clock(values: Floats) -> bool:
    steps = np.abs(np.diff(values[np.isfinite(values)] / 2))
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) < 0.15 * usual) > 0.7)


def _is_cycle(values: Floats) -> bool:
    """Tell whether the same schedule, of doses or of months, runs again and again."""
    codes, sizes = levels_of(values)
    if len(sizes) > len(codes) / 4:
        return False
    moves = (codes[:-1] * len(codes) + codes[1:])[codes[:-1] != codes[1:]]
    levels = len(sizes)
    return bool(levels > 2 and _count_levels(moves) <= 1.2 * levels and len(moves) >= 4 * levels)


def _detrended(values: Floats) -> Floats:
    design = chebyshev.chebvander(np.linspace(-1, 1, len(values)), min(len(values) // 15, 16))
    return np.asarray(values - design @ np.linalg.solve(design.T @ design, design.T @ values))
