"""Means, logarithms and exponentials that vectorise in a kernel, as the C library's do not.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import numpy as np

from rcc.support.arrays import Floats
from rcc.support.compiled import kernel

_FRACTION_BITS = 52
_ROOT_OF_HALF = np.float64(0.5**0.5).view(np.int64)
_LOG_TWO = np.log(2.0)


@kernel
def take_logs(values: Floats) -> None:
    """Replace positive numbers from 1e-300 upwards by their logarithms, within 1e-15 of each."""
    bits, powers = values.view(np.int64), np.empty(len(values), np.int32)
    for k in range(len(values)):
        powers[k] = (bits[k] - _ROOT_OF_HALF) >> _FRACTION_BITS
        bits[k] -= np.int64(powers[k]) << _FRACTION_BITS
    for k in range(len(values)):
        # What is left lies near 1, where the series of 2 artanh((v - 1) / (v + 1)) is quick.
        ratio = (values[k] - 1) / (values[k] + 1)
        series = 0.0
        for term in range(9, -1, -1):
            series = series * (ratio * ratio) + 2 / (2 * term + 1)
        values[k] = powers[k] * _LOG_TWO + ratio * series


@kernel
def mean_product(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total / len(a)


@kernel
def mean_of(values: Floats) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
    return total / len(values)


@kernel
def correlation(a: Floats, b: Floats) -> float:
    sum_a = sum_b = 0.0
    for row in range(len(a)):
        sum_a += a[row]
        sum_b += b[row]
    mean_a, mean_b = sum_a / len(a), sum_b / len(a)
    spreads = (mean_product(a, a) - mean_a**2 + 1e-6) * (mean_product(b, b) - mean_b**2 + 1e-6)
    return float((mean_product(a, b) - mean_a * mean_b) / np.sqrt(spreads))


@kernel
def quick_exp(value: float) -> float:
    """Good to 1e-3 for the small exponents here, and it vectorises where the library's does not."""
    small = value / 128
    power = 1 + small * (1 + small * (0.5 + small / 6))
    for _ in range(7):
        power *= power
    return power
