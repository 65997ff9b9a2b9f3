"""One variable as numbers: what the learners see of any array-like."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from rcc.arrays import Floats
from rcc.errors import InputError


class Kind(StrEnum):
    """What a variable's numbers mean. Category codes have no order and no distance."""

    NUMERIC = "numeric"
    CATEGORICAL = "categorical"


@dataclass(frozen=True, eq=False)
class Column:
    """A named variable of shape (rows,), with NaN where a value is missing."""

    name: str
    values: Floats
    kind: Kind = Kind.NUMERIC


def as_column(values: Any, name: str, *, categorical: bool = False) -> Column:
    """Encode an array-like. A pandas Series keeps its own name."""
    own_name = getattr(values, "name", None)
    name = name if own_name is None else str(own_name)
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name!r} must be one column of values, but has shape {array.shape}.")
    if array.dtype.kind in "iuf" and not categorical:
        return Column(name, array.astype(np.float64))
    codes = np.unique(array, return_inverse=True)[1]
    return Column(name, codes.astype(np.float64), Kind.CATEGORICAL)
