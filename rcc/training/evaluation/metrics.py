"""Weighted measures of a causation score. A `hit` is 1 if right, 0 if wrong, and a half if tied."""

import numpy as np
from sklearn import metrics

from rcc.support.arrays import Flags, Floats, Ints

# Tenths, as is usual for the expected calibration error.
_RELIABILITY_BINS = 10


def direction_hits(scores: Floats, signs: Ints) -> Floats:
    return (np.sign(scores) * signs + 1) / 2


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
