"""Small numeric steps that all simulators share."""

import numpy as np
from numpy.random import Generator

from rcc.arrays import Floats


def standardise(values: Floats) -> Floats:
    centred = values - values.mean()
    spread = np.sqrt(np.square(centred).mean())
    return centred / spread if spread > 1e-12 else np.zeros_like(centred)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
