"""What every classifier of features offers."""

from typing import Self

import numpy as np

from rcc.data.embedded import Embedded
from rcc.data.relations import MIRRORED_COLUMNS, Relation, mirror_labels
from rcc.support.arrays import Flags, Floats, Matrix, Texts
from rcc.support.estimators import Estimator

_SMALLEST = 1e-6
_CERTAIN = 100.0


def answers(labels: Texts) -> list[tuple[Flags, Flags]]:
    """For each question, return the pairs of which it is asked, and for which it is true."""
    dependent = labels != Relation.INDEPENDENT
    causal = dependent & (labels != Relation.CONFOUNDED)
    everywhere = np.ones(len(labels), bool)
    return [(everywhere, dependent), (dependent, causal), (causal, labels == Relation.FORWARD)]


def settled_logit(truth: Flags) -> float | None:
    """Return log-odds that leave no doubt if all the answers agree, and otherwise None."""
    return None if truth.any() and not truth.all() else _CERTAIN if truth.all() else -_CERTAIN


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
