"""Takes fixed effects and linear terms out of columns, by weighted least squares."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from rcc.support.arrays import Floats, Ints

_MOST_SWEEPS, _TOLERANCE = 500, 1e-10


class Projection:
    """Returns the residuals of a vector or a matrix (Frisch, Waugh and Lovell).

    Each of `factors` numbers the rows' levels from 0. Without any, the mean is taken out.
    `background` takes out whatever else the caller knows, and uses up `spent` degrees of freedom.
    """

    def __init__(
        self,
        weights: Floats,
        factors: Sequence[Ints] = (),
        lines: Floats | None = None,
        background: Callable[[Floats], Floats] | None = None,
        spent: int = 0,
    ) -> None:
        rows = np.arange(len(weights))
        self._weights, self._background = weights, background
        self._factors = list(factors) or [np.zeros(len(rows), int)]
        shares = [weights / np.bincount(codes, weights)[codes] for codes in self._factors]
        self._means = [
            sparse.csr_array((share, (codes, rows)))
            for share, codes in zip(shares, self._factors, strict=True)
        ]
        self._basis = np.empty((len(rows), 0))
        if lines is not None and lines.size:
            within = self.absorbed(lines)
            sizes, axes = np.linalg.eigh(within.T @ (weights[:, None] * within))
            # The lines are of about unit size, so a far smaller remainder is rounding error.
            real = sizes > 1e-12 * weights.sum()
            self._basis = within @ (axes[:, real] / np.sqrt(sizes[real]))
        levels = sum(int(codes.max()) for codes in self._factors) + 1
        self.rank = levels + self._basis.shape[1] + spent
        own = weights * np.square(self._basis).sum(axis=1) + spent / len(rows)
        self.leverages = np.asarray(1 - np.prod([1 - share for share in shares], axis=0) + own)

    def absorbed(self, values: Floats) -> Floats:
        """Take out the factors and the background alone, by alternating projections."""
        if self._background is not None:
            return self._background(values.reshape(len(values), -1)).reshape(values.shape)
        scale = np.abs(values).max(initial=0)
        for _ in range(_MOST_SWEEPS):
            for codes, means in zip(self._factors, self._means, strict=True):
                levels = means @ values
                values = values - levels[codes]
            if len(self._factors) == 1 or np.abs(levels).max(initial=0) <= _TOLERANCE * scale:
                break
        return values

    def __call__(self, values: Floats) -> Floats:
        if not values.size:
            return values
        within = self.absorbed(values)
        return np.asarray(within - self._basis @ ((self._basis.T * self._weights) @ within))
