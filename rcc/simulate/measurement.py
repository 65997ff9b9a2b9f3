"""What blurs a relation between the world and the file, without changing which way it runs.

There are flaws of recording, which treat cause and effect alike; hidden influences; and variations
of a real pair, as another study might have recorded it.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.simulate.causes import noise
from rcc.simulate.draws import (
    Chance,
    any_curve,
    increasing_curve,
    log_uniform,
    logistic,
    pick,
    random_sign,
    standardise,
)
from rcc.stats.ranks import uniform_ranks
from rcc.support.arrays import Floats, Ints
from rcc.support.settings import Settings

# A column with so few values is coarse already, and is left as it is.
_FEW_LEVELS = 12
# A variation of a real pair keeps at least this many.
_FEWEST_ROWS = 40


class Measurement(Settings):
    """The chance that a pair is recorded untouched, and otherwise that of each flaw.

    `digits` is the chance that a column, flawed or not, is written with only a few digits.
    """

    untouched: Chance = 0.25
    error: Chance = 0.35
    rescaling: Chance = 0.08
    clipping: Chance = 0.06
    outliers: Chance = 0.12
    rounding: Chance = 0.4
    selection: Chance = 0.1
    banding: Chance = 0.02
    banding_beside_category: Chance = 0.5
    digits: Chance = 0.75

    def written(self, rng: Generator, values: Floats) -> Floats:
        """In the real corpora, the step between values is mostly 0.002 to 0.08 deviations."""
        if rng.random() >= self.digits or len(np.unique(values[:200])) <= _FEW_LEVELS:
            return values
        low, high = np.quantile(values, [0.1, 0.9])
        step = log_uniform(rng, 0.001, 0.1) * (high - low) / 2.56
        return np.round(values / step + rng.random()) if step else values

    def record(self, rng: Generator, values: Floats) -> Floats:
        if len(np.unique(values[:200])) <= _FEW_LEVELS:
            return values
        values = standardise(values)
        if rng.random() < self.error:
            values = blur(rng, values)
        if rng.random() < self.rescaling:
            values = increasing_curve(rng, random_sign(rng) * values)
        if rng.random() < self.clipping:
            values = values * random_sign(rng)
            values = np.maximum(values, np.quantile(values, rng.uniform(0.02, 0.3)))
        if rng.random() < self.outliers:
            strays = rng.integers(
                len(values), size=1 + int(len(values) * log_uniform(rng, 0.0005, 0.02))
            )
            values = values.copy()
            values[strays] += log_uniform(rng, 2, 10) * rng.normal(rng.normal(), 1, len(strays))
        if rng.random() < self.rounding:
            values = np.round(values / log_uniform(rng, 0.004, 0.6) + rng.random())
        return values

    def select(self, rng: Generator, x: Floats, y: Floats, rows: int) -> Ints:
        """Return `rows` positions, favouring high values of a random mix of the two variables."""
        appeal = standardise(
            rng.standard_normal() * standardise(x) + rng.standard_normal() * standardise(y)
        )
        priority = logistic(rng.uniform(1, 4) * appeal) * rng.random(len(x)) ** 0.5
        return np.sort(np.argsort(-priority, kind="stable")[:rows])


def blur(rng: Generator, standardised: Floats) -> Floats:
    return standardised + rng.gamma(2, 0.08) * rng.standard_normal(len(standardised))


def sites(rng: Generator, cause: Floats) -> Floats:
    """Rows come from a few sites or periods, which differ in the cause and have offsets."""
    count = int(log_uniform(rng, 3, 40))
    place = uniform_ranks(cause) + log_uniform(rng, 0.05, 0.6) * rng.standard_normal(len(cause))
    site = np.searchsorted(np.quantile(place, np.sort(rng.random(count - 1))), place)
    return standardise(rng.standard_normal(count)[site])


def cycle(rng: Generator, cause: Floats) -> Floats:
    """The cause rises and falls, and the effect differs between the two: a hysteresis loop."""
    height = 2 * uniform_ranks(cause) - 1
    rising = np.where(rng.random(len(cause)) < rng.uniform(0.3, 0.7), 1, -1)
    return standardise(
        rising * np.sqrt(1 - height**2) + rng.uniform(0.3, 1) * noise(rng, len(cause))
    )


def companion(rng: Generator, cause: Floats) -> Floats:
    """Another cause that goes together with this one."""
    link = standardise(uniform_ranks(cause)) + log_uniform(rng, 0.4, 2) * noise(rng, len(cause))
    return any_curve(rng, standardise(link))


def proxy(rng: Generator, cause: Floats) -> Floats:
    """The recorded cause only stands in for the acting one, and the less well the larger it is."""
    return standardise((0.2 + uniform_ranks(cause)) * noise(rng, len(cause)))


def hidden_influence(rng: Generator, cause: Floats) -> Floats:
    """Return something unseen that acts on the effect and is tied to the standardised cause."""
    influence = pick(rng, {sites: 4, companion: 3, cycle: 1, proxy: 2})
    return rng.uniform(0.15, 0.8) * influence(rng, cause)


def vary(rng: Generator, pair: Pair) -> Pair:
    """Return fewer of the rows, sometimes rounded, or the pair itself if that spoils it."""
    rows = pair.rows
    if rows > 1.5 * _FEWEST_ROWS and rng.random() < 0.8:
        rows = int(log_uniform(rng, max(_FEWEST_ROWS, rows / 10), 0.85 * rows))
    values = pair.values[rng.permutation(pair.rows)[:rows]]
    for column, kind in zip(values.T, pair.kinds, strict=True):
        if kind == Kind.NUMERIC and rng.random() < 0.3 and len(np.unique(column)) > _FEW_LEVELS:
            step = column.std() * log_uniform(rng, 0.02, 0.4)
            column[:] = np.round(column / step + rng.random())
    varied = replace(pair, values=values)
    return pair if varied.defect() else varied
