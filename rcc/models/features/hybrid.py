"""The features of the default model, and those of its control, which sees each column alone.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rcc.data.columns import Kind
from rcc.data.pairs import Pair, Pairs, as_pairs
from rcc.models.features.base import (
    BothWaysFeaturizer,
    PerPairFeaturizer,
    check_describable,
    rounded,
)
from rcc.models.features.canonical import canonical, lone_variable, sorting
from rcc.models.features.kernel_mean.fourier import CosineMeans
from rcc.models.features.measures import conditional, contingency, marginal
from rcc.models.features.measures.arithmetic import mean_of, mean_product
from rcc.models.features.measures.residuals import orthonormal_basis
from rcc.stats.normal import fill_normal_quantiles
from rcc.support.arrays import Floats, Ints, Matrix, Texts
from rcc.support.compiled import kernel, map_threads, prebuilt
from rcc.support.estimators import RowLimit, SeedOrGenerator, Size, check_fitted, check_settings

_SECTIONS = {
    "marginal": marginal.NAMES,
    "table": contingency.NAMES,
    "profile": conditional.PROFILE_NAMES,
    **dict.fromkeys(("values", "ranks", "stabilised"), conditional.NAMES),
    "kind": ("categorical",),
}
NAMES = [f"{section}_{name}" for section, names in _SECTIONS.items() for name in names]
_TABLE, _PROFILE, _VALUES, _RANKS, _STABILISED, KIND, _ = np.cumsum(
    [len(names) for names in _SECTIONS.values()]
).tolist()
# In nats: log(2πe) / 2.
_GAUSSIAN_ENTROPY = 1.4189
# The forms of one variable that the fits use.
_UNIFORM, _GAUSSIAN, _WINSORISED = range(3)
# Pairs that one thread describes at a time. It changes no feature.
_BATCH = 64
_COARSE_LEVELS, _FINE_LEVELS = 50, 200
# The measures of ties, and what they are without any. Random gaps have a regularity of 2 ln 2 - 1.
_TIES = [
    marginal.NAMES.index(name)
    for name in ("distinct_share", "evenness", "count_roughness", "regular_gaps")
]
_UNTIED = np.array([1, 0, 0, 0.386])
# A value that fewer rows share than this may be a tie by rounding.
_SHARES = [marginal.NAMES.index(f"{name}_share") for name in ("top", "lowest", "highest")]
_LEAST_SHARE = 0.03


@prebuilt("f8[:], i8[:], f8[:], i8[:], f8[:, :], f8, f8[:, :], f8[:, :, :]")
def describe_pair(
    x: Floats,
    x_ranks: Ints,
    y: Floats,
    y_ranks: Ints,
    table: Floats,
    max_rows: float,
    out: Floats,
    clouds: Floats,
) -> None:
    """Fill `out`, of shape (2, NAMES), but for the kinds.

    `clouds`, of shape (2, 2, rows), gets each cause's Gaussianised ranks and the scaled residuals
    of its fit on values.
    """
    x_views, y_views = _views(x, x_ranks), _views(y, y_ranks)
    turned = np.empty((table.shape[1], table.shape[0]))
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            turned[j, i] = table[i, j]
    contingency.describe_table(table, max_rows, out[0, _TABLE:])
    contingency.describe_table(turned, max_rows, out[1, _TABLE:])
    _describe_direction(x_views, x_ranks, y_views, out[0], clouds[0])
    _describe_direction(y_views, y_ranks, x_views, out[1], clouds[1])


@kernel
def _views(standard: Floats, ranks: Ints) -> Floats:
    rows = len(ranks)
    views = np.empty((3, rows))
    uniform, gaussian, winsorised = views[_UNIFORM], views[_GAUSSIAN], views[_WINSORISED]
    for row in range(rows):
        uniform[row] = (ranks[row] / rows + 1) / 2
    fill_normal_quantiles(uniform, gaussian)
    _restandardise(gaussian)
    for row in range(rows):
        # Far outliers would otherwise decide every fit.
        limit = 2 + 2 * abs(gaussian[row])
        winsorised[row] = min(max(standard[row], -limit), limit)
    _restandardise(winsorised)
    return views


@kernel
def _restandardise(values: Floats) -> None:
    mean = mean_of(values)
    for row in range(len(values)):
        values[row] -= mean
    spread = np.sqrt(mean_product(values, values) + 1e-12)
    for row in range(len(values)):
        values[row] /= spread


@kernel
def _describe_direction(
    cause: Floats, ranks: Ints, effect: Floats, out: Floats, cloud: Floats
) -> None:
    uniform, winsorised, order = cause[_UNIFORM], cause[_WINSORISED], sorting(ranks)
    marginal.describe_marginal(winsorised, cause[_GAUSSIAN], ranks, order, out)
    entropy = out[0]
    basis, rank = orthonormal_basis(uniform)

    on_values = conditional.fit_location_scale(
        winsorised, effect[_WINSORISED], uniform, out[_VALUES:]
    )
    conditional.describe_fit(on_values, uniform, basis, rank, entropy, out[_VALUES:])
    fit = conditional.fit_location_scale(cause[_GAUSSIAN], effect[_GAUSSIAN], uniform, out[_RANKS:])
    conditional.describe_fit(fit, uniform, basis, rank, _GAUSSIAN_ENTROPY, out[_RANKS:])
    warped, log_slope = conditional.stabilised(effect[_WINSORISED], on_values)
    fit = conditional.fit_location_scale(winsorised, warped, uniform, out[_STABILISED:])
    conditional.describe_fit(fit, uniform, basis, rank, entropy - log_slope, out[_STABILISED:])
    conditional.describe_profile(
        winsorised, effect[_UNIFORM], uniform, order, on_values, out[_PROFILE:]
    )
    for row in range(len(ranks)):
        cloud[0, row] = cause[_GAUSSIAN, row]
        cloud[1, row] = min(max(0.8 * on_values[3, row], -4.0), 4.0)


@dataclass(eq=False, repr=False)
class HybridFeatures(BothWaysFeaturizer):
    """For x→y and for y→x: the cause's shape, and location-scale fits of the effect on values, on
    Gaussianised ranks and after stabilising its variance; then the two directions' difference.

    The ranks of the pair, and the cause's ranks with the scaled residuals, are also embedded with
    `n_features` random features each. Longer pairs are cut to `max_rows` rows.
    """

    n_features: Size = 16
    max_rows: RowLimit = 3000
    random_state: SeedOrGenerator = 0

    def pair_columns(self) -> int:
        return 2

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        self.frequencies_, self.phases_ = self.draw()
        self.__dict__.pop("_cosine_means", None)
        return self

    def draw(self) -> tuple[Floats, Floats]:
        """Return the frequencies and the phases that the seed stands for."""
        rng = np.random.default_rng(self.random_state)
        scales = np.resize([0.7, 1.4], self.n_features)
        return rng.standard_normal((2, self.n_features)) * scales, rng.uniform(
            0, 2 * np.pi, self.n_features
        )

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        check_fitted(self, "frequencies_")
        batches = list(as_pairs(X).batches(_BATCH, max_rows=200_000))
        width = len(NAMES)
        empty = np.empty((0, 2, width + 2 * self.n_features + 1))
        sides = np.concatenate([empty, *map_threads(self._describe_batch, batches)])

        own = sides.swapaxes(0, 1)
        other = own[::-1]
        parts = [own, other[..., :-1], own[..., :width] - other[..., :width]]
        forward, mirrored = np.ascontiguousarray(rounded(np.concatenate(parts, axis=2)))
        return forward, mirrored

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        embedded = [
            f"embedding_{of}_{i}" for of in ("ranks", "residuals") for i in range(self.n_features)
        ]
        return np.array(
            [
                *(f"xy_{name}" for name in NAMES + embedded),
                "log_rows",
                *(f"yx_{name}" for name in NAMES + embedded),
                *(f"difference_{name}" for name in NAMES),
            ]
        )

    @cached_property
    def _cosine_means(self) -> CosineMeans:
        return CosineMeans(self.frequencies_, self.phases_)

    def _describe_batch(self, pairs: Pairs) -> Floats:
        """Return shape (pairs, 2 directions, features)."""
        found = np.zeros((len(pairs), 2, len(NAMES)))
        ranks, residuals = [], []
        for pair, out in zip(pairs, found, strict=True):
            check_describable(pair)
            x, y, table, out[:, KIND] = canonical(pair, self.max_rows)
            clouds = np.empty((2, 2, len(x.ranks)))
            describe_pair(*x, *y, table, float(self.max_rows), out, clouds)
            ranks.append(clouds[:, 0].T)
            residuals += [clouds[0].T, clouds[1].T]
        of_ranks = np.stack(self._cosine_means.both(ranks), axis=1)
        of_residuals = self._cosine_means(residuals).reshape(len(pairs), 2, -1)
        log_rows = np.log([[[min(pair.rows, self.max_rows)]] * 2 for pair in pairs])
        return np.concatenate([found, of_ranks, of_residuals, log_rows], axis=2)


class PrecisionFreeFeatures(HybridFeatures):
    """The hybrid features, blind to how many digits a finely measured column was written with.

    The measures of ties fade to those of a continuous column between 50 and 200 distinct values.
    """

    def _describe_batch(self, pairs: Pairs) -> Floats:
        found = super()._describe_batch(pairs)
        levels = found[..., NAMES.index("marginal_log_levels")]
        np.minimum(levels, np.log(_FINE_LEVELS), out=levels)
        kept = np.minimum(
            (np.log(_FINE_LEVELS) - levels) / np.log(_FINE_LEVELS / _COARSE_LEVELS), 1
        )
        found[..., _TIES] = _UNTIED + kept[..., None] * (found[..., _TIES] - _UNTIED)
        found[..., _SHARES] = np.maximum(found[..., _SHARES], _LEAST_SHARE)
        return found


class MarginalFeatures(PerPairFeaturizer):
    """A set on which these features score well gives its labels away, and proves little."""

    def measure_names(self) -> Sequence[str]:
        return (*marginal.NAMES, "categorical")

    def describe(self, pair: Pair) -> Floats:
        measures = np.zeros((2, len(marginal.NAMES) + 1))
        for out, values, kind in zip(measures, pair, pair.kinds, strict=True):
            out[-1] = kind == Kind.CATEGORICAL
            variable = lone_variable(values, kind)
            order = np.argsort(variable.ranks)
            marginal.describe_marginal(
                variable.standard, variable.gaussian, variable.ranks, order, out
            )
        return measures
