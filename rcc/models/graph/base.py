"""What every featurizer of tables offers: examples that are pairs of columns."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rcc.data.columns import Column
from rcc.data.corpus import Embedded
from rcc.data.shards.graphs import GraphCorpus
from rcc.models.features.base import probe_columns
from rcc.support.arrays import Flags, Ints, Matrix, Texts
from rcc.support.estimators import Estimator
from rcc.support.jobs import progress


class Examples(NamedTuple):
    """Features of pairs of columns, in both orientations. A pair may occur many times, or never."""

    pairs: Ints  # (examples, 2): positions in the table
    forward: Matrix
    mirrored: Matrix


class TableFeaturizer(Estimator):
    """It is fitted to a corpus of graphs, and saved as a `Featurizer` is."""

    max_columns: ClassVar[int]

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def describe(self, columns: Sequence[Column], skeleton: Flags | None = None) -> Examples:
        """Describe the pairs that may be edges, or those of a symmetric `skeleton`.

        Neither the examples nor their order depend on the order of the columns.
        """
        raise NotImplementedError

    def describe_for_training(self, columns: Sequence[Column]) -> Examples:
        return self.describe(columns)

    def probe(self) -> tuple[Matrix, Matrix]:
        """Return the features of a fixed table, as `Featurizer.probe` does for pairs."""
        examples = self.describe(probe_columns())
        return examples.forward, examples.mirrored

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        raise NotImplementedError


def embed(featurizer: TableFeaturizer, corpus: GraphCorpus) -> Embedded:
    forward, mirrored, labels = [], [], []
    for item in progress(corpus, "Embedding"):
        examples = featurizer.describe_for_training(item.columns)
        forward.append(examples.forward)
        mirrored.append(examples.mirrored)
        labels.append(item.labels(examples.pairs))
    joined = np.concatenate(labels)
    names = tuple(map(str, featurizer.get_feature_names_out()))
    return Embedded(
        np.concatenate(forward), np.concatenate(mirrored), joined, np.ones(len(joined)), names
    )
