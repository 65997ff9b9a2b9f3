"""The blend in stored models of version 0.1. It is only read, and they depend on its constants.

It mixes the simulated log-odds with those of real trees, by how real a pair looks.
"""

import numpy as np

from rcc.models.classifiers.base import to_probabilities
from rcc.models.classifiers.boosting import total
from rcc.models.classifiers.real_blend import RealBlend, unordered
from rcc.models.classifiers.trees import Trees
from rcc.support.arrays import Flags, Floats, Matrix

_SUREST, _DOUBT = 5, 3


def capped(logits: Floats) -> Floats:
    return np.clip(logits, -_SUREST, _SUREST)


def _log_chance(logits: Floats) -> Floats:
    return np.asarray(-np.logaddexp(0, -logits))


class TwoWorlds(RealBlend):
    realness_: Trees | None
    line_: Floats
    trusts_: Floats

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def weigh(self, forward: Matrix, mirrored: Matrix) -> tuple[Floats, Flags]:
        logits, either = self._prior(forward, mirrored), unordered(forward, mirrored)
        realness = total(self.realness_, either)
        if self.causal_ is not None:
            log_gate = _log_chance(3 * (realness + 3))
            parallel = log_gate - self.line_[0] * total(self.causal_, either) - self.line_[1]
            logits[:, 1] = -np.logaddexp(parallel, -logits[:, 1] - _DOUBT * np.exp(log_gate))
        gate, simulated = np.exp(_log_chance(3 * (realness + 1.5))), logits[:, 2].copy()
        own = gate * self.trusts_[0] * self._shapes(forward, mirrored)
        logits[:, 2] = own + gate * self.trusts_[1] * capped(simulated) + (1 - gate) * simulated
        return to_probabilities(logits), own * logits[:, 2] > logits[:, 2] ** 2 / 2
