"""A classifier of simulated pairs, with what real pairs add to it.

It mixes the simulated classifier's log-odds with those of three small sets of trees that learn from
real pairs, by how real a pair looks. Users' pairs are real, so only one that plainly looks
simulated is taken for such. Stored models depend on the constants of the mix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rcc.data.corpus import BALANCED, Embedded, shared_counts
from rcc.data.relations import Relation, label_signs
from rcc.errors import InputError
from rcc.models.classifiers.base import Calibration, to_logits, to_probabilities
from rcc.models.classifiers.boosting import grow, total
from rcc.models.classifiers.trees import Trees
from rcc.support.arrays import Flags, Floats, Ints, Matrix, Texts
from rcc.support.estimators import Estimator

# The simulated classifier's log-odds of direction mean no more on real pairs beyond this.
_SUREST = 5
# On a real pair, its log-odds of confounding are lowered by this.
_DOUBT = 3
# Towards the starting values, since the pairs of a family are not separate evidence.
_RIDGE = 5
_OWN_SHAPE = ("_marginal_", "_kind_", "log_rows")
# The blends are fitted out of fold, and each fold needs a few families.
INNER_FOLDS = 4
FEWEST_FAMILIES = 3 * INNER_FOLDS
# The trees of direction learn what is left once this much of the simulated log-odds is believed.
FIRST_TRUST = 0.3


@dataclass(frozen=True, eq=False)
class RealExamples:
    """Real pairs, followed by variations of them. `count` is that of the pairs themselves."""

    embedded: Embedded
    families: Texts
    strata: Texts
    count: int

    def __getitem__(self, kept: Flags) -> "RealExamples":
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
        confounded = self.embedded.labels == Relation.CONFOUNDED
        return 1 / shared_counts(self.families, confounded.astype(str))


def capped(logits: Floats) -> Floats:
    return np.clip(logits, -_SUREST, _SUREST)


def direction(
    trusts: Floats, realness: Floats, shapes: Floats, simulated: Floats
) -> tuple[Floats, Floats]:
    """Return the log-odds of forward, and the part of them that the columns' shapes gave."""
    gate = np.exp(_log_chance(3 * (realness + 1.5)))
    own = gate * trusts[0] * shapes
    return own + gate * trusts[1] * capped(simulated) + (1 - gate) * simulated, own


def causation(line: Floats, realness: Floats, expert: Floats, simulated: Floats) -> Floats:
    """Return the log-odds of causal against confounded.

    The two worlds know different kinds of confounding, so their odds of it add up.
    """
    log_gate = _log_chance(3 * (realness + 3))
    real_kind = log_gate - line[0] * expert - line[1]
    return np.asarray(-np.logaddexp(real_kind, -simulated - _DOUBT * np.exp(log_gate)))


def _log_chance(logits: Floats) -> Floats:
    return np.asarray(-np.logaddexp(0, -logits))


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


def shape_trees(real: RealExamples, known: Floats, seed: int) -> Trees | None:
    """Learn direction from each column alone, beyond the log-odds that are `known` already.

    On a few thousand real pairs, trees that also read how the columns go together do no better.
    """
    signs, names = label_signs(real.embedded.labels), real.embedded.names
    own = [i for i, name in enumerate(names) if any(part in name for part in _OWN_SHAPE)]
    causal = real.embedded[signs != 0]
    forward, known = signs[signs != 0] > 0, known[signs != 0]
    return grow(
        [causal.forward, causal.mirrored],
        np.concatenate([forward, ~forward]),
        np.tile(real.direction_weights()[signs != 0], 2),
        trees=400,
        learning_rate=0.03,
        seed=seed,
        columns=own or None,
        offsets=np.concatenate([known, -known]),
    )


def causal_trees(real: RealExamples, seed: int) -> Trees | None:
    """Learn whether a dependent pair is causal or confounded."""
    dependent = real.embedded.labels != Relation.INDEPENDENT
    examples = real.embedded[dependent]
    return grow(
        [unordered(examples.forward, examples.mirrored)],
        examples.labels != Relation.CONFOUNDED,
        real.family_weights()[dependent],
        trees=200,
        learning_rate=0.04,
        seed=seed,
        row_share=1,
    )


def realness_trees(real: RealExamples, simulated: Embedded, seed: int) -> Trees | None:
    """Learn whether a pair is real. Both worlds weigh the same, so the odds are of likelihoods."""
    weights = shared_counts(real.families, real.families) ** -0.5
    weights = np.concatenate([weights / weights.sum(), np.full(len(simulated), 1 / len(simulated))])
    both = Embedded.concatenate([real.embedded, simulated])
    features = unordered(both.forward, both.mirrored)
    is_real = np.arange(len(both)) < len(real.embedded)
    return grow([features], is_real, weights, trees=120, learning_rate=0.15, seed=seed)


class TwoWorlds(Estimator):
    """Wraps a fitted classifier of simulated pairs, and adds three small sets of trees.

    One tells how real a pair looks. On a pair that looks real, the log-odds of direction are a part
    of the simulated classifier's plus what each column's own shape says in real tables, and those
    of confounding come from real pairs too. How much each counts is fitted on families that the
    trees did not see, which also calibrates the result. Dependence is left to the simulated side.
    """

    orients_only = False

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(
        self,
        classifier: Any,
        calibration: Calibration | None,
        real: RealExamples,
        simulated: Embedded,
    ) -> Self:
        """`simulated` is a sample of the simulated world, from which real pairs are told apart."""
        if len(np.unique(real.families[label_signs(real.embedded.labels) != 0])) < FEWEST_FAMILIES:
            raise InputError(
                f"Learning from real pairs needs causal ones from {FEWEST_FAMILIES} families in "
                "the training folds. Label more tables, or add `bundled` to real.labels."
            )
        self.simulated_, self.calibration_ = classifier, calibration
        self.families_, codes = np.unique(real.families, return_inverse=True)
        prior = self._prior(real.embedded.forward, real.embedded.mirrored)
        known = FIRST_TRUST * capped(prior[:, 2])
        rng = np.random.default_rng(self.random_state)
        folds = rng.permutation(len(self.families_))[codes] % INNER_FOLDS

        originals = real.originals
        unseen = np.zeros((3, real.count))
        for fold in range(INNER_FOLDS):
            kept, held_out = folds != fold, folds[: real.count] == fold
            self._grow(real[kept], known[kept], simulated)
            examples = originals.embedded[held_out]
            unseen[:, held_out] = self._expert_logits(examples.forward, examples.mirrored)
        self._grow(real, known, simulated)
        self._fit_blends(originals, unseen, prior[: real.count])
        return self

    def predict_symmetric(self, forward: Matrix, mirrored: Matrix) -> Floats:
        return self.weigh(forward, mirrored)[0]

    def weigh(self, forward: Matrix, mirrored: Matrix) -> tuple[Floats, Flags]:
        """Return the probabilities, and whether the shapes gave most of each lean in direction."""
        logits = self._prior(forward, mirrored)
        realness, causal, shapes = self._expert_logits(forward, mirrored)
        # With no confounded real pair to learn from, the simulated answer stands.
        if self.causal_ is not None:
            logits[:, 1] = causation(self.line_, realness, causal, logits[:, 1])
        logits[:, 2], from_shapes = direction(self.trusts_, realness, shapes, logits[:, 2])
        return to_probabilities(logits), from_shapes * logits[:, 2] > logits[:, 2] ** 2 / 2

    def _prior(self, forward: Matrix, mirrored: Matrix) -> Floats:
        answer = self.simulated_.predict_symmetric(forward, mirrored)
        if self.calibration_ is not None:
            answer = self.calibration_.transform(answer)
        return to_logits(answer)

    def _expert_logits(self, forward: Matrix, mirrored: Matrix) -> Floats:
        """Return the three experts' log-odds of real, of causal and of forward."""
        either = unordered(forward, mirrored)
        shapes = total(self.shapes_, np.concatenate([forward, mirrored])).reshape(2, -1)
        return np.array(
            [
                total(self.realness_, either),
                total(self.causal_, either),
                (shapes[0] - shapes[1]) / 2,
            ]
        )

    def _grow(self, real: RealExamples, known: Floats, simulated: Embedded) -> None:
        self.realness_ = realness_trees(real.originals, simulated, self.random_state)
        self.causal_ = causal_trees(real.originals, self.random_state)
        self.shapes_ = shape_trees(real, known, self.random_state)

    def _fit_blends(self, real: RealExamples, expert_logits: Floats, prior: Floats) -> None:
        (realness, causal, shapes), labels = expert_logits, real.embedded.labels
        signs = label_signs(labels)
        self.trusts_ = fit_coefficients(
            lambda trusts: direction(trusts, realness, shapes, prior[:, 2])[0],
            [1, FIRST_TRUST],
            signs,
            real.family_weights(),
        )
        self.line_ = fit_coefficients(
            lambda line: causation(line, realness, causal, prior[:, 1]),
            [1, 0],
            np.abs(signs) - (labels == Relation.CONFOUNDED),
            real.family_weights(),
        )
