"""Weighted measures of a causation score. A `hit` is 1 if right, 0 if wrong, and a half if tied."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri
from sklearn import metrics

from rcc.support.arrays import Flags, Floats, Ints, Texts

_RESAMPLES = 2000
_RELIABILITY_BINS = 10


def direction_hits(scores: Floats, signs: Ints) -> Floats:
    return (np.sign(scores) * signs + 1) / 2


def bootstrap_interval(values: Floats, weights: Floats, groups: Texts | Ints) -> list[float]:
    """Return the 95% interval of a weighted mean, resampling whole groups."""
    codes = np.unique(groups, return_inverse=True)[1]
    totals, masses = np.bincount(codes, values * weights), np.bincount(codes, weights)
    totals, masses = totals[masses > 0], masses[masses > 0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(_RESAMPLES))
    means = [totals[draw].sum() / masses[draw].sum() for draw in draws]
    return [float(end) for end in np.quantile(means, [0.025, 0.975])]


def sign_flip_p_value(gains: Floats, weights: Floats, groups: Texts | Ints) -> float:
    """Test, on both sides, whether a weighted mean is 0, by flipping the signs of whole groups."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], gains * weights)
    totals, rng = totals[totals != 0], np.random.default_rng(0)
    flipped = np.array([totals @ (rng.random(len(totals)) < 0.5) for _ in range(_RESAMPLES)])
    as_far = np.abs(2 * flipped - totals.sum()) >= abs(totals.sum()) - 1e-9 * weights.sum()
    return float((1 + as_far.sum()) / (1 + _RESAMPLES))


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


def wilson_interval(share: float, count: float, risk: float = 0.05) -> list[float]:
    """Return Wilson's interval of a share, which unlike the bootstrap's holds at 0 and 1."""
    z = -ndtri(risk / 2)
    middle = share + z * z / (2 * count)
    reach = z * np.sqrt(max(share * (1 - share), 0) / count + z * z / (4 * count * count))
    return [
        float(np.clip(end / (1 + z * z / count), 0, 1)) for end in (middle - reach, middle + reach)
    ]


def decision_curve(hits: Floats, sureness: Floats, weights: Floats, rates: Floats) -> Floats:
    """Return the accuracy on the surest share of the weight, for each share in `rates`."""
    # Equally sure pairs enter together, so that their order cannot matter.
    tiers = np.unique(-sureness, return_inverse=True)[1]
    decided = np.cumsum([0, *np.bincount(tiers, weights)]) / weights.sum()
    right = np.cumsum([0, *np.bincount(tiers, hits * weights)]) / weights.sum()
    return np.asarray(np.interp(rates, decided, right) / rates)


def audrc(hits: Floats, sureness: Floats, weights: Floats) -> float:
    """Return the area under the curve of accuracy against decision rate."""
    rates = np.arange(1, len(hits) + 1) / len(hits)
    return float(decision_curve(hits, sureness, weights, rates).mean())


def roc_curve(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Return false and true positive rates."""
    false, true, _ = metrics.roc_curve(
        positive, scores, sample_weight=weights, drop_intermediate=False
    )
    return false, true


def auc(scores: Floats, positive: Flags, weights: Floats) -> float | None:
    if not (weights[positive].sum() and weights[~positive].sum()):
        return None
    return float(metrics.roc_auc_score(positive, scores, sample_weight=weights))


def bidirectional_auc(scores: Floats, signs: Ints, weights: Floats) -> float | None:
    """ChaLearn's measure: the mean of two AUCs, each of one direction against the rest."""
    forward, backward = auc(scores, signs > 0, weights), auc(-scores, signs < 0, weights)
    return None if forward is None or backward is None else (forward + backward) / 2


def reliability(confidence: Floats, hits: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return mean confidence, accuracy and share of the weight, for each occupied tenth."""
    bins = np.minimum((confidence * _RELIABILITY_BINS).astype(int), _RELIABILITY_BINS - 1)
    mass = np.bincount(bins, weights)
    claimed, right = (np.bincount(bins, weights * v)[mass > 0] for v in (confidence, hits))
    mass = mass[mass > 0]
    return claimed / mass, right / mass, mass / mass.sum()


def calibration_error(confidence: Floats, hits: Floats, weights: Floats) -> float:
    claimed, right, shares = reliability(confidence, hits, weights)
    return float(shares @ np.abs(claimed - right))
