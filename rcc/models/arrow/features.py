"""Statistics of a series that tell it from its reversal."""

from functools import cache
from typing import Any, Self

import numpy as np

from rcc.data.pairs import Pair, Pairs, as_pairs
from rcc.data.series import SHORTEST
from rcc.errors import InputError
from rcc.models.arrow.measures import (
    TINY,
    Measures,
    entropy,
    envelope_measures,
    increment_measures,
    residual_measures,
    scaled,
    skewness,
    softened,
    whitening_filters,
)
from rcc.models.features.base import Featurizer
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.models.features.probe_inputs import probe_series
from rcc.support.arrays import Floats, Matrix, Texts


class ConsecutiveEmbedding(KernelMeanEmbedding):
    """Embed the distribution of (x[t], x[t + 1]), whose mirror image is that of the reversal."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return super().fit(Pairs(map(_consecutive, as_pairs(X))))

    def transform(self, X: Any) -> Matrix:
        return self.transform_both(X)[0]

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        sides = np.empty((2, len(pairs), len(self.phases_)), np.float32)
        # One at a time: in a batch the last bits could depend on the order of the windows.
        for position, pair in enumerate(pairs):
            sides[:, position] = np.concatenate(super().transform_both([_consecutive(pair)]))
        return sides[0], sides[1]

    def probe(self) -> tuple[Matrix, Matrix]:
        return self.transform_both(probe_series())


def _consecutive(pair: Pair) -> Pair:
    return Pair(np.column_stack([pair[0][:-1], pair[0][1:]]), pair.id)


class LagFeatures(Featurizer):
    """The `odd_` columns change sign when the series is reversed, and the `even_` ones stay.

    Units, offset and sign change none of them.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.columns_ = list(_column_names())
        return self

    def transform(self, X: Any) -> Matrix:
        return self.transform_both(X)[0]

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        names = _column_names()
        features = np.empty((len(pairs), len(names)), np.float32)
        for position, pair in enumerate(pairs):
            if pair.rows < SHORTEST:
                raise InputError(f"Series {pair.id} needs at least {SHORTEST} values.")
            # Rounding hides the last bits, in which units still show.
            features[position] = np.round(list(describe(pair[0]).values()), 5)
        signs = np.where(np.char.startswith(names, "odd_"), -1, 1).astype(np.float32)
        return features, features * signs

    def probe(self) -> tuple[Matrix, Matrix]:
        return self.transform_both(probe_series())

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(_column_names())


def describe(values: Floats) -> Measures:
    series = _upright(values)
    filters = whitening_filters(series)
    forward, backward = (residual_measures(s, filters) for s in (series, series[::-1].copy()))
    odd = increment_measures(series) | envelope_measures(series)
    # A linear fit's spread is the same both ways, but for the ends of the series.
    odd |= {name: forward[name] - backward[name] for name in forward if "log_spread" not in name}
    even = {
        name: (forward[name] + backward[name]) / 2
        for name in forward
        if name.startswith("curve") or "_to_" not in name or "size_to_size" in name
    }
    even |= _overview(series) | _evidence(odd, len(series))
    return {f"odd_{n}": v for n, v in odd.items()} | {f"even_{n}": v for n, v in even.items()}


def _upright(values: Floats) -> Floats:
    """Standardise, and turn the longer tail upwards, by a rule that is blind to the arrow."""
    # In this order neither huge values nor a huge offset overflow or drown the variation.
    shrunk = values / np.abs(values).max() if values.any() else values
    centred = shrunk - np.median(shrunk)
    series = scaled(centred / (np.abs(centred).max() or 1))
    for view in (softened(series), -np.diff(series, 2)):
        if abs(skew := skewness(view)) > TINY:
            return np.asarray(series * np.sign(skew))
    return series


def _overview(series: Floats) -> Measures:
    return {
        "log_length": np.log(len(series)),
        "skew": float(skewness(series)),
        "kurtosis": np.log(np.square(series * series).mean() + 0.1),
        "entropy": entropy(series),
        "ties": (np.abs(np.diff(series)) < TINY).mean(),
        **{f"memory_{k}": series[k:] @ series[:-k] / len(series) for k in (1, 2, 4, 8, 16, 32)},
    }


def _evidence(odd: Measures, length: int) -> Measures:
    """The size of each kind of asymmetry beside its sampling error: reversibility in one number."""
    values = np.array(list(odd.values()))
    return {
        f"{kind}_evidence": np.sqrt(length * np.square(values[members]).mean())
        for kind, members in _kinds(tuple(odd)).items()
    }


@cache
def _kinds(names: tuple[str, ...]) -> dict[str, np.ndarray]:
    kinds = (
        *("step_skew", "rises", "square_leads", "cube_leads", "attack", "leads", "rides", "lean"),
        *("value_", "step_attack", "step_unrest", "ar1_", "ar2_", "ar6_", "ar24_", "curve"),
    )
    return {kind.rstrip("_"): np.char.startswith(names, kind) for kind in kinds}


@cache
def _column_names() -> tuple[str, ...]:
    return tuple(describe(np.sin(np.arange(SHORTEST) ** 2.0)))
