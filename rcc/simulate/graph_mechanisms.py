"""Ways in which a variable follows from its standardised parents. Each is a family of graphs."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rcc.simulate import mechanisms, wide
from rcc.simulate.causes import noise
from rcc.simulate.draws import (
    any_curve,
    increasing_curve,
    log_uniform,
    logistic,
    pick,
    random_sign,
    random_surface,
    standardise,
    wavy,
)
from rcc.stats.ranks import uniform_ranks
from rcc.support.arrays import Floats

Parents = list[Floats]
Curve = Callable[[Generator, Floats], Floats]


def _noise(rng: Generator, parents: Parents, low: float = 0.2, high: float = 1.3) -> Floats:
    return log_uniform(rng, low, high) * noise(rng, len(parents[0]))


def _total(rng: Generator, parents: Parents, curve: Curve = any_curve) -> Floats:
    terms = [random_sign(rng) * rng.uniform(0.5, 1.5) * standardise(curve(rng, x)) for x in parents]
    return standardise(np.sum(terms, axis=0))


def _amount(rng: Generator, x: Floats) -> Floats:
    amount = x - x.min() + log_uniform(rng, 0.1, 2)
    return amount / amount.mean()


def linear(rng: Generator, parents: Parents) -> Floats:
    return _total(rng, parents, lambda _, x: x) + _noise(rng, parents, 0.15, 2)


def additive(rng: Generator, parents: Parents) -> Floats:
    """Σ f(X) + E"""
    return _total(rng, parents) + _noise(rng, parents, 0.12, 1.6)


def uneven(rng: Generator, parents: Parents) -> Floats:
    """Σ bX + E or Σ b f(X) + E, in which some links are thirty times weaker than others."""
    terms = parents if rng.random() < 0.8 else [standardise(any_curve(rng, x)) for x in parents]
    slopes = [random_sign(rng) * log_uniform(rng, 0.035, 1) for _ in parents]
    errors = (
        noise(rng, len(parents[0])) if rng.random() < 0.4 else rng.standard_normal(len(parents[0]))
    )
    return np.asarray(slopes @ np.array(terms) + errors)


def gaussian_process(rng: Generator, parents: Parents) -> Floats:
    """Σ f(X) + E, with wavy curves and Gaussian noise."""
    errors = log_uniform(rng, 0.15, 1.2) * rng.standard_normal(len(parents[0]))
    return _total(rng, parents, wavy) + errors


def post_nonlinear(rng: Generator, parents: Parents) -> Floats:
    """g(Σ f(X) + E)"""
    return increasing_curve(rng, standardise(additive(rng, parents)))


def single_index(rng: Generator, parents: Parents) -> Floats:
    """f(Σ w·X) + E"""
    return any_curve(rng, _total(rng, parents, lambda _, x: x)) + _noise(rng, parents, 0.12, 1)


def location_scale(rng: Generator, parents: Parents) -> Floats:
    """Σ f(X) + g(X) · E"""
    spread = np.exp(np.clip(rng.uniform(0.2, 0.7) * _total(rng, parents), -2, 2))
    return _total(rng, parents) + spread * _noise(rng, parents)


def multiplicative(rng: Generator, parents: Parents) -> Floats:
    """Π f(X) · E"""
    logs = standardise(_total(rng, parents, increasing_curve) + _noise(rng, parents))
    return np.exp(np.clip(rng.uniform(0.3, 1.2) * logs, -6, 6))


def interacting(rng: Generator, parents: Parents) -> Floats:
    """A Gaussian process of all the parents, and at times of the noise too."""
    inputs = [*parents, _noise(rng, parents, 0.15, 0.7)] if rng.random() < 0.4 else parents
    scales = [log_uniform(rng, 0.8, 2.5) * len(parents) ** 0.3 for _ in inputs]
    return standardise(random_surface(rng, inputs, scales)) + _noise(rng, parents, 0.1, 0.8)


def pairwise(rng: Generator, parents: Parents) -> Floats:
    """Any numeric training family of the pair simulator, driven by all the parents."""
    known = {name: w for name, w in wide.DEFAULT_FAMILIES.items() if name in mechanisms.MECHANISMS}
    return mechanisms.MECHANISMS[pick(rng, known)](rng, _total(rng, parents, increasing_curve))


def network(rng: Generator, parents: Parents) -> Floats:
    """A small random neural network of the parents and a noise."""
    inputs = np.array([*parents, _noise(rng, parents, 0.2, 1)])
    hidden = rng.normal(0, 0.8, (10, len(inputs))) @ inputs + rng.standard_normal((10, 1))
    active = np.tanh(hidden) if rng.random() < 0.5 else np.maximum(hidden, 0)
    return standardise(rng.standard_normal(10) @ active) + _noise(rng, parents, 0.1, 0.6)


def mediated(rng: Generator, parents: Parents) -> Floats:
    """Each parent acts through an unseen middle variable with a noise of its own."""
    middles = [standardise(increasing_curve(rng, x) + _noise(rng, parents)) for x in parents]
    return _total(rng, middles) + _noise(rng, parents, 0.1, 0.8)


def dose_response(rng: Generator, parents: Parents) -> Floats:
    """Each parent acts by Hill's equation, with a sensitivity that varies between individuals."""

    def hill(rng: Generator, x: Floats) -> Floats:
        potency = np.log(_amount(rng, x)) + rng.normal(0, 0.4) + _noise(rng, parents, 0.03, 0.2)
        return logistic(rng.uniform(1.5, 5) * potency)

    return _total(rng, parents, hill) + _noise(rng, parents, 0.2, 1)


def stepped(rng: Generator, parents: Parents) -> Floats:
    """The variable jumps at thresholds of each parent."""

    def steps(rng: Generator, x: Floats) -> Floats:
        cuts = np.sort(rng.uniform(0.1, 0.9, rng.integers(1, 5)))
        heights = np.cumsum(rng.normal(0.7, 1, len(cuts) + 1))
        return heights[np.searchsorted(cuts, uniform_ranks(x))] + rng.normal(0, 0.3) * x

    return _total(rng, parents, steps) + _noise(rng, parents, 0.2, 1)


def ratio(rng: Generator, parents: Parents) -> Floats:
    """Some parents add up in a numerator, and the others in a denominator."""
    above = int(rng.integers(len(parents)))
    amounts = [_amount(rng, x) for x in parents]
    quotient = (0.3 + sum(amounts[:above])) / (0.3 + sum(amounts[above:]))
    return standardise(np.asarray(quotient)) + _noise(rng, parents, 0.2, 1)


def shape_shift(rng: Generator, parents: Parents) -> Floats:
    """A gamma variable whose shape, as well as its mean, follows the parents."""
    pull = np.clip(rng.uniform(0.3, 0.8) * _total(rng, parents), -2, 2)
    return rng.gamma(log_uniform(rng, 3, 30) * np.exp(pull))


MECHANISMS: dict[str, Callable[[Generator, Parents], Floats]] = {
    mechanism.__name__: mechanism
    for mechanism in (
        *(linear, additive, gaussian_process, post_nonlinear, single_index, location_scale),
        *(multiplicative, interacting, pairwise, uneven, network, mediated),
        *(dose_response, stepped, ratio, shape_shift),
    )
}
