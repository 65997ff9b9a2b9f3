"""A bounded sample of a pair's points, for networks that learn their own embedding."""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from annotated_types import Interval

from rcc.data.pairs import Pair, as_pairs
from rcc.models.features.base import Featurizer, check_describable, rounded
from rcc.models.features.measures import conditional
from rcc.stats.canonical import canonical
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.ranges import LARGEST_SIZE, check_settings

# `residual` and `spread` come from regressing the variable on the other one.
COORDINATES = ("value", "rank", "residual", "spread")
CONTEXT = ("log_rows", "x_categorical", "y_categorical")
_FITTED_ROWS = 2000
_REACH = 3.0


class Cloud(NamedTuple):
    """`points` has shape (rows, coordinates, 2): each of COORDINATES, for x and for y."""

    points: Floats
    categorical: tuple[bool, bool]

    @classmethod
    def of(cls, pair: Pair, max_rows: int) -> "Cloud":
        """Describe the canonical form, whose rows are shuffled: any first few are a sample."""
        check_describable(pair)
        x, y, _, categorical = canonical(pair, max_rows)
        values = [_tamed(variable.standard) for variable in (x, y)]
        uniforms = [x.uniform, y.uniform]
        points = np.empty((len(x.ranks), len(COORDINATES), 2))
        for own, other in ((0, 1), (1, 0)):
            _, _, log_scale, residuals = conditional.fit_location_scale(
                values[other],
                values[own] - values[own].mean(),
                uniforms[other],
                np.empty(len(conditional.NAMES)),
            )
            coordinates = values[own], 2 * uniforms[own] - 1, _tamed(residuals), log_scale
            points[:, :, own] = np.column_stack(coordinates)
        return cls(points, categorical)

    def swapped(self) -> "Cloud":
        return Cloud(self.points[:, :, ::-1], self.categorical[::-1])

    @property
    def context(self) -> Floats:
        return np.array([np.log(len(self.points)), *self.categorical])


class PointSample(Featurizer):
    """Up to `max_rows` points of a pair, padded with zeros, then their number and CONTEXT.

    Ranks and regressions use up to 2,000 rows, or `max_rows` if that is more.
    """

    def __init__(self, max_rows: Annotated[int, Interval(ge=2, le=LARGEST_SIZE)] = 248) -> None:
        self.max_rows = max_rows

    def pair_columns(self) -> int:
        return 2

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        self.coordinates_ = list(COORDINATES)
        return self

    def transform(self, X: Any) -> Matrix:
        return self.transform_both(X)[0]

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        sides = np.empty((2, len(pairs), len(self.get_feature_names_out())), np.float32)
        for position, pair in enumerate(pairs):
            cloud = Cloud.of(pair, max(self.max_rows, _FITTED_ROWS))
            sides[:, position] = self._flatten(cloud), self._flatten(cloud.swapped())
        return sides[0], sides[1]

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        points = [
            f"point_{row}_{variable}_{coordinate}"
            for row in range(self.max_rows)
            for coordinate in COORDINATES
            for variable in "xy"
        ]
        return np.array([*points, "points", *CONTEXT])

    def _flatten(self, cloud: Cloud) -> Matrix:
        kept = cloud.points[: self.max_rows]
        padded = np.zeros((self.max_rows, *kept.shape[1:]))
        padded[: len(kept)] = kept
        return rounded(np.concatenate([padded.ravel(), [len(kept)], cloud.context]))


def _tamed(values: Floats) -> Floats:
    """Leave values within ±3 alone, and draw in the rest, so that no outlier sets the scale."""
    inside = np.clip(values, -_REACH, _REACH)
    return np.asarray(inside + np.arcsinh(values - inside))
