"""How well a model did: weighted measures of its answers, and the forms that tasks return.

A `hit` is 1 if right, 0 if wrong, and a half if tied. Among real pairs, families weigh the same
within whatever is scored.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from rcc.data.corpus import BALANCED, CAUSAL, FINE, family_weights
from rcc.data.relations import NEITHER, RELATIONS, Relation, label_signs
from rcc.stats.intervals import resampled_interval, share_interval
from rcc.support.arrays import Flags, Floats, Ints, Texts

Curve = dict[str, Floats]
# Tenths, as is usual for the expected calibration error.
_RELIABILITY_BINS = 10


class Hits(NamedTuple):
    """How well each item is answered, which a task's `hits` returns.

    Parameters
    ----------
    values : ndarray of shape (items,)
        From 0 for a wrong answer to 1 for a right one.
    weights : ndarray of shape (items,)
        How much each item counts.
    groups : ndarray of shape (items,)
        The name of each item's group. Intervals resample whole groups.

    Examples
    --------
    >>> from rcc import extend
    >>> extend.Hits.of([True, True, False, True]).mean
    0.75
    """

    values: Floats
    weights: Floats
    groups: Texts

    @classmethod
    def of(cls, values: Any) -> "Hits":
        """Give the items equal weights, and a group each.

        Parameters
        ----------
        values : array-like of shape (items,)
            Truth values, or numbers from 0 to 1.
        """
        count = len(values)
        return cls(np.asarray(values, dtype=float), np.ones(count), np.arange(count).astype(str))

    @property
    def mean(self) -> float:
        """The weighted mean of `values`."""
        return float(np.average(self.values, weights=self.weights))


class Report(NamedTuple):
    """`draw(title, name)` returns a Matplotlib figure, in which the model goes by `name`."""

    figures: dict[str, Any]
    curves: Mapping[str, Curve] = {}
    draw: Callable[[str, str], Any] | None = None


def direction_hits(scores: Floats, signs: Ints) -> Floats:
    return (np.sign(scores) * signs + 1) / 2


def decision_curve(hits: Floats, sureness: Floats, weights: Floats, rates: Floats) -> Floats:
    """Return the accuracy on the surest share of the weight, for each share in `rates`."""
    # Equally sure pairs enter together, so that their order cannot matter.
    tiers = np.unique(-sureness, return_inverse=True)[1]
    decided = np.cumsum([0, *np.bincount(tiers, weights)]) / weights.sum()
    right = np.cumsum([0, *np.bincount(tiers, hits * weights)]) / weights.sum()
    return np.asarray(np.interp(rates, decided, right) / rates)


def audrc(hits: Floats, sureness: Floats, weights: Floats) -> float:
    """Return the area under the curve of accuracy against decision rate."""
    rates = np.arange(1, len(hits) + 1) / len(hits)
    return float(decision_curve(hits, sureness, weights, rates).mean())


def roc_curve(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Return false and true positive rates."""
    false, true, _ = metrics.roc_curve(
        positive, scores, sample_weight=weights, drop_intermediate=False
    )
    return false, true


def auc(scores: Floats, positive: Flags, weights: Floats) -> float | None:
    if not (weights[positive].sum() and weights[~positive].sum()):
        return None
    return float(metrics.roc_auc_score(positive, scores, sample_weight=weights))


def bidirectional_auc(scores: Floats, signs: Ints, weights: Floats) -> float | None:
    """ChaLearn's measure: the mean of two AUCs, each of one direction against the rest."""
    forward, backward = auc(scores, signs > 0, weights), auc(-scores, signs < 0, weights)
    return None if forward is None or backward is None else (forward + backward) / 2


def reliability(confidence: Floats, hits: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return mean confidence, accuracy and share of the weight, for each occupied tenth."""
    bins = np.minimum((confidence * _RELIABILITY_BINS).astype(int), _RELIABILITY_BINS - 1)
    mass = np.bincount(bins, weights)
    claimed, right = (np.bincount(bins, weights * v)[mass > 0] for v in (confidence, hits))
    mass = mass[mass > 0]
    return claimed / mass, right / mass, mass / mass.sum()


def calibration_error(confidence: Floats, hits: Floats, weights: Floats) -> float:
    claimed, right, shares = reliability(confidence, hits, weights)
    return float(shares @ np.abs(claimed - right))


@dataclass(frozen=True, eq=False)
class Outcomes:
    probabilities: Floats  # (pairs, 4), in the order of RELATIONS
    labels: Texts
    weights: Floats
    groups: Texts

    def __getitem__(self, key: np.ndarray) -> "Outcomes":
        return Outcomes(
            self.probabilities[key], self.labels[key], self.weights[key], self.groups[key]
        )

    @property
    def scores(self) -> Floats:
        return self.probabilities[:, 0] - self.probabilities[:, 1]

    @property
    def signs(self) -> Ints:
        return label_signs(self.labels)

    @property
    def causal(self) -> "Outcomes":
        return self[(self.signs != 0) & (self.weights > 0)]

    @property
    def hits(self) -> Floats:
        return direction_hits(self.scores, self.signs)

    @property
    def direction_confidence(self) -> Floats:
        """The probability of the likelier direction, given that one variable causes the other."""
        directions = self.probabilities[:, :2] + 1e-12
        return np.asarray(directions.max(axis=1) / directions.sum(axis=1))

    def log_loss(self) -> float:
        """Over the four relations; the label `neither` is met by either of its two."""
        truth = self.labels[:, None] == np.array(RELATIONS)
        truth[self.labels == NEITHER, 2:] = True
        chance = np.maximum((self.probabilities * truth).sum(axis=1), 1e-4)
        return float(-np.average(np.log(chance), weights=self.weights))

    def summary(self) -> dict[str, Any]:
        """Return every figure; one that these labels or this model cannot give is None."""
        return {
            "pairs": len(self.labels),
            **self.causal._direction_figures(),
            "bidirectional_auc": bidirectional_auc(self.scores, self.signs, self.weights),
            **self[self.labels != NEITHER]._relation_figures(),
        }

    def _direction_figures(self) -> dict[str, Any]:
        names = ("accuracy", "accuracy_interval", "surer_half_accuracy", "audrc", "mean_confidence")
        values: tuple[Any, ...] = (None,) * len(names)
        if len(self.labels):
            sureness = np.abs(self.scores)
            values = (
                float(np.average(self.hits, weights=self.weights)),
                share_interval(self.hits, self.weights, self.groups),
                decision_curve(self.hits, sureness, self.weights, np.array([0.5])).item(),
                audrc(self.hits, sureness, self.weights),
                float(np.average(self.direction_confidence, weights=self.weights)),
            )
        return {"causal_pairs": len(self.labels), **dict(zip(names, values, strict=True))}

    def _relation_figures(self) -> dict[str, float | None]:
        forward, backward, confounded, independent = self.probabilities.T
        dependent = self.labels != Relation.INDEPENDENT
        hidden_cause = (confounded / np.maximum(forward + backward + confounded, 1e-12))[dependent]
        is_confounded = self.labels[dependent] == Relation.CONFOUNDED
        figures: dict[str, float | None] = {}
        for name, chance, truth, weights in (
            ("dependence", independent, ~dependent, self.weights),
            ("confounding", hidden_cause, is_confounded, self.weights[dependent]),
        ):
            area = auc(chance, truth, weights) if chance.any() else None
            right = (chance > 0.5) == truth
            figures[f"{name}_accuracy"] = (
                None if area is None else float(np.average(right, weights=weights))
            )
            figures[f"{name}_auc"] = area
        # A model is not charged for relations that it never names.
        named = self[np.isin(self.labels, np.array(RELATIONS)[self.probabilities.any(axis=0)])]
        figures["calibration_error"] = (
            calibration_error(*named.top_relation(), named.weights) if named.weights.any() else None
        )
        return figures

    def top_relation(self) -> tuple[Floats, Floats]:
        """Return the probability of the likeliest relation, and whether it is the true one."""
        likeliest = np.array(RELATIONS)[self.probabilities.argmax(axis=1)]
        return self.probabilities.max(axis=1), (likeliest == self.labels).astype(float)


def real_figures(
    outcomes: Outcomes,
    control: Outcomes,
    strata: Texts,
    claims: Texts,
    parts: Mapping[str, Mapping[str, Flags]],
) -> dict[str, Any]:
    """`claims` are the verdicts, which are also scored in each of the named `parts`.

    A figure for which there are no pairs is left out.
    """

    def weights(kept: Flags) -> Floats:
        found = np.zeros(len(strata))
        found[kept] = family_weights(outcomes.groups[kept], outcomes.labels[kept])
        return found

    def direction(*rows: Flags) -> dict[str, Any]:
        return _direction(outcomes, control, [weights(part) for part in rows if part.any()])

    everything = replace(outcomes, weights=weights(strata != ""))
    figures = everything.summary() | direction(outcomes.signs != 0)
    figures["balanced"] = direction(*(strata == name for name in BALANCED))
    figures["strata"] = {name: direction(strata == name) for name in CAUSAL if name in strata}
    compared = np.isin(strata, (*FINE, Relation.CONFOUNDED))
    if compared.any():
        contest = replace(outcomes, weights=weights(compared))[compared]
        figures |= _confounding(contest)
    for title, named in parts.items():
        figures[title] = {
            name: direction(rows & (outcomes.signs != 0)) | _claims(everything[rows], claims[rows])
            for name, rows in named.items()
            if rows.any()
        }
    return figures | _claims(everything, claims)


def _direction(outcomes: Outcomes, control: Outcomes, parts: list[Floats]) -> dict[str, Any]:
    """Return accuracies that are means over the parts, each of which is a set of weights."""
    if not parts:
        return {}
    weights = np.array(parts)

    def estimate(name: str, hits: Floats) -> dict[str, Any]:
        def mean(counts: Floats) -> float:
            masses = weights @ counts
            return float(np.mean((weights @ (counts * hits))[masses > 0] / masses[masses > 0]))

        interval = resampled_interval(mean, outcomes.groups, weights.sum(axis=0) > 0)
        return {name: mean(np.ones(len(hits))), f"{name}_interval": interval}

    return {
        "causal_pairs": int(weights.any(axis=0).sum()),
        **estimate("accuracy", outcomes.hits),
        **estimate("marginals_only", control.hits),
        **estimate("gain", outcomes.hits - control.hits),
    }


def _confounding(contest: Outcomes) -> dict[str, Any]:
    chance = contest.probabilities[:, 2] / np.maximum(1 - contest.probabilities[:, 3], 1e-12)
    confounded = contest.labels == Relation.CONFOUNDED

    def area(counts: Floats) -> float | None:
        return auc(chance, confounded, contest.weights * counts)

    if (found := area(np.ones(len(chance)))) is None:
        return {}
    interval = resampled_interval(area, contest.groups, contest.weights > 0)
    return {"confounding_auc": found, "confounding_auc_interval": interval}


def _claims(contest: Outcomes, claims: Texts) -> dict[str, Any]:
    directed = np.isin(claims, (Relation.FORWARD, Relation.BACKWARD))
    confounded = contest.labels == Relation.CONFOUNDED
    # Kish's count of the families' claims, for tests of the share that is right.
    sums = np.bincount(
        np.unique(contest.groups, return_inverse=True)[1], contest.weights * directed
    )
    figures: dict[str, Any] = {"effective_claims": float(sums.sum() ** 2 / (sums @ sums or 1))}
    for name, values, among in (
        ("claimed", directed, contest.signs != 0),
        ("claims_right", claims == contest.labels, directed),
        ("confounded_directed", directed, confounded),
        ("confounding_claims_right", confounded, claims == Relation.CONFOUNDED),
    ):
        if among.any():
            weights = contest.weights * among
            figures[name] = float(np.average(values, weights=weights))
            figures[f"{name}_interval"] = share_interval(
                values.astype(float), weights, contest.groups
            )
    return figures
