"""Random against learned embeddings: figures 4.4 and 4.7 of "Discriminant Learning Machines".

The pairs are the sines of its equation 4.3.
"""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.random import Generator
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsClassifier

from rcc.data.corpus import Corpus
from rcc.data.relations import label_signs
from rcc.models.classifiers.neural import PointNetwork, import_torch, limited_threads
from rcc.models.features.examples import embed
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.models.features.scatter import PointSample
from rcc.simulate import causes
from rcc.simulate.draws import standardise
from rcc.support.arrays import Floats, Ints, Matrix, Texts
from rcc.training.theory.findings import Findings, accuracy, in_words, interval
from rcc.training.theory.settings import Sine

# The chapter gives no noise level. This is the range of the noise's standard deviation.
NOISE = (0.05, 0.5)
# Under this omega a sine is nearly straight, or flat, across the cause.
_SLOW = 0.5
# scikit-learn's default for t-SNE.
_PERPLEXITY = 30
# Bounds the memory, and changes no result.
_BATCH = 256
_TITLES = {
    "random": "Random Fourier features",
    "untrained": "NCC before training",
    "learned": "NCC after training",
}
_COLOURS = {"x causes y": "C0", "y causes x": "C1"}


def draw_pair(rng: Generator, rows: int, omega: float) -> tuple[Floats, Floats]:
    """Return a standardised cause, and sin(omega * cause + phase) + noise."""
    cause = standardise((causes.gaussian if rng.random() < 0.5 else causes.mixture)(rng, rows))
    noise = standardise((causes.gaussian if rng.random() < 0.5 else causes.uniform)(rng, rows))
    return cause, np.sin(omega * cause + rng.uniform(-np.pi, np.pi)) + rng.uniform(*NOISE) * noise


def draw_corpus(rng: Generator, pairs: int, rows: int) -> tuple[Corpus, Floats]:
    """Return pairs, of which every other one runs backward, and the omega of each."""
    omegas, signs = rng.standard_normal(pairs), np.resize([1, -1], pairs)
    drawn = [draw_pair(rng, rows, omega)[::sign] for omega, sign in zip(omegas, signs, strict=True)]
    return Corpus.of(drawn, signs), omegas


def run(settings: Sine, seed: int) -> Findings:
    # Without the extra, stop before the slow part.
    import_torch()
    rng = np.random.default_rng(seed)
    training, _ = draw_corpus(rng, settings.pairs, settings.rows)
    test, omegas = draw_corpus(rng, settings.test_pairs, settings.rows)
    slow = np.abs(omegas) < _SLOW
    figures: dict[str, Any] = {}
    hits, maps = {}, {}
    for name, (known, held_out) in _embeddings(training, test, settings, seed).items():
        hits[name] = neighbour_hits(known, training.labels, held_out, test.labels)
        figures[name] = accuracy(hits[name]) | {
            part: accuracy(hits[name][chosen])
            for part, chosen in (("slow", slow), ("fast", ~slow))
            if chosen.any()
        }
        perplexity = min(_PERPLEXITY, len(test) / 3)
        maps[name] = TSNE(perplexity=perplexity, random_state=seed).fit_transform(held_out)
    headline = ", ".join(f"{name} {in_words(found)}" for name, found in figures.items())
    gains = hits["learned"] - hits["random"]
    figures |= {"gain": float(gains.mean()), "gain_interval": interval(gains)}
    picture = _draw(maps, label_signs(test.labels), figures)
    return Findings(figures, picture, f"nearest-neighbour accuracy: {headline}")


def neighbour_hits(known: Matrix, labels: Texts, held_out: Matrix, truths: Texts) -> Floats:
    """Return 1 for each held-out pair whose nearest training pair has its direction, else 0."""
    guesses = KNeighborsClassifier(n_neighbors=1).fit(known, labels).predict(held_out)
    return np.asarray(guesses == truths, dtype=np.float64)


def _embeddings(
    training: Corpus, test: Corpus, settings: Sine, seed: int
) -> dict[str, tuple[Matrix, Matrix]]:
    """Return each embedding of the training pairs and of the test pairs."""
    random = KernelMeanEmbedding(settings.features, random_state=seed).fit(training.pairs)
    embeddings = {"random": (random.transform(training.pairs), random.transform(test.pairs))}
    points = PointSample(settings.rows).fit(training.pairs)
    known, held_out = embed(points, training), points.transform(test.pairs)
    # The untrained network tells what learning adds from what its layers and inputs do.
    schedules: dict[str, dict[str, Any]] = {
        "untrained": {"epochs": 1, "learning_rate": 0},
        "learned": {"epochs": settings.epochs},
    }
    for name, schedule in schedules.items():
        network = PointNetwork("values", settings.width, random_state=seed, **schedule).fit(known)
        embeddings[name] = _means(network, known.forward), _means(network, held_out)
    return embeddings


def _means(fitted: PointNetwork, features: Matrix) -> Matrix:
    torch = import_torch()
    layers: Any = fitted.network()
    with limited_threads(), torch.no_grad():
        means = [
            layers.mean_embedding(batch.double(), torch.ones(len(batch), 2))
            for batch in torch.from_numpy(features).split(_BATCH)
        ]
    return np.asarray(torch.cat(means).numpy(), dtype=np.float32)


def _draw(maps: dict[str, Matrix], signs: Ints, figures: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(13, 4.8), dpi=80, layout="constrained")
    # One scatter for both directions, so that neither is painted over the other.
    colours = to_rgba_array(list(_COLOURS.values()))[(signs < 0).astype(int)]
    for axes, (name, points) in zip(figure.subplots(1, len(maps)), maps.items(), strict=True):
        axes.scatter(*points.T, s=9, c=colours, linewidths=0, antialiased=False)
        title = f"{_TITLES[name]}\nnearest neighbour right: {in_words(figures[name])}"
        axes.set(title=title, xticks=[], yticks=[])
    keys = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in _COLOURS.values()]
    figure.legend(keys, _COLOURS, loc="outside lower center", ncols=2)
    return figure
