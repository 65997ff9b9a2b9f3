"""Notices a number, such as -999, that stands for "missing" and was read as data."""

import re
from itertools import pairwise
from statistics import median

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.support.arrays import Floats, Ints

# 9, 99, -999, 99.9, 9998, 777, 888 and the like.
_CUSTOMARY = re.compile(r"-?(9+[78]?(\.9+)?|7{2,}|8{2,})")
_FEWEST_REPEATS = 5
_LEAST_SHARE = 0.002
# Surveys keep several codes side by side, such as 97, 98 and 99.
_MOST_CODES = 3
_STEPS_AWAY = 4
_MANY_LEVELS = 20


def missing_code_warning(column: Column) -> str | None:
    """Warn of a much repeated value that lies far outside the rest. Zero is never suspected.

    Parameters
    ----------
    column : the values as they were read, before anything is held fixed.

    Examples
    --------
    >>> missing_code_warning(Column("age", np.r_[20:80, [-999.0] * 9]))[:52]
    "Likely code for missing values: 'age' is -999 in 9 r"
    """
    if column.kind == Kind.CATEGORICAL:
        return None
    ordered = np.sort(column.values[np.isfinite(column.values)])
    ends = ordered[:_FEWEST_REPEATS], ordered[-_FEWEST_REPEATS:]
    if all(len(set(end.tolist())) > _MOST_CODES for end in ends) or not len(ordered):
        return None
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    levels, counts = ordered[starts[:-1]], starts[1:] - starts[:-1]
    low, high = _codes_at_start(levels, counts), _codes_at_start(levels[::-1], counts[::-1])
    if not (low or high):
        return None
    found = np.union1d(np.arange(low), np.arange(len(levels) - high, len(levels)))
    codes, rest = [f"{code:.12g}" for code in levels[found]], np.delete(levels, found)
    return (
        f"Likely code for missing values: {column.name!r} is {' or '.join(codes)} in "
        f"{counts[found].sum():,} rows, and otherwise from {rest[0]:g} to {rest[-1]:g}. "
        f"Those rows counted as data. If they are missing, add --na {' '.join(codes)}, "
        "or make them NaN in Python."
    )


def _codes_at_start(levels: Floats, counts: Ints) -> int:
    """Count the codes among the first of the distinct values, which run up or down."""
    enough = max(_FEWEST_REPEATS, _LEAST_SHARE * counts.sum())
    for size in range(min(_MOST_CODES, len(levels) - 2), 0, -1):
        codes = levels[:size].tolist()
        if (
            sum(counts[:size].tolist()) >= enough
            and all(codes)
            and all(_is_apart(code, levels[size:], counts[size:]) for code in codes[::-1])
        ):
            return size
    return 0


def _is_apart(code: float, rest: Floats, counts: Ints) -> bool:
    """The more a number looks like a code, the less far from the rest it need be."""
    gap, is_whole = abs(rest[0] - code), code == round(code) and abs(code) < 1e6
    if gap < _STEPS_AWAY * median(abs(b - a) for a, b in pairwise(rest[:10].tolist())):
        return False
    if _CUSTOMARY.fullmatch(f"{code:.12g}") or (is_whole and code < 0 <= rest.min()):
        low, high = rest[np.searchsorted(counts.cumsum() / counts.sum(), [0.25, 0.75])]
        return bool(gap > abs(high - low) / 2)
    return bool(is_whole and len(rest) >= _MANY_LEVELS and gap > np.ptp(rest))
