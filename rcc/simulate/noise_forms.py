"""Pairs whose noise form is known.

Their mechanisms f are the elementary functions that people write down, and random curves.
"""

import zlib
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.special import expit

from rcc.data.pairs import Pair, Pairs
from rcc.data.shards.noise_forms import OTHER, OUTCOMES, FormCorpus
from rcc.models.features.noise_form import MOST_ROWS
from rcc.simulate.draws import z_scores
from rcc.support.arrays import Floats
from rcc.support.settings import Settings

Function = Callable[[Floats], Floats]

_ELEMENTARY: tuple[tuple[float, Function], ...] = (
    (3, np.tanh),
    (3, np.sin),
    (1, np.cos),
    (2, expit),
    (1.5, np.square),
    (1, lambda t: t * t * t),
    (2, lambda t: t * t * t + t),
    (1.5, lambda t: np.exp(np.minimum(t, 40))),
    (1, lambda t: t),
    (0.7, lambda t: np.log(np.abs(t) + 1e-12)),
    (0.7, lambda t: np.log1p(np.abs(t))),
    (0.5, lambda t: np.sqrt(np.abs(t))),
    (0.3, np.abs),
    (0.7, lambda t: np.logaddexp(0, t)),
    (0.5, np.arctan),
    (0.5, lambda t: np.exp(-t * t)),
    (0.4, lambda t: 1 / (1 + np.abs(t))),
    (0.7, lambda t: t + np.sin(2 * t) / 2),
)
_WEIGHTS = np.array([weight for weight, _ in _ELEMENTARY])
# The shares of OUTCOMES: four forms alike, and a tenth for any other.
_PRIOR = (0.225, 0.225, 0.225, 0.225, 0.1)


def random_function(rng: Generator, x: Floats) -> Function:
    """Return a function that varies over the range of `x`."""
    families = (_elementary, _sum, _polynomial, _waves, _spline, _sigmoids)
    f = families[rng.choice(len(families), p=(0.53, 0.1, 0.06, 0.13, 0.13, 0.05))](rng, x)
    if rng.random() < 0.65:
        return f
    values = f(x)
    lift = rng.choice([rng.normal(0, 1.5), rng.uniform(0, 3)]) * values.std()
    offset = lift - rng.choice([0, values.mean(), values.min()])
    return lambda t: f(t) + offset


def _elementary(rng: Generator, x: Floats) -> Function:
    f = _ELEMENTARY[rng.choice(len(_WEIGHTS), p=_WEIGHTS / _WEIGHTS.sum())][1]
    rate = rng.choice([1, rng.lognormal(0.1, 0.5), rng.lognormal(0, 0.5) / x.std()])
    rate *= rng.choice([1, -1], p=(0.85, 0.15))
    centre = rng.choice([0, x.mean() + rng.normal(0, 0.5) * x.std()], p=(0.7, 0.3))
    return lambda t: f(rate * (t - centre))


def _sum(rng: Generator, x: Floats) -> Function:
    f, g = _elementary(rng, x), _elementary(rng, x)
    weight = rng.normal() * f(x).std() / (g(x).std() + 1e-9)
    return lambda t: f(t) + weight * g(t)


def _polynomial(rng: Generator, x: Floats) -> Function:
    coefficients = rng.normal(size=rng.integers(3, 6))
    centre, unit = rng.choice([0, x.mean()]), x.std() * rng.uniform(1, 2)
    return lambda t: np.polyval(coefficients, (t - centre) / unit)


def _waves(rng: Generator, x: Floats) -> Function:
    """Approximate a draw from a Gaussian process by random Fourier features."""
    count = rng.choice([3, 12])
    frequencies = rng.normal(size=count) * rng.lognormal(0.1, 0.45) / x.std()
    phases, heights = rng.uniform(0, 2 * np.pi, count), rng.normal(size=count)
    return lambda t: np.cos(t[:, None] * frequencies + phases) @ heights * np.sqrt(2 / count)


def _spline(rng: Generator, x: Floats) -> Function:
    margin = rng.choice([0, rng.uniform(0, 1.5)]) * x.std()
    knots = np.linspace(x.min() - margin, x.max() + margin, rng.integers(4, 11))
    heights = rng.normal(size=len(knots))
    if rng.random() < 0.3:
        heights = np.cumsum(heights**2) / 2
    if rng.random() < 0.15:
        return lambda t: np.interp(t, knots, heights)
    spline = (CubicSpline if rng.random() < 0.75 else PchipInterpolator)(knots, heights)
    return spline if rng.random() < 0.6 else lambda t: spline(np.clip(t, knots[0], knots[-1]))


def _sigmoids(rng: Generator, x: Floats) -> Function:
    count = rng.integers(2, 7)
    centres, rates = rng.choice(x, count), rng.lognormal(0.2, 0.6, count) / x.std()
    heights = rng.normal(rng.choice([0, 1]), 1, count)
    return lambda t: np.tanh((t[:, None] - centres) * rates) @ heights


class FormSimulator(Settings):
    """It has no settings, and holds no family out: `benchmarks.noise_forms` has unseen ones."""

    def sample(self, numbers: range, seed: int = 0, split: str = "train") -> FormCorpus:
        causes, effects, labels = zip(*(simulate(seed, n, split) for n in numbers), strict=True)
        pairs = Pairs(
            Pair(np.column_stack([cause, effect]), f"{split}-{number}")
            for cause, effect, number in zip(causes, effects, numbers, strict=True)
        )
        return FormCorpus(pairs, np.array(OUTCOMES)[list(labels)])


def simulate(seed: int, number: int, split: str = "train") -> tuple[Floats, Floats, int]:
    """Return a cause, an effect and an index into `OUTCOMES`. Each pair has its own stream."""
    stream = [] if split == "train" else [zlib.crc32(split.encode())]
    rng = np.random.default_rng([seed, number, *stream])
    label = int(rng.choice(len(OUTCOMES), p=_PRIOR))
    rows = int(np.clip(rng.lognormal(np.log(450), 1.05), 30, MOST_ROWS))
    while True:
        x = _cause(rng, rows)
        y = _effect(rng, x, OUTCOMES[label])
        # A saturated f can leave nothing but rounding error.
        if np.subtract(*np.quantile(y, [0.9, 0.1])) > 1e-7 * np.median(np.abs(y)):
            x, y = _measure(rng, x, y)
            if np.ptp(x) > 0 and np.ptp(y) > 0:
                return x, y, label


def _cause(rng: Generator, rows: int) -> Floats:
    match rng.choice(7, p=(0.24, 0.18, 0.2, 0.13, 0.07, 0.1, 0.08)):
        case 0:
            x = rng.normal(rng.choice([0, rng.uniform(0, 4)], p=(0.75, 0.25)), 1, rows)
        case 1:
            x = rng.uniform(-2, 2, rows)
        case 2:
            x = rng.uniform(0, 2.5, rows) + rng.choice([0, rng.uniform(0, 1.5)], p=(0.2, 0.8))
        case 3:
            x = rng.lognormal(0, rng.uniform(0.25, 1.1), rows)
        case 4:
            shape = rng.uniform(1, 6)
            x = rng.gamma(shape, 1 / np.sqrt(shape), rows)
        case 5:
            count = rng.integers(2, 6)
            members = rng.integers(count, size=rows)
            x = rng.normal(rng.normal(0, 1.2, count)[members], rng.uniform(0.3, 1, count)[members])
        case _:
            x = _noise(rng, rows) + rng.choice([0, rng.normal(0, 2)])
    if rng.random() < 0.03:
        x = np.round(x / x.std() * 3) * x.std() / 3
    return x * rng.lognormal(0, 0.3)


def _noise(rng: Generator, rows: int) -> Floats:
    """Return noise of mean 0 and variance 1."""
    match rng.choice(6, p=(0.42, 0.22, 0.18, 0.06, 0.08, 0.04)):
        case 0:
            return rng.normal(size=rows)
        case 1:
            return rng.uniform(-1, 1, rows) * np.sqrt(3)
        case 2:
            return rng.laplace(size=rows) / np.sqrt(2)
        case 3:
            freedom = rng.uniform(3, 8)
            return rng.standard_t(freedom, rows) * np.sqrt(1 - 2 / freedom)
        case 4:
            shape = rng.uniform(1, 6)
            return rng.choice([1, -1]) * (rng.gamma(shape, size=rows) - shape) / np.sqrt(shape)
        case _:
            gap = rng.uniform(0.5, 0.95)
            return rng.normal(rng.choice([gap, -gap], rows), np.sqrt(1 - gap**2))


def _level(rng: Generator) -> float:
    return float(np.clip(rng.lognormal(np.log(0.27), 0.65), 0.02, 1.2))


def _term(rng: Generator, beside: Floats) -> Floats:
    """Return noise to add: mostly in proportion to `beside`, else in its raw units."""
    unit = rng.choice([beside.std(), 1], p=(0.6, 0.4))
    return _noise(rng, len(beside)) * _level(rng) * unit


def _factor(rng: Generator, rows: int) -> Floats:
    noise = _noise(rng, rows) * _level(rng)
    match rng.choice(4, p=(0.5, 0.25, 0.21, 0.04)):
        case 0:
            return 1 + noise
        case 1:
            return np.exp(np.clip(noise, -6, 6))
        case 2:
            return noise * rng.choice([1, 1 / noise.std()], p=(0.6, 0.4))
        case _:
            return rng.choice([np.abs(_noise(rng, rows)), rng.random(rows)])


def _effect(rng: Generator, x: Floats, form: str) -> Floats:
    f = random_function(rng, x)
    if form == OTHER:
        return _other(rng, x, f(x))
    if form == "post_additive":
        clean = f(x)
        return clean + _term(rng, clean)
    if form == "post_multiplicative":
        return f(x) * _factor(rng, len(x))
    return f(x + _term(rng, x) if form == "pre_additive" else x * _factor(rng, len(x)))


def _other(rng: Generator, x: Floats, clean: Floats) -> Floats:
    """Return f(X) + g(X)·E, g(f(X) + E), or a random surface over X and E."""
    noise = _noise(rng, len(x)) * _level(rng)
    clean = z_scores(clean)
    match rng.choice(3, p=(0.55, 0.2, 0.25)):
        case 0:
            g = z_scores(random_function(rng, x)(x))
            scale = np.exp(rng.uniform(0.5, 1) * np.clip(g, -3, 3))
            y = clean + noise * (scale if rng.random() < 0.6 else np.abs(g + rng.normal()))
        case 1:
            y = random_function(rng, clean + noise)(clean + noise)
        case _:
            inputs = np.column_stack([z_scores(x), 2 * noise, np.ones(len(x))])
            y = np.tanh(inputs @ rng.normal(size=(3, 8))) @ rng.normal(size=8)
    return y + rng.choice([0, rng.normal(0, 2)]) * y.std()


def _measure(rng: Generator, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Blur, spoil and round a few pairs, and move the zeros of half."""
    unit = np.subtract(*np.quantile(y, [0.84, 0.16])) / 2
    if rng.random() < 0.06:
        y = y + rng.normal(size=len(y)) * unit * rng.uniform(0, 0.04)
    if rng.random() < 0.05:
        x, y = x.copy(), y.copy()
        spoiled, count = (x if rng.random() < 0.3 else y), rng.integers(1, 2 + len(y) // 150)
        spoiled[:count] += rng.normal(size=count) * spoiled.std() * rng.lognormal(1.5, 1)
    if rng.random() < 0.06 and (step := unit * rng.uniform(0, 0.1)) > 0:
        y = np.round(y / step) * step
    match rng.choice(4, p=(0.48, 0.4, 0.04, 0.08)):
        case 0:
            return x, y
        case 1:
            return z_scores(x), z_scores(y)
        case 2:
            return x - x.min(), y - y.min()
        case _:
            shifts = rng.normal(0, 4, 2) * (rng.random(2) < 0.7)
            return x + shifts[0] * x.std(), y + shifts[1] * y.std()
