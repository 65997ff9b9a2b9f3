"""The labelled pairs that look most like a given one."""

from typing import NamedTuple

import numpy as np

from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import mirror_labels
from rcc.models.features.similarity import SimilaritySpace
from rcc.models.learner import Learner
from rcc.simulate.pairs import Mother, simulator_of

# Each is simulated and described anew for an explanation, which this keeps to seconds.
SEARCHED_PAIRS = 1000
# Five candidates for each neighbour.
_FEWEST_OF_A_KIND = 30
_NEIGHBOURS = 6


class Reference(NamedTuple):
    """`source` is training, simulated or given."""

    corpus: Corpus
    source: str


class Neighbour(NamedTuple):
    """If it is `mirrored`, its columns were swapped to match, and `relation` with them."""

    id: str
    relation: str
    family: str
    mirrored: bool
    distance: float


def training_pairs(model: Learner) -> Reference:
    """Draw the first training pairs again. A model stores its simulator, and no one's data."""
    if simulator := simulator_of(model.info_):
        mother, seed, count = simulator
        if count >= _FEWEST_OF_A_KIND:
            return Reference(mother.sample(min(count, SEARCHED_PAIRS), seed), "training")
    return Reference(Mother().sample(SEARCHED_PAIRS), "simulated")


def nearest(pair: Pair, corpus: Corpus) -> list[Neighbour]:
    alike = np.array([sorted(other.kinds) == sorted(pair.kinds) for other in corpus.pairs])
    corpus = corpus[alike] if alike.sum() >= _FEWEST_OF_A_KIND else corpus
    space = SimilaritySpace(corpus.pairs)
    distances = space.distances(space.place(Pairs([pair])))[0]
    labels = corpus.labels, mirror_labels(corpus.labels)
    sides = distances.argmin(axis=0)
    return [
        Neighbour(
            corpus.pairs[i].id,
            str(labels[sides[i]][i]),
            str(corpus.families[i]),
            bool(sides[i]),
            float(distances[sides[i], i]),
        )
        for i in np.argsort(distances.min(axis=0))[:_NEIGHBOURS]
    ]
