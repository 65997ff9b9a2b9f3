"""Features of how much one series tells of another, beyond what the other's own past tells.

This is Granger's idea of causality, applied once trends and seasons are removed. Stored models
depend on this arithmetic and its constants, so both are frozen.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg, ndimage

from rcc.data.timeline import Moments, in_order
from rcc.models.features.arrow import entropy
from rcc.models.features.base import BothWaysFeaturizer, uniform
from rcc.stats.seasonality import NOTHING, Background, seasons, standardised
from rcc.support.arrays import Floats, Ints, Matrix, Texts

Measures = dict[str, float]
MOST_LAGS = 24
_RIDGE = 1e-9
_CALM_WINDOW = 31
_SHAPE_RIDGE = 1e-4
# The chi-squared charged for a line, a simple curve, any curve, and an effect on the spread.
_PRICES = np.array([[0], [5], [10], [16]])


@dataclass(frozen=True, eq=False)
class Series:
    """The last axis of each array runs over the predicted moments."""

    shapes: Floats  # (lags from 0, shapes, moments): the remainder first, then curves of it
    own_past: Floats  # (terms, moments), orthonormal
    innovations: Floats  # what its own past does not predict, standardised
    calm: Floats  # the same with bursts and outliers evened out
    calm_past: Floats  # (lags from 0, moments): `calm` at earlier moments
    remainder: float  # the standard deviation that the background leaves, as a share
    unpredicted: float  # that which its own past then leaves, as a share of the remainder
    profile: Measures


def prepared(values: Floats, background: Background, past: Ints) -> Series:
    whole = standardised(values)
    # A cause may act through its whole value, or through its departure from the usual.
    parts = background.removed(np.column_stack([whole, np.cos(whole), np.sin(1.5 * whole)])).T
    z, *of_whole = scaled(parts)
    curves = np.stack([z, softened(z) ** 2, np.sin(1.5 * z), np.cos(2.5 * z), *of_whole])
    shapes = np.ascontiguousarray(scaled(curves)[:, past].swapaxes(0, 1))
    now = shapes[0, 0]
    own_past = orthonormal(np.vstack([np.ones(len(now)), shapes[1:, 0], shapes[1, 1:3]]))
    explained = own_past @ now
    left = now - explained @ own_past
    innovations = scaled(left)
    volatility = ndimage.uniform_filter1d(np.abs(innovations), _CALM_WINDOW)
    calm = softened(scaled(innovations / (volatility + 0.2)))
    calm = scaled(calm - (own_past @ calm) @ own_past)
    at_every_moment = np.zeros(len(values))
    at_every_moment[past[0]] = calm
    profile = {
        "remainder": np.log(parts[0].std() + NOTHING),
        "unpredicted": np.log(left.std() + NOTHING),
        "memory": now @ shapes[1, 0] / len(now),
        "longer_memory": explained[2:-2] @ explained[2:-2] / (left @ left + NOTHING),
        "curved_memory": explained[-2:] @ explained[-2:] / (left @ left + NOTHING),
        "skew": abs((innovations * innovations) @ innovations) / len(now),
        "tails": np.abs(innovations).mean(),
        "bursts": volatility.std(),
        "distinct": len(np.unique(values)) / len(values),
    }
    sizes = float(parts[0].std()), float(left.std())
    return Series(shapes, own_past, innovations, calm, at_every_moment[past], *sizes, profile)


def scaled(values: Floats) -> Floats:
    """Standardise along the last axis. Rounding error stays near zero."""
    count = values.shape[-1]
    centred = values - values.sum(axis=-1, keepdims=True) / count
    squares = np.einsum("...t,...t->...", centred, centred)[..., None]
    return np.asarray(centred / np.sqrt(squares / count + NOTHING**2))


def softened(values: Floats) -> Floats:
    return np.asarray(2.5 * np.tanh(values / 2.5))


def orthonormal(terms: Floats) -> Floats:
    """Gram–Schmidt on the rows, in order. A row that adds nothing becomes nearly zero."""
    gram = terms @ terms.T + _RIDGE * terms.shape[1] * np.eye(len(terms))
    inverse = linalg.lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0]
    return np.asarray(inverse @ terms)


class Drive(NamedTuple):
    measures: Measures
    lag: int  # the one that tells most
    innovation: Floats  # what the pasts of both series leave of the target


def drive(source: Series, target: Series) -> Drive:
    lags, shapes, count = source.shapes.shape
    freedom = max(count - len(target.own_past), 1)
    spread = np.abs(target.calm)
    spread = scaled(spread - (target.own_past @ spread) @ target.own_past)
    gains = _gains_by_lag(source, target, np.stack([target.calm, spread], axis=1))
    line, curve, spread_gain = (
        gains[:, 0, 0],
        gains[:, :, 0].sum(axis=1),
        gains[:, :, 1].sum(axis=1),
    )
    echoes = source.calm_past @ target.calm / count

    measures: Measures = {}

    def record(name: str, share: float, terms: int) -> None:
        measures[f"{name}_share"] = np.sqrt(max(share - terms / freedom, 0))
        measures[f"{name}_evidence"] = evidence(share, terms, freedom)

    scans = {"line": (line, 1), "curve": (curve, shapes), "spread": (spread_gain, shapes)}
    for name, (shares, terms) in (scans | {"echo": (np.square(echoes), 1)}).items():
        record(f"{name}_now", shares[0], terms)
        record(f"{name}_best", shares[1:].max(), terms)
        measures[f"{name}_soon"] = evidence(shares[1:4].max(), terms, freedom)
        measures[f"{name}_lead"] = np.log((shares[1:].max() + 1 / count) / (shares[0] + 1 / count))
    record("bend_now", curve[0] - line[0], shapes - 1)
    record("bend_best", (curve - line)[1:].max(), shapes - 1)

    fits = np.stack([line, gains[:, :3, 0].sum(axis=1), curve, spread_gain])
    merits = (_chi2(fits, freedom) - _PRICES).max(axis=0)
    lag, earlier = int(merits.argmax()), 1 + int(merits[1:].argmax())
    measures["lag"] = lag
    # Like a Bayes factor over all the lags, of which the short ones are likelier.
    odds = merits / 2 - np.log(np.arange(lags).clip(1))
    measures["merit"] = np.arcsinh(np.logaddexp.reduce(odds) / 4)
    measures["delayed_merit"] = np.arcsinh(np.logaddexp.reduce(odds[1:]) / 4)
    # Removing a short group's level leaves false echoes, whose sign opposes the true one's.
    measures["echo_agrees_with_now"] = np.arcsinh(count * echoes[earlier] * echoes[0] / 4)
    following = echoes[earlier + 1] if earlier + 1 < lags else 0
    measures["echo_goes_on"] = np.arcsinh(count * echoes[earlier] * following / 4)

    def beyond_own_past(terms: Floats) -> Floats:
        return orthonormal(terms - (terms @ target.own_past.T) @ target.own_past)

    pasts = beyond_own_past(np.vstack([source.shapes[1:, 0], source.shapes[earlier, 1:]]))
    weights = pasts @ target.innovations
    for depth in (1, 2, 4, 24):
        terms = min(depth, lags - 1)
        record(f"past_{depth}", weights[:terms] @ weights[:terms] / count, terms)
    # A cause at one lag leaves the other lags nothing to add. A proxy for a hidden cause does not.
    others = np.delete(source.shapes[: lag + 4, 0], lag, axis=0)
    added = np.square(beyond_own_past(np.vstack([source.shapes[lag], others])) @ target.innovations)
    left = max(count - added[:shapes].sum(), 1e-6)
    record("other_lags", added[shapes:].sum() / left, len(others))
    measures["later_lags"] = evidence(added[shapes + lag :].sum() / left, 3, freedom)
    measures |= _as_present_cause(source, target, beyond_own_past(np.vstack([*source.shapes[:2]])))
    return Drive(measures, lag, scaled(target.innovations - weights @ pasts))


def _as_present_cause(source: Series, target: Series, curves: Floats) -> Measures:
    """Fit the target to curves of the source now and a step ago, and look at the noise left."""
    count, shapes = len(target.innovations), source.shapes.shape[1]
    weights = curves @ target.innovations
    left = target.innovations - weights @ curves
    noise, size = scaled(left), np.sqrt(left @ left / count) + 1e-3
    information = entropy(target.innovations) - entropy(noise) - np.log(size)
    ties = np.square(curves[:shapes] @ scaled(np.abs(softened(noise)))).sum() / count
    bends = np.square(weights[1:shapes]).sum() / count
    return {
        "present_fit": -np.log(size),
        "present_information": information,
        "present_information_evidence": np.sqrt(count) * information,
        "present_bend": evidence(bends / (bends + size * size), shapes - 1, count),
        "present_size_tied": evidence(ties, shapes, count),
    }


def scatter(cause: Floats, effect: Floats) -> Measures:
    """Say how well one innovation passes for a function of the other, plus unrelated noise."""
    count, soft = len(cause), softened(cause)
    curves = orthonormal(np.stack([np.ones(count), cause, soft * soft, soft, np.cos(2 * cause)]))
    weights = curves @ effect
    straight = scaled(effect - weights[:2] @ curves[:2])
    left = effect - weights @ curves
    noise = scaled(left)
    own = entropy(cause)
    measures = {
        "together": abs(weights[1]) / np.sqrt(count),
        "together_evidence": evidence(weights[1] ** 2 / count, 1, count),
        "bend": evidence(weights[2:] @ weights[2:] / max(count - weights[1] ** 2, 1e-6), 3, count),
        "entropy": own,
        "straight_entropy": entropy(straight),
        "straight_cost": np.sqrt(count) * (own + entropy(straight)),
        "curved_cost": np.sqrt(count) * (own + entropy(noise) + np.log(left.std() + 1e-3)),
    }
    views = {"size": np.abs(softened(noise)), "core": np.tanh(2 * straight) - 0.7 * straight}
    for name, view in views.items():
        ties = np.square(curves[1:] @ scaled(view)) / count
        measures[f"{name}_tied"] = evidence(ties.sum(), 4, count)
        measures[f"{name}_tied_to_value"] = evidence(ties[0], 1, count)
        measures[f"{name}_tied_to_size"] = evidence(ties[1], 1, count)
    return measures


def evidence(share: float, terms: int, freedom: int) -> float:
    """Turn a share of variance into a normal score (Wilson–Hilferty), with its tail compressed."""
    chi2, variance = -freedom * math.log1p(-min(share, 1 - 1e-6)), 2 / (9 * terms)
    return math.asinh((math.cbrt(chi2 / terms) - 1 + variance) / math.sqrt(variance) / 3)


def _chi2(share: Floats, freedom: int) -> Floats:
    return np.asarray(-freedom * np.log1p(-np.minimum(share, 1 - 1e-6)))


def _gains_by_lag(source: Series, target: Series, outcomes: Floats) -> Floats:
    """Return shape (lags, shapes, outcomes): the share that each shape adds to those before it."""
    lags, shapes, count = source.shapes.shape
    known = (source.shapes.reshape(-1, count) @ target.own_past.T).reshape(lags, shapes, -1)
    grams = source.shapes @ source.shapes.swapaxes(1, 2) - known @ known.swapaxes(1, 2)
    factors = np.linalg.cholesky(grams + _SHAPE_RIDGE * count * np.eye(shapes))
    return np.asarray(np.square(np.linalg.solve(factors, source.shapes @ outcomes)) / count)


class Description(NamedTuple):
    """Each tuple has x, or x as the cause, first."""

    series: tuple[Series, Series]
    sides: tuple[Measures, Measures]
    shared: Measures
    lags: tuple[int, int]

    def features(self) -> tuple[Matrix, Matrix]:
        one, other, shared = (np.array([*m.values()]) for m in (*self.sides, self.shared))
        # Rounding hides the last bits, in which units still show.
        forward, mirrored = (
            np.round(np.concatenate([a, b, a - b, np.maximum(a, b), shared]), 4).astype(np.float32)
            for a, b in ((one, other), (other, one))
        )
        return forward, mirrored


class DriveFeatures(BothWaysFeaturizer):
    """Takes the `Moments` of two complete columns wherever a featurizer takes a pair.

    Units, offsets and signs change no feature.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.most_lags_ = MOST_LAGS
        return self

    def describe(self, moments: Moments) -> Description:
        return _describe(moments, self.most_lags_)

    def transform_both(self, X: Iterable[Moments]) -> tuple[Matrix, Matrix]:
        both = np.array([self.describe(moments).features() for moments in X], np.float32)
        both = both.reshape(-1, 2, len(_names()))
        return both[:, 0], both[:, 1]

    def probe(self) -> tuple[Matrix, Matrix]:
        return self.transform_both(_probes())

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(_names())


def _describe(moments: Moments, most_lags: int) -> Description:
    frequencies = seasons(moments)
    background = Background(moments.clock, moments.groups, frequencies)
    past = moments.past(moments.depth(most_lags))
    x, y = (prepared(column, background, past) for column in moments.values.T)
    forward, backward = drive(x, y), drive(y, x)
    sides = (
        x.profile | forward.measures | scatter(backward.innovation, forward.innovation),
        y.profile | backward.measures | scatter(forward.innovation, backward.innovation),
    )
    shared = {
        "log_moments": np.log(past.shape[1]),
        "log_group_length": np.log(moments.group_length),
        "depth": len(past) - 1,
        "skipped": (moments.skips > 1).mean(),
        "waves": len(frequencies),
    }
    return Description((x, y), sides, shared, (forward.lag, backward.lag))


def _probes() -> list[Moments]:
    """Return a seasonal series with a delayed effect, and the same rows as a panel."""
    rows = np.arange(120.0)
    x, noise = uniform(2 * len(rows), stream=3).reshape(2, -1)
    x = x + rows % 6 / 3
    y = np.roll(x, 2) * (1 + np.roll(x, 2)) + 2 * noise + rows / 50
    return [
        in_order([x, y], rows + rows // 50, None, complete=True),
        in_order([x, y], rows % 15, rows // 15, complete=True),
    ]


@cache
def _names() -> tuple[str, ...]:
    example = _describe(_probes()[0], MOST_LAGS)
    sides = ("x", "y", "excess", "larger")
    sided = (f"{side}_{name}" for side in sides for name in example.sides[0])
    return (*sided, *example.shared)
