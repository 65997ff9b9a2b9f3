"""ProtoML (Almeida, 2018): generate many feature patterns, and keep those that prove useful.

A pattern is a view of the pair, a conversion of the effect, a measure and an aggregation.
"ranks.residual.deciles.skew.range" Gaussianises both variables, regresses the effect on the cause,
takes the residuals' skew in each decile of the cause, and returns the range of the ten.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from annotated_types import Interval
from sklearn.utils.validation import check_is_fitted

from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair
from rcc.data.relations import Relation, label_signs
from rcc.errors import InputError
from rcc.models.features.base import PerPairFeaturizer, check_describable, rounded
from rcc.models.features.canonical import Variable, canonical, restandardised, winsorised
from rcc.models.features.measures import conditional, contingency, marginal, residuals
from rcc.models.features.measures.gram import log_hsic, stencil
from rcc.support.arrays import Flags, Floats, Ints, Matrix
from rcc.support.boosters import train_booster
from rcc.support.compiled import kernel
from rcc.support.estimators import RowLimit, SeedOrGenerator, check_settings

_VIEWS = ("values", "ranks")
_CONVERSIONS = ("effect", "linear_residual", "residual", "scaled_residual")
_GROUPINGS = {"quartiles": 4, "deciles": 10, "intervals": 12}
_MEASURES = ("mean", "log_deviation", "skew", "kurtosis", "peakedness")
_AGGREGATIONS = ("mean", "deviation", "lowest", "highest", "range", "roughness")
_FIT_MEASURES = conditional.NAMES[:10]


class _Side:
    """One variable's conversions, each made when first asked for."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.uniform = variable.uniform

    @cached_property
    def ranks(self) -> Floats:
        return restandardised(self.variable.gaussian)

    @cached_property
    def values(self) -> Floats:
        return winsorised(self.variable, self.ranks)

    @cached_property
    def basis(self) -> tuple[Floats, int]:
        return residuals.orthonormal_basis(self.uniform)


class _Direction:
    """A supposed cause and its effect. Patterns share the conversions that they have in common."""

    def __init__(self, cause: _Side, effect: _Side, table: Floats) -> None:
        self.cause, self.effect, self.table = cause, effect, table
        self._fits: dict[str, tuple[Floats, Floats]] = {}
        self._converted: dict[tuple[str, str], Floats] = {}

    def fit(self, view: str) -> tuple[Floats, Floats]:
        if view not in self._fits:
            x, y = getattr(self.cause, view), getattr(self.effect, view)
            out = np.empty(len(_FIT_MEASURES))
            self._fits[view] = conditional.fit_location_scale(x, y, self.cause.uniform, out), out
        return self._fits[view]

    def converted(self, view: str, conversion: str) -> Floats:
        if (view, conversion) not in self._converted:
            x, y = getattr(self.cause, view), getattr(self.effect, view)
            if conversion == "linear_residual":
                y = y - x * (x @ y / len(x))
            elif conversion != "effect":
                y = self.fit(view)[0][0 if conversion == "residual" else 3]
            self._converted[view, conversion] = restandardised(y)
        return self._converted[view, conversion]


def _marginal(direction: _Direction, wanted: Ints) -> Floats:
    cause, out = direction.cause, np.zeros(len(marginal.NAMES))
    ranks = cause.variable.ranks
    marginal.describe_marginal(cause.values, cause.ranks, ranks, np.argsort(ranks), out)
    return out[wanted]


def _table(direction: _Direction, wanted: Ints) -> Floats:
    out = np.zeros(len(contingency.NAMES))
    rows = float(len(direction.cause.uniform))
    contingency.describe_table(np.ascontiguousarray(direction.table), rows, out)
    return out[wanted]


def _fit(view: str, direction: _Direction, wanted: Ints) -> Floats:
    return direction.fit(view)[1][wanted]


def _whole(view: str, conversion: str, direction: _Direction, wanted: Ints) -> Floats:
    cause, out = direction.cause, np.empty(residuals.WIDTH)
    converted = direction.converted(view, conversion)
    residuals.describe_residuals(converted, cause.uniform, *cause.basis, out)
    return out[wanted]


def _hsic(view: str, conversion: str, direction: _Direction, wanted: Ints) -> Floats:
    cause = stencil(getattr(direction.cause, view))
    return np.array([log_hsic(cause, stencil(direction.converted(view, conversion)))])


def _grouped(view: str, conversion: str, by: str, direction: _Direction, wanted: Ints) -> Floats:
    cause = direction.cause
    places = (getattr(cause, view) + 3) / 6 if by == "intervals" else cause.uniform
    converted = direction.converted(view, conversion)
    return _aggregate(_measure_groups(places, converted, _GROUPINGS[by]), wanted)


@kernel
def _measure_groups(places: Floats, values: Floats, groups: int) -> Floats:
    """Return each group's _MEASURES and then its size, for `places` in about [0, 1]."""
    codes, sums = np.empty(len(values), np.int64), np.zeros((groups, 6))
    for row in range(len(values)):
        # The nudge keeps rounding error from choosing the group of a value on an edge.
        codes[row] = int(min(max(places[row] * groups + 1e-7, 0.0), groups - 1.0))
        sums[codes[row], 0] += values[row]
        sums[codes[row], 5] += 1
    for group in range(groups):
        sums[group, 0] /= max(sums[group, 5], 1.0)
    for row in range(len(values)):
        group = codes[row]
        gap = values[row] - sums[group, 0]
        sums[group, 1] += gap * gap
        sums[group, 2] += gap * gap * gap
        sums[group, 3] += gap * gap * gap * gap
        sums[group, 4] += abs(gap)
    for group in range(groups):
        size = max(sums[group, 5], 1.0)
        deviation = np.sqrt(sums[group, 1] / size + 1e-4)
        sums[group, 1] = np.log(deviation)
        sums[group, 2] /= size * deviation**3
        sums[group, 3] = np.log(1 + sums[group, 3] / (size * deviation**4))
        sums[group, 4] /= size * deviation
    return sums


@kernel
def _aggregate(groups: Floats, wanted: Ints) -> Floats:
    """Each of `wanted` numbers a measure and an aggregation. Groups weigh as their sizes."""
    out = np.zeros(len(wanted))
    for k in range(len(wanted)):
        measure, aggregation = wanted[k] // len(_AGGREGATIONS), wanted[k] % len(_AGGREGATIONS)
        mass = total = squares = steps = last = 0.0
        low, high = np.inf, -np.inf
        for group in range(len(groups)):
            value, size = groups[group, measure], groups[group, 5]
            if size >= 5:
                steps += abs(value - last) if mass else 0.0
                mass, total, squares = mass + size, total + size * value, squares + size * value**2
                low, high, last = min(low, value), max(high, value), value
        if mass:
            mean = total / mass
            deviation = np.sqrt(max(squares / mass - mean**2, 0.0))
            out[k] = (mean, deviation, low, high, high - low, steps)[aggregation]
    return out


class _Pass(NamedTuple):
    """One pass over the rows, and the patterns that it can yield."""

    run: Callable[[_Direction, Ints], Floats]
    yields: Sequence[str]


def _passes() -> dict[str, _Pass]:
    passes = {"cause": _Pass(_marginal, marginal.NAMES), "table": _Pass(_table, contingency.NAMES)}
    aggregates = [".".join(two) for two in product(_MEASURES, _AGGREGATIONS)]
    for view in _VIEWS:
        passes[f"{view}.fit"] = _Pass(partial(_fit, view), _FIT_MEASURES)
        for conversion in _CONVERSIONS:
            stem = f"{view}.{conversion}"
            passes[f"{stem}.whole"] = _Pass(partial(_whole, view, conversion), residuals.NAMES)
            passes[f"{stem}.kernel"] = _Pass(partial(_hsic, view, conversion), ["hsic"])
            for by in _GROUPINGS:
                passes[f"{stem}.{by}"] = _Pass(partial(_grouped, view, conversion, by), aggregates)
    return passes


PASSES = _passes()
_SOURCES = {
    f"{stem}.{name}": (stem, number)
    for stem, one in PASSES.items()
    for number, name in enumerate(one.yields)
}
PATTERNS = tuple(_SOURCES)


def evaluate(pair: Pair, patterns: tuple[str, ...], max_rows: int) -> Floats:
    """Return shape (2 directions, patterns), making only the conversions and passes they need."""
    form = canonical(pair, max_rows)
    x, y = _Side(form.x), _Side(form.y)
    values, plan = np.empty((2, len(patterns))), _plan(patterns)
    directions = _Direction(x, y, form.table), _Direction(y, x, form.table.T)
    for out, direction in zip(values, directions, strict=True):
        for stem, columns, wanted in plan:
            out[columns] = PASSES[stem].run(direction, wanted)
    return values


@lru_cache(maxsize=16)
def _plan(patterns: tuple[str, ...]) -> list[tuple[str, Ints, Ints]]:
    """Return each pass that is needed, the columns that it fills, and which of its yields do."""
    columns, wanted = defaultdict(list), defaultdict(list)
    for column, pattern in enumerate(patterns):
        if pattern not in _SOURCES:
            raise InputError(f"{pattern!r} is no feature pattern. Train the model again.")
        stem, number = _SOURCES[pattern]
        columns[stem].append(column)
        wanted[stem].append(number)
    return [(stem, np.array(columns[stem]), np.array(wanted[stem])) for stem in columns]


class PatternFeatures(PerPairFeaturizer):
    """The `n_selected` patterns on which boosted trees gain most, the best first.

    `fit` tries every pattern on at most `fit_pairs` labelled pairs; `transform` computes only those
    selected. Longer pairs are cut to `max_rows` rows.
    """

    fit_pairs: ClassVar[int] = 3000

    def __init__(
        self,
        n_selected: Annotated[int, Interval(ge=1, le=len(PATTERNS))] = 60,
        max_rows: RowLimit = 3000,
        random_state: SeedOrGenerator = 0,
    ) -> None:
        self.n_selected = n_selected
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        if y is None or not len(y):
            raise InputError("Selecting patterns needs labelled pairs: call fit(pairs, labels).")
        rng = np.random.default_rng(self.random_state)
        corpus = Corpus.of(X, y)
        corpus = corpus[rng.permutation(len(corpus.pairs))[: self.fit_pairs]]
        sides = np.empty((2, len(corpus.pairs), len(PATTERNS)), np.float32)
        for position, pair in enumerate(corpus.pairs):
            check_describable(pair)
            sides[:, position] = rounded(evaluate(pair, PATTERNS, self.max_rows))

        # Direction shows in the difference of the two sides, and the other questions in their sum.
        signs, seed = label_signs(corpus.labels), int(rng.integers(2**31))
        towards_effect = (sides[0] - sides[1])[signs != 0] * signs[signs != 0, None]
        both_ways = np.concatenate([towards_effect, -towards_effect], dtype=np.float32)
        is_forward = np.arange(len(both_ways)) < len(towards_effect)
        merit = _shares_of_gain(both_ways, is_forward, 200, seed)
        for truths in (signs != 0, corpus.labels == Relation.INDEPENDENT):
            merit += 0.1 * _shares_of_gain(sides[0] + sides[1], truths, 30, seed)
        self.measures_ = [PATTERNS[i] for i in np.argsort(-merit, kind="stable")[: self.n_selected]]
        return self

    def measure_names(self) -> Sequence[str]:
        check_is_fitted(self)
        return self.measures_

    def describe(self, pair: Pair) -> Floats:
        return evaluate(pair, tuple(self.measures_), self.max_rows)


def _shares_of_gain(features: Matrix, truths: Flags, trees: int, seed: int) -> Floats:
    if truths.all() or not truths.any():
        return np.zeros(features.shape[1])
    settings = {
        "objective": "binary",
        "num_leaves": 8,
        "colsample_bytree": 0.2,
        "min_child_samples": min(20, 1 + len(truths) // 10),
        "max_bin": 31,
        "seed": seed,
    }
    gains = train_booster(settings, trees, features, truths).feature_importance("gain")
    return np.asarray(gains / (gains.sum() or 1.0))
