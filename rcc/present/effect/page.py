"""Lays an effect out as one page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rcc.inference.effects.sample import Change
from rcc.inference.effects.wording import figures
from rcc.present import charts
from rcc.present.origin import Origin, discreet, footer, warnings_section
from rcc.support.page import Block, Bullets, Grid, Page, Paragraph, Section

if TYPE_CHECKING:
    from rcc.present.effect.effect import Effect


def effect_page(effect: "Effect", table: Sequence[Sequence[str]], origin: Origin | None) -> Page:
    cause, outcome = effect.cause, effect.outcome
    title, names = f"The effect of {cause} on {outcome}", [cause, outcome, *effect.adjusted_for]
    if effect.reason is not None:
        reason = next(discreet(one) for one in effect.diagnostics if one.message == effect.reason)
        headline = f"No estimate of the effect of {cause} on {outcome}."
        return Page(title, headline, [Paragraph(reason)], [], footer(origin), names)
    rows = [
        charts.Row(
            "",
            name,
            figures([one.effect], one.standard_error / 5 or one.effect / 1e3)[0],
            Change(one.effect, *one.interval),
        )
        for name, one in effect.estimates
        if one.effect is not None
    ]
    shape: list[Block] = []
    if effect.event_study:
        shape = [charts.event_chart(effect.event_study, cause, outcome, names)]
    elif effect.curve is not None:
        shape = [charts.curve_chart(effect.curve, cause, outcome, names, False, False)]
    unit = " as a share, in which 0.01 is one point" * effect.is_chance
    basis = [f"Estimand: {effect.estimand}.", f"Method: {effect.method}."]
    return Page(
        title,
        effect.sentence,
        [charts.interval_plot(rows, f"Change in {outcome}{unit}, with 95% intervals", names)],
        [
            Section("Step by step" if effect.event_study else "The curve", shape),
            Section("What it rests on", [Bullets(effect.notes)], wide=not shape),
            Section("The figures", [Grid(table[0], table[1:]), Bullets(basis)], True, True),
            warnings_section(effect.diagnostics),
        ],
        footer(origin),
        names,
    )
