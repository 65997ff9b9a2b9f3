"""Random processes with an arrow of time, and others that look the same both ways.

Each takes a generator and a number of steps, and runs forward.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rcc.simulate import causes
from rcc.simulate.draws import log_uniform, pick, random_sign, random_warp, standardise
from rcc.support.arrays import Floats


def random_polynomial(rng: Generator, most_factors: int = 3) -> Floats:
    """Return lag coefficients with every root inside the unit circle: decays and resonances."""
    polynomial = np.ones(1)
    for _ in range(rng.integers(1, most_factors + 1)):
        radius = 1 - log_uniform(rng, 0.02, 0.8)
        if rng.random() < 0.5:
            factor = [1, -radius if rng.random() < 0.85 else radius]
        else:
            factor = [1, -2 * radius * np.cos(log_uniform(rng, 0.08, 2.8)), radius**2]
        polynomial = np.convolve(polynomial, factor)
    return polynomial


def respond(shocks: Floats, feedback: Floats, direct: Floats | None = None) -> Floats:
    # Imported late: it is slow to load, and answering does not need it.
    from scipy.signal import lfilter

    return standardise(lfilter([1.0] if direct is None else direct, feedback, shocks))


def decay(shocks: Floats, memory: float) -> Floats:
    return respond(shocks, np.array([1, -memory]))


def sparse(rng: Generator, rows: int) -> Floats:
    """Rare events over a quiet background."""
    sizes = rng.exponential(size=rows) if rng.random() < 0.6 else rng.standard_normal(rows)
    events = sizes * (rng.random(rows) < log_uniform(rng, 0.01, 0.3))
    return events + log_uniform(rng, 0.01, 0.4) * rng.standard_normal(rows)


_SHOCKS = {
    causes.uniform: 1,
    causes.bounded: 0.5,
    causes.mixture: 0.5,
    causes.laplace: 2,
    causes.heavy_tailed: 3,
    causes.skewed: 2,
    causes.gamma: 2,
    sparse: 3,
}


def non_gaussian(rng: Generator, rows: int) -> Floats:
    return random_sign(rng) * standardise(pick(rng, _SHOCKS)(rng, rows))


def any_shocks(rng: Generator, rows: int) -> Floats:
    return rng.standard_normal(rows) if rng.random() < 0.5 else non_gaussian(rng, rows)


def linear(rng: Generator, rows: int) -> Floats:
    """An autoregression, sometimes with a moving average, of non-Gaussian shocks."""
    direct = random_polynomial(rng, 1) if rng.random() < 0.25 else None
    return respond(non_gaussian(rng, rows), random_polynomial(rng), direct)


def pulses(rng: Generator, rows: int) -> Floats:
    """Events that build up fast and fade slowly, over a Gaussian background."""
    slow = 1 - log_uniform(rng, 0.02, 0.5)
    events = decay(decay(sparse(rng, rows), slow), slow * rng.uniform(0, 0.8))
    background = respond(rng.standard_normal(rows), random_polynomial(rng, 2))
    return events + log_uniform(rng, 0.03, 1.5) * background


def bursts(rng: Generator, rows: int) -> Floats:
    """A rhythm driven by noise whose strength jumps and fades."""
    strength = decay(np.abs(sparse(rng, rows)), 1 - log_uniform(rng, 0.02, 0.4))
    strength += log_uniform(rng, 0.2, 3) - strength.min()
    return respond(strength * rng.standard_normal(rows), random_polynomial(rng))


def threshold(rng: Generator, rows: int) -> Floats:
    """An autoregression with other coefficients above a level than below it."""
    level, jump = rng.normal(0, 0.6), rng.normal(0, 1)
    low, high, second = rng.uniform(0.3, 0.9), rng.uniform(-0.9, 0.4), rng.uniform(-0.3, 0.05)
    return _iterate(
        any_shocks(rng, rows),
        lambda x, y, shock: (high * x + jump if x > level else low * x) + second * y + shock,
    )


def smooth(rng: Generator, rows: int) -> Floats:
    """A smooth nonlinear function of the last two values, plus noise."""
    a, b, c, d, e, f, g, h = rng.normal(0, 1.2, 8).tolist()
    memory = rng.uniform(0, 0.8)

    def step(x: float, y: float, shock: float) -> float:
        return (
            memory * x + a * math.tanh(b * x + c * y + d) + e * math.sin(f * x + g * y + h) + shock
        )

    return _iterate(log_uniform(rng, 0.15, 1) * any_shocks(rng, rows), step)


def chaotic(rng: Generator, rows: int) -> Floats:
    """A map that stretches and folds."""
    gain, second = rng.uniform(1.6, 3.2), rng.uniform(-0.3, 0.3)
    shocks = log_uniform(rng, 0.01, 0.3) * any_shocks(rng, rows)
    return _iterate(shocks, lambda x, y, shock: gain * math.cos(x) + second * y + shock)


def garch(rng: Generator, rows: int) -> Floats:
    """Returns whose variance follows their own past, and may follow falls more than rises."""
    persistence, reaction = rng.uniform(0.8, 0.995), rng.uniform(0.05, 0.35)
    leverage = rng.uniform(0, 1) * (rng.random() < 0.6)
    shocks = rng.standard_t(rng.uniform(4, 30), rows)
    variance, returns = 1.0, []
    for shock in standardise(shocks).tolist():
        returns.append(shock * math.sqrt(variance))
        news = reaction * shock * shock * (1 + leverage if shock < 0 else 1 - leverage)
        variance = 1 - persistence + (persistence - reaction + news) * variance
    return _returns_or_levels(rng, np.array(returns))


def level_noise(rng: Generator, rows: int) -> Floats:
    """An autoregression whose noise grows with its level, as in rates, prices and flows."""
    memory, slope = 1 - log_uniform(rng, 0.03, 0.9), rng.uniform(0.15, 0.7)
    power, floor = rng.uniform(0.5, 1), rng.uniform(0.1, 0.8)

    def step(x: float, _: float, shock: float) -> float:
        return memory * x + max(1 + slope * min(x, 30), floor) ** power * shock

    return _iterate(any_shocks(rng, rows), step)


def bilinear(rng: Generator, rows: int) -> Floats:
    memory, coupling = rng.uniform(0.2, 0.8), rng.uniform(0.15, 0.5)
    return _iterate(any_shocks(rng, rows), lambda x, _, e: (memory + coupling * e) * x + e)


def reservoir(rng: Generator, rows: int) -> Floats:
    """A store that fills by showers and drains at a steady rate until it is empty."""
    inflow = rng.exponential(size=rows) * (rng.random(rows) < log_uniform(rng, 0.05, 0.6))
    drain = inflow.mean() * rng.uniform(1.1, 2.5)
    return _iterate(inflow, lambda x, _, shower: max(x + shower - drain, 0))


def population(rng: Generator, rows: int) -> Floats:
    """Ricker's model of logarithmic abundance, with crowding felt at once or a step late."""
    rate, late = rng.uniform(0.6, 2.6), rng.uniform(0, 0.6)

    def step(x: float, y: float, shock: float) -> float:
        crowding = (1 - late) * math.exp(x) + late * math.exp(y)
        return min(max(x + rate * (1 - crowding) + shock, -8), 3)

    return np.exp(_iterate(log_uniform(rng, 0.1, 0.4) * rng.standard_normal(rows), step))


def egarch(rng: Generator, rows: int) -> Floats:
    """Returns whose logarithmic variance follows the size and sign of past shocks."""
    shocks = any_shocks(rng, rows + 1)
    news = decay(np.abs(shocks) - rng.uniform(0, 1) * shocks, rng.uniform(0.7, 0.98))
    volatility = np.exp(rng.uniform(0.3, 0.7) * np.clip(news[:-1], -4, 4))
    return _returns_or_levels(rng, volatility * shocks[1:])


def excitable(rng: Generator, rows: int) -> Floats:
    """The FitzHugh–Nagumo neuron, driven by noise."""
    recovery, bias, pace = rng.uniform(0.05, 0.2), rng.uniform(0.6, 1.1), rng.uniform(0.2, 0.6)
    voltage, fatigue, trace = 0.0, 0.0, []
    for shock in rng.normal(0, log_uniform(rng, 0.05, 0.3), rows).tolist():
        voltage += pace * (voltage - voltage**3 / 3 - fatigue) + shock
        voltage = min(max(voltage, -3), 3)
        fatigue += pace * recovery * (voltage + bias)
        trace.append(voltage)
    return np.array(trace)


def _returns_or_levels(rng: Generator, returns: Floats) -> Floats:
    return returns if rng.random() < 0.6 else decay(returns, 1 - log_uniform(rng, 0.001, 0.7))


def _iterate(shocks: Floats, step: Callable[[float, float, float], float]) -> Floats:
    last, before, values = 0.0, 0.0, []
    for shock in shocks.tolist():
        last, before = step(last, before, shock), last
        values.append(last)
    return np.array(values)


IRREVERSIBLE = {
    process.__name__: process
    for process in (
        *(linear, pulses, bursts, threshold, smooth, chaotic, garch, level_noise),
        *(bilinear, reservoir, population, egarch, excitable),
    )
}


def gaussian(rng: Generator, rows: int) -> Floats:
    """A stationary Gaussian process is reversible, whatever its spectrum."""
    direct = random_polynomial(rng, 1) if rng.random() < 0.25 else None
    return respond(rng.standard_normal(rows), random_polynomial(rng), direct)


def warped_gaussian(rng: Generator, rows: int) -> Floats:
    hidden = gaussian(rng, rows)
    if rng.random() < 0.5:
        return np.exp(rng.uniform(0.2, 1.2) * hidden)
    return random_warp(rng, hidden, rng.uniform(0.5, 2))


def white(rng: Generator, rows: int) -> Floats:
    return any_shocks(rng, rows)


def two_sided(rng: Generator, rows: int) -> Floats:
    """Non-Gaussian shocks that spread equally into the past and the future."""
    half = rng.uniform(0.2, 0.9) ** np.arange(30) * np.cos(
        log_uniform(rng, 0.01, 1) * np.arange(30)
    )
    return np.convolve(non_gaussian(rng, rows + 58), np.concatenate([half[:0:-1], half]), "valid")


def stochastic_volatility(rng: Generator, rows: int) -> Floats:
    log_volatility = decay(rng.standard_normal(rows), 1 - log_uniform(rng, 0.01, 0.3))
    carrier = gaussian(rng, rows) if rng.random() < 0.5 else rng.standard_normal(rows)
    return np.exp(rng.uniform(0.2, 0.9) * log_volatility) * carrier


def walk(rng: Generator, rows: int) -> Floats:
    """A random walk whose steps are as likely up as down."""
    return np.cumsum(any_shocks(rng, rows) * rng.choice([-1, 1], rows))


def cycle(rng: Generator, rows: int) -> Floats:
    angles = np.arange(rows) * log_uniform(rng, 0.01, 2) + rng.uniform(0, 2 * np.pi)
    wave = np.cos(angles) + rng.uniform(-0.5, 0.5) * np.cos(2 * angles)
    return wave + log_uniform(rng, 0.02, 1.5) * gaussian(rng, rows)


def switching(rng: Generator, rows: int) -> Floats:
    """Two levels, each held for a random time, under noise."""
    states = np.cumsum(rng.random(rows) < log_uniform(rng, 0.01, 0.3)) % 2
    return states + log_uniform(rng, 0.05, 1) * gaussian(rng, rows)


def metropolis(rng: Generator, rows: int) -> Floats:
    """A chain in detailed balance with a skewed density."""
    slope, position, visited = rng.uniform(1, 4), 0.0, []
    moves = rng.normal(0, log_uniform(rng, 0.4, 2), rows).tolist()
    for move, budget in zip(moves, rng.exponential(size=rows).tolist(), strict=True):
        proposal = position + move
        if max(proposal, -slope * proposal) - max(position, -slope * position) < budget:
            position = proposal
        visited.append(position)
    return np.array(visited)


def long_memory(rng: Generator, rows: int) -> Floats:
    spectrum = np.fft.rfft(rng.standard_normal(2 * rows))
    spectrum *= np.arange(1, len(spectrum) + 1) ** -rng.uniform(0.2, 1.2)
    return standardise(np.fft.irfft(spectrum)[:rows])


def surrogate(rng: Generator, values: Floats) -> Floats:
    """Return a reversible series with the same values, and about the same spectrum."""
    spectrum = np.fft.rfft(values / np.abs(values).max())
    shuffled = np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(len(spectrum))), len(values))
    return np.sort(values)[shuffled.argsort().argsort()]


REVERSIBLE = {
    process.__name__: process
    for process in (
        *(gaussian, warped_gaussian, white, two_sided, stochastic_volatility, walk, cycle),
        *(switching, metropolis, long_memory),
    )
}
