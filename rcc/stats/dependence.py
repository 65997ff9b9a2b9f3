"""A plain test of dependence, for use where no trained model is at hand."""

import numpy as np

from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.stats.normal import chi_square_tail
from rcc.stats.ranks import levels_of, unit_ranks
from rcc.support.arrays import Ints


def dependence_p_value(pair: Pair, share: float = 1) -> float:
    """Pearson's test on quantile bins, coarse and fine, with Bonferroni's correction.

    Each row counts as `share` of an independent one.
    """
    return _binned_p_value([levels_of(pair[0]), levels_of(pair[1])], pair, share)


def link_p_value(pair: Pair, share: float = 1) -> float:
    """Add a test on ranks, which sees a shift or a slope that binning loses."""
    levels = [levels_of(pair[0]), levels_of(pair[1])]
    binned = _binned_p_value(levels, pair, share)
    if pair.kinds[0] == pair.kinds[1] == Kind.CATEGORICAL:
        return binned
    side = int(pair.kinds[1] == Kind.CATEGORICAL)
    (codes, sizes), ranks = levels[side], unit_ranks(pair[1 - side])
    if Kind.CATEGORICAL in pair.kinds:
        # Kruskal and Wallis's test.
        freedom, explained = len(sizes) - 1, (np.bincount(codes, ranks) ** 2 / sizes).sum()
        # Among many categories chance explains much, and that part must not be scaled down.
        statistic = freedom + (explained - freedom) * share if freedom > 1 else explained * share
    else:
        freedom, statistic = 1, (unit_ranks(pair[side]) @ ranks) ** 2 * share / pair.rows
    return min(1.0, 2 * min(binned, chi_square_tail(max(freedom, 1), statistic)))


def _binned_p_value(levels: list[tuple[Ints, Ints]], pair: Pair, share: float) -> float:
    finest = int(min(max(np.sqrt(pair.rows * share / 8), 2), 10))
    p_values = [
        _table_p_value(
            _bins(*levels[0], pair.kinds[0], count), _bins(*levels[1], pair.kinds[1], count), share
        )
        for count in {2, finest}
    ]
    return min(1.0, min(p_values) * len(p_values))


def _bins(codes: Ints, sizes: Ints, kind: Kind, count: int) -> Ints:
    if kind == Kind.CATEGORICAL:
        common = (sizes >= 5) & (sizes >= len(codes) / 200)
        return np.asarray((common.cumsum() * common - common.all())[codes])
    if len(sizes) <= count:
        return codes
    # Bins are counted from the median outwards, so that a change of sign only mirrors them.
    centred = (2 * sizes.cumsum() - sizes - len(codes)) * count / (2 * len(codes))
    bins = np.sign(centred) * np.floor(np.abs(centred) + (0.5 if count % 2 else 1))
    return np.asarray(np.concatenate([[0], (bins[1:] > bins[:-1]).cumsum()])[codes])


def _table_p_value(rows: Ints, columns: Ints, share: float) -> float:
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    if min(height, width) == 1:
        return 1.0
    table = np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    statistic = share * ((table - expected) ** 2 / expected).sum()
    return chi_square_tail((height - 1) * (width - 1), statistic)
