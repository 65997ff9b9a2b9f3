"""Tests links again on complete rows, where cells are missing.

The Gram matrix multiplies each two columns over the rows that they share. Its entries then come
from different rows, and what they leave unexplained by chance looks like a direct link.
"""

import numpy as np
from scipy.special import expit

from rcc.models.graph.basis import Basis
from rcc.models.graph.independence import dependence, flexible_test, z_scores
from rcc.models.graph.search import FORWARD, NO_EDGE
from rcc.support.arrays import Flags, Floats, Ints

# Conditioning sets stay small, since each further column leaves fewer complete rows.
_NEAREST = 2
_MOST_GIVEN = 4
# A link whose z-score on complete rows is this keeps half of its probability.
_DOUBTFUL = 3.0
# With nothing held fixed, so few rows must still show the link at this z-score.
_PLAIN = 4.5
# A column brings six terms to the regression, so this leaves over three rows a term.
_ROWS_A_COLUMN = 20
# With this share of the rows, a standard error is within about 5% of that on all of them.
_NEARLY_COMPLETE = 0.9


def has_many_gaps(basis: Basis) -> Flags:
    """Say for each two columns whether they share clearly fewer rows than the table has."""
    return np.asarray(basis.shared < _NEARLY_COMPLETE * basis.present.shape[1])


def retested(relations: Floats, basis: Basis, upstream: Flags) -> Floats:
    """Move probability to "no edge" for each link that other columns explain on complete rows."""
    if basis.present.all():
        return relations
    linked, parents = relations[:, :, NO_EDGE] < 0.8, relations.argmax(axis=2) == FORWARD
    kept, gappy = np.ones(linked.shape), has_many_gaps(basis)
    for x, y in np.argwhere(np.triu(linked)):
        usable = upstream[:, x] | upstream[:, y]
        usable[[x, y]] = False
        near = np.flatnonzero(usable & (linked[x] | linked[y]))
        left = dependence(basis, np.tile([x, y], (len(near), 1)), near[:, None]).strength
        near = near[np.argsort(left, kind="stable")]
        sets = {(j,) for j in near[:_NEAREST]}
        for members in (parents[:, x], parents[:, y], linked[x] & linked[y]):
            sets.add(tuple(near[members[near]][:_MOST_GIVEN]))
        weakest = min(_strength(basis, x, y, np.array(given, int)) for given in sets)
        if gappy[x, y]:
            # The model does not know how few rows this pair has, so some test must show the link.
            tests = (flexible_test(basis, x, y, np.array(given, int)) for given in {(), *sets})
            weakest = min(weakest, max(test[1].max() for test in tests))
        kept[x, y] = kept[y, x] = expit(3 * (weakest - _DOUBTFUL))
    relations = relations * kept[:, :, None]
    relations[:, :, NO_EDGE] += 1 - kept
    return relations


def _strength(basis: Basis, x: int, y: int, given: Ints) -> float:
    """Return the z-score on complete rows, or infinity if that test would show nothing new."""
    complete = basis.present[[x, y, *given]].all(axis=0)
    if not len(given) or complete.all() or complete.sum() < _ROWS_A_COLUMN * (len(given) + 1):
        return np.inf
    pair = np.array([[x, y]])
    alone = dependence(basis, pair, np.empty((1, 0), int)).information
    if z_scores(alone, np.array([float(complete.sum())]), basis.sizes[pair]).max() < _PLAIN:
        return np.inf
    return float(flexible_test(basis, x, y, given, least_complete=0)[1].max())
