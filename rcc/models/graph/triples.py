"""The features of appendix C of Lopez-Paz et al. (2015): a pair, embedded with one context."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Ge
from sklearn.utils.validation import check_is_fitted

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair, Pairs
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.models.graph.base import Examples, TableFeaturizer
from rcc.models.graph.basis import Variables
from rcc.support.arrays import Flags, Texts
from rcc.support.estimators import Seed, Size

Triple = tuple[int, int, int]
# Triples grow with the cube of the columns, and a wide table must not swamp the corpus.
_TRAINING_TRIPLES = 12
# Bounds the memory, and changes no feature.
_BATCH = 256


@dataclass(eq=False, repr=False)
class TripleFeatures(TableFeaturizer):
    """Embeds (u), (v) and (u, v, w) for every context w, on at most `max_rows` rows.

    A table of three columns gives three triples in two orientations: the paper's six examples.
    """

    # The cost is cubic in the columns.
    max_columns = 30

    n_features: Size = 100
    max_rows: Annotated[int, Ge(2)] = 2000
    random_state: Seed = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        tables = [Variables.of(item.columns, self.max_rows) for item in X]
        samples = Pairs(_sample(table, _triples(len(table))[0]) for table in tables)
        embedding = KernelMeanEmbedding(self.n_features, random_state=self.random_state)
        self.embedding_ = embedding.fit(samples)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return self.embedding_.get_feature_names_out()

    def describe(self, columns: Sequence[Column], skeleton: Flags | None = None) -> Examples:
        table = Variables.of(columns, self.max_rows)
        triples = _triples(len(table))
        if skeleton is not None:
            triples = [t for t in triples if skeleton[table.order[t[0]], table.order[t[1]]]]
        return self._embed(table, triples)

    def describe_for_training(self, columns: Sequence[Column]) -> Examples:
        table = Variables.of(columns, self.max_rows)
        triples = _triples(len(table))
        chosen = np.random.default_rng(0).permutation(len(triples))[:_TRAINING_TRIPLES]
        return self._embed(table, [triples[number] for number in chosen])

    def _embed(self, table: Variables, triples: list[Triple]) -> Examples:
        check_is_fitted(self)
        sides = np.empty((2, len(triples), len(self.embedding_.phases_)), np.float32)
        for start in range(0, len(triples), _BATCH):
            samples = Pairs(_sample(table, triple) for triple in triples[start : start + _BATCH])
            sides[:, start : start + _BATCH] = self.embedding_.transform_both(samples)
        pairs = np.array(triples, int).reshape(-1, 3)[:, :2]
        return Examples(table.order[pairs], sides[0], sides[1])


def _triples(width: int) -> list[Triple]:
    """Two columns have no context, which -1 stands for."""
    contexts = range(width) if width > 2 else [-1]
    return [
        (u, v, w) for u, v in combinations(range(width), 2) for w in contexts if w not in (u, v)
    ]


def _sample(table: Variables, triple: Triple) -> Pair:
    values = table.standard[list(triple)].T
    if triple[2] < 0:
        values[:, 2] = np.random.default_rng(0).standard_normal(len(values))
    complete = ~np.isnan(values).any(axis=1)
    values = values[complete] if complete.sum() > 1 else np.nan_to_num(values)
    return Pair(values, names=("u", "v", "w"), kinds=(Kind.NUMERIC,) * 3)
