"""A kernel mean embedding on a grid of frequencies, less that of independent variables.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Interval
from sklearn.utils.validation import check_is_fitted

from rcc.data.pairs import Pair, as_pairs
from rcc.models.features.base import BothWaysFeaturizer, check_describable, rounded
from rcc.models.features.canonical import canonical
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.compiled import kernel
from rcc.support.estimators import RowLimit, check_settings

_VIEWS = ("values", "ranks")
# In deviations. Clipping keeps a far outlier from wrapping around the slowest wave.
_REACH = 4.0
# The lowest frequencies, in radians a deviation and in radians from the median to the last rank.
_VALUE_STEP, _RANK_STEP = 0.6, 2.2
# An exactly independent table has nothing but rounding error to scale up.
_SMALLEST_SIZE = 1e-4
_WAVES = re.compile(r"_(cos|sin)\d+_(cos|sin)\d+$")


@dataclass(eq=False, repr=False)
class CentredEmbedding(BothWaysFeaturizer):
    """The covariances of x's cosines and sines with y's, on values and on ranks.

    A covariance is the joint distribution's mean embedding less the product of the marginals', so
    it is zero for independent variables. Each view is scaled to a root mean square of 1, and the
    log of its former size is kept.

    Each variable has `n_frequencies` evenly spaced frequencies, and longer pairs are cut to
    `max_rows` rows. `transform` returns shape (pairs, 8 * n_frequencies**2 + 5).
    """

    n_frequencies: Annotated[int, Interval(ge=1, le=32)] = 6
    max_rows: RowLimit = 3000

    def pair_columns(self) -> int:
        return 2

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        self.steps_ = np.array([_VALUE_STEP, _RANK_STEP])
        return self

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        check_is_fitted(self)
        pairs = as_pairs(X)
        sides = np.empty((2, len(pairs), 8 * self.n_frequencies**2 + 5), np.float32)
        for position, pair in enumerate(pairs):
            sides[:, position] = rounded(self._describe(pair))
        return sides[0], sides[1]

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        waves = [f"{wave}{k + 1}" for wave in ("cos", "sin") for k in range(self.n_frequencies)]
        return np.array(
            [
                *(f"embedding_{view}_{x}_{y}" for view, x, y in product(_VIEWS, waves, waves)),
                *(f"embedding_{view}_log_size" for view in _VIEWS),
                "log_rows",
                "x_categorical",
                "y_categorical",
            ]
        )

    def _describe(self, pair: Pair) -> Floats:
        """Return shape (2 orientations, features)."""
        check_describable(pair)
        x, y, _, categorical = canonical(pair, self.max_rows)
        rows = len(x.ranks)
        views = np.array([[np.clip(v.standard, -_REACH, _REACH), v.ranks / rows] for v in (x, y)])
        x_waves, y_waves = _centred_waves(views * self.steps_[:, None], self.n_frequencies)
        grids = x_waves @ y_waves.swapaxes(1, 2) / rows
        sizes = np.sqrt(np.square(grids).mean(axis=(1, 2))) + _SMALLEST_SIZE
        grids /= sizes[:, None, None]
        shared = np.log([*sizes, rows])
        return np.array(
            [
                np.concatenate([grids.ravel(), shared, categorical]),
                np.concatenate([grids.swapaxes(1, 2).ravel(), shared, categorical[::-1]]),
            ]
        )


def sign_changes(names: Sequence[str]) -> Matrix:
    """Return what negating nothing, y, x and both multiplies each feature by: shape (4, features).

    Only a sine is odd, so a column of another name never changes.
    """
    odd = np.zeros((2, len(names)), bool)
    for column, name in enumerate(names):
        if waves := _WAVES.search(name):
            odd[:, column] = [wave == "sin" for wave in waves.groups()]
    of_x, of_y = np.where(odd, -1, 1)
    return np.array([np.ones(len(names)), of_y, of_x, of_x * of_y], np.float32)


@kernel
def _centred_waves(angles: Floats, count: int) -> Floats:
    """Turn shape (variables, views, rows) into (variables, views, cosines then sines, rows)."""
    variables, views, rows = angles.shape
    waves = np.empty((variables, views, 2 * count, rows))
    for variable, view in np.ndindex(variables, views):
        cos, sin = waves[variable, view, :count], waves[variable, view, count:]
        for row in range(rows):
            cos[0, row] = np.cos(angles[variable, view, row])
            sin[0, row] = np.sin(angles[variable, view, row])
        # The angle-sum formulas give each higher frequency without trigonometry.
        for k in range(1, count):
            for row in range(rows):
                cos[k, row] = cos[k - 1, row] * cos[0, row] - sin[k - 1, row] * sin[0, row]
                sin[k, row] = sin[k - 1, row] * cos[0, row] + cos[k - 1, row] * sin[0, row]
        for k in range(2 * count):
            wave = waves[variable, view, k]
            wave -= wave.sum() / rows
    return waves
