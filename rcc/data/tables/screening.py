"""Which columns are no variables: identifiers, free text and constants.

No rule reads the order of rows. `benchmarks/guesses.py` measures the false alarms.
"""

import re

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.diagnostics import Code, Diagnostic
from rcc.support.arrays import Floats

_ROW_NAME = re.compile(
    r"|#|index|idx|key|row ?_?(names?|number|no)?|n[or]\.?|obs|unnamed: \d+|__index_level_\d+__",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(uu)?id|(sample|user|row|patient|subject)id)|.*[a-z]I[dD]")
_TIME_WORDS = {"t", "time", "timestamp", "date", "datetime", "step", "trial", "period", "trend"}
_TIME_WORDS |= {"second", "minute", "hour", "day", "week", "month", "quarter", "year", "yr"}
_SCALE_WORDS = {"x", "y", "age", "dose", "rank"}
_YEARS = 1600, 2100
_FEW_LEVELS = 10
# Measurements would tie this often by chance, so that no tie has a probability of e^-7.
_EXPECTED_TIES = 7


def name_words(name: str) -> list[str]:
    """Split `schoolYear2` or `school_years` into lower-case words without a plural's s."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return [word.lower().removesuffix("s") for word in words]


def is_time_name(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(name_words(name))


def are_years(column: Column) -> bool:
    values = column.values[np.isfinite(column.values)]
    return bool(len(values) and _YEARS[0] <= values.min() and values.max() <= _YEARS[1])


def is_axis(column: Column) -> bool:
    """Tell whether whole numbers count along a scale, such as years or doses, and name nothing."""
    is_scale = not _SCALE_WORDS.isdisjoint(name_words(column.name))
    return is_scale or column.is_date or is_time_name(column.name) or are_years(column)


def constant(column: Column) -> Diagnostic | None:
    finite = column.values[np.isfinite(column.values)]
    if len(finite) and finite.min() < finite.max():
        return None
    reason = "it is constant" if len(finite) else "it has no values"
    return Code.CONSTANT.of(column.name, reason=reason)


def identifier(column: Column, written_name: str) -> Diagnostic | None:
    """Return why the column seems to name rows, or groups of them, and not to measure them."""
    values = column.values[np.isfinite(column.values)]
    if column.kind is Kind.CATEGORICAL:
        count = len(np.unique(values))
        if 2 < count == len(values) or count > max(_FEW_LEVELS, len(values) / 2):
            return Code.IDENTIFIER.of(column.name, reason="it is free text or an identifier")
    elif len(values) and (values == np.round(values)).all():
        levels = np.unique(values)
        is_unique = len(levels) == len(values)
        if written_name:
            is_code = _ID_NAME.fullmatch(written_name) or (
                is_unique
                and (_ROW_NAME.fullmatch(written_name) or _is_crowded(levels))
                and not is_axis(column)
            )
        else:
            is_code = is_unique and levels[0] in (0, 1) and np.ptp(levels) == len(levels) - 1
        if is_code:
            return Code.IDENTIFIER.of(column.name, reason="it is an identifier")
    return None


def _is_crowded(levels: Floats) -> bool:
    """Measurements that lay as close as these distinct whole numbers would often tie."""
    gaps = np.diff(levels / 2) * 2
    if len(gaps) < _FEW_LEVELS:
        return False
    local_gaps = np.convolve(gaps, np.full(_FEW_LEVELS, 1 / _FEW_LEVELS), "valid")
    return bool((0.5 / local_gaps).sum() > _EXPECTED_TIES)
