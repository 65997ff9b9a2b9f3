"""The labelled pairs that look most like a given one."""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Kind
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import mirror_labels
from rcc.models.features.similarity import SimilaritySpace
from rcc.models.learner import Learner
from rcc.simulate.pairs import Mother, simulator_of
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Floats

# Each is simulated and described anew for an explanation, which this keeps to seconds.
SEARCHED_PAIRS = 1000
# Five candidates for each neighbour shown.
_FEWEST_OF_A_KIND = 30
# Two rows of three.
_SHOWN = 6
_REFLECTIONS = np.array(list(product((1, -1), repeat=2)))
# Frequencies at which two scatters' characteristic functions are compared.
_PROBES = np.array(list(product((0, 0.4, 0.9, 1.5), (-1.5, -0.9, -0.4, 0, 0.4, 0.9, 1.5)))).T


class Reference(NamedTuple):
    """`source` is training, simulated or given."""

    corpus: Corpus
    source: str


@dataclass(frozen=True)
class Neighbour:
    """`pair` is turned to line up with the explained one, and `relation` is turned with it."""

    pair: Pair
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
    neighbours = []
    for position in np.argsort(distances.min(axis=0))[:_SHOWN]:
        side = int(distances[:, position].argmin())
        found = corpus.pairs[position].swapped() if side else corpus.pairs[position]
        signs = best_reflection(found.values, pair)
        signs[np.array(found.kinds) == Kind.CATEGORICAL] = 1
        neighbours.append(
            Neighbour(
                replace(found, values=found.values * signs),
                str(labels[side][position]),
                str(corpus.families[position]),
                bool(side),
                float(distances[side, position]),
            )
        )
    return neighbours


def best_reflection(points: Floats, pair: Pair) -> Floats:
    """Return the signs of the axes under which `points` look most like the pair."""

    def signature(values: Floats) -> np.ndarray:
        standard = np.column_stack([unit_variance(column) for column in values.T])
        return np.asarray(np.exp(1j * standard @ _PROBES).mean(axis=0))

    target = signature(pair.values)
    gaps = [np.abs(signature(points * signs) - target).sum() for signs in _REFLECTIONS]
    return _REFLECTIONS[np.argmin(gaps)].astype(np.float64)
