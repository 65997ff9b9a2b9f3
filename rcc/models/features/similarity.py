"""A space in which pairs that look alike lie close together, whichever model is in use."""

import numpy as np
from sklearn.metrics import euclidean_distances

from rcc.data.pairs import Pairs
from rcc.models.features.hybrid import HybridFeatures
from rcc.support.arrays import Floats, Matrix

# Bounds the cost of describing a thousand reference pairs.
_DESCRIBED_ROWS = 1000
_FARTHEST = 4.0  # standard deviations, so that no one feature decides a distance


class SimilaritySpace:
    """The `hybrid` features, standardised on reference pairs.

    Points have shape (2, pairs, features): each pair as it is, then its mirror image.
    """

    def __init__(self, reference: Pairs) -> None:
        self._featurizer = HybridFeatures(max_rows=_DESCRIBED_ROWS).fit(reference)
        features = self._describe(reference)
        self._centre = features.mean(axis=(0, 1))
        self._spread = features.std(axis=(0, 1)) + 1e-3
        self.reference = self._standardised(features)

    def place(self, pairs: Pairs) -> Floats:
        return self._standardised(self._describe(pairs))

    def distances(self, points: Floats) -> Floats:
        """Return shape (pairs, 2, reference pairs): to each as it is, and to its mirror image."""
        return np.stack([euclidean_distances(points[0], side) for side in self.reference], axis=1)

    def _describe(self, pairs: Pairs) -> Matrix:
        return np.stack(self._featurizer.transform_both(pairs))

    def _standardised(self, features: Matrix) -> Floats:
        standard = (features.astype(np.float64) - self._centre) / self._spread
        return np.asarray(np.clip(standard, -_FARTHEST, _FARTHEST))
