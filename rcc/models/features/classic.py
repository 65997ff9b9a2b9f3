"""Classic scores of direction, and their featurizer.

Each is positive when the first variable looks like the cause. Each is one cost taken both ways, so
swapping the variables negates it exactly. Stored models depend on this arithmetic and its
constants, so both are frozen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Literal, Self, get_args

import numpy as np
from scipy.special import digamma

from rcc.data.columns import Kind
from rcc.data.pairs import Pair, as_pairs
from rcc.models.features.base import Featurizer, check_choice, check_describable
from rcc.models.features.canonical import canonical, lone_variable, restandardised
from rcc.models.features.measures import conditional
from rcc.models.features.measures.contingency import aligned_counts, bin_numbers, conditional_spread
from rcc.models.features.measures.gram import log_hsic, stencil
from rcc.stats.scaling import TIE, unit_interval, unit_variance
from rcc.support.arrays import Floats, Ints, Matrix, Texts

# SLOPE's classes of function, and the digits to which it encodes a parameter.
_CLASSES, _DIGITS = 5, 3
# The sorted effects of one value of the cause are spread evenly from minus this to plus this.
_REACH = 5
# Any line passes through two points.
_FEWEST_LOCAL_ROWS = 3
Reference = Literal["uniform", "gaussian"]
Estimator = Literal["entropy", "slope"]
Score = Literal["all", "anm", "igci", "cds", "reci", "location_scale", "slope"]
SCORES: tuple[Score, ...] = ("anm", "igci", "cds", "reci", "location_scale")


def slope(x: Floats, y: Floats) -> float:
    """SLOPE (Marx and Vreeken, 2017): the cause is the variable by which the pair compresses best.

    Return the bits that y→x needs beyond x→y, as a share of those of the columns alone.
    """
    x, y = unit_interval(x), unit_interval(y)
    gaps = [gap[gap > TIE] for gap in (np.diff(np.sort(x)), np.diff(np.sort(y)))]
    # Every class of function fits two values equally well, and they cost no bits on their own.
    if min(map(len, gaps)) < 2:
        return 0.0
    x_step, y_step = (float(gap.min()) for gap in gaps)
    x_bits, y_bits = -len(x) * math.log2(x_step), -len(y) * math.log2(y_step)
    forward = x_bits + _conditional_bits(x, y, y_step)
    backward = y_bits + _conditional_bits(y, x, x_step)
    return (backward - forward) / (x_bits + y_bits)


def _conditional_bits(cause: Floats, effect: Floats, step: float) -> float:
    """Return L(effect | cause): one global function, and the local ones that save bits."""
    order = np.argsort(cause)
    levels = np.cumsum(np.diff(cause[order], prepend=0) > TIE)
    order = order[np.lexsort((effect[order], levels))]
    cause, effect, sizes, rows = cause[order], effect[order], np.bincount(levels), len(cause)

    squares, bits = _fits(cause, effect, np.array([rows]), step)
    best = np.argmin(bits[:, 0])
    errors = np.bincount(levels, squares[best])
    error = float(errors.sum())
    function = bits[best, 0] - _noise_bits(error, rows, step)
    alone = float(_structure_bits(rows, 0) + bits[best, 0])
    if not (repeated := sizes >= _FEWEST_LOCAL_ROWS).any():
        return alone

    kept = repeated[levels]
    places = np.arange(rows) - (np.cumsum(sizes) - sizes)[levels]
    grid = _REACH * (2 * places[kept] / (sizes[levels][kept] - 1) - 1)
    local_bits = _fits(grid, effect[kept], sizes[repeated], step)[1]
    candidates = list(zip(sizes[repeated].tolist(), errors[repeated].tolist(), strict=True))
    structures = [_structure_bits(rows, count) for count in range(len(candidates) + 1)]

    # All local functions are of one class. Each is kept if it lowers the total so far.
    shortest = alone
    for of_class in local_bits.tolist():
        total, spent, count, rows_left, error_left = alone, float(function), 0, rows, error
        for (size, own_error), own_bits in zip(candidates, of_class, strict=True):
            rest = _noise_bits(error_left - own_error, rows_left - size, step)
            if (tried := structures[count + 1] + spent + own_bits + rest) < total:
                total, spent, count = tried, spent + own_bits, count + 1
                rows_left, error_left = rows_left - size, error_left - own_error
        shortest = min(shortest, total)
    return shortest


def _fits(inputs: Floats, effect: Floats, sizes: Ints, step: float) -> tuple[Floats, Floats]:
    """Fit a + b·f(input) to each run of `sizes` rows, for each class f.

    Return the squared residuals (classes, rows), and the bits of each fit with its residuals
    (classes, runs).
    """
    starts = np.cumsum(sizes) - sizes

    def sums(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, starts, axis=-1))

    squared, reciprocal = inputs * inputs, 1 / np.where(np.abs(inputs) > TIE, inputs, step)
    terms = np.array([inputs, squared, squared * inputs, np.exp(inputs), reciprocal])
    term_means, effect_means = sums(terms) / sizes, sums(effect) / sizes
    terms -= np.repeat(term_means, sizes, axis=1)
    centred = effect - np.repeat(effect_means, sizes)
    slopes = sums(terms * centred) / sums(terms * terms)
    squares = (centred - np.repeat(slopes, sizes, axis=1) * terms) ** 2
    parameters = _parameter_bits(np.array([slopes, effect_means - slopes * term_means])).sum(axis=0)
    return squares, parameters + np.vectorize(_noise_bits, [float])(sums(squares), sizes, step)


def _noise_bits(error: float, rows: int, step: float) -> float:
    """Encode residuals as Gaussian, to the resolution `step`. Finer ones cost nothing."""
    if error <= 0 or not rows:
        return 0.0
    return max(rows / 2 * math.log2(2 * math.pi * math.e * error / rows / step**2), 0.0)


def _parameter_bits(values: Floats) -> Floats:
    """Encode each number as a sign, a shift of the decimal point and an integer. Zero is free."""
    # Rounding keeps the last bits, in which units show, from deciding a ceiling.
    sizes = np.abs(values)
    is_zero = sizes < TIE
    sizes = np.where(is_zero, 1, sizes)
    shifts = np.ceil(np.round(_DIGITS - np.log10(sizes), 9))
    integers = np.ceil(np.round(sizes * 10**shifts, 6))
    return np.where(is_zero, 0, 1 + _integer_bits(np.maximum(shifts, 1)) + _integer_bits(integers))


def _structure_bits(rows: int, local: int) -> float:
    """Encode how many functions there are, where the local ones apply, and their classes."""
    classes = math.log2(_CLASSES) * (2 if local else 1)
    places = 0.0
    if local:
        places = math.lgamma(rows) - math.lgamma(local) - math.lgamma(rows - local + 1)
    return float(_integer_bits(1 + local)) + places / math.log(2) + classes


def _integer_bits(numbers: Floats | int) -> Floats:
    """Rissanen's universal code: the positive terms of log n + log log n + ..., and a constant."""
    term = np.log2(numbers)
    bits = term + math.log2(2.865064)
    # No integer below 2**65536 has a sixth term.
    for _ in range(4):
        term = np.log2(np.maximum(term, 1))
        bits = bits + term
    return np.asarray(bits)


class AntisymmetricFeaturizer(Featurizer):
    """Each column is positive when x looks like the cause, and swapping the pair negates it."""

    def score_names(self) -> Sequence[str]:
        raise NotImplementedError

    def scores(self, pair: Pair) -> Sequence[float]:
        raise NotImplementedError

    def pair_columns(self) -> int:
        return 2

    def fit(self, X: Any, y: Any = None) -> Self:
        self.columns_ = list(self.score_names())
        return self

    def transform(self, X: Any) -> Matrix:
        pairs = as_pairs(X)
        scores = np.empty((len(pairs), len(self.score_names())))
        for out, pair in zip(scores, pairs, strict=True):
            check_describable(pair)
            out[:] = self.scores(pair)
        # The sign is the answer: a small score must keep it, and rounding error must not get one.
        return np.round(scores, 8).astype(np.float32)

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        forward = self.transform(X)
        return forward, -forward

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(self.score_names())


def reci(x: Floats, y: Floats) -> float:
    """Regression error (Blöbaum et al., 2018): fit a·x³ + c both ways on values in [0, 1]."""
    x, y = unit_interval(x), unit_interval(y)
    return _cube_error(y, x) - _cube_error(x, y)


def igci(
    x: Floats, y: Floats, reference: Reference = "uniform", estimator: Estimator = "entropy"
) -> float:
    """Information geometry (Daniušis et al., 2010): the cause has the higher entropy, and the
    function from it the lower mean log slope. Without noise the two estimate the same number."""
    check_choice("reference", reference, get_args(Reference))
    check_choice("estimator", estimator, get_args(Estimator))
    scale = unit_interval if reference == "uniform" else unit_variance
    x, y = scale(x), scale(y)
    if estimator == "entropy":
        return spacing_entropy(x) - spacing_entropy(y)
    return (mean_log_slope(y, x) - mean_log_slope(x, y)) / 2


def anm(x: Floats, y: Floats) -> float:
    """Additive noise (Hoyer et al., 2009): the log ratio of HSIC between input and residuals."""
    return residual_dependence(y, x) - residual_dependence(x, y)


def location_scale(x: Floats, y: Floats) -> float:
    """Location-scale noise (Immer et al., 2023): as `anm`, on residuals over their fitted scale."""
    return residual_dependence(y, x, scaled=True) - residual_dependence(x, y, scaled=True)


def cds(x: Floats, y: Floats) -> float:
    """Equation 4.7 (Fonollosa, 2016): given the cause, the effect's distribution varies less."""
    first, second = bin_numbers(x, 2), bin_numbers(y, 2)
    forward, backward = aligned_counts(first, second), aligned_counts(second, first)
    return conditional_spread(backward) - conditional_spread(forward)


def spacing_entropy(values: Floats) -> float:
    """Estimate entropy from the gaps between neighbours. Ties add nothing, as published."""
    gaps = np.diff(np.sort(values))
    return float(digamma(len(values)) - digamma(1) + np.log(gaps[gaps > TIE]).sum() / len(gaps))


def mean_log_slope(cause: Floats, effect: Floats) -> float:
    """Tied causes have no order, so they become one point with their mean effect and weight."""
    order = np.argsort(cause)
    cause = cause[order]
    edges = np.flatnonzero(np.concatenate([[True], cause[1:] - cause[:-1] > TIE, [True]]))
    starts, sizes = edges[:-1], edges[1:] - edges[:-1]
    means, levels = np.add.reduceat(effect[order], starts) / sizes, cause[starts]
    rises, runs = np.abs(means[1:] - means[:-1]), levels[1:] - levels[:-1]
    weights = (sizes[1:] + sizes[:-1]) * (rises > TIE)
    return float(weights @ np.log(np.maximum(rises, TIE) / runs) / max(weights.sum(), 1))


def _cube_error(cause: Floats, effect: Floats) -> float:
    cubes = cause**3 - np.mean(cause**3)
    return float(effect.var() - np.mean(cubes * effect) ** 2 / (cubes.var() or 1.0))


def residual_dependence(cause: Floats, effect: Floats, *, scaled: bool = False) -> float:
    """Return the log of HSIC between the cause and the residuals, or those over their scale."""
    standard, fit = _spline_fit(cause, effect)
    return log_hsic(stencil(standard), stencil(restandardised(fit[3 if scaled else 0])))


def residual_variance(cause: Floats, effect: Floats) -> float:
    """Return the mean squared error of a spline for the standardised effect."""
    return float(np.mean(_spline_fit(cause, effect)[1][0] ** 2))


def _spline_fit(cause: Floats, effect: Floats) -> tuple[Floats, Floats]:
    x, y = (lone_variable(np.asarray(v, dtype=float), Kind.NUMERIC) for v in (cause, effect))
    measures = np.empty(len(conditional.NAMES))
    return x.standard, conditional.fit_location_scale(x.standard, y.standard, x.uniform, measures)


# The columns of "all". Stored models depend on them, so a later score stays out.
_VARIANTS: dict[str, Callable[[Floats, Floats], float]] = {
    "anm": anm,
    **{
        f"igci_{reference}_{estimator}": partial(igci, reference=reference, estimator=estimator)
        for reference, estimator in product(get_args(Reference), get_args(Estimator))
    },
    "cds": cds,
    "reci": reci,
    "location_scale": location_scale,
}
_BY_NAME = _VARIANTS | {"slope": slope}


@dataclass(eq=False, repr=False)
class ClassicScores(AntisymmetricFeaturizer):
    """One column for a named `score`, or with "all" a column for each variant of `SCORES`.

    `reference` and `estimator` choose the variant of "igci". The scores are made for numbers, so
    a pair with categories is first put in canonical form.
    """

    score: Score = "all"
    reference: Reference = "uniform"
    estimator: Estimator = "entropy"

    def score_names(self) -> Sequence[str]:
        check_choice("score", self.score, get_args(Score))
        check_choice("reference", self.reference, get_args(Reference))
        check_choice("estimator", self.estimator, get_args(Estimator))
        if self.score == "all":
            return list(_VARIANTS)
        return [f"igci_{self.reference}_{self.estimator}" if self.score == "igci" else self.score]

    def scores(self, pair: Pair) -> Sequence[float]:
        x, y = pair
        if Kind.CATEGORICAL in pair.kinds:
            form = canonical(pair, pair.rows)
            x, y = form.x.standard, form.y.standard
        return [_BY_NAME[name](x, y) for name in self.score_names()]
