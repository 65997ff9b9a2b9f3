"""The normal family's quantiles and tails, and a test of normality.

Importing SciPy's would double the time to start a command.
"""

import math

import numpy as np

from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Floats
from rcc.support.compiled import kernel, prebuilt

# Wichura's algorithm AS 241 (1988): numerators and denominators, the highest power first.
_CENTRE = (
    (
        2509.0809287301227,
        33430.57558358813,
        67265.7709270087,
        45921.95393154987,
        13731.69376550946,
        1971.5909503065513,
        133.14166789178438,
        3.3871328727963665,
    ),
    (
        5226.495278852854,
        28729.085735721943,
        39307.89580009271,
        21213.794301586597,
        5394.196021424751,
        687.1870074920579,
        42.31333070160091,
        1.0,
    ),
)
_TAIL = (
    (
        0.0007745450142783414,
        0.022723844989269184,
        0.2417807251774506,
        1.2704582524523684,
        3.6478483247632045,
        5.769497221460691,
        4.630337846156546,
        1.4234371107496835,
    ),
    (
        1.0507500716444169e-09,
        0.0005475938084995345,
        0.015198666563616457,
        0.14810397642748008,
        0.6897673349851,
        1.6763848301838038,
        2.053191626637759,
        1.0,
    ),
)
# A pair has four joint cumulants of order three, and five of order four.
CUMULANTS = 9
# For the squared product of two Hermite polynomials, the mean under a Gaussian.
_VARIANCES = (6, 2, 2, 6, 24, 6, 4, 6, 24)


def normal_quantiles(shares: Floats) -> Floats:
    """Return the standard normal's quantiles, for shares from 1e-11 to 1 - 1e-11."""
    quantiles = np.empty(len(shares))
    fill_normal_quantiles(np.ascontiguousarray(shares, np.float64), quantiles)
    return quantiles


def chi_square_tail(freedom: int, statistic: float) -> float:
    """Return the chance of a larger statistic, by the finite sum that whole degrees allow."""
    half = statistic / 2
    if half <= 0:
        return 1.0
    powers = (freedom / 2 - 1 - step for step in range(freedom // 2))
    total = sum(math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(total + (math.erfc(math.sqrt(half)) if freedom % 2 else 0), 1.0)


def normality_p_value(x: Floats, y: Floats, most_rows: float = math.inf) -> float:
    """Test whether a pair is jointly Gaussian, by its cumulants of orders three and four.

    This is a smooth test on Hermite polynomials of the whitened pair, the bivariate form of Jarque
    and Bera's. Counting only `most_rows` keeps it from rejecting for a trivial departure.
    """
    cumulants = np.empty(CUMULANTS)
    _fill_cumulants(unit_variance(x), unit_variance(y), cumulants)
    return chi_square_tail(CUMULANTS, min(len(x), most_rows) * float(cumulants @ cumulants))


@prebuilt("f8[:], f8[:]")
def fill_normal_quantiles(shares: Floats, out: Floats) -> None:
    for row in range(len(shares)):
        centred = shares[row] - 0.5
        out[row] = centred * _ratio(_CENTRE, 0.180625 - centred * centred)
    for row in range(len(shares)):
        centred = shares[row] - 0.5
        if abs(centred) > 0.425:
            size = _ratio(_TAIL, np.sqrt(-np.log(min(shares[row], 1 - shares[row]))) - 1.6)
            out[row] = size if centred > 0 else -size


@kernel
def _ratio(coefficients: tuple[tuple[float, ...], ...], value: float) -> float:
    above = below = 0.0
    for power in range(8):
        above = above * value + coefficients[0][power]
        below = below * value + coefficients[1][power]
    return above / below


@prebuilt("f8[:], f8[:], f8[:]")
def _fill_cumulants(x: Floats, y: Floats, out: Floats) -> None:
    """Fill `out` with those of orders three and four, each over its deviation under a Gaussian.

    `x` and `y` are standardised, so that their sum and difference are uncorrelated.
    """
    rows = len(x)
    sums = differences = 0.0
    for row in range(rows):
        sums += (x[row] + y[row]) ** 2
        differences += (x[row] - y[row]) ** 2
    sum_scale = 1 / np.sqrt(sums / rows + 1e-30)
    difference_scale = 1 / np.sqrt(differences / rows + 1e-30)
    c30 = c21 = c12 = c03 = c40 = c31 = c22 = c13 = c04 = 0.0
    for row in range(rows):
        u, v = (x[row] + y[row]) * sum_scale, (x[row] - y[row]) * difference_scale
        u2, v2 = u * u - 1, v * v - 1
        u3, v3 = u * (u2 - 2), v * (v2 - 2)
        c30, c21, c12, c03 = c30 + u3, c21 + u2 * v, c12 + u * v2, c03 + v3
        c40, c04 = c40 + u * u3 - 3 * u2, c04 + v * v3 - 3 * v2
        c31, c22, c13 = c31 + u3 * v, c22 + u2 * v2, c13 + u * v3
    totals = (c30, c21, c12, c03, c40, c31, c22, c13, c04)
    for k in range(CUMULANTS):
        out[k] = totals[k] / rows / np.sqrt(_VARIANCES[k])
