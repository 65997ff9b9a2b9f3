"""Scatter plots of a pair, as the channels of small images."""

from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Interval, MultipleOf

from rcc.data.pairs import as_pairs
from rcc.models.features.base import Featurizer, rounded
from rcc.models.features.points import CONTEXT, Cloud
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.ranges import check_settings

SCATTER_CHANNELS = ("raw", "density")
RESIDUAL_CHANNELS = ("y_plain", "y_scaled", "x_plain", "x_scaled")
SMALLEST_SIZE = 8
DRAWN_ROWS = 2000
_SIGMA = 0.6  # of equation 4.13, in pixels
_RESIDUAL_REACH = 3.5  # in mean absolute residuals


class ScatterImages(Featurizer):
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

    def transform(self, X: Any) -> Matrix:
        return self.transform_both(X)[0]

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
