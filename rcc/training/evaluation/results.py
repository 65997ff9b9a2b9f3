"""The forms in which any task hands over how well a model did."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rcc.support.arrays import Floats, Texts

Curve = dict[str, Floats]


class Hits(NamedTuple):
    """How well each item is answered, which a task's `hits` returns.

    Parameters
    ----------
    values : ndarray of shape (items,)
        From 0 for a wrong answer to 1 for a right one.
    weights : ndarray of shape (items,)
        How much each item counts.
    groups : ndarray of shape (items,)
        The name of each item's group. Intervals resample whole groups.

    Examples
    --------
    >>> from rcc import extend
    >>> extend.Hits.of([True, True, False, True]).mean
    0.75
    """

    values: Floats
    weights: Floats
    groups: Texts

    @classmethod
    def of(cls, values: Any) -> "Hits":
        """Give the items equal weights, and a group each.

        Parameters
        ----------
        values : array-like of shape (items,)
            Truth values, or numbers from 0 to 1.
        """
        count = len(values)
        return cls(np.asarray(values, dtype=float), np.ones(count), np.arange(count).astype(str))

    @property
    def mean(self) -> float:
        """The weighted mean of `values`."""
        return float(np.average(self.values, weights=self.weights))


class Report(NamedTuple):
    """`draw(title, name)` returns a Matplotlib figure, in which the model goes by `name`."""

    figures: dict[str, Any]
    curves: Mapping[str, Curve] = {}
    draw: Callable[[str, str], Any] | None = None
