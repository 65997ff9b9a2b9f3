"""A pair as one vector, whatever the order of its rows and the units and signs of its columns."""

from typing import Any, Self

import numpy as np

from rcc.data.pairs import as_pairs
from rcc.models.features.base import Featurizer
from rcc.models.noise_form.measures import (
    fit_curve,
    profile_features,
    quantiles,
    shape_features,
    spread_features,
)
from rcc.support.arrays import Floats, Matrix, Texts

MOST_ROWS = 3000
_FARTHEST = 1e6
_FARTHEST_ZERO = 100


class FormFeatures(Featurizer):
    """Describes pairs whose cause comes first. The forms have no direction to mirror."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.width_ = len(describe(*as_pairs(X)[0]))
        return self

    def transform(self, X: Any) -> Matrix:
        return np.array([describe(*pair) for pair in as_pairs(X)]).reshape(-1, self.width_)

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        features = self.transform(X)
        return features, features

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array([f"form_{number}" for number in range(self.width_)])


def describe(cause: Floats, effect: Floats) -> Matrix:
    (x, x_zero), (y, y_zero) = _standardise(cause), _standardise(effect)
    # A fixed shuffle of the sorted rows, so that tied causes are not ordered by their effects.
    chosen = np.lexsort((y, x))[np.random.default_rng(0).permutation(len(x))[:MOST_ROWS]]
    chosen = chosen[np.argsort(x[chosen], kind="stable")]
    x, y = x[chosen], y[chosen]
    curve = fit_curve(x, y)
    # Giving Y the marginal of X undoes a monotone f, and leaves about X + E or X·E.
    falls = np.arange(len(x)) @ (np.tanh(y) - np.tanh(y).mean()) < 0
    signed = -y if falls else y
    unbent = x[np.searchsorted(np.sort(signed), signed)]
    unbent_curve = fit_curve(x, unbent)
    parts = [
        np.array([np.log(len(x)), falls]),
        _marginal_features(x, x_zero),
        _marginal_features(y, y_zero),
        spread_features(x, curve, x_zero, y_zero),
        shape_features(x, y, curve, y_zero),
        profile_features(x, y, curve),
        spread_features(x, unbent_curve, x_zero, x_zero),
        shape_features(x, unbent, unbent_curve, x_zero),
        profile_features(x, unbent, unbent_curve),
    ]
    return np.concatenate(parts).astype(np.float32)


def _standardise(column: Floats) -> tuple[Floats, float]:
    """Centre, scale, and turn the longer tail upward. Also return where zero went."""
    values = np.asarray(column, float)
    # A power of two scales exactly, and rules out overflow.
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
    centre = np.median(values)
    distances = np.abs(values - centre)
    unit = max(np.quantile(distances[distances > 0], 0.68), 1e-300)
    values = np.clip((values - centre) / unit, -_FARTHEST, _FARTHEST)
    zero = float(np.clip(-centre / unit, -_FARTHEST_ZERO, _FARTHEST_ZERO))
    return (-values, -zero) if np.arcsinh(np.sort(values)).sum() < 0 else (values, zero)


def _marginal_features(values: Floats, zero: float) -> Floats:
    levels = quantiles(values)
    # A column with a mean of exactly zero was centred, and its zero says nothing.
    centred = abs(values.mean() - zero) < 1e-4
    return np.concatenate(
        [
            np.log(np.diff(levels) + 1e-4),
            [
                centred,
                np.arcsinh(zero),
                np.mean(values < zero),
                len(np.unique(values)) / len(values),
            ],
            np.log(np.abs(levels[[0, -1]] - zero) + 1e-3),
        ]
    )
