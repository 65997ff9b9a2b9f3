"""How far a user's own pairs lie from a corpus."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from rcc.data.corpus import Corpus, inseparable
from rcc.data.pairs import Pairs
from rcc.errors import InputError
from rcc.models.features.similarity import SimilaritySpace
from rcc.stats.intervals import wilson_interval
from rcc.support.arrays import Floats, Ints, Texts
from rcc.training.audit.shortcuts import FEWEST_PAIRS, balanced, probe_hits

# A pair is far if its neighbours are further than those of this share of the corpus's own.
FAR = 0.95
# More than one, so that a single stray pair makes nothing near.
_NEIGHBOURS = 3
# Principal components that the classifier reads, which keep it quick.
_COMPONENTS = 30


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
