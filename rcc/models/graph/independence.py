"""Nonlinear tests of conditional independence, and the evidence of colliders that they give.

Most run many at a time, from the Gram matrix of a few orthonormal functions of each column. Column
order, units, signs and category names do not change those. Stored models depend on this arithmetic
and its constants, so both are frozen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtri

from rcc.data.columns import Column, Kind
from rcc.models.features.canonical import lone_variable
from rcc.support.arrays import Flags, Floats, Ints

_SYMMETRIC_SKEW = 1e-6
SIZE = 6
_NEW_VARIANCE = 0.02
_BASIS_RIDGE = 1e-3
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


@dataclass(frozen=True, eq=False)
class Variables:
    """Standardised values and mid-ranks in (0, 1), of shape (columns, rows), NaN where missing.

    Variable i is column `order[i]` of the table. Rows are shuffled, so the first few are a sample.
    """

    standard: Floats
    uniform: Floats
    kinds: tuple[Kind, ...]
    order: Ints

    @classmethod
    def of(cls, columns: Sequence[Column], max_rows: int) -> "Variables":
        rows = sampled_rows(len(columns[0].values), max_rows)
        forms = [_standard_form(column.values[rows], column.kind) for column in columns]
        # Names only settle the order of columns that rank their rows alike.
        keys = [
            (np.nan_to_num(uniform).tobytes(), (np.nan_to_num(standard) + 0).tobytes(), column.name)
            for (standard, uniform), column in zip(forms, columns, strict=True)
        ]
        order = np.array(sorted(range(len(columns)), key=keys.__getitem__))
        standard, uniform = np.array(forms)[order].transpose(1, 0, 2)
        return cls(standard, uniform, tuple(columns[j].kind for j in order), order)

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.standard)


def sampled_rows(rows: int, most: int) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:most]


def _standard_form(values: Floats, kind: Kind) -> Floats:
    form = np.full((2, len(values)), np.nan)
    present = np.isfinite(values)
    known = values[present]
    if not len(known) or known.min() == known.max():
        return form
    if kind == Kind.CATEGORICAL:
        # Equally common categories are told apart by where they first occur.
        _, first, codes = np.unique(known, return_index=True, return_inverse=True)
        known = first[codes].astype(float)
    variable = lone_variable(known, kind)
    symmetric = abs(np.mean(variable.standard**3)) < _SYMMETRIC_SKEW
    if symmetric and variable.ranks[np.argmax(variable.ranks != 0)] < 0:
        variable = variable.flipped()
    # Rounding hides the last bits, in which the units still show.
    form[:, present] = np.round(variable.standard, 6), variable.uniform
    return form


class Basis:
    """`functions` has shape (columns, SIZE, rows), and is zero where a cell is missing.

    A column's first function is its Gaussianised rank. Those that it has too few levels for are
    zero. `gram` has one more column, unrelated to the residuals, so that -1 pads a set of columns.
    """

    def __init__(self, variables: Variables) -> None:
        width, rows = variables.standard.shape
        self.width, self.present = width, variables.present
        self.functions, self.winsorised = np.zeros((width, SIZE, rows)), np.zeros((width, rows))
        for j, present in enumerate(self.present):
            if present.any():
                standard, uniform = variables.standard[j, present], variables.uniform[j, present]
                self.winsorised[j, present], functions = _expand(
                    standard, uniform, variables.kinds[j]
                )
                self.functions[j][:, present] = functions
        self.sizes = np.maximum(self.functions.any(axis=2).sum(axis=1), 1)
        # How many rows each two columns share.
        self.shared = np.maximum(self.present.astype(float) @ self.present.T, 1)
        self.gram = np.eye((width + 1) * SIZE)
        self.gram[:-SIZE, :-SIZE] = self._pairwise_gram()

    def value_weights(self) -> Floats:
        """Return each column's values as a combination of its functions, shape (columns, SIZE)."""
        products = np.einsum("jkr,jr->jk", self.functions, self.winsorised)
        weights = products / self.shared.diagonal()[:, None]
        weights[~weights.any(axis=1), 0] = 1
        return np.asarray(weights)

    def _pairwise_gram(self) -> Floats:
        flat = self.functions.reshape(self.width * SIZE, -1)
        gram = flat @ flat.T / np.kron(self.shared, np.ones((SIZE, SIZE)))
        np.fill_diagonal(gram, 1)
        if not self.present.all():
            # Products over different rows need not form a covariance matrix.
            spreads, axes = np.linalg.eigh(gram)
            gram = (axes * np.abs(spreads)) @ axes.T
        return np.asarray(gram + _BASIS_RIDGE * np.eye(len(gram)))


def _expand(standard: Floats, uniform: Floats, kind: Kind) -> tuple[Floats, Floats]:
    if kind == Kind.CATEGORICAL:
        levels, counts = np.unique(standard, return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")[:SIZE]]
        functions = _orthonormal((standard == commonest[:, None]).astype(float))
        return functions[0], functions
    gaussian = ndtri(uniform)
    # Far outliers would otherwise decide every fit.
    limit = 2 + 1.5 * np.abs(gaussian)
    winsorised = np.clip(standard, -limit, limit)
    winsorised = (winsorised - winsorised.mean()) / (winsorised.std() + 1e-12)
    return winsorised, _orthonormal(
        np.vstack([gaussian, winsorised, legvander(2 * uniform - 1, SIZE).T[2:]])
    )


def _orthonormal(candidates: Floats) -> Floats:
    """Gram-Schmidt, passing over any candidate that adds little."""
    rows = candidates.shape[1]
    functions, found = np.zeros((SIZE, rows)), 0
    for candidate in candidates - candidates.mean(axis=1, keepdims=True):
        residuals = candidate - (functions @ candidate / rows) @ functions
        if found < SIZE and residuals @ residuals > _NEW_VARIANCE * (candidate @ candidate) + 1e-9:
            functions[found] = residuals * np.sqrt(rows / (residuals @ residuals))
            found += 1
    return functions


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
