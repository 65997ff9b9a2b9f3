"""Confidence intervals and a permutation test for weighted means whose items come in groups.

The cluster bootstrap gives percentile intervals. Its seed is fixed, so a figure repeats.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rcc.support.arrays import Flags, Floats, Ints, Texts

# Fifty of them lie beyond each end of a 95% interval.
_RESAMPLES = 2000


def bootstrap_interval(values: Floats, weights: Floats, groups: Texts | Ints) -> list[float]:
    """Return the 95% interval of a weighted mean, resampling whole groups."""
    codes = np.unique(groups, return_inverse=True)[1]
    totals, masses = np.bincount(codes, values * weights), np.bincount(codes, weights)
    totals, masses = totals[masses > 0], masses[masses > 0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(_RESAMPLES))
    means = [totals[draw].sum() / masses[draw].sum() for draw in draws]
    return [float(end) for end in np.quantile(means, [0.025, 0.975])]


def share_interval(values: Floats, weights: Floats, groups: Texts | Ints) -> list[float]:
    """Like `bootstrap_interval` for scores from 0 to 1, but it has a width when all are alike."""
    low, high = bootstrap_interval(values, weights, groups)
    if high == 0 or low == 1:
        return wilson_interval(low, len(np.unique(groups[weights > 0])))
    return [low, high]


def resampled_interval(
    statistic: Callable[[Floats], float | None], groups: Texts, used: Flags
) -> list[float]:
    """Return the 95% interval of any statistic of how often each item counts, resampling groups.

    It is slower than `bootstrap_interval`. Only groups with an item that is `used` are drawn.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    drawable, rng = np.unique(codes[used]), np.random.default_rng(0)
    draws = rng.choice(drawable, (_RESAMPLES // 4, len(drawable)))
    found = [statistic(np.bincount(d, minlength=len(groups))[codes].astype(float)) for d in draws]
    ends = np.quantile([value for value in found if value is not None], [0.025, 0.975])
    return [float(end) for end in ends]


def wilson_interval(share: float, count: float, alpha: float = 0.05) -> list[float]:
    """Return Wilson's interval of a share, which unlike the bootstrap's holds at 0 and 1."""
    z = -NormalDist().inv_cdf(alpha / 2)
    middle = share + z * z / (2 * count)
    margin = z * np.sqrt(max(share * (1 - share), 0) / count + z * z / (4 * count * count))
    return [
        float(np.clip(end / (1 + z * z / count), 0, 1))
        for end in (middle - margin, middle + margin)
    ]


def sign_flip_p_value(gains: Floats, weights: Floats, groups: Texts | Ints) -> float:
    """Test, on both sides, whether a weighted mean is 0, by flipping the signs of whole groups."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], gains * weights)
    totals, rng = totals[totals != 0], np.random.default_rng(0)
    flipped = np.array([totals @ (rng.random(len(totals)) < 0.5) for _ in range(_RESAMPLES)])
    as_far = np.abs(2 * flipped - totals.sum()) >= abs(totals.sum()) - 1e-9 * weights.sum()
    return float((1 + as_far.sum()) / (1 + _RESAMPLES))
