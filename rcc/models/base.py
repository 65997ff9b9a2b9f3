"""What the models of all tasks share, and their notice of inputs unlike the training set."""

from abc import ABCMeta
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from rcc.data.corpus import Embedded
from rcc.data.relations import RELATIONS, mirror_labels
from rcc.models.classifiers.base import Calibration
from rcc.support import estimators
from rcc.support.arrays import Flags, Floats, Matrix
from rcc.support.estimators import Estimator, clone

# Ten thousand examples put twenty or more in each tail.
_SAMPLE = 10_000
# A feature is extreme outside all but this share, each side, of its training values.
_TAIL = 0.002
# The share of training pairs that would be flagged themselves.
_FALSE_ALARMS = 0.002
# In a small training set no pair may have an extreme feature, and any would then flag.
_SMALLEST_LIMIT = 0.1


class Familiarity(Estimator):
    """Flags a pair if more of its features are extreme than for nearly any training pair."""

    def fit(self, training: Embedded) -> Self:
        sample = training[:: 1 + len(training) // _SAMPLE]
        features = np.concatenate([sample.forward, sample.mirrored])
        self.range_ = np.quantile(features, [_TAIL, 1 - _TAIL], axis=0).astype(np.float32)
        shares = self._extreme_share(sample.forward, sample.mirrored)
        self.limit_ = max(float(np.quantile(shares, 1 - _FALSE_ALARMS)), _SMALLEST_LIMIT)
        return self

    def is_unfamiliar(self, forward: Matrix, mirrored: Matrix) -> Flags:
        return self._extreme_share(forward, mirrored) > self.limit_

    def _extreme_share(self, forward: Matrix, mirrored: Matrix) -> Floats:
        low, high = self.range_
        counts = [((side < low) | (side > high)).sum(axis=1) for side in (forward, mirrored)]
        return np.asarray((counts[0] + counts[1]) / (2 * len(low)))


class Model(Estimator, metaclass=ABCMeta):
    """The base of every task's model: a featurizer and a classifier, trained on embedded examples.

    A subclass names its `task`, and adds the methods through which that task's users ask it.

    Parameters
    ----------
    featurizer : Featurizer
        It turns the task's inputs into features.
    classifier : Classifier
        It turns features into probabilities.
    name : str, default="custom"
        The name that answers carry.

    Attributes
    ----------
    task : str
        The name of the task, which a subclass sets.
    featurizer_ : Featurizer
        The fitted featurizer.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> from rcc import extend
    >>> class TrendModel(extend.Model):
    ...     task = "trend"
    ...     def chance_of_rising(self, series):
    ...         return self.answer_embedded(*self.featurizer_.transform_both(series))[:, 0]

    The bundled models answer in the same way:

    >>> model, pairs = rcc.load(), np.random.default_rng(0).normal(size=(3, 2, 100))
    >>> model.answer_embedded(*model.featurizer_.transform_both(pairs)).shape
    (3, 4)
    """

    task: ClassVar[str]

    def __init__(self, featurizer: Any, classifier: Any, name: str = "custom") -> None:
        self.featurizer = featurizer
        self.classifier = classifier
        self.name = name

    def check_settings(self) -> None:
        estimators.check_settings(self.featurizer)
        estimators.check_settings(self.classifier)

    def fit_embedded(self, featurizer: Any, training: Embedded) -> Self:
        """Train on what a fitted featurizer has already embedded."""
        self.featurizer_ = featurizer
        training = replace(training, names=tuple(map(str, featurizer.get_feature_names_out())))
        self.classifier_ = clone(self.classifier).fit(training)
        self.familiarity_: Familiarity | None = Familiarity().fit(training)
        self.calibration_: Calibration | None = None
        self.classes_: np.ndarray = np.union1d(training.labels, mirror_labels(training.labels))
        learnable = RELATIONS[:2] if self.classifier_.orients_only else RELATIONS
        self.relations_ = [str(relation) for relation in learnable if relation in self.classes_]
        self.info_: dict[str, Any] = {"name": self.name}
        return self

    def calibrate_embedded(self, held_out: Embedded) -> Self:
        raw = self.classifier_.predict_symmetric(held_out.forward, held_out.mirrored)
        self.calibration_ = Calibration().fit(raw, held_out.labels, held_out.weights)
        return self

    def answer_embedded(self, forward: Matrix, mirrored: Matrix) -> Floats:
        """Return the probabilities of forward, backward, confounded and independent: (items, 4).

        Parameters
        ----------
        forward, mirrored : ndarray of shape (items, features)
            The features of the items and of their mirror images.
        """
        return self._finished(self.classifier_.predict_symmetric(forward, mirrored))

    @property
    def _known(self) -> Flags:
        return np.array([relation in self.relations_ for relation in RELATIONS])

    def _finished(self, answer: Floats) -> Floats:
        if self.calibration_ is not None:
            answer = self.calibration_.transform(answer)
        answer = answer * self._known
        return np.asarray(answer / answer.sum(axis=1, keepdims=True))
