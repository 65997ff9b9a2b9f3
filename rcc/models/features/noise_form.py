"""Features of how noise enters an effect, whatever the rows' order and the units and signs.

To first order the residuals' spread is constant for f(X) + E, and follows |f| for f(X)·E, |f'| for
f(X + E) and |x f'| for f(X·E). The zeros of X and Y may have been moved, so they are also searched
for. Noise that enters after f keeps one shape. Noise that passes through f is skewed where f bends,
and piles up where f turns or saturates.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from rcc.data.pairs import as_pairs
from rcc.models.features.base import Featurizer
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.compiled import kernel

_SHARES_OF_ROWS = (0.06, 0.13, 0.28, 0.6, 1.4)
_NARROWEST = 14
TINY = 1e-9
_EDGES = np.array([0, 0.07, 0.18, 0.33, 0.5, 0.67, 0.82, 0.93])
_LEVELS = np.array([0, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99, 1])
_INSIDE = np.linspace(0, 1, 13)
_OUTSIDE = np.array([0.03, 0.1, 0.25, 0.6, 1.5])
_FLOORS = (0.02, 0.2)
MOST_ROWS = 3000
_FARTHEST = 1e6
_FARTHEST_ZERO = 100


class Curve(NamedTuple):
    """One value a row. `spread` is the local mean size of `residuals`."""

    level: Floats
    slope: Floats
    bend: Floats
    residuals: Floats
    spread: Floats


def fit_curve(x: Floats, y: Floats) -> Curve:
    """Fit `y` to a sorted `x` by local cubics. A second pass discounts noisy rows and outliers.

    A spline has one stiffness, but here the noise may grow a thousandfold along the cause. Each
    stretch of rows therefore picks its own width of window.
    """
    first = _blend(x, y, np.ones(len(x)), _SHARES_OF_ROWS[1::2])
    scale = np.maximum(first.spread, np.abs(first.residuals) / 4)
    return _blend(x, y, 1 / scale**2, _SHARES_OF_ROWS)


def _blend(x: Floats, y: Floats, weights: Floats, shares: tuple[float, ...]) -> Curve:
    rows = len(x)
    widths = sorted({max(int(share * rows), _NARROWEST) for share in shares})
    fits = np.array([_local_cubics(x, y, weights, width) for width in widths])
    reach = max(rows // 10, 10)
    left_out = np.abs(y - fits[:, 0]) / (1 - fits[:, 3]) * np.sqrt(weights)
    errors = np.array([running_mean(error, reach) for error in left_out]) + TINY
    votes = (errors.min(axis=0) / errors) ** reach
    level, slope, bend, leverage = np.einsum("wr,wkr->kr", votes / votes.sum(axis=0), fits)
    residuals = (y - level) / np.sqrt(1 - leverage)
    spread = running_mean(np.abs(residuals), int(0.7 * np.sqrt(rows)) + 1) + TINY
    return Curve(level, slope, bend, residuals, spread)


@kernel
def running_mean(values: Floats, reach: int) -> Floats:
    """Average positive values over `reach` rows on each side."""
    # Differences of one cumulative sum would lose small values that follow huge ones.
    means = np.empty(len(values))
    for row in range(len(values)):
        window = values[max(row - reach, 0) : row + reach + 1]
        total = 0.0
        for place in range(len(window)):
            total += window[place]
        means[row] = total / len(window)
    return means


@kernel
def _local_cubics(x: Floats, y: Floats, weights: Floats, width: int) -> Floats:
    """Return level, slope, bend and leverage, shape (4, rows), from overlapping windows."""
    rows = len(x)
    fits, mass = np.zeros((4, rows)), np.zeros(rows)
    hops = int(np.ceil(3 * rows / width))
    for hop in range(hops + 1):
        middle = hop * (rows - 1) // hops
        start, stop = max(middle - width // 2, 0), min(middle + width // 2 + 1, rows)
        xs, ys, ws = x[start:stop], y[start:stop], weights[start:stop]
        centre, span = xs[len(xs) // 2], xs[-1] - xs[0] + TINY
        inverse, cubic = _solve_cubic(xs, ys, ws, centre, span)
        for place in range(len(xs)):
            row, t = start + place, (xs[place] - centre) / span
            share = (1 - ((row - middle) / (width // 2 + 1)) ** 2) ** 3
            leverage = 0.0
            for power in range(6, -1, -1):
                leverage = leverage * t + inverse[power]
            mass[row] += share
            fits[0, row] += share * (cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3])))
            fits[1, row] += share * (cubic[1] + t * (2 * cubic[2] + 3 * t * cubic[3])) / span
            fits[2, row] += share * (2 * cubic[2] + 6 * t * cubic[3]) / span**2
            fits[3, row] += share * min(max(leverage * ws[place], 0.0), 0.95)
    for row in range(rows):
        for part in range(4):
            fits[part, row] /= mass[row]
    return fits


@kernel
def _solve_cubic(
    x: Floats, y: Floats, weights: Floats, centre: float, span: float
) -> tuple[Floats, Floats]:
    """Return the coefficients of two polynomials: leverage for a unit weight, and the fit."""
    moments, system = np.zeros(7), np.zeros((4, 9))
    for row in range(len(x)):
        t, term = (x[row] - centre) / span, weights[row]
        for power in range(7):
            moments[power] += term
            if power < 4:
                system[power, 8] += term * y[row]
            term *= t
    for i in range(4):
        for j in range(4):
            system[i, j] = moments[i + j]
        system[i, 4 + i] = 1
        if i:
            # A faint ridge keeps the system definite where the cause is tied.
            system[i, i] += 1e-7 * moments[2 * i] + 1e-13 * moments[0]
    for i in range(4):
        pivot = system[i, i]
        for j in range(9):
            system[i, j] /= pivot
        for other in range(4):
            factor = system[other, i] if other != i else 0.0
            for j in range(9):
                system[other, j] -= factor * system[i, j]
    inverse, cubic = np.zeros(7), np.empty(4)
    for i in range(4):
        cubic[i] = system[i, 8]
        for j in range(4):
            inverse[i + j] += system[i, 4 + j]
    return inverse, cubic


def quantiles(values: Floats) -> Floats:
    return np.sort(values)[np.round(_LEVELS * (len(values) - 1)).astype(int)]


def shape_features(x: Floats, y: Floats, curve: Curve, y_zero: float) -> Floats:
    """Return how each moment of the residuals varies with each trait of the curve."""
    moments = _moments(curve)
    slope_unit = np.abs(curve.slope).mean() + TINY
    # Through f, the skew is about 3·spread·f''/f'².
    skew = np.tanh(3 * curve.spread * curve.bend / (curve.slope**2 + TINY))
    height = 2 * np.argsort(np.argsort(curve.level, kind="stable")) / len(x) - 1
    traits = np.array(
        [
            skew,
            np.abs(skew),
            np.tanh(3 * curve.slope / slope_unit),
            np.tanh(np.abs(curve.slope) / slope_unit),
            np.tanh((curve.level - y_zero) / curve.spread),
            np.tanh(np.log(curve.spread / np.median(curve.spread))),
            height,
            height**2,
            np.exp(-np.abs(y.max() - curve.level) / curve.spread / 3),
            np.exp(-np.abs(y.min() - curve.level) / curve.spread / 3),
        ]
    )
    means = traits.mean(axis=1)
    traits -= means[:, None]
    sizes = traits.std(axis=1)
    links = moments @ traits.T / len(x) / (sizes + 0.05)
    standard = quantiles(curve.residuals / curve.spread)
    return np.concatenate([moments.mean(axis=1), means, sizes, links.ravel(), np.arcsinh(standard)])


def profile_features(x: Floats, y: Floats, curve: Curve) -> Floats:
    """Return the curve, its spread and its shape in eight stretches of the cause."""
    starts = (_EDGES * len(x)).astype(int)
    counts = np.diff(starts, append=len(x))
    rows = np.vstack([curve.level, curve.slope, np.abs(curve.residuals), _moments(curve)])
    level, slope, spread, *moments = np.add.reduceat(rows, starts, axis=1) / counts
    spread = np.log(spread + TINY)
    ceilings = y.max() - np.maximum.reduceat(y, starts)
    floors = np.minimum.reduceat(y, starts) - y.min()
    return np.concatenate(
        [
            np.arcsinh(2 * level),
            np.arcsinh(2 * slope),
            np.clip(spread - spread.mean(), -5, 5),
            [max(spread.mean(), -8)],
            *moments,
            np.std(moments, axis=1),
            np.log(ceilings + 1e-3),
            np.log(floors + 1e-3),
        ]
    )


def _moments(curve: Curve) -> Floats:
    """Return bounded measures of skew, skew in the tails, and peakedness; shape (3, rows)."""
    z = np.clip(curve.residuals / curve.spread, -4, 4)
    bell = np.exp(-z * z)
    return np.array([-3 * z * bell, z * (np.abs(z) - 2) / 2, 2 * bell + np.abs(z) * 0.8 - 1.8])


def spread_features(x: Floats, curve: Curve, x_zero: float, y_zero: float) -> Floats:
    sizes = np.abs(curve.residuals) + TINY
    # One wild row must not decide between the laws.
    sizes = np.minimum(sizes, 6 * curve.spread)
    ones, none = np.ones(len(x)), np.zeros(len(x))
    # Where f' vanishes, the second-order term f''·E²/2 is all that is left.
    reach = np.median(curve.spread / (np.abs(curve.slope) + TINY))
    second = np.abs(curve.bend) * min(reach, 1.0)
    steep = np.hypot(curve.slope, second)

    def cost(law: Floats, floor: float = _FLOORS[0]) -> float:
        return float(_cost(sizes, law, none, 0.0, floor))

    def post(zero: float, floor: float = _FLOORS[0]) -> float:
        return float(_cost(sizes, curve.level, ones, zero, floor))

    def pre(zero: float, floor: float = _FLOORS[0]) -> float:
        return float(_cost(sizes, moment, steep, zero, floor))

    moment = x * steep
    y_found, x_found = _search(post, curve.level), _search(pre, x)
    cone = _search(lambda zero: _cost(sizes, x, ones, zero, _FLOORS[0]), x)
    laws = [cost(ones), cost(x - cone), cost(x - x_zero), cost(second)]
    for floor in _FLOORS:
        laws += [post(y_zero, floor), post(y_found, floor)]
        laws += [cost(curve.slope, floor), cost(steep, floor)]
        laws += [pre(x_zero, floor), pre(x_found, floor), cost((x - x_zero) * curve.slope, floor)]
    free = cost(running_mean(sizes, max(len(x) // 25, 6)))
    costs = np.array([*laws, free])
    best = min(laws)
    zeros = [y_found, x_found, cone, y_found - y_zero, x_found - x_zero, cone - x_zero]
    logs = [
        np.log(np.abs(law) + 0.05 * np.median(np.abs(law)) + TINY)
        for law in (curve.level - y_zero, curve.level - y_found, steep, x - x_zero, x - x_found)
    ]
    return np.concatenate(
        [
            np.log(costs[:-1] - best + 2 / len(x)),
            np.arcsinh(30 * (costs[1:] - costs[0])),
            [np.arcsinh(30 * (free - best)), np.log(reach + 1e-3)],
            np.arcsinh(3 * np.array(zeros)),
            np.log(np.abs(zeros[3:]) + 0.02),
            [np.mean(curve.level < y_found), np.mean(x < x_found), np.mean(x < cone)],
            _exponents(np.array(logs), np.log(sizes + 0.1 * curve.spread)),
        ]
    )


def _exponents(logs: Floats, target: Floats) -> Floats:
    """Return the power of each law that fits the spread: alone, and beside the others."""
    logs = logs - logs.mean(axis=1, keepdims=True)
    gram = logs @ logs.T / len(target) + 0.005 * np.eye(len(logs))
    links = logs @ target / len(target)
    joint = [
        np.linalg.solve(gram[np.ix_(chosen, chosen)], links[chosen])
        for chosen in ([0, 2, 3], [1, 2], [2, 4])
    ]
    variances = np.diag(gram)
    return np.arcsinh(np.concatenate([links / variances, np.sqrt(variances), *joint]))


def _search(cost: Callable[[float], float], values: Floats) -> float:
    """Return the zero of least cost, among the values or beyond them."""
    ordered = np.sort(values)
    inside = ordered[(_INSIDE * (len(values) - 1)).astype(int)]
    beyond = _OUTSIDE * (inside[-2] - inside[1])
    zeros = np.concatenate([inside[0] - beyond[::-1], inside, inside[-1] + beyond])
    best = int(np.argmin([cost(zero) for zero in zeros]))
    nearby = np.linspace(zeros[max(best - 1, 0)], zeros[min(best + 1, len(zeros) - 1)], 8)
    return float(min([zeros[best], *nearby[1:-1]], key=cost))


@kernel
def _cost(sizes: Floats, law: Floats, shift: Floats, zero: float, floor: float) -> float:
    """Return the Laplace cost, in nats a row, of a spread that follows |law - zero·shift|."""
    rows = len(sizes)
    # This mean of square roots is a typical spread that a long tail cannot inflate.
    root = 0.0
    for row in range(rows):
        root += np.sqrt(abs(law[row] - zero * shift[row]))
    unit = (root / rows) ** 2 + TINY
    logs = ratios = 0.0
    for start in range(0, rows, 32):
        laws, shifts, some = law[start : start + 32], shift[start : start + 32], sizes[start:]
        product = 1.0
        for row in range(len(laws)):
            spread = np.sqrt(((laws[row] - zero * shifts[row]) / unit) ** 2 + floor**2)
            product *= spread
            ratios += some[row] / spread
        logs += np.log(product)
    return float(logs / rows + np.log(ratios / rows))


class FormFeatures(Featurizer):
    """Describes pairs whose cause comes first. The forms have no direction to mirror."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.width_ = len(describe(*as_pairs(X)[0]))
        return self

    def transform(self, X: Any) -> Matrix:
        return np.array([describe(*pair) for pair in as_pairs(X)]).reshape(-1, self.width_)

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        features = self.transform(X)
        return features, features

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array([f"form_{number}" for number in range(self.width_)])


def describe(cause: Floats, effect: Floats) -> Matrix:
    (x, x_zero), (y, y_zero) = _standardise(cause), _standardise(effect)
    # A fixed shuffle of the sorted rows, so that tied causes are not ordered by their effects.
    chosen = np.lexsort((y, x))[np.random.default_rng(0).permutation(len(x))[:MOST_ROWS]]
    chosen = chosen[np.argsort(x[chosen], kind="stable")]
    x, y = x[chosen], y[chosen]
    curve = fit_curve(x, y)
    # Giving Y the marginal of X undoes a monotone f, and leaves about X + E or X·E.
    falls = np.arange(len(x)) @ (np.tanh(y) - np.tanh(y).mean()) < 0
    signed = -y if falls else y
    unbent = x[np.searchsorted(np.sort(signed), signed)]
    unbent_curve = fit_curve(x, unbent)
    parts = [
        np.array([np.log(len(x)), falls]),
        _marginal_features(x, x_zero),
        _marginal_features(y, y_zero),
        spread_features(x, curve, x_zero, y_zero),
        shape_features(x, y, curve, y_zero),
        profile_features(x, y, curve),
        spread_features(x, unbent_curve, x_zero, x_zero),
        shape_features(x, unbent, unbent_curve, x_zero),
        profile_features(x, unbent, unbent_curve),
    ]
    return np.concatenate(parts).astype(np.float32)


def _standardise(column: Floats) -> tuple[Floats, float]:
    """Centre, scale, and turn the longer tail upward. Also return where zero went."""
    values = np.asarray(column, float)
    # A power of two scales exactly, and rules out overflow.
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
    centre = np.median(values)
    distances = np.abs(values - centre)
    unit = max(np.quantile(distances[distances > 0], 0.68), 1e-300)
    values = np.clip((values - centre) / unit, -_FARTHEST, _FARTHEST)
    zero = float(np.clip(-centre / unit, -_FARTHEST_ZERO, _FARTHEST_ZERO))
    return (-values, -zero) if np.arcsinh(np.sort(values)).sum() < 0 else (values, zero)


def _marginal_features(values: Floats, zero: float) -> Floats:
    levels = quantiles(values)
    # A column with a mean of exactly zero was centred, and its zero says nothing.
    centred = abs(values.mean() - zero) < 1e-4
    return np.concatenate(
        [
            np.log(np.diff(levels) + 1e-4),
            [
                centred,
                np.arcsinh(zero),
                np.mean(values < zero),
                len(np.unique(values)) / len(values),
            ],
            np.log(np.abs(levels[[0, -1]] - zero) + 1e-3),
        ]
    )
