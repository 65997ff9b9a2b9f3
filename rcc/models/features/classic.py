"""Classic scores of direction, and their featurizer.

Each is positive when the first variable looks like the cause. Each is one cost taken both ways, so
swapping the variables negates it exactly. Stored models depend on this arithmetic and its
constants, so both are frozen.
"""

from collections.abc import Callable, Sequence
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
from rcc.models.features.slope import slope
from rcc.stats.scaling import TIE, unit_interval, unit_variance
from rcc.support.arrays import Floats, Matrix, Texts

Reference = Literal["uniform", "gaussian"]
Estimator = Literal["entropy", "slope"]
Score = Literal["all", "anm", "igci", "cds", "reci", "location_scale", "slope"]
SCORES: tuple[Score, ...] = ("anm", "igci", "cds", "reci", "location_scale")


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


class ClassicScores(AntisymmetricFeaturizer):
    """One column for a named `score`, or with "all" a column for each variant of `SCORES`.

    `reference` and `estimator` choose the variant of "igci". The scores are made for numbers, so
    a pair with categories is first put in canonical form.
    """

    def __init__(
        self,
        score: Score = "all",
        reference: Reference = "uniform",
        estimator: Estimator = "entropy",
    ) -> None:
        self.score = score
        self.reference = reference
        self.estimator = estimator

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
