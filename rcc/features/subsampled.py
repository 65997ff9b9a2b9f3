"""Describes a pair's canonical form so that cutting it short cannot favour a column."""

from collections.abc import Callable

import numpy as np

from rcc.arrays import Floats
from rcc.features.canonical import Canonical, canonical
from rcc.pairs import Pair


def describe_canonical(
    pair: Pair, max_rows: int, describe: Callable[[Canonical], Floats]
) -> Floats:
    """`describe` returns shape (2 directions, measures), and so does this.

    Where the ranks look the same both ways, as on a falling curve, the first column chooses the
    rows that are kept. Both choices are then averaged.
    """
    form = canonical(pair, max_rows)
    may_look_the_same = any(form.categorical) or np.array_equal(form.table, form.table.T)
    if pair.rows <= max_rows or not may_look_the_same:
        return describe(form)
    y, x, table, categorical = canonical(pair.swapped(), max_rows)
    if np.array_equal(x.standard, form.x.standard) and np.array_equal(y.standard, form.y.standard):
        return describe(form)
    return (describe(form) + describe(Canonical(x, y, table.T, categorical[::-1]))) / 2
