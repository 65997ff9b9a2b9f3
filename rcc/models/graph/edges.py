"""Features of a possible edge: conditional independence, colliders, searches and the pair model.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair, Pairs
from rcc.models.features.base import rounded
from rcc.models.graph.base import Examples, TableFeaturizer
from rcc.models.graph.basis import SIZE, Basis, Variables
from rcc.models.graph.independence import (
    SEPARATED,
    STATISTICS,
    Separation,
    collider_evidence,
    dependence,
    flexible_test,
    without_others,
)
from rcc.models.graph.search import AdditiveScore
from rcc.models.learner import simulated_half
from rcc.models.store import BUNDLED, restore
from rcc.support.arrays import Flags, Floats, Ints, Matrix, Texts
from rcc.support.dags import Constraints, reachable
from rcc.support.estimators import Count, RowLimit, check_settings

# A measure has shape (pairs,) if it is symmetric, or (pairs, 2): for x → y and for y → x.
Measures = dict[str, Floats]

_MOST_GIVEN = 6
_FEWEST_ROWS = 10
# Nats a row that the guided search pays for going along with a sure pair model.
_GUIDANCE = 0.1
_PAIR_MEASURES = [
    f"{view}_{name}"
    for view in ("values", "ranks")
    for name in (
        *("log_error", "nonlinear_gain", "scale_spread"),
        *("additive_cost", "location_scale_cost", "conditional_entropy"),
    )
]


class Survey(NamedTuple):
    """Examples, and the pair model's features of each: shape (2 orientations, pairs, width)."""

    examples: Examples
    pair_features: Matrix


class _SmoothScore:
    """Takes the place of the pair trees in a probe."""

    def total(self, features: Matrix) -> Floats:
        weights = np.cos(np.arange(features.shape[1])) / 10
        return np.tanh(features.astype(float)) @ weights[:, None]


@dataclass(eq=False, repr=False)
class EdgeFeatures(TableFeaturizer):
    """Screens pairs by conditional dependence, and describes those that no few columns separate.

    A column keeps its `max_neighbours` strongest candidates. Tests see `max_rows` rows, and the
    pair model `pair_rows`. `fit` copies the direction trees of the bundled pair model, so a saved
    graph model does not change when that one does.
    """

    max_columns = 200

    max_neighbours: Count = 8
    max_rows: RowLimit = 5000
    pair_rows: RowLimit = 1500

    def fit(self, X: Any = None, y: Any = None) -> Self:
        check_settings(self)
        pair_model = simulated_half(restore(BUNDLED / "hybrid"))
        self.pair_features_ = pair_model.featurizer_
        self.pair_trees_ = pair_model.classifier_.heads_[-1]
        # The names are those of whatever is measured, on any table.
        values = np.random.default_rng(0).standard_normal((2, 30))
        table = Variables.of([Column("", column) for column in values], self.max_rows)
        self.names_ = [
            f"{prefix}{name}"
            for name, measure in self._measure(table, ~np.eye(2, dtype=bool))[1].items()
            for prefix in ([""] if measure.ndim == 1 else ["xy_", "yx_", "difference_"])
        ]
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(self.names_)

    def describe(self, columns: Sequence[Column], skeleton: Flags | None = None) -> Examples:
        return self.survey(columns, skeleton).examples

    def survey(
        self,
        columns: Sequence[Column],
        skeleton: Flags | None = None,
        known: Constraints | None = None,
    ) -> Survey:
        """Describe pairs as `describe` does, with tests and searches that keep to what is known."""
        check_is_fitted(self)
        table = Variables.of(columns, self.max_rows)
        if skeleton is not None:
            skeleton = skeleton[np.ix_(table.order, table.order)]
        if known is not None:
            known = known.reordered(table.order)
        # The matrices are small, so threads would only wait for each other.
        with threadpool_limits(1, "blas"):
            pairs, measures, sides = self._measure(table, skeleton, known)

        def arrange(first: int) -> Floats:
            return np.column_stack(
                [
                    m
                    if m.ndim == 1
                    else np.c_[m[:, first], m[:, 1 - first], m[:, first] - m[:, 1 - first]]
                    for m in measures.values()
                ]
            ).astype(float)

        return Survey(Examples(table.order[pairs], rounded(arrange(0)), rounded(arrange(1))), sides)

    def probe(self) -> tuple[Matrix, Matrix]:
        # Another CPU's last bits could turn a branch of the pair trees, and with it a search.
        smooth = copy(self)
        smooth.pair_trees_ = _SmoothScore()
        return TableFeaturizer.probe(smooth)

    def _measure(
        self, table: Variables, skeleton: Flags | None, known: Constraints | None = None
    ) -> tuple[Ints, Measures, Matrix]:
        basis = Basis(table)
        known = Constraints.none(len(table)) if known is None else known
        free, upstream = ~known.barred, known.upstream
        separation = Separation(basis, upstream)
        allowed = free if skeleton is None else free & skeleton
        found, further = self._further(table, basis, separation, allowed)
        candidates = (
            self._screen(basis, separation, known) | found if skeleton is None else skeleton
        )
        pairs = np.argwhere(np.triu(candidates))
        x, y = pairs.T

        samples = [self._pair(table, a, b, table.standard[b]) for a, b in pairs]
        plain, sides = self._ask_pair_model(samples)
        leaning = np.zeros(candidates.shape)
        leaning[x, y], leaning[y, x] = plain["log_odds"].T
        # Where only one direction is possible, the pair model may not argue against it.
        leaning = np.where(free == free.T, leaning, np.where(free, 1, -1) * np.abs(leaning))
        guided, searches = _searches(basis, candidates & free, leaning)
        matrices = searches | collider_evidence(basis, separation, candidates, leaning)
        matrices |= _standing(separation.weakest, candidates, leaning) | further
        measures = {f"pair_{name}": values for name, values in plain.items()}
        measures |= {name: np.c_[matrix[x, y], matrix[y, x]] for name, matrix in matrices.items()}
        measures |= {name: values[pairs] for name, values in _columns(table, basis).items()}
        measures |= _independence(basis, separation, candidates, guided, pairs, upstream)
        measures |= self._adjusted(table, basis, guided, separation.weakest, pairs, plain)
        measures["log_rows"] = np.log(basis.shared[x, y])
        measures["columns"] = np.full(len(pairs), float(len(table)))
        measures["candidates_a_column"] = np.full(len(pairs), len(pairs) / len(table))
        return pairs, measures, sides

    def _further(
        self, table: Variables, basis: Basis, separation: Separation, allowed: Flags
    ) -> tuple[Flags, Measures]:
        """Return further candidates, and matrices of evidence on each directed pair."""
        return np.zeros_like(allowed), {}

    def _screen(self, basis: Basis, separation: Separation, known: Constraints) -> Flags:
        weakest = separation.weakest
        inseparable = among_strongest(weakest, self.max_neighbours) & (weakest > SEPARATED)
        # The best of many contexts can cancel a true edge by chance; a search wins most back.
        related = separation.strengths[0] > SEPARATED / 2
        allowed = related & among_strongest(weakest, 2 * self.max_neighbours)
        found, _ = _rank_score(basis, allowed & ~known.barred).climb()
        # A link between two unlinked outcomes would look like a detour round their causes.
        possible = known.upstream | known.upstream.T
        return np.asarray((inseparable & possible) | found | found.T)

    def _pair(self, table: Variables, cause: int, effect: int, values: Floats) -> Pair:
        both = np.column_stack([table.standard[cause, : len(values)], values])
        kept = table.present[effect, : len(values)] & ~np.isnan(both[:, 0])
        return Pair(both[kept][: self.pair_rows], kinds=(table.kinds[cause], table.kinds[effect]))

    def _ask_pair_model(self, pairs: list[Pair]) -> tuple[Measures, Matrix]:
        """Return its answers and its features. A pair with too little in common gets zeros."""
        usable = np.array([p.rows >= _FEWEST_ROWS and not p.defect() for p in pairs], bool)
        sides = self.pair_features_.transform_both(Pairs(pairs)[usable])
        names = list(self.pair_features_.get_feature_names_out())
        chosen = [names.index(f"xy_{name}") for name in _PAIR_MEASURES]
        found = np.zeros((len(chosen) + 1, len(pairs), 2))
        forward, mirrored = (self.pair_trees_.total(side)[:, 0] for side in sides)
        found[0, usable] = np.outer((forward - mirrored) / 2, [1, -1])
        found[1:, usable] = np.array([side[:, chosen] for side in sides]).T
        features = np.zeros((2, len(pairs), len(names)), np.float32)
        features[:, usable] = sides
        return dict(zip(["log_odds", *_PAIR_MEASURES], found, strict=True)), features

    def _adjusted(
        self,
        table: Variables,
        basis: Basis,
        guided: Flags,
        weakest: Floats,
        pairs: Ints,
        plain: Measures,
    ) -> Measures:
        """Suppose each direction in turn, and take the effect's other parents out."""
        tests = np.zeros((len(pairs), 2, 2, len(STATISTICS)))
        adjusted, places = [], []
        for number, pair in enumerate(pairs):
            for side, (cause, effect) in enumerate((pair, pair[::-1])):
                others = np.flatnonzero(guided[:, effect])
                others = others[others != cause]
                others = others[np.argsort(-weakest[others, effect], kind="stable")][:_MOST_GIVEN]
                tests[number, side] = flexible_test(basis, cause, effect, others)
                if len(others) and table.kinds[effect] == Kind.NUMERIC:
                    rest = without_others(basis, cause, effect, others, self.pair_rows)
                    adjusted.append(self._pair(table, cause, effect, rest))
                    places.append((number, side))
        measures = {
            f"given_parents_{name}_{form}": tests[:, :, row, column]
            for row, form in enumerate(("information", "z"))
            for column, name in enumerate(STATISTICS)
        }
        measures["given_parents_weakest"] = tests[:, :, 1].max(axis=2).min(axis=1)
        numbers, sides = np.array(places, int).reshape(-1, 2).T
        for name, values in self._ask_pair_model(adjusted)[0].items():
            # With nothing to take out, the adjusted pair is the plain one.
            contrast = plain[name] - plain[name][:, ::-1]
            contrast[numbers, sides] = values[:, 0] - values[:, 1]
            measures[f"adjusted_{name}"] = contrast
        return measures


def among_strongest(strengths: Floats, count: int) -> Flags:
    bar = np.sort(strengths, axis=1)[:, -min(count, len(strengths))]
    among = strengths >= bar[:, None]
    return np.asarray(among | among.T)


def _rank_score(basis: Basis, allowed: Flags) -> AdditiveScore:
    return AdditiveScore(basis, np.eye(SIZE)[[0] * basis.width], allowed)


def _searches(basis: Basis, candidates: Flags, leaning: Floats) -> tuple[Flags, Measures]:
    """Return the graph that the pair model guides, and matrices from it and two plain searches."""
    on_ranks = _rank_score(basis, candidates)
    on_values = AdditiveScore(basis, basis.value_weights(), candidates)
    # Guidance only ever costs, so that it cannot pay for an edge that explains nothing.
    guidance = _GUIDANCE * np.minimum(np.tanh(leaning / 3), 0)
    found = {
        "ranks": on_ranks.climb(),
        "values": on_values.climb(),
        "guided": on_ranks.climb(guidance),
    }
    matrices: Measures = {}
    for name, (edges, gains) in found.items():
        reach, ones = reachable(edges), np.ones(basis.width)
        matrices |= {
            f"{name}_edge": edges.astype(float),
            f"{name}_worth": gains,
            f"{name}_detour": edges.astype(float) @ reach,
            f"{name}_other_parents": edges.sum(axis=0) - edges.astype(float),
            f"{name}_ancestors": np.outer(ones, reach.sum(axis=0) / basis.width),
        }
    return found["guided"][0], matrices


def _standing(weakest: Floats, candidates: Flags, leaning: Floats) -> Measures:
    """How an edge a → b compares with the other candidates at b."""
    strength = np.where(candidates, np.maximum(weakest, 0), 0)
    trust = np.clip((strength - SEPARATED) / 4, 0, 1)
    inward = trust * np.tanh(leaning / 2)
    return {
        "share_of_strongest": strength / (strength.max(axis=0) + 1e-9),
        "stronger_neighbours": (strength[None] > strength[:, None]).sum(axis=1).astype(float),
        "other_neighbours": trust.sum(axis=0) - trust,
        "others_lean_in": inward.sum(axis=0) - inward,
        "detours_lean": np.maximum(inward, 0) @ np.maximum(inward, 0),
        "strongest_detour": np.minimum(strength[:, :, None], strength).max(axis=1) / (strength + 1),
    }


def _columns(table: Variables, basis: Basis) -> Measures:
    counts = basis.shared.diagonal()
    ranks = basis.functions[:, 0]
    return {
        "categorical": np.array([kind == Kind.CATEGORICAL for kind in table.kinds], float),
        "log_levels": np.log([min(len(np.unique(u)), 50) for u in table.uniform]),
        "missing": 1 - basis.present.mean(axis=1),
        "skew": (basis.winsorised * basis.winsorised * basis.winsorised).sum(axis=1) / counts,
        "kurtosis": np.square(basis.winsorised * basis.winsorised).sum(axis=1) / counts,
        "normality": (basis.winsorised * ranks).sum(axis=1) / counts,
    }


def _independence(
    basis: Basis,
    separation: Separation,
    candidates: Flags,
    guided: Flags,
    pairs: Ints,
    upstream: Flags,
) -> Measures:
    x, y = pairs.T
    weakest = separation.weakest
    closeness = np.maximum(weakest[x], weakest[y])
    closeness[~(upstream.T[x] | upstream.T[y])] = -np.inf
    for end in (x, y):
        closeness[np.arange(len(pairs)), end] = -np.inf

    def closest(members: Flags) -> Ints:
        ranked = np.where(members, closeness, -np.inf)
        best = np.argsort(-ranked, axis=1, kind="stable")[:, : _MOST_GIVEN + 2]
        return np.where(np.isfinite(np.take_along_axis(ranked, best, axis=1)), best, -1)

    sets = {
        "nothing": np.empty((len(pairs), 0), int),
        "separator": separation.separators[x, y],
        "neighbours": closest(candidates[x] | candidates[y]),
        "both_parents": closest(guided.T[x] | guided.T[y]),
    }
    measures = {f"given_best_{k}": z[x, y] for k, z in enumerate(separation.strengths)}
    measures["weakest"] = weakest[x, y]
    measures["share_unexplained"] = weakest[x, y] / (np.abs(separation.strengths[0, x, y]) + 1)
    measures["separator_size"] = (sets["separator"] >= 0).sum(axis=1).astype(float)
    for name, given in sets.items():
        found = dependence(basis, pairs, given)
        for form, values in zip(found._fields, found, strict=True):
            measures[f"given_{name}_full_{form}"] = values[:, 0]
            measures[f"given_{name}_mean_{form}"] = values[:, 1:3]
            measures[f"given_{name}_monotone_{form}"] = values[:, 3]
        measures[f"given_{name}_monotone_share"] = found.information[:, 3] / (
            found.information[:, 0] + 1e-4
        )
    return measures
