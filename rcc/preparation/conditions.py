"""The experiment or regime of each row, and what the user says that each one acted on."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.data.tables.table import Table
from rcc.diagnostics import quoted
from rcc.errors import InputError
from rcc.support.arrays import Flags, Ints

MOST_CONDITIONS = 100
# Fewer could not show a condition's own level and spread.
_FEWEST_ROWS = 10


class Conditions(NamedTuple):
    """`codes` numbers each row's condition. `targets` has shape (conditions, columns)."""

    codes: Ints
    targets: Flags

    def of_rows(self, rows: Ints) -> "Conditions":
        return self._replace(codes=self.codes[rows])


def read_conditions(
    table: Table, column: Column, intervened: Mapping[Any, Any], names: Sequence[str]
) -> Conditions:
    """`names` are the graph's columns. A target that is not among them changes nothing."""
    start = f"{table.source}: Column {column.name!r}"
    if (gaps := np.isnan(column.values)).any():
        raise InputError(
            f"{start}, row {table.lines[gaps.argmax()]:,}: the condition is missing. Give the "
            "rows of no experiment a value of their own, such as 'control'."
        )
    _, firsts, codes, sizes = np.unique(
        column.values, return_index=True, return_inverse=True, return_counts=True
    )
    if len(sizes) > MOST_CONDITIONS or np.median(sizes) < _FEWEST_ROWS:
        raise InputError(
            f"{start} has {len(sizes):,} values. There may be {MOST_CONDITIONS} conditions, of "
            f"about {_FEWEST_ROWS} rows or more."
        )
    texts = table.texts(column.name)
    written = [texts[first].as_py().strip() for first in firsts.tolist()]
    spellings = list(map(_plain, written))
    targets = np.zeros((len(sizes), len(names)), bool)
    for value, acted in intervened.items():
        if _plain(value) not in spellings:
            raise InputError(f"{start} has no condition {value!r}. It has {quoted(written)}.")
        code = written.index(value) if value in written else spellings.index(_plain(value))
        spelled = [table.name_of(name) for name in ([acted] if isinstance(acted, str) else acted)]
        targets[code] |= np.isin(names, spelled)
    return Conditions(codes, targets)


def _plain(value: Any) -> str:
    text = str(value).strip().casefold()
    return text.rstrip("0").removesuffix(".") if re.fullmatch(r"-?\d+\.\d*", text) else text
