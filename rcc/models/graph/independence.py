"""Nonlinear tests of conditional independence, and the evidence of colliders that they give.

Most run many at a time, from the Gram matrix. Stored models depend on this arithmetic and its
constants, so both are frozen.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from rcc.models.graph.basis import SIZE, Basis
from rcc.support.arrays import Flags, Floats, Ints

# What is compared: all functions of both; x's functions with y's rank; the reverse; the two ranks.
STATISTICS = ("full", "forward", "backward", "monotone")
DEPTH = 4
_CONTEXTS = 10
_CHUNK_CELLS = 2_000_000
# Below this z-score a pair counts as separated.
SEPARATED = 2.0
_INTERACTING = 4
_RIDGE = 1e-3
_ROWS_A_COLUMN = 20


class Dependence(NamedTuple):
    """Information in nats, and its z-score under independence, each of shape (tests, 4)."""

    information: Floats
    z: Floats

    @property
    def strength(self) -> Floats:
        return np.asarray(self.z.max(axis=1))


def dependence(basis: Basis, pairs: Ints, given: Ints) -> Dependence:
    """Test each of `pairs`, shape (tests, 2), given a row of columns that -1 pads."""
    members = np.hstack([given, pairs])
    cells = (members[:, :, None] % (basis.width + 1) * SIZE + np.arange(SIZE)).reshape(
        len(pairs), members.shape[1] * SIZE
    )
    padding = np.repeat(members < 0, SIZE, axis=1)
    diagonal = np.arange(cells.shape[1])
    information = np.empty((len(pairs), len(STATISTICS)))
    step = max(_CHUNK_CELLS // cells.shape[1] ** 2, 1)
    for start in range(0, len(pairs), step):
        part = slice(start, start + step)
        gram = basis.gram[cells[part, :, None], cells[part, None, :]]
        # Repeated padding would make the matrix singular.
        gram[:, diagonal, diagonal] += padding[part]
        root = np.linalg.cholesky(gram)[:, -2 * SIZE :, -2 * SIZE :]
        information[part] = information_between(root @ root.transpose(0, 2, 1))
    x, y = pairs.T
    spent = (basis.sizes[given] * (given >= 0)).sum(axis=1)
    sizes = basis.sizes[pairs]
    return Dependence(information, z_scores(information, basis.shared[x, y] - spent, sizes))


def information_between(covariance: Floats) -> Floats:
    """Return the STATISTICS for covariances of x's functions and then y's."""
    xx, yy = covariance[:, :SIZE, :SIZE], covariance[:, SIZE:, SIZE:]
    xy = covariance[:, :SIZE, SIZE:]
    y_given_x = yy - xy.transpose(0, 2, 1) @ np.linalg.solve(xx, xy)
    x_given_y = xx[:, 0, 0] - (xy[:, :1] @ np.linalg.solve(yy, xy[:, 0, :, None]))[:, 0, 0]
    shares = [
        np.linalg.det(y_given_x) / np.linalg.det(yy),
        y_given_x[:, 0, 0] / yy[:, 0, 0],
        x_given_y / xx[:, 0, 0],
        1 - xy[:, 0, 0] ** 2 / (xx[:, 0, 0] * yy[:, 0, 0]),
    ]
    return np.asarray(-np.log(np.clip(np.column_stack(shares), 1e-12, 1)) / 2)


def z_scores(information: Floats, rows: Floats, sizes: Ints) -> Floats:
    """Bartlett's chi-square, made normal by Wilson and Hilferty's cube root."""
    x_size, y_size = sizes.T
    freedom = np.column_stack([x_size * y_size, x_size, y_size, np.ones_like(x_size)])
    chi_square = 2 * information * np.maximum(rows - (x_size + y_size + 3) / 2, 0)[:, None]
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(chi_square / freedom) - 1 + variance) / np.sqrt(variance))


class Separation:
    """For every pair, a greedy search for the few columns that best explain its dependence away.

    `strengths[k]` is the matrix of z-scores given the best k columns, `weakest` their minimum,
    and `separators[i, j]` the set that reaches it. Given `upstream`, which says whether i may lead
    to j, only a column that may lead to one of a pair's ends can explain the pair away.
    """

    def __init__(self, basis: Basis, upstream: Flags | None = None) -> None:
        width = basis.width
        pairs = np.column_stack(np.triu_indices(width, 1))
        x, y = pairs.T
        strengths = np.empty((DEPTH + 1, len(pairs)))
        strengths[:] = dependence(basis, pairs, np.empty((len(pairs), 0), int)).strength
        chosen = np.full((len(pairs), DEPTH), -1)
        link = np.full((width, width), -np.inf)
        link[x, y] = link[y, x] = strengths[0]
        # Only a column that depends on both ends can separate them.
        promise = np.minimum(link[x], link[y])
        if upstream is not None:
            promise[~(upstream.T[x] | upstream.T[y])] = -np.inf
        contexts = np.argsort(-promise, axis=1, kind="stable")
        contexts = contexts[:, : min(_CONTEXTS, width - 2)]
        # A column that may not be used becomes padding, which counts as chosen already.
        contexts[np.isneginf(np.take_along_axis(promise, contexts, axis=1))] = -1
        active = np.arange(len(pairs))
        for depth in range(min(DEPTH, width - 2)):
            active = active[strengths[depth, active] > SEPARATED]
            options = contexts[active]
            owner, slot = np.nonzero((options[:, :, None] != chosen[active, None]).all(axis=2))
            given = np.column_stack([chosen[active[owner], :depth], options[owner, slot]])
            found = np.full(options.shape, np.inf)
            found[owner, slot] = dependence(basis, pairs[active[owner]], given).strength
            best = found.min(axis=1)
            best = np.where(np.isfinite(best), best, strengths[depth, active])
            strengths[depth + 1 :, active] = best
            helps = best < strengths[depth, active]
            active, picked = active[helps], options[helps, found[helps].argmin(axis=1)]
            chosen[active, depth] = picked
        self.strengths = np.zeros((DEPTH + 1, width, width))
        self.strengths[:, x, y] = self.strengths[:, y, x] = strengths
        self.weakest: Floats = self.strengths.min(axis=0)
        self.separators = np.full((width, width, DEPTH), -1)
        self.separators[x, y] = self.separators[y, x] = chosen


def without_others(basis: Basis, cause: int, effect: int, others: Ints, rows: int) -> Floats:
    """Return the effect less the others' terms of an additive model that has the cause in it."""
    design = basis.functions[[*others, cause], :, :rows].reshape((len(others) + 1) * SIZE, -1)
    target = basis.winsorised[effect, :rows]
    weights = _regress(design * basis.present[effect, :rows], target[None])[0]
    return np.asarray(target - weights[:-SIZE] @ design[:-SIZE])


def own_term(basis: Basis, cause: int, effect: int, others: Ints) -> tuple[Floats, Floats]:
    """Return the cause's term in an additive model of the effect's ranks, and what is left over.

    Both are NaN in the rows that were not used.
    """
    used = basis.present[[cause, effect, *others]].all(axis=0)
    if used.sum() < _ROWS_A_COLUMN * (len(others) + 1):
        used = basis.present[cause] & basis.present[effect]
    functions = basis.functions[[*others, cause]][:, :, used]
    design = np.vstack([np.ones(used.sum()), *functions])
    target = basis.functions[effect, 0, used]
    weights = _regress(design, target[None])[0]
    term, residuals = np.full((2, basis.present.shape[1]), np.nan)
    term[used], residuals[used] = weights[-SIZE:] @ design[-SIZE:], target - weights @ design
    return term, residuals


def flexible_test(
    basis: Basis, cause: int, effect: int, others: Ints, least_complete: float = 0.25
) -> Floats:
    """Return information and z-scores given the others, their products and their joint effect.

    The Gram matrix knows only additive terms, and so leaves some dependence unexplained. If under
    `least_complete` of the rows have every cell, the others' gaps are filled with their means.
    """
    complete = basis.present[[cause, effect, *others]].all(axis=0)
    if complete.sum() < least_complete * complete.size:
        complete = basis.present[cause] & basis.present[effect]
    rows = int(complete.sum())
    functions = basis.functions[[cause, effect, *others]]
    functions = functions if complete.all() else functions[:, :, complete]
    ends = functions[:2].reshape(2 * SIZE, rows)
    design = np.vstack([np.ones(rows), *functions[2:]])
    if len(others) > 1:
        ranks = functions[2 : 2 + _INTERACTING, 0]
        first, second = np.triu_indices(len(ranks), 1)
        design = np.vstack([design, ranks[first] * ranks[second]])
        # The joint effect comes from a fit with the cause in it, whose own terms are left out.
        weights = _regress(np.vstack([design, functions[0]]), ends[SIZE : SIZE + 1])[0]
        joint = np.tanh(weights[:-SIZE] @ design / 1.5)
        squared = joint * joint
        design = np.vstack([design, joint, squared, squared * joint, squared * squared])
    residuals = ends - _regress(design, ends) @ design
    covariance = residuals @ residuals.T / max(rows, 1) + _RIDGE * np.eye(2 * SIZE)
    information = information_between(covariance[None])
    free = np.array([float(rows - len(design))])
    return np.vstack([information, z_scores(information, free, basis.sizes[[[cause, effect]]])])


def _regress(design: Floats, targets: Floats) -> Floats:
    ridge = _RIDGE * max(design.shape[1], 1) * np.eye(len(design))
    return np.asarray(np.linalg.solve(design @ design.T + ridge, design @ targets.T).T)


def collider_evidence(
    basis: Basis, separation: Separation, candidates: Flags, leaning: Floats
) -> dict[str, Floats]:
    """Return matrices whose entry [a, m] bears on a → m. `leaning` holds log-odds of the same.

    Conditioning on m ties a to b if both cause it, and otherwise tends to separate them.
    """
    weakest = separation.weakest
    triples = [
        (a, middle, b)
        for middle, neighbours in enumerate(candidates)
        for a, b in combinations(np.flatnonzero(neighbours), 2)
        if weakest[a, b] < min(weakest[a, middle], weakest[b, middle])
    ]
    a, middle, b = np.array(triples, int).reshape(-1, 3).T
    ends, given = np.column_stack([a, b]), separation.separators[a, b]
    given = np.where(given == middle[:, None], -1, given)
    without = dependence(basis, ends, given).strength
    rise = dependence(basis, ends, np.column_stack([given, middle])).strength - without
    trust = np.clip((np.minimum(weakest[a, middle], weakest[b, middle]) - 2) / 4, 0, 1)
    a, b, middle = np.r_[a, b], np.r_[b, a], np.tile(middle, 2)
    rise, trust = np.tile(rise, 2), np.tile(trust, 2)
    vote = trust * np.tanh((rise - 0.3) / 3)

    def gathered(how: np.ufunc, values: Floats) -> Floats:
        matrix = np.zeros_like(weakest)
        how.at(matrix, (a, middle), values)
        return matrix

    collides = gathered(np.maximum, vote)
    # Meek's first rule: if b → m, and m is no collider, then m → a.
    inward = np.tanh(leaning / 2 + 2 * (collides - collides.T))[b, middle]
    passes_on = np.maximum(-vote, 0) * inward
    return {
        "collider_best": collides,
        "collider_rise": gathered(np.maximum, trust * rise),
        "collider_fall": gathered(np.minimum, trust * rise),
        "collider_votes": gathered(np.add, vote),
        "collider_triples": gathered(np.add, trust),
        "collider_agrees": gathered(np.add, np.maximum(vote, 0) * inward),
        "passes_on_best": gathered(np.maximum, passes_on),
        "passes_on_votes": gathered(np.add, passes_on),
    }
