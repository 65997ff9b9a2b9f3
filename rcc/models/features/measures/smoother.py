"""A penalised spline, compiled. Its smoothness is averaged over by marginal likelihood.

Rows are grouped by the cell between two knots in which they lie, so that every sum runs over
neighbours in memory. One set of weights is factorised once, and then smooths any target.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import numpy as np

from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel

COEFFICIENTS = 22
_CELLS = COEFFICIENTS - 2
_PENALTIES = 9
_STRENGTHS = 0.003 * 7.0 ** np.arange(_PENALTIES)
# The planes of a factorisation. The last one holds the log determinants in its first row.
_PIVOT, _NEAR, _FAR, _SIZE = range(4)


@kernel
def group_by_cell(positions: Floats) -> tuple[Ints, Ints, Floats]:
    """For positions in [0, 1], return an order of the rows, where each cell starts in that order,
    and each row's place within its cell."""
    rows = len(positions)
    scaled, cells = np.empty(rows), np.empty(rows, np.uint32)
    for row in range(rows):
        scaled[row] = min(max(positions[row], 0.0), 1 - 1e-12) * _CELLS
        cells[row] = np.int32(scaled[row])
    starts, filled = np.zeros(_CELLS + 1, np.int64), np.zeros(_CELLS, np.uint32)
    for row in range(rows):
        starts[cells[row] + np.uint32(1)] += 1
    for cell in range(_CELLS):
        filled[cell] = starts[cell]
        starts[cell + 1] += starts[cell]
    order, places = np.empty(rows, np.uint32), np.empty(rows)
    for row in range(rows):
        slot = filled[cells[row]]
        filled[cells[row]] += 1
        order[slot], places[slot] = row, scaled[row] - cells[row]
    return order, starts, places


@kernel
def _heights(place: float) -> tuple[float, float, float]:
    """Return the three quadratic B-splines that reach into a cell."""
    return (1 - place) * (1 - place) / 2, 0.5 + place - place * place, place * place / 2


@kernel
def factorise(starts: Ints, places: Floats, weights: Floats) -> Floats:
    """Factorise the five-banded normal equations as LDLᵀ, for every penalty."""
    bands = np.zeros((4, COEFFICIENTS + 2, _PENALTIES))
    for k in range(_CELLS):
        aa = ab = ac = bb = bc = cc = 0.0
        for row in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            a, b, c = _heights(places[row])
            wa, wb, wc = weights[row] * a, weights[row] * b, weights[row] * c
            aa, ab, ac = aa + wa * a, ab + wa * b, ac + wa * c
            bb, bc, cc = bb + wb * b, bc + wb * c, cc + wc * c
        for step in range(_PENALTIES):
            penalty = _STRENGTHS[step]
            bands[_PIVOT, k, step] += aa + penalty
            bands[_NEAR, k, step] += ab - 2 * penalty
            bands[_FAR, k, step] += ac + penalty
            bands[_PIVOT, k + 1, step] += bb + 4 * penalty
            bands[_NEAR, k + 1, step] += bc - 2 * penalty
            bands[_PIVOT, k + 2, step] += cc + penalty
    for step in range(_PENALTIES):
        bands[_SIZE, 0, step] = 1
    for k in range(COEFFICIENTS):
        for step in range(_PENALTIES):
            # A faint ridge keeps the system definite when the cause has few distinct values.
            pivot = bands[_PIVOT, k, step] + 1e-4 * _STRENGTHS[step]
            beside, beyond = bands[_NEAR, k, step], bands[_FAR, k, step]
            near, far = beside / pivot, beyond / pivot
            bands[_PIVOT, k + 1, step] -= near * beside
            bands[_NEAR, k + 1, step] -= near * beyond
            bands[_PIVOT, k + 2, step] -= far * beyond
            bands[_PIVOT, k, step] = 1 / pivot
            bands[_NEAR, k, step], bands[_FAR, k, step] = near, far
            bands[_SIZE, 0, step] *= pivot / _STRENGTHS[step]
    for step in range(_PENALTIES):
        bands[_SIZE, 0, step] = np.log(bands[_SIZE, 0, step])
    return bands


@kernel
def smooth(
    starts: Ints, places: Floats, weights: Floats, factors: Floats, target: Floats, fitted: Floats
) -> tuple[Floats, float, float]:
    """Fill `fitted`. Return the coefficients, the mean log penalty, and the cost in nats a row."""
    moments, energy = np.zeros(COEFFICIENTS), 0.0
    for k in range(_CELLS):
        first = second = third = 0.0
        for row in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            a, b, c = _heights(places[row])
            pull = weights[row] * target[row]
            first, second, third = first + pull * a, second + pull * b, third + pull * c
        moments[k] += first
        moments[k + 1] += second
        moments[k + 2] += third
    for position in range(len(target)):
        energy += weights[position] * target[position] * target[position]
    coefficients, stiffness, cost = _solve(factors, moments, energy, len(target))
    for k in range(_CELLS):
        first, second, third = coefficients[k], coefficients[k + 1], coefficients[k + 2]
        for row in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            a, b, c = _heights(places[row])
            fitted[row] = a * first + b * second + c * third
    return coefficients, stiffness, cost / len(target)


@kernel
def _solve(
    factors: Floats, moments: Floats, energy: float, rows: int
) -> tuple[Floats, float, float]:
    """Solve for every penalty, and average by the evidence. The cost is its negative log."""
    solutions, costs = np.zeros((COEFFICIENTS + 2, _PENALTIES)), np.zeros(_PENALTIES)
    for k in range(COEFFICIENTS):
        for step in range(_PENALTIES):
            value = solutions[k, step] + moments[k]
            solutions[k + 1, step] -= factors[_NEAR, k, step] * value
            solutions[k + 2, step] -= factors[_FAR, k, step] * value
            solutions[k, step] = value * factors[_PIVOT, k, step]
            costs[step] += value * solutions[k, step]
    for back in range(COEFFICIENTS):
        at = np.uint64(COEFFICIENTS - 1 - back)
        for step in range(_PENALTIES):
            solutions[at, step] -= (
                factors[_NEAR, at, step] * solutions[at + np.uint64(1), step]
                + factors[_FAR, at, step] * solutions[at + np.uint64(2), step]
            )
    best = np.inf
    for step in range(_PENALTIES):
        left = max(energy - costs[step], 0.0)
        costs[step] = (rows * np.log(left / rows + 1e-6) + factors[_SIZE, 0, step]) / 2
        best = min(best, costs[step])
    mass = stiffness = 0.0
    for step in range(_PENALTIES):
        costs[step] = np.exp(max(best - costs[step], -700.0))
        mass += costs[step]
        stiffness += costs[step] * step
    coefficients = np.zeros(COEFFICIENTS)
    for position in range(COEFFICIENTS):
        for step in range(_PENALTIES):
            coefficients[position] += costs[step] * solutions[position, step]
        coefficients[position] /= mass
    return coefficients, stiffness / mass, best
