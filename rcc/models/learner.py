"""A scikit-learn classifier over pairs, symmetric by construction."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from rcc import catalog
from rcc.data.corpus import Corpus, Embedded
from rcc.data.fingerprints import fingerprints
from rcc.data.pairs import Pair, Pairs, as_pairs
from rcc.data.relations import (
    MIRRORED_COLUMNS,
    NEITHER,
    RELATIONS,
    Relation,
    as_labels,
    label_signs,
    mirror_labels,
)
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.models.classifiers.real_blend import RealBlend
from rcc.models.features.examples import embed
from rcc.models.label_codes import are_codes, labels_behind
from rcc.models.overlap import remember
from rcc.models.store import bundled
from rcc.support.arrays import Flags, Floats
from rcc.support.estimators import ClassifierEstimator, check_fitted, clone
from rcc.support.jobs import progress

# Bounds the memory of a batch's features, and changes no answer.
_BATCH = 512


class Assessment(NamedTuple):
    probabilities: Floats  # (pairs, 4): forward, backward, confounded, independent
    unfamiliar: Flags

    @property
    def scores(self) -> Floats:
        return self.probabilities[:, 0] - self.probabilities[:, 1]


class Evidence(NamedTuple):
    """An assessment, and whether each lean in direction rests mostly on the columns' own shapes."""

    probabilities: Floats
    unfamiliar: Flags
    by_shapes: Flags


class Learner(ClassifierEstimator, Model):
    """A scikit-learn classifier over pairs. `make_learner` builds one, and `load` a trained one.

    It joins a featurizer to a classifier. Swapping a pair's columns mirrors its answer exactly.
    Its methods give bare scores, with none of the checks that make `infer` say "undecided".

    Parameters
    ----------
    featurizer : Featurizer
        It turns pairs into features.
    classifier : Classifier
        It turns features into probabilities.
    name : str, default="custom"
        The name that verdicts carry.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the form in which `fit` got them: names, signs or scikit-learn's codes.
    featurizer_ : Featurizer
        The fitted featurizer.
    info_ : dict
        The model's `name`, and what is recorded of its training.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> causes, noises = np.random.default_rng(0).uniform(-1, 1, (2, 60, 200))
    >>> pairs = rcc.Pairs(zip(causes, causes**2 + noises / 5))
    >>> learner = rcc.make_learner("rcc", n_features=20, n_estimators=20)
    >>> learner = learner.fit(pairs[:58], ["forward"] * 58)
    >>> learner.predict([pairs[58], pairs[59].swapped()]).tolist()
    ['forward', 'backward']
    """

    task = "pairs"
    # The label of each of `classes_`, if those are scikit-learn's codes.
    code_labels_: list[str] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on labelled pairs and on their mirror images.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,). An unusable one is left out, with a
            warning.
        y : array-like of shape (pairs,)
            Relations or their names, or 1 (x causes y), -1 (y causes x) and 0 (neither). Where
            scikit-learn has recoded them from 0, their meaning is found from the pairs.
        sample_weight : array-like of shape (pairs,), optional
            By default all pairs weigh the same.
        """
        pairs, code_labels = as_pairs(X), None
        if are_codes(y) and np.size(y) == len(pairs):
            describer = bundled(str(catalog.task_entry(self.task).bundled))
            code_labels = labels_behind(np.ravel(y), pairs, describer)
        corpus = Corpus.of(pairs, _decoded(y, code_labels), sample_weight)
        corpus = corpus[_usable(corpus.pairs, "left out of training")]
        if not label_signs(corpus.labels).any():
            raise InputError("Training needs at least one usable pair labelled with a direction.")
        self.check_settings()
        featurizer = clone(self.featurizer).fit(corpus.pairs, corpus.labels)
        self.fit_embedded(featurizer, embed(featurizer, corpus))
        remember(self, corpus.pairs, afresh=True)
        classes = np.union1d(corpus.labels, mirror_labels(corpus.labels))
        numeric = np.asarray(y).dtype.kind in "biuf"
        self.classes_ = np.unique(label_signs(classes)) if numeric else classes
        if code_labels:
            self.classes_, self.code_labels_ = np.arange(len(code_labels)), code_labels
        return self

    def fit_embedded(self, featurizer: Any, training: Embedded) -> Self:
        vars(self).pop("code_labels_", None)
        return super().fit_embedded(featurizer, training)

    def without_training(self) -> Self:
        """Make a classic score usable as it stands. It gives no probabilities until calibrated."""
        self.featurizer_ = clone(self.featurizer).fit(Pairs([]))
        self.classifier_ = clone(self.classifier).untrained()
        vars(self).pop("code_labels_", None)
        self.familiarity_ = self.calibration_ = None
        self.fingerprints_ = fingerprints([])
        self.relations_ = [str(relation) for relation in RELATIONS[:2]]
        self.classes_ = np.sort(self.relations_)
        self.info_ = {"name": self.name}
        return self

    @property
    def gives_probabilities(self) -> bool:
        return self.familiarity_ is not None or self.calibration_ is not None

    def calibrate(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the probabilities to labelled pairs that took no part in training.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        y : array-like of shape (pairs,)
            The labels, as for `fit`.
        sample_weight : array-like of shape (pairs,), optional
            By default all pairs weigh the same.
        """
        check_fitted(self, "classifier_")
        corpus = Corpus.of(X, _decoded(y, self.code_labels_), sample_weight)
        corpus = corpus[_usable(corpus.pairs, "left out of calibration")]
        self.calibrate_embedded(embed(self.featurizer_, corpus))
        remember(self, corpus.pairs)
        return self

    def assess(self, X: Any) -> Assessment:
        """Answer each pair. One with a defect, such as a constant column, gets even odds."""
        return Assessment(*self.weigh(X)[:2])

    def weigh(self, X: Any) -> Evidence:
        check_fitted(self, "classifier_")
        pairs = as_pairs(X)
        probabilities = np.full((len(pairs), 4), self._known / len(self.relations_))
        unfamiliar, by_shapes = np.ones(len(pairs), bool), np.zeros(len(pairs), bool)
        usable = _usable(pairs, "given even odds")
        batches = list(pairs[usable].batches(_BATCH))
        shown = progress(batches, "Answering") if len(batches) > 1 else batches
        if parts := [self._weigh_batch(batch) for batch in shown]:
            probabilities[usable], unfamiliar[usable], by_shapes[usable] = map(
                np.concatenate, zip(*parts, strict=True)
            )
        return Evidence(probabilities, unfamiliar, by_shapes)

    def causation_score(self, X: Any) -> Floats:
        """Return P(x→y) - P(y→x) for each pair: shape (pairs,), from -1 to 1.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,). An unusable one scores 0, with a warning.
        """
        return self.assess(X).scores

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities of shape (pairs, classes), with a column for each of `classes_`.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        """
        check_fitted(self, "classifier_")
        if not self.gives_probabilities:
            raise InputError(f"{self.name} gives only a score until you call calibrate or fit.")
        return self._by_class(X)

    def _by_class(self, X: Any) -> Floats:
        by_label = dict(zip(map(str, RELATIONS), self.assess(X).probabilities.T, strict=True))
        labels = as_labels(self.code_labels_ or self.classes_)
        by_label[NEITHER] = sum(
            (by_label[r] for r in (Relation.CONFOUNDED, Relation.INDEPENDENT) if r not in labels),
            start=np.zeros_like(by_label[Relation.FORWARD]),
        )
        return np.column_stack([by_label[label] for label in labels])

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest of `classes_` for each pair, of shape (pairs,).

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        """
        likeliest = self._by_class(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _weigh_batch(self, pairs: Pairs) -> Evidence:
        # A pair and its mirror image go through the same arithmetic, so symmetry is exact.
        order = np.array([_column_order(pair) for pair in pairs])
        ordered = Pairs(p.swapped() if o < 0 else p for p, o in zip(pairs, order, strict=True))
        forward, mirrored = self.featurizer_.transform_both(ordered)
        unfamiliar = by_shapes = np.zeros(len(pairs), bool)
        if isinstance(self.classifier_, RealBlend):
            answer, by_shapes = self.classifier_.weigh(forward, mirrored)
            answer = self._finished(answer)
        else:
            answer = self.answer_embedded(forward, mirrored)
        answer[order < 0] = answer[order < 0][:, MIRRORED_COLUMNS]
        answer[order == 0, :2] = answer[order == 0, :2].mean(axis=1, keepdims=True)
        if self.familiarity_ is not None:
            unfamiliar = self.familiarity_.is_unfamiliar(forward, mirrored)
        return Evidence(answer, unfamiliar, by_shapes)


def simulated_half(model: Learner) -> Learner:
    """Return the model as it was before it learned from real pairs."""
    if not isinstance(model.classifier_, RealBlend):
        return model
    half = copy(model)
    half.classifier_, half.calibration_ = (
        model.classifier_.simulated_,
        model.classifier_.calibration_,
    )
    return half


def _decoded(y: Any, code_labels: list[str] | None) -> Any:
    codes = np.asarray(y)
    if code_labels and codes.dtype.kind in "iu" and np.isin(codes, range(len(code_labels))).all():
        return np.array(code_labels)[codes]
    return y


def _column_order(pair: Pair) -> int:
    """Return 1 or -1, which swapping the columns negates, or 0 if swapping changes nothing."""
    first = np.argmax(pair[0] != pair[1])
    x, y = ((float(pair[i][first]), pair.kinds[i]) for i in (0, 1))
    return (x < y) - (x > y)


def _usable(pairs: Pairs, consequence: str) -> Flags:
    defects = [pair.defect() for pair in pairs]
    usable = np.array([defect is None for defect in defects], dtype=bool)
    if not usable.all():
        first = int(np.argmin(usable))
        remark(
            Code.NOTICE.of(
                detail=f"{(~usable).sum()} of {len(pairs)} pairs were {consequence}. "
                f"Pair {pairs[first].id}: {defects[first]}"
            ),
            stacklevel=3,
        )
    return usable
