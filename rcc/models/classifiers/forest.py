"""The random forest of the RCC paper, and its variants."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Interval

from rcc.data.corpus import Embedded
from rcc.data.relations import RELATIONS, Relation, label_signs
from rcc.models.classifiers.base import Classifier, both_orientations
from rcc.models.classifiers.trees import Tree, Trees
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.compiled import thread_count
from rcc.support.estimators import Count, SeedOrGenerator, Share, Size


@dataclass(eq=False, repr=False)
class Forest(Classifier):
    """scikit-learn's random forest or extra trees, with its settings, on both orientations."""

    n_estimators: Size = 100
    min_samples_leaf: Count | Annotated[float, Interval(gt=0, lt=1)] = 2
    max_features: Count | Share | Literal["sqrt", "log2"] | None = "sqrt"
    max_depth: Count | None = None
    random_state: SeedOrGenerator = 0
    extra_trees: bool = False

    def fit(self, training: Embedded) -> Self:
        self.columns_, self.trees_ = self._grow(*both_orientations(training))
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        return _vote(self.columns_, self.trees_, features)

    def _grow(self, features: Matrix, labels: Texts, weights: Floats) -> tuple[list[int], Trees]:
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

        settings = self.get_params()
        settings["random_state"] = int(np.random.default_rng(self.random_state).integers(2**31))
        kind = ExtraTreesClassifier if settings.pop("extra_trees") else RandomForestClassifier
        forest = kind(**settings, n_jobs=thread_count())
        forest.fit(np.asfortranarray(features), labels, sample_weight=weights)
        columns = [RELATIONS.index(label) for label in forest.classes_]
        return columns, Trees().gather(as_tree(grown.tree_) for grown in forest.estimators_)


class TwoForests(Forest):
    """The paper's form for ChaLearn: one forest for whether a pair is causal, one for which way.

    The score is then P(causal) · (2·P(forward | causal) - 1).
    """

    def fit(self, training: Embedded) -> Self:
        super().fit(training[label_signs(training.labels) != 0])
        features, labels, weights = both_orientations(training)
        undirected = np.where(labels == Relation.BACKWARD, Relation.FORWARD, labels)
        self.kind_columns_, self.kind_trees_ = self._grow(features, undirected, weights)
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        probabilities = _vote(self.kind_columns_, self.kind_trees_, features)
        probabilities[:, :2] = probabilities[:, :1] * super().predict_proba(features)[:, :2]
        return probabilities


def _vote(columns: list[int], trees: Trees, features: Matrix) -> Floats:
    votes = np.zeros((len(features), len(RELATIONS)))
    votes[:, columns] = trees.total(features)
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
        grown.missing_go_to_left[is_split] == 0,
    )
