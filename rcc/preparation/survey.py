"""The one look at a table that `predict`, `explain` and `graph` share."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.data.pairs import Pair
from rcc.data.tables.screening import IDENTIFIERS
from rcc.data.tables.table import Table
from rcc.diagnostics import collected
from rcc.preparation.derived import Derived, find_derived, merged_indicators
from rcc.preparation.third_columns import ThirdColumns
from rcc.preparation.worth import Worth, is_sorted_by_a_measure, neighbour_worth
from rcc.support.arrays import Ints

_MOST_ROWS = 5000
_MOST_COLUMNS = 400


class Setting(NamedTuple):
    """What is known of a pair from outside its two columns.

    `doubt` forbids any claim, and `not_causes` says for a column why it cannot be the cause.
    `known_order` is 1 if x is known to come before y, and -1 if after.
    """

    worth: Worth | None = None
    doubt: str | None = None
    not_causes: tuple[str | None, str | None] = (None, None)
    warnings: tuple[str, ...] = ()
    known_order: int = 0
    merely_sorted: bool = False

    def worth_of(self, pair: Pair) -> Worth | None:
        by_order = neighbour_worth(pair)
        if by_order and self.merely_sorted and not by_order.is_series:
            by_order = None
        found = [worth for worth in (self.worth, by_order) if worth]
        # A named column is the more useful cause, unless the rows' order costs far more.
        return min(found, key=lambda w: w.rows * (1 if w is self.worth else 3), default=None)


class Survey:
    """Knows which columns are computed from others, and what the rest say about a pair."""

    def __init__(self, columns: Sequence[Column], identifiers: Sequence[Column] = ()) -> None:
        self._whole = columns
        rows = _sample(len(columns[0].values) if columns else 0)
        self._columns, self._identifiers = (
            [replace(column, values=column.values[rows]) for column in part[:_MOST_COLUMNS]]
            for part in (columns, identifiers)
        )
        self.derived = find_derived(self._columns)
        self._is_sorted = is_sorted_by_a_measure(self._columns)
        self._merged = merged_indicators([c for c in columns if c.name not in self.derived])
        for column, flags in self._merged:
            marks = Derived((column.name,), "it marks one of its categories")
            self.derived |= dict.fromkeys(flags, marks)

    @classmethod
    def of(cls, table: Table, without: Collection[str] = (), first: Sequence[str] = ()) -> "Survey":
        """Survey a sample of a table, which must include the columns `first`."""
        names = [name for name in table.names if name not in without]
        names = [
            name for place, name in enumerate(names) if place < _MOST_COLUMNS - 2 or name in first
        ]
        with collected():
            (sample,) = table.split(names, [_sample(table.rows)])
            usable, skipped = sample.usable_columns()
            return cls(usable, identifiers_of(sample, skipped))

    @property
    def variables(self) -> list[Column]:
        """The columns that are separate quantities. Each set of indicators has become one."""
        kept = [column for column in self._whole if column.name not in self.derived]
        return kept + [column for column, _ in self._merged]

    def setting(self, pair: Pair) -> Setting:
        x, y = (self._origins(name) for name in pair.names)
        told = [
            f"{name!r} is {self.derived[name]}" if name in self.derived else None
            for name in pair.names
        ]
        if x & y:
            return Setting(doubt=f"Computed column: {' and '.join(filter(None, told))}.")
        x_reason, y_reason = (
            text and f"Computed column: {text}, so it is no cause." for text in told
        )
        if self._thirds is None:
            return Setting(not_causes=(x_reason, y_reason))
        warnings = () if any(told) else tuple(self._thirds.warnings(pair))
        return Setting(
            self._thirds.worth(pair),
            None,
            (x_reason, y_reason),
            warnings,
            merely_sorted=self._is_sorted,
        )

    def relatives(self, name: str) -> dict[str, str]:
        """Return the columns that `name` is computed from or shares a source with, and how."""
        own, found = self._origins(name), {}
        for other in (column.name for column in self._whole if column.name != name):
            if other in own:
                found[other] = f"{name!r} is {self.derived[name]}"
            elif own & self._origins(other):
                found[other] = f"it is {self.derived[other]}"
        return found

    def category_names(self, merged: Column) -> dict[float, str]:
        """Name each category of a column made from indicators after its indicator."""
        flags = next(flags for column, flags in self._merged if column is merged)
        names = ["none of them", *flags][-int(merged.values.max()) - 1 :]
        return {float(code): name for code, name in enumerate(names)}

    def _origins(self, name: str) -> set[str]:
        sources = self.derived[name].sources if name in self.derived else ()
        return {name}.union(*map(self._origins, sources))

    @cached_property
    def _thirds(self) -> ThirdColumns | None:
        columns = [column for column in self._columns if column.name not in self.derived]
        enough = len(columns) > 1 and len(columns) + len(self._identifiers) > 2
        return ThirdColumns(columns, self._identifiers) if enough else None


def identifiers_of(table: Table, skipped: dict[str, str]) -> list[Column]:
    return [table.column(name) for name, reason in skipped.items() if reason in IDENTIFIERS]


def _sample(rows: int) -> Ints:
    if rows <= _MOST_ROWS:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
