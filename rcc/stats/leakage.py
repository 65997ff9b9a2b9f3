"""Allows for what is left of a dependence when the columns that explain it are imperfect.

A go-between that is measured with error, or a driver such as rain that is only partly shared,
leaves a little of each link that it explains. In long records that little is significant. So the
null distribution is fitted to the table's own pairs, as in Efron's two-groups model (2004). A
partial z-score strays, with heavy tails, by a share of what was explained away and by a share of
the pair's strongest path through one other column.
"""

from itertools import product

import numpy as np
from scipy.special import gammaln, logsumexp

from rcc.support.arrays import Flags, Floats

_SHARES = np.array(list(product([0, 0.01, 0.02, 0.04, 0.08, 0.16], [0, 0.1, 0.2, 0.4, 0.8, 1.6])))
_FREEDOM = 4
# The share of a column's variance that a true link is expected to explain.
_TYPICAL_SHARE = 0.1


def _log_densities(partial: Floats, leak: Floats, rows: float) -> tuple[Floats, Floats]:
    """Return those with a link, under Zellner's prior, and those without one."""
    variance = 1 + leak**2
    wide = variance + _TYPICAL_SHARE * rows
    # Satterthwaite's count for the sum of a normal and a t.
    freedom = _FREEDOM * (variance / np.maximum(leak**2, 1e-3)) ** 2
    scale = (
        gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - np.log(np.pi * freedom * variance) / 2
    )
    null = scale - (freedom + 1) / 2 * np.log1p(partial**2 / (freedom * variance))
    return -(np.log(2 * np.pi * wide) + partial**2 / wide) / 2, null


def log_bayes_factors(partial: Floats, leak: Floats, rows: float) -> Floats:
    return np.subtract(*_log_densities(partial, leak, rows))


def leaks(
    partial: Floats, plain: Floats, paths: Floats, used: Flags, rows: float, odds: float
) -> Floats:
    """Return the scale of each z-score's leak, from the posterior mean of the two shares.

    They are fitted to the z-scores that are `used`, of which each is a link with prior `odds`.
    Beforehand, no leak at all is as likely as any.
    """
    sources = np.array([np.abs(plain - partial) * (np.abs(plain) > np.abs(partial)), paths])
    linked, null = _log_densities(partial[used], _SHARES @ sources[:, used], rows)
    posterior = np.logaddexp(linked + np.log(odds), null).sum(axis=1)
    posterior[0] += np.log(len(_SHARES))
    return np.tensordot(np.exp(posterior - logsumexp(posterior)) @ _SHARES, sources, 1)


def strongest_paths(partial: Floats, rows: float) -> Floats:
    """Return, as z-scores, the largest product of two partial correlations that join each pair."""
    steps = np.tanh(np.abs(partial) / np.sqrt(rows)) * ~np.eye(len(partial), dtype=bool)
    return np.array([(row[:, None] * steps).max(axis=0) for row in steps]) * np.sqrt(rows)
