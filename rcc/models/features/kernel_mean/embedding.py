"""The kernel mean embedding of a pair by random Fourier features (Lopez-Paz et al. 2015).

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

import math
from typing import Any, Literal, Self

import numpy as np

from rcc.data.pairs import Pairs, as_pairs
from rcc.errors import InputError
from rcc.models.features.base import Featurizer, probe_pairs, probe_triples
from rcc.models.features.kernel_mean.fourier import CosineMeans, standardised
from rcc.support.arrays import Floats, Matrix, Texts
from rcc.support.estimators import Positive, Seed, Size, check_fitted, check_settings

BLOCKS = ("x", "y", "joint")
GAMMA_FACTORS = (0.1, 1.0, 10.0)

_MEDIAN_PAIRS = 100
_MEDIAN_POINTS = 1000
# Equal values of two pairs differ by rounding once they are standardised.
_TIED_SQUARED_DISTANCE = 1e-20


class KernelMeanEmbedding(Featurizer):
    """Turn each pair into a vector that describes the distributions of x, of y and of both.

    This is equation 15 of Lopez-Paz et al. (2015). With z the standardised pair, the features are
    `2 * mean(cos(z @ frequencies_ + phases_))`, within 1e-4. A context column enters the joint
    block only.

    Parameters
    ----------
    n_features : int, default=1000
        The number of features in each of the three blocks.
    gamma : float or "median", default="median"
        That of the Gaussian kernel `exp(-gamma * distance**2)`, or the median heuristic.
    bandwidth : float, default=1.0
        A factor on the kernel's width.
    random_state : int, default=0
        The seed of the frequencies and phases.

    Attributes
    ----------
    gamma_ : float
        `gamma / bandwidth**2`. The features take 0.1, 1 and 10 times it in turn.
    frequencies_ : ndarray of shape (columns, 3 * n_features)
        The random frequencies.
    phases_ : ndarray of shape (3 * n_features,)
        The random phases.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> pairs = np.random.default_rng(0).normal(size=(5, 2, 100))
    >>> rcc.KernelMeanEmbedding(n_features=20).fit_transform(pairs).shape
    (5, 60)
    """

    def __init__(
        self,
        n_features: Size = 1000,
        gamma: Positive | Literal["median"] = "median",
        bandwidth: Positive = 1.0,
        random_state: Seed = 0,
    ) -> None:
        self.n_features = n_features
        self.gamma = gamma
        self.bandwidth = bandwidth
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose `gamma_`, and draw the frequencies and phases.

        Parameters
        ----------
        X : Pairs or iterable
            Each item is two array-likes of shape (rows,), or three with a context.
        y : None
            It is ignored.
        """
        check_settings(self)
        pairs = as_pairs(X)
        if not len(pairs):
            raise InputError("There are no pairs to fit. Give at least one.")
        columns = 3 if pairs[0].values.shape[1] == 3 else 2
        _check_pairs(pairs, columns)
        gamma = median_gamma(_pooled_points(pairs)) if self.gamma == "median" else float(self.gamma)
        gamma = gamma / float(self.bandwidth) / float(self.bandwidth)
        if not 0 < 2 * max(GAMMA_FACTORS) * gamma < math.inf:
            raise InputError(f"gamma / bandwidth**2 is {gamma}. Choose less extreme values.")
        self.gamma_ = gamma
        self.frequencies_, self.phases_ = draw_features(
            self.n_features, gamma, self.random_state, columns
        )
        return self

    def pair_columns(self) -> int:
        return len(self.frequencies_)

    def draw(self) -> tuple[Floats, Floats]:
        """Return `frequencies_` and `phases_` again, from the seed and `gamma_`."""
        return draw_features(
            self.n_features, self.gamma_, self.random_state, len(self.frequencies_)
        )

    def transform(self, X: Any) -> Matrix:
        """Return the features, of shape (pairs, 3 * n_features).

        Parameters
        ----------
        X : Pairs or iterable
            Pairs with as many columns as those given to `fit`.
        """
        features = self._cosine_means()(self._samples(X), standardise=True)
        features *= 2
        return features

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        """Return the features of the pairs and of their mirror images, sharing the work.

        Parameters
        ----------
        X : Pairs or iterable
            Pairs with as many columns as those given to `fit`.

        Returns
        -------
        tuple of ndarray
            Two matrices of shape (pairs, 3 * n_features).
        """
        forward, mirrored = self._cosine_means().both(self._samples(X), standardise=True)
        forward *= 2
        mirrored *= 2
        return forward, mirrored

    def probe(self) -> tuple[Matrix, Matrix]:
        has_context = len(self.frequencies_) == 3
        return self.transform_both(probe_triples() if has_context else probe_pairs())

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        check_fitted(self, "frequencies_")
        size = len(self.phases_) // len(BLOCKS)
        return np.array([f"{block}_{i}" for block in BLOCKS for i in range(size)], dtype=object)

    def __getstate__(self) -> dict[str, Any]:
        # The tables are megabytes, and quick to build again.
        return {name: value for name, value in vars(self).items() if name != "_means"}

    def _cosine_means(self) -> CosineMeans:
        """Return the tables for the fitted arrays, which a refit or a model loader may replace."""
        check_fitted(self, "frequencies_")
        means: CosineMeans | None = getattr(self, "_means", None)
        if (
            means is None
            or not np.array_equal(means.frequencies, self.frequencies_)
            or not np.array_equal(means.phases, self.phases_)
        ):
            means = self._means = CosineMeans(self.frequencies_, self.phases_)
        return means

    def _samples(self, X: Any) -> list[Floats]:
        pairs = as_pairs(X)
        _check_pairs(pairs, len(self.frequencies_))
        return [pair.values for pair in pairs]


def draw_features(
    n_features: int, gamma: float, random_state: int, columns: int = 2
) -> tuple[Floats, Floats]:
    """Return the frequencies and the phases that a seed and a fitted gamma stand for."""
    rng = np.random.default_rng(random_state)
    phases = rng.uniform(0, 2 * np.pi, len(BLOCKS) * n_features)
    # The Fourier transform of exp(-gamma * distance**2) is a normal of variance 2 * gamma.
    deviations = np.sqrt(2 * gamma * np.resize(GAMMA_FACTORS, n_features))
    frequencies = np.zeros((columns, len(BLOCKS), n_features))
    frequencies[0, 0] = rng.normal(0, deviations)
    frequencies[1, 1] = rng.normal(0, deviations)
    frequencies[:, 2] = rng.normal(0, deviations, (columns, n_features))
    return frequencies.reshape(columns, -1), phases


def median_gamma(points: Floats) -> float:
    """Return the Gaussian kernel's gamma by the median heuristic, for points of shape (n, d)."""
    from scipy.spatial.distance import pdist

    distances = pdist(points, "sqeuclidean")
    # Tied points would pull the median to zero on discrete variables.
    distances = distances[distances > _TIED_SQUARED_DISTANCE]
    return float(1 / np.median(distances)) if len(distances) else 1.0


def _pooled_points(pairs: Pairs) -> Floats:
    """Return a bounded sample of standardised points, the same whatever the feature seed."""
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(pairs), min(len(pairs), _MEDIAN_PAIRS), replace=False)
    share = _MEDIAN_POINTS // len(chosen)
    return np.concatenate(
        [
            rng.choice(standardised(pair.values), min(pair.rows, share), replace=False)
            for pair in pairs[chosen]
        ]
    )


def _check_pairs(pairs: Pairs, columns: int) -> None:
    for pair in pairs:
        rows, found = pair.values.shape
        if not rows:
            reason = pair.problem or "It has no complete rows. Check the missing values."
            raise InputError(f"Pair {pair.id} cannot be embedded. {reason}")
        if found != columns:
            raise InputError(
                f"Pair {pair.id} has {found} columns where {columns} are expected. "
                "Fit and transform pairs that all have a context variable, or that all have none."
            )
