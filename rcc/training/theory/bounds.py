"""The embedding's error against theorem 1 and lemma 1 of Lopez-Paz et al. (2015).

The truth is a Gaussian mixture in the plane, whose embeddings are known in closed form. The kernel
is that of `KernelMeanEmbedding`: the mean of Gaussians at 0.1, 1 and 10 times gamma.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.random import Generator
from scipy.spatial.distance import cdist

from rcc.models.features.kernel_mean.embedding import GAMMA_FACTORS, KernelMeanEmbedding
from rcc.models.features.kernel_mean.fourier import standardised
from rcc.support.arrays import Floats
from rcc.support.jobs import progress
from rcc.training.theory.findings import Findings
from rcc.training.theory.settings import Bounds

# Points whose distances are in memory at a time.
_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats  # (components,)
    means: Floats  # (components, 2)
    variances: Floats  # (components, 2), along each axis

    def standardised(self) -> "Mixture":
        centred = self.means - self.weights @ self.means
        variance = self.weights @ (centred**2 + self.variances)
        return Mixture(self.weights, centred / np.sqrt(variance), self.variances / variance)

    def draw(self, rng: Generator, rows: int) -> Floats:
        member = rng.choice(len(self.weights), rows, p=self.weights)
        return rng.normal(self.means[member], np.sqrt(self.variances[member]))

    def embedding(self, points: Floats, gamma: float) -> Floats:
        """Equation 1 for the Gaussian kernel: E k(z, point), for each of the points."""
        return _expected_kernel(points[:, None] - self.means, self.variances, gamma) @ self.weights

    def squared_norm(self, gamma: float) -> float:
        """Return the embedding's squared RKHS norm, which is E k(z, z') for independent draws."""
        gaps, variances = self.means[:, None] - self.means, self.variances[:, None] + self.variances
        return float(self.weights @ _expected_kernel(gaps, variances, gamma) @ self.weights)

    def features(self, frequencies: Floats, phases: Floats) -> Floats:
        """Return what equation 14 gives on endless rows: 2 E cos(z @ frequencies + phases)."""
        damping = np.exp(-self.variances @ frequencies**2 / 2)
        return 2 * self.weights @ (damping * np.cos(self.means @ frequencies + phases))


def _expected_kernel(means: Floats, variances: Floats, gamma: float) -> Floats:
    """Return E exp(-gamma * |u|**2) for a normal u, whose coordinates are the last axis."""
    widening = 1 + 2 * gamma * variances
    return np.asarray(np.prod(np.exp(-gamma * means**2 / widening) / np.sqrt(widening), axis=-1))


def sampling_error(sample: Floats, truth: Mixture, gamma: float) -> float:
    """Theorem 1: the RKHS distance between the sample's embedding and the true one."""
    squares = [
        empirical_embedding(sample, sample, width).mean()
        - 2 * truth.embedding(sample, width).mean()
        + truth.squared_norm(width)
        for width in _gammas(gamma)
    ]
    return float(np.sqrt(np.mean(squares)))


def expected_squared_error(truth: Mixture, gamma: float) -> float:
    """Return the mean square of `sampling_error` on one row. On n rows it is 1/n of that."""
    return 1 - float(np.mean([truth.squared_norm(width) for width in _gammas(gamma)]))


def transform_error(embedding: KernelMeanEmbedding, sample: Floats, truth: Mixture) -> float:
    """Theorem 1 as `transform` meets it: after standardising, and in random features."""
    features, frequencies, phases = _joint_block(embedding, sample)
    gaps = features - truth.standardised().features(frequencies, phases)
    # By equation 12, a product of two features has twice the kernel as its mean.
    return float(np.sqrt(np.mean(gaps**2) / 2))


def exact_embeddings(sample: Floats, probes: Floats, gamma: float) -> Floats:
    """Return the sample's embedding under each of the three widths, of shape (3, probes)."""
    return np.array([empirical_embedding(sample, probes, width) for width in _gammas(gamma)])


def feature_error(
    embedding: KernelMeanEmbedding, sample: Floats, probes: Floats, exact: Floats
) -> float:
    """Lemma 1: the L2(Q) distance from `exact_embeddings`, where Q is uniform on the probes."""
    features, frequencies, phases = _joint_block(embedding, sample)
    estimate = np.cos(probes @ frequencies + phases) @ features / len(features)
    # The widths take the features in turn, so their shares are equal only at multiples of three.
    shares = np.bincount(np.arange(len(features)) % len(exact), minlength=len(exact))
    return float(np.sqrt(np.mean((estimate - np.average(exact, axis=0, weights=shares)) ** 2)))


def empirical_embedding(sample: Floats, points: Floats, gamma: float) -> Floats:
    """Equation 3 at each of the points, a block at a time to bound the memory."""
    blocks = np.split(points, range(_BLOCK, len(points), _BLOCK))
    return np.concatenate(
        [np.exp(-gamma * cdist(block, sample, "sqeuclidean")).mean(axis=1) for block in blocks]
    )


def _gammas(gamma: float) -> list[float]:
    return [gamma * factor for factor in GAMMA_FACTORS]


def _joint_block(embedding: KernelMeanEmbedding, sample: Floats) -> tuple[Floats, Floats, Floats]:
    joint = slice(-embedding.n_features, None)
    features = embedding.transform([tuple(sample.T)])[0, joint].astype(np.float64)
    return features, embedding.frequencies_[:, joint], embedding.phases_[joint]


TRUTH = Mixture(
    weights=np.array([0.5, 0.3, 0.2]),
    means=np.array([[0.0, 0.0], [2.0, 3.0], [-2.5, 2.0]]),
    variances=np.array([[1.0, 0.3], [0.4, 1.0], [0.2, 0.6]]),
).standardised()
# About what the median heuristic gives on standardised pairs.
GAMMA = 0.3
# How far the fitted exponent may lie from the -1/2 of the theory.
TOLERANCE = 0.1

# The sizes that stay fixed while another varies.
_SAMPLE_ROWS = 300
_PROBES = 300
_TRANSFORM_FEATURES = 3000
# Of the bootstrap behind the interval of an exponent.
_RESAMPLES = 2000
# A check's title, what its sizes count, and what it measures.
_CHECKS = {
    "theorem_1": ("Theorem 1, exact kernel", "rows", "RKHS distance"),
    "theorem_1_transform": ("Theorem 1, through transform", "rows", "RKHS distance"),
    "lemma_1": ("Lemma 1, through transform", "features", "L2(Q) distance"),
}


def run(settings: Bounds, seed: int) -> Findings:
    rng = np.random.default_rng(seed)
    rows, features, delta = settings.rows, settings.features, settings.delta
    exact, transformed = _sampling_errors(settings, rng)
    approximated = _feature_errors(settings, rng)
    checks = {
        "theorem_1": check(rows, exact, theorem_bound(rows, delta), delta),
        "theorem_1_transform": check(rows, transformed, theorem_bound(rows, delta), delta),
        "lemma_1": check(features, approximated, lemma_bound(features, _SAMPLE_ROWS, delta), delta),
    }
    expected = expected_squared_error(TRUTH, GAMMA) / np.array(rows)
    checks["theorem_1"]["against_closed_form"] = float(np.sqrt(np.mean(exact.T**2 / expected)))
    headline = "; ".join(
        f"{name} {'holds' if found['holds'] else 'FAILS'} with exponent {found['exponent']:.3f}"
        for name, found in checks.items()
    )
    holds = all(found["holds"] for found in checks.values())
    return Findings({"holds": holds, **checks}, _draw(checks, delta), headline)


def theorem_bound(rows: list[int], delta: float) -> Floats:
    """Theorem 1 where k(z, z) = 1."""
    return np.asarray((2 + np.sqrt(2 * np.log(1 / delta))) / np.sqrt(rows))


def lemma_bound(features: list[int], rows: int, delta: float) -> Floats:
    """Lemma 1 where C_k = 1."""
    return np.asarray(2 * (1 + np.sqrt(2 * np.log(rows / delta))) / np.sqrt(features))


def check(sizes: list[int], errors: Floats, bounds: Floats, delta: float) -> dict[str, Any]:
    """Hold errors of shape (sizes, repeats) to their bounds, and to the inverse square root."""
    columns = {
        "mean": errors.mean(axis=1),
        "quantile": np.quantile(errors, 1 - delta, axis=1, method="higher"),
        "worst": errors.max(axis=1),
        "bound": bounds,
    }
    rng = np.random.default_rng(0)
    resampled = [rng.choice(row, (_RESAMPLES, len(row))).mean(axis=1) for row in errors]
    exponent = float(np.polyfit(np.log(sizes), np.log(columns["mean"]), 1)[0])
    exponents = np.polyfit(np.log(sizes), np.log(resampled), 1)[0]
    # Each bound may be passed with probability delta, so it is the quantile that must lie under it.
    under_bound = bool((columns["quantile"] <= bounds).all())
    return {
        "holds": under_bound and abs(exponent + 0.5) <= TOLERANCE,
        "under_bound": under_bound,
        "worst_share_of_bound": float((columns["worst"] / bounds).max()),
        "exponent": exponent,
        "exponent_interval": np.quantile(exponents, [0.025, 0.975]).tolist(),
        "at": {
            str(size): {name: float(values[position]) for name, values in columns.items()}
            for position, size in enumerate(sizes)
        },
    }


def _sampling_errors(settings: Bounds, rng: Generator) -> tuple[Floats, Floats]:
    embedding = _fitted(_TRANSFORM_FEATURES, TRUTH.draw(rng, _SAMPLE_ROWS), rng)
    exact, transformed = np.empty((2, len(settings.rows), settings.repeats))
    for trial in progress(np.ndindex(exact.shape), "Theorem 1", exact.size):
        sample = TRUTH.draw(rng, settings.rows[trial[0]])
        exact[trial] = sampling_error(sample, TRUTH, GAMMA)
        transformed[trial] = transform_error(embedding, sample, TRUTH)
    return exact, transformed


def _feature_errors(settings: Bounds, rng: Generator) -> Floats:
    # Standardised beforehand, so that `transform` embeds the very points that the lemma fixes.
    sample, probes = standardised(TRUTH.draw(rng, _SAMPLE_ROWS)), TRUTH.draw(rng, _PROBES)
    exact = exact_embeddings(sample, probes, GAMMA)
    errors = np.empty((len(settings.features), settings.repeats))
    for trial in progress(np.ndindex(errors.shape), "Lemma 1", errors.size):
        embedding = _fitted(settings.features[trial[0]], sample, rng)
        errors[trial] = feature_error(embedding, sample, probes, exact)
    return errors


def _fitted(features: int, sample: Floats, rng: Generator) -> KernelMeanEmbedding:
    embedding = KernelMeanEmbedding(features, GAMMA, random_state=int(rng.integers(2**63)))
    return embedding.fit([tuple(sample.T)])


def _draw(checks: dict[str, dict[str, Any]], delta: float) -> Figure:
    figure = Figure(figsize=(13, 4.4), dpi=80, layout="constrained")
    lines = {
        "bound": (f"bound at δ = {delta:g}", "k--"),
        "worst": ("worst", "C3:"),
        "quantile": (f"{1 - delta:g} quantile", "C1-"),
        "mean": ("mean", "C0o-"),
    }
    for axes, (name, found) in zip(figure.subplots(1, len(checks)), checks.items(), strict=True):
        sizes = list(map(int, found["at"]))
        for key, (label, style) in lines.items():
            axes.loglog(sizes, [point[key] for point in found["at"].values()], style, label=label)
        title, counted, measured = _CHECKS[name]
        low, high = found["exponent_interval"]
        axes.set_title(f"{title}\nexponent {found['exponent']:.3f} ({low:.3f} to {high:.3f})")
        axes.set(xlabel=counted.capitalize(), ylabel=measured)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(lines))
    return figure
