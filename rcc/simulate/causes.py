"""Distributions of causes, of noise and of categories.

A cause takes a generator and a number of rows, and comes in any units. The codes of categories mean
nothing.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rcc.simulate.draws import (
    any_curve,
    autoregress,
    log_uniform,
    pick,
    random_sign,
    random_surface,
    random_warp,
    standardise,
)
from rcc.support.arrays import Floats

Distribution = Callable[[Generator, int], Floats]
# The smallest balanced design: as short as the shortest default pair.
_FEWEST_ROWS = 30


def gaussian(rng: Generator, rows: int) -> Floats:
    return rng.standard_normal(rows)


def uniform(rng: Generator, rows: int) -> Floats:
    return rng.random(rows)


def mixture(rng: Generator, rows: int) -> Floats:
    count = rng.integers(2, 6)
    member = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 2)))
    means, spreads = rng.normal(0, rng.uniform(0.7, 2.5), count), rng.lognormal(-0.2, 0.5, count)
    return rng.normal(means[member], spreads[member])


def skewed(rng: Generator, rows: int) -> Floats:
    if rng.random() < 0.5:
        return rng.gamma(log_uniform(rng, 0.6, 10), size=rows)
    logs = standardise(mixture(rng, rows)) if rng.random() < 0.5 else gaussian(rng, rows)
    return np.exp(log_uniform(rng, 0.25, 1.8) * logs)


def bounded(rng: Generator, rows: int) -> Floats:
    return rng.beta(log_uniform(rng, 0.6, 6), log_uniform(rng, 0.6, 6), rows)


def heavy_tailed(rng: Generator, rows: int) -> Floats:
    return rng.standard_t(rng.uniform(2.5, 8), rows)


def warped(rng: Generator, rows: int) -> Floats:
    return random_warp(rng, gaussian(rng, rows), rng.gamma(5, 0.12) + 0.1, rng.uniform(0.5, 1.3))


def folded(rng: Generator, rows: int) -> Floats:
    """A smooth function of something else, so that density piles up at its turning points."""
    return random_surface(rng, [standardise(warped(rng, rows))], [rng.gamma(2, 1.5) + 0.3])


def grid(rng: Generator, rows: int) -> Floats:
    """Settings chosen by an experimenter, or a calendar: evenly filled, evenly spaced or not."""
    levels = int(log_uniform(rng, 4, max(rows, 8)))
    steps = np.arange(rows) % levels if rng.random() < 0.6 else rng.integers(levels, size=rows)
    return np.exp(steps / levels * rng.uniform(1, 5)) if rng.random() < 0.2 else steps.astype(float)


def counts(rng: Generator, rows: int) -> Floats:
    shape = log_uniform(rng, 1, 30)
    return rng.poisson(rng.gamma(shape, log_uniform(rng, 1, 50) / shape, rows)).astype(float)


def ages(rng: Generator, rows: int) -> Floats:
    """Ages or durations, in whole years or days."""
    lengths = pick(rng, {skewed: 1, bounded: 1})(rng, rows)
    return np.floor(standardise(lengths) * log_uniform(rng, 2, 20))


def clumped(rng: Generator, rows: int) -> Floats:
    """Favourite values, such as recipes, product models or sites, that many rows share."""
    favourites = standardise(
        pick(rng, {gaussian: 1, skewed: 2, uniform: 1})(rng, int(log_uniform(rng, 5, 150)))
    )
    shares = rng.dirichlet(np.full(len(favourites), log_uniform(rng, 0.4, 4)))
    blur = log_uniform(rng, 0.01, 0.2) * (rng.random() < 0.5)
    return rng.choice(favourites, rows, p=shares) + blur * gaussian(rng, rows)


def often_zero(rng: Generator, rows: int) -> Floats:
    amounts = rng.gamma(log_uniform(rng, 0.7, 10), size=rows)
    return amounts * (rng.random(rows) > rng.uniform(0.1, 0.7))


def seasonal(rng: Generator, rows: int) -> Floats:
    phase = np.linspace(0, 2 * np.pi * log_uniform(rng, 1, 30), rows) + rng.uniform(0, 7)
    weather = standardise(autoregress(gaussian(rng, rows), rng.uniform(0.3, 0.95)))
    return np.sin(phase) + log_uniform(rng, 0.1, 1) * weather


def drifting(rng: Generator, rows: int) -> Floats:
    walk = standardise(autoregress(gaussian(rng, rows), 1 - log_uniform(rng, 0.005, 0.3)))
    return np.exp(rng.uniform(0.2, 0.8) * walk) if rng.random() < 0.4 else walk


def binary(rng: Generator, rows: int) -> Floats:
    return (rng.random(rows) < rng.beta(3, 3)).astype(float)


def ordinal(rng: Generator, rows: int) -> Floats:
    levels = rng.integers(3, 9)
    return rng.choice(
        levels, rows, p=rng.dirichlet(np.full(levels, log_uniform(rng, 1.5, 30)))
    ).astype(float)


CAUSES: dict[str, Distribution] = {
    cause.__name__: cause
    for cause in (
        *(gaussian, uniform, mixture, skewed, bounded, heavy_tailed, warped, folded),
        *(grid, counts, ages, clumped, often_zero, seasonal, drifting, binary, ordinal),
    )
}


def laplace(rng: Generator, rows: int) -> Floats:
    return rng.laplace(size=rows)


def gamma(rng: Generator, rows: int) -> Floats:
    return rng.gamma(log_uniform(rng, 1.5, 20), size=rows)


_NOISES = {
    gaussian: 9,
    uniform: 1.5,
    laplace: 1,
    heavy_tailed: 2,
    gamma: 3,
    bounded: 1,
    warped: 1.5,
    mixture: 0.7,
}


def noise(rng: Generator, rows: int) -> Floats:
    """Noise of a random shape, with mean 0 and variance 1."""
    return random_sign(rng) * standardise(pick(rng, _NOISES)(rng, rows))


def draw_categories(rng: Generator, rows: int) -> Floats:
    levels = _level_count(rng, rows)
    # Studies often balance their groups by design.
    if rng.random() < 0.35:
        return (np.arange(rows) % levels).astype(float)
    shares = rng.dirichlet(np.full(levels, log_uniform(rng, 1, 20)))
    return rng.choice(levels, rows, p=shares).astype(float)


def balanced_design(rng: Generator, most_rows: int) -> Floats:
    """A few treatments, each repeated equally often, in a study of modest size."""
    levels = int(rng.integers(2, 9))
    rows = min(most_rows, log_uniform(rng, _FEWEST_ROWS, 400))
    repeats = max(int(rows // levels), -(-min(most_rows, _FEWEST_ROWS) // levels))
    return np.repeat(np.arange(levels, dtype=float), repeats)


def hidden_scores(rng: Generator, codes: Floats) -> Floats:
    """Give each category a standardised level, through which it acts on other variables."""
    return standardise(rng.standard_normal(int(codes.max()) + 1)[codes.astype(int)])


def choose_category(rng: Generator, cause: Floats, is_categorical: bool) -> Floats:
    """Each row takes the category of the highest utility, as in a multinomial logit."""
    levels = _level_count(rng, len(cause))
    pulls = [
        hidden_scores(rng, cause) if is_categorical else any_curve(rng, cause)
        for _ in range(min(levels, 4))
    ]
    loadings = rng.standard_normal((levels, len(pulls))) / np.sqrt(len(pulls))
    utilities = log_uniform(rng, 0.4, 4) * loadings @ np.array(pulls) + rng.normal(
        0, 0.8, (levels, 1)
    )
    return np.asarray((utilities + rng.gumbel(size=utilities.shape)).argmax(axis=0), dtype=float)


def band(rng: Generator, values: Floats) -> Floats:
    """Cut a quantity into a few bands, of equal counts or of equal widths."""
    # The values were rounded first, so ties leave equal counts only roughly equal.
    values = np.round(standardise(values) / log_uniform(rng, 0.005, 0.4))
    inner = np.linspace(0, 1, rng.integers(3, 9))[1:-1]
    low, high = np.quantile(values, [0.01, 0.99])
    cuts = np.quantile(values, inner) if rng.random() < 0.7 else low + inner * (high - low)
    return np.searchsorted(cuts, values).astype(float)


def _level_count(rng: Generator, rows: int) -> int:
    return 2 + int(min(40, rows / 5) ** (rng.random() ** 1.7) - 0.5)
