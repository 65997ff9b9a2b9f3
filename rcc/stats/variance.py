"""Robust variances of estimates that are weighted sums of an outcome, and tests that use them."""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.special import fdtrc, stdtrit

from rcc.support.arrays import Floats, Ints

# A residual with more leverage than this says nothing of its own error.
_MOST_LEVERAGE = 0.98


class Dependence(NamedTuple):
    """`clusters` numbers the rows that may share their errors; `serial` rows are in time order."""

    clusters: Ints | None = None
    serial: bool = False

    def sums(self, values: Floats) -> Floats:
        """Add up each column of a matrix within the clusters."""
        if self.clusters is None:
            return values
        return np.column_stack([np.bincount(self.clusters, column) for column in values.T])


class Variance(NamedTuple):
    """`freedom` has the degrees of freedom of each estimate's t distribution."""

    covariance: Floats
    freedom: Floats

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.maximum(self.covariance.diagonal(), 0))

    @property
    def critical_values(self) -> Floats:
        return np.asarray(stdtrit(self.freedom, 0.975))

    @property
    def margins(self) -> Floats:
        """Half the width of each 95% interval."""
        return np.asarray(self.critical_values * self.standard_errors)

    def scaled(self, unit: float) -> "Variance":
        return self._replace(covariance=self.covariance * unit * unit)

    def at_least(self, variances: Floats) -> "Variance":
        raised = np.maximum(variances - self.covariance.diagonal(), 0)
        return self._replace(covariance=self.covariance + np.diag(raised))

    def p_value(self, values: Floats, first: int = 0) -> float:
        """Test that the values from `first` on are all zero, by Hotelling's approximation."""
        values, covariance = values[first:], self.covariance[first:, first:]
        if not (count := len(values)):
            return 1.0
        freedom = float(np.maximum(self.freedom[first:].min(), count))
        statistic = float(values @ np.linalg.pinv(covariance, hermitian=True) @ values)
        rest = freedom - count + 1
        return float(fdtrc(count, rest, max(statistic, 0) * rest / (freedom * count)))


def robust_variance(
    weights: Floats, influences: Floats, leverages: Floats, dependence: Dependence
) -> Variance:
    """Return the variance of estimates whose errors are the sums of `influences`.

    `weights` says how much each row's outcome counts in each estimate. All three have shape (rows,
    estimates), and the `leverages` of a cluster's rows add up to the cluster's. This is HC2, or
    its like for clusters, with the degrees of freedom of Bell and McCaffrey (2002).
    """
    rest = 1 - np.minimum(dependence.sums(leverages), _MOST_LEVERAGE)
    scores = dependence.sums(influences) / np.sqrt(rest)
    if dependence.serial and dependence.clusters is None:
        # The equal-weighted cosine estimator (Lazarus, Lewis, Stock and Watson, 2018).
        waves = max(int(0.4 * len(scores) ** (2 / 3)), 4)
        slow = dct(scores, axis=0, norm="ortho")[1 : waves + 1]
        return Variance(slow.T @ slow * len(scores) / waves, np.full(scores.shape[1], waves))
    # Each unit's share of the variance, if errors are independent or shared by a whole cluster.
    shares = np.maximum(dependence.sums(weights**2), dependence.sums(weights) ** 2)
    shares = shares / (shares.sum(axis=0) + 1e-300)
    return Variance(scores.T @ scores, 1 / ((shares**2 / rest).sum(axis=0) + 1e-300))
