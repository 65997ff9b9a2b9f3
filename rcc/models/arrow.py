"""A learner whose examples are series."""

import math
from typing import Any, Self

import numpy as np

from rcc.data.pairs import Pairs
from rcc.data.relations import RELATIONS
from rcc.data.series import Series, as_series, beside_reversal
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.learner import Assessment, Learner


class ArrowModel(Learner):
    """Takes a sequence of series wherever a `Learner` takes pairs.

    The labels are forward (the default), backward, and independent for a reversible process.
    A long or gappy series is answered by the average over its complete windows.
    """

    task = "arrow"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        return super().fit(*_labelled_windows(X, y, sample_weight, "left out of training"))

    def calibrate(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        return super().calibrate(*_labelled_windows(X, y, sample_weight, "left out of calibration"))

    def assess(self, X: Any) -> Assessment:
        series = as_series(X)
        windows, owners = _windows(series, "given even odds")
        by_window = super().assess(windows)
        lengths = np.diff(windows.offsets)
        known = np.isin(RELATIONS, self.relations_)
        probabilities = np.tile(known / known.sum(), (len(series), 1))
        unfamiliar = np.ones(len(series), bool)
        for owner in np.unique(owners):
            own = slice(*np.searchsorted(owners, [owner, owner + 1]))
            shares = lengths[own] / lengths[own].sum()
            # Reversal reorders the windows, and only an exact sum is blind to that.
            probabilities[owner] = [math.fsum(p * shares) for p in by_window.probabilities[own].T]
            unfamiliar[owner] = math.fsum(by_window.unfamiliar[own] * shares) > 0.5
        return Assessment(np.minimum(probabilities, 1), unfamiliar)


def _windows(series: list[Series], consequence: str) -> tuple[Pairs, np.ndarray]:
    """Return all windows, and the position of the series that each comes from."""
    windows = [one.windows() for one in series]
    if unusable := [one for one, found in zip(series, windows, strict=True) if not found]:
        remark(
            Code.NOTICE.of(
                detail=f"{len(unusable)} of {len(series)} series were {consequence}. "
                f"Series {unusable[0].id}: {unusable[0].defect()}"
            ),
            stacklevel=3,
        )
    pairs = Pairs(
        beside_reversal(window, one.id)
        for one, found in zip(series, windows, strict=True)
        for window in found
    )
    return pairs, np.repeat(np.arange(len(series)), [len(found) for found in windows])


def _labelled_windows(X: Any, y: Any, weights: Any, consequence: str) -> tuple[Pairs, Any, Any]:
    series = as_series(X)
    labels = np.full(len(series), "forward") if y is None else np.ravel(y)
    weights = np.ones(len(series)) if weights is None else np.ravel(weights)
    for name, given in (("labels", labels), ("weights", weights)):
        if len(given) != len(series):
            raise InputError(f"There are {len(series):,} series but {len(given):,} {name}.")
    windows, owners = _windows(series, consequence)
    if not len(windows):
        raise InputError("There is no usable series. Give at least one.")
    return windows, labels[owners], weights[owners]
