"""Statistics of a series that tell it from its reversal.

They measure how rises differ from falls, how bursts of activity begin and end, and what an
autoregression leaves unexplained. Forward in time its residuals are the shocks: independent of the
past, and far from Gaussian. Backward they are mixtures of shocks, which are neither (Peters et al.
2009).

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from functools import cache
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from rcc.data.pairs import Pair, Pairs, as_pairs
from rcc.data.series import SHORTEST
from rcc.errors import InputError
from rcc.models.features.base import BothWaysFeaturizer, probe_series
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.support.arrays import Floats, Matrix, Texts

# Each value is a scalar, of NumPy or of Python.
Measures = dict[str, Any]
# On a standardised series, anything smaller is rounding error.
TINY = 1e-7
# Periods, in steps, at the centres of the frequency bands.
PERIODS = (3, 5, 9, 16, 30, 60)
_BAND_WIDTH = 0.4
_SPANS = (2, 5, 12, 30)
LAGS = (1, 2, 3, 4, 6, 8, 11, 15, 21, 30, 45)
ORDERS = (1, 2, 6, 24)
_LAGS = (1, 2, 3, 4, 6, 9, 14)
_VOLATILITY_ORDER = 6
_VOLATILITY_MEMORIES = (0.5, 0.8, 0.93)
_RIDGE = 1e-8
_KNOTS = np.array([-1.2, -0.4, 0.4, 1.2])[:, None]


def scaled(values: Floats) -> Floats:
    centred = values - values.sum(axis=-1, keepdims=True) / values.shape[-1]
    squares = np.einsum("...t,...t->...", centred, centred)[..., None]
    return np.asarray(centred / np.sqrt(squares / values.shape[-1] + TINY**2))


def softened(values: Floats) -> Floats:
    """Bound standardised values, so that one outlier cannot carry a higher moment."""
    return scaled(np.tanh(values / 3))


def skewness(values: Floats) -> Floats:
    z = scaled(values)
    return np.asarray(np.einsum("...t,...t,...t->...", z, z, z) / z.shape[-1])


def entropy(values: Floats) -> float:
    """Vasicek's estimate for standardised values, up to a constant."""
    ordered, span = np.sort(values), int(np.sqrt(len(values)))
    gaps = (ordered[span:] - ordered[:-span]) * len(values) / span
    return float(np.log(gaps + 0.01).mean())


def lagged_products(earlier: Floats, later: Floats, lag: int) -> Floats:
    """Return the mean of earlier[i, t] * later[j, t + lag] for each i and j; 0 for a long lag."""
    rows = earlier.shape[-1] - lag
    if rows < 2 * lag:
        return np.zeros(earlier.shape[:-1] + later.shape[:-1])
    return np.asarray(earlier[..., :rows] @ later[..., lag:].T / rows)


def envelope_measures(series: Floats) -> Measures:
    """Measure how bursts of activity begin and end. Reversal negates each measure."""
    waves = _band_waves(series)
    sizes = np.abs(waves)
    sizes /= sizes.mean(axis=1, keepdims=True) + 1e-6
    envelopes = softened(scaled(sizes))
    phases = waves / (np.abs(waves).mean(axis=1, keepdims=True) + 1e-6) / np.sqrt(1 + sizes)
    measures: Measures = {}
    for band, period in enumerate(PERIODS):
        for cycles in (0.5, 1.5):
            lag = min(round(cycles * period), len(series) // 3)
            attack = skewness(envelopes[band, lag:] - envelopes[band, :-lag])
            measures[f"attack_{period}_{cycles}"] = float(attack)
        products = lagged_products(envelopes[: band + 1], envelopes[: band + 1], period // 2)
        for faster in range(max(band - 3, 0), band):
            name = f"{PERIODS[faster]}_{period}"
            measures[f"leads_{name}"] = products[faster, band] - products[band, faster]
            # Whether fast activity rides on the rising or the falling side of slow waves.
            measures[f"rides_{name}"] = envelopes[faster] @ phases[band].imag / len(series)
        if band:
            # The imaginary part of a bispectrum: the lean of a sawtooth.
            harmonic = phases[band] * phases[band] @ phases[band - 1].conj()
            measures[f"lean_{period}"] = harmonic.imag / len(series)
    return measures | _volatility(series)


def _band_waves(series: Floats) -> np.ndarray:
    """Return an analytic signal for each band. The filters delay nothing, so favour no arrow."""
    # Mirrored ends spare the transform a jump.
    margin = min(len(series) - 1, PERIODS[-1])
    padded = np.concatenate([series[margin:0:-1], series, series[-2 : -margin - 2 : -1]])
    size = fft.next_fast_len(len(padded), real=True)
    spectrum = fft.rfft(padded, size)
    octaves = np.log(np.arange(1, len(spectrum)) / size) + np.log(PERIODS)[:, None]
    bands = np.zeros((len(PERIODS), size), complex)
    bands[:, 1 : len(spectrum)] = spectrum[1:] * np.exp(-np.square(octaves / _BAND_WIDTH) / 2)
    return np.asarray(fft.ifft(bands)[:, margin : margin + len(series)])


def _volatility(series: Floats) -> Measures:
    """Volatility jumps and then decays, and follows large moves rather than preceding them."""
    measures: Measures = {}
    for name, moves in (("value", series), ("step", scaled(np.diff(series)))):
        soft = softened(moves)
        total_size, total = (np.concatenate([[0], np.cumsum(v)]) for v in (np.abs(soft), soft))
        for span in _SPANS:
            width = min(span, len(moves) // 4)
            activity = scaled(total_size[width:] - total_size[:-width])
            net = scaled(np.abs(total[width:] - total[:-width]))
            before, after = slice(-width), slice(width, None)
            follows = net[before] @ activity[after] - activity[before] @ net[after]
            measures[f"{name}_attack_{span}"] = float(skewness(activity[after] - activity[before]))
            measures[f"{name}_unrest_follows_{span}"] = follows / len(net)
    return measures


def increment_measures(series: Floats) -> Measures:
    """Measure how rises differ from falls, over many lags. Reversal negates each measure."""
    soft = softened(series)
    powers = scaled(np.stack([soft, soft**2, soft * soft * soft]))
    measures: Measures = {}
    for lag in LAGS:
        steps = scaled(series[lag:] - series[:-lag]) if 3 * lag <= len(series) else np.zeros(1)
        bounded = np.tanh(steps / 3)
        products = lagged_products(powers, powers, lag)
        excess = products - products.T
        measures |= {
            f"step_skew_{lag}": 27 * (bounded * bounded) @ bounded / len(steps),
            f"rises_{lag}": ((steps > TINY).sum() - (steps < -TINY).sum()) / len(steps),
            f"square_leads_{lag}": excess[1, 0],
            f"cube_leads_{lag}": excess[2, 0] / (np.abs(steps).mean() + 0.1),
        }
    return measures


def whitening_filters(series: Floats) -> list[Floats]:
    """Fit each order to both directions at once, so that the two differ only in their shapes."""
    deepest = min(ORDERS[-1], len(series) // 10)
    history = np.ascontiguousarray(sliding_window_view(series, deepest + 1))
    gram = history.T @ history / len(history)
    filters = []
    for order in np.minimum(ORDERS, deepest):
        block = gram[: order + 1, : order + 1] + gram[::-1, ::-1][: order + 1, : order + 1]
        weights = np.linalg.solve(block[1:, 1:] + _RIDGE * np.eye(order), block[1:, 0])
        filters.append(np.concatenate([[1], -weights]))
    return filters


def residual_measures(series: Floats, filters: list[Floats]) -> Measures:
    measures: Measures = {}
    for order, taps in zip(ORDERS, filters, strict=True):
        raw = np.convolve(series, taps, "valid")
        shocks = scaled(raw)
        found = _shape(shocks) | _memory(shocks, series[len(taps) - 1 :])
        if order == _VOLATILITY_ORDER:
            found |= _volatility_fit(shocks)
        found["log_spread"] = np.log(raw.std() + 1e-3)
        measures |= {f"ar{order}_{name}": value for name, value in found.items()}
    return measures | _nonlinear_fit(softened(series))


def _shape(shocks: Floats) -> Measures:
    squares = shocks * shocks
    skew = squares @ shocks / len(shocks)
    return {
        "skew": skew,
        "skew_size": abs(skew),
        "kurtosis": np.log(squares @ squares / len(shocks) + 0.1),
        "mean_size": np.abs(shocks).mean(),
        "peak": np.exp(-2 * squares).mean(),
        "entropy": entropy(shocks),
    }


def _memory(shocks: Floats, series: Floats) -> Measures:
    """Correlate the sign and size of each shock with those of earlier shocks and values."""
    soft, bounded = softened(shocks), np.tanh(1.5 * shocks)
    now = scaled(np.stack([soft, np.abs(soft), bounded]))
    level = softened(series)
    past = np.concatenate([now[:2], scaled(np.stack([level, np.abs(level)]))])
    products = np.stack([lagged_products(past, now, lag) for lag in _LAGS])
    measures: Measures = {}
    for i, earlier in enumerate(("shock", "size", "level", "distance")):
        for j, later in enumerate(("shock", "size", "sign")):
            by_lag = products[:, i, j]
            name = f"{earlier}_to_{later}"
            measures[f"{name}_strength"] = np.sqrt(by_lag @ by_lag)
            if (i, j) in ((0, 1), (0, 2), (2, 1), (3, 1)):
                measures[f"{name}_next"] = by_lag[0]
                measures[f"{name}_soon"] = by_lag[1:3].sum()
                measures[f"{name}_later"] = by_lag[3:].sum()
    return measures


def _volatility_fit(shocks: Floats) -> Measures:
    """Predict each shock's variance from earlier ones, as GARCH does, and score the prediction."""
    squares = shocks * shocks
    measures: Measures = {}
    for memory in _VOLATILITY_MEMORIES:
        weights = (1 - memory) * memory ** np.arange(round(4 / (1 - memory)))
        recent = 1 + np.convolve(squares - 1, weights)[: len(shocks) - 1]
        variance = 0.15 + 0.85 * recent
        calmed = shocks[1:] / np.sqrt(variance)
        log_spread = np.log(variance).mean() / 2 + np.log(calmed.std() + 1e-3)
        calmed = scaled(calmed)
        measures[f"garch_error_{memory}"] = log_spread
        measures[f"garch_entropy_{memory}"] = log_spread + entropy(calmed)
        measures[f"garch_kurtosis_{memory}"] = np.log(np.square(calmed * calmed).mean() + 0.1)
    return measures


def _nonlinear_fit(series: Floats) -> Measures:
    """Fit the mean, then the spread, as piecewise linear functions of the last two values."""
    now, last, before = series[2:], series[1:-1], series[:-2]
    bends = (np.abs(last - _KNOTS), np.abs(before - _KNOTS[::3]), np.abs(last - before))
    basis = scaled(np.vstack([last, before, last * before, *bends]))
    inverse = np.linalg.inv(basis @ basis.T + 0.1 * np.eye(len(basis)))
    errors = now - now.mean() - inverse @ (basis @ now) @ basis
    sizes = np.abs(scaled(errors))
    spread = np.maximum(sizes.mean() + inverse @ (basis @ sizes) @ basis, 0.15)
    log_error = np.log(errors.std() + 1e-3)
    rescaled = scaled(errors) / spread
    log_spread = np.log(spread).mean() + np.log(rescaled.std() + 1e-3)
    return {
        "curve_log_error": log_error,
        "curve_entropy": entropy(scaled(errors)) + log_error,
        "curve_spread_varies": spread.std(),
        "curve_scaled_error": log_error + log_spread,
        "curve_scaled_entropy": entropy(scaled(rescaled)) + log_error + log_spread,
    }


class ConsecutiveEmbedding(KernelMeanEmbedding):
    """Embed the distribution of (x[t], x[t + 1]), whose mirror image is that of the reversal.

    This is section 5.2 of Lopez-Paz et al. (2015).
    """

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


class LagFeatures(BothWaysFeaturizer):
    """The `odd_` columns change sign when the series is reversed, and the `even_` ones stay.

    Units, offset and sign change none of them.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.columns_ = list(_column_names())
        return self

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
