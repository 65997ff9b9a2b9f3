"""A short description of a pair, by which traffic is compared with a training corpus.

Stored models hold sketches, so other traits or frequencies would need another attribute there.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Kind
from rcc.data.pairs import Pair, Pairs
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.support.arrays import Floats, Matrix

TRAITS = ("rows", "categories", "fewest_values", "distinct_share", "serial", "link", "tails")
# Frozen with the sketches in stored models.
_FEATURES = 32
WIDTH = len(TRAITS) + 5 * _FEATURES
_BLOCKS, _BLOCK_ROWS = 20, 100


class Excerpt(NamedTuple):
    """At most 2,000 rows of a pair's two columns, and the number of rows that it had."""

    pair: Pair
    rows: int


def excerpt(pair: Pair) -> Excerpt:
    """Evenly spaced blocks cover a sorted table, and still show a series as one."""
    if pair.rows <= _BLOCKS * _BLOCK_ROWS and len(pair.names) == 2:
        return Excerpt(pair, pair.rows)
    values = pair.values[:, :2]
    if pair.rows > _BLOCKS * _BLOCK_ROWS:
        starts = np.linspace(0, pair.rows - _BLOCK_ROWS, _BLOCKS).astype(int)
        values = values[(starts[:, None] + np.arange(_BLOCK_ROWS)).ravel()]
    short = replace(pair, values=values.copy(), names=pair.names[:2], kinds=pair.kinds[:2])
    return Excerpt(short, pair.rows)


def sketches(pairs: Iterable[Pair]) -> Matrix:
    """Return shape (usable pairs, WIDTH): the `TRAITS`, then a kernel mean embedding.

    Swapping the columns, or changing their units, leaves a sketch as it is.
    """
    return sketches_of(map(excerpt, pairs))


def sketches_of(excerpts: Iterable[Excerpt]) -> Matrix:
    usable = [found for found in excerpts if found.pair.defect() is None]
    if not usable:
        return np.empty((0, WIDTH), np.float32)
    upright = [replace(pair, values=_upright(pair.values)) for pair, _ in usable]
    traits = [_traits(pair, rows) for pair, (_, rows) in zip(upright, usable, strict=True)]
    forward, mirrored = _embedding().transform_both(Pairs(upright))
    gaps = np.abs(forward - mirrored)[:, _FEATURES:]
    # Models store them in half precision, which must not set stored ones apart from new ones.
    found = np.hstack([traits, (forward + mirrored) / 2, gaps / 2])
    return found.astype(np.float16).astype(np.float32)


@cache
def _embedding() -> KernelMeanEmbedding:
    return KernelMeanEmbedding(_FEATURES, gamma=0.5).fit([([0, 1], [0, 1])])


def _upright(values: Floats) -> Floats:
    """Standardise, with each column's longer tail to the right."""
    values = values / np.abs(values).max(axis=0)
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    return np.asarray(values * np.where((values * values * values).mean(axis=0) < 0, -1, 1))


def _traits(pair: Pair, rows: int) -> list[float]:
    ranks, distinct = [], []
    for column in pair:
        _, levels, counts = np.unique(column, return_inverse=True, return_counts=True)
        centred = (2 * np.cumsum(counts) - counts)[levels] - pair.rows
        ranks.append(centred / np.linalg.norm(centred))
        distinct.append(len(counts))
    return [
        np.log(rows),
        pair.kinds.count(Kind.CATEGORICAL),
        np.log(min(distinct)),
        np.mean(distinct) / pair.rows,
        min(rank[1:] @ rank[:-1] for rank in ranks),
        abs(ranks[0] @ ranks[1]),
        np.log(np.square(pair.values**2).mean(axis=0).max()),
    ]
