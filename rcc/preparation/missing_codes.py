"""Notices a number, such as -999, that stands for "missing".

`benchmarks/guesses.py` measures the false alarms.
"""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.diagnostics import Code, Diagnostic
from rcc.support.arrays import Floats, Ints

# 9, 99, -999, 99.9, 9998, 777, 888 and the like.
_CUSTOMARY = re.compile(r"-?(9+[78]?(\.9+)?|7{2,}|8{2,})")
_NINES = re.compile(r"-?9{2,}(\.9+)?")
_FEWEST_REPEATS = 5
_LEAST_SHARE = 0.002
# Surveys keep several codes side by side, such as 97, 98 and 99.
_MOST_CODES = 3
_STEPS_AWAY = 4


def without_missing_codes(column: Column) -> tuple[Column, Diagnostic | None]:
    """Blank the values that are spelled like a code, and lie far outside the rest.

    Examples
    --------
    >>> column, found = without_missing_codes(Column("age", np.r_[20:80, [-999.0] * 9]))
    >>> int(np.isnan(column.values).sum()), found.code
    (9, 'missing_code')
    """
    if column.kind == Kind.CATEGORICAL:
        return column, None
    ordered = np.sort(column.values[np.isfinite(column.values)])
    if not len(ordered) or not any(map(_may_be_code, ordered[[0, -1]].tolist())):
        return column, None
    levels, counts = np.unique(ordered, return_counts=True)
    low, high = _codes_at_start(levels, counts), _codes_at_start(levels[::-1], counts[::-1])
    # A code at one end hides one at the other until it is gone.
    high = high or _codes_at_start(levels[low:][::-1], counts[low:][::-1])
    low = low or _codes_at_start(levels[: len(levels) - high], counts[: len(levels) - high])
    rest = levels[low : len(levels) - high]
    if not (low or high) or len(rest) < 2:
        return column, None
    is_code = np.isin(column.values, levels) & ~np.isin(column.values, rest)
    codes, rows = [f"{code:.12g}" for code in np.setdiff1d(levels, rest)], int(is_code.sum())
    found = Code.MISSING_CODE.of(
        column.name,
        codes=" or ".join(codes),
        flags=" ".join(codes),
        rows=f"{rows:,} row{'s' * (rows > 1)}",
        low=float(rest[0]),
        high=float(rest[-1]),
    )
    return replace(column, values=np.where(is_code, np.nan, column.values)), found


def _may_be_code(value: float) -> bool:
    return bool(_CUSTOMARY.fullmatch(f"{value:.12g}")) or (value < 0 and value.is_integer())


def _codes_at_start(levels: Floats, counts: Ints) -> int:
    """Count the codes among the first of the distinct values, which run up or down."""
    for size in range(min(_MOST_CODES, len(levels) - 2), 0, -1):
        is_common = counts[:size].sum() >= max(_FEWEST_REPEATS, _LEAST_SHARE * counts.sum())
        codes = levels[:size].tolist()
        if all(_is_code(code, is_common, levels[size:], counts[size:]) for code in codes[::-1]):
            return size
    return 0


def _is_code(code: float, is_common: bool, rest: Floats, counts: Ints) -> bool:
    """The more a number looks like a code, the less far from the rest it need be."""
    gap, written = abs(rest[0] - code), f"{code:.12g}"
    step = median(abs(b - a) for a, b in pairwise(rest[:10].tolist()))
    if not _may_be_code(code) or gap < _STEPS_AWAY * step:
        return False
    if is_common and (_CUSTOMARY.fullmatch(written) or rest.min() >= 0):
        low, high = rest[np.searchsorted(counts.cumsum() / counts.sum(), [0.25, 0.75])]
        return bool(gap > abs(high - low) / 2)
    return bool((is_common or _NINES.fullmatch(written)) and gap > np.ptp(rest))
