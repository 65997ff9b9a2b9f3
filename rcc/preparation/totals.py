"""Notices rows that only add up other rows: totals, subtotals and the margins of a table.

A word such as "Total" may be a category like any other, so the numbers must bear it out. The
reader has already skipped the totals that would keep a file's columns from being parsed.
`benchmarks/guesses.py` measures the false alarms.
"""

from collections.abc import Sequence

import numpy as np

from rcc.data.columns import Kind
from rcc.data.tables.table import Table
from rcc.diagnostics import Code
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats

_LABEL = r"(?i)\b((sub)?totals?|sum|summe|gesamt|overall)\b|^\(?all\b"
# The share of a column's sum that rounding may leave.
_ROUNDING = 1e-4
# Among fewer values than this, sums agree by chance.
_FEWEST_LABELLED, _FEWEST_UNLABELLED = 4, 10


def without_totals(table: Table, names: Sequence[str]) -> Table:
    """Look in the columns of these `names`, and return the table itself if it has no totals."""
    amounts, labelled = [], np.zeros(table.rows, bool)
    for name in names:
        try:
            column = table.column(name)
        except InputError:
            column = None
        if column is None or column.kind == Kind.CATEGORICAL:
            labelled |= table.spelled_like(name, _LABEL)
        elif not column.is_date:
            amounts.append(np.nan_to_num(column.values, posinf=0, neginf=0))
    with np.errstate(all="ignore"):
        if labelled.any() and any(_add_up_the_rest(values, labelled) for values in amounts):
            totals = labelled
        else:
            totals = sum(map(_is_sum_of_the_rest, amounts), np.zeros(table.rows)) >= 2
    if not totals.any():
        return table
    kept = table.taking(np.flatnonzero(~totals))
    first = int(table.lines[totals.argmax()])
    kept.diagnostics.append(Code.TOTAL_ROWS.of(rows=int(totals.sum()), first=first))
    return kept


def _add_up_the_rest(values: Floats, labelled: Flags) -> bool:
    """Each level of totals counts every other row once more, in at most half as many rows."""
    rest, total = values[~labelled], values[labelled].sum()
    levels = np.round(total / rest.sum())
    return bool(
        np.count_nonzero(rest) >= _FEWEST_LABELLED
        and 2 * labelled.sum() <= levels * len(rest)
        and abs(total - levels * rest.sum()) <= _ROUNDING * np.abs(rest).sum()
    )


def _is_sum_of_the_rest(values: Floats) -> Flags:
    """A column that sums to nothing, such as a centred one, would take any zero for its total."""
    whole = values.sum()
    is_telling = np.count_nonzero(values) >= _FEWEST_UNLABELLED
    return np.asarray(is_telling & (np.abs(2 * values - whole) < _ROUNDING * abs(whole)))
