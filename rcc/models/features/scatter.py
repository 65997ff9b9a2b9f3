"""A pair's scatter as the input of a neural network: a bounded sample of points, or small images.

Equations are those of "Discriminant Learning Machines" (Kalainathan et al., 2019). Stored models
depend on this arithmetic and its constants, so both are frozen.
"""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from annotated_types import Interval, MultipleOf

from rcc.data.pairs import Pair, as_pairs
from rcc.models.features.base import BothWaysFeaturizer, check_describable, rounded
from rcc.models.features.canonical import canonical
from rcc.models.features.measures import conditional
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.estimators import LARGEST_SIZE, check_settings

# `residual` and `spread` come from regressing the variable on the other one.
COORDINATES = ("value", "rank", "residual", "spread")
CONTEXT = ("log_rows", "x_categorical", "y_categorical")
_FITTED_ROWS = 2000
_LINEAR_RANGE = 3.0
SCATTER_CHANNELS = ("raw", "density")
RESIDUAL_CHANNELS = ("y_plain", "y_scaled", "x_plain", "x_scaled")
SMALLEST_SIZE = 8
DRAWN_ROWS = 2000
_SIGMA = 0.6  # of equation 4.13, in pixels
_RESIDUAL_REACH = 3.5  # in mean absolute residuals


class Cloud(NamedTuple):
    """`points` has shape (rows, coordinates, 2): each of COORDINATES, for x and for y."""

    points: Floats
    categorical: tuple[bool, bool]

    @classmethod
    def of(cls, pair: Pair, max_rows: int) -> "Cloud":
        """Describe the canonical form, whose rows are shuffled: any first few are a sample."""
        check_describable(pair)
        x, y, _, categorical = canonical(pair, max_rows)
        values = [_compressed(variable.standard) for variable in (x, y)]
        uniforms = [x.uniform, y.uniform]
        points = np.empty((len(x.ranks), len(COORDINATES), 2))
        for own, other in ((0, 1), (1, 0)):
            _, _, log_scale, residuals = conditional.fit_location_scale(
                values[other],
                values[own] - values[own].mean(),
                uniforms[other],
                np.empty(len(conditional.NAMES)),
            )
            coordinates = values[own], 2 * uniforms[own] - 1, _compressed(residuals), log_scale
            points[:, :, own] = np.column_stack(coordinates)
        return cls(points, categorical)

    def swapped(self) -> "Cloud":
        return Cloud(self.points[:, :, ::-1], self.categorical[::-1])

    @property
    def context(self) -> Floats:
        return np.array([np.log(len(self.points)), *self.categorical])


class PointSample(BothWaysFeaturizer):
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


def _compressed(values: Floats) -> Floats:
    """Leave values within ±3 alone, and draw in the rest, so that no outlier sets the scale."""
    inside = np.clip(values, -_LINEAR_RANGE, _LINEAR_RANGE)
    return np.asarray(inside + np.arcsinh(values - inside))


class ScatterImages(BothWaysFeaturizer):
    """Two scatter plots of `size` × `size` pixels, four residual plots of half that, and CONTEXT.

    A scatter plot is indexed [x, y]; a residual plot [rank of the other variable, residual].
    """

    def __init__(
        self, size: Annotated[int, Interval(ge=SMALLEST_SIZE, le=1024), MultipleOf(2)] = 24
    ) -> None:
        self.size = size

    def pair_columns(self) -> int:
        return 2

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        self.channels_ = [*SCATTER_CHANNELS, *RESIDUAL_CHANNELS]
        return self

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        sides = np.empty((2, len(pairs), len(self.get_feature_names_out())), np.float32)
        for position, pair in enumerate(pairs):
            cloud = Cloud.of(pair, DRAWN_ROWS)
            mirror = cloud.swapped()
            scatter = scatter_plots(cloud, self.size)
            of_y, of_x = (residual_plots(side, self.size // 2) for side in (cloud, mirror))
            sides[:, position] = (
                _flatten(scatter, of_y, of_x, cloud.context),
                _flatten(scatter.transpose(0, 2, 1), of_x, of_y, mirror.context),
            )
        return sides[0], sides[1]

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        pixels = [
            f"{channel}_{i}_{j}"
            for channels, size in (
                (SCATTER_CHANNELS, self.size),
                (RESIDUAL_CHANNELS, self.size // 2),
            )
            for channel in channels
            for i, j in np.ndindex(size, size)
        ]
        return np.array([*pixels, *CONTEXT])


def scatter_plots(cloud: Cloud, size: int) -> Floats:
    """Return the raw (4.12) and the density (4.13) image, with values in [0, 1]."""
    values = cloud.points[:, 0].T
    x, y = (_spanning(column) for column in values)
    counts = _counts(x, y, size)
    binary = any(np.isin(column, [column.min(), column.max()]).all() for column in values)
    # Categories fill a grid whatever their relation, so their pixels show frequencies.
    raw = counts / counts.max() if binary or any(cloud.categorical) else np.minimum(counts, 1)
    density = _bells(x, size).T @ _bells(y, size)
    # The root keeps sparse regions visible beside a crowded one.
    return np.stack([raw, np.sqrt(density / density.max())])


def residual_plots(cloud: Cloud, size: int) -> Floats:
    """Plot y's residuals against x's ranks: on one scale, then each on its local scale."""
    _, (x_rank, _), (_, scaled), (_, log_scale) = cloud.points.transpose(1, 2, 0)
    plain = scaled * np.exp(log_scale)
    # The floor keeps the rounding errors of an exact fit from filling the picture.
    plain /= np.abs(plain).mean() + 1e-3
    heights = (np.clip(residuals / _RESIDUAL_REACH, -1, 1) for residuals in (plain, scaled))
    counts = np.stack([_counts((x_rank + 1) / 2, (height + 1) / 2, size) for height in heights])
    return np.asarray(np.sqrt(counts * size / len(x_rank)))


def _spanning(values: Floats) -> Floats:
    span = np.ptp(values)
    return (values - values.min()) / span if span > 0 else np.full(len(values), 0.5)


def _counts(x: Floats, y: Floats, size: int) -> Floats:
    """Share each point in [0, 1]² among four pixels, so that a small move is a small change."""
    across, up = x * (size - 1), y * (size - 1)
    i, j = (np.minimum(place.astype(int), size - 2) for place in (across, up))
    right, top = across - i, up - j
    corner = i * size + j
    pixels = np.concatenate([corner, corner + 1, corner + size, corner + size + 1])
    shares = [(1 - right) * (1 - top), (1 - right) * top, right * (1 - top), right * top]
    return np.bincount(pixels, np.concatenate(shares), size**2).reshape(size, size).astype(float)


def _bells(positions: Floats, size: int) -> Floats:
    distances = np.square((positions[:, None] * (size - 1) - np.arange(size)) / _SIGMA)
    # Far pixels would otherwise give subnormal products, which are slow.
    return np.asarray(np.exp(-np.minimum(distances / 2, 50)))


def _flatten(*parts: Floats) -> Matrix:
    return rounded(np.concatenate([part.ravel() for part in parts]))
