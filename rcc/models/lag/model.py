"""Turns labelled recordings into the examples that a classifier learns from."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from rcc.data.embedded import Embedded
from rcc.data.shards.lags import Recording
from rcc.data.timeline import Moments, in_order
from rcc.models.base import Model
from rcc.models.features.base import Featurizer
from rcc.models.features.probe_inputs import uniform
from rcc.models.lag.measures import Measures, Series, drive, prepared, scatter
from rcc.stats.seasonality import Background, seasons
from rcc.support.arrays import Floats, Matrix, Texts

MOST_LAGS = 24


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


class DriveFeatures(Featurizer):
    """Takes the `Moments` of two complete columns wherever a featurizer takes a pair.

    Units, offsets and signs change no feature.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.most_lags_ = MOST_LAGS
        return self

    def describe(self, moments: Moments) -> Description:
        return _describe(moments, self.most_lags_)

    def transform(self, X: Any) -> Matrix:
        return self.transform_both(X)[0]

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


class LagModel(Model):
    """Ask it through `judge_timed`, which orders the rows and says when not to trust it."""

    task = "lag"

    def weigh(self, description: Description) -> Floats:
        """Return the probabilities of forward, backward, confounded and independent."""
        forward, mirrored = description.features()
        return self.answer_embedded(forward[None], mirrored[None])[0]


def embed(featurizer: Featurizer, corpus: list[Recording]) -> Embedded:
    forward, mirrored = featurizer.transform_both(one.moments() for one in corpus)
    labels, ids = np.array([one.label for one in corpus]), np.array([one.id for one in corpus])
    return Embedded(forward, mirrored, labels, np.ones(len(corpus)), ids=ids)
