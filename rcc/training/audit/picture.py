"""Draws an audit."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from rcc.support.drawing import COLOURS
from rcc.training.audit.shortcuts import FAR, Placement

# Bounds t-SNE's time.
_MAPPED_PAIRS = 1000
_LEAK, _SOUND = "#b2182b", "#4d4d4d"


def draw(title: str, checks: list[dict[str, Any]], placement: Placement | None) -> Figure:
    figure = Figure(figsize=(13 if placement else 7, 5.4), dpi=90, layout="constrained")
    figure.suptitle(textwrap.fill(title, 65), fontweight="bold")
    panels = figure.subplots(1, 2 if placement else 1, squeeze=False)[0]
    _draw_shortcuts(panels[0], [check for check in checks if "accuracy" in check])
    counts = (f"{c['check'].replace('_', ' ')}: {c['count']:,}" for c in checks if "count" in c)
    figure.supxlabel("; ".join(counts).capitalize(), fontsize="medium")
    if placement:
        _draw_map(panels[1], placement)
    return figure


def _draw_shortcuts(axes: Axes, checks: list[dict[str, Any]]) -> None:
    checks = sorted(checks, key=lambda check: check["question"])
    for row, check in enumerate(checks):
        colour, accuracy = _LEAK if check["leak"] else _SOUND, check["accuracy"]
        axes.plot([check["chance"]] * 2, [row - 0.5, row + 0.5], color="grey", linestyle=":")
        axes.plot(check["accuracy_interval"], [row, row], color=colour)
        axes.plot(accuracy, row, "o", color=colour)
        text = f"{accuracy:.0%}" + ", a leak" * check["leak"]
        axes.text(accuracy, row - 0.18, text, color=colour, ha="center")
    names = [f"{c['question']} from {c['check'].replace('_', ' ')}" for c in checks]
    axes.set_yticks(range(len(checks)), names)
    axes.set(xlim=(0, 1.08), ylim=(len(checks) - 0.5, -0.7), title="Labels predicted by shortcuts")
    axes.set_xlabel("Cross-validated accuracy, with its 95% interval; dotted is chance")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_map(axes: Axes, placement: Placement) -> None:
    corpus, labels = placement.corpus[:_MAPPED_PAIRS], placement.labels[:_MAPPED_PAIRS]
    points = np.concatenate([corpus, placement.own])
    points = PCA(min(40, len(points)), random_state=0).fit_transform(points)
    flat = TSNE(perplexity=min(30, len(points) / 4), random_state=0).fit_transform(points)
    for label in np.unique(labels):
        among = flat[: len(corpus)][labels == label]
        axes.scatter(
            among[:, 0],
            among[:, 1],
            s=9,
            color=COLOURS[label],
            alpha=0.55,
            linewidths=0,
            label=label,
        )
    own, far = flat[len(corpus) :], placement.percentiles > FAR
    axes.scatter(
        own[~far, 0], own[~far, 1], s=26, facecolors="none", edgecolors="black", label="yours"
    )
    axes.scatter(own[far, 0], own[far, 1], s=30, color="black", marker="x", label="yours, far")
    axes.set(title=f"t-SNE map: {far.mean():.0%} of your pairs lie far", xticks=[], yticks=[])
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
