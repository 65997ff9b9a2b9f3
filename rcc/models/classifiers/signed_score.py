"""A classifier for one score whose sign is already the answer."""

from typing import Self

import numpy as np

from rcc.data.corpus import Embedded
from rcc.data.relations import label_signs
from rcc.errors import InputError
from rcc.models.classifiers.base import Classifier, direction_only
from rcc.support.arrays import Floats, Matrix


class SignedScore(Classifier):
    """Training only sets how sure a score of a given size is; it never changes the sign."""

    orients_only = True

    def fit(self, training: Embedded) -> Self:
        from scipy.optimize import minimize_scalar

        if training.forward.shape[1] != 1:
            raise InputError("A signed score needs a featurizer with exactly one column.")
        causal = training[label_signs(training.labels) != 0]
        sizes = np.abs(causal.forward[causal.forward != 0])
        self.unit_ = float(np.median(sizes)) if sizes.size else 1.0
        margins = self._compressed(causal.forward) * label_signs(causal.labels)
        best = minimize_scalar(
            lambda slope: causal.weights @ np.logaddexp(0, -slope * margins), bounds=(0.02, 3)
        )
        self.slope_ = round(float(best.x), 4)
        return self

    def untrained(self) -> Self:
        """Only squeeze the score into (-1, 1)."""
        self.unit_, self.slope_ = 1.0, 1.0
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        lean = np.tanh(self.slope_ * self._compressed(features) / 2)
        return direction_only(lean)

    def _compressed(self, features: Matrix) -> Floats:
        return np.arcsinh(features[:, 0].astype(np.float64) / self.unit_)
