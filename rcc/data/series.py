"""A series with gaps, and the complete windows of it that a model sees."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rcc.data.cells.array_likes import as_column, as_pandas
from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.errors import InputError
from rcc.support.arrays import Floats

# The shortest series that is judged or stored, and the most of one that a model sees at once.
SHORTEST = 50
LONGEST_WINDOW = 8192
# Further windows of one stretch would cost time and hardly move their average.
_MOST_WINDOWS = 64


@dataclass(frozen=True, eq=False)
class Series:
    """Values at equal steps, with NaN at each gap. One that could not be read has a `problem`."""

    values: Floats
    id: str = "1"
    problem: str | None = None

    @classmethod
    def of(cls, item: Any, id: str = "1") -> "Series":
        """Read an array-like. What is no series of numbers is kept, as unreadable."""
        if isinstance(item, Series):
            return item
        if isinstance(item, Pair):
            if not np.array_equal(item[0], item[1][::-1]):
                return cls.unreadable(item.id, "It is a pair of variables, not a series.")
            return cls(item[0], item.id, item.problem)
        try:
            column = as_column(item, "series")
        except InputError as error:
            return cls.unreadable(id, str(error))
        if column.kind == Kind.CATEGORICAL and len(column.values):
            return cls.unreadable(id, f"{column.name!r} holds categories. Give numbers.")
        return cls(column.values, id)

    @classmethod
    def unreadable(cls, id: str, problem: str) -> "Series":
        return cls(np.empty(0), id, problem)

    @property
    def rows(self) -> int:
        return int(np.isfinite(self.values).sum())

    def stretches(self) -> list[Floats]:
        """Return the runs between gaps that are long enough, and vary."""
        runs = (self.values[start:end] for start, end in self._runs() if end - start >= SHORTEST)
        return [run for run in runs if varies(run)]

    def windows(self) -> list[Floats]:
        return [part for run in self.stretches() for part in cut(run, LONGEST_WINDOW)]

    def defect(self) -> str | None:
        """Return why nothing can be said about this series, or None."""
        if self.problem:
            return self.problem
        if self.rows < SHORTEST:
            return f"Too short: {self.rows} values, where at least {SHORTEST} are needed."
        if self.windows():
            return None
        longest = int(np.diff(self._runs()).max())
        if longest >= SHORTEST:
            return "The series is constant wherever it is complete. Choose one that varies."
        return (
            f"Too many gaps: the longest run without one has {longest} values, "
            f"where at least {SHORTEST} are needed."
        )

    def _runs(self) -> np.ndarray:
        edges = np.diff(np.isfinite(self.values), prepend=False, append=False)
        return np.flatnonzero(edges).reshape(-1, 2)


def as_series(items: Any) -> list[Series]:
    if hasattr(items, "columns"):
        items = [column for _, column in as_pandas(items).items()]
    if not isinstance(items, Iterable) or isinstance(items, str | Pair):
        raise InputError("Expected a sequence of series. One series is written [values].")
    items = list(items)
    if items and all(np.isscalar(item) for item in items):
        raise InputError("Expected a sequence of series. One series is written [values].")
    return [Series.of(item, str(number)) for number, item in enumerate(items, 1)]


def beside_reversal(values: Floats, id: str = "1") -> Pair:
    """Return the pair whose mirror image is the reversed series."""
    return Pair(np.column_stack([values, values[::-1]]), id)


def cut(values: Floats, length: int) -> list[Floats]:
    """Spread windows evenly over the values, so that the reversal gets the same ones reversed."""
    if len(values) <= length:
        return [values]
    slack = len(values) - length
    count = min(math.ceil(len(values) / length), _MOST_WINDOWS)
    early = [math.ceil(slack * number / (count - 1)) for number in range(count // 2)]
    windows = [values[s : s + length] for s in (*early, *(slack - start for start in early))]
    if count % 2:
        windows.append(values[slack // 2 : len(values) - slack // 2])
    return [window for window in windows if varies(window)]


def varies(values: Floats) -> bool:
    return bool(values.min() < values.max())
