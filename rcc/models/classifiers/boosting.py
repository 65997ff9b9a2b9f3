"""Gradient-boosted trees, grown by LightGBM and kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Interval, MultipleOf

from rcc.data.corpus import Embedded
from rcc.data.relations import MIRRORED_COLUMNS
from rcc.models.classifiers.base import Classifier, binary_targets, settled_logit, to_probabilities
from rcc.models.classifiers.trees import Tree, Trees
from rcc.support.arrays import Flags, Floats, Matrix
from rcc.support.boosters import train_booster
from rcc.support.estimators import LARGEST_SIZE, CountOrZero, NonNegative, Positive, Share, Size

# Dependence is the easiest question, and direction the one that repays the most trees.
_SHARES_OF_TREES = (0.15, 0.4, 1.0)
# Bits of LightGBM's decision_type.
_NAN_LEFT, _SAW_NAN = 2, 8
# LightGBM's smallest leaf by default: a rarer class could fill none.
_FEWEST_OF_A_CLASS = 20


@dataclass(eq=False, repr=False)
class Boosting(Classifier):
    """LightGBM, with its settings. `n_estimators` trees decide direction; fewer serve the rest."""

    n_estimators: Size | Annotated[float, Interval(ge=1, le=LARGEST_SIZE), MultipleOf(1)] = 300
    learning_rate: Positive = 0.06
    num_leaves: Annotated[int, Interval(ge=2, le=131_072)] = 31
    min_child_samples: CountOrZero = 20
    colsample_bytree: Share = 0.15
    reg_lambda: NonNegative = 10.0
    random_state: Annotated[int, Interval(ge=-(2**63), lt=2**64)] | None = 0

    def fit(self, training: Embedded) -> Self:
        self.heads_: list[Trees | float] = []
        for question, (asked, truth) in enumerate(binary_targets(training.labels)):
            is_direction = question == 2
            if not is_direction and (settled := settled_logit(truth[asked])) is not None:
                self.heads_.append(settled)
                continue
            truths = np.concatenate([truth[asked], truth[asked] ^ is_direction])
            share = _SHARES_OF_TREES[question]
            self.heads_.append(self._grow(training, asked, truths, share))
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        logits = [
            head.total(features)[:, 0] if isinstance(head, Trees) else np.full(len(features), head)
            for head in self.heads_
        ]
        return to_probabilities(np.column_stack(logits))

    def predict_symmetric(self, forward: Matrix, mirrored: Matrix) -> Floats:
        both = self.predict_proba(np.concatenate([forward, mirrored]))
        return (both[: len(forward)] + both[len(forward) :, MIRRORED_COLUMNS]) / 2

    def _grow(self, training: Embedded, asked: Flags, truths: Flags, share: float) -> Trees:
        settings: dict[str, Any] = self.get_params() | {
            "objective": "binary",
            "learning_rate": min(self.learning_rate / np.sqrt(share), 0.5),
            # A handful of pairs must still be able to split.
            "min_child_samples": min(self.min_child_samples, 1 + len(truths) // 10),
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
        }
        trees = max(round(settings.pop("n_estimators") * share), 1)
        features = [training.forward[asked], training.mirrored[asked]]
        weights = np.tile(training.weights[asked] / training.weights[asked].mean(), 2)
        return as_trees(train_booster(settings, trees, features, truths, weight=weights))


def as_trees(booster: Any) -> Trees:
    """Convert LightGBM's text form, in which a child `~i` is leaf i here too."""
    blocks = booster.model_to_string().partition("\nend of trees")[0].split("\nTree=")[1:]
    trees = []
    for block in blocks:
        fields = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        features, thresholds, left, right, leaves = (
            np.array(fields[name].split(), dtype=float)
            for name in ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
        )
        children = np.column_stack([left, right]).astype(int)
        decisions = np.array(fields["decision_type"].split(), dtype=int)
        # A feature with no NaN in training has it read as zero.
        missing_right = np.where(decisions & _SAW_NAN, ~decisions & _NAN_LEFT, thresholds < 0) != 0
        trees.append(
            Tree(features.astype(int), thresholds, children, leaves[:, None], missing_right)
        )
    return Trees().gather(trees)


def grow(
    features: Sequence[Matrix],
    truths: Flags,
    weights: Floats,
    *,
    trees: int,
    learning_rate: float,
    seed: int,
    row_share: float = 0.5,
    columns: Sequence[int] | None = None,
) -> Trees | None:
    """Return log-odds of `truths`, or None if one class is nearly absent.

    The trees suit a few thousand noisy examples: they are small, and each sees a share of the rows.
    The matrices in `features` follow one another. The trees read only `columns` of them.
    """
    if min(truths.sum(), (~truths).sum()) < _FEWEST_OF_A_CLASS:
        return None
    settings = {
        "objective": "binary",
        "learning_rate": learning_rate,
        "num_leaves": 8,
        "colsample_bytree": 0.15,
        "bagging_fraction": row_share,
        "bagging_freq": 1,
        "reg_lambda": 10,
        "max_bin": 31,
        "bin_construct_sample_cnt": 2000,
        "seed": seed,
    }
    read = np.arange(features[0].shape[1]) if columns is None else np.asarray(columns)
    matrix = np.concatenate([part[:, read] for part in features])
    weights = weights / weights.mean()
    booster = train_booster(settings, trees, matrix, truths, weight=weights)
    grown = as_trees(booster)
    grown.features_ = read[grown.features_].astype(np.int32)
    return grown


def total(trees: Trees | None, features: Matrix) -> Floats:
    return np.zeros(len(features)) if trees is None else trees.total(features)[:, 0]
