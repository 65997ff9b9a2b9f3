"""Kernel conditional deviance (Mitrovic et al., 2018).

Each row's cause gives an embedding of the effect's conditional distribution (equation 4.10). The
deviance is the variance of their norms, and tends to be the lower in the causal direction.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from annotated_types import Ge

from rcc.data.pairs import Pair
from rcc.models.features.base import PerPairFeaturizer, check_choice
from rcc.models.features.canonical import canonical
from rcc.models.features.classic import AntisymmetricFeaturizer
from rcc.models.features.measures.gram import (
    NARROWEST,
    NODES,
    Stencil,
    cross_moments,
    grid_root,
    stencil,
)
from rcc.support.arrays import Floats
from rcc.support.compiled import kernel
from rcc.support.estimators import Positive, RowLimit, check_settings

_INPUT_BANDWIDTHS = (0.5, 1.0, 2.0)
_OUTPUT_BANDWIDTHS = (0.25, 0.7, 2.0)
_PENALTIES = (1e-4, 1e-3, 1e-2)
_DIRECT = ([1.0], [2.0], [1e-4])

Bandwidth = Annotated[float, Ge(NARROWEST)]
Rule = Literal["direct", "vote"]


@dataclass(eq=False, repr=False)
class KcdcFeatures(PerPairFeaturizer):
    """The log deviance and the log of one minus the mean norm, for each setting of a grid.

    Bandwidths are those of Gaussian kernels, in deviations, and a penalty is equation 4.10's λ.
    None stands for three default values. Longer pairs are cut to `max_rows` rows.
    """

    input_bandwidths: list[Bandwidth] | None = None
    output_bandwidths: list[Bandwidth] | None = None
    penalties: list[Positive] | None = None
    max_rows: RowLimit = 3000

    def fit(self, X: Any, y: Any = None) -> Self:
        check_settings(self)
        return super().fit(X, y)

    def measure_names(self) -> Sequence[str]:
        return [
            f"{measure}_input_{a:g}_output_{b:g}_penalty_{penalty:g}"
            for measure in ("deviance", "shortfall")
            for a, b, penalty in product(*self._grid())
        ]

    def describe(self, pair: Pair) -> Floats:
        form = canonical(pair, self.max_rows)
        x, y = stencil(form.x.standard), stencil(form.y.standard)
        sides = []
        for cause, effect in ((x, y), (y, x)):
            means, deviances = norm_moments(cause, effect, *self._grid())
            sides.append(np.log(np.append(deviances + 1e-10, np.abs(1 - means) + 1e-4)))
        return np.array(sides)

    def _grid(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        return (
            self.input_bandwidths or _INPUT_BANDWIDTHS,
            self.output_bandwidths or _OUTPUT_BANDWIDTHS,
            self.penalties or _PENALTIES,
        )


class KcdcScore(AntisymmetricFeaturizer):
    """The "direct" rule is the log ratio of the deviances under one setting. "vote" is the
    margin, in [-1, 1], of the majority over the default grid of `KcdcFeatures`."""

    def __init__(self, rule: Rule = "direct") -> None:
        self.rule = rule

    def score_names(self) -> Sequence[str]:
        check_choice("rule", self.rule, get_args(Rule))
        return [f"kcdc_{self.rule}"]

    def scores(self, pair: Pair) -> Sequence[float]:
        features = KcdcFeatures(*_DIRECT) if self.rule == "direct" else KcdcFeatures()
        forward, backward = np.hsplit(features.describe(pair), 2)[0]
        margins = np.round(backward - forward, 4)
        return [margins[0] if self.rule == "direct" else np.sign(margins).mean()]


def norm_moments(
    cause: Stencil,
    effect: Stencil,
    input_bandwidths: Sequence[float],
    output_bandwidths: Sequence[float],
    penalties: Sequence[float],
) -> Floats:
    """Return the norms' mean and variance, as shape (2, inputs, outputs, penalties).

    With L = ΦΦᵀ and K = ΨΨᵀ, the embedding at x has the coordinates φ(x)ᵀ(ΦᵀΦ + nλ)⁻¹ΦᵀΨ.
    """
    own, joint = cross_moments(cause, cause), cross_moments(cause, effect)
    moments = np.empty((2, len(input_bandwidths), len(output_bandwidths), len(penalties)))
    for i, input_bandwidth in enumerate(input_bandwidths):
        root = grid_root(input_bandwidth)
        ridges = np.multiply.outer(penalties, np.eye(root.shape[1]))
        smoothers = root @ np.linalg.inv(root.T @ own @ root + ridges)
        targets = root.T @ joint
        for j, output_bandwidth in enumerate(output_bandwidths):
            embeddings = smoothers @ (targets @ grid_root(output_bandwidth))
            moments[:, i, j] = _moments_over_rows(cause, embeddings)
    return moments


@kernel
def _moments_over_rows(cause: Stencil, embeddings: Floats) -> Floats:
    """`embeddings` are those at the nodes, of shape (settings, NODES, rank)."""
    first, weights = cause
    rows = len(first)
    moments, norms = np.empty((2, len(embeddings))), np.empty(rows)
    for setting in range(len(embeddings)):
        # A row mixes four neighbouring nodes, so its norm needs only their inner products.
        inner = np.zeros((NODES, 4))
        for node in range(NODES):
            for gap in range(min(4, NODES - node)):
                total = 0.0
                for k in range(embeddings.shape[2]):
                    total += embeddings[setting, node, k] * embeddings[setting, node + gap, k]
                inner[node, gap] = 2 * total if gap else total
        for row in range(rows):
            n = np.uint32(first[row])
            a, b, c, d = weights[row, 0], weights[row, 1], weights[row, 2], weights[row, 3]
            norms[row] = (
                a * (a * inner[n, 0] + b * inner[n, 1] + c * inner[n, 2] + d * inner[n, 3])
                + b * (b * inner[n + 1, 0] + c * inner[n + 1, 1] + d * inner[n + 1, 2])
                + c * (c * inner[n + 2, 0] + d * inner[n + 2, 1])
                + d * d * inner[n + 3, 0]
            )
        mean = variance = 0.0
        for row in range(rows):
            norms[row] = np.sqrt(abs(norms[row]))
            mean += norms[row] / rows
        for row in range(rows):
            variance += (norms[row] - mean) ** 2 / rows
        moments[0, setting], moments[1, setting] = mean, variance
    return moments
