"""What `prepare` returns: the columns to use, and what is known of them and of their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.data.pairs import Pair
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, collected
from rcc.preparation.derived import Derived
from rcc.preparation.knowledge import Knowledge
from rcc.preparation.question import Design
from rcc.preparation.rows import (
    EffectiveSize,
    canonical_order,
    distinct_rows,
    row_order,
    serial_size,
)
from rcc.preparation.third_columns import ThirdColumns
from rcc.support.arrays import Ints
from rcc.support.dags import reachable

# Columns are compared with one another in at most this many rows and columns, to bound the time.
_SURVEYED_ROWS, SURVEYED_COLUMNS = 5000, 400


class Context(NamedTuple):
    """What is known of a pair from outside its two columns.

    `doubt` forbids any claim, and `not_causes` says for a column why it cannot be the cause.
    `known_order` is 1 if x is known to come before y, and -1 if after.
    """

    diagnostics: tuple[Diagnostic, ...] = ()
    row_order: Diagnostic | None = None
    clusters: EffectiveSize | None = None
    doubt: Diagnostic | None = None
    not_causes: tuple[Diagnostic | None, Diagnostic | None] = (None, None)
    known_order: int = 0
    is_counted: bool = False

    def effective_size(self, pair: Pair) -> EffectiveSize | None:
        serial = self.row_order and serial_size(pair, self.row_order)
        # A named column is the more useful cause, unless the rows' order costs far more.
        if serial and (self.clusters is None or 3 * serial.rows < self.clusters.rows):
            return serial
        return self.clusters

    def distinct(self, pair: Pair) -> Pair:
        kept = None if self.is_counted else distinct_rows(pair.values)
        return pair if kept is None else replace(pair, values=pair.values[kept])


class Rows(NamedTuple):
    """`positions` are in an order that does not depend on the file's."""

    positions: Ints
    diagnostics: list[Diagnostic]


@dataclass(eq=False)
class Prepared:
    """A table's columns as a question may use them. All have the table's rows, gaps included.

    `variables` are the separate quantities to study, the `asked` ones among them. `auxiliary`
    columns are computed from those or name groups: no causes, but they can be held fixed.
    `measured` also has those that were not chosen, which may still say something of the rest.
    """

    table: Table
    asked: list[Column]
    design: Design
    knowledge: Knowledge
    measured: list[Column]
    identifiers: list[Column]
    diagnostics: list[Diagnostic]
    # The columns whose values the user has vouched for.
    numeric: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    randomised: list[str] = field(default_factory=list)
    instruments: list[Column] = field(default_factory=list)
    weights: Column | None = None
    by: Column | None = None
    condition: Column | None = None
    intervened: Mapping[Any, Sequence[str]] = field(default_factory=dict)
    variables: list[Column] = field(default_factory=list)
    auxiliary: list[Column] = field(default_factory=list)
    derived: dict[str, Derived] = field(default_factory=dict)
    # The names of the categories of each column that was made from indicators.
    merged: dict[str, list[str]] = field(default_factory=dict)

    def comes_before(self, first: str, second: str) -> bool:
        """Tell whether the user said so."""
        places, before = self._precedence
        return first in places and second in places and bool(before[places[first], places[second]])

    def origins(self, name: str) -> set[str]:
        """Return the column itself, and all that it is computed from."""
        sources = self.derived[name].sources if name in self.derived else ()
        return {name}.union(*map(self.origins, sources))

    def are_copies(self, first: str, second: str) -> bool:
        """Tell whether two columns are one quantity, in other units or under other names."""

        def original(name: str) -> str:
            found = self.derived.get(name)
            return original(found.sources[0]) if found and found.is_copy else name

        return original(first) == original(second)

    def context(self, pair: Pair) -> Context:
        x, y = pair.names
        about = {x, y, *self.design.names}
        own = [d for d in self.diagnostics if d.leaves_out or about >= set(d.columns)]
        found = Context(
            tuple(own),
            self.row_order,
            known_order=self.comes_before(x, y) - self.comes_before(y, x),
            is_counted=self.table.is_counted,
        )
        told = {n: f"{n!r} is {self.derived[n]}" for n in pair.names if n in self.derived}
        if self.origins(x) & self.origins(y):
            detail = f"{' and '.join(told.values())}."
            return found._replace(doubt=Code.COMPUTED_PAIR.of(x, y, detail=detail))
        barred = {
            n: Code.COMPUTED_PAIR.of(n, detail=f"{told[n]}, so it is no cause.") for n in told
        }
        found = found._replace(not_causes=(barred.get(x), barred.get(y)))
        if self._thirds is None:
            return found
        doubts = [] if told or self.design else self._thirds.doubts(pair)
        return found._replace(diagnostics=(*own, *doubts), clusters=self._thirds.clusters(pair))

    def rows(self, needed: Sequence[Column], others: Sequence[Column] = ()) -> Rows:
        """Return the distinct rows that have the design and all of `needed`. No gap is filled."""
        needed = [*needed, *self.design.columns]
        gaps = {column.name: ~np.isfinite(column.values) for column in needed}
        kept = np.flatnonzero(~np.any([np.zeros(self.table.rows), *gaps.values()], axis=0))
        gappy = sorted((n for n in gaps if gaps[n].any()), key=lambda name: -gaps[name].sum())
        found = []
        if 2 * len(kept) < self.table.rows:
            found.append(Code.MANY_INCOMPLETE_ROWS.of(*gappy, kept=len(kept), rows=self.table.rows))
        elif gappy:
            found.append(Code.INCOMPLETE_ROWS.of(*gappy, rows=self.table.rows - len(kept)))
        columns = [*needed, *others]
        kept = kept[canonical_order([column[kept] for column in columns])]
        if len(columns) > 1 and len(kept) and not self.table.is_counted:
            values = np.nan_to_num(np.column_stack([c.values[kept] for c in columns]), nan=np.inf)
            if (distinct := distinct_rows(values)) is not None:
                kept = kept[distinct]
                found.append(Code.REPEATED_ROWS.of(rows=len(kept)))
        return Rows(kept, found)

    @cached_property
    def row_order(self) -> Diagnostic | None:
        if self.design.time is not None or self.table.is_counted or not self.measured:
            return None
        keys = [*self.identifiers, *self.design.columns]
        return row_order(self.measured[:SURVEYED_COLUMNS], keys)

    @cached_property
    def sample(self) -> Ints:
        """The rows in which columns are compared with one another."""
        columns = [*self.measured[:SURVEYED_COLUMNS], *self.design.columns]
        return canonical_order(columns)[:_SURVEYED_ROWS] if columns else np.arange(0)

    @cached_property
    def _thirds(self) -> ThirdColumns | None:
        columns = [c for c in self.measured[:SURVEYED_COLUMNS] if c.name not in self.derived]
        if len(columns) < 2 or len(columns) + len(self.identifiers) < 3:
            return None
        sampled = ([c[self.sample] for c in part] for part in (columns, self.identifiers))
        return ThirdColumns(*sampled)

    @cached_property
    def _precedence(self) -> tuple[dict[str, int], np.ndarray]:
        if not (self.knowledge.tiers or self.knowledge.required):
            return {}, np.empty((0, 0), bool)
        names = [*self.table.names, *self.merged]
        with collected():
            known = self.knowledge.constraints(names)
        return {name: j for j, name in enumerate(names)}, reachable(known.earlier | known.required)
