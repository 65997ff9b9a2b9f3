"""A stack of several learners: their features side by side, and a blend of their answers."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Ge
from sklearn.base import clone

from rcc import catalog
from rcc.data.corpus import Embedded
from rcc.data.pairs import as_pairs
from rcc.errors import InputError
from rcc.models.classifiers.base import Classifier, binary_targets, to_logits, to_probabilities
from rcc.models.features.base import BothWaysFeaturizer
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.estimators import SeedOrGenerator, check_settings

SEPARATOR = "/"


@dataclass(eq=False, repr=False)
class MemberFeatures(BothWaysFeaturizer):
    """`members` joins learners' names with `+`. A column is named `member/feature`."""

    fit_pairs = 2000

    members: str = "hybrid+jarfo+anm+igci"
    random_state: SeedOrGenerator = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        names = [name.strip() for name in self.members.split("+")]
        if any(catalog.recipe(name).featurizer == "members" for name in names):
            raise InputError(
                f"The members {self.members!r} include a stack. List its members instead."
            )
        pairs = as_pairs(X)
        self.featurizers_ = {
            name: catalog.make_featurizer(name, random_state=self.random_state).fit(pairs, y)
            for name in names
        }
        return self

    def pair_columns(self) -> int | None:
        return next(filter(None, (f.pair_columns() for f in self.featurizers_.values())), None)

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        forward, mirrored = zip(
            *(f.transform_both(pairs) for f in self.featurizers_.values()), strict=True
        )
        return np.hstack(forward), np.hstack(mirrored)

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(
            [
                f"{member}{SEPARATOR}{name}"
                for member, featurizer in self.featurizers_.items()
                for name in featurizer.get_feature_names_out()
            ]
        )


@dataclass(eq=False, repr=False)
class Stack(Classifier):
    """For each question, a weighted sum of the members' log-odds, with no weight below zero.

    The weights are fitted on out-of-fold predictions. With no `folds` they are equal: a blend.
    """

    folds: Literal[0] | Annotated[int, Ge(2)] = 3
    random_state: SeedOrGenerator = 0

    def fit(self, training: Embedded) -> Self:
        check_settings(self)
        if self.folds > len(training):
            raise InputError("folds is 0 for a plain blend, or from 2 to the number of pairs.")
        owners = [name.partition(SEPARATOR)[0] for name in training.names]
        self.columns_ = [
            [owners.index(m), owners.index(m) + owners.count(m)] for m in dict.fromkeys(owners)
        ]
        blank = [
            catalog.make_classifier(m, random_state=self.random_state)
            for m in dict.fromkeys(owners)
        ]
        parts = [
            replace(
                training,
                forward=training.forward[:, a:b],
                mirrored=training.mirrored[:, a:b],
                names=training.names[a:b],
            )
            for a, b in self.columns_
        ]
        self.members_ = [clone(member).fit(part) for member, part in zip(blank, parts, strict=True)]
        # A member that only orients has no say in the first two questions.
        speaks = np.array([[not member.orients_only] * 2 + [True] for member in blank], dtype=float)
        speaks[:, ~speaks.any(axis=0)] = 1
        self.weights_ = speaks / speaks.sum(axis=0)
        if self.folds:
            logits = np.stack(
                [self._out_of_fold(*both) for both in zip(blank, parts, strict=True)], axis=1
            )
            self._fit_weights(logits * speaks, training)
        return self

    @property
    def orients_only(self) -> bool:  # type: ignore[override]
        return all(member.orients_only for member in self.members_)

    def predict_proba(self, features: Matrix) -> Floats:
        return self._combine(
            [
                m.predict_proba(features[:, a:b])
                for m, (a, b) in zip(self.members_, self.columns_, strict=True)
            ]
        )

    def predict_symmetric(self, forward: Matrix, mirrored: Matrix) -> Floats:
        return self._combine(
            [
                m.predict_symmetric(forward[:, a:b], mirrored[:, a:b])
                for m, (a, b) in zip(self.members_, self.columns_, strict=True)
            ]
        )

    def _combine(self, probabilities: list[Floats]) -> Floats:
        logits = np.stack([to_logits(member) for member in probabilities], axis=1)
        return to_probabilities((logits * self.weights_).sum(axis=1))

    def _out_of_fold(self, member: Classifier, data: Embedded) -> Floats:
        # Dealing pairs out by label leaves each fold's training set with every relation it can.
        folds = np.argsort(np.argsort(data.labels, kind="stable")) % self.folds
        logits = np.empty((len(data), 3))
        for fold in range(self.folds):
            held = data[folds == fold]
            fitted = clone(member).fit(data[folds != fold])
            logits[folds == fold] = to_logits(fitted.predict_symmetric(held.forward, held.mirrored))
        return logits

    def _fit_weights(self, logits: Floats, training: Embedded) -> None:
        from scipy.optimize import minimize

        for question, (asked, truth) in enumerate(binary_targets(training.labels)):
            margins = logits[asked, :, question] * np.where(truth[asked], 1, -1)[:, None]
            even = self.weights_[:, question].copy()

            def loss(w: Floats, margins: Floats, counts: Floats, even: Floats) -> float:
                return float(counts @ np.logaddexp(0, -margins @ w) + np.square(w - even).sum())

            counts = training.weights[asked] / training.weights.mean()
            best = minimize(loss, even, (margins, counts, even), bounds=[(0, None)] * len(even))
            self.weights_[:, question] = np.round(best.x, 4)
