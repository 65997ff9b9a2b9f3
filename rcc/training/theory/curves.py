"""Learning curves on the simulator of Lopez-Paz et al. (2015)."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rcc.data.relations import label_signs
from rcc.models.classifiers.boosting import Boosting
from rcc.models.classifiers.forest import Forest
from rcc.models.features.hybrid import MarginalFeatures, PrecisionFreeFeatures
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.models.learner import Learner
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother
from rcc.training.evaluation import direction_hits
from rcc.training.theory.findings import Findings, accuracy, in_words
from rcc.training.theory.settings import Curves, Point

# Random features are a small part of `hybrid`, so their number says little about it.
_AXES = {
    "pairs": ("Training pairs", ("rcc", "hybrid")),
    "rows": ("Rows in a pair", ("rcc", "hybrid")),
    "features": ("Random features in each block", ("rcc",)),
}


def run(settings: Curves, seed: int) -> Findings:
    # The curves cross at `fixed`, which is measured once.
    @cache
    def measure(name: str, point: Point) -> dict[str, Any]:
        rows = Rows(fewest=point.rows, typical=point.rows, most=point.rows)
        mother = Mother(simulator="paper", rows=rows)
        training = mother.sample(point.pairs, seed)
        test = mother.sample(settings.test_pairs, seed, "test")
        model = learner(name, point.features, seed).fit(training.pairs, training.labels)
        return accuracy(direction_hits(model.causation_score(test.pairs), label_signs(test.labels)))

    figures = {
        axis: {
            name: {
                str(size): measure(name, settings.fixed.model_copy(update={axis: size}))
                for size in getattr(settings, axis)
            }
            for name in names
        }
        for axis, (_, names) in _AXES.items()
    }
    ends = []
    for axis, curves in figures.items():
        size, found = list(curves["rcc"].items())[-1]
        ends.append(f"{in_words(found)} at {int(size):,} {axis}")
    control = measure("marginals", settings.fixed)
    picture = _draw(figures, control["accuracy"], settings.fixed)
    return Findings(figures | {"marginals": control}, picture, f"rcc reaches {', '.join(ends)}")


def learner(name: str, features: int, seed: int) -> Learner:
    """Build it from its parts, since a stage's fingerprint follows imports and not the catalog."""
    parts = {
        "rcc": (KernelMeanEmbedding(features, random_state=seed), Forest(random_state=seed)),
        "hybrid": (PrecisionFreeFeatures(random_state=seed), Boosting(random_state=seed)),
        "marginals": (MarginalFeatures(), Boosting(random_state=seed)),
    }
    return Learner(*parts[name], name)


def _draw(figures: dict[str, Any], control: float, fixed: Point) -> Figure:
    figure = Figure(figsize=(13, 4.4), dpi=80, layout="constrained")
    panels = figure.subplots(1, len(figures), sharey=True)
    for axes, (axis, curves) in zip(panels, figures.items(), strict=True):
        for name, curve in curves.items():
            sizes = list(map(int, curve))
            axes.semilogx(sizes, [point["accuracy"] for point in curve.values()], "o-", label=name)
            low, high = np.transpose([point["accuracy_interval"] for point in curve.values()])
            axes.fill_between(sizes, low, high, alpha=0.2)
        label = "marginals: each column alone"
        axes.plot(getattr(fixed, axis), control, "kx", markersize=8, label=label)
        axes.axhline(0.5, color="grey", linestyle=":", label="chance")
        others = [f"{size:,} {key}" for key, size in fixed if key != axis]
        axes.set(title=f"At {' and '.join(others)}", xlabel=_AXES[axis][0])
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Test accuracy, with its 95% interval")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
