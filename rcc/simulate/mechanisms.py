"""Ways in which an effect follows from a standardised cause. Each is a family of pairs."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rcc.simulate import causes
from rcc.simulate.causes import noise
from rcc.simulate.draws import (
    any_curve,
    autoregress,
    increasing_curve,
    log_uniform,
    logistic,
    polynomial,
    random_sign,
    random_surface,
    standardise,
)
from rcc.stats.ranks import uniform_ranks
from rcc.support.arrays import Floats

Mechanism = Callable[[Generator, Floats], Floats]


def _noise(rng: Generator, x: Floats, low: float = 0.08, high: float = 3) -> Floats:
    """Noise whose level lies between `low` and `high`, and more often in the middle."""
    return low * (high / low) ** rng.beta(2, 1.6) * noise(rng, len(x))


def _positive(rng: Generator, x: Floats) -> Floats:
    """The cause as an amount with mean 1, whose zero lies near or far below its lowest value."""
    amount = x - x.min() + log_uniform(rng, 0.02, 3)
    return amount / amount.mean()


def linear(rng: Generator, x: Floats) -> Floats:
    return x + _noise(rng, x)


def additive(rng: Generator, x: Floats) -> Floats:
    """f(X) + E"""
    return any_curve(rng, x) + _noise(rng, x, low=0.04)


def gaussian_noise(rng: Generator, x: Floats) -> Floats:
    """A gentle curve under the bell-shaped noise of many small influences, as in the RCC paper."""
    signal = increasing_curve(rng, x) if rng.random() < 0.5 else standardise(polynomial(rng, x))
    return signal + rng.uniform(0.1, 2) * rng.standard_normal(len(x))


def multiplicative(rng: Generator, x: Floats) -> Floats:
    """f(X) · E"""
    signal = any_curve(rng, x)
    if rng.random() < 0.5:
        factor = rng.uniform(0, 2) * (rng.random() < 0.6) + noise(rng, len(x))
        return (signal + rng.uniform(-2, 2)) * factor
    return _positive(rng, signal) * np.exp(np.clip(_noise(rng, x, 0.05, 1), -4, 4))


def pre_additive(rng: Generator, x: Floats) -> Floats:
    """f(X + E)"""
    return any_curve(rng, standardise(x + _noise(rng, x, high=1.5)))


def pre_multiplicative(rng: Generator, x: Floats) -> Floats:
    """f(X · E)"""
    amount = _positive(rng, x) if rng.random() < 0.6 else x
    return any_curve(rng, standardise(amount * (1 + _noise(rng, x, 0.05, 1))))


def location_scale(rng: Generator, x: Floats) -> Floats:
    """f(X) + g(X) · E"""
    signal = any_curve(rng, x)
    driver = signal if rng.random() < 0.5 else any_curve(rng, x)
    if rng.random() < 0.5:
        spread = np.exp(np.clip(random_sign(rng) * rng.uniform(0.15, 0.8) * driver, -2, 2))
    else:
        spread = _positive(rng, random_sign(rng) * driver)
    return signal + spread * _noise(rng, x, 0.06, 2)


def post_nonlinear(rng: Generator, x: Floats) -> Floats:
    """g(f(X) + E)"""
    return increasing_curve(rng, standardise(any_curve(rng, x) + _noise(rng, x)))


def general(rng: Generator, x: Floats) -> Floats:
    """f(X, E), a Gaussian process of both."""
    disturbance = (
        standardise(causes.warped(rng, len(x))) if rng.random() < 0.6 else noise(rng, len(x))
    )
    scales = [rng.gamma(2, 1.5) + 0.3, rng.gamma(2, log_uniform(rng, 3, 20)) + 0.5]
    return random_surface(rng, [x, disturbance], scales)


def sine(rng: Generator, x: Floats) -> Floats:
    """Equation 4.3 of Kalainathan et al. (2019)."""
    wave = np.sin(rng.normal(0, 1.5) * x + rng.uniform(-np.pi, np.pi))
    shape = causes.gaussian if rng.random() < 0.5 else causes.uniform
    return wave + log_uniform(rng, 0.05, 0.7) * standardise(shape(rng, len(x)))


def power_law(rng: Generator, x: Floats) -> Floats:
    """A positive effect with a constant elasticity and relative errors."""
    logs = np.log(_positive(rng, x)) * (-1 if rng.random() < 0.3 else 1)
    total = standardise(standardise(logs) + _noise(rng, x, 0.15, 3))
    return np.exp(np.clip(total * rng.uniform(0.15, 1.1), -6, 6))


def growth(rng: Generator, x: Floats) -> Floats:
    """Individuals rise towards sizes of their own, at paces of their own."""
    age = _positive(rng, x) * np.exp(np.clip(_noise(rng, x, 0.03, 0.5), -3, 3))
    size = (-np.expm1(-age * log_uniform(rng, 0.5, 4))) ** log_uniform(rng, 1, 4)
    return size * (1 + _noise(rng, x, 0.04, 0.4))


def many_causes(rng: Generator, x: Floats) -> Floats:
    """One of several causes, whose effects add up and may interact."""
    signal = increasing_curve(rng, x) if rng.random() < 0.7 else any_curve(rng, x)
    rest = np.zeros_like(x)
    for _ in range(rng.integers(2, 5)):
        other = standardise(rng.choice([*causes.CAUSES.values()])(rng, len(x)))  # type: ignore[arg-type]
        rest += rng.standard_normal() * other * (1 + rng.normal(0, 0.25) * np.clip(signal, -3, 3))
    total = standardise(
        signal
        + log_uniform(rng, 0.3, 3) * standardise(standardise(rest) + 0.4 * noise(rng, len(x)))
    )
    return increasing_curve(rng, total) if rng.random() < 0.4 else total


def regimes(rng: Generator, x: Floats) -> Floats:
    """Hidden subpopulations that respond differently."""
    count = rng.integers(2, 4)
    member = rng.choice(count, len(x), p=rng.dirichlet(np.full(count, 2)))
    slopes, shifts = rng.normal(1, 0.5, count), rng.normal(0, 0.7, count)
    return slopes[member] * any_curve(rng, x) + shifts[member] + _noise(rng, x, 0.1, 1.2)


def proportion(rng: Generator, x: Floats) -> Floats:
    """A share or a rate, which crowds against its floor or its ceiling."""
    odds = standardise(any_curve(rng, x) + _noise(rng, x, 0.2, 2.5))
    return logistic(rng.uniform(0.7, 2.2) * odds + rng.normal(0, 1.2))


def inertia(rng: Generator, x: Floats) -> Floats:
    """The effect follows the cause with a lag, and its noise lingers too."""
    followed = standardise(autoregress(increasing_curve(rng, x), rng.uniform(0.1, 0.8)))
    lingering = standardise(autoregress(noise(rng, len(x)), 1 - log_uniform(rng, 0.01, 0.5)))
    return followed + log_uniform(rng, 0.15, 1.5) * lingering


def persistence(rng: Generator, x: Floats) -> Floats:
    """The same quantity a little later or further on: pulled to the mean, and shaken the more the
    further out it is."""
    memory = 1 - log_uniform(rng, 0.005, 0.6)
    unrest = _positive(rng, random_sign(rng) * x) ** rng.uniform(0, 0.7)
    return memory * x + np.sqrt(1 - memory**2) * unrest * noise(rng, len(x))


def logarithmic(rng: Generator, x: Floats) -> Floats:
    """Orders of magnitude matter: the effect follows the cause's logarithm."""
    logs = standardise(np.log(x - x.min() + log_uniform(rng, 0.003, 0.2)))
    total = standardise(random_sign(rng) * increasing_curve(rng, logs) + _noise(rng, x, 0.2, 2))
    return total if rng.random() < 0.4 else np.exp(np.clip(total * rng.uniform(0.3, 1.6), -7, 7))


def intermittent(rng: Generator, x: Floats) -> Floats:
    """Often nothing happens, as with rain or claims; the cause sets the odds and the amount."""
    signal = any_curve(rng, x)
    happens = rng.random(len(x)) < logistic(rng.normal(0.3, 1) + rng.uniform(0, 1.5) * signal)
    amount = np.exp(np.clip(rng.uniform(0, 0.8) * signal, -4, 4))
    return happens * amount * rng.gamma(log_uniform(rng, 0.6, 4), size=len(x))


def counted(rng: Generator, x: Floats) -> Floats:
    log_rate = np.clip(rng.uniform(0.2, 1) * any_curve(rng, x) + _noise(rng, x, 0.05, 0.8), -5, 4)
    return rng.poisson(log_uniform(rng, 0.7, 60) * np.exp(log_rate)).astype(float)


def graded(rng: Generator, x: Floats) -> Floats:
    """A binary or ordinal effect: a noisy response, cut at thresholds."""
    response = standardise(any_curve(rng, x) + _noise(rng, x, 0.3, 4))
    levels = 2 if rng.random() < 0.4 else rng.integers(3, 9)
    if rng.random() < 0.5:
        cuts = np.quantile(response, np.cumsum(rng.dirichlet(np.full(levels, 3)))[:-1])
    else:
        cuts = np.linspace(-2.2, 2.2, levels + 1)[1:-1] + rng.normal(0, 0.6)
    return np.searchsorted(cuts, response).astype(float)


def network(rng: Generator, x: Floats) -> Floats:
    """A small random neural network of the cause and two noises."""
    inputs = np.array([x, _noise(rng, x, 0.1, 1.5), _noise(rng, x, 0.1, 1.5)])
    hidden = rng.normal(0, 0.8, (8, 3)) @ inputs + rng.standard_normal((8, 1))
    return rng.standard_normal(8) @ (
        np.tanh(hidden) if rng.random() < 0.5 else np.maximum(hidden, 0)
    )


def limiting(rng: Generator, x: Floats) -> Floats:
    """The cause sets a ceiling, and other factors keep the effect somewhere below it."""
    ceiling = _positive(rng, increasing_curve(rng, x))
    if rng.random() < 0.5:
        return ceiling * rng.beta(log_uniform(rng, 0.8, 8), log_uniform(rng, 0.8, 3), len(x))
    return np.minimum(ceiling, rng.lognormal(0.2, 0.5, len(x))) + ceiling.std() * _noise(
        rng, x, 0.05, 0.6
    )


def mediated(rng: Generator, x: Floats) -> Floats:
    """A chain through an unseen middle variable, with noise at each link."""
    middle = standardise(increasing_curve(rng, x) + _noise(rng, x, 0.2, 2))
    return any_curve(rng, middle) + _noise(rng, x, 0.2, 2)


def waiting(rng: Generator, x: Floats) -> Floats:
    """A Weibull time to an event whose hazard depends on the cause, cut off at a study's end."""
    hazard = np.exp(np.clip(rng.uniform(0.3, 1.5) * any_curve(rng, x), -5, 5))
    time = (rng.exponential(size=len(x)) / hazard) ** (1 / log_uniform(rng, 1, 5))
    return np.minimum(time, np.quantile(time, min(rng.uniform(0.8, 1.3), 1)))


def stepped(rng: Generator, x: Floats) -> Floats:
    """The effect jumps at thresholds of the cause."""
    cuts = np.sort(rng.uniform(0.1, 0.9, rng.integers(1, 5)))
    heights = np.cumsum(rng.normal(0.7, 1, len(cuts) + 1))
    signal = heights[np.searchsorted(cuts, uniform_ranks(x))]
    return standardise(signal + rng.normal(0, 0.3) * x) + _noise(rng, x, 0.2, 2.5)


def reciprocal(rng: Generator, x: Floats) -> Floats:
    """A ratio in which the cause is part of the denominator."""
    load = _positive(rng, x) + log_uniform(rng, 0.1, 1) * rng.lognormal(
        0, rng.uniform(0.1, 0.7), len(x)
    )
    return np.exp(np.clip(_noise(rng, x, 0.04, 0.6), -3, 3)) / load


def dose_response(rng: Generator, x: Floats) -> Floats:
    """Hill's equation, with a sensitivity that varies between individuals."""
    potency = np.log(_positive(rng, x)) + rng.normal(0, 0.5) + _noise(rng, x, 0.05, 0.8)
    return standardise(logistic(rng.uniform(1, 4) * potency)) + _noise(rng, x, 0.1, 1.5)


def shape_shift(rng: Generator, x: Floats) -> Floats:
    """A gamma effect whose shape, as well as its mean, follows the cause."""
    shape = log_uniform(rng, 1.5, 20) * np.exp(
        np.clip(rng.uniform(0.2, 0.8) * any_curve(rng, x), -2, 2)
    )
    return rng.gamma(shape)


MECHANISMS: dict[str, Mechanism] = {
    mechanism.__name__: mechanism
    for mechanism in (
        *(linear, additive, multiplicative, pre_additive, pre_multiplicative, location_scale),
        *(post_nonlinear, general, sine, power_law, growth, many_causes, regimes, proportion),
        *(inertia, counted, graded, network, limiting, mediated, waiting, stepped, reciprocal),
        *(dose_response, shape_shift, persistence, logarithmic, intermittent, gaussian_noise),
    )
}
