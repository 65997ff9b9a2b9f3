"""A model whose examples are pairs of columns, and its second stage for tables that look real."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, log_expit
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from rcc.data.columns import Column
from rcc.data.corpus import Embedded, family_weights, shared_counts
from rcc.data.relations import MIRRORED_COLUMNS, RELATIONS, Relation, label_signs
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.models.classifiers import real_blend
from rcc.models.classifiers.base import to_logits, to_probabilities
from rcc.models.classifiers.boosting import grow, total
from rcc.models.classifiers.real_blend import FEWEST_FAMILIES, RealExamples, unordered
from rcc.models.classifiers.trees import Trees
from rcc.models.classifiers.two_worlds import capped
from rcc.models.graph.base import Examples, embed
from rcc.models.graph.edges import EdgeFeatures, Survey
from rcc.models.graph.search import NO_EDGE
from rcc.models.learner import Learner
from rcc.support.arrays import Flags, Floats, Ints, Matrix, Texts
from rcc.support.dags import Constraints
from rcc.support.estimators import Estimator

# A table whose links look as real as they look simulated is half in each world.
_STEEPNESS = 3
_INNER_FOLDS = 4


class Links(NamedTuple):
    """Possible edges, as the first stage sees them."""

    answers: Floats  # (links, 4): the relations' probabilities
    leans: Floats  # the simulated pair trees' log-odds of forward
    pair_features: Matrix  # (2 orientations, links, width)


class RealStage(Estimator):
    """Holds three sets of trees of real pairs, and weighs them for links within tables.

    A table's links together say how real it looks. If it does, a link's direction blends its
    columns' shapes with the first stage and the pair trees, and real pairs say whether it joins
    parallel measures. Whether there is a link at all is left to the first stage.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(
        self,
        pairs: RealExamples,
        simulated: Embedded,
        links: Links,
        labels: Texts,
        families: Texts,
    ) -> Self:
        """Grow the trees on real `pairs`, and on a sample of `simulated` ones.

        The blends are fitted to labelled `links`, each judged by trees that lacked its family.
        """
        signs = label_signs(labels)
        if len(np.unique(families[signs != 0])) < FEWEST_FAMILIES:
            raise InputError(
                f"Learning from real tables needs causal links from {FEWEST_FAMILIES} families in "
                "the training folds. Label more tables, or add `bundled` to real.labels."
            )
        self.families_ = np.unique(pairs.families)
        folds = np.random.default_rng(self.random_state).permutation(len(self.families_))
        of_pairs, of_links = (
            folds[np.searchsorted(self.families_, names)] % _INNER_FOLDS
            for names in (pairs.families, families)
        )
        unseen = np.zeros((2, len(labels)))
        for fold in range(_INNER_FOLDS):
            self._grow(pairs[of_pairs != fold])
            unseen[:, of_links == fold] = self._expert_logits(
                links.pair_features[:, of_links == fold]
            )
        self._grow(pairs)
        self.realness_ = _realness_trees(pairs.originals, simulated, self.random_state)

        (causal, shapes), weights = unseen, family_weights(families, labels)
        votes = _votes(links, shapes)
        self.trusts_ = real_blend.fit_coefficients(
            lambda trusts: trusts @ votes, [1, 0.1, 0.3], signs, weights
        )
        self.line_ = real_blend.fit_coefficients(
            lambda line: line[0] * causal + line[1],
            [1, 0],
            np.abs(signs) - (labels == Relation.CONFOUNDED),
            weights,
        )
        return self

    def refine(self, links: Links) -> Floats:
        """Return the relations' probabilities for all the links of one table."""
        logits = to_logits(links.answers)
        looks = total(self.realness_, unordered(*links.pair_features))
        log_real = log_expit(_STEEPNESS * np.average(looks, weights=expit(logits[:, 0])))
        causal, shapes = self._expert_logits(links.pair_features)
        if self.causal_ is not None:
            # The two worlds know different kinds of confounding, so their odds of it add up.
            parallel = log_real - self.line_[0] * causal - self.line_[1]
            logits[:, 1] = -np.logaddexp(parallel, -logits[:, 1])
        logits[:, 2] += np.exp(log_real) * (self.trusts_ @ _votes(links, shapes) - logits[:, 2])
        return to_probabilities(logits)

    def _grow(self, pairs: RealExamples) -> None:
        own = pairs.originals
        either = unordered(own.embedded.forward, own.embedded.mirrored)
        self.causal_ = real_blend.causal_trees(
            either, own.embedded.labels, own.family_weights(), self.random_state
        )
        self.shapes_ = real_blend.shape_trees(pairs, self.random_state)

    def _expert_logits(self, pair_features: Matrix) -> Floats:
        """Return the log-odds of causal against parallel, and those of forward."""
        forward, mirrored = (total(self.shapes_, side) for side in pair_features)
        causal = total(self.causal_, unordered(*pair_features))
        return np.array([causal, (forward - mirrored) / 2])


def _realness_trees(real: RealExamples, simulated: Embedded, seed: int) -> Trees | None:
    """Learn whether a pair is real. Both worlds weigh the same, so the odds are of likelihoods."""
    weights = shared_counts(real.families, real.families) ** -0.5
    weights = np.concatenate([weights / weights.sum(), np.full(len(simulated), 1 / len(simulated))])
    both = Embedded.concatenate([real.embedded, simulated])
    is_real = np.arange(len(both)) < len(real.embedded)
    features = unordered(both.forward, both.mirrored)
    return grow([features], is_real, weights, trees=120, learning_rate=0.15, seed=seed)


def _votes(links: Links, shapes: Floats) -> Floats:
    return np.array([shapes, capped(to_logits(links.answers)[:, 2]), capped(links.leans)])


# `rcc.load` is promised to return a `Learner` for every task.
@Learner.register
class GraphModel(Model):
    """Gives each two columns a relation; `independent` here means that no edge joins them.

    `fit` and `calibrate` take a corpus of graphs, which carries its own labels.
    """

    task = "graph"
    # Only a model that has learned from real tables has one.
    real_stage_: RealStage | None = None

    @property
    def max_columns(self) -> int:
        check_is_fitted(self)
        return int(self.featurizer_.max_columns)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_settings()
        featurizer = clone(self.featurizer).fit(X)
        return self.fit_embedded(featurizer, embed(featurizer, X))

    def fit_embedded(self, featurizer: Any, training: Embedded) -> Self:
        # A second stage is fitted to the first that it corrects.
        self.__dict__.pop("real_stage_", None)
        return super().fit_embedded(featurizer, training)

    def calibrate(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_is_fitted(self)
        return self.calibrate_embedded(embed(self.featurizer_, X))

    def relations(self, columns: Sequence[Column], skeleton: Flags | None = None) -> Floats:
        """Return shape (columns, columns, 4): the probabilities of the relations of i to j.

        They are averaged over a pair's examples. A pair with none was screened out: it has no edge.
        """
        check_is_fitted(self)
        if self.real_stage_ is not None:
            return self.surveyed_relations(self.featurizer_.survey(columns, skeleton), len(columns))
        examples = Examples(*self.featurizer_.describe(columns, skeleton))
        return _by_pair(examples.pairs, self._first_answers(examples), len(columns))

    def guided_relations(self, columns: Sequence[Column], known: Constraints) -> Floats:
        """Return `relations` from a search that keeps to what is known, if the featurizer can."""
        if not isinstance(self.featurizer_, EdgeFeatures):
            return self.relations(columns, known.skeleton)
        survey = self.featurizer_.survey(columns, known.skeleton, known)
        return self.surveyed_relations(survey, len(columns))

    def surveyed_relations(self, survey: Survey, width: int) -> Floats:
        links = self.links(survey)
        answers = links.answers
        if self.real_stage_ is not None and len(answers):
            answers = self.real_stage_.refine(links)
        return _by_pair(survey.examples.pairs, answers, width)

    def links(self, survey: Survey) -> Links:
        leans = survey.examples.forward[:, self.featurizer_.names_.index("xy_pair_log_odds")]
        return Links(
            self._first_answers(survey.examples), leans.astype(float), survey.pair_features
        )

    def _first_answers(self, examples: Examples) -> Floats:
        if not len(examples.pairs):
            return np.zeros((0, len(RELATIONS)))
        if self.calibration_ is not None:
            return self.answer_embedded(examples.forward, examples.mirrored)
        return np.asarray(self.classifier_.predict_symmetric(examples.forward, examples.mirrored))


def _by_pair(pairs: Ints, answers: Floats, width: int) -> Floats:
    totals, counts = np.zeros((width, width, len(RELATIONS))), np.zeros((width, width, 1))
    x, y = np.array(pairs, int).reshape(-1, 2).T
    for place, values in (((x, y), answers), ((y, x), answers[:, MIRRORED_COLUMNS])):
        np.add.at(totals, place, values)
        np.add.at(counts, place, 1)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.eye(len(RELATIONS))[NO_EDGE])
