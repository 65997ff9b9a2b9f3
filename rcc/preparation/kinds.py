"""Notices whole numbers that are no amounts: codes of categories, and counts of cases.

`benchmarks/guesses.py` measures the false alarms.
"""

from collections.abc import Collection, Sequence

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.tables.screening import is_axis, name_words
from rcc.stats.normal import chi_square_tail
from rcc.stats.ranks import unit_ranks
from rcc.support.arrays import Floats

_GROUP_WORDS = {"code", "zip", "zipcode", "postcode", "fip", "type", "category", "race"}
_GROUP_WORDS |= {"subject", "patient", "person", "family", "household", "firm", "company", "unit"}
_GROUP_WORDS |= {"site", "center", "centre", "clinic", "hospital", "school", "shop", "store"}
_GROUP_WORDS |= {"region", "state", "county", "country", "district", "village", "city", "branch"}
_GROUP_WORDS |= {"cluster", "group", "batch", "block", "team", "department", "occupation"}
_GROUP_WORDS |= {"stratum"}
_PLAIN_COUNTS = {"freq", "frequency", "count", "counts"}
_COUNT_WORDS = {*_PLAIN_COUNTS, "n", "f", "case", "total"}
_SHARE_WORDS = {"percent", "percentage", "pct", "perc", "prop", "proportion", "share"}
_MOST_RATINGS = 10
# Many columns are tried against each candidate.
_SIGNIFICANCE = 1e-4
_FEW_LEVELS = 5
# The share of all combinations that a table of counts lists, if its name says so and if not.
_NAMED_FILL, _UNNAMED_FILL = 0.01, 0.75


def is_category_code(column: Column, others: Sequence[Column] | None = None) -> bool:
    """Other columns follow the order of an amount, but differ between codes in no order.

    This splits the variance between the levels into a trend and a lack of fit. Without
    `others`, it only tells whether the column could be a code.
    """
    known = np.isfinite(column.values)
    values = column.values[known]
    if column.kind != Kind.NUMERIC or (values != np.abs(np.round(values))).any():
        return False
    levels, codes = np.unique(values, return_inverse=True)
    if not 3 <= len(levels) <= len(codes) / 2 or is_axis(column):
        return False
    is_named = _names_groups(column.name)
    # A trait of a group, such as a school's size, is in no order either, but is not 1, 2, 3, ….
    is_run = levels[0] == 1 and len(levels) >= 0.9 * levels[-1]
    if others is None or not (is_named or is_run):
        return bool(is_named or is_run)
    # Comparing a few levels with one another suits amounts too, so it takes less evidence.
    is_few = len(levels) <= _FEW_LEVELS
    if is_named and is_few:
        return True
    trend = misfit = 0.0
    for other in others:
        if other.kind == Kind.NUMERIC or not (other.values > 1).any():
            parts = _between_levels(codes, other.values[known])
            trend, misfit = trend + parts[0], misfit + parts[1]
    return misfit >= trend / 2 if is_named else misfit > trend * (1 / 4 if is_few else 2)


def _names_groups(name: str) -> bool:
    """`school`, `school_no` and `schoolid` name groups; `school_size` and `schools` do not."""
    words = name_words(name)
    if words[1:] and words[-1] in ("no", "nr", "num", "number"):
        words.pop()
    if not words or name.lower().endswith("s") != words[-1].endswith("fip"):
        return False
    last = words[-1]
    return last.removesuffix("id") in _GROUP_WORDS and (len(words) == 1 or last in ("code", "type"))


def is_group_number(column: Column) -> bool:
    """Tell whether whole numbers are named for a group, as `pooled_stratum` is."""
    return _is_count(column) and not _GROUP_WORDS.isdisjoint(name_words(column.name)[-1:])


def _between_levels(codes: np.ndarray, values: Floats) -> tuple[float, float]:
    """Return the shares of variance that lie along the levels' order and off it, beyond chance."""
    known = np.isfinite(values)
    _, codes, sizes = np.unique(codes[known], return_inverse=True, return_counts=True)
    if not 3 <= len(sizes) < len(codes):
        return 0.0, 0.0
    ranks = unit_ranks(values[known])
    means = np.bincount(codes, ranks) / sizes
    between = sizes @ means**2
    noise = max(float(ranks @ ranks - between) / (len(codes) - len(sizes)), 1e-9)
    degree = 1 if len(sizes) <= _FEW_LEVELS else min(len(sizes) // 3, 4)
    places = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(sizes)), degree)
    weighted = np.sqrt(sizes)[:, None] * places
    fitted = weighted @ np.linalg.lstsq(weighted, np.sqrt(sizes) * means)[0]
    along, free = fitted @ fitted, len(sizes) - 1 - degree
    # Levels in no order put as much on each term of the trend as on each of the rest.
    off = (between - along) / free
    trend = along - degree * max(off, noise)
    misfit = (off - noise) * (len(sizes) - 1)
    return (
        max(trend, 0) / len(codes) * (chi_square_tail(degree, along / noise) < _SIGNIFICANCE),
        misfit / len(codes) * (chi_square_tail(free, off * free / noise) < _SIGNIFICANCE),
    )


def counts_column(
    columns: Sequence[Column], exempt: Collection[str], is_asked: bool
) -> Column | None:
    """Return the column of counts, if the rest only list combinations of their values.

    A count that is `exempt` is an outcome, as in a factorial experiment. So may be one without a
    telling name, unless a question `is_asked` about other columns.
    """
    named = [c for c in columns if _COUNT_WORDS.issuperset(name_words(c.name) or "-")]
    if (
        len(columns) < 3
        or not len(columns[0].values)
        or not (named or any(map(_is_count, columns)))
    ):
        return None
    levels = {c.name: np.unique(c.values, return_inverse=True)[1] for c in columns}
    rows = len(columns[0].values)
    fine = [column for column in columns if levels[column.name].max() + 1 > rows / 2]
    for column in named or list(filter(_is_count, fine)) or columns[-1:]:
        is_plain = column.name.lower() in _PLAIN_COUNTS and column.kind == Kind.NUMERIC
        if column.name in exempt or not (is_plain or _is_count(column)):
            continue
        rest = [c for c in columns if c is not column and not is_share_of(c, column)]
        if len(rest) < 2 or any(c in fine for c in rest) or (column.values < 0).any():
            continue
        cells = np.column_stack([levels[c.name] for c in rest])
        fill = np.exp(np.log(rows) - np.log(cells.max(axis=0) + 1).sum())
        is_grid = fill > _NAMED_FILL if named else is_asked and fill > _UNNAMED_FILL
        # Combinations recur if a factor was dropped. A rating of how often has few values.
        may_recur = is_plain and levels[column.name].max() >= _MOST_RATINGS
        if is_grid and (may_recur or len(np.unique(cells, axis=0)) == rows):
            return column
    return None


def is_share_of(column: Column, counts: Column) -> bool:
    """Tell whether a column only gives the counts again, as shares of all cases or of some."""
    both = np.isfinite(column.values) & np.isfinite(counts.values)
    values, cases = column.values[both], counts.values[both]
    if column.kind != Kind.NUMERIC or len(np.unique(values)) <= 2 or np.ptp(cases) == 0:
        return False
    is_named = "%" in column.name or not _SHARE_WORDS.isdisjoint(name_words(column.name))
    # A trait that is a percentage has the same value in many combinations.
    if is_named and len(np.unique(values)) >= 0.75 * len(np.unique(cases)) > _FEW_LEVELS:
        return bool(np.corrcoef(unit_ranks(values), unit_ranks(cases))[0, 1] > 0.3)
    return bool(np.corrcoef(values / np.abs(values).max(), cases)[0, 1] > 0.999)


def _is_count(column: Column) -> bool:
    values = column.values[~np.isnan(column.values)]
    return column.kind == Kind.NUMERIC and bool((values == np.abs(np.round(values))).all())
