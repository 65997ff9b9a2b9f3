"""How simple the effect looks given the cause: a location-scale fit by penalised splines.

A spline's smoothness is averaged over by marginal likelihood. Rows are grouped by the cell between
two knots in which they lie, so that every sum runs over neighbours in memory. One set of weights is
factorised once, and then smooths any target.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import numpy as np

from rcc.models.features.measures import residuals
from rcc.models.features.measures.arithmetic import correlation, mean_of, mean_product, quick_exp
from rcc.models.features.measures.residuals import describe_residuals
from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel

COEFFICIENTS = 22
_CELLS = COEFFICIENTS - 2
_PENALTIES = 9
_STRENGTHS = 0.003 * 7.0 ** np.arange(_PENALTIES)
# The planes of a factorisation. The last one holds the log determinants in its first row.
_PIVOT, _NEAR, _FAR, _SIZE = range(4)
_FIT = (
    *("log_error", "nonlinear_gain", "stiffness", "evidence", "log_scale", "scale_spread"),
    *("scale_stiffness", "scale_follows_mean", "scale_follows_input", "scale_follows_distance"),
    *("additive_cost", "location_scale_cost", "conditional_entropy", "gaussian_cost"),
)
NAMES = (
    *_FIT,
    *(f"{kind}_{name}" for kind in ("residual", "scaled") for name in residuals.NAMES),
)
_FIT_WIDTH, _RESIDUAL_WIDTH, _INFORMATION = len(_FIT), residuals.WIDTH, residuals.INFORMATION

_SLICES = 5
PROFILE_NAMES = (
    *(
        f"{name}_{k}"
        for k in range(1, _SLICES + 1)
        for name in ("mean", "scale", "skew", "kurtosis")
    ),
    *("monotony", "variation", "log_slope", "slope_spread", "scale_follows_slope"),
    *("neighbour_gap", "neighbour_log_gap", "neighbour_rank_gap", "residual_memory"),
)
_SMALLEST_SCALE = 2e-3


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


@kernel
def fit_location_scale(cause: Floats, effect: Floats, uniform: Floats, out: Floats) -> Floats:
    """Fill the first ten of NAMES. Return the plain residuals, the mean, the log scale and the
    scaled residuals, as shape (4, rows). `effect` has mean 0 and `uniform` is the cause's ranks."""
    rows = len(cause)
    low, high = np.inf, -np.inf
    for row in range(rows):
        low, high = min(low, cause[row]), max(high, cause[row])
    positions = np.empty(rows)
    for row in range(rows):
        # Knots go half by value and half by rank, so that neither tails nor crowds lack them.
        positions[row] = (uniform[row] + (cause[row] - low) / (high - low + 1e-9)) / 2
    order, starts, places = group_by_cell(positions)
    slope = mean_product(cause, effect) / (mean_product(cause, cause) + 1e-9)
    grouped, ones = np.empty((8, rows)), np.ones(rows)
    plain, mean, log_scale, scaled = grouped[0], grouped[1], grouped[2], grouped[3]
    inputs, ranks, target, weights = grouped[4], grouped[5], grouped[6], grouped[7]
    for row in range(rows):
        log_scale[row] = 0
        inputs[row], ranks[row] = cause[order[row]], uniform[order[row]]
        target[row] = effect[order[row]] - slope * inputs[row]

    even = factorise(starts, places, ones)
    _, out[2], out[3] = smooth(starts, places, ones, even, target, mean)
    for row in range(rows):
        plain[row] = target[row] - mean[row]
    out[0] = np.log(mean_product(plain, plain) + 1e-6) / 2
    out[1] = np.log(mean_product(target, target) + 1e-6) / 2 - out[0]

    _fit_scale(starts, places, ones, even, plain, log_scale)
    for row in range(rows):
        weights[row] = quick_exp(-2 * log_scale[row])
    total = mean_of(weights)
    for row in range(rows):
        weights[row] /= total
    smooth(starts, places, weights, factorise(starts, places, weights), target, mean)
    for row in range(rows):
        scaled[row] = target[row] - mean[row]
    for row in range(rows):
        mean[row] += slope * inputs[row]
        positions[row] = abs(inputs[row])
    out[6] = _fit_scale(starts, places, ones, even, scaled, log_scale)
    for row in range(rows):
        scaled[row] *= quick_exp(-log_scale[row])
    out[4] = mean_of(log_scale)
    out[5] = np.sqrt(max(mean_product(log_scale, log_scale) - out[4] ** 2, 0.0) + 1e-6)
    out[7], out[8] = correlation(log_scale, mean), correlation(log_scale, ranks)
    out[9] = correlation(log_scale, positions)
    result = np.empty((4, rows))
    for row in range(rows):
        for part in range(4):
            result[part, order[row]] = grouped[part, row]
    return result


@kernel
def _fit_scale(
    starts: Ints, places: Floats, ones: Floats, even: Floats, errors: Floats, log_scale: Floats
) -> float:
    """Improve `log_scale` by two scoring steps of a gamma regression on the absolute errors."""
    rows = len(errors)
    working = np.empty(rows)
    stiffness = 0.0
    for _ in range(2):
        for row in range(rows):
            working[row] = (abs(errors[row]) + _SMALLEST_SCALE) * quick_exp(-log_scale[row])
        level, shift = mean_of(working), mean_of(log_scale)
        for row in range(rows):
            working[row] = log_scale[row] - shift + min(working[row] / level, 6.0) - 1
        stiffness = smooth(starts, places, ones, even, working, log_scale)[1]
        shift += np.log(level)
        for row in range(rows):
            log_scale[row] = min(max(log_scale[row], -4.0), 4.0) + shift
    return stiffness


@kernel
def describe_fit(
    fit: Floats, uniform: Floats, basis: Floats, rank: int, entropy: float, out: Floats
) -> None:
    """Fill the rest of NAMES. A cost is the pair's code length under one model, given the
    cause's `entropy`; the true direction tends to have the lower."""
    plain, scaled = out[_FIT_WIDTH:], out[_FIT_WIDTH + _RESIDUAL_WIDTH :]
    describe_residuals(fit[0], uniform, basis, rank, plain)
    describe_residuals(fit[3], uniform, basis, rank, scaled)
    out[10] = entropy + plain[0]
    out[11] = entropy + scaled[0] + out[4]
    out[12] = out[11] - scaled[_INFORMATION]
    out[13] = entropy + out[4] + np.log(mean_product(fit[3], fit[3]) + 1e-3) / 2


@kernel
def stabilised(effect: Floats, fit: Floats) -> tuple[Floats, float]:
    """Undo an outer nonlinearity: warp the effect so that its spread no longer follows its mean.

    Return it standardised, and the mean log slope of the warp.
    """
    rows = len(effect)
    low, high = np.inf, -np.inf
    for row in range(rows):
        low, high = min(low, effect[row]), max(high, effect[row])
    width = high - low + 1e-9
    ones, positions, target = np.ones(rows), np.empty(rows), np.empty(rows)
    level = mean_of(fit[2])
    for row in range(rows):
        positions[row] = (fit[1, row] - low) / width
    order, starts, places = group_by_cell(positions)
    for row in range(rows):
        # The noise in single residuals keeps the warp as smooth as the evidence allows.
        target[row] = fit[2, order[row]] - level + min(abs(fit[3, order[row]]), 6.0) - 1
    even = factorise(starts, places, ones)
    log_spread = smooth(starts, places, ones, even, target, positions)[0]
    slopes, warp = np.empty(COEFFICIENTS - 2), np.zeros(COEFFICIENTS - 1)
    for k in range(COEFFICIENTS - 2):
        slopes[k] = -min(max(log_spread[k + 1], -2.5), 2.5)
        warp[k + 1] = warp[k] + np.exp(slopes[k]) * width / (COEFFICIENTS - 2)
    log_slope = 0.0
    for row in range(rows):
        place = (effect[row] - low) / width * (COEFFICIENTS - 2)
        k = int(place)
        target[row] = warp[k] + (place - k) * (warp[k + 1] - warp[k])
        log_slope += slopes[k] / rows
    centre = mean_of(target)
    spread = np.sqrt(max(mean_product(target, target) - centre**2, 0.0)) + 1e-9
    for row in range(rows):
        target[row] = (target[row] - centre) / spread
    return target, log_slope - np.log(spread)


@kernel
def describe_profile(
    cause: Floats, effect_ranks: Floats, uniform: Floats, order: Ints, fit: Floats, out: Floats
) -> None:
    """Fill `out` with PROFILE_NAMES: the fit along the cause, which `order` sorts."""
    rows = len(cause)
    mean, log_scale, scaled = fit[1], fit[2], fit[3]
    level, squeezed = mean_of(log_scale), np.empty(rows)
    for row in range(rows):
        squeezed[row] = scaled[row] / (1 + abs(scaled[row]) / 6)
    for k in range(_SLICES):
        mass, means, scales_here, second, third, fourth = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for row in range(rows):
            share, z = max(1 - abs(uniform[row] * (_SLICES - 1) - k), 0.0), squeezed[row]
            mass, means = mass + share, means + share * mean[row]
            scales_here += share * (log_scale[row] - level)
            weighted = share * z * z
            second, third, fourth = (
                second + weighted,
                third + weighted * z,
                fourth + weighted * z * z,
            )
        second = second / mass + 0.01
        out[4 * k], out[4 * k + 1] = means / mass, scales_here / mass
        out[4 * k + 2], out[4 * k + 3] = third / mass / second**1.5, fourth / mass / second**2

    steps = 20
    slopes, scales = np.empty(steps), np.empty(steps)
    net = travel = 0.0
    for k in range(steps):
        before, after = order[k * (rows - 1) // steps], order[(k + 1) * (rows - 1) // steps]
        rise = mean[after] - mean[before]
        net, travel = net + rise, travel + abs(rise)
        slopes[k] = np.log(abs(rise) / (abs(cause[after] - cause[before]) + 1e-3) + 0.02)
        scales[k] = log_scale[before] + log_scale[after]
    rest = out[4 * _SLICES :]
    rest[0], rest[1] = abs(net) / (travel + 1e-3), travel
    rest[2] = mean_of(slopes)
    rest[3] = np.sqrt(max(mean_product(slopes, slopes) - rest[2] ** 2, 0.0) + 1e-6)
    rest[4] = correlation(slopes, scales)

    gap = near = rank_gap = memory = 0.0
    for k in range(1, rows):
        step = abs(scaled[order[k]] - scaled[order[k - 1]])
        gap += min(step, 6.0)
        near += 1 / (1 + 25 * step * step)
        rank_gap += abs(effect_ranks[order[k]] - effect_ranks[order[k - 1]])
        memory += min(abs(scaled[order[k]]), 4.0) * min(abs(scaled[order[k - 1]]), 4.0)
    rest[5], rest[6], rest[7], rest[8] = gap / rows, near / rows, rank_gap / rows, memory / rows
