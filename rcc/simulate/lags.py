"""Coupled and uncoupled series, with the trends, seasons, groups and flaws of real records.

Arrays have shape (groups, moments).
"""

import zlib
from collections.abc import Callable
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.signal import lfilter

from rcc.data.relations import RELATIONS, Relation
from rcc.data.shards.lags import Recording
from rcc.data.timeline import MOST_MOMENTS
from rcc.simulate.draws import Chance, z_scores
from rcc.support.arrays import Floats
from rcc.support.settings import Settings

Curve = Callable[[Generator, Floats], Floats]
Rows = Annotated[int, Field(ge=60, le=MOST_MOMENTS)]
Strength = Annotated[float, Field(gt=0, le=100)]
# The shares of RELATIONS.
_PRIOR = (0.28, 0.28, 0.14, 0.3)
# Steps that are dropped, so that a recording does not begin with its filter's start from rest.
_WARM_UP = 40


def shocks(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Return noise of about unit size, which sometimes comes in bursts."""
    match rng.choice(5, p=(0.45, 0.17, 0.13, 0.1, 0.15)):
        case 0:
            noise = rng.normal(size=shape)
        case 1:
            noise = rng.uniform(-1, 1, shape)
        case 2:
            noise = rng.laplace(size=shape)
        case 3:
            noise = rng.standard_t(rng.uniform(3, 8), shape)
        case _:
            noise = rng.gamma(rng.uniform(0.5, 4), size=shape)
    noise = z_scores(noise)
    if rng.random() < 0.12:
        noise = noise * np.exp(rng.uniform(0.2, 0.6) * slow(rng, shape))
    return z_scores(noise)


def slow(rng: Generator, shape: tuple[int, ...]) -> Floats:
    return z_scores(lfilter([1], [1, -rng.uniform(0.9, 0.99)], rng.normal(size=shape)))


def remembered(rng: Generator, inputs: Floats) -> Floats:
    """Pass the inputs through a random memory: none, fading, endless, ringing or seasonal."""
    kind = rng.choice(7, p=(0.14, 0.42, 0.14, 0.1, 0.08, 0.08, 0.04))
    fading = rng.choice([rng.uniform(0.1, 0.9), rng.uniform(0.8, 0.99), rng.uniform(-0.5, 0.9)])
    radius, angle = rng.uniform(0.5, 0.95), rng.uniform(0.2, 1.6)
    memories = (
        [1],
        [1, -fading],
        [1, -1],
        [1, -2 * radius * np.cos(angle), radius**2],
        np.poly([rng.uniform(0.8, 1), rng.uniform(0.3, 0.95)]),
        [1, -fading],
        np.convolve([1, -0.7 * fading], [1, *np.zeros(rng.choice([3, 6, 11])), -0.8 * radius]),
    )
    smoothing = np.ones(rng.integers(2, 8)) if kind == 5 and rng.random() < 0.5 else [1]
    return np.asarray(lfilter(smoothing, memories[kind], inputs))


def _waves(rng: Generator, x: Floats) -> Floats:
    return np.asarray(np.cos(x[..., None] * rng.normal(0, 1.2, 4) + rng.uniform(0, 7, 4)).sum(-1))


def _spread_out(rng: Generator, x: Floats) -> Floats:
    return np.asarray(lfilter(rng.uniform(0.3, 0.8) ** np.arange(rng.integers(2, 7)), [1], x))


def _hill(rng: Generator, x: Floats) -> Floats:
    dose = np.maximum(x + rng.uniform(1, 2), 0) ** rng.uniform(1, 4)
    return np.asarray(dose / (dose + dose.mean()))


SEEN: dict[str, Curve] = {
    "linear": lambda rng, x: x,
    "saturating": lambda rng, x: np.tanh(rng.uniform(0.7, 2.5) * (x - rng.normal(0, 0.4))),
    "quadratic": lambda rng, x: np.square(x - rng.normal(0, 0.8)),
    "threshold": lambda rng, x: (x > rng.uniform(-0.8, 0.8)).astype(float),
    "waves": _waves,
    "spread_out": _spread_out,
    "change": lambda rng, x: np.diff(x, prepend=x[:, :1]),
    "noisy_gain": lambda rng, x: x * rng.normal(1, rng.uniform(0.2, 1), x.shape),
    "volatility": lambda rng, x: np.exp(0.7 * np.clip(x, -3, 3)) * rng.normal(0.5, 1, x.shape),
}
# No model trains on these, so they measure how far it carries over.
UNSEEN: dict[str, Curve] = {
    "hinge": lambda rng, x: np.maximum(x - rng.uniform(-0.7, 0.7), 0),
    "exponential": lambda rng, x: np.exp(rng.uniform(0.4, 1) * np.clip(x, -4, 4)),
    "hill": _hill,
    "dead_zone": lambda rng, x: x - np.clip(x, -0.7, 0.7),
    "distance": lambda rng, x: np.abs(x - rng.normal(0, 0.5)),
    "switched": lambda rng, x: x * (slow(rng, x.shape) > -0.4),
    "counts": lambda rng, x: rng.poisson(rng.uniform(2, 8) * np.logaddexp(0, x + 1)).astype(float),
    "product": lambda rng, x: x * (1 + 0.6 * np.roll(x, 1, axis=1)),
}


def driven(rng: Generator, cause: Floats, curve: Curve, lag: int, strength: float) -> Floats:
    """Return a series with noise and a memory of its own, which the cause pushes `lag` later."""
    push = curve(rng, z_scores(cause))
    # A slow push shows less in each step than its range suggests, so its size counts both.
    size = np.sqrt(push.std() * np.diff(push).std() / np.sqrt(2)) or 1
    push = np.roll(push - push.mean(), lag, axis=1) * rng.choice([-1, 1]) * strength / size
    noise = shocks(rng, cause.shape)
    if rng.random() < 0.2:
        return np.asarray(push + remembered(rng, noise))
    return remembered(rng, push + noise)


class LagSimulator(Settings):
    """`rows` and `strength` are ranges, drawn evenly on a log scale.

    `strength` is the size of the cause's push beside the effect's own noise. `panels` is the share
    of recordings with several groups, and `same_moment` that of links with no delay.
    """

    rows: tuple[Rows, Rows] = (60, 2000)
    strength: tuple[Strength, Strength] = (0.3, 4.0)
    panels: Chance = 0.35
    same_moment: Chance = 0.2

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        if self.rows[0] > self.rows[1] or self.strength[0] > self.strength[1]:
            raise ValueError("rows and strength each list their smaller end first")
        return self

    def sample(self, numbers: range, seed: int = 0, split: str = "train") -> list[Recording]:
        return [self._draw(seed, number, split) for number in numbers]

    def _draw(self, seed: int, number: int, split: str) -> Recording:
        rng = np.random.default_rng([seed, number, zlib.crc32(split.encode())])
        label = RELATIONS[rng.choice(len(RELATIONS), p=_PRIOR)]
        rows = _log_uniform(rng, *self.rows)
        length = int(_log_uniform(rng, 4, rows / 4) if rng.random() < self.panels else rows)
        groups = round(rows / length)
        family = str(rng.choice(list(UNSEEN if split == "unseen" else SEEN)))
        if split != "unseen" and rng.random() < 0.25:
            family = "linear"
        while True:
            x, y, lag = self._couple(rng, label, family, (groups, _WARM_UP + length))
            x, y = (_measured(rng, s) for s in _with_background(rng, x, y))
            time, group = np.meshgrid(np.arange(float(length)), np.arange(float(groups)))
            if rng.random() < 0.1:
                time = time + rng.uniform(-0.2, 0.2, length)
            kept = rng.random(time.shape) >= rng.choice([0, rng.uniform(0, 0.25)], p=(0.8, 0.2))
            if np.ptp(x[kept]) > 0 and np.ptp(y[kept]) > 0:
                break
        if label == Relation.BACKWARD:
            x, y = y, x
        x, y, time, group = (values[kept] for values in (x, y, time, group))
        return Recording(f"{split}-{number}", x, y, time, group, str(label), lag, family)

    def _couple(
        self, rng: Generator, label: Relation, family: str, shape: tuple[int, int]
    ) -> tuple[Floats, Floats, int]:
        curve, length = (SEEN | UNSEEN)[family], shape[1] - _WARM_UP
        longest = int(np.clip(length // 4, 1, 4) if length < 100 else min(length // 20, 20))
        lag = 0 if rng.random() < self.same_moment else int(_log_uniform(rng, 1, longest + 1))
        first = remembered(rng, shocks(rng, shape))
        strengths = [_log_uniform(rng, *self.strength) for _ in range(2)]
        if label == Relation.INDEPENDENT:
            x, y, lag = first, remembered(rng, shocks(rng, shape)), 0
            if rng.random() < 0.3:
                # Twins, so that a like memory is no sign of a link.
                x, y = remembered(rng, np.stack([shocks(rng, shape), shocks(rng, shape)]))
        elif label == Relation.CONFOUNDED:
            delays = rng.permutation([0, lag if rng.random() < 0.35 else 0])
            x = driven(rng, first, SEEN["linear"], delays[0], strengths[0])
            y, lag = driven(rng, first, curve, delays[1], strengths[1]), 0
        else:
            x = first
            if rng.random() < 0.06:
                x = (z_scores(x) > rng.uniform(-0.8, 0.8)).astype(float)
            elif rng.random() < 0.15:
                x = z_scores(x) + rng.uniform(0.3, 1.5) * _season(rng, _period(rng, length), shape)
            y = driven(rng, x, curve, lag, strengths[0])
        return x[:, _WARM_UP:], y[:, _WARM_UP:], lag


def _with_background(rng: Generator, x: Floats, y: Floats) -> list[Floats]:
    """Add trends, seasons and groups' traits. Both series may share them, and that is no link."""
    groups, length = x.shape
    span, period = np.linspace(-1, 1, length), _period(rng, length)
    trending, seasonal, eventful = rng.random(3) < (0.35, 0.3, 0.4 * (groups >= 8))
    trait, growth = rng.normal(size=(2, groups, 1))
    events = rng.normal(size=length)
    rupture = (span > rng.uniform(-0.7, 0.7)) * (rng.random() < 0.15)
    pair = []
    for series in (x, y):
        if len(np.unique(series)) > 2:
            series = z_scores(series)
            if trending and rng.random() < 0.85:
                bend = rng.choice([span**2, np.exp(2 * span) / 3, np.tanh(3 * span), 0 * span])
                trend = rng.normal() * span + bend + rupture
                series = series + _log_uniform(rng, 0.5, 12) * trend
            if seasonal and rng.random() < 0.85:
                series = series + _log_uniform(rng, 0.3, 5) * _season(rng, period, x.shape)
            if groups > 1:
                level = trait * rng.normal() + rng.normal(size=(groups, 1)) * rng.random()
                series = series + _log_uniform(rng, 0.3, 4) * level + eventful * events
                series = series + (trending and length >= 10) * rng.normal() * growth * span
        pair.append(series)
    return pair


def _period(rng: Generator, length: int) -> float:
    period = rng.choice([4, 7, 12, 24, 52, _log_uniform(rng, 5, 400)])
    return float(min(period, max(length / 3, 4)))


def _season(rng: Generator, period: float, shape: tuple[int, ...]) -> Floats:
    angles = 2 * np.pi * np.arange(shape[1]) / period
    overtones = np.arange(1, rng.choice([2, 3, 7]))[:, None]
    waves = np.cos(overtones * angles + rng.uniform(0, 7, overtones.shape)) / overtones
    swell = 1 + 0.15 * slow(rng, shape[1:]) if rng.random() < 0.1 else 1
    return np.asarray(z_scores(waves.sum(axis=0)) * swell)


def _measured(rng: Generator, series: Floats) -> Floats:
    """Blur, bend, round or spoil a few series."""
    if len(np.unique(series)) <= 2:
        return series
    series = z_scores(series)
    jitter = np.diff(series).std()
    if rng.random() < 0.12:
        series = series + rng.normal(size=series.shape) * jitter * rng.uniform(0.05, 0.5)
    if rng.random() < 0.05:
        series = series + (rng.random(series.shape) < 0.005) * rng.normal(0, 6, series.shape)
    match rng.choice(4, p=(0.84, 0.07, 0.06, 0.03)):
        case 1:
            return np.exp(rng.uniform(0.2, 0.8) * series)
        case 2:
            return np.round(series / (jitter * rng.uniform(0.2, 1)))
        case 3:
            return (series > rng.uniform(-0.6, 0.6)).astype(float)
    return series


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
