"""What every classifier of features offers, and the calibration of its probabilities.

Most ask the four relations as three binary questions: dependent? if so, causal? if so, forward?
"""

from typing import Self

import numpy as np

from rcc.data.corpus import Embedded
from rcc.data.relations import MIRRORED_COLUMNS, Relation, mirror_labels
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats, Matrix, Texts
from rcc.support.estimators import Estimator

# Keeps log-odds finite, within about 14. Stored calibrations were fitted under it.
_SMALLEST = 1e-6
# Log-odds at which a probability is 1 in double precision.
_CERTAIN = 100.0
# The coefficients (a, b, c) that change nothing.
_IDENTITY = np.array([1.0, 0.0, 0.0])
# Log-odds above this on every pair mean that the classifier never weighs the question.
_SETTLED = 13


def binary_targets(labels: Texts) -> list[tuple[Flags, Flags]]:
    """For each question, return the pairs of which it is asked, and for which it is true."""
    dependent = labels != Relation.INDEPENDENT
    causal = dependent & (labels != Relation.CONFOUNDED)
    everywhere = np.ones(len(labels), bool)
    return [(everywhere, dependent), (dependent, causal), (causal, labels == Relation.FORWARD)]


def settled_logit(truth: Flags) -> float | None:
    """Return log-odds that leave no doubt if all the answers agree, and otherwise None."""
    return None if truth.any() and not truth.all() else _CERTAIN if truth.all() else -_CERTAIN


def settled_logits(labels: Texts) -> list[float | None]:
    """Return `settled_logit` of the first two questions. Mirroring keeps direction open."""
    return [settled_logit(truth[asked]) for asked, truth in binary_targets(labels)[:2]]


def with_settled(logits: Floats, settled: list[float | None]) -> Floats:
    for question, logit in enumerate(settled):
        if logit is not None:
            logits[:, question] = logit
    return logits


def check_weights(weights: Floats) -> None:
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("Sample weights must be finite, not negative and not all zero.")


def direction_only(lean: Floats) -> Floats:
    """Return the four relations' probabilities for P(forward) - P(backward), with no other."""
    return np.column_stack([1 + lean, 1 - lean, 0 * lean, 0 * lean]) / 2


def to_logits(probabilities: Floats) -> Floats:
    """Turn relations' probabilities, shape (pairs, 4), into log-odds, shape (pairs, 3)."""
    forward, backward, confounded, independent = probabilities.T
    causal = forward + backward
    sides = [[causal + confounded, causal, forward], [independent, confounded, backward]]
    yes, no = np.log(np.maximum(sides, _SMALLEST))
    return np.asarray((yes - no).T.copy())


def to_probabilities(logits: Floats) -> Floats:
    """Invert `to_logits`."""
    lean = np.tanh(logits / 2).T
    (dependent, causal, forward), (independent, confounded, backward) = (
        (1 + lean) / 2,
        (1 - lean) / 2,
    )
    either = dependent * causal
    return np.array(
        [either * forward, either * backward, dependent * confounded, independent]
    ).T.copy()


class Classifier(Estimator):
    """The base of classifiers from features to the probabilities of the four relations.

    A subclass writes `fit` and `predict_proba`. Fitted attributes end in `_` and are arrays, JSON
    values or other components, so that they can be saved without pickle.

    Attributes
    ----------
    orients_only : bool
        Set it in a subclass that tells forward from backward, and nothing else.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc import extend
    >>> class Nearer(extend.Classifier):
    ...     orients_only = True
    ...     def fit(self, training):
    ...         signs = (training.labels == "forward") * 1 - (training.labels == "backward")
    ...         self.slopes_ = signs @ (training.forward - training.mirrored) / len(training)
    ...         return self
    ...     def predict_proba(self, features):
    ...         p = 1 / (1 + np.exp(-features @ self.slopes_))
    ...         return np.column_stack([p, 1 - p, 0 * p, 0 * p])
    >>> features = np.float32([[1], [-1]])
    >>> data = extend.Embedded(features, -features, np.array(["forward", "backward"]), np.ones(2))
    >>> Nearer().fit(data).predict_proba(features[:1]).round(2)
    array([[0.88, 0.12, 0.  , 0.  ]])
    """

    # True for one that tells forward from backward, and nothing else.
    orients_only: bool = False

    def fit(self, training: Embedded) -> Self:
        """Learn from embedded examples, and return the classifier.

        Parameters
        ----------
        training : Embedded
            The features of both orientations, with labels and weights.
        """
        raise NotImplementedError

    def predict_proba(self, features: Matrix) -> Floats:
        """Return the probabilities of forward, backward, confounded and independent: (pairs, 4).

        A relation that was never seen gets zero.

        Parameters
        ----------
        features : ndarray of shape (pairs, features)
            The features of one orientation.
        """
        raise NotImplementedError

    def predict_symmetric(self, forward: Matrix, mirrored: Matrix) -> Floats:
        """Average each pair's answer with that of its mirror image."""
        return (self.predict_proba(forward) + self.predict_proba(mirrored)[:, MIRRORED_COLUMNS]) / 2


def both_orientations(data: Embedded) -> tuple[Matrix, Texts, Floats]:
    """Return the features, labels and weights of the pairs, followed by their mirror images'."""
    return (
        np.concatenate([data.forward, data.mirrored]),
        np.concatenate([data.labels, mirror_labels(data.labels)]),
        np.tile(data.weights, 2),
    )


class Calibration(Estimator):
    """Maps each question's log-odds z to a·z + b·2·tanh(z/2) + c, with a > 0 and b ≥ 0.

    The map is increasing, and the tanh term lets it temper the extremes alone. The direction has no
    c, so that mirror images keep mirrored answers.
    """

    def fit(self, probabilities: Floats, labels: Texts, weights: Floats) -> Self:
        logits = to_logits(probabilities).T
        self.coefficients_ = np.array(
            [
                _fit_question(z[asked], truth[asked], weights[asked], symmetric)
                for z, (asked, truth), symmetric in zip(
                    logits, binary_targets(labels), (False, False, True), strict=True
                )
            ]
        )
        return self

    def transform(self, probabilities: Floats) -> Floats:
        logits = (_terms(to_logits(probabilities)) * self.coefficients_).sum(axis=-1)
        return to_probabilities(logits)


def _terms(logits: Floats) -> Floats:
    return np.stack([logits, 2 * np.tanh(logits / 2), np.ones_like(logits)], axis=-1)


def _fit_question(logits: Floats, truth: Flags, weights: Floats, symmetric: bool) -> Floats:
    from scipy.optimize import minimize

    if not truth.size or (
        not symmetric and (truth.all() == truth.any() or logits.min() > _SETTLED)
    ):
        return _IDENTITY
    terms = _terms(logits) * np.where(truth, 1, -1)[:, None]
    weights = weights / weights.mean()

    def loss(coefficients: Floats) -> float:
        # The ridge towards the identity keeps a small or separable sample from running away.
        penalty = np.square(coefficients - _IDENTITY).sum()
        return float(weights @ np.logaddexp(0, -terms @ coefficients) + penalty)

    bounds = [(0.02, None), (0, None), (0, 0) if symmetric else (None, None)]
    return np.round(minimize(loss, _IDENTITY, bounds=bounds).x, 4)
