"""The bases of featurizers, and the fixed inputs on which a stored one is checked.

Those inputs are part of the model format: changing a value would refuse every stored model. So they
use only arithmetic that is exact on every machine, and no generator that a library may revise.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair, Pairs, as_pairs
from rcc.errors import InputError
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.estimators import Transformer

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


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{value!r} is no {name}. Use one of {', '.join(choices)}.")


class Featurizer(Transformer):
    """The base of scikit-learn transformers from pairs to a float32 matrix with named columns.

    A subclass writes `fit`, `transform` and `get_feature_names_out`. Its constructor only stores
    its arguments, and random draws happen in `fit`. Fitted attributes end in `_` and are arrays,
    JSON values or other featurizers, so that they can be saved without pickle.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> from rcc import extend
    >>> class Distinct(extend.Featurizer):
    ...     def fit(self, X, y=None):
    ...         self.names_ = ["distinct_x", "distinct_y"]
    ...         return self
    ...     def transform(self, X):
    ...         return np.float32([[len(set(v)) for v in pair] for pair in rcc.Pairs(X)])
    ...     def get_feature_names_out(self, input_features=None):
    ...         return np.array(self.names_)
    >>> pairs = [([-1, 0, 1], [1, 0, 1])]
    >>> Distinct().fit(pairs).transform_both(pairs)
    (array([[3., 2.]], dtype=float32), array([[2., 3.]], dtype=float32))
    """

    # How many training pairs the pipeline hands to `fit`.
    fit_pairs: ClassVar[int] = 500

    def pair_columns(self) -> int | None:
        """Return a pair's columns once fitted: 2, 3 with a context, or None for either."""
        return None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn or draw what `transform` needs, and return the featurizer.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        y : array-like of shape (pairs,), optional
            The labels, which most featurizers ignore.
        """
        raise NotImplementedError

    def transform(self, X: Any) -> Matrix:
        """Return float32 features of shape (pairs, features).

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        """
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        """Return the names of the features, of shape (features,).

        Parameters
        ----------
        input_features : None
            It is ignored, and there for scikit-learn.
        """
        raise NotImplementedError

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        """Return the features of the pairs and of their mirror images. Override to share work.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,).
        """
        pairs = as_pairs(X)
        return self.transform(pairs), self.transform(pairs.swapped())

    def probe(self) -> tuple[Matrix, Matrix]:
        """Return both orientations' features of fixed inputs. Override if yours are not pairs.

        By these a stored model checks that the installed code computes what it was trained on.
        """
        return self.transform_both(probe_pairs())


class BothWaysFeaturizer(Featurizer):
    """The base of featurizers that share work between orientations, and write `transform_both`."""

    def transform(self, X: Any) -> Matrix:
        return self.transform_both(X)[0]

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        raise NotImplementedError


class PerPairFeaturizer(BothWaysFeaturizer):
    """The base of featurizers that measure each direction of one pair at a time.

    A subclass writes `measure_names` and `describe`. The features are the measures of x→y, those
    of y→x, and their differences, rounded to four decimals.

    Examples
    --------
    >>> from rcc import extend
    >>> class Distinct(extend.PerPairFeaturizer):
    ...     def measure_names(self):
    ...         return ["distinct"]
    ...     def describe(self, pair):
    ...         return [[len(set(cause))] for cause in pair]
    >>> Distinct().fit_transform([([-1, 0, 1], [1, 0, 1])])
    array([[3., 2., 1.]], dtype=float32)
    """

    def measure_names(self) -> Sequence[str]:
        """Return the name of each measure."""
        raise NotImplementedError

    def describe(self, pair: Pair) -> Floats:
        """Return finite values of shape (2, measures): x as the cause, then y as the cause.

        Parameters
        ----------
        pair : Pair
            It has two columns and at least two rows.
        """
        raise NotImplementedError

    def pair_columns(self) -> int:
        return 2

    def fit(self, X: Any, y: Any = None) -> Self:
        self.measures_ = list(self.measure_names())
        return self

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        sides = np.empty((2, len(pairs), len(self.measure_names())))
        for position, pair in enumerate(pairs):
            check_describable(pair)
            sides[:, position] = self.describe(pair)
        forward, mirrored = (rounded(np.hstack([a, b, a - b])) for a, b in (sides, sides[::-1]))
        return forward, mirrored

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        prefixes = ("xy", "yx", "difference")
        return np.array(
            [f"{prefix}_{name}" for prefix in prefixes for name in self.measure_names()]
        )


def check_describable(pair: Pair) -> None:
    if pair.rows < 2 or len(pair.kinds) != 2:
        raise InputError(f"Pair {pair.id} needs two columns and at least two complete rows.")


def rounded(features: Floats) -> Matrix:
    """Hide the last bits and the sign of zero, in which units and row order still show."""
    return features.round(4).astype(np.float32) + np.float32(0)
