"""What a user asks of a table, and has said about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.cells.array_likes import aligned, as_column, as_pandas
from rcc.data.columns import Column, Kind
from rcc.data.tables.table import Table, read_table, table_of
from rcc.errors import InputError
from rcc.preparation.knowledge import Knowledge
from rcc.stats.residuals import Residualiser
from rcc.support.arrays import Flags, Floats, Ints

MOST_ADJUSTED = 50


@dataclass(frozen=True)
class Question:
    """Every field but the two flags names columns, as the flag of the same name does.

    `asked` and `outcome` are what the question is about. `columns` are the others to study: all if
    it is None. `is_joint` says that these are held fixed against one another, so that the answer
    could change if one were missing. `is_whole` says that the table is as its user keeps it, and
    so may have rows of totals.
    """

    asked: Sequence[str] = ()
    outcome: str | None = None
    columns: Sequence[str] | None = None
    is_joint: bool = False
    adjust: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    knowledge: Knowledge | str | Path | None = None
    counts: str | None = None
    exclude: Sequence[str] = ()
    numeric: Sequence[str] = ()
    randomised: Sequence[str] = ()
    instrument: Sequence[str] = ()
    weights: str | None = None
    by: str | None = None
    condition: str | None = None
    intervened: Mapping[Any, Sequence[str]] | None = None
    is_whole: bool = True

    def __post_init__(self) -> None:
        for field in ("asked", "adjust", "exclude", "numeric", "randomised", "instrument"):
            given = getattr(self, field)
            listed = [given] if isinstance(given, str) else [] if given is None else list(given)
            object.__setattr__(self, field, listed)
        for name in (
            *self.adjust,
            self.group,
            self.time,
            self.counts,
            self.weights,
            self.by,
            self.condition,
        ):
            if not isinstance(name, str | int | None):
                raise InputError(
                    "With a table, adjust, group, time and the like are names of its columns."
                )
        if not isinstance(self.intervened, Mapping | None):
            raise InputError("intervened maps each condition to the columns that it acted on.")
        if self.intervened and self.condition is None:
            raise InputError("--intervened needs --condition, the column that names each row's.")
        if self.intervened and self.time is not None:
            raise InputError(
                "--intervened cannot be used with --time. Leave out --time to learn from the "
                "experiments, or --intervened to learn from the order in time."
            )

    def only_pair(self, table: Table) -> list[str]:
        """Return the table's two columns that are not otherwise named, if there are just two."""
        told = (*self.adjust, *self.exclude, self.group, self.time, self.counts)
        named = {table.name_of(name) for name in told if name is not None}
        names = [name for name in table.names if name not in named]
        return names if len(names) == 2 else []


@dataclass(frozen=True, eq=False)
class Design:
    """The columns to hold fixed, and those that give the rows' groups and times."""

    adjust: tuple[Column, ...] = ()
    group: Column | None = None
    time: Column | None = None

    def __post_init__(self) -> None:
        if self.time is not None and self.time.kind != Kind.NUMERIC:
            raise InputError(
                f"The time {self.time.name!r} holds text that is no date or number, so it has no "
                "order. Write it as 2024-01-31, or as a number."
            )

    def __bool__(self) -> bool:
        return bool(self.columns)

    def __getitem__(self, rows: Flags | Ints) -> "Design":
        group, time = (column and column[rows] for column in (self.group, self.time))
        return Design(tuple(column[rows] for column in self.adjust), group, time)

    @property
    def columns(self) -> list[Column]:
        return [*self.adjust, *filter(None, (self.group, self.time))]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def group_codes(self) -> Floats | None:
        return None if self.group is None else self.group.values

    def complete(self, *others: Column) -> Flags:
        """Return the rows with a value in each of these columns and of the `others`."""
        return np.all([np.isfinite(column.values) for column in (*self.columns, *others)], axis=0)

    def residualiser(self, rows: Flags) -> Residualiser:
        """Return what takes the group and the adjusted columns out of the complete `rows`."""
        if len(self.adjust) > MOST_ADJUSTED:
            raise InputError(f"At most {MOST_ADJUSTED} columns can be held fixed. Choose fewer.")
        design = self[rows]
        return Residualiser(design.adjust, design.group, int(rows.sum()))

    def residuals(self, column: Column) -> Column:
        """Return what the design leaves of a column, with its gaps in place."""
        rows, values = self.complete(column), np.full(len(column.values), np.nan)
        if rows.any():
            values[rows] = self.residualiser(rows).column(column[rows]).values
        return replace(column, values=values)

    def determines(self, column: Column) -> bool:
        rows = self.complete(column)
        return bool(rows.any()) and self.residualiser(rows).determines(column[rows])


def as_table(frame: Any, categorical: Sequence[str], na: Sequence[Any] = ()) -> Table:
    names = [categorical] if isinstance(categorical, str) else list(categorical)
    if isinstance(frame, Table):
        if na or not {*map(frame.name_of, names)} <= {*frame.categorical}:
            raise InputError(
                "This table has been read already. Give read_table na and categorical."
            )
        return frame
    if isinstance(frame, str | Path):
        return read_table(frame, categorical=names, na=na)
    return Table.from_frame(frame, categorical=names, na=na)


def of_values(
    x: Any, y: Any, adjust: Any, group: Any, time: Any, counts: Any, numeric: Sequence[str]
) -> tuple[Table, Question]:
    """Make a table of a pair's values. `adjust` is a column, frame, dict, list or matrix."""
    x, y, adjust, group, time, counts = aligned(x, y, adjust, group, time, counts)
    columns: dict[str, Column] = {}

    def add(values: Any, fallback: str) -> str:
        column = as_column(values, fallback, categorical=fallback == "group")
        name = column.name
        while name in columns:
            name += "'"
        columns[name] = column
        return name

    asked, told = [add(x, "x"), add(y, "y")], {"group": group, "time": time, "counts": counts}
    rows = len(columns[asked[0]].values)
    given = {role: add(values, role) for role, values in told.items() if values is not None}
    held = [add(values, name) for name, values in named_columns(adjust, rows)]
    for name, column in columns.items():
        if len(column.values) != rows:
            raise InputError(
                f"The columns differ in length: {name!r} has {len(column.values):,} values, and "
                f"{asked[0]!r} has {rows:,}. Give one value a row."
            )
    numeric = [dict(zip("xy", asked, strict=True)).get(name, name) for name in numeric]
    question = Question(asked, columns=(), adjust=held, numeric=numeric, is_whole=False, **given)  # type: ignore[arg-type]
    return table_of(columns, "table"), question


def named_columns(adjust: Any, rows: int) -> list[tuple[str, Any]]:
    adjust = as_pandas(adjust)
    if adjust is None:
        return []
    if isinstance(adjust, Mapping) or hasattr(adjust, "columns"):
        return [(str(name), values) for name, values in adjust.items()]
    if isinstance(adjust, str) or not hasattr(adjust, "__len__"):
        raise InputError("adjust takes the values of the columns to hold fixed, not their names.")
    first: Any = next(iter(adjust), None)
    if isinstance(first, str) or not hasattr(first, "__len__"):
        return [("adjust", adjust)] if len(adjust) else []
    is_matrix = len(adjust) == rows and len(first) != rows
    columns = zip(*adjust, strict=False) if is_matrix else adjust
    return [(f"adjust {number}", values) for number, values in enumerate(columns, 1)]
