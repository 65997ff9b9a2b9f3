"""A pair of variables, and the immutable ragged collection of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from rcc.data.cells.array_likes import aligned, as_column, as_pandas
from rcc.data.columns import Column, Kind
from rcc.errors import InputError
from rcc.support.arrays import Floats, Ints

_DEFAULT_NAMES = ("x", "y", "context")


@dataclass(frozen=True, eq=False)
class Pair:
    """The complete rows of two variables. It unpacks as `x, y = pair`.

    You get one by indexing `Pairs`, or from `Table.pair`. A pair that could not be read has no
    rows, and says why in `problem`.

    Attributes
    ----------
    values : ndarray of shape (rows, columns)
        The values, which are finite and read-only. A third column is a context variable.
    id : str
        The pair's name, or its position from 1.
    names : tuple of str
        The name of each column.
    kinds : tuple of str
        Whether each column is numeric or categorical.
    dropped_rows : int
        The number of rows that were dropped for a missing or infinite value.

    Examples
    --------
    >>> import rcc
    >>> pair = rcc.Pairs([([1, 2, 3, 4], [2, 4, None, 8])])[0]
    >>> pair.rows, pair.dropped_rows
    (3, 1)
    >>> x, y = pair
    >>> y
    array([2., 4., 8.])
    """

    values: Floats
    id: str = "1"
    names: tuple[str, ...] = ("x", "y")
    kinds: tuple[Kind, ...] = (Kind.NUMERIC, Kind.NUMERIC)
    dropped_rows: int = 0
    problem: str | None = None

    def __post_init__(self) -> None:
        view = self.values.view()
        view.flags.writeable = False
        object.__setattr__(self, "values", view)

    @classmethod
    def from_columns(cls, columns: Sequence[Column], id: str = "1") -> "Pair":
        """Join columns, dropping and counting the rows with a missing or infinite value."""
        if len({len(column.values) for column in columns}) > 1:
            sizes = " and ".join(f"{c.name!r} has {len(c.values):,}" for c in columns)
            raise InputError(
                f"The columns differ in length: {sizes} values. Give one of each a row."
            )
        values = np.column_stack([column.values for column in columns])
        finite = np.isfinite(values)
        complete = values if finite.all() else values[finite.all(axis=1)]
        names = tuple(column.name for column in columns)
        kinds = tuple(column.kind for column in columns)
        return cls(complete, id, names, kinds, len(values) - len(complete))

    @classmethod
    def unreadable(cls, id: str, problem: str, names: tuple[str, ...] = ("x", "y")) -> "Pair":
        return cls(np.empty((0, 2)), id, names, problem=problem)

    @property
    def rows(self) -> int:
        """The number of complete rows."""
        return len(self.values)

    def swapped(self) -> "Pair":
        """Return the mirror image, in which x and y change places. A context column stays last."""
        order = [1, 0, 2][: len(self.names)]
        return replace(
            self,
            values=self.values[:, ::-1] if len(order) == 2 else self.values[:, order],
            names=tuple(self.names[i] for i in order),
            kinds=tuple(self.kinds[i] for i in order),
        )

    def defect(self) -> str | None:
        """Return why nothing can be said about this pair, or None."""
        if self.problem:
            return self.problem
        if self.rows < 2:
            return f"Too little data: {self.rows} complete rows. Check the missing values."
        for name, column in zip(self.names[:2], self, strict=False):
            if column[0] == column[-1] and column.min() == column.max():
                return f"{name!r} is constant. Choose a column that varies."
        return None

    def __iter__(self) -> Iterator[Floats]:
        return iter(self.values.T)

    def __getitem__(self, column: int) -> Floats:
        return self.values[:, column]


class Pairs:
    """An immutable collection of pairs of any lengths, which scikit-learn can split and index.

    An integer index gives a `Pair`. A slice, a mask or a list of positions gives `Pairs`.

    Parameters
    ----------
    items : iterable
        Each item is two array-likes of shape (rows,), or three with a context. It may also be a
        DataFrame or an array of shape (rows, 2), or a `Pair`.
    lenient : bool, default=False
        Whether to keep an item that cannot be read as a pair with no rows, instead of raising
        an `InputError`.

    Examples
    --------
    >>> import rcc
    >>> pairs = rcc.Pairs([([1, 2, 3], [1, 4, 9]), ([0, 1], [5, 7])])
    >>> pairs
    Pairs(2 pairs, 5 rows)
    >>> pairs.ids, pairs.offsets
    (['1', '2'], array([0, 3, 5]))
    """

    def __init__(self, items: Iterable[Any], *, lenient: bool = False) -> None:
        items = as_pandas(items)
        if not isinstance(items, Iterable) or isinstance(items, str | Pair):
            raise InputError("Expected a sequence of pairs, such as [(x1, y1), (x2, y2)].")
        if hasattr(items, "itertuples"):
            items = items.itertuples(index=False)
        self._items = tuple(
            item if isinstance(item, Pair) else _read_item(item, str(number), lenient)
            for number, item in enumerate(items, 1)
        )

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def ids(self) -> list[str]:
        """The `id` of each pair."""
        return [pair.id for pair in self]

    @property
    def offsets(self) -> Ints:
        """The pairs' bounds, of shape (pairs + 1,): pair i is `values[offsets[i]:offsets[i+1]]`."""
        return np.cumsum([0, *(pair.rows for pair in self)], dtype=np.int64)

    @property
    def values(self) -> Floats:
        """A copy of all rows, of shape (total rows, columns)."""
        if not self._items:
            return np.empty((0, 2))
        return np.ascontiguousarray(np.concatenate([pair.values for pair in self]))

    def swapped(self) -> "Pairs":
        """Return the mirror image of each pair."""
        return Pairs(pair.swapped() for pair in self)

    def batches(self, max_pairs: int, max_rows: int = 1_000_000) -> Iterator["Pairs"]:
        """Yield consecutive runs of pairs. A pair longer than `max_rows` comes alone."""
        start = rows = 0
        for position, pair in enumerate(self):
            if position > start and (position - start == max_pairs or rows + pair.rows > max_rows):
                yield self[start:position]
                start, rows = position, 0
            rows += pair.rows
        if start < len(self):
            yield self[start:]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._items)

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Pair: ...
    @overload
    def __getitem__(self, key: slice | list[int] | np.ndarray | tuple[Any, ...]) -> "Pairs": ...
    def __getitem__(self, key: Any) -> "Pair | Pairs":
        if isinstance(key, int | np.integer):
            return self._items[key]
        if isinstance(key, slice):
            return Pairs(self._items[key])
        return Pairs(self._items[i] for i in np.arange(len(self))[key])

    def __repr__(self) -> str:
        return f"Pairs({len(self):,} pairs, {self.offsets[-1]:,} rows)"


def as_pairs(items: Any) -> Pairs:
    return items if isinstance(items, Pairs) else Pairs(items)


def _read_item(item: Any, id: str, lenient: bool) -> Pair:
    try:
        variables = aligned(*_variables(as_pandas(item)))
        columns = [as_column(v, name) for v, name in zip(variables, _DEFAULT_NAMES, strict=False)]
        return Pair.from_columns(columns, id)
    except InputError as error:
        if lenient:
            return Pair.unreadable(id, str(error))
        raise InputError(f"Pair {id}: {error}") from None


def _variables(item: Any) -> list[Any]:
    if hasattr(item, "columns"):
        variables = [column for _, column in item.items()]
    elif isinstance(item, np.ndarray) and item.ndim == 2 and item.shape[0] > 3:
        variables = list(item.T)
    else:
        variables = list(item) if isinstance(item, Iterable) else [item]
    if len(variables) not in (2, 3):
        raise InputError(
            f"Expected two variables, found {len(variables)}. One pair is written [(x, y)]."
        )
    return variables
