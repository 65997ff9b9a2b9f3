"""The shape of a regression's residuals, and how much they still depend on its input.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import numpy as np

from rcc.models.features.measures.arithmetic import mean_product, take_logs
from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel

ORDERS = 6
_BINS = 48
_REACH = 4.0

NAMES = (
    *("entropy", "skew", "kurtosis", "tail_skew", "peak", "roughness"),
    *(f"dependence_{order}" for order in range(1, ORDERS + 1)),
    *("dependence", "smooth_dependence", "information"),
    *(f"trend_{i}_{j}" for i in (1, 2) for j in (2, 3, 4)),
)
WIDTH = len(NAMES)
INFORMATION = NAMES.index("information")


@kernel
def legendre(uniform: Floats) -> Floats:
    """Return polynomials of degree 1 to ORDERS, shape (ORDERS, rows), orthonormal on [0, 1]."""
    values = np.empty((ORDERS, len(uniform)))
    for row in range(len(uniform)):
        t = 2 * uniform[row] - 1
        s = t * t
        values[0, row] = 1.7320508 * t
        values[1, row] = 1.1180340 * (3 * s - 1)
        values[2, row] = 1.3228757 * t * (5 * s - 3)
        values[3, row] = 0.375 * ((35 * s - 30) * s + 3)
        values[4, row] = 0.4145781 * t * ((63 * s - 70) * s + 15)
        values[5, row] = 0.2253470 * (((231 * s - 315) * s + 105) * s - 5)
    return values


@kernel
def orthonormal_basis(uniform: Floats) -> tuple[Floats, int]:
    """Make the polynomials orthonormal on this sample, and count those that ties leave."""
    basis, ones = legendre(uniform), np.ones(len(uniform))
    rank = 0
    for i in range(ORDERS):
        for j in range(-1, i):
            earlier = ones if j < 0 else basis[j]
            overlap = mean_product(basis[i], earlier)
            for row in range(len(uniform)):
                basis[i, row] -= overlap * earlier[row]
        size = mean_product(basis[i], basis[i])
        scale = 1 / np.sqrt(size) if size > 1e-6 else 0.0
        rank += size > 1e-6
        for row in range(len(uniform)):
            basis[i, row] *= scale
    return basis, rank


@kernel
def signed_root(value: float) -> float:
    return float(np.sqrt(abs(value) + 1e-4) - 0.01) * (1 if value > 0 else -1)


@kernel
def describe_residuals(
    residuals: Floats, uniform: Floats, basis: Floats, rank: int, out: Floats
) -> None:
    """Fill `out` with NAMES. `uniform` and `basis` are the input's ranks and their polynomials."""
    rows = len(residuals)
    quantiles = _describe_shape(residuals, out)
    shapes, products = legendre(quantiles), np.empty(ORDERS + 1)
    total = gentle = 0.0
    for j in range(ORDERS):
        _mean_products(basis, shapes[j], products)
        energy = -rank / rows
        for i in range(ORDERS):
            correlation = products[i] / np.sqrt(products[ORDERS] + 1e-3)
            energy += correlation**2
            gentle += correlation**2 / ((i + 1) * (j + 1))
            if i < 2 and 1 <= j <= 3:
                out[INFORMATION + 3 * i + j] = correlation
        out[6 + j] = signed_root(energy)
        total += energy
    out[6 + ORDERS], out[7 + ORDERS] = signed_root(total), np.log(gentle + 1e-5)
    out[INFORMATION] = information(uniform, quantiles)


@kernel
def _mean_products(basis: Floats, values: Floats, out: Floats) -> None:
    """Fill `out` with those of `values` with each polynomial, then with itself, in one pass."""
    a = b = c = d = e = f = own = 0.0
    for row in range(len(values)):
        value = values[row]
        a, b, c = a + basis[0, row] * value, b + basis[1, row] * value, c + basis[2, row] * value
        d, e, f = d + basis[3, row] * value, e + basis[4, row] * value, f + basis[5, row] * value
        own += value * value
    sums = (a, b, c, d, e, f, own)
    for k in range(ORDERS + 1):
        out[k] = sums[k] / len(values)


@kernel
def _describe_shape(residuals: Floats, out: Floats) -> Floats:
    """Fill the first six of NAMES, and return each residual's smoothed quantile."""
    rows = len(residuals)
    scale = 0.0
    for row in range(rows):
        scale += abs(residuals[row])
    scale = scale / rows + 1e-3
    places = np.empty(rows)
    second = third = fourth = tails = 0.0
    for row in range(rows):
        value = residuals[row] / scale
        squeezed = value / (1 + abs(value) / _REACH)
        places[row] = (squeezed / _REACH + 1) * (_BINS - 1) / 2 + 1
        second += squeezed**2
        third += squeezed**3
        fourth += squeezed**4
        tails += value**3
    lows = np.empty(rows, np.uint32)
    for row in range(rows):
        lows[row] = low = np.int32(places[row])
        places[row] -= low
    counts = _soft_counts(lows, places)
    below, densities = np.zeros(_BINS + 3), np.empty(_BINS)
    entropy = peak = roughness = 0.0
    for k in range(1, _BINS + 1):
        share = (counts[k - 1] + 2 * counts[k] + counts[k + 1]) / (4 * rows)
        shrink = max(1 - abs(2 * (k - 1) / (_BINS - 1) - 1), 0.02)
        densities[k - 1] = (share + 1e-9) * shrink**2 * (_BINS - 1) / (2 * _REACH)
        peak = max(peak, share)
        roughness += abs(counts[k] / rows - share)
        below[k] = below[k - 1] + (counts[k - 1] + counts[k]) / (2 * rows)
    take_logs(densities)
    for k in range(_BINS):
        entropy -= counts[k + 1] / rows * densities[k]
    below[_BINS + 1] = 1
    second = second / rows + 1e-3
    out[0] = entropy + np.log(scale)
    out[1], out[2] = third / rows / second**1.5, fourth / rows / second**2
    out[3], out[4], out[5] = np.arcsinh(tails / rows), peak, roughness
    for row in range(rows):
        start = below[lows[row]]
        places[row] = start + places[row] * (below[np.uint32(lows[row] + 1)] - start)
    return places


@kernel
def _soft_counts(lows: Ints, fractions: Floats) -> Floats:
    """Share each row between its bin and the next."""
    sums, counts = np.zeros(2 * (_BINS + 2)), np.zeros(_BINS + 3)
    for row in range(len(lows)):
        slot = np.uint64(2 * lows[row])
        sums[slot] += 1 - fractions[row]
        sums[slot + np.uint64(1)] += fractions[row]
    for k in range(_BINS + 2):
        counts[k] += sums[2 * k]
        counts[k + 1] += sums[2 * k + 1]
    return counts


@kernel
def information(first: Floats, second: Floats) -> float:
    """Mutual information of two variables in [0, 1], from a softly binned table."""
    rows = len(first)
    bins = min(max(int(np.sqrt(rows / 5)), 3), 16)
    width = bins + 1
    cells, fractions = np.empty(rows, np.uint32), np.empty((2, rows))
    for row in range(rows):
        a, b = first[row] * (bins - 1), min(max(second[row], 0.0), 1.0) * (bins - 1)
        u, v = np.int32(a), np.int32(b)
        cells[row], fractions[0, row], fractions[1, row] = u * width + v, a - u, b - v
    # The table's cells, then its margins: the rows' and the columns'.
    counts, size = np.zeros((width + 2) * width), width * width
    for row in range(rows):
        cell, a, b = np.uint64(cells[row]), fractions[0, row], fractions[1, row]
        under = cell + np.uint64(width)
        counts[cell] += (1 - a) * (1 - b)
        counts[cell + np.uint64(1)] += (1 - a) * b
        counts[under] += a * (1 - b)
        counts[under + np.uint64(1)] += a * b
    for i in range(bins):
        for j in range(bins):
            counts[size + i] += counts[i * width + j]
            counts[size + width + j] += counts[i * width + j]
    logs = np.empty(len(counts))
    for k in range(len(counts)):
        logs[k] = counts[k] + 1e-9
    take_logs(logs)
    total = np.log(rows) * rows
    for k in range(len(counts)):
        total += counts[k] * logs[k] * (1 if k < size else -1)
    # Soft binning leaves about 4/9 of a hard table's bias.
    return float((total - 2 / 9 * (bins - 1) ** 2) / rows)
