"""Puts a pair in a form that row order, units, offsets, signs and category names cannot change.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.stats.normal import normal_quantiles
from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel, prebuilt

_SYMMETRIC_SKEW = 1e-6
_TABLE_BINS = 8
_TABLE_LEVELS = 32


class Variable(NamedTuple):
    """`ranks` are twice the mid-ranks, centred: whole numbers that a change of sign negates."""

    standard: Floats
    ranks: Ints

    @property
    def uniform(self) -> Floats:
        return (self.ranks / len(self.ranks) + 1) / 2

    @property
    def gaussian(self) -> Floats:
        return normal_quantiles(self.uniform)

    def flipped(self) -> "Variable":
        return Variable(-self.standard, -self.ranks)


class Canonical(NamedTuple):
    """At most `max_rows` rows in a fixed shuffle, and a contingency table of all the rows."""

    x: Variable
    y: Variable
    table: Floats
    categorical: tuple[bool, bool]


def canonical(pair: Pair, max_rows: int) -> Canonical:
    codes = [
        _category_codes(pair[i]) if pair.kinds[i] == Kind.CATEGORICAL else None for i in (0, 1)
    ]
    x, y = _orient(*_as_numbers(pair, codes[0], codes[1]))
    table = _cross(*(_bin(v) if c is None else c for v, c in zip((x, y), codes, strict=True)))
    rows = _fixed_shuffle(x, y, max_rows)
    x, y = (
        _variable(v.standard[rows])
        if len(rows) < pair.rows
        else Variable(v.standard[rows], v.ranks[rows])
        for v in (x, y)
    )
    return Canonical(x, y, table, (codes[0] is not None, codes[1] is not None))


def lone_variable(values: Floats, kind: Kind) -> Variable:
    """Return a variable with a positive skew. Categories are numbered by how common they are."""
    if kind == Kind.CATEGORICAL:
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        values = np.argsort(np.argsort(-counts))[codes].astype(float)
    variable = _variable(values)
    return variable if np.mean(variable.standard**3) >= 0 else variable.flipped()


def _category_codes(values: Floats) -> Ints | None:
    """Two categories are a number up to sign. The rarest of very many are pooled."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) <= 2:
        return None
    if len(counts) > _TABLE_LEVELS:
        common = counts > np.sort(counts)[-_TABLE_LEVELS]
        # Equally common categories cannot be chosen among, so they stay unless they are countless.
        if common.sum() > 2 or len(counts) > 8 * _TABLE_LEVELS:
            return np.unique(np.where(common, np.arange(len(counts)), -1), return_inverse=True)[1][
                codes
            ]
    return codes


def _as_numbers(
    pair: Pair, x_codes: Ints | None, y_codes: Ints | None
) -> tuple[Variable, Variable]:
    """A category becomes the number that best lines it up with the other variable."""
    if x_codes is not None and y_codes is not None:
        x_scores, y_scores = _reciprocal_scores(_cross(x_codes, y_codes))
        return _variable(x_scores[x_codes]), _variable(y_scores[y_codes])
    if x_codes is not None:
        y = _variable(pair[1])
        return _mean_rank(x_codes, y), y
    x = _variable(pair[0])
    return x, _variable(pair[1]) if y_codes is None else _mean_rank(y_codes, x)


def _mean_rank(codes: Ints, other: Variable) -> Variable:
    return _variable((np.bincount(codes, other.ranks) / np.bincount(codes))[codes])


def _reciprocal_scores(table: Floats) -> tuple[Floats, Floats]:
    """Approach correspondence analysis's first axis, from a start that ignores the names."""

    def scores(counts: Floats) -> Floats:
        given_row = counts / counts.sum(axis=1, keepdims=True)
        given_column = counts / counts.sum(axis=0)
        shares = counts.sum(axis=1) / counts.sum()
        score = (
            np.log(shares)
            + np.square(given_row).sum(axis=1)
            + given_row @ np.sqrt(counts.sum(axis=0) / counts.sum())
        )
        for _ in range(8):
            score = score - shares @ score
            size = np.abs(score).max()
            if size < 1e-9:
                return np.zeros_like(score)
            # Rounding keeps the order of summation from telling equal categories apart.
            rounded = np.round(score / size, 6)
            score = given_row @ (rounded @ given_column)
        return np.asarray(rounded)

    return scores(table), scores(table.T)


def _variable(values: Floats) -> Variable:
    values = np.array(values, np.float64)
    standard, ranks = np.empty(len(values)), np.empty(len(values), np.int64)
    _standardise_and_rank(values, values.argsort(), standard, ranks)
    return Variable(standard, ranks)


def _orient(x: Variable, y: Variable) -> tuple[Variable, Variable]:
    """Make each skew positive; a symmetric variable takes its sign from the joint distribution."""

    def options(variable: Variable) -> list[Variable]:
        skew = variable.standard @ np.square(variable.standard) / len(variable.standard)
        if abs(skew) < _SYMMETRIC_SKEW:
            return [variable, variable.flipped()]
        return [variable if skew > 0 else variable.flipped()]

    choices = [(a, b) for a in options(x) for b in options(y)]
    if len(choices) == 1:
        return choices[0]
    return max(choices, key=lambda two: sum(_signatures(*two)))


def _fixed_shuffle(x: Variable, y: Variable, max_rows: int) -> Ints:
    lead, other = x.ranks, y.ranks
    forward, backward = _signatures(x, y)
    # On a falling curve the ranks look the same both ways, and only the values can decide.
    if (forward - backward or np.mean(np.cos(x.standard + 1) - np.cos(y.standard + 1))) < 0:
        lead, other = other, lead
    in_order = np.empty(len(lead), np.int64)
    _sort_by_ranks(lead, other, in_order)
    return in_order[_shuffle(len(lead), max_rows)]


@lru_cache(maxsize=2)
def _shuffle(rows: int, max_rows: int) -> Ints:
    # SplitMix64, written out because NumPy's streams may change between releases.
    keys = np.arange(1, rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys.argsort()[:max_rows].copy()


def _signatures(x: Variable, y: Variable) -> list[int]:
    found = np.empty(2, np.int64)
    _fill_signatures(x.ranks, y.ranks, found)
    return list(found.tolist())


def _bin(variable: Variable) -> Ints:
    codes = np.empty(len(variable.ranks), np.int64)
    _fill_bins(variable.ranks, codes)
    return codes


def _cross(x_codes: Ints, y_codes: Ints) -> Floats:
    height, width = int(x_codes.max()) + 1, int(y_codes.max()) + 1
    table = np.bincount(x_codes * width + y_codes, minlength=height * width).reshape(height, width)
    # With a whole first row and column, none is empty.
    if np.count_nonzero(table[0]) + np.count_nonzero(table[:, 0]) < height + width:
        table = table.compress(table.any(axis=1), 0).compress(table.any(axis=0), 1)
    return np.ascontiguousarray(table, np.float64)


@prebuilt("i8[:], i8[:], i8[:]")
def _sort_by_ranks(lead: Ints, other: Ints, out: Ints) -> None:
    by_other = sorting(other)
    regrouped = np.empty(len(lead), np.int64)
    for row in range(len(lead)):
        regrouped[row] = lead[np.uint64(by_other[row])]
    by_lead = sorting(regrouped)
    for row in range(len(lead)):
        out[row] = by_other[np.uint64(by_lead[row])]


@kernel
def sorting(ranks: Ints) -> Ints:
    """Return the stable order of centred mid-ranks: a level's rank says where its rows start."""
    rows = len(ranks)
    left, order = np.zeros(2 * rows, np.int32), np.empty(rows, np.int64)
    slots = np.empty(rows, np.int64)
    for row in range(rows):
        level = np.uint64(ranks[row] + rows)
        slots[row] = left[level]
        left[level] += 1
    for row in range(rows):
        level = np.uint64(ranks[row] + rows)
        order[np.uint64((ranks[row] + rows - left[level]) // 2 + slots[row])] = row
    return order


@prebuilt("i8[:], i8[:]")
def _fill_bins(ranks: Ints, codes: Ints) -> None:
    """Give each of a few levels a bin of its own, and otherwise cut the ranks evenly."""
    rows = len(ranks)
    bin_of = np.zeros(2 * rows, np.int32)
    for row in range(rows):
        bin_of[np.uint64(ranks[row] + rows)] = 1
    levels = 0
    for place in range(2 * rows):
        levels += bin_of[place]
        bin_of[place] = levels - 1
    if levels > 1.5 * _TABLE_BINS:
        bins = int(min(max(np.sqrt(rows / 6), 2), _TABLE_BINS))
        for code in range(bins):
            first, stop = -(-code * 2 * rows // bins), -(-(code + 1) * 2 * rows // bins)
            for slot in range(np.uint64(first), np.uint64(stop)):
                bin_of[slot] = code
    for row in range(rows):
        codes[row] = bin_of[np.uint64(ranks[row] + rows)]


@prebuilt("i8[:], i8[:], i8[:]")
def _fill_signatures(first: Ints, second: Ints, out: Ints) -> None:
    out[0], out[1] = _signature(first, second), _signature(second, first)


@kernel
def _signature(first: Ints, second: Ints) -> int:
    """An arbitrary number that sign and column order change, and row order, being exact, cannot."""
    total = 0
    for row in range(len(first)):
        a, b = first[row] / len(first), second[row] / len(first)
        mixed = 0.3 + 0.7 * a + 0.4 * b + 0.5 * a * b
        total += int(1e9 * mixed * mixed * (mixed - 0.9) * (1.3 + a * b * b))
    return total


@prebuilt("f8[:], i8[:], f8[:], i8[:]")
def _standardise_and_rank(values: Floats, order: Ints, standard: Floats, ranks: Ints) -> None:
    rows = len(values)
    largest = max(abs(values[order[0]]), abs(values[order[-1]]), 1e-300)
    root = 1 / np.sqrt(largest)
    mean = spread = 0.0
    for row in range(rows):
        values[row] *= root
    for row in range(rows):
        values[row] *= root
    middle = values[order[rows // 2]]
    for row in range(rows):
        values[row] -= middle
        mean += values[row]
    mean /= rows
    for row in range(rows):
        spread += (values[row] - mean) ** 2
    spread = max(np.sqrt(spread / rows), 1e-150)
    # Values that only rounding error separates are ties, whatever the units.
    close = 1e-11 * (values[order[rows - 1 - rows // 20]] - values[order[rows // 20]])
    start = 0
    for stop in range(1, rows + 1):
        if stop == rows or values[order[stop]] - values[order[stop - 1]] > close:
            for position in range(start, stop):
                ranks[order[position]] = start + stop - rows
                standard[order[position]] = (values[order[position]] - mean) / spread
            start = stop


def restandardised(values: Floats) -> Floats:
    """For values derived from standardised ones: what is only rounding error stays small."""
    centred = values - values.sum() / len(values)
    return centred / np.sqrt(centred @ centred / len(values) + 1e-6)


def winsorised(variable: Variable, gaussian: Floats) -> Floats:
    """Winsorise the far outliers that would decide every fit, given the normal scores."""
    limit = 2 + 2 * np.abs(gaussian)
    return restandardised(np.minimum(np.maximum(variable.standard, -limit), limit))
