"""A panel for each set, with each method's accuracy and interval beside the control's."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.support.text import for_drawing
from rcc.training.benchmark.tables import Results, by_set, widest

# Panels in a row, each three inches wide.
_MOST_COLUMNS = 4
_LABEL: dict[str, Any] = {"ha": "center", "fontsize": 8, "bbox": {"fc": "w", "lw": 0, "pad": 0}}
_METHOD, _CONTROL, _CHANCE = "#0072b2", "#d55e00", "#7f7f7f"


def draw(results: Results) -> Figure:
    sets = by_set(results)
    names = [for_drawing(result["method"], 26) for result in next(iter(sets.values()))]
    rows = math.ceil(len(sets) / _MOST_COLUMNS)
    columns = math.ceil(len(sets) / rows)
    lines = max(name.count("\n") + 1 for name in names)
    size = (max(2 + 3 * columns, 6.5), 0.9 + rows * (0.9 + (0.12 + 0.16 * lines) * len(names)))
    figure = Figure(size, dpi=110, layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, (name, found) in zip(panels, sets.items(), strict=False):
        _draw_set(axes, name, found)
    for axes in panels[len(sets) :]:
        axes.set_visible(False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylim(len(names) - 0.5, -0.7)
    key = [
        Line2D([], [], color=_METHOD, marker="o", label="accuracy in %, with its 95% interval"),
        Line2D([], [], color=_CONTROL, linestyle="--", label="marginals only"),
        Line2D([], [], color=_CHANCE, linestyle=":", label="chance"),
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw_set(axes: Axes, name: str, results: Results) -> None:
    whole = widest(results)
    axes.axvline(50, color=_CHANCE, linestyle=":")
    if whole["marginals_only"] is not None:
        axes.axvline(100 * whole["marginals_only"], color=_CONTROL, linestyle="--")
    for row, result in enumerate(results):
        if result["accuracy"] is None:
            axes.text(2, row, "trained on this set", va="center", fontsize=9)
            continue
        accuracy = 100 * result["accuracy"]
        axes.plot([100 * end for end in result["accuracy_interval"]], [row, row], color=_METHOD)
        axes.plot(accuracy, row, "o", color=_METHOD, markersize=5)
        label = f"{accuracy:.0f}" + (", unseen part" if result["trained_on"] else "")
        axes.annotate(label, (accuracy, row), (0, 5), textcoords="offset points", **_LABEL)
    axes.set_xlim(-3, 105)
    axes.set_title(for_drawing(f"{name}, {whole['causal_pairs']:,} pairs", 30), fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
