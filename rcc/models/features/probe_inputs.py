"""The fixed inputs on which a stored model checks its featurizer.

They are part of the model format: changing a value here would refuse every stored model. So they
use only arithmetic that is exact on every machine, and no generator that a library may revise.
"""

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair, Pairs
from rcc.support.arrays import Floats

# Stored self-checks were recorded on this many rows.
_ROWS = 101
# The constants of the minimal standard generator, as in C++'s `minstd_rand`.
_MODULUS, _MULTIPLIER = 2**31 - 1, 48271


def uniform(count: int, stream: int) -> Floats:
    """Return numbers in (0, 1) from the generator of Park and Miller."""
    state, states = pow(_MULTIPLIER, 1_000_003 * (stream + 1), _MODULUS), []
    for _ in range(count):
        state = state * _MULTIPLIER % _MODULUS
        states.append(state)
    return np.array(states) / _MODULUS


def probe_columns() -> list[Column]:
    """Return a table: a cause, its effect, and a rounded and a categorical effect of those."""
    a, b, c, d, e = uniform(5 * _ROWS, stream=0).reshape(5, _ROWS)
    cause = a * (1 + a)
    effect = cause * (cause - 0.7) + (0.3 + 0.2 * cause) * (b + c * c)
    return [
        Column("cause", cause),
        Column("effect", effect),
        Column("rounded", np.floor(2 * effect + 4 * d * d)),
        Column("category", np.floor(cause + 2 * e) * 3 % 4, Kind.CATEGORICAL),
    ]


def probe_pairs() -> Pairs:
    """Return a numeric pair, one with ties, and one with categories."""
    cause, effect, rounded, category = probe_columns()
    pairs = [cause, effect], [effect, rounded], [category, cause]
    return Pairs(Pair.from_columns(columns) for columns in pairs)


def probe_triples() -> Pairs:
    """Return a pair with a context."""
    return Pairs([Pair.from_columns(probe_columns()[:3])])


def probe_series() -> Pairs:
    """Return a series of sudden rises and slow falls, beside its reversal."""
    values = uniform(2 * _ROWS, stream=1)
    values *= values * values
    for step in range(1, len(values)):
        values[step] += 0.7 * values[step - 1]
    return Pairs([Pair(np.column_stack([values, values[::-1]]))])
