"""Notices a number, such as -999, that stands for "missing".

`benchmarks/guesses.py` measures the false alarms.
"""

import re
import shlex
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.tables.screening import name_words
from rcc.diagnostics import Code, Diagnostic
from rcc.support.arrays import Flags, Floats, Ints

# 9, 99, -999, 99.9, 9998, 777, 888 and the like.
_CUSTOMARY = re.compile(r"-?(9+[78]?(\.9+)?|7{2,}|8{2,})")
UNKNOWN = (
    r"(?i)^(unknown|unk|missing|refused|no answer|(not|don.?t|do not) "
    r"(know|known|stated|reported|recorded|specified|answered))$"
)
_NINES = re.compile(r"-?9{2,}(\.9+)?")
_FEWEST_REPEATS = 5
_LEAST_SHARE = 0.002
# Surveys keep several codes side by side, such as 97, 98 and 99.
_MOST_CODES = 3
_STEPS_AWAY, _RANGES_AWAY = 4, 10
_FEW_LEVELS = 10
# A 0 or a -1 is suspect in at most this share of the rows, and a 0 only below amounts this large.
_MOST_SHARE, _LEAST_AMOUNT = 0.2, 10


def without_missing_codes(column: Column) -> tuple[Column, Diagnostic | None]:
    """Blank the values that are surely codes. If some may be either, blank none and name them.

    Examples
    --------
    >>> column, found = without_missing_codes(Column("age", np.r_[20:80, [-999.0] * 9]))
    >>> int(np.isnan(column.values).sum()), found.code
    (9, 'missing_code')
    """
    if column.kind == Kind.CATEGORICAL:
        return column, None
    known = column.values[np.isfinite(column.values)]
    if not len(known) or not _has_suspect_end(known):
        return column, None
    levels, counts = np.unique(known, return_counts=True)
    low, high = _codes_at_start(levels, counts), _codes_at_start(levels[::-1], counts[::-1])
    # A code at one end hides one at the other until it is gone.
    if low and not high:
        high = _codes_at_start(levels[low:][::-1], counts[low:][::-1])
    elif high and not low:
        low = _codes_at_start(levels[:-high], counts[:-high])
    inner = slice(low, len(levels) - high)
    if len(levels[inner]) < 2:
        return column, None
    is_near = _near_codes(column.name, levels[inner], counts[inner])
    if not (low or high or is_near.any()):
        return column, None
    rest = levels[inner][~is_near]
    codes = np.setdiff1d(levels, rest)
    if not is_near.any() and not _is_scale(rest):
        # Beside a few doses or prices, 9 is just one more.
        codes = codes[(codes < 0) | (codes > 9) | (len(rest) > _FEW_LEVELS)]
    if not len(codes):
        return column, None
    is_sure = not is_near.any() and _are_sure(codes, rest)
    is_code, written = np.isin(column.values, codes), [f"{code:.12g}" for code in codes]
    found = (Code.MISSING_CODE if is_sure else Code.POSSIBLE_CODE).of(
        column.name,
        codes=" or ".join(written),
        flags=shlex.join(written if is_sure else [f"{column.name}={code}" for code in written]),
        rows=f"{is_code.sum():,} row{'s' * int(is_code.sum() > 1)}",
        low=float(rest[0]),
        high=float(rest[-1]),
    )
    return replace(column, values=np.where(is_code & is_sure, np.nan, column.values)), found


def _has_suspect_end(values: Floats) -> bool:
    """A quick look, which most columns pass."""
    low, high = float(values.min()), float(values.max())
    is_zero_apart = low == 0 and not ((values > 0) & (values < _LEAST_AMOUNT)).any()
    is_eight_apart = high == 8 and 6 not in values
    return is_zero_apart or is_eight_apart or _may_be_code(low) or _may_be_code(high)


def _may_be_code(value: float) -> bool:
    return bool(_CUSTOMARY.fullmatch(f"{value:.12g}")) or (value < 0 and value.is_integer())


def _is_scale(levels: Floats) -> bool:
    """Tell whether these are answers such as 0 and 1, or 1 to 5."""
    return len(levels) > 1 and levels[0] in (0, 1) and bool((np.diff(levels) == 1).all())


def _are_sure(codes: Floats, rest: Floats) -> bool:
    """A few uneven values, such as prices of 9, 19 and 29, say little of what else is usual."""
    is_far = np.abs(codes - rest.mean()).min() > _RANGES_AWAY * np.ptp(rest)
    return bool(len(rest) > _FEW_LEVELS or _is_scale(rest) or is_far or codes.max() < 0 <= rest[0])


def _near_codes(name: str, levels: Floats, counts: Ints) -> Flags:
    """Mark the customary codes that lie too near the other values to be sure of."""
    is_minor = counts[0] <= _MOST_SHARE * counts.sum()
    found = levels == levels[0]
    if levels[-1] in (8, 9) and levels[0] >= 0:
        found = levels >= 7
        # A count that reaches 6 may well go on to 8.
        fits = _is_scale(levels[~found]) and levels[~found][-1] <= 5
    elif levels[0] == -1:
        # A change, or a scale around zero, goes down about as often as up.
        is_flag = levels[-1] == 1 and is_minor and counts[0] < counts[-1]
        fits = _is_scale(levels[1:]) and (levels[1] == 1 or is_flag)
    else:
        # Many amounts are truly nothing in many rows, such as a wage. An adult's age is not.
        is_apart = len(levels) > _FEW_LEVELS and levels[0] == 0 and levels[1] >= _LEAST_AMOUNT
        fits = is_apart and (is_minor or "age" in name_words(name))
        fits = fits and _lies_apart(0, levels[1:], counts[1:])
    return np.asarray(found & bool(fits and counts[found].sum() >= _FEWEST_REPEATS))


def _codes_at_start(levels: Floats, counts: Ints) -> int:
    """Count the codes among the first of the distinct values, which run up or down."""
    first = levels[: _MOST_CODES + 10].tolist()
    steps = [abs(b - a) for a, b in pairwise(first)]
    for size in range(min(_MOST_CODES, len(levels) - 2), 0, -1):
        # Most columns of whole numbers end here, before any work on arrays.
        if steps[size - 1] < _STEPS_AWAY * min(steps[size:]):
            continue
        is_common = counts[:size].sum() >= max(_FEWEST_REPEATS, _LEAST_SHARE * counts.sum())
        codes = first[:size]
        if all(_is_code(code, is_common, levels[size:], counts[size:]) for code in codes[::-1]):
            return size
    return 0


def _is_code(code: float, is_common: bool, rest: Floats, counts: Ints) -> bool:
    """The more a number looks like a code, the less far from the rest it need be."""
    if not _may_be_code(code) or not _lies_apart(code, rest, counts):
        return False
    written = f"{code:.12g}"
    if is_common and (_CUSTOMARY.fullmatch(written) or rest.min() >= 0):
        return True
    return bool((is_common or _NINES.fullmatch(written)) and abs(rest[0] - code) > np.ptp(rest))


def _lies_apart(code: float, rest: Floats, counts: Ints) -> bool:
    gap, step = abs(rest[0] - code), median(abs(b - a) for a, b in pairwise(rest[:10].tolist()))
    if gap < _STEPS_AWAY * step:
        return False
    low, high = rest[np.searchsorted(counts.cumsum() / counts.sum(), [0.25, 0.75])]
    return bool(gap > abs(high - low) / 2)
