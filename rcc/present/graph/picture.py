"""Draws a graph with Matplotlib alone. One unit of the axes is one inch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, FancyBboxPatch, Polygon
from matplotlib.textpath import text_to_path

from rcc.inference.graph.structure import Edge, Structure
from rcc.present.graph.layout import LabelPlaces, lay_out, smooth, spread_ends
from rcc.present.graph.text import (
    SHAKY,
    SIGN_MEANINGS,
    STABLE,
    hidden_names,
    shown_edges,
    warning_lines,
)
from rcc.support.arrays import Floats
from rcc.support.drawing import COLOURS
from rcc.support.text import for_drawing, width_of

INK, GREY = "#27374d", "#777777"
COLUMN_BOX: dict[str, Any] = {"fc": "#e8f0fa", "ec": INK}
TARGET_BOX: dict[str, Any] = {"fc": "#ffe2a8", "ec": INK, "lw": 2}
HIDDEN_BOX: dict[str, Any] = {"fc": "white", "ec": GREY, "ls": "--", "lw": 1.2}
HIDDEN_LINE: dict[str, Any] = {"color": GREY, "lw": 0.8}
CONFOUNDED_LINE: dict[str, Any] = {
    "color": COLOURS["confounded"],
    "lw": 1.5,
    "ls": (0, (0.01, 2)),
    "dash_capstyle": "round",
}
_FEEDBACK_BAND: dict[str, Any] = {"color": "#eadcf4", "lw": 8, "zorder": 0}
_PLAIN_LINE: dict[str, Any] = {"color": INK, "lw": 1.3}
_SIGN_COLOURS = {1: COLOURS["forward"], -1: COLOURS["backward"], 0: INK}
_STABILITY_LINES: dict[str, dict[str, Any]] = {
    f"solid: in {STABLE:.0%} of resamples or more": {"ls": "-"},
    f"dashed: in {SHAKY:.0%} to {STABLE:.0%} of resamples": {"ls": (0, (5, 2))},
    f"faint: in under {SHAKY:.0%} of resamples": {"ls": (0, (2, 2)), "alpha": 0.5},
}
_MOST_NUMBERED_EDGES = 30
_FONT_SIZE, _CAPTION_SIZE, _FOOTER_SIZE = 10, 7, 8
_LAYER_HEIGHT, _LEAST_EDGE, _LAG_HEIGHT = 1.15, 0.64, 0.25
_LINE_HEIGHT = 0.17
_LEAST_WIDTH = 6.0
_WIDTH_AN_END, _ENDS_A_PAIR = 0.16, 5
_HEAD = np.array([[0, 0], [-0.045, 0.11], [0.045, 0.11]])
_BADGE, _ROUND_A_HEAD = (0.16, 0.16), (0.1, 0.24)
_NAME_LETTERS, _WARNING_LETTERS = 20, 88
_WARNING_INK = "#8a3b00"


def edge_line(edge: Edge) -> dict[str, Any]:
    line = {"color": _SIGN_COLOURS[edge.sign], "lw": 0.7 + 1.3 * edge.probability**2}
    if edge.stability is not None:
        line |= _STABILITY_LINES[_band(edge.stability)]
    return line | CONFOUNDED_LINE if edge.confounded else line


def edge_caption(edge: Edge, edges: int) -> str:
    """Among many `edges`, thickness alone shows the probability."""
    lines = [f"{edge.probability:.2f}"] if edges <= _MOST_NUMBERED_EDGES else []
    if edge.lag:
        lines.append(f"lag {edge.lag}")
    return "\n".join(lines)


def badge(sign: int, x: float = 0, y: float = 0) -> tuple[Line2D, Line2D]:
    """Return a disc, and the plus or minus on it."""
    both: dict[str, Any] = {"ls": "", "mec": _SIGN_COLOURS[sign], "zorder": 5}
    return (
        Line2D([x], [y], marker="o", ms=9.5, mfc="white", mew=0.8, **both),
        Line2D([x], [y], marker="+" if sign > 0 else "_", ms=5.5, mew=1.4, **both),
    )


def legend_entries(graph: Structure) -> dict[str, Any]:
    """Return a sample of each mark that the picture has, by its meaning."""
    entries = _edge_entries(shown_edges(graph))
    if graph.hidden:
        oval = _sample(ls="", marker="o", ms=10, mfc="white", mec=GREY)
        entries["a cause that no column records"] = oval
    if graph.target is not None:
        entries["the target"] = _sample(ls="", marker="s", ms=8, mfc=TARGET_BOX["fc"], mew=1.5)
    return entries


def _edge_entries(edges: Sequence[Edge]) -> dict[str, Any]:
    arrows, links = ([edge for edge in edges if edge.oriented == kind] for kind in (True, False))
    head: dict[str, Any] = {"marker": ">", "ms": 6}
    entries: dict[str, Any] = {}
    if any(edge.basis != "scatter" for edge in arrows):
        entries["causes"] = _sample(**head)
    if any(edge.basis == "scatter" for edge in arrows):
        entries["causes, by the shape of the data alone"] = _sample(**head, mfc="white")
    if any(edge.feedback for edge in arrows):
        entries["part of a feedback loop"] = (_sample(**_FEEDBACK_BAND), _sample(**head))
    if any(not edge.confounded for edge in links):
        entries["linked, direction unknown"] = _sample()
    if any(edge.confounded for edge in links):
        entries["possibly confounded"] = _sample(**CONFOUNDED_LINE)
    for sign, meaning in SIGN_MEANINGS.items():
        if any(edge.sign == sign and not edge.confounded for edge in edges):
            entries[meaning] = (_sample(color=_SIGN_COLOURS[sign]), *badge(sign))
    if not all(edge.confounded for edge in edges):
        numbered = len(edges) <= _MOST_NUMBERED_EDGES
        words = "number and thickness: probability" if numbered else "thicker is more probable"
        entries[words] = _sample(lw=2.6)
    if any(edge.lag for edge in edges):
        entries["lag: steps by which the cause comes first"] = _sample(ls="")
    bands = {_band(edge.stability) for edge in edges if edge.stability is not None}
    return entries | {b: _sample(**line) for b, line in _STABILITY_LINES.items() if b in bands}


def _band(stability: float) -> str:
    stable, middling, shaky = _STABILITY_LINES
    if stability >= STABLE:
        return stable
    return middling if stability >= SHAKY else shaky


def _sample(**look: Any) -> Line2D:
    return Line2D([], [], **(_PLAIN_LINE | look))


def draw(graph: Structure, most_warnings: int) -> Figure:
    # Hidden causes are numbered after the columns.
    at, columns = graph.nodes.index, len(graph.nodes)
    labels = [for_drawing(name, _NAME_LETTERS) for name in [*graph.nodes, *hidden_names(graph)]]
    edges = shown_edges(graph)
    links = {(at(edge.cause), at(edge.effect)): edge for edge in edges}
    measures = [(n, at(c)) for n, cause in enumerate(graph.hidden, columns) for c in cause.columns]
    # An arrow outweighs any other link, so only feedback makes one point upwards.
    weights = {link: 1 + 2 * edge.oriented + edge.probability for link, edge in links.items()}
    room = _LAG_HEIGHT * any(edge.lag for edge in edges)
    centres, sizes, routes = _arrange(labels, weights | dict.fromkeys(measures, 3.0), room)
    everything = np.vstack([centres - sizes / 2, centres + sizes / 2, *routes.values()])
    frame = everything.min(axis=0) - 0.3, everything.max(axis=0) + 0.3
    figure = Figure(dpi=130)
    legend = legend_entries(graph)
    axes = _canvas(figure, frame, legend, _warnings(graph, most_warnings))

    for number, (label, centre, size) in enumerate(zip(labels, centres, sizes, strict=True)):
        if number < columns:
            _draw_column(axes, label, centre, size, graph.nodes[number] == graph.target)
        else:
            _draw_hidden_cause(axes, label, centre, size)
    curves = [_draw_edge(axes, routes[link], edge) for link, edge in links.items()]
    for link in measures:
        # An oval does not fill its box, so its arrows start from behind it.
        routes[link][0, 1] = centres[link[0], 1]
        curves.append(_draw_line(axes, routes[link], HIDDEN_LINE, True))
    if links:
        heads = [[*routes[link][-1], *_ROUND_A_HEAD] for link in links if links[link].oriented]
        places = LabelPlaces(curves, np.vstack([np.hstack([centres, sizes]), *heads]))
        _label_edges(axes, list(links.values()), places)
    return figure


def _arrange(
    labels: Sequence[str], weights: dict[tuple[int, int], float], room: float
) -> tuple[Floats, Floats, dict[tuple[int, int], Floats]]:
    """Return the nodes' centres and sizes, and each link's route from border to border."""
    joined = np.zeros((len(labels),) * 2)
    for link, weight in weights.items():
        joined[link] = weight
    sizes = np.array([_text_size(label, _FONT_SIZE) for label in labels]) + np.array([0.26, 0.17])
    # A node with many edges is wider, so that one can see which of them have heads.
    ends = np.maximum(np.count_nonzero(joined, axis=0), np.count_nonzero(joined, axis=1))
    # Two opposite arrows run side by side, with their labels between them.
    ends += _ENDS_A_PAIR * np.count_nonzero(joined * joined.T, axis=0)
    sizes[:, 0] = np.maximum(sizes[:, 0], np.clip(ends * _WIDTH_AN_END, 0.6, 2))
    layer_height = max(_LAYER_HEIGHT, sizes[:, 1].max() + _LEAST_EDGE) + room
    layout, scale = lay_out(joined, sizes[:, 0]), np.array([1, -layer_height])
    routes = {link: route * scale for link, route in layout.routes.items()}
    spread_ends(routes, sizes)
    return layout.nodes * scale, sizes, routes


def _text_size(text: str, points: float) -> tuple[float, float]:
    font, lines = FontProperties(size=points), text.split("\n")
    width = max(text_to_path.get_text_width_height_descent(s, font, False)[0] for s in lines)
    if not text.isascii():
        # The viewer's font draws what Matplotlib's lacks, and a wide letter takes a whole em.
        width = max(width, width_of(text) * points * 0.52)
    return width / 72, len(lines) * _LINE_HEIGHT * points / _FONT_SIZE


def _warnings(graph: Structure, most: int) -> list[str]:
    warnings = warning_lines(graph)
    if len(warnings) > most:
        warnings[most:] = [f"The JSON lists all {len(warnings)} warnings."]
    wrapped = (for_drawing(warning, _WARNING_LETTERS, graph.nodes) for warning in warnings)
    return [line for warning in wrapped for line in warning.split("\n")]


def _canvas(
    figure: Figure,
    frame: tuple[Floats, Floats],
    legend: dict[str, Any],
    warnings: list[str],
) -> Axes:
    """Return axes that hold the frame, with the legend and the warnings drawn beneath it."""
    (left, bottom), (right, top) = frame
    middle, width = ((left + right) / 2, max(right - left, _LEAST_WIDTH))
    legend_height = math.ceil(len(legend) / 2) * _LINE_HEIGHT
    below_legend = bottom - legend_height - 0.1
    lowest = below_legend - len(warnings) * _LINE_HEIGHT - 0.05
    figure.set_size_inches(width, top - lowest)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(middle - width / 2, middle + width / 2), ylim=(lowest, top))
    axes.set_axis_off()
    if legend:
        axes.legend(
            legend.values(),
            legend.keys(),
            loc="upper center",
            bbox_to_anchor=(middle, bottom),
            bbox_transform=axes.transData,
            ncols=2,
            fontsize=_FOOTER_SIZE,
            handlelength=3,
            borderaxespad=0,
            frameon=False,
        )
    for number, line in enumerate(warnings):
        x, y = middle - _LEAST_WIDTH / 2 + 0.2, below_legend - number * _LINE_HEIGHT
        axes.text(x, y - 0.11, line, size=_FOOTER_SIZE, color=_WARNING_INK)
    return axes


def _draw_column(axes: Axes, label: str, centre: Floats, size: Floats, is_target: bool) -> None:
    look = TARGET_BOX if is_target else COLUMN_BOX
    style = "round,pad=0,rounding_size=0.08"
    left, bottom = centre - size / 2
    axes.add_patch(FancyBboxPatch((left, bottom), size[0], size[1], style, zorder=3, **look))
    _write(axes, centre, label, size=_FONT_SIZE)


def _draw_hidden_cause(axes: Axes, label: str, centre: Floats, size: Floats) -> None:
    axes.add_patch(Ellipse(tuple(centre), size[0] + 0.1, size[1] + 0.12, zorder=3, **HIDDEN_BOX))
    _write(axes, centre, label, size=_FONT_SIZE, style="italic", color="#444444")


def _draw_edge(axes: Axes, route: Floats, edge: Edge) -> Floats:
    curve = _draw_line(axes, route, edge_line(edge), edge.oriented, edge.basis == "scatter")
    if edge.oriented and edge.feedback:
        axes.plot(*curve.T, **_FEEDBACK_BAND)
    return curve


def _draw_line(
    axes: Axes, route: Floats, look: dict[str, Any], has_head: bool, hollow: bool = False
) -> Floats:
    """Return the line's points. A head is a shape of its own, which dashes do not break."""
    if has_head:
        head, ink = route[-1] + _HEAD * np.sign(route[0, 1] - route[-1, 1]), look["color"]
        fill: dict[str, Any] = {"fc": "white", "lw": 0.9} if hollow else {"fc": ink, "lw": 0}
        axes.add_patch(Polygon(head, ec=ink, alpha=look.get("alpha"), zorder=2.5, **fill))
        route = np.vstack([route[:-1], head[1:].mean(axis=0)])
    curve = smooth(route)
    axes.plot(*curve.T, solid_capstyle="butt", **look)
    return curve


def _label_edges(axes: Axes, edges: Sequence[Edge], places: LabelPlaces) -> None:
    """Signs choose their places first: they are small, and matter more."""
    # Confounded links can be many, so they stay bare.
    labelled = [(number, edge) for number, edge in enumerate(edges) if not edge.confounded]
    for number, edge in labelled:
        if edge.sign:
            x, y = places.take(number, _BADGE, near=0.75)
            for part in badge(edge.sign, x, y):
                axes.add_line(part)
    for number, edge in labelled:
        if caption := edge_caption(edge, len(edges)):
            width, height = _text_size(caption, _CAPTION_SIZE)
            place = places.take(number, (width + 0.04, height + 0.03), near=0.4)
            box = {"fc": "white", "ec": "none", "pad": 0.8}
            _write(axes, place, caption, size=_CAPTION_SIZE, bbox=box)


def _write(axes: Axes, centre: Floats, text: str, **look: Any) -> None:
    axes.text(centre[0], centre[1], text, ha="center", va="center", zorder=4, **look)
