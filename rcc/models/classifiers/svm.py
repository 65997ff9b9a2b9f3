"""A support vector machine on embeddings, the RCC paper's alternative to its forest."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from rcc.data.corpus import Embedded
from rcc.models.classifiers.base import Classifier, binary_targets, settled_logit, to_probabilities
from rcc.support.arrays import Floats, Matrix
from rcc.support.estimators import LARGEST_SIZE, Positive


@dataclass(eq=False, repr=False)
class SupportVectors(Classifier):
    """A hinge loss for each of the three questions. Its margins need calibrating.

    The kernel between embeddings is Gaussian, through `n_components` random features, with `scale`
    times the width at which a typical distance has exponent -1. With no components it is linear.
    """

    n_components: Annotated[int, Interval(ge=0, le=LARGEST_SIZE)] = 1500
    scale: Positive = 1.0
    alpha: Positive = 1e-4
    random_state: Annotated[int, Interval(ge=0, lt=2**32)] | np.random.RandomState | None = 0

    def fit(self, training: Embedded) -> Self:
        from sklearn.linear_model import SGDClassifier

        rng = np.random.default_rng(self.random_state)
        width = training.forward.shape[1]
        self.centre_, self.spread_ = (
            training.forward.mean(axis=0),
            training.forward.std(axis=0) + np.float32(1e-4),
        )
        self.directions_ = rng.standard_normal((width, self.n_components), np.float32) / np.float32(
            self.scale
        )
        self.phases_ = rng.uniform(0, 2 * np.pi, self.n_components).astype(np.float32)
        forward, mirrored = self._lift(training.forward), self._lift(training.mirrored)
        self.weights_, self.intercepts_ = np.zeros((forward.shape[1], 3)), np.zeros(3)
        for question, (asked, truth) in enumerate(binary_targets(training.labels)):
            is_direction = question == 2
            if not is_direction and (settled := settled_logit(truth[asked])) is not None:
                self.intercepts_[question] = settled
                continue
            machine = SGDClassifier(
                alpha=self.alpha,
                max_iter=15,
                tol=None,
                average=True,
                random_state=self.random_state,
            )
            machine.fit(
                np.concatenate([forward[asked], mirrored[asked]]),
                np.concatenate([truth[asked], truth[asked] ^ is_direction]),
                sample_weight=np.tile(training.weights[asked] / training.weights[asked].mean(), 2),
            )
            self.weights_[:, question], self.intercepts_[question] = (
                machine.coef_[0],
                machine.intercept_[0],
            )
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        return to_probabilities(self._lift(features) @ self.weights_ + self.intercepts_)

    def _lift(self, features: Matrix) -> Matrix:
        scaled: Matrix = (features - self.centre_) / (self.spread_ * len(self.centre_) ** 0.5)
        if not self.n_components:
            return scaled
        return np.cos(scaled @ self.directions_ + self.phases_) * (2 / self.n_components) ** 0.5
