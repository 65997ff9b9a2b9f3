"""The best order score search (BOSS; Andrews and others, 2023), and a sampler of orders near it.

Given an order, each column takes its parents from those before it, by growing and shrinking a
Gaussian regression under the BIC. Stored models depend on this arithmetic, so it is frozen.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from rcc.models.features.base import uniform
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.compiled import kernel, prebuilt
from rcc.support.jobs import progress

# A term with less of its variance left is a copy of those chosen.
_LEAST_NEW = 4e-3
_MOST_SWEEPS = 8
_TIE = 1e-4


class Terms(NamedTuple):
    """Where the columns lie in a Gram matrix. A block of terms enters a regression as a whole."""

    blocks: list[Ints]
    owners: Ints
    targets: list[Ints]


class Family(NamedTuple):
    """A column's chosen blocks. Scores and gains are twice the log-likelihood, less a price."""

    score: float
    blocks: Ints
    gains: Floats


@prebuilt("f8[:, :], i8[:], i8[:], f8, f8, f8[:]")
def grow_and_shrink(
    gram: Floats, terms: Ints, starts: Ints, rows: float, price: float, out: Floats
) -> None:
    """Fill `out` with what dropping each chosen block would lose, and then with the whole score.

    `terms` lists the blocks, which begin at `starts`, and from the last of those on, the targets.
    """
    size, count = len(terms), len(starts) - 1
    matrix, swept = np.empty((size, size)), np.zeros(size, np.int8)
    for i in range(size):
        for j in range(size):
            matrix[i, j] = gram[terms[i], terms[j]]
    chosen, total = np.zeros(count, np.int8), 0.0
    for _ in range(4 * count + 1):
        best, most = -1, 1e-9
        for block in range(count):
            gain = _toggle_gain(matrix, swept, starts, block, chosen[block], rows, price)
            out[block] = -gain * chosen[block]
            if gain > most:
                best, most = block, gain
        if best < 0:
            break
        for term in range(starts[best], starts[best + 1]):
            if swept[term] if chosen[best] else matrix[term, term] > _LEAST_NEW:
                _sweep(matrix, term, -1.0 if chosen[best] else 1.0)
                swept[term] = 1 - swept[term]
        chosen[best], total = 1 - chosen[best], total + most
    out[count] = total


@kernel
def _toggle_gain(
    matrix: Floats, swept: Ints, starts: Ints, block: int, chosen: int, rows: float, price: float
) -> float:
    first, own, targets = starts[block], starts[block + 1] - starts[block], len(swept) - starts[-1]
    small, before = np.empty((own + targets, own + targets)), np.empty((targets, targets))
    for i in range(own + targets):
        for j in range(own + targets):
            small[i, j] = matrix[
                first + i if i < own else starts[-1] + i - own,
                first + j if j < own else starts[-1] + j - own,
            ]
            if i >= own and j >= own:
                before[i - own, j - own] = small[i, j]
    used = 0
    for i in range(own):
        if swept[first + i] if chosen else small[i, i] > _LEAST_NEW:
            _sweep(small, i, 1.0)
            used += 1
    gain = 0.0
    for i in range(targets):
        old, new = max(before[i, i], 1e-6), max(small[own + i, own + i], 1e-6)
        gain += rows * np.log(old / new)
        before[i, i], small[own + i, own + i] = old, new
        _sweep(before, i, 1.0)
        _sweep(small, own + i, 1.0)
    return gain + (price if chosen else -price) * used * targets


@kernel
def _sweep(matrix: Floats, term: int, sign: float) -> None:
    """The sweep operator, which with a sign of -1 undoes itself (Goodnight, 1979)."""
    pivot, line = matrix[term, term], matrix[term].copy()
    for i in range(len(line)):
        share = line[i] / pivot
        for j in range(len(line)):
            matrix[i, j] -= share * line[j]
    for i in range(len(line)):
        matrix[i, term] = matrix[term, i] = sign * line[i] / pivot
    matrix[term, term] = -1 / pivot


def regress(
    gram: Floats, terms: Terms, child: int, candidates: int, rows: float, price: float
) -> Family:
    """Choose among the columns whose bits are set in `candidates`."""
    offered = [b for b, owner in enumerate(terms.owners.tolist()) if candidates >> owner & 1]
    parts = [terms.blocks[block] for block in offered]
    starts, out = np.cumsum([0, *map(len, parts)]), np.zeros(len(parts) + 1)
    grow_and_shrink(gram, np.concatenate([*parts, terms.targets[child]]), starts, rows, price, out)
    kept = np.flatnonzero(out[:-1] > 0)
    return Family(round(out[-1], 6), np.array(offered, int)[kept], out[kept])


class OrderSearch:
    """`family(child, candidates)` chooses parents. Column i may cause j where `allowed[i, j]`."""

    def __init__(self, family: Callable[[int, int], Family], owners: Ints, allowed: Flags) -> None:
        self._family, self._owners = cache(family), owners
        self._allowed = [sum(1 << i for i in np.flatnonzero(one).tolist()) for one in allowed.T]
        # Columns that knowledge puts late start late.
        self.order: list[int] = np.argsort(
            (allowed & ~allowed.T).sum(axis=0), kind="stable"
        ).tolist()

    def climb(self) -> "OrderSearch":
        """Move each column to its best place, until none moves."""
        for _ in progress(range(_MOST_SWEEPS), "Searching"):
            if not sum(self._move(column) for column in list(self.order)):
                break
        return self

    def sample(self, sweeps: int) -> Floats:
        """Return the probability of each edge, over the orders that Gibbs sampling reaches."""
        width, best = len(self.order), list(self.order)
        found = np.zeros((width, width))
        for draws in uniform(sweeps * width, stream=2).reshape(sweeps, width).tolist():
            for column, draw in enumerate(draws):
                self._move(column, draw)
            gains = self.gains()
            found += (gains > 0) / (1 + np.exp(-gains / 2))
        self.order = best
        return found / sweeps

    def families(self) -> dict[int, Family]:
        before, found = 0, {}
        for child in self.order:
            found[child] = self._family(child, before & self._allowed[child])
            before |= 1 << child
        return found

    def gains(self) -> Floats:
        """Return what each edge of the present order's graph adds to the score; others have 0."""
        gains = np.zeros((len(self.order), len(self.order)))
        for child, family in self.families().items():
            np.add.at(gains[:, child], self._owners[family.blocks], family.gains)
        return gains

    def _move(self, column: int, draw: float | None = None) -> bool:
        """Put the column in its best place, or with a `draw` in one drawn by its likelihood."""
        place, own = self.order.index(column), 1 << column
        others = [one for one in self.order if one != column]
        family, allowed = self._family, self._allowed
        before, scores = 0, [0.0]
        for other in others:
            change, after = 0.0, before | 1 << other
            if allowed[column] >> other & 1:
                change += family(column, after & allowed[column]).score
                change -= family(column, before & allowed[column]).score
            if allowed[other] & own:
                change += family(other, before & allowed[other]).score
                change -= family(other, (before | own) & allowed[other]).score
            scores.append(scores[-1] + change)
            before = after
        best = max(scores)
        if draw is not None:
            chances = np.cumsum(np.exp((np.array(scores) - best) / 2))
            new = int(np.searchsorted(chances, draw * chances[-1]))
        elif scores[place] > best - _TIE:
            return False
        else:
            new = next(at for at, score in enumerate(scores) if score > best - _TIE)
        self.order = [*others[:new], column, *others[new:]]
        return True
