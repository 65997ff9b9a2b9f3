"""Finds the kinds of pair on which a challenger has become much worse than the champion.

A few dozen false labels can turn a model round on pairs just like theirs, and on no simulated one.
So the labelled pairs themselves are sliced, and judged by evidence that never reads their labels.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import binom
from sklearn.cluster import KMeans

from rcc.data.columns import Column, Kind
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, is_right, label_signs
from rcc.diagnostics import Code
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.pairs.judge import judge
from rcc.models.features.sketch import excerpt, sketches
from rcc.models.learner import Learner, simulated_half
from rcc.models.store import bundled
from rcc.ops.two_sample import distinct, pooled_scaled
from rcc.stats.dependence import dependence_p_value
from rcc.stats.residuals import Residualiser
from rcc.support.arrays import Floats, Texts

# Half of the fewest labels that were seen to turn a model round.
_SLICE_SIZE = 25
# It bounds the time of a promotion to about half a minute.
MOST_PAIRS = 5000
_ALPHA = 0.05
_SURE_ODDS = 4
# False labels beside true ones make a model unsure before they turn it round.
_FADED = 0.2
_DIRECTIONS = [str(relation) for relation in RELATIONS[:2]]


class Slice(NamedTuple):
    """Each model has a score from 0 to 1 for each pair, and `meaning` says what a 1 stands for."""

    meaning: str
    champion: Floats
    challenger: Floats
    disputed: tuple[str, ...] = ()

    @property
    def drop(self) -> float:
        return float(np.mean(self.champion - self.challenger))

    @property
    def p_value(self) -> float:
        """That of a one-sided sign test."""
        gains = self.challenger - self.champion
        return float(binom.cdf((gains > 0).sum(), np.count_nonzero(gains), 0.5))

    def __str__(self) -> str:
        return (
            f"{self.meaning} on {self.challenger.sum():.0f} of {len(self.champion):,} pairs, "
            f"the champion on {self.champion.sum():.0f}"
        )


def much_worse(slices: list[Slice], max_drop: float) -> list[Slice]:
    """Return those that drop by more than this, and by more than luck over them all."""
    found = [one for one in slices if one.drop > max_drop and one.p_value < _ALPHA / len(slices)]
    return sorted(found, key=lambda one: -one.drop)


def disputed(slices: list[Slice], max_drop: float) -> list[str]:
    """If any slice is much worse, list its disputed pairs, and those wherever they are common."""
    worse = much_worse(slices, max_drop)
    common = (one for one in slices if len(one.disputed) > max_drop * len(one.champion))
    return list(dict.fromkeys(id for one in (*worse, *common) if worse for id in one.disputed))


def by_family(corpus: Corpus, challenger: Floats, champion: Floats) -> list[Slice]:
    """The scores are those of the causal pairs."""
    families = corpus.families[label_signs(corpus.labels) != 0]
    return [
        Slice(f"is right in {name}", champion[families == name], challenger[families == name])
        for name in np.unique(families)
    ]


def by_likeness(own: Corpus, challenger: Learner, champion: Learner) -> list[Slice]:
    """Cluster own pairs, and count the champion's agreements with the evidence that are kept.

    Where additive noise fits a whole slice, the evidence is the one direction in which it does
    (Hoyer and others, 2009). Elsewhere it is what the champion claims, or else a direction that
    simulated pairs alone have made the bundled model sure of.
    """
    # A long pair whose excerpt is constant has no sketch.
    if not len(own := own[np.array([not excerpt(pair).pair.defect() for pair in own.pairs])]):
        return []
    found = sketches(own.pairs)
    count = max(len(distinct(found)) // _SLICE_SIZE, 1)
    clusters = KMeans(count, random_state=0).fit_predict(pooled_scaled(found, found[:0]))
    old, now = (model.assess(own.pairs).probabilities for model in (champion, challenger))
    forward, backward = simulated_half(bundled("hybrid")).assess(own.pairs).probabilities.T[:2]
    leans = np.where(forward > backward, *_DIRECTIONS)
    is_sure = np.maximum(forward, backward) > _SURE_ODDS * np.minimum(forward, backward)
    claims = _claims(champion, own.pairs)
    prior = np.where(claims != "", claims, np.where(is_sure, leans, ""))
    fits = np.array([_additive_fits(pair) for pair in own.pairs])
    slices = []
    for cluster in np.unique(clusters):
        inside = clusters == cluster
        meaning, evidence = "still agrees with earlier models", prior[inside]
        if (directions := _additive_directions(fits[inside])) is not None:
            # The test can be fooled too, so it needs a model on its side.
            is_backed = (directions == leans[inside]) | (directions == claims[inside])
            meaning = "still agrees with a test of additive noise"
            evidence = np.where(is_backed, directions, "")
        # Gains do not count, or true labels would hide false ones on pairs that look like theirs.
        before = _stances(old[inside]) == evidence
        doubt = (old[inside] - now[inside])[np.arange(len(evidence)), old[inside].argmax(axis=1)]
        has_faded = (doubt > _FADED) & (old[inside].max(axis=1) >= DEFAULT_THRESHOLD)
        after = before & (_stances(now[inside]) == evidence) & ~has_faded
        against = before & ~is_right(evidence, own.labels[inside])
        ids = tuple(own.pairs[inside][against].ids)
        slices.append(Slice(meaning, 1.0 * before, 1.0 * after, ids))
    return slices


def _claims(champion: Learner, pairs: Pairs) -> Texts:
    """A claim that rests on the columns' shapes is a habit of tables, which a domain may break."""
    verdicts = [
        "" if Code.RESTS_ON_SHAPES in (one.kind for one in said.diagnostics) else said.verdict
        for said in judge(champion, pairs)
    ]
    return np.where(np.isin(verdicts, RELATIONS), verdicts, "")


def _stances(chances: Floats) -> Texts:
    """Return the relation that a model is sure of, or else the direction to which it leans."""
    is_sure = chances.max(axis=1) >= DEFAULT_THRESHOLD
    return np.array(RELATIONS)[np.where(is_sure, chances.argmax(1), chances[:, :2].argmax(1))]


def _additive_fits(pair: Pair) -> list[float]:
    """Return, for each column as the cause, the p-value that the residuals do not depend on it."""
    # Noise that is added to a curve makes no counts or categories, so the test would be unfair.
    if Kind.CATEGORICAL in pair.kinds or any(len(np.unique(v)) < pair.rows / 4 for v in pair):
        return [0, 0]
    p_values = []
    for cause, effect in ((pair[0], pair[1]), (pair[1], pair[0])):
        fit = Residualiser([Column("cause", cause, Kind.NUMERIC)], None, pair.rows)
        residuals = fit.residuals(effect[:, None])[:, 0]
        p_values.append(dependence_p_value(Pair(np.column_stack([cause, residuals]))))
    return p_values


def _additive_directions(fits: Floats) -> Texts | None:
    """One pair can pass the test by its lack of power, so a sign test pools the p-values."""
    low = int((fits.max(axis=1) < 0.5).sum())
    one_way = (fits.min(axis=1) < _ALPHA) & (fits.max(axis=1) >= _ALPHA)
    if binom.sf(low - 1, len(fits), 0.5) < _ALPHA or one_way.mean() < 0.5:
        return None
    return np.where(one_way, np.array(_DIRECTIONS)[fits.argmax(axis=1)], "")
