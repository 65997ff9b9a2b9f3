"""The distinct values of a column, its mid-ranks and its normal scores."""

import numpy as np

from rcc.stats.normal import normal_quantiles
from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import prebuilt


def levels_of(values: Floats | Ints) -> tuple[Ints, Ints]:
    """Return each row's level and each level's size, as `np.unique` does in thrice the time.

    NaN counts as one level, the last.
    """
    values = np.array(values, np.float64)
    codes, sizes = np.empty(len(values), np.int64), np.zeros(len(values), np.int64)
    order = values.argsort()
    _number_levels(values, order, codes, sizes)
    return codes, sizes[: codes[order[-1]] + 1 if len(values) else 0]


def uniform_ranks(values: Floats) -> Floats:
    """Return mid-ranks in (0, 1): (rank - 1/2) / rows. The simulators' draws rest on its bits."""
    codes, sizes = levels_of(values)
    return np.asarray(((sizes.cumsum() - sizes / 2) / len(codes))[codes])


def unit_ranks(values: Floats) -> Floats:
    """Return mid-ranks with mean 0 and variance 1, or zeros for a constant."""
    codes, sizes = levels_of(values)
    ranks = (2.0 * sizes.cumsum() - sizes - len(codes))[codes]
    return np.asarray(ranks / (np.sqrt(ranks @ ranks / max(len(ranks), 1)) or 1))


def normal_scores(values: Floats) -> Floats:
    """Return the standard normal's quantiles at the mid-ranks."""
    return normal_quantiles(uniform_ranks(values))


@prebuilt("f8[:], i8[:], i8[:], i8[:]")
def _number_levels(values: Floats, order: Ints, codes: Ints, sizes: Ints) -> None:
    level = 0
    for position in range(len(values)):
        before = values[np.uint64(order[max(position - 1, 0)])]
        level += (before == before) & (values[np.uint64(order[position])] != before)
        codes[np.uint64(order[position])] = level
        sizes[np.uint64(level)] += 1
