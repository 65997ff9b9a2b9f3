"""Chooses how likely a direction must be to be claimed, so that the claims keep a promise.

The rule is that of conformal risk control (Angelopoulos and others, 2024), with a family of tables
as the unit, on answers for folds that the model did not learn from. The share of wrong claims need
not fall steadily with the threshold, as its theorem supposes, so the result is also measured.
"""

import numpy as np

from rcc.data.corpus import family_weights
from rcc.data.relations import label_signs
from rcc.support.arrays import Flags, Floats, Ints, Texts

# The share of claims that are to be right.
PROMISE = 0.9
# A source with this many families is held to the promise alone, and the smaller ones together.
_LARGE_SOURCE = 100
# Fewer families of a kind could hardly show the promise even with no mistake, so they have no say.
_FEWEST_FAMILIES = 30


def fit_thresholds(
    probabilities: Floats, labels: Texts, families: Texts, sources: Texts, coarse: Ints
) -> list[float | None]:
    """Return a threshold for 0, 1 and 2 `coarse` columns, or None where none keeps the promise."""
    chances, weights = probabilities[:, :2].max(axis=1), family_weights(families, labels)
    wrong = np.sign(probabilities[:, 0] - probabilities[:, 1]) != label_signs(labels)

    def count(rows: Flags) -> int:
        return len(np.unique(families[rows]))

    def keeps(claimed: Flags) -> bool:
        # One further family is taken to be all wrong, as the next one may be.
        errors = weights[claimed & wrong].sum() + 1
        return bool(errors <= (1 - PROMISE) * (weights[claimed].sum() + 1))

    large = [name for name in np.unique(sources) if count(sources == name) >= _LARGE_SOURCE]
    collections = [*(sources == name for name in large), ~np.isin(sources, large)]
    candidates = np.arange(70, 100) / 100
    found = []
    for kind in range(3):
        tested = [rows & (coarse == kind) for rows in collections]
        tested = [rows for rows in tested if count(rows) >= _FEWEST_FAMILIES]
        kept = (t for t in candidates.tolist() if all(keeps(r & (chances >= t)) for r in tested))
        found.append(next(kept, None))
    return found
