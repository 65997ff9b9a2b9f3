"""One variable as numbers: what the learners see of any array-like."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from rcc.support.arrays import Flags, Floats, Ints

# From here on, a 64-bit float skips whole numbers.
EXACT_INTEGERS = 2**53


class Kind(StrEnum):
    """What a variable's numbers mean. Category codes have no order and no distance."""

    NUMERIC = "numeric"
    CATEGORICAL = "categorical"


@dataclass(frozen=True, eq=False)
class Column:
    """A named variable of shape (rows,), with NaN where a value is missing.

    With `is_date`, the values are seconds since 1970, or since midnight for times of day.
    """

    name: str
    values: Floats
    kind: Kind = Kind.NUMERIC
    is_date: bool = False

    @classmethod
    def of(cls, name: str, values: Floats, *, categorical: bool, is_date: bool = False) -> "Column":
        """Keep the numbers as they are, or number their distinct values as categories."""
        if categorical:
            return cls(name, category_codes(values), Kind.CATEGORICAL)
        return cls(name, values, is_date=is_date)

    def __getitem__(self, rows: Flags | Ints | slice) -> "Column":
        return Column(self.name, self.values[rows], self.kind, self.is_date)


def has_long_numbers(values: np.ndarray) -> bool:
    sizes = np.abs(values, dtype=np.float64)
    return bool(((sizes >= EXACT_INTEGERS) & (sizes < np.inf)).any())


def category_codes(values: Floats) -> Floats:
    """Number the distinct values from 0, in ascending order. NaN stays NaN."""
    codes = np.unique(values, return_inverse=True)[1].astype(np.float64)
    codes[np.isnan(values)] = np.nan
    return codes
