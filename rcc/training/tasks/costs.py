"""What an input will cost to answer, told from its shape alone.

The constants here and in each task's `cost` are rounded from timings on one busy core.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

# The letters that NumPy sets aside for a number in an array of texts.
_NUMBER_AS_TEXT = 32
# The terms at which the estimate for one categorical column is capped.
_MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Cost:
    """What answering a served input will take, which `Task.cost` returns. Costs add up with `+`.

    Parameters
    ----------
    seconds : float, default=0
        The processor time.
    bytes : float, default=0
        The working memory.

    Examples
    --------
    >>> from rcc import extend
    >>> extend.Cost(seconds=0.5) + extend.Cost(seconds=1, bytes=4000)
    Cost(seconds=1.5, bytes=4000)
    """

    seconds: float = 0
    bytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.bytes + other.bytes)


class Size(NamedTuple):
    """The values in a piece of JSON, its longest text, and how many of its lists hold text."""

    values: int
    longest: int = 0
    text_lists: int = 0


def size_of(value: Any) -> Size:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return Size(1, len(value) if isinstance(value, str) else 0)
    types = set(map(type, value))
    values, longest, text_lists = len(value), 0, int(str in types or bool in types)
    if str in types:
        longest = max(len(cell) if isinstance(cell, str) else _NUMBER_AS_TEXT for cell in value)
    if list in types or dict in types:
        for inner in (size_of(cell) for cell in value if isinstance(cell, list | dict)):
            values, text_lists = values + inner.values, text_lists + inner.text_lists
            longest = max(longest, inner.longest)
    return Size(values, longest, text_lists)


def columns_cost(columns: Iterable[Any]) -> Cost:
    """Return the cost of reading columns, and of a few passes over them."""
    sizes = [size_of(column) for column in columns]
    values = sum(size.values for size in sizes)
    # NumPy makes every cell of a column as wide as its longest text, at four bytes a letter.
    widest = max((4 * size.values * size.longest for size in sizes), default=0)
    parsing = 0.015 * sum(size.text_lists for size in sizes)
    return Cost(parsing + 1e-6 * values + 2e-9 * widest, 80 * values + widest)


def term_count(column: Any, categorical: bool = False) -> int:
    """Return how many terms a column brings to a regression: a curve's, or one a category."""
    if isinstance(column, list | tuple) and (categorical or str in map(type, column)):
        return min(len(set(map(str, column))), _MOST_CATEGORIES)
    return 9


def holding_cost(rows: int, terms: int) -> Cost:
    """Return the cost of one regression that holds columns or groups fixed."""
    rank = min(rows, terms)
    return Cost(rows * terms * (2e-7 + 5e-10 * rank), 40 * (rows * terms + rank**2))
