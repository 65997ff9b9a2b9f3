"""How rows depend on one another, and so how they are split into folds and counted as evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.fft import dct
from scipy.special import stdtrit

from rcc.support.arrays import Floats, Ints

FOLDS = 5
# With fewer groups than this, whole groups cannot be held out, nor their spread be measured.
FEWEST_CLUSTERS = 8


@dataclass(frozen=True, eq=False)
class Sampling:
    """`clusters` numbers the rows that may share their errors; `serial` rows are in time order.

    `remove` takes out of a matrix what is compared away, such as groups' levels, which uses up
    `spent` rows.
    """

    folds: Ints
    clusters: Ints | None = None
    serial: bool = False
    remove: Callable[[Floats], Floats] | None = None
    spent: int = 0

    @classmethod
    def of(cls, keys: Floats, clusters: Ints | None = None, **rest: Any) -> "Sampling":
        """Deal rows or whole clusters into folds. Sorting by `keys` undoes the file's order."""
        units = np.argsort(np.lexsort(keys.T)) if clusters is None else clusters
        folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
        return cls(folds, clusters, **rest)

    def within(self, values: Floats) -> Floats:
        if self.remove is None or not values.size:
            return values
        return self.remove(values.reshape(len(values), -1)).reshape(values.shape)

    def spread(self, influences: Floats, leverages: Floats) -> tuple[Floats, float]:
        """Return the covariance of the sums of `influences`, and how many deviations make 95%.

        Leverages enlarge the influences as a jackknife would, which keeps small samples honest.
        """
        rows = len(influences)
        if self.clusters is not None:
            sums = np.array([np.bincount(self.clusters, one) for one in influences.T], float).T
            shares = np.bincount(self.clusters, leverages)
            sums /= np.sqrt(np.maximum(1 - shares / influences.shape[1], 0.05))[:, None] ** 1.5
            # Satterthwaite's count, as a few large clusters may carry most of the evidence.
            freedom = max(shares.sum() ** 2 / (shares @ shares), min(len(sums), 4)) - 1
            freedom = (freedom * (len(sums) - 1)) ** 0.5
            return sums.T @ sums, float(stdtrit(freedom, 0.975))
        influences = influences / np.maximum(1 - leverages, 0.05)[:, None]
        free = max(rows - self.spent, 2)
        if not self.serial:
            return influences.T @ influences * rows / free, float(stdtrit(free - 1, 0.975))
        # The equal-weighted cosine estimator (Lazarus, Lewis, Stock and Watson, 2018).
        waves = max(int(0.4 * rows ** (2 / 3)), 4)
        slow = dct(influences, axis=0, norm="ortho")[1 : waves + 1]
        return slow.T @ slow * rows / waves * rows / free, float(stdtrit(waves, 0.975))


def without_levels(groups: Ints) -> Callable[[Floats], Floats]:
    """Return a function that takes each group's mean out of a matrix."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    return lambda values: values - (np.add.reduceat(values[order], starts) / sizes[:, None])[groups]
