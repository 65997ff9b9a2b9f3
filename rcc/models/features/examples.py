"""Featurizes a labelled corpus for training."""

import numpy as np

from rcc.data.corpus import Corpus, Embedded
from rcc.data.relations import NEITHER, Relation
from rcc.models.features.base import Featurizer
from rcc.stats.dependence import dependence_p_value
from rcc.support.jobs import progress

# Pairs a step of the progress bar. It changes no feature.
_BATCH = 512
# So one independent pair in a hundred is taken for confounded.
_SIGNIFICANCE = 0.01


def fit_featurizer(featurizer: Featurizer, corpus: Corpus) -> Featurizer:
    return featurizer.fit(corpus.pairs, corpus.labels)


def embed(featurizer: Featurizer, corpus: Corpus) -> Embedded:
    """Featurize both orientations. A pair known only not to be causal is labelled by a test."""
    batches = progress(list(corpus.pairs.batches(_BATCH)), "Embedding")
    forward, mirrored = zip(*(featurizer.transform_both(batch) for batch in batches), strict=True)
    labels = corpus.labels.astype("U11")
    for position in np.flatnonzero(labels == NEITHER):
        dependent = dependence_p_value(corpus.pairs[position]) < _SIGNIFICANCE
        labels[position] = Relation.CONFOUNDED if dependent else Relation.INDEPENDENT
    ids = np.array(corpus.pairs.ids)
    return Embedded(
        np.concatenate(forward), np.concatenate(mirrored), labels, corpus.weights, ids=ids
    )
