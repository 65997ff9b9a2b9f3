"""What a cross-validated probe can tell: labels from shortcuts, and own pairs from a corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from rcc.data.columns import Kind
from rcc.data.corpus import Corpus, inseparable
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import label_signs
from rcc.errors import InputError
from rcc.models.features.hybrid import MarginalFeatures
from rcc.models.features.similarity import SimilaritySpace
from rcc.stats.intervals import wilson_interval
from rcc.support.arrays import Floats, Ints, Texts
from rcc.support.boosters import REPEATABLE, import_lightgbm

# The usual five-fold cross-validation, with at least two pairs a fold.
_FOLDS = 5
FEWEST_PAIRS = 2 * _FOLDS
SOURCES = {
    "marginals": "each column's own shape",
    "distinct_values": "the counts of distinct values",
    "variable_types": "the types of the columns",
    "sample_size": "the number of rows",
    "column_order": "the order of the columns",
}
# Cross-validated scores scatter more than a coin's, so they face a stricter test than a count.
_RISK_OF_A_COUNT, _RISK_OF_A_PROBE = 0.01, 0.002
# A pair is far if its neighbours are further than those of this share of the corpus's own.
FAR = 0.95
# More than one, so that a single stray pair makes nothing near.
_NEIGHBOURS = 3
# Principal components that the classifier reads, which keep it quick.
_COMPONENTS = 30


def balanced(labels: Texts | Ints, weights: Floats) -> Floats:
    """Give each class the same weight, so that guessing the commonest earns nothing."""
    codes = np.unique(labels, return_inverse=True)[1]
    return np.asarray(weights / np.bincount(codes, weights)[codes])


def probe_hits(sides: Floats, labels: np.ndarray, weights: Floats, sets: Ints, seed: int) -> Floats:
    """Return 1 for each pair predicted right; a tie shares its hit. No fold splits a set.

    `sides` has shape (orientations, pairs, features), and `labels` (orientations, pairs).
    """
    names, codes = np.unique(labels, return_inverse=True)
    numbers = np.unique(sets, return_inverse=True)[1]
    folds = np.random.default_rng(seed).permutation(numbers.max() + 1)[numbers] % _FOLDS
    support = np.zeros((len(sets), len(names)))
    for fold in range(_FOLDS):
        held = folds == fold
        known = codes[:, ~held].ravel()
        if len(np.unique(known)) < 2:
            continue
        shares = balanced(known, np.tile(weights[~held], len(sides)))
        probe = (
            import_lightgbm()
            .LGBMClassifier(
                n_estimators=60,
                learning_rate=0.15,
                num_leaves=15,
                min_child_samples=min(20, 1 + len(known) // 20),
                max_bin=63,
                n_jobs=1,
                **REPEATABLE,
            )
            .fit(np.concatenate(sides[:, ~held]), known, shares / shares.mean())
        )
        for side, side_codes in zip(sides, codes, strict=True):
            answer = np.zeros((held.sum(), len(names)))
            answer[:, probe.classes_] = probe.predict_proba(side[held])
            support[held] += answer if (side_codes == codes[0]).all() else answer[:, ::-1]
    best = support > support.max(axis=1, keepdims=True) - 1e-6
    return np.asarray(best[np.arange(len(sets)), codes[0]] / best.sum(axis=1))


def find_shortcuts(corpus: Corpus, margin: float, seed: int) -> Iterator[dict[str, Any]]:
    """Yield a record for each source and each question that the labels can pose."""
    sets, signs = inseparable(corpus), label_signs(corpus.labels)
    causal = signs != 0
    relations = np.where(causal, "causal", corpus.labels)
    names, counts = np.unique(relations, return_counts=True)
    common = np.isin(relations, names[counts >= FEWEST_PAIRS])
    classes = int((counts >= FEWEST_PAIRS).sum())
    has_directions = len(np.unique(sets[causal])) >= FEWEST_PAIRS

    def record(source: str, question: str, hits: Floats, weights: Floats) -> dict[str, Any]:
        asked, chance = (causal, 1 / 2) if question == "direction" else (common, 1 / classes)
        return _judged(source, question, hits, weights, sets[asked], chance, margin)

    for source, sides in _clues(corpus).items():
        if has_directions:
            weights = corpus.weights[causal]
            # The number of rows is the same both ways, so it is tried on the pairs as they stand.
            if source == "sample_size":
                weights = balanced(signs[causal], weights)
                labels = signs[None, causal]
            else:
                labels = np.stack([signs[causal], -signs[causal]])
            if len(np.unique(labels)) == 2:
                hits = probe_hits(sides[: len(labels), causal], labels, weights, sets[causal], seed)
                yield record(source, "direction", hits, weights)
        if classes > 1 and len(np.unique(sets[common])) >= FEWEST_PAIRS:
            weights = balanced(relations[common], corpus.weights[common])
            labels = np.stack([relations[common]] * 2)
            hits = probe_hits(sides[:, common], labels, weights, sets[common], seed)
            yield record(source, "relation", hits, weights)
    if has_directions:
        weights = corpus.weights[causal]
        usual = 1 if weights @ signs[causal] >= 0 else -1
        yield record("column_order", "direction", (signs[causal] == usual).astype(float), weights)


def _clues(corpus: Corpus) -> dict[str, Floats]:
    """Return each source's features, of shape (2 orientations, pairs, features)."""
    columns = np.array([[_describe(pair, i) for pair in corpus.pairs] for i in (0, 1)])

    def both_ways(own: Floats) -> Floats:
        return np.concatenate([own, own[::-1], own - own[::-1]], axis=2)

    return {
        "marginals": np.stack(MarginalFeatures().transform_both(corpus.pairs)).astype(np.float64),
        "distinct_values": both_ways(columns[..., :2]),
        "variable_types": both_ways(columns[..., 2:4]),
        "sample_size": columns[..., 4:],
    }


def _describe(pair: Pair, column: int) -> list[float]:
    distinct = len(np.unique(pair[column]))
    # Counts alone would let the sample size in where no value repeats.
    repeated = np.log(distinct) if distinct < pair.rows else np.log(1e9)
    is_categorical = pair.kinds[column] == Kind.CATEGORICAL
    return [repeated, distinct / pair.rows, is_categorical, distinct == 2, pair.rows]


def _judged(
    source: str,
    question: str,
    hits: Floats,
    weights: Floats,
    sets: Ints,
    chance: float,
    margin: float,
) -> dict[str, Any]:
    accuracy = float(np.average(hits, weights=weights))
    # Pairs of one set count as one observation.
    effective = weights.sum() ** 2 / np.square(np.bincount(sets, weights)).sum()
    risk = _RISK_OF_A_COUNT if source == "column_order" else _RISK_OF_A_PROBE
    beats_luck = wilson_interval(accuracy, effective, risk)[0] > chance
    return {
        "check": source,
        "question": question,
        "pairs": len(hits),
        "accuracy": accuracy,
        "accuracy_interval": wilson_interval(accuracy, effective),
        "chance": chance,
        "leak": bool(beats_luck and accuracy > chance + margin),
        "message": f"From {SOURCES[source]} alone, the {question} is right for {accuracy:.0%} "
        f"of pairs, where chance gives {chance:.0%}.",
    }


@dataclass(frozen=True)
class Placement:
    """An own pair's percentile is the share of corpus pairs that have nearer neighbours.

    `told_apart` is the balanced accuracy with which a classifier tells own pairs from the corpus.
    """

    corpus: Floats
    labels: Texts
    own: Floats
    ids: list[str]
    percentiles: Floats
    told_apart: float | None

    @classmethod
    def of(cls, corpus: Corpus, own: Pairs, seed: int) -> "Placement":
        space = SimilaritySpace(corpus.pairs)
        points = space.place(own)
        within = space.distances(space.reference).min(axis=1)
        sets = inseparable(corpus)
        # With one group holding most pairs, only its outsiders would be left as neighbours.
        if np.bincount(sets).max() > len(corpus) / 2:
            sets = inseparable(replace(corpus, groups=np.arange(len(corpus)).astype(str)))
        if len(corpus) - np.bincount(sets).max() < _NEIGHBOURS:
            raise InputError("The corpus is nearly all copies of one pair, so nothing is near it.")
        within[sets[:, None] == sets] = np.inf
        usual = np.sort(_mean_neighbour_distance(within))
        percentiles = np.searchsorted(
            usual, _mean_neighbour_distance(space.distances(points).min(axis=1))
        )
        told_apart = _told_apart(space.reference, sets, points, seed)
        return cls(
            space.reference[0],
            corpus.labels,
            points[0],
            own.ids,
            percentiles / len(usual),
            told_apart,
        )

    def record(self, margin: float) -> dict[str, Any]:
        far = int(np.sum(self.percentiles > FAR))
        share = far / len(self.ids)
        interval = wilson_interval(share, len(self.ids))
        message = (
            f"Of your pairs, {share:.0%} ({far} of {len(self.ids):,}) lie far "
            f"from the corpus, where {1 - FAR:.0%} of its own do."
        )
        if self.told_apart is not None:
            message += f" A classifier tells the two apart {self.told_apart:.0%} of the time."
        return {
            "check": "distance",
            "pairs": len(self.ids),
            "far_share": share,
            "far_share_interval": interval,
            "median_percentile": float(np.median(self.percentiles)),
            "told_apart": self.told_apart,
            "percentiles": [
                {"id": id, "percentile": percentile}
                for id, percentile in zip(self.ids, self.percentiles.tolist(), strict=True)
            ],
            "leak": interval[0] > 1 - FAR and share > 1 - FAR + margin,
            "message": message,
        }


def _mean_neighbour_distance(distances: Floats) -> Floats:
    return np.asarray(np.sort(distances, axis=1)[:, :_NEIGHBOURS].mean(axis=1))


def _told_apart(corpus: Floats, sets: Ints, own: Floats, seed: int) -> float | None:
    count = own.shape[1]
    if count < FEWEST_PAIRS:
        return None
    # Many more corpus pairs than own ones would add time, and little else.
    corpus, sets = corpus[:, : 5 * count], sets[: 5 * count]
    is_own = np.repeat([0, 1], [len(sets), count])
    weights = balanced(is_own, np.ones(len(is_own)))
    sets = np.append(sets, -1 - np.arange(count))
    # The first principal components keep the probe quick.
    points = np.concatenate([corpus, own], axis=1)
    flat = PCA(_COMPONENTS, random_state=0).fit_transform(np.concatenate(points))
    hits = probe_hits(flat.reshape(2, len(sets), -1), np.stack([is_own] * 2), weights, sets, seed)
    return float(np.average(hits, weights=weights))
