"""What all simulators draw from: random numbers, lengths, and curves of a standardised variable."""

from collections.abc import Mapping
from typing import Annotated, Self, TypeVar

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from rcc.support.arrays import Floats
from rcc.support.settings import Settings

Choice = TypeVar("Choice")
Chance = Annotated[float, Field(ge=0, le=1)]
# Settings that give a constant variable this often in a row are refused.
ATTEMPTS = 50
# Random Fourier features in a draw from a Gaussian process.
_WAVES = 24


def standardise(values: Floats, negligible: float = 1e-12) -> Floats:
    """Return z-scores, or zeros if the spread is no more than `negligible`."""
    centred = values - values.mean()
    spread = np.sqrt(np.square(centred).mean())
    return centred / spread if spread > negligible else np.zeros_like(centred)


def z_scores(values: Floats) -> Floats:
    """Standardise, however small the spread."""
    return standardise(values, negligible=0)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def random_sign(rng: Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def pick(rng: Generator, weights: Mapping[Choice, float]) -> Choice:
    ends = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(ends, rng.random() * ends[-1], side="right")]


def logistic(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2


def random_surface(rng: Generator, inputs: list[Floats], length_scales: list[float]) -> Floats:
    """A draw from a Gaussian process with a squared-exponential kernel, by random waves."""
    angles = np.tile(rng.uniform(0, 2 * np.pi, (_WAVES, 1)), len(inputs[0]))
    for values, scale in zip(inputs, length_scales, strict=True):
        angles += rng.normal(0, 1 / scale, (_WAVES, 1)) * values
    waves = np.cos(angles.astype(np.float32)) * rng.normal(0, np.sqrt(2 / _WAVES), (_WAVES, 1))
    return np.asarray(waves.sum(axis=0))


def random_warp(rng: Generator, values: Floats, length_scale: float, strength: float = 1) -> Floats:
    """An increasing function whose log-slope is a Gaussian process."""
    grid = np.linspace(values.min(), values.max() + 1e-9, 200)
    slopes = np.exp(strength * random_surface(rng, [grid], [length_scale]))
    return np.interp(values, grid, np.cumsum(slopes))


def autoregress(shocks: Floats, memory: float) -> Floats:
    lags = np.arange(min(len(shocks), int(5 / (1 - memory)) + 1))
    return np.convolve(shocks, memory**lags)[: len(shocks)]


class Rows(Settings):
    """The length of a pair: log-triangular from `fewest` to `most`, peaking at `typical`."""

    fewest: int = Field(default=30, ge=10)
    typical: int = 700
    most: int = Field(default=10_000, le=1_000_000)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.fewest <= self.typical <= self.most:
            raise ValueError("fewest, typical and most must be in that order")
        return self

    def draw(self, rng: Generator) -> int:
        if self.fewest == self.most:
            return self.most
        return round(np.exp(rng.triangular(*np.log([self.fewest, self.typical, self.most]))))


def linear(rng: Generator, x: Floats) -> Floats:
    return x


def bent(rng: Generator, x: Floats) -> Floats:
    """Convex or concave, and gently so."""
    return np.exp(np.clip(random_sign(rng) * rng.uniform(0.1, 0.8) * x, -6, 3))


def saturating(rng: Generator, x: Floats) -> Floats:
    """Diminishing returns from the lowest value on."""
    amount = (x - x.min()) / max(x.mean() - x.min(), 1e-9)
    half = log_uniform(rng, 0.15, 3)
    laws = (amount / (amount + half), -np.expm1(-amount / half), np.log(amount + half / 3))
    return laws[rng.integers(3)]


def sigmoid(rng: Generator, x: Floats) -> Floats:
    pulled = rng.uniform(0.5, 3) * (x + rng.uniform(-1.5, 1.5))
    return pulled / (1 + np.abs(pulled)) if rng.random() < 0.5 else np.tanh(pulled / 1.5)


def monotone(rng: Generator, x: Floats) -> Floats:
    return random_warp(rng, x, log_uniform(rng, 0.7, 4), rng.uniform(0.4, 1.2))


def polynomial(rng: Generator, x: Floats) -> Floats:
    degree = rng.integers(2, 5)
    return np.asarray(np.polyval(rng.standard_normal(degree + 1), 1.5 * np.tanh(x / 3)))


def wavy(rng: Generator, x: Floats) -> Floats:
    return random_surface(rng, [x], [log_uniform(rng, 0.5, 3)])


def kinked(rng: Generator, x: Floats) -> Floats:
    corners = np.sort([x.min(), *rng.choice(x, rng.integers(1, 4)), x.max()])
    return np.interp(
        x, corners, np.cumsum(rng.normal(0.5, 1, len(corners)) * np.diff(corners, prepend=0))
    )


def peaked(rng: Generator, x: Floats) -> Floats:
    return np.exp(-np.square((x - rng.uniform(-1, 1)) / rng.uniform(0.8, 2.5)))


# The relative weights with which curves are drawn.
_INCREASING = {linear: 3, bent: 2, saturating: 2, sigmoid: 2, monotone: 2}
_ANY = {**_INCREASING, polynomial: 1.2, wavy: 3, kinked: 1, peaked: 0.8}


def any_curve(rng: Generator, x: Floats) -> Floats:
    return random_sign(rng) * standardise(pick(rng, _ANY)(rng, x))


def increasing_curve(rng: Generator, x: Floats) -> Floats:
    return standardise(pick(rng, _INCREASING)(rng, x))
