"""The drawings of an explanation: the pair, its fits both ways, and the model's answer."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import FigureBase
from matplotlib.ticker import PercentFormatter

from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.data.relations import RELATIONS, Relation
from rcc.inference.pairs.verdict import Verdict
from rcc.models.features.measures import conditional
from rcc.present.explanation.attribution import Attention, Regions, Sides, statements
from rcc.present.explanation.neighbours import Neighbour
from rcc.present.explanation.scales import (
    LINE_HEIGHT,
    LINE_WIDTH,
    Scale,
    Scales,
    lines_in,
    name_upright,
)
from rcc.stats.ranks import uniform_ranks
from rcc.stats.scaling import unit_interval, unit_variance
from rcc.support.arrays import Floats
from rcc.support.drawing import COLOURS
from rcc.support.text import for_drawing

INK = "#3b4a5a"
# Categories take no colour that stands for a relation.
_CATEGORY_COLOURS = ("#3f2d7a", "#e6c840", "#a899d8", "#6b4a1e", "#dcd5f2", "#b39b72", "#16121f")
_MOST_STACKED = len(_CATEGORY_COLOURS)
_RELATION_NAMES = {
    "forward": "across\ncauses up",
    "backward": "up causes\nacross",
    "confounded": "a hidden\ncause",
    "independent": "no link",
    "neither": "neither causes\nthe other",
}
# Bars into which a numeric cause is cut.
_SLICES = 8
# More bars than this cannot be told apart, and each takes time to draw.
_MOST_BARS = 60
_CERTAINTIES = dict(zip(RELATIONS, [(1, 0), (0, 1), (0.5, 0.5), (0, 0)], strict=True))
_BAR_WIDTH, _BAR_LINES = 42, 1.3  # in letters, and in lines


class Bar(NamedTuple):
    """A line of text and its figure, over a bar that fills `share` of the width."""

    label: str
    figure: str
    share: float | None = None
    colour: str = ""


class Panel(NamedTuple):
    """It has bars or a drawing, whose `height` is in inches."""

    title: str
    caption: str
    draw: Callable[[FigureBase], None] | None = None
    height: float = 3.0
    bars: Sequence[Bar] = ()


class Fit(NamedTuple):
    """For each row, the second column's mean given the first, and its mean absolute deviation."""

    mean: Floats
    spread: Floats


def fit(pair: Pair) -> Fit:
    cause, effect = pair
    if pair.kinds[0] == Kind.CATEGORICAL:
        _, codes, sizes = np.unique(cause, return_inverse=True, return_counts=True)
        mean = (np.bincount(codes, effect) / sizes)[codes]
        return Fit(mean, (np.bincount(codes, np.abs(effect - mean)) / sizes)[codes])
    uniform = uniform_ranks(cause)
    _, mean, log_scale, _ = conditional.fit_location_scale(
        unit_variance(cause), unit_variance(effect), uniform, np.empty(len(conditional.NAMES))
    )
    unit = unit_interval(effect)
    deviation = np.ptp(effect) * unit.std()
    return Fit(effect.mean() + deviation * mean, deviation * np.exp(log_scale))


def scatter_with_marginals(figure: FigureBase, pair: Pair, scales: Scales) -> None:
    grid = figure.add_gridspec(2, 2, width_ratios=(5, 1), height_ratios=(1, 4))
    axes = figure.add_subplot(grid[1, 0])
    _scatter(axes, pair, scales)
    margins = (
        figure.add_subplot(grid[0, 0], sharex=axes),
        figure.add_subplot(grid[1, 1], sharey=axes),
    )
    ways: tuple[Any, Any] = "vertical", "horizontal"
    for margin, values, way in zip(margins, pair, ways, strict=True):
        levels, sizes = np.unique(values, return_counts=True)
        if len(levels) <= _MOST_BARS:
            bars: Any = margin.bar if way == "vertical" else margin.barh
            bars(levels, sizes, 0.7 * np.diff(levels).min(), color=INK, alpha=0.5)
        else:
            counts, edges = np.histogram(values, 30)
            margin.stairs(counts, edges, orientation=way, fill=True, color=INK, alpha=0.5)
        margin.set_axis_off()
    axes.set_title("", loc="left")
    name_upright(margins[0], scales[1].label)


def fit_and_residuals(figure: FigureBase, pair: Pair, scales: Scales, colour: str) -> None:
    """Take the first column as the cause."""
    if pair.kinds[1] == Kind.CATEGORICAL:
        _shares(figure, pair, scales)
        return
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    mean, spread = fit(pair)
    _scatter(above, pair, scales)
    levels, rows = np.unique(pair[0], return_index=True)
    if pair.kinds[0] == Kind.CATEGORICAL:
        above.errorbar(levels, mean[rows], 2 * spread[rows], fmt="o", color=colour, capsize=4)
    else:
        above.plot(levels, mean[rows], color=colour, linewidth=2)
        band = (mean - 2 * spread)[rows], (mean + 2 * spread)[rows]
        above.set_ylim(above.get_ylim())
        above.fill_between(levels, *band, color=colour, alpha=0.18, linewidth=0)
    _dots(below, scales[0].spread_out(pair[0], 0), pair[1] - mean, color=INK)
    name_upright(below, "distance from the average")
    below.axhline(0, color=colour)
    scales[0].mark(below.xaxis, pair[0])
    above.set_xlabel("")


def legend_height(pair: Pair, effect: Scale) -> float:
    return 1.3 * LINE_HEIGHT * sum(map(lines_in, _stacked(pair[1], effect)[1]))


def region_map(
    figure: FigureBase, pair: Pair, scales: Scales, regions: Regions, sides: Sides
) -> None:
    axes = figure.subplots()
    _scatter(axes, pair, scales)
    limits = axes.get_xlim(), axes.get_ylim()
    edges = [np.array([a, *e[1:-1], b]) for e, (a, b) in zip(regions.edges, limits, strict=True)]
    effects = sides.sign * regions.effects.T
    mesh = axes.pcolormesh(*edges, effects, zorder=0, **_diverging(effects, sides))
    axes.set(xlim=limits[0], ylim=limits[1])
    _colour_key(figure, axes, mesh)


def attention_map(figure: FigureBase, attention: Attention, scales: Scales, sides: Sides) -> None:
    axes = figure.subplots()
    x, y = attention.points.T
    heat = sides.sign * attention.heat.T / (np.abs(attention.heat).max() or 1)
    image = axes.imshow(
        heat,
        origin="lower",
        extent=(x.min(), x.max() + 1e-6, y.min(), y.max() + 1e-6),
        aspect="auto",
        interpolation="bilinear",
        **_diverging(heat, sides),
    )
    _dots(axes, x, y, color=INK)
    axes.set(xticks=[], yticks=[], xlabel=scales[0].label)
    name_upright(axes, scales[1].label)
    _colour_key(figure, axes, image)


def neighbour_gallery(figure: FigureBase, neighbours: list[Neighbour], named: bool) -> None:
    for position, neighbour in enumerate(neighbours, 1):
        axes, pair = figure.add_subplot(2, 3, position), neighbour.pair
        x, y = (Scale("", pair.kinds[i]).spread_out(pair[i], i)[:1000] for i in (0, 1))
        colour = COLOURS[neighbour.relation]
        _dots(axes, x, y, color=colour, size=3)
        axes.set_title(_RELATION_NAMES[neighbour.relation], size=10)
        if named:
            axes.set_xlabel(for_drawing(pair.id, 12))
        axes.set(xticks=[], yticks=[])


def _scatter(axes: Axes, pair: Pair, scales: Scales) -> None:
    _dots(axes, scales[0].spread_out(pair[0], 0), scales[1].spread_out(pair[1], 1), color=INK)
    scales[0].mark(axes.xaxis, pair[0])
    scales[1].mark(axes.yaxis, pair[1])


def _dots(axes: Axes, x: Floats, y: Floats, color: str, size: float = 7) -> None:
    opacity = float(np.clip(12 / np.sqrt(len(x)), 0.15, 0.7))
    axes.scatter(x, y, s=size, color=color, alpha=opacity, linewidths=0, rasterized=True)


def _stacked(values: Floats, scale: Scale) -> tuple[Floats, list[str]]:
    """Return the commonest categories and their names, with one more name for any others."""
    levels, sizes = np.unique(values, return_counts=True)
    common = levels[np.sort(np.argsort(-sizes, kind="stable")[:_MOST_STACKED])]
    names = [scale.tick(level, LINE_WIDTH - 4) for level in common.tolist()]
    return common, names + [f"{len(levels) - len(common)} others"] * (len(levels) > len(common))


def _shares(figure: FigureBase, pair: Pair, scales: Scales) -> None:
    """For a categorical effect: its shares along the cause."""
    axes, key = figure.subplots(2, height_ratios=(2, legend_height(pair, scales[1])))
    cause, effect = pair
    common, names = _stacked(effect, scales[1])
    if pair.kinds[0] == Kind.CATEGORICAL:
        kinds, counts = np.unique(cause, return_counts=True)
        shown = np.isin(cause, kinds[np.argsort(-counts, kind="stable")[:_MOST_BARS]])
        cause, effect = cause[shown], effect[shown]
    places, slices = np.unique(cause, return_inverse=True)
    if pair.kinds[0] == Kind.NUMERIC and len(places) > _SLICES:
        edges = np.linspace(places[0], places[-1], _SLICES + 1)
        used, slices = np.unique(np.searchsorted(edges[1:-1], cause), return_inverse=True)
        places, width = (edges[:-1] / 2 + edges[1:] / 2)[used], 0.9 * (edges[1] - edges[0])
    else:
        width = 0.8 * np.diff(places).min()
    floor = np.zeros(len(places))
    for colour, level in zip(_CATEGORY_COLOURS, common, strict=False):
        shares = np.bincount(slices, effect == level) / np.bincount(slices)
        axes.bar(places, shares, width, bottom=floor, color=colour)
        floor += shares
    if len(names) > len(common):
        axes.bar(places, 1 - floor, width, bottom=floor, color="white", ec=INK, lw=0.3)
    key.legend(axes.containers, names, loc="upper left", borderaxespad=0, frameon=False)
    key.set_axis_off()
    scales[0].mark(axes.xaxis, pair[0])
    name_upright(axes, "share of the rows")
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _colour_key(figure: FigureBase, axes: Axes, colours: ScalarMappable) -> None:
    key = figure.colorbar(colours, ax=axes, location="bottom", shrink=0.8, pad=0.03)
    low, high = colours.get_clim()
    key.set_ticks([0.8 * low, 0, 0.8 * high], labels=["against", "neither", "for"])


def _diverging(values: Floats, sides: Sides) -> dict[str, Any]:
    colours = [sides.against_colour, "white", sides.for_colour]
    reach = max(float(np.nanmax(np.abs(values))), sides.faintest)
    return {
        "cmap": LinearSegmentedColormap.from_list("sides", colours),
        "norm": CenteredNorm(halfrange=reach),
        "alpha": 0.7,
    }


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
        if bar.share is not None:
            axes.barh(depth + 0.4, [1, bar.share], 0.5, color=["0.93", bar.colour])
        depth += _BAR_LINES
    axes.set(xlim=(0, 1), ylim=(max(depth, 14), -0.3))
    axes.set_axis_off()


def strength_plane(figure: FigureBase, verdict: Verdict, halves: Floats, scales: Scales) -> None:
    """Figure 4.13, without its zones: a place in the plane does not settle a verdict.

    Every answer lies in the lower left triangle, so the labels stand outside it.
    """
    axes = figure.subplots()
    axes.fill([0, 1, 0], [0, 0, 1], color="0.96", linewidth=0)
    for relation, place in _CERTAINTIES.items():
        axes.plot(*place, "s", color=COLOURS[relation], markersize=11, zorder=1)
    axes.text(0.55, 0.56, "a hidden cause,\nor an even split")
    axes.text(-0.03, -0.08, "no link", va="top")
    shared = halves[:, 2] / 2
    axes.scatter(halves[:, 0] + shared, halves[:, 1] + shared, s=9, color=INK, linewidths=0)
    colour = COLOURS.get(verdict.verdict, "white")
    axes.plot(*verdict.strengths or (), "*", color=colour, markeredgecolor="black", markersize=18)
    names = [scale.name for scale in scales]
    across, up = (
        for_drawing(statements(*names)[way], LINE_WIDTH, names)
        for way in (Relation.FORWARD, Relation.BACKWARD)
    )
    name_upright(axes, up)
    axes.set(xlim=(-0.07, 1.07), ylim=(-0.2, 1.07), xlabel=across)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.spines[["top", "right"]].set_visible(False)


def resample_histogram(figure: FigureBase, values: Floats, whole: float, sides: Sides) -> None:
    """`values` are probabilities of the favoured relation, or else scores for it."""
    axes = figure.subplots()
    if sides.is_calibrated:
        low, high, label = 0.0, 1.0, "probability of that answer"
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        high = float(np.abs([*values, whole, sides.faintest]).max())
        low, label = -high, "score for that answer"
    counts, edges = np.histogram(values, 40, (low, high))
    colours = np.where(edges[1:] > 0, sides.for_colour, sides.against_colour).tolist()
    axes.bar(edges[:-1], counts, np.diff(edges), align="edge", color=colours)
    axes.axvline(whole, color="black", linestyle="--", label="all the rows")
    margin = 0.04 * (high - low)
    axes.set(xlim=(low - margin, high + margin), xlabel=label)
    name_upright(axes, "samples")
    axes.locator_params("x", nbins=5)
    axes.locator_params("y", integer=True)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
