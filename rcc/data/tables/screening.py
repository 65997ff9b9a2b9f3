"""Which columns are no variables: identifiers, free text, constants."""

import re

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.support.arrays import Floats

_ROW_NAME = re.compile(
    r"|#|index|idx|key|row ?_?(names?|number|no)?|n[or]\.?|obs|unnamed: \d+|__index_level_\d+__",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(uu)?id|(sample|user|row|patient|subject)id)|.*[a-z]I[dD]")
_TIME_NAME = re.compile(r"[txy]|time|step|trial|hour|day|week|month|year|period|age|dose", re.I)
_FEW_LEVELS = 10
IDENTIFIERS = _TEXT, _IDENTIFIER = ("it is free text or an identifier", "it is an identifier")


def is_unvarying(column: Column) -> str | None:
    finite = column.values[np.isfinite(column.values)]
    if len(finite) == 0:
        return "it has no values"
    return "it is constant" if finite.min() == finite.max() else None


def is_identifier(column: Column, written_name: str) -> str | None:
    """Return why the column seems to name rows rather than measure them, or None."""
    values = column.values[np.isfinite(column.values)]
    if column.kind is Kind.CATEGORICAL:
        levels = len(np.unique(values))
        if 2 < levels == len(values) or levels > max(_FEW_LEVELS, len(values) / 2):
            return _TEXT
    elif (values == np.round(values)).all():
        counts_rows = len(np.unique(values)) == len(values) if written_name else is_counter(column)
        if (counts_rows and _ROW_NAME.fullmatch(written_name)) or _ID_NAME.fullmatch(written_name):
            return _IDENTIFIER
        if written_name and not _TIME_NAME.fullmatch(written_name) and _never_repeats(values):
            return _IDENTIFIER
    return None


def is_counter(column: Column) -> bool:
    """Tell whether the column is 0, 1, 2, … or 1, 2, 3, …, under a name that is no quantity."""
    values = column.values[np.isfinite(column.values)]
    if len(values) < 3 or values[0] not in (0, 1) or _TIME_NAME.fullmatch(column.name):
        return False
    return bool((values == values[0] + np.arange(len(values))).all())


def _never_repeats(values: Floats) -> bool:
    """Measurements as crowded as these would often tie. Codes never do."""
    gaps = np.diff(np.sort(values / 2)) * 2
    steps = np.diff(values / 2)
    # A count or a clock does not tie either.
    if (
        len(gaps) < 30
        or gaps.min() in (0, np.median(gaps))
        or (steps > 0).all()
        or (steps < 0).all()
    ):
        return False
    expected_ties = 0.5 / np.convolve(gaps, np.full(10, 0.1), "valid")
    return bool(expected_ties.sum() > 7)
