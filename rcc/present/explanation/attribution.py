"""What moved a model's answer: groups of features, regions of the plot, and halves of the rows."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator

from rcc.data.columns import Kind
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, Relation
from rcc.inference.pairs.verdict import Verdict
from rcc.models.classifiers.stack import SEPARATOR
from rcc.models.features.measures import marginal
from rcc.models.learner import Learner
from rcc.support.arrays import Floats, Ints, Texts

# Keeps the log-odds finite.
_SMALLEST = 1e-12
# Each, with its mirror image, starts one random order of the groups.
BACKGROUND_PAIRS = 48
_SIDE = re.compile(r"^(xy|yx|difference)_")
_SHAPE = "|".join([*marginal.NAMES, "bins", "smooth_entropy", r"\w+_divergence"])
# The first match names a feature's group. Each group holds its own mirror image.
_GROUPS = {
    "rows and column types": r"^(log_rows|points|(kind_|x_|y_)?categorical)$",
    "kernel embeddings": r"^embedding_",
    "the joint distribution": r"^joint_\d",
    "scatter plots": r"^(raw|density)_\d",
    "residual plots": r"^[xy]_(plain|scaled)_\d",
    "the points' values": r"^point_.*_(value|rank)$",
    "each column's own shape": rf"^(marginal_|cause\.|[xy]_\d|({_SHAPE})$)",
    "table of counts": r"^table[_.]|^(\w+_)?information$|^(aligned|explained|conditional)_",
    "classic scores": r"^(cds|igci)",
    "dependence and moments": r"^(hsic|correlation|moment)",
    "the effect along the cause": r"\.effect\.",
    "simplicity of the whole model": r"_cost$|_conditional_entropy$",
    "residuals: shape and independence": r"residual|_scaled_|^(cubic|refined|rescaled)_",
    "how the spread varies": r"scale_|_scale$|_spread$",
    "the fitted curve": r"^(values|ranks|stabilised|profile)[_.]|fit_error",
}
# The cost grows with the groups, and a reader takes in only a few.
_MOST_GROUPS = 10
_OTHER = "other"
# Two or three halves lie beyond each end of a 95% range.
_HALVES = 100
# About eight for each of the 36 cells whose effects are regressed.
_THINNINGS = 300
# The share of its rows that a thinned cell keeps.
_THINNED_SHARE = 0.4
# Bounds the cost of answering every thinning.
_MOST_THINNED_ROWS = 2000
# Along each axis.
_BANDS = 6


@dataclass(frozen=True)
class Question:
    """Forward against backward; or, for the other two relations, that one against the rest."""

    relation: Relation

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        leaning = verdict.leaning or Relation.FORWARD
        return cls(Relation.FORWARD if leaning == Relation.BACKWARD else leaning)

    @property
    def is_direction(self) -> bool:
        return self.relation == Relation.FORWARD

    def log_odds(self, probabilities: Floats) -> Floats:
        yes = probabilities[:, RELATIONS.index(self.relation)]
        no = probabilities[:, 1] if self.is_direction else 1 - yes
        return np.log(np.maximum(yes, _SMALLEST) / np.maximum(no, _SMALLEST))


def group_names(features: Texts) -> Texts:
    """A stack's groups are its members; unknown features go by their first word."""

    def group(feature: str) -> str:
        if SEPARATOR in feature:
            return feature.partition(SEPARATOR)[0]
        measure = _SIDE.sub("", feature)
        # A lone classic score is its own group, whatever its name resembles.
        known = _GROUPS.items() if len(features) > _MOST_GROUPS else ()
        matches = (name for name, pattern in known if re.search(pattern, measure))
        return next(matches, measure.partition("_")[0] if known else measure)

    groups = np.array([group(str(feature)) for feature in features])
    names, sizes = np.unique(groups, return_counts=True)
    largest = names[np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]]
    return np.where(np.isin(groups, largest), groups, _OTHER)


def contributions(
    model: Learner, pair: Pair, background: Pairs, question: Question, rng: np.random.Generator
) -> dict[str, float]:
    """Return Shapley values, which add up to the pair's log-odds less the background's mean.

    Starting from a background pair's features, groups are replaced by the pair's own, one at a
    time. The background holds mirror images too, so for direction its mean is zero.
    """
    names, groups = np.unique(
        group_names(model.featurizer_.get_feature_names_out()), return_inverse=True
    )
    own = np.stack(model.featurizer_.transform_both(Pairs([pair])))
    others = np.stack(model.featurizer_.transform_both(background))
    steps = np.arange(len(names) + 1)[:, None]
    effects: list[Floats] = []
    for start in others.transpose(1, 0, 2)[:, :, None]:
        turns = rng.permutation(len(names))
        replaced = turns[groups] < steps
        for sides in (start, start[::-1]):
            answers = model.answer_embedded(*np.where(replaced, own, sides))
            effects.append(np.diff(question.log_odds(answers))[turns])
    means = np.mean(effects, axis=0)
    return {str(names[i]): float(means[i]) for i in np.argsort(-np.abs(means))}


def _at_most(pair: Pair, rows: int, rng: Generator) -> Pair:
    if pair.rows <= rows:
        return pair
    return replace(pair, values=pair.values[rng.choice(pair.rows, rows, replace=False)])


def halves(model: Learner, pair: Pair, rng: Generator) -> Floats:
    """Return the probabilities for random halves, which scatter about as a bootstrap's would.

    A bootstrap's repeated rows would look like rounding, which models take as evidence.
    """
    samples = (_at_most(pair, (pair.rows + 1) // 2, rng) for _ in range(_HALVES))
    return model.assess(Pairs(s for s in samples if s.defect() is None)).probabilities


@dataclass(frozen=True)
class Regions:
    """The log-odds that each cell's rows add, of shape (x bands, y bands); NaN if it is empty."""

    edges: tuple[Floats, Floats]
    effects: Floats


def regions(model: Learner, pair: Pair, question: Question, rng: Generator) -> Regions:
    """Thin random cells, and regress the answer on which were left whole.

    Cells are never emptied, since a model would answer to the hole.
    """
    edges = _edges(pair[0], pair.kinds[0]), _edges(pair[1], pair.kinds[1])
    pair = _at_most(pair, _MOST_THINNED_ROWS, rng)
    shape = len(edges[0]) - 1, len(edges[1]) - 1
    cells = _bands(pair[0], edges[0]) * shape[1] + _bands(pair[1], edges[1])
    occupied, cells = np.unique(cells, return_inverse=True)
    whole = rng.random((_THINNINGS, len(occupied))) < 0.7
    kept = whole[:, cells] | (rng.random((_THINNINGS, pair.rows)) < _THINNED_SHARE)
    samples = Pairs(replace(pair, values=pair.values[rows]) for rows in kept)
    usable = np.array([sample.defect() is None for sample in samples])
    answers = question.log_odds(model.assess(samples[usable]).probabilities)
    design = np.column_stack([whole[usable], np.ones(usable.sum())])
    effects = np.full(shape, np.nan)
    effects.flat[occupied] = np.linalg.lstsq(design, answers)[0][:-1]
    return Regions(edges, effects)


def _edges(values: Floats, kind: Kind) -> Floats:
    levels = np.unique(values)
    if kind == Kind.CATEGORICAL or len(levels) <= _BANDS:
        runs = np.array_split(levels, min(len(levels), _BANDS))
        inner = np.array([a[-1] / 2 + b[0] / 2 for a, b in pairwise(runs)])
    else:
        # Half by value and half by rank, so that neither tails nor crowds lack cells.
        shares = np.linspace(0.02, 0.98, _BANDS + 1)
        by_rank = np.quantile(values, shares)
        inner = (by_rank / 2 + np.linspace(by_rank[0], by_rank[-1], _BANDS + 1) / 2)[1:-1]
    return np.concatenate([levels[:1], inner, levels[-1:]])


def _bands(values: Floats, edges: Floats) -> Ints:
    return np.searchsorted(edges[1:-1], values)
