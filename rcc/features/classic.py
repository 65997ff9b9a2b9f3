"""Classic scores of direction. Each is positive when the first variable looks like the cause."""

from typing import Literal

import numpy as np
from scipy.special import digamma

from rcc.arrays import Floats


def unit_interval(values: Floats) -> Floats:
    shrunk = values / np.abs(values).max()
    return (shrunk - shrunk.min()) / (shrunk.max() - shrunk.min())


def unit_variance(values: Floats) -> Floats:
    scaled = unit_interval(values)
    return (scaled - scaled.mean()) / scaled.std()


def reci(x: Floats, y: Floats) -> float:
    """Regression error (Blöbaum et al., 2018): fit a·x³ + c both ways on values in [0, 1]."""
    x, y = unit_interval(x), unit_interval(y)
    return _cube_error(y, x) - _cube_error(x, y)


def igci(x: Floats, y: Floats, reference: Literal["uniform", "gaussian"] = "uniform") -> float:
    """Information geometry (Daniušis et al., 2010): the cause has the higher entropy."""
    scale = unit_interval if reference == "uniform" else unit_variance
    return _spacing_entropy(scale(x)) - _spacing_entropy(scale(y))


def _cube_error(cause: Floats, effect: Floats) -> float:
    cubes = cause**3 - np.mean(cause**3)
    return float(effect.var() - np.mean(cubes * effect) ** 2 / cubes.var())


def _spacing_entropy(values: Floats) -> float:
    gaps = np.diff(np.sort(values))
    return float(digamma(len(values)) - digamma(1) + np.log(gaps[gaps > 0]).sum() / len(gaps))
