"""Many logarithms at once. The C library's takes them one by one."""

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
