"""The features of Jarfo (Fonollosa, 2016), from section 4.4.1.6 of the chapter.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.models.features.base import PerPairFeaturizer
from rcc.models.features.canonical import Canonical, Variable, canonical, restandardised, winsorised
from rcc.models.features.classic import mean_log_slope, spacing_entropy
from rcc.models.features.measures import residuals
from rcc.models.features.measures.arithmetic import mean_product
from rcc.models.features.measures.contingency import (
    Binned,
    aligned_counts,
    bin_categories,
    bin_numbers,
    conditional_spread,
    cross_counts,
)
from rcc.models.features.measures.gram import log_hsic, stencil
from rcc.models.features.measures.residuals import ORDERS, describe_residuals, orthonormal_basis
from rcc.support.arrays import Floats
from rcc.support.compiled import kernel
from rcc.support.estimators import RowLimit, check_settings

# Three deviations each side of the mean make 19 bins.
_BINS_A_DEVIATION = 3
_GAUSSIAN_SHARES = np.diff(ndtr(np.r_[-np.inf, np.arange(-8.5, 9) / _BINS_A_DEVIATION, np.inf]))
_FITS = ("cubic", "refined", "rescaled")
_NAMES = (
    *("information", "normalised_information", "adjusted_information"),
    *("categorical", "bins", "entropy", "uniform_divergence", "gaussian_divergence"),
    *("conditional_entropy", "explained_entropy", "aligned_entropy", "aligned_cost", "cds"),
    *("log_rows", "hsic", "correlation"),
    *("distinct_share", "skew", "kurtosis", "moment_21", "moment_31"),
    *("igci_gaussian", "igci_uniform", "igci_slope", "smooth_entropy"),
    *(f"fit_error_{degree}" for degree in range(1, ORDERS + 1)),
    *("rank_fit_error", "scale_spread", "log_scale"),
    *(f"{fit}_{name}" for fit in _FITS for name in (*residuals.NAMES, "hsic", "cost")),
)


@kernel
def entropy(counts: Floats) -> float:
    total = weighted = 0.0
    for count in counts:
        if count > 0:
            total += count
            weighted += count * math.log(count)
    return math.log(total) - weighted / total if total > 0 else 0.0


def mutual_informations(table: Floats) -> tuple[float, float, float]:
    """Return the plain, normalised and adjusted mutual information: equations 4.4 to 4.6."""
    down, across = table.sum(axis=1), table.sum(axis=0)
    mean_entropy = (entropy(down) + entropy(across)) / 2
    plain = 2 * mean_entropy - entropy(table.ravel())
    expected = _expected_information(down, across, down.sum())
    room = mean_entropy - expected
    return (
        plain,
        plain / mean_entropy if mean_entropy > 1e-9 else 0.0,
        (plain - expected) / room if room > 1e-6 else 0.0,
    )


@kernel
def _expected_information(down: Floats, across: Floats, rows: float) -> float:
    """Its mean over shuffles, which make each cell hypergeometric (Vinh et al., 2010)."""
    expected = 0.0
    for a in down:
        for b in across:
            mean = a * b / rows
            if mean == 0:
                continue
            # Counts further from the mean are too unlikely to matter.
            reach = 6 * math.sqrt(mean * (1 - a / rows) * (1 - b / rows)) + 4
            low, high = int(max(0.0, a + b - rows, mean - reach)), int(min(a, b, mean + reach))
            chance, mass, total = 1.0, 0.0, 0.0
            for count in range(low, high + 1):
                mass += chance
                if count:
                    total += chance * count * math.log(count / mean)
                chance *= (a - count) * (b - count) / ((count + 1) * (rows - a - b + count + 1))
            expected += total / mass
    return expected / rows


class JarfoFeatures(PerPairFeaturizer):
    """Information and CDS of the binned pair; moments, HSIC, IGCI and polynomial fits of its
    numbers. Bins count every row, and the other measures at most `max_rows` rows."""

    def __init__(self, max_rows: RowLimit = 3000) -> None:
        self.max_rows = max_rows

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        return super().fit(X, y)

    def measure_names(self) -> Sequence[str]:
        return _NAMES

    def describe(self, pair: Pair) -> Floats:
        x_bins, y_bins = (
            bin_categories(v) if kind == Kind.CATEGORICAL else bin_numbers(v, _BINS_A_DEVIATION)
            for v, kind in zip(pair, pair.kinds, strict=True)
        )
        table = cross_counts(x_bins, y_bins)
        informations = mutual_informations(table)
        binned = [
            [*informations, *_binned_measures(x_bins, y_bins, table, informations[0])],
            [*informations, *_binned_measures(y_bins, x_bins, table.T, informations[0])],
        ]
        numbers = _relabelled(pair, x_bins, y_bins)
        return np.hstack([binned, _describe_numbers(canonical(numbers, self.max_rows))])


class _Numbers:
    def __init__(self, variable: Variable) -> None:
        self.ranks, self.uniform = variable.ranks, variable.uniform
        self.values = winsorised(variable, variable.gaussian)
        self.stencil = stencil(self.values)
        self.standard = variable.standard


def _relabelled(pair: Pair, *columns: Binned) -> Pair:
    """Number categories by sorted probability. Two categories are already a number up to sign."""
    if Kind.CATEGORICAL not in pair.kinds:
        return pair
    values = [c.steps if c.categorical and c.bins != 2 else pair[i] for i, c in enumerate(columns)]
    return replace(pair, values=np.column_stack(values), kinds=(Kind.NUMERIC, Kind.NUMERIC))


def _binned_measures(cause: Binned, effect: Binned, table: Floats, shared: float) -> list[float]:
    counts = table.sum(axis=1)
    own, other = entropy(counts), entropy(table.sum(axis=0))
    occupied = int(np.count_nonzero(counts))
    surprise = own if cause.categorical else -counts @ np.log(_GAUSSIAN_SHARES) / len(cause.codes)
    aligned = aligned_counts(cause, effect)
    aligned_entropy = entropy(aligned.sum(axis=0))
    return [
        *(float(cause.categorical), occupied, own, np.log(occupied) - own, surprise - own),
        *(other - shared, shared / (other + 1e-3), aligned_entropy, own + aligned_entropy),
        conditional_spread(aligned),
    ]


def _describe_numbers(form: Canonical) -> Floats:
    x, y, rows = _Numbers(form.x), _Numbers(form.y), len(form.x.ranks)
    shared = [np.log(rows), log_hsic(x.stencil, y.stencil), abs(x.values @ y.values) / rows]
    return np.array([[*shared, *_numeric_measures(x, y)], [*shared, *_numeric_measures(y, x)]])


def _numeric_measures(cause: _Numbers, effect: _Numbers) -> list[float]:
    x, y, rows = cause.values, effect.values, len(cause.values)
    squares = x * x
    cubes = squares * x
    low = x.min()
    width = x.max() - low + 1e-3
    rank_basis, rank = orthonormal_basis(cause.uniform)

    def describe(values: Floats) -> Floats:
        out = np.empty(residuals.WIDTH)
        describe_residuals(values, cause.uniform, rank_basis, rank, out)
        return out

    gap_entropy, smooth_entropy = spacing_entropy(cause.standard), describe(x)[0]
    measures: list[Any] = [
        np.count_nonzero(np.bincount(cause.ranks + rows)) / rows,
        *(cubes.sum() / rows, cubes @ x / rows, abs(squares @ y) / rows, abs(cubes @ y) / rows),
        *(gap_entropy, gap_entropy - np.log(width)),
        *(mean_log_slope(cause.standard, effect.standard), smooth_entropy),
    ]

    basis = orthonormal_basis((x - low) / width)[0]
    weights, rank_weights = basis @ y / rows, rank_basis @ y / rows
    errors = y @ y / rows - np.append(np.cumsum(weights**2), rank_weights @ rank_weights)
    measures += (np.log(np.maximum(errors, 0) + 1e-5) / 2).tolist()
    cubic, sextic = y - weights[:3] @ basis[:3], y - weights @ basis
    # Polynomials of the ranks bend where the rows are, which those of the values often cannot.
    refined = sextic - (rank_basis @ sextic / rows) @ rank_basis
    rescaled, log_scale, scale_spread = _rescaled(refined, rank_basis)
    measures += [scale_spread, log_scale]
    for left_over, removed in ((cubic, 0.0), (refined, 0.0), (rescaled, log_scale)):
        shape = describe(left_over).tolist()
        dependence = log_hsic(cause.stencil, stencil(restandardised(left_over)))
        measures += [*shape, dependence, smooth_entropy + shape[0] + removed]
    return measures


@kernel
def _rescaled(errors: Floats, basis: Floats) -> tuple[Floats, float, float]:
    """Divide by a quartic fit of the errors' size. Return also its log's mean and deviation."""
    rows = len(errors)
    scales, level = np.empty(rows), 0.0
    for row in range(rows):
        scales[row] = abs(errors[row]) + 2e-3
        level += scales[row] / rows
    weights = np.empty(4)
    for degree in range(4):
        weights[degree] = mean_product(basis[degree], scales)
    rescaled, mean, square = np.empty(rows), 0.0, 0.0
    for row in range(rows):
        scale = level
        for degree in range(4):
            scale += weights[degree] * basis[degree, row]
        scale = max(scale, level / 8)
        rescaled[row], log_scale = errors[row] / scale, np.log(scale)
        mean += log_scale / rows
        square += log_scale**2 / rows
    return rescaled, mean, np.sqrt(max(square - mean**2, 0.0) + 1e-6)
