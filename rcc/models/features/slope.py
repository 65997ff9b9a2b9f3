"""SLOPE (Marx and Vreeken, 2017): the cause is the variable by which the pair compresses best.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import math

import numpy as np

from rcc.stats.scaling import TIE, unit_interval
from rcc.support.arrays import Floats, Ints

_CLASSES = 5
_DIGITS = 3
# The sorted effects of one value of the cause are spread evenly from minus this to plus this.
_REACH = 5
# Any line passes through two points.
_FEWEST_LOCAL_ROWS = 3


def slope(x: Floats, y: Floats) -> float:
    """SLOPE (Marx and Vreeken, 2017): the cause is the variable by which the pair compresses best.

    Return the bits that y→x needs beyond x→y, as a share of those of the columns alone.
    """
    x, y = unit_interval(x), unit_interval(y)
    gaps = [gap[gap > TIE] for gap in (np.diff(np.sort(x)), np.diff(np.sort(y)))]
    # Every class of function fits two values equally well, and they cost no bits on their own.
    if min(map(len, gaps)) < 2:
        return 0.0
    x_step, y_step = (float(gap.min()) for gap in gaps)
    x_bits, y_bits = -len(x) * math.log2(x_step), -len(y) * math.log2(y_step)
    forward = x_bits + _conditional_bits(x, y, y_step)
    backward = y_bits + _conditional_bits(y, x, x_step)
    return (backward - forward) / (x_bits + y_bits)


def _conditional_bits(cause: Floats, effect: Floats, step: float) -> float:
    """Return L(effect | cause): one global function, and the local ones that save bits."""
    order = np.argsort(cause)
    levels = np.cumsum(np.diff(cause[order], prepend=0) > TIE)
    order = order[np.lexsort((effect[order], levels))]
    cause, effect, sizes, rows = cause[order], effect[order], np.bincount(levels), len(cause)

    squares, bits = _fits(cause, effect, np.array([rows]), step)
    best = np.argmin(bits[:, 0])
    errors = np.bincount(levels, squares[best])
    error = float(errors.sum())
    function = bits[best, 0] - _noise_bits(error, rows, step)
    alone = float(_structure_bits(rows, 0) + bits[best, 0])
    if not (repeated := sizes >= _FEWEST_LOCAL_ROWS).any():
        return alone

    kept = repeated[levels]
    places = np.arange(rows) - (np.cumsum(sizes) - sizes)[levels]
    grid = _REACH * (2 * places[kept] / (sizes[levels][kept] - 1) - 1)
    local_bits = _fits(grid, effect[kept], sizes[repeated], step)[1]
    candidates = list(zip(sizes[repeated].tolist(), errors[repeated].tolist(), strict=True))
    structures = [_structure_bits(rows, count) for count in range(len(candidates) + 1)]

    # All local functions are of one class. Each is kept if it lowers the total so far.
    shortest = alone
    for of_class in local_bits.tolist():
        total, spent, count, rows_left, error_left = alone, float(function), 0, rows, error
        for (size, own_error), own_bits in zip(candidates, of_class, strict=True):
            rest = _noise_bits(error_left - own_error, rows_left - size, step)
            if (tried := structures[count + 1] + spent + own_bits + rest) < total:
                total, spent, count = tried, spent + own_bits, count + 1
                rows_left, error_left = rows_left - size, error_left - own_error
        shortest = min(shortest, total)
    return shortest


def _fits(inputs: Floats, effect: Floats, sizes: Ints, step: float) -> tuple[Floats, Floats]:
    """Fit a + b·f(input) to each run of `sizes` rows, for each class f.

    Return the squared residuals (classes, rows), and the bits of each fit with its residuals
    (classes, runs).
    """
    starts = np.cumsum(sizes) - sizes

    def sums(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, starts, axis=-1))

    squared, reciprocal = inputs * inputs, 1 / np.where(np.abs(inputs) > TIE, inputs, step)
    terms = np.array([inputs, squared, squared * inputs, np.exp(inputs), reciprocal])
    term_means, effect_means = sums(terms) / sizes, sums(effect) / sizes
    terms -= np.repeat(term_means, sizes, axis=1)
    centred = effect - np.repeat(effect_means, sizes)
    slopes = sums(terms * centred) / sums(terms * terms)
    squares = (centred - np.repeat(slopes, sizes, axis=1) * terms) ** 2
    parameters = _parameter_bits(np.array([slopes, effect_means - slopes * term_means])).sum(axis=0)
    return squares, parameters + np.vectorize(_noise_bits, [float])(sums(squares), sizes, step)


def _noise_bits(error: float, rows: int, step: float) -> float:
    """Encode residuals as Gaussian, to the resolution `step`. Finer ones cost nothing."""
    if error <= 0 or not rows:
        return 0.0
    return max(rows / 2 * math.log2(2 * math.pi * math.e * error / rows / step**2), 0.0)


def _parameter_bits(values: Floats) -> Floats:
    """Encode each number as a sign, a shift of the decimal point and an integer. Zero is free."""
    # Rounding keeps the last bits, in which units show, from deciding a ceiling.
    sizes = np.abs(values)
    is_zero = sizes < TIE
    sizes = np.where(is_zero, 1, sizes)
    shifts = np.ceil(np.round(_DIGITS - np.log10(sizes), 9))
    integers = np.ceil(np.round(sizes * 10**shifts, 6))
    return np.where(is_zero, 0, 1 + _integer_bits(np.maximum(shifts, 1)) + _integer_bits(integers))


def _structure_bits(rows: int, local: int) -> float:
    """Encode how many functions there are, where the local ones apply, and their classes."""
    classes = math.log2(_CLASSES) * (2 if local else 1)
    places = 0.0
    if local:
        places = math.lgamma(rows) - math.lgamma(local) - math.lgamma(rows - local + 1)
    return float(_integer_bits(1 + local)) + places / math.log(2) + classes


def _integer_bits(numbers: Floats | int) -> Floats:
    """Rissanen's universal code: the positive terms of log n + log log n + ..., and a constant."""
    term = np.log2(numbers)
    bits = term + math.log2(2.865064)
    # No integer below 2**65536 has a sixth term.
    for _ in range(4):
        term = np.log2(np.maximum(term, 1))
        bits = bits + term
    return np.asarray(bits)
