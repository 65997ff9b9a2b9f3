"""A model whose classes are the noise forms. A pair has no mirror image here."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from rcc.data.corpus import Embedded
from rcc.data.pairs import Pairs, as_pairs
from rcc.data.shards.noise_forms import OUTCOMES, FormCorpus, outcome_numbers
from rcc.models.base import Model
from rcc.models.classifiers.boosting import as_trees
from rcc.models.features.base import Featurizer
from rcc.support.arrays import Floats, Matrix
from rcc.support.boosters import train_booster
from rcc.support.estimators import Count, Estimator, Seed

# The inverse temperatures that calibration tries, about 3.5% apart.
_SHARPNESSES = np.geomspace(0.25, 2, 61)


def embed(featurizer: Featurizer, corpus: FormCorpus) -> Embedded:
    forward, mirrored = featurizer.transform_both(corpus.pairs)
    ids = np.array(corpus.pairs.ids)
    return Embedded(forward, mirrored, corpus.forms, np.ones(len(corpus)), ids=ids)


@dataclass(eq=False, repr=False)
class FormTrees(Estimator):
    """LightGBM, with one tree a round for each of `OUTCOMES`."""

    rounds: Count = 450
    random_state: Seed = 0

    def fit(self, training: Embedded) -> Self:
        settings = {
            "objective": "multiclass",
            "num_class": len(OUTCOMES),
            "learning_rate": 0.08,
            "num_leaves": 31,
            "min_child_samples": 40,
            "colsample_bytree": 0.15,
            "reg_lambda": 20,
            "max_bin": 63,
            "seed": self.random_state,
        }
        labels = outcome_numbers(training.labels)
        booster = train_booster(settings, self.rounds, training.forward, labels)
        self.trees_ = as_trees(booster)
        # LightGBM's trees take the outcomes in turn: move each leaf to its outcome's column.
        sizes = [tree["num_leaves"] for tree in booster.dump_model()["tree_info"]]
        outcomes = np.repeat(np.arange(len(sizes)) % len(OUTCOMES), sizes)
        columns = np.eye(len(OUTCOMES), dtype=np.float32)[outcomes]
        self.trees_.leaves_ = self.trees_.leaves_ * columns
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        return softmax(self.trees_.total(features), axis=1)


class FormModel(Model):
    """Calibration raises all probabilities to one power, `sharpness_`."""

    task = "noise_form"

    def fit(self, X: Any, y: Any) -> Self:
        """Train on pairs whose cause comes first, and the names of their forms."""
        self.check_settings()
        corpus = FormCorpus(as_pairs(X), np.asarray(y))
        featurizer = clone(self.featurizer).fit(corpus.pairs)
        return self.fit_embedded(featurizer, embed(featurizer, corpus))

    def fit_embedded(self, featurizer: Any, training: Embedded) -> Self:
        self.featurizer_ = featurizer
        self.classifier_ = clone(self.classifier).fit(training)
        self.classes_ = np.array(OUTCOMES)
        self.sharpness_ = 1.0
        self.info_ = {"name": self.name}
        return self

    def calibrate_embedded(self, held_out: Embedded) -> Self:
        raw = self.classifier_.predict_proba(held_out.forward)
        losses = [log_loss(_sharpened(raw, power), held_out) for power in _SHARPNESSES]
        self.sharpness_ = round(float(_SHARPNESSES[np.argmin(losses)]), 4)
        return self

    def answer_embedded(self, forward: Matrix, mirrored: Matrix) -> Floats:
        return _sharpened(self.classifier_.predict_proba(forward), self.sharpness_)

    def predict_proba(self, pairs: Pairs) -> Floats:
        """Return shape (pairs, outcomes), for pairs whose cause comes first."""
        return self.answer_embedded(*self.featurizer_.transform_both(pairs))


def log_loss(probabilities: Floats, examples: Embedded) -> float:
    chances = probabilities[np.arange(len(examples)), outcome_numbers(examples.labels)]
    return float(-np.log(np.maximum(chances, 1e-4)).mean())


def _sharpened(probabilities: Floats, power: float) -> Floats:
    return np.asarray(softmax(power * np.log(probabilities + 1e-300), axis=1))
