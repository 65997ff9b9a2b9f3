"""Draws an event study, or estimates with their intervals."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rcc.support.text import for_drawing

if TYPE_CHECKING:
    from rcc.present.effect.effect import Effect

_INK, _BEFORE_INK, _RULE = "#0b5563", "#767f8a", "#1d2733"


def draw(effect: "Effect") -> Figure:
    rows = [(name, one) for name, one in effect.estimates if one.effect is not None]
    figure = Figure((7, 4 if effect.event_study else 1.4 + 0.45 * len(rows)), layout="constrained")
    axes, names = figure.subplots(), [effect.cause, effect.outcome]
    change = f"Change in {effect.outcome}, with 95% intervals"
    if effect.event_study:
        _events(axes, effect)
        axes.set_xlabel(for_drawing(f"Steps since {effect.cause} began", 60, names))
        axes.set_ylabel(for_drawing(change, 36, names))
    else:
        for place, (_, one) in enumerate(rows):
            axes.plot(one.interval, [place, place], color=_INK, lw=2)
            axes.plot(one.effect, place, "o", color=_INK)
        axes.axvline(0, color=_RULE, lw=0.8)
        axes.set_yticks(range(len(rows)), [for_drawing(name, 32, names) for name, _ in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(for_drawing(change, 50, names))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _events(axes: Axes, effect: "Effect") -> None:
    for is_after, ink, label in (
        (False, _BEFORE_INK, "Before: should be 0"),
        (True, _INK, "After"),
    ):
        if events := [event for event in effect.event_study if (event.since >= 0) == is_after]:
            steps, (lows, highs) = (
                [e.since for e in events],
                zip(*(e.interval for e in events), strict=True),
            )
            axes.vlines(steps, lows, highs, color=ink, lw=2)
            face = ink if is_after else "white"
            axes.plot(steps, [e.effect for e in events], "o", color=ink, mfc=face, label=label)
    counts = {event.since: event.groups for event in effect.event_study}
    if len(set(counts.values())) > 1:
        above = axes.secondary_xaxis("top")
        above.set_xticks(list(counts), list(map(str, counts.values())), fontsize=7)
        above.set_xlabel("Treated groups behind each step", fontsize=8)
    axes.axhline(0, color=_RULE, lw=0.8)
    axes.axvline(-0.5, color=_BEFORE_INK, lw=0.8, ls="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.figure.legend(frameon=False, loc="outside upper center", ncols=2)
