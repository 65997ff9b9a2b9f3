"""Charts as HTML and SVG, whose text stays text and whose colours follow the page's theme."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rcc.inference.effects.curve import Curve
from rcc.inference.effects.differences import Event
from rcc.inference.effects.sample import Change
from rcc.inference.effects.wording import EPOCH, figure
from rcc.support.page import Markup
from rcc.support.text import for_html

_WIDTH, _HEIGHT, _EDGE = 320, 170, 22
_LETTER = 7
Place = Callable[[float], float]


class Row(NamedTuple):
    """One line of a plot of intervals. One that is not `firm` is drawn as an association."""

    name: str
    line: str
    figure: str
    change: Change
    firm: bool = True


def interval_plot(rows: Sequence[Row], caption: str, names: Sequence[str]) -> Markup:
    if not rows:
        return Markup("")
    ends = [0, *(end for row in rows for end in row.change)]
    place = _scale(min(ends), max(ends), 0, 100)
    lines = [
        f'<div class="row{" loose" * (not row.firm)}"><div><b>{for_html(row.name, names)}</b> '
        f'{for_html(row.line, names)}</div><b class="figure">{row.figure}</b>'
        f'<div class="bar" aria-hidden="true"><i class="zero" style="left:{place(0)}%"></i>'
        f'<i class="span" style="left:{place(row.change.low)}%;'
        f'right:{100 - place(row.change.high):.2f}%"></i>'
        f'<i class="dot" style="left:{place(row.change.effect)}%"></i></div></div>'
        for row in rows
    ]
    labels = "".join(
        f'<span style="left:{place(tick)}%">{text}</span>'
        for tick, text in _ticks(min(ends), max(ends))
    )
    axis = f'<div class="row axis"><div class="ticks">{labels}</div></div>'
    title = f"<figcaption>{for_html(caption, names)}</figcaption>"
    return Markup("\n".join([f'<figure class="plot">{title}', *lines, f"{axis}</figure>"]))


def curve_chart(
    curve: Curve, cause: str, outcome: str, names: Sequence[str], is_share: bool, is_date: bool
) -> Markup:
    bands = np.array([curve.outcome, curve.low, curve.high])
    mean, low, high = np.clip(100 * bands, 0, 100) if is_share else bands

    def draw(x: Place, y: Place) -> str:
        line, bottom, top = (
            [f"{x(a)},{y(b)}" for a, b in zip(curve.cause, part, strict=True)]
            for part in (mean, low, high)
        )
        return (
            f'<polygon class="band" points="{" ".join([*bottom, *top[::-1]])}"/>'
            f'<polyline points="{" ".join(line)}"/>'
        )

    title = f"{outcome}, %" if is_share else f"Average {outcome}"
    spans = (curve.cause[0], curve.cause[-1]), (low.min(), high.max())
    return _chart(draw, *spans, title[0].upper() + title[1:], cause, names, is_date)


def event_chart(events: Sequence[Event], cause: str, outcome: str, names: Sequence[str]) -> Markup:
    steps, ends = [e.since for e in events], [0, *(end for e in events for end in e.interval)]
    span = min(*steps, -1) - 0.5, max(steps) + 0.5

    def draw(x: Place, y: Place) -> str:
        marks = (
            f'<g class="{"loose" * (e.since < 0)}"><path d="M{x(e.since)},{y(e.interval[0])}'
            f'V{y(e.interval[1])}"/><circle cx="{x(e.since)}" cy="{y(e.effect)}" r="3"/></g>'
            for e in events
        )
        rules = f"M{x(span[0])},{y(0)}H{x(span[1])}M{x(-0.5)},{y(min(ends))}V{y(max(ends))}"
        return f'<path class="rule" d="{rules}"/>{"".join(marks)}'

    title = f"Change in {outcome}. Before the upright line it should be 0."
    return _chart(draw, span, (min(ends), max(ends)), title, f"Steps since {cause} began", names)


def _chart(
    draw: Callable[[Place, Place], str],
    across: tuple[float, float],
    up: tuple[float, float],
    title: str,
    label: str,
    names: Sequence[str],
    is_date: bool = False,
) -> Markup:
    heights, places = _ticks(*up), _ticks(*across)
    if is_date:
        places = [(day, str(EPOCH + round(day))) for day, _ in places[::2]]
    left = _LETTER * max((len(text) for _, text in heights), default=0) + 8
    overhang = _LETTER * max((len(text) for _, text in places), default=0) / 2
    x, y = (
        _scale(*across, max(left, overhang), _WIDTH - overhang - 4),
        _scale(*up, _HEIGHT - _EDGE, 8),
    )
    ticks = [
        f'<path class="grid" d="M{left},{y(at)}H{_WIDTH}"/>'
        f'<text x="{left - 6}" y="{y(at) + 4}" text-anchor="end">{text}</text>'
        for at, text in heights
    ]
    ticks += [
        f'<text x="{x(at)}" y="{_HEIGHT - 4}" text-anchor="middle">{t}</text>' for at, t in places
    ]
    return Markup(
        f'<figure class="chart"><figcaption>{for_html(title, names)}</figcaption>'
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-hidden="true">'
        f"{''.join(ticks)}{draw(x, y)}</svg>"
        f"<div>{for_html(label, names)}</div></figure>"
    )


def _scale(low: float, high: float, start: float, stop: float) -> Place:
    return lambda value: round(start + (stop - start) * (value - low) / (high - low or 1), 2)


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Return two to four round values, each with its text."""
    if not high > low:
        return [(low, figure(low))]
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(power * k for k in (1, 2, 5, 10) if (high - low) / (power * k) < 4)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return [(value, figure(value, 4 * step)) for value in values.tolist()]
