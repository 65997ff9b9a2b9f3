"""Which edges have a direction that the data or the knowledge settles."""

from itertools import combinations

import numpy as np

from rcc.data.columns import Kind
from rcc.data.corpus import MOST_COARSE_VALUES
from rcc.models.graph.basis import Basis, Variables
from rcc.models.graph.independence import dependence
from rcc.models.graph.search import BACKWARD, CONFOUNDED, FORWARD, NO_EDGE, Constraints
from rcc.stats.normal import normality_p_value
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import reachable

# An arrow needs this share of its edge's probability.
SETTLED = 0.75
# The z-scores above which two columns plainly go together, and below which they no longer do.
_PLAIN, _SEPARATED = 5.0, 3.0
# A Gaussian pair fails the test of normality, and so may get an arrow, once in a thousand times.
_NORMALITY_LEVEL = 0.001
# Knowledge of other edges does not overrule a direction with this share.
_SURE = 0.97
# Two columns count as independent within two standard errors.
_INDEPENDENT = 2.0
# A collider turns even odds into a share of 8/9, which passes SETTLED.
_COLLIDER_ODDS = 8


def oriented_edges(
    edges: Flags, probabilities: Floats, confounded: Floats, known: Constraints, table: Variables
) -> Flags:
    """A Gaussian pair looks the same either way round, so only its neighbours can orient it."""
    sure = edges & (probabilities > SETTLED * (probabilities + probabilities.T))
    sure &= probabilities > probabilities.T + confounded
    oriented = edges & known.barred.T
    for cause, effect in np.argwhere(sure & ~oriented):
        oriented[cause, effect] = not is_gaussian(table, *sorted((cause, effect)))
    apart = ~(edges | edges.T | np.eye(len(edges), dtype=bool))
    oriented |= sure & _joins(apart, edges)
    # Meek's rules: the other direction would make a new collider, or a cycle.
    while (more := sure & ~oriented & (_joins(oriented.T, apart) | reachable(oriented))).any():
        oriented |= more
    return np.asarray(oriented)


def _joins(first: Flags, second: Flags) -> Flags:
    return np.asarray(first.astype(np.float32) @ second > 0)


def is_gaussian(table: Variables, x: int, y: int) -> bool:
    pair = table.standard[[x, y]][:, table.present[x] & table.present[y]]
    if Kind.CATEGORICAL in (table.kinds[x], table.kinds[y]) or pair.shape[1] < 3:
        return False
    if min(len(np.unique(values)) for values in pair) <= MOST_COARSE_VALUES:
        return False
    return normality_p_value(pair[0], pair[1]) > _NORMALITY_LEVEL


def with_consequences(known: Constraints, relations: Floats, basis: Basis) -> Constraints:
    """Also forbid b → m, where m passes a link on between a and b, and b cannot lead to a.

    Such an m is no collider, so b → m would need m → a: Meek's first rule, widened to tiers.
    """
    linked, barred = relations[:, :, NO_EDGE] < 0.5, known.barred
    before = reachable(known.earlier | known.required)
    triples = [
        (a, middle, b)
        for middle, near in enumerate(linked)
        for a, b in np.argwhere(np.outer(near, near) & ~linked & (before | barred[middle, :, None]))
        if a != b and not (barred[middle, b] or barred[b, middle])
    ]
    a, middle, b = np.array(triples, int).reshape(-1, 3).T
    passes_on = _passes_on(basis, a, middle, b)
    implied = np.zeros_like(barred)
    implied[b[passes_on], middle[passes_on]] = True
    forward = relations[:, :, FORWARD]
    implied &= forward < _SURE * (forward + forward.T)
    # Where the rule points both ways, the data does not fit it.
    return known._replace(forbidden=known.forbidden | (implied & ~implied.T))


def with_colliders(relations: Floats, basis: Basis) -> Floats:
    """Lean a → m ← b, and away from a - b, where a and b are independent until m is held fixed."""
    linked = relations[:, :, FORWARD] + relations[:, :, BACKWARD] > 0.5
    pairs = np.argwhere(np.triu(_joins(linked, linked), 1))
    pairs = pairs[dependence(basis, pairs, pairs[:, :0]).strength < _INDEPENDENT]
    owner, middle = np.nonzero(linked[pairs[:, 0]] & linked[pairs[:, 1]])
    tied = dependence(basis, pairs[owner], middle[:, None]).strength > _PLAIN
    odds = np.ones(linked.shape)
    odds[pairs[owner[tied]], middle[tied, None]] = _COLLIDER_ODDS
    forward = relations[:, :, FORWARD]
    leaning = forward * odds
    forward = (forward + forward.T) * leaning / np.maximum(leaning + leaning.T, 1e-300)
    relations = np.dstack([forward, forward.T, relations[:, :, [CONFOUNDED, NO_EDGE]]])
    a, b = pairs[owner[tied]].T
    relations[np.r_[a, b], np.r_[b, a], NO_EDGE] *= _COLLIDER_ODDS
    return np.asarray(relations / relations.sum(axis=2, keepdims=True))


def with_doubts_unoriented(relations: Floats, basis: Basis, table: Variables) -> Floats:
    """Turn "confounded" into an edge of unknown direction, where the data cannot support it.

    A Gaussian pair looks the same whatever links it. And were a - m and m - b both confounded,
    m would be a collider, and could not pass a link on.
    """
    marked = relations.argmax(axis=2) == CONFOUNDED
    doubted = np.zeros_like(marked)
    for x, y in np.argwhere(np.triu(marked)):
        doubted[x, y] = is_gaussian(table, x, y)
    triples = [
        (a, middle, b)
        for middle, near in enumerate(marked)
        for a, b in combinations(np.flatnonzero(near), 2)
        if relations[a, b, NO_EDGE] > 0.5
    ]
    a, middle, b = np.array(triples, int).reshape(-1, 3).T
    passes_on = _passes_on(basis, a, middle, b)
    for end in (a, b):
        doubted[end[passes_on], middle[passes_on]] = True
    moved = relations[:, :, CONFOUNDED] * (doubted | doubted.T)
    return relations + moved[:, :, None] * np.array([0.5, 0.5, -1, 0])


def _passes_on(basis: Basis, a: Ints, middle: Ints, b: Ints) -> Flags:
    ends = np.column_stack([a, b])
    alone, given = (
        dependence(basis, ends, held).strength for held in (ends[:, :0], middle[:, None])
    )
    return np.asarray((alone > _PLAIN) & (given < _SEPARATED))
