"""A classifier of simulated pairs, with what real pairs add to it, and its promise about claims."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rcc.data.corpus import BALANCED, Embedded, family_weights, shared_counts
from rcc.data.relations import Relation, label_signs
from rcc.errors import InputError
from rcc.models.classifiers.base import Calibration, to_logits, to_probabilities
from rcc.models.classifiers.boosting import grow, total
from rcc.models.classifiers.promise import fit_thresholds
from rcc.models.classifiers.trees import Trees
from rcc.support.arrays import Flags, Floats, Ints, Matrix, Texts
from rcc.support.estimators import Estimator

# Towards the starting values, since the pairs of a family are not separate evidence.
_RIDGE = 5
_OWN_SHAPE = ("_marginal_", "_kind_", "log_rows")
# The blend is fitted out of fold, and each fold needs a few families.
FEWEST_FAMILIES = 12


@dataclass(frozen=True, eq=False)
class RealExamples:
    """Real pairs, followed by variations of them. `count` is that of the pairs themselves."""

    embedded: Embedded
    families: Texts
    strata: Texts
    count: int

    def __getitem__(self, kept: Flags) -> "RealExamples":
        """`kept` flags the pairs themselves, or the variations too."""
        kept = np.resize(kept, len(self.embedded))
        count = int(kept[: self.count].sum())
        return RealExamples(self.embedded[kept], self.families[kept], self.strata[kept], count)

    @property
    def originals(self) -> "RealExamples":
        return self[np.arange(len(self.embedded)) < self.count]

    def direction_weights(self) -> Floats:
        """Strata weigh about the same, or the model learns that the coarser column is the cause."""
        # Between equal pairs and equal families, since a large family does hold more evidence.
        weights = shared_counts(self.families, self.strata) ** -0.7
        for stratum in np.unique(self.strata):
            inside = self.strata == stratum
            weights[inside] *= (1 if stratum in BALANCED else 0.4) / weights[inside].sum()
        # A pair's variations together weigh as much as it does.
        weights[self.count :] /= max(len(weights) / self.count - 1, 1)
        return weights

    def family_weights(self) -> Floats:
        return family_weights(self.families, self.embedded.labels)


class Origins(NamedTuple):
    """For each real pair: its fold, its source, and how many of its columns are coarse."""

    folds: Ints
    sources: Texts
    coarse: Ints

    def of(self, kept: Flags) -> "Origins":
        return Origins(self.folds[kept], self.sources[kept], self.coarse[kept])


def fit_coefficients(
    logits: Callable[[Floats], Floats], start: list[float], signs: Ints, weights: Floats
) -> Floats:
    """Return the coefficients with the least log loss. A pair whose sign is 0 does not count."""
    from scipy.optimize import minimize

    weights = np.where(signs != 0, weights / weights.mean(), 0)

    def loss(coefficients: Floats) -> float:
        penalty = _RIDGE * np.square(coefficients - start).sum()
        return float(weights @ np.logaddexp(0, -signs * logits(coefficients)) + penalty)

    # A slope starts above zero, and may not turn round.
    bounds = [(0 if value else None, None) for value in start]
    return np.round(minimize(loss, start, bounds=bounds).x, 4)


def unordered(forward: Matrix, mirrored: Matrix) -> Matrix:
    """Return features that a swap cannot change. Those of x come first, and then those of y."""
    is_early = np.arange(forward.shape[1]) < forward.shape[1] // 3
    return np.where(is_early, np.minimum(forward, mirrored), np.maximum(forward, mirrored))


def symmetric(forward: Matrix, mirrored: Matrix, prior: Floats) -> Matrix:
    """Return `unordered` features, and the simulated log-odds without their sign of direction."""
    return np.column_stack([unordered(forward, mirrored), prior[:, :2], np.abs(prior[:, 2])])


def shape_trees(real: RealExamples, seed: int) -> Trees | None:
    """Learn direction from each column alone.

    On a few thousand real pairs, trees that also read how the columns go together do no better.
    """
    signs, names = label_signs(real.embedded.labels), real.embedded.names
    own = [i for i, name in enumerate(names) if any(part in name for part in _OWN_SHAPE)]
    causal, forward = real.embedded[signs != 0], signs[signs != 0] > 0
    return grow(
        [causal.forward, causal.mirrored],
        np.concatenate([forward, ~forward]),
        np.tile(real.direction_weights()[signs != 0], 2),
        trees=400,
        learning_rate=0.03,
        seed=seed,
        columns=own or None,
    )


def causal_trees(features: Matrix, labels: Texts, weights: Floats, seed: int) -> Trees | None:
    """Learn whether a dependent pair is causal or confounded."""
    used = (labels != Relation.INDEPENDENT) & (weights > 0)
    truths = labels[used] != Relation.CONFOUNDED
    return grow(
        [features[used]],
        truths,
        weights[used],
        trees=200,
        learning_rate=0.04,
        seed=seed,
        row_share=1,
    )


def _direction(coefficients: Floats, votes: Floats) -> Floats:
    """The square lets the simulated lean count for more where it is decisive."""
    shapes, lean = votes[:, 4], votes[:, 2]
    return np.asarray(np.column_stack([shapes, lean, lean * np.abs(lean) / 5]) @ coefficients)


def _causation(coefficients: Floats, votes: Floats) -> Floats:
    """Real pairs show parallel measures, and simulated ones unlike effects. Their odds add up."""
    a, b, c, d, e = coefficients
    parallel = a * votes[:, 3] + b + c * votes[:, 2] ** 2 / 10
    return np.asarray(-np.logaddexp(-parallel, -d * votes[:, 1] - e))


class RealBlend(Estimator):
    """Wraps a fitted classifier of simulated pairs, and adds two small sets of trees.

    One learns what each column's own shape says of direction in real tables, and one learns to
    tell parallel measures. A logistic regression blends them with the simulated log-odds. It is
    fitted on real pairs from folds that the trees did not see, and on simulated ones, which
    together weigh `simulated_weight` times as much. Dependence is left to the simulated side.

    `thresholds_` holds the probability that a claim needs, by the number of coarse columns.
    """

    orients_only = False
    thresholds_: list[float | None] | None = None

    def __init__(self, simulated_weight: float = 0.25, random_state: int = 0) -> None:
        self.simulated_weight = simulated_weight
        self.random_state = random_state

    def fit(
        self,
        classifier: Any,
        calibration: Calibration | None,
        real: RealExamples,
        origins: Origins,
        simulated: Embedded,
    ) -> Self:
        originals = real.originals
        pairs, is_causal = originals.embedded, label_signs(originals.embedded.labels) != 0
        families, folds = originals.families[is_causal], np.unique(origins.folds[is_causal])
        if len(np.unique(families)) < FEWEST_FAMILIES or len(folds) < 2:
            raise InputError(
                f"Learning from real pairs needs causal ones from {FEWEST_FAMILIES} families, in "
                "two training folds. Label more tables, or add `bundled` to real.labels."
            )
        self.simulated_, self.calibration_ = classifier, calibration
        self.families_ = np.unique(real.families)
        unseen = np.zeros((real.count, 5))
        for fold in np.unique(origins.folds):
            held_out = origins.folds == fold
            self._grow(real[~held_out], origins.coarse[~held_out])
            unseen[held_out] = self._votes(pairs.forward[held_out], pairs.mirrored[held_out])
        self._grow(real, origins.coarse)

        votes = np.vstack([unseen, self._votes(simulated.forward, simulated.mirrored)])
        labels, weights = np.r_[pairs.labels, simulated.labels], originals.family_weights()
        share = self.simulated_weight * weights.sum() / simulated.weights.sum()
        weights, signs = np.r_[weights, share * simulated.weights], label_signs(labels)
        self.direction_ = fit_coefficients(
            lambda found: _direction(found, votes), [1, 0.3, 0.5], signs, weights
        )
        self.causation_ = fit_coefficients(
            lambda found: _causation(found, votes),
            [1, 0, 1, 1, 0],
            np.abs(signs) - (labels == Relation.CONFOUNDED),
            weights,
        )
        self.thresholds_ = fit_thresholds(
            self._blended(unseen), pairs.labels, originals.families, origins.sources, origins.coarse
        )
        return self

    def predict_symmetric(self, forward: Matrix, mirrored: Matrix) -> Floats:
        return self.weigh(forward, mirrored)[0]

    def weigh(self, forward: Matrix, mirrored: Matrix) -> tuple[Floats, Flags]:
        """Return the probabilities, and whether the shapes gave most of each lean in direction."""
        votes = self._votes(forward, mirrored)
        lean = _direction(self.direction_, votes)
        return self._blended(votes), self.direction_[0] * votes[:, 4] * lean > lean**2 / 2

    def _blended(self, votes: Floats) -> Floats:
        # With no confounded real pair to learn from, the simulated answer stands.
        causal = votes[:, 1] if self.causal_ is None else _causation(self.causation_, votes)
        return to_probabilities(
            np.column_stack([votes[:, 0], causal, _direction(self.direction_, votes)])
        )

    def _prior(self, forward: Matrix, mirrored: Matrix) -> Floats:
        answer = self.simulated_.predict_symmetric(forward, mirrored)
        if self.calibration_ is not None:
            answer = self.calibration_.transform(answer)
        return to_logits(answer)

    def _shapes(self, forward: Matrix, mirrored: Matrix) -> Floats:
        both = total(self.shapes_, np.concatenate([forward, mirrored])).reshape(2, -1)
        return np.asarray(both[0] - both[1]) / 2

    def _votes(self, forward: Matrix, mirrored: Matrix) -> Floats:
        """Return the three simulated log-odds, and the real ones of causal and of forward."""
        prior = self._prior(forward, mirrored)
        causal = total(self.causal_, symmetric(forward, mirrored, prior))
        return np.column_stack([prior, causal, self._shapes(forward, mirrored)])

    def _grow(self, real: RealExamples, coarse: Ints) -> None:
        originals = real.originals
        pairs = originals.embedded
        prior = self._prior(pairs.forward, pairs.mirrored)
        # The trees are spared the confounding that the simulated side sees already, and most of
        # the coarse causal pairs, which are easy.
        counts = np.where(
            pairs.labels == Relation.CONFOUNDED,
            1 / (1 + np.exp(-prior[:, 1])),
            np.where(coarse > 0, 0.2, 1),
        )
        self.causal_ = causal_trees(
            symmetric(pairs.forward, pairs.mirrored, prior),
            pairs.labels,
            counts * originals.family_weights(),
            self.random_state,
        )
        self.shapes_ = shape_trees(real, self.random_state)
