"""What the user has said of the rows: the columns to hold fixed, their groups and their times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from rcc.data.cells.array_likes import as_column, as_pandas
from rcc.data.columns import Column, Kind
from rcc.data.tables.table import Table
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats, Ints

MOST_ADJUSTED = 50
# In a tier, this stands for all the columns that are in no other.
EVERY_OTHER = "*"


@dataclass(frozen=True, eq=False)
class Design:
    adjust: tuple[Column, ...] = ()
    group: Column | None = None
    time: Column | None = None
    # Each column's tier, by its name, where the user gave one.
    tiers: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.adjust) > MOST_ADJUSTED:
            raise InputError(f"At most {MOST_ADJUSTED} columns can be held fixed. Choose fewer.")
        if self.time is not None and self.time.kind != Kind.NUMERIC:
            raise InputError(
                f"The time {self.time.name!r} holds text that is no date or number, so it has no "
                "order. Write it as 2024-01-31, or as a number."
            )

    @classmethod
    def of_table(
        cls,
        table: Table,
        adjust: Sequence[str] | None,
        group: str | None,
        time: str | None,
        tiers: Sequence[Sequence[str]] = (),
    ) -> "Design":
        names = [adjust] if isinstance(adjust, str) else [] if adjust is None else list(adjust)
        for name in (*names, group, time):
            if not isinstance(name, str | int | None):
                raise InputError("With a table, adjust, group and time are names of its columns.")
        adjusted = tuple({column.name: column for column in map(table.column, names)}.values())
        groups, times = (None if name is None else table.column(name) for name in (group, time))
        design = cls(adjusted, groups, times, _tiers(table, tiers))
        if len(set(design.names)) < len(design.names):
            raise InputError("Name a column in only one of --adjust, --group and --time.")
        return design

    @classmethod
    def of_values(cls, rows: int, adjust: Any, group: Any, time: Any) -> "Design":
        """`adjust` is one column, a frame, a dict, a list of columns, or a matrix."""
        design = cls(
            tuple(as_column(values, name) for name, values in named_columns(adjust, rows)),
            None if group is None else as_column(group, "group", categorical=True),
            None if time is None else as_column(time, "time"),
        )
        for column in design.columns:
            if len(column.values) != rows:
                raise InputError(
                    f"{column.name!r} has {len(column.values):,} values, and the pair has {rows:,} "
                    "rows. Give one value a row."
                )
        return design

    def __bool__(self) -> bool:
        return bool(self.columns)

    def __getitem__(self, rows: Flags | Ints) -> "Design":
        def cut(column: Any) -> Any:
            return column and replace(column, values=column.values[rows])

        return Design(tuple(map(cut, self.adjust)), cut(self.group), cut(self.time), self.tiers)

    @property
    def columns(self) -> list[Column]:
        return [*self.adjust, *filter(None, (self.group, self.time))]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def complete(self, *others: Column) -> Flags:
        """Return the rows with a value in each of these columns and of the `others`."""
        return np.all([np.isfinite(column.values) for column in (*self.columns, *others)], axis=0)

    @property
    def group_codes(self) -> Floats | None:
        return None if self.group is None else self.group.values

    def known_order(self, names: Sequence[str]) -> int:
        """Return 1 if the first of two columns is in an earlier tier, -1 if a later, else 0."""
        x, y = (self.tiers.get(name) for name in names)
        return 0 if x is None or y is None else (x < y) - (x > y)

    def check_apart(self, names: Sequence[str]) -> None:
        if shared := [name for name in names if name in self.names]:
            raise InputError(
                f"{shared[0]!r} is named by --adjust, --group or --time, so cannot be judged."
            )


def _tiers(table: Table, tiers: Sequence[Sequence[str]]) -> dict[str, int]:
    found: dict[str, int] = {}
    for number, members in enumerate(tiers):
        for member in (name for name in members if name != EVERY_OTHER):
            matched = [name for name in table.names if "*" in member and fnmatchcase(name, member)]
            for name in matched or [table.column(member).name]:
                if found.setdefault(name, number) != number:
                    raise InputError(f"{name!r} is in two tiers. Keep it in one.")
    rest = [number for number, members in enumerate(tiers) if EVERY_OTHER in members]
    return dict.fromkeys(table.names, rest[0]) | found if rest else found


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
