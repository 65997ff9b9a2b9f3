"""Labelled pairs, raw and featurized: their strata and weights, and splits that leak nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rcc.data.columns import Kind
from rcc.data.fingerprints import content_key
from rcc.data.pairs import Pair, Pairs, as_pairs
from rcc.data.relations import Relation, as_labels, label_signs
from rcc.errors import InputError
from rcc.support.arrays import Floats, Ints, Matrix, Texts

# Causal pairs in which both columns have many values.
FINE = ("ordered", "mechanism")
BALANCED = (*FINE, "coarse_cause", "coarse_effect")
CAUSAL = (*BALANCED, "both_coarse")
# By the number of coarse columns.
KINDS = ("fine", "one_coarse", "two_coarse")
# Up to a ten-point scale. The strata of the published results are defined by it.
MOST_COARSE_VALUES = 10


@dataclass(frozen=True, eq=False)
class Corpus:
    """Pairs with their labels. `Corpus.of` and `read_labelled` make one.

    Indexing it by a slice, a mask or an array of positions gives a smaller `Corpus`.

    Attributes
    ----------
    pairs : Pairs
        The data.
    labels : ndarray of shape (pairs,)
        The name of each pair's `Relation`, or "neither" if it is only known not to be causal.
    weights : ndarray of shape (pairs,)
        How much each pair counts in training and scoring.
    groups : ndarray of shape (pairs,)
        Pairs of one group, such as those from one table, are never split apart.
    families : ndarray of shape (pairs,)
        The kind of mechanism behind each pair.

    Examples
    --------
    >>> import rcc
    >>> corpus = rcc.Corpus.of([([1, 2, 3], [1, 4, 9]), ([1, 8, 27], [1, 2, 3])], [1, -1])
    >>> corpus.labels.tolist(), len(corpus[:1])
    (['forward', 'backward'], 1)
    """

    pairs: Pairs
    labels: Texts
    weights: Floats
    groups: Texts
    families: Texts

    @classmethod
    def of(
        cls, pairs: Any, labels: Any, weights: Any = None, groups: Any = None, families: Any = None
    ) -> "Corpus":
        """Build a corpus from pairs and their labels.

        Parameters
        ----------
        pairs : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        labels : array-like of shape (pairs,)
            Relations or their names, or 1 (x causes y), -1 (y causes x) and 0 (neither).
        weights : array-like of shape (pairs,), optional
            By default all pairs weigh the same.
        groups : array-like of shape (pairs,), optional
            By default each pair is a group of its own.
        families : array-like of shape (pairs,), optional
            By default each is "unknown".
        """
        pairs = as_pairs(pairs)
        corpus = cls(
            pairs,
            as_labels(labels),
            np.ones(len(pairs)) if weights is None else np.asarray(weights, dtype=np.float64),
            np.asarray(pairs.ids if groups is None else groups, dtype=str),
            np.asarray(["unknown"] * len(pairs) if families is None else families, dtype=str),
        )
        for name in ("labels", "weights", "groups", "families"):
            if (count := len(getattr(corpus, name))) != len(pairs):
                raise InputError(f"There are {len(pairs):,} pairs but {count:,} {name}.")
        return corpus

    @classmethod
    def concatenate(cls, parts: Sequence["Corpus"]) -> "Corpus":
        return cls(
            Pairs(pair for part in parts for pair in part.pairs),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.groups for part in parts]),
            np.concatenate([part.families for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, key: slice | np.ndarray) -> "Corpus":
        return Corpus(
            self.pairs[key],
            self.labels[key],
            self.weights[key],
            self.groups[key],
            self.families[key],
        )


def coarse_columns(pair: Pair) -> list[bool]:
    # The first rows settle it for most columns.
    return [
        kind == Kind.CATEGORICAL
        or all(len(set(part.tolist())) <= MOST_COARSE_VALUES for part in (values[:40], values))
        for kind, values in zip(pair.kinds, pair, strict=True)
    ]


def stratum_of(pair: Pair, relation: str, basis: str) -> str:
    if relation in (Relation.CONFOUNDED, Relation.INDEPENDENT):
        return relation
    pair = pair if relation == Relation.FORWARD else pair.swapped()
    cause, effect = coarse_columns(pair)
    if cause or effect:
        return "both_coarse" if cause and effect else "coarse_cause" if cause else "coarse_effect"
    return "ordered" if basis in ("experiment", "precedence") else "mechanism"


def family_weights(families: Texts, labels: Texts) -> Floats:
    """Each family's causal pairs weigh 1 together, and so do those of each other relation."""
    kinds = np.where(label_signs(labels) != 0, "causal", labels)
    return 1 / shared_counts(families, kinds)


def shared_counts(families: Texts, kinds: Texts) -> Floats:
    """Return, for each pair, how many pairs have its family and its kind."""
    keys = np.char.add(np.char.add(kinds, " "), families)
    _, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[codes].astype(float)


def inseparable(corpus: Corpus) -> Ints:
    """Number the sets of pairs that a group, a copy or a mirror image links together."""
    # Imported late: reading a table must not wait for SciPy.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups = np.unique(corpus.groups, return_inverse=True)[1]
    contents = np.unique([content_key(pair) for pair in corpus.pairs], return_inverse=True)[1]
    size = len(corpus)
    links = coo_array((np.ones(size), (groups, size + contents)), shape=(2 * size, 2 * size))
    return np.unique(connected_components(links, directed=False)[1][groups], return_inverse=True)[1]


def split(corpus: Corpus, shares: Mapping[str, float], seed: int) -> dict[str, Corpus]:
    """Return shuffled parts as near their shares as the groups allow. A part may be empty."""
    rng = np.random.default_rng(seed)
    sets = inseparable(corpus)
    sizes = np.bincount(sets)
    room = np.array(list(shares.values())) / sum(shares.values()) * len(corpus)
    parts = np.empty(len(sizes), int)
    shuffled = rng.permutation(len(sizes))
    for chosen in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        parts[chosen] = room.argmax()
        room[parts[chosen]] -= sizes[chosen]
    # The sets become the groups, so that intervals resample them whole.
    regrouped = replace(corpus, groups=np.char.add("own-", sets.astype(str)))
    return {
        name: regrouped[rng.permutation(np.flatnonzero(parts[sets] == number))]
        for number, name in enumerate(shares)
    }


@dataclass(frozen=True, eq=False)
class Embedded:
    """Labelled examples after featurizing, which a task's `embed` returns.

    Parameters
    ----------
    forward, mirrored : ndarray of shape (examples, features)
        The features of each example, and of its mirror image.
    labels : ndarray of shape (examples,)
        The name of each relation, as it holds for `forward`.
    weights : ndarray of shape (examples,)
        How much each example counts.
    names : tuple of str, optional
        The names of the features.
    ids : ndarray of shape (examples,), optional
        The names of the examples.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc import extend
    >>> rises = np.float32([[2], [-1]])
    >>> data = extend.Embedded(rises, -rises, np.array(["forward", "backward"]), np.ones(2))
    >>> len(data), data[:1].mirrored.shape
    (2, (1, 1))
    """

    forward: Matrix
    mirrored: Matrix
    labels: Texts
    weights: Floats
    names: tuple[str, ...] = ()
    ids: Texts | None = None

    @classmethod
    def concatenate(cls, parts: Sequence["Embedded"]) -> "Embedded":
        forward, mirrored, labels, weights = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("forward", "mirrored", "labels", "weights")
        )
        return cls(forward, mirrored, labels, weights, parts[0].names)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, key: slice | np.ndarray) -> "Embedded":
        return Embedded(
            self.forward[key],
            self.mirrored[key],
            self.labels[key],
            self.weights[key],
            self.names,
            None if self.ids is None else self.ids[key],
        )
