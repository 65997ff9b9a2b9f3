"""Other people's methods, run from their own packages: causal-learn and tigramite.

Each returns a matrix with causes in rows, in which an unoriented edge points both ways.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from rcc.errors import InputError
from rcc.stats.ranks import normal_scores
from rcc.support.arrays import Flags, Floats

# PCMCI+'s longest lag. Its cost grows quickly with this.
_TAU_MAX = 2


def scored(values: Floats) -> Floats:
    """Return each column's normal scores. No peer takes a gap, so that gets the median, 0."""
    scores = np.zeros(values.shape)
    for j, known in enumerate(np.isfinite(values).T):
        scores[known, j] = normal_scores(values[known, j])
    return scores


@dataclass(frozen=True)
class Peer:
    module: str
    run: Callable[[Any, Floats], Flags]
    needs_time: bool = False
    # LiNGAM reads direction from non-Gaussian shapes, which normal scores would take away.
    needs_shapes: bool = False

    def require(self) -> None:
        if not find_spec(package := self.module.partition(".")[0]):
            raise InputError(
                f'The peers need the extra `peers`, as {package} is absent: pip install ".[peers]".'
            )

    def search(self, values: Floats, seed: int = 0) -> Flags:
        self.require()
        # BOSS shuffles with Python's global generator. The others draw nothing.
        random.seed(seed)
        return np.asarray(self.run(import_module(self.module), values))

    def __call__(self, frame: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
        """Search a frame as `GraphSet.shown` gives it. Its conditions are pooled."""
        coded = frame.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
        values = coded.to_numpy(float)
        scores = pd.DataFrame(
            np.nan_to_num(values) if self.needs_shapes else scored(values), frame.index
        )
        if frame.attrs.get("time") and not self.needs_time:
            # A static method assumes independent rows, which a series' steps nearly are.
            condition = frame.attrs.get("condition")
            scores = (scores.groupby(level=condition) if condition else scores).diff().dropna()
        return pd.DataFrame(self.search(scores.to_numpy(), seed), frame.columns, frame.columns)


def _from_endpoints(graph: Any) -> Flags:
    """causal-learn has -1 at an edge's tail and 1 at its head."""
    ends = graph.graph
    return np.asarray((ends != 0) & ((ends == -1) | (ends.T == 1)))


def _direct_lingam(lingam: Any, values: Floats) -> Flags:
    return np.asarray(lingam.DirectLiNGAM().fit(values).adjacency_matrix_.T != 0)


def _pcmci(pcmci: Any, values: Floats) -> Flags:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr

    links = pcmci.PCMCI(DataFrame(values), ParCorr()).run_pcmciplus(tau_max=_TAU_MAX)["graph"]
    arrows = (links == "-->").any(axis=2)
    # An arrow at any lag also directs a link that is unoriented within one step.
    return np.asarray(arrows | ((links != "").any(axis=2) & ~arrows.T))


PEERS = {
    "pc": Peer(
        "causallearn.search.ConstraintBased.PC",
        lambda module, values: _from_endpoints(module.pc(values, show_progress=False).G),
    ),
    "ges": Peer(
        "causallearn.search.ScoreBased.GES",
        lambda module, values: _from_endpoints(module.ges(values)["G"]),
    ),
    "boss": Peer(
        "causallearn.search.PermutationBased.BOSS",
        lambda module, values: _from_endpoints(module.boss(values, verbose=False)),
    ),
    "direct_lingam": Peer("causallearn.search.FCMBased.lingam", _direct_lingam, needs_shapes=True),
    "pcmci": Peer("tigramite.pcmci", _pcmci, needs_time=True),
}
