"""A report's drawings: each driver's curve, and the graph around the target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from rcc.inference.effects.adjustment import is_firm
from rcc.inference.effects.sample import Change
from rcc.inference.effects.wording import figure
from rcc.inference.graph.structure import Confounded, Edge
from rcc.inference.roles import Finding
from rcc.present.graph.graph import Graph
from rcc.support.page import CHART_WIDTH, Markup
from rcc.support.text import for_drawing, for_html

CAUSE_INK, ASSOCIATION_INK = "#0b5563", "#767f8a"
_MOST_LEVELS = 5
STYLE = f"""
.row {{ display: grid; gap: 0 1em; padding: .4em 0; border-bottom: 1px solid #dde2e8;
  break-inside: avoid; align-items: center }}
.row.axis {{ border: 0 }}
.bars, .ticks {{ position: relative; margin: 0 2em }}
.ticks {{ height: 1.4em; font-size: 13px; color: #46525f }}
.ticks span {{ position: absolute; transform: translateX(-50%); white-space: nowrap }}
.bar {{ position: relative; height: 1.4em; color: {ASSOCIATION_INK} }}
.cause .bar {{ color: {CAUSE_INK} }}
.bar *, .zero {{ position: absolute; top: 50%; transform: translateY(-50%) }}
.zero {{ height: 100%; border-left: 1px solid #1d2733 }}
.span {{ border-top: 3px solid }}
.unknown .span {{ border-top-style: dotted }}
.dot {{ width: 12px; height: 12px; margin-left: -6px; border: 2px solid; border-radius: 50%;
  background: currentColor }}
.bar + .bar .dot {{ background: white }}
.figures {{ font-size: .875em; font-variant-numeric: tabular-nums }}
@media print, (min-width: 800px) {{ .row {{ grid-template-columns: 28% 1fr 25% }} }}
"""
_MOST_NODES = 8
_EPOCH = np.datetime64("1970-01-01")


class _Row(NamedTuple):
    finding: Finding
    position: int

    @property
    def changes(self) -> list[Change]:
        return [one.changes[self.position] for one in self.finding.readings.each]

    @property
    def spoken(self) -> list[Change]:
        return list(map(self.finding.readings.wording.spoken, self.changes))


def interval_plot(findings: Sequence[Finding], names: Sequence[str]) -> Markup:
    rows = [_Row(one, j) for one in findings for j in _positions(one)]
    ends = [0, *(end for row in rows for change in row.spoken for end in change)]
    low, high = min(ends), max(ends)

    def place(value: float) -> float:
        return round(100 * (value - low) / (high - low or 1), 2)

    lines = []
    for row in rows:
        say, role = row.finding.readings.wording, row.finding.role
        bars = "".join(
            f'<div class="bar"><i class="span" style="left:{place(change.low)}%;'
            f'right:{100 - place(change.high):.2f}%"></i>'
            f'<i class="dot" style="left:{place(change.effect)}%"></i></div>'
            for change in row.spoken
        )
        figures = "<br>".join("{} ({})".format(*say.signed(change)) for change in row.changes)
        kind = "probably a cause" if role == "cause" else "association"
        lines.append(
            f'<div class="row {role}"><div><b>{for_html(row.finding.column, names)}</b> '
            f'{for_html(say.step(row.position), names)} <span class="note">({kind})</span></div>'
            f'<div class="bars" aria-hidden="true">{bars}'
            f'<b class="zero" style="left:{place(0)}%"></b></div>'
            f'<div class="figures">{figures}</div></div>'
        )
    ticks = [tick for tick in MaxNLocator(3).tick_values(low, high) if low <= tick <= high]
    labels = "".join(
        f'<span style="left:{place(tick)}%">{figure(tick, (high - low) / 2)}</span>'
        for tick in ticks
    )
    axis = f'<div class="row axis"><div></div><div class="ticks">{labels}</div></div>'
    return Markup("\n".join([*lines, axis]) if rows else "")


def _positions(finding: Finding) -> list[int]:
    changes = finding.readings.changes
    return sorted(range(len(changes)), key=lambda j: -abs(changes[j].effect))[:_MOST_LEVELS]


def draw_curve(finding: Finding) -> Figure:
    say = finding.readings.wording
    ink = CAUSE_INK if finding.role == "cause" else ASSOCIATION_INK
    scale = 1 if say.outcome.is_amount else 100
    drawing = Figure((CHART_WIDTH, 2.8), layout="constrained")
    axes = drawing.subplots()
    for reading, style in zip(finding.readings.each, ("-", "--", "--"), strict=False):
        curve = reading.curve
        assert curve is not None
        bands = scale * np.array([curve.outcome, curve.low, curve.high])
        mean, low, high = bands if say.outcome.is_amount else np.clip(bands, 0, 100)
        axes.fill_between(curve.cause, low, high, color=ink, alpha=0.16, lw=0)
        axes.plot(curve.cause, mean, style, color=ink, lw=2)
    subject = f"average {say.subject}" if say.outcome.is_amount else f"{say.subject}, %"
    axes.set_xlabel(for_drawing(say.cause.name, 40))
    axes.set_ylabel(for_drawing(subject, 26, [say.outcome.name]))
    for axis, variable in ((axes.xaxis, say.cause), (axes.yaxis, say.outcome)):
        whole = bool((variable.levels == np.round(variable.levels)).all())
        axis.set_major_locator(
            MaxNLocator(2 if variable.is_date else 4, steps=[1, 2, 5, 10], integer=whole)
        )
        axis.set_major_formatter(_ticks(variable.is_date))
    axes.spines[["top", "right"]].set_visible(False)
    return drawing


def _ticks(is_date: bool) -> FuncFormatter:
    if is_date:
        return FuncFormatter(lambda days, _: str(_EPOCH + round(days)))
    return FuncFormatter(lambda value, _: f"{value + 0:,.9g}".replace("-", "−"))


def neighbourhood(graph: Graph, findings: Sequence[Finding]) -> Graph:
    """Draw what the report concludes. The graph's own edges join the other columns."""
    target = str(graph.target)
    shown = [one for one in findings if one.role in ("cause", "effect", "confounded") or one.stands]
    shown = shown[:_MOST_NODES]
    names = [one.column for one in shown]
    edges = [
        replace(edge, oriented=is_firm(graph, edge), sign=0, lag=None)
        for edge in graph.edges
        if edge.cause in names and edge.effect in names
    ]
    marks = []
    for one in shown:
        passes_on = any(edge.cause == one.column and edge.oriented for edge in edges)
        if one.role == "effect":
            edges.append(Edge(target, one.column, 1, sign=_sign(one)))
        elif one.role == "confounded" and not one.is_estimate:
            marks.append(Confounded(one.column, target, 1))
        elif one.role != "confounded" and not (one.direct is False and passes_on):
            edges.append(Edge(one.column, target, 1, None, one.role == "cause", _sign(one)))
    effects = {one.column for one in shown if one.role == "effect"}
    # A line from an effect back to the others would close a loop through the target.
    edges = [e for e in edges if e.cause not in effects or e.effect in effects]
    edges = [replace(edge, probability=0.8) for edge in edges]
    return Graph([*names, target], edges, np.zeros((0, 0)), marks, target=target)


def _sign(finding: Finding) -> int:
    found = finding.readings
    if len(found.changes) != 1 or found.turn or not found.changes[0].is_clear:
        return 0
    return 1 if found.changes[0].effect > 0 else -1
