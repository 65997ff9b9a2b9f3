"""The random forest of the RCC paper."""

from typing import Any, Self

import numpy as np

from rcc.arrays import Floats, Matrix
from rcc.compiled import thread_count
from rcc.embedded import Embedded
from rcc.learners.base import Classifier, both_orientations
from rcc.learners.trees import Tree, Trees
from rcc.relations import RELATIONS


class Forest(Classifier):
    """scikit-learn's random forest, with its settings, trained on both orientations."""

    def __init__(
        self,
        n_estimators: int = 100,
        min_samples_leaf: int = 2,
        max_features: int | float | str = "sqrt",
        max_depth: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_depth = max_depth
        self.random_state = random_state

    def fit(self, training: Embedded) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        features, labels, weights = both_orientations(training)
        settings = self.get_params() | {
            "random_state": int(np.random.default_rng(self.random_state).integers(2**31))
        }
        forest = RandomForestClassifier(**settings, n_jobs=thread_count())
        forest.fit(np.asfortranarray(features), labels, sample_weight=weights)
        self.columns_ = [RELATIONS.index(label) for label in forest.classes_]
        self.trees_ = Trees().gather(as_tree(grown.tree_) for grown in forest.estimators_)
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        votes = np.zeros((len(features), len(RELATIONS)))
        votes[:, self.columns_] = self.trees_.total(features)
        return votes / votes.sum(axis=1, keepdims=True)


def as_tree(grown: Any) -> Tree:
    """Convert scikit-learn's node arrays."""
    is_split = grown.children_left >= 0
    numbers = np.where(is_split, np.cumsum(is_split) - 1, ~(np.cumsum(~is_split) - 1))
    children = np.column_stack([grown.children_left, grown.children_right])[is_split]
    return Tree(
        grown.feature[is_split],
        grown.threshold[is_split],
        numbers[children],
        grown.value[~is_split, 0],
    )
