"""The drawings of an explanation: the pair, its fits both ways, and lists of bars."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from rcc.data.pairs import Pair
from rcc.data.relations import RELATIONS
from rcc.models.features.measures import conditional
from rcc.present.explanation.scales import Scales, lines_in, name_upright
from rcc.stats.ranks import uniform_ranks
from rcc.stats.scaling import unit_interval, unit_variance
from rcc.support.arrays import Floats
from rcc.support.text import for_drawing

_INK = "#3b4a5a"
_BAR_WIDTH, _BAR_LINES = 42, 1.3  # in letters, and in lines


class Bar(NamedTuple):
    """A line of text and its figure, over a bar that fills `share` of the width."""

    label: str
    figure: str
    share: float
    colour: str


class Panel(NamedTuple):
    """It has bars or a drawing, whose `size` is a width and a height in inches."""

    title: str
    caption: str
    draw: Callable[[FigureBase], None] | None = None
    size: tuple[float, float] = (0, 0)
    bars: Sequence[Bar] = ()


class Fit(NamedTuple):
    """For each row, the second column's mean given the first, and its mean absolute deviation."""

    mean: Floats
    spread: Floats


def fit(pair: Pair) -> Fit:
    cause, effect = pair
    uniform = uniform_ranks(cause)
    _, mean, log_scale, _ = conditional.fit_location_scale(
        unit_variance(cause), unit_variance(effect), uniform, np.empty(len(conditional.NAMES))
    )
    unit = unit_interval(effect)
    deviation = np.ptp(effect) * unit.std()
    return Fit(effect.mean() + deviation * mean, deviation * np.exp(log_scale))


def scatter(figure: FigureBase, pair: Pair, scales: Scales) -> None:
    """Each upright category of a number also gets its median."""
    axes = figure.subplots()
    _scatter(axes, pair, scales)
    if has_medians(pair, scales):
        levels = np.unique(pair[1])
        medians = [np.median(pair[0][pair[1] == level]) for level in levels]
        axes.plot(medians, levels, "D", color="white", markeredgecolor="black")


def has_medians(pair: Pair, scales: Scales) -> bool:
    return scales[1].is_named(pair[1]) and not scales[0].is_named(pair[0])


def fit_and_residuals(figure: FigureBase, pair: Pair, scales: Scales, colour: str) -> None:
    """Take the first column as the cause."""
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    mean, spread = fit(pair)
    _scatter(above, pair, scales)
    levels, rows = np.unique(pair[0], return_index=True)
    above.plot(levels, mean[rows], color=colour, linewidth=2)
    band = (mean - 2 * spread)[rows], (mean + 2 * spread)[rows]
    above.set_ylim(above.get_ylim())
    above.fill_between(levels, *band, color=colour, alpha=0.18, linewidth=0)
    _dots(below, pair[0], pair[1] - mean)
    name_upright(below, "distance from the average")
    below.axhline(0, color=colour)
    scales[0].mark(below.xaxis, pair[0])
    above.set_xlabel("")


def _scatter(axes: Axes, pair: Pair, scales: Scales) -> None:
    _dots(axes, scales[0].spread_out(pair[0], 0), scales[1].spread_out(pair[1], 1))
    scales[0].mark(axes.xaxis, pair[0])
    scales[1].mark(axes.yaxis, pair[1])


def _dots(axes: Axes, x: Floats, y: Floats) -> None:
    opacity = float(np.clip(12 / np.sqrt(len(x)), 0.15, 0.7))
    axes.scatter(x, y, s=7, color=_INK, alpha=opacity, linewidths=0, rasterized=True)


def bar_lines(bars: Sequence[Bar], names: Sequence[str]) -> float:
    """The height of `bar_list`, in lines of text."""
    return sum(lines_in(for_drawing(bar.label, _BAR_WIDTH, names)) + _BAR_LINES for bar in bars)


def bar_list(figure: FigureBase, bars: Sequence[Bar], names: Sequence[str]) -> None:
    axes, depth = figure.subplots(), 0.0
    for bar in bars:
        label = for_drawing(bar.label, _BAR_WIDTH, names)
        depth += lines_in(label)
        axes.text(0, depth, label, va="bottom", in_layout=False)
        axes.text(1, depth, bar.figure, va="bottom", ha="right", weight="bold", in_layout=False)
        axes.barh(depth + 0.4, [1, bar.share], 0.5, color=["0.93", bar.colour])
        depth += _BAR_LINES
    axes.set(xlim=(0, 1), ylim=(max(depth, len(RELATIONS) * (1 + _BAR_LINES)), -0.3))
    axes.set_axis_off()
