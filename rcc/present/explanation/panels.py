"""Chooses the panels that bear on a verdict, and writes their titles and captions."""

from dataclasses import replace
from functools import partial

import numpy as np

from rcc.data.columns import Kind
from rcc.data.relations import RELATIONS, Relation
from rcc.inference.claims import percent
from rcc.present.explanation import plots
from rcc.present.explanation.attribution import Sides, statements
from rcc.present.explanation.evidence import Evidence
from rcc.present.explanation.plots import Bar, Panel
from rcc.present.explanation.scales import LINE_HEIGHT, Scales, fitted, lines_in
from rcc.support.drawing import COLOURS

_CLASSIC = {
    "anm": "The noise does not depend on the cause (ANM)",
    "location_scale": "The same, but its size may vary (location-scale)",
    "reci": "The effect is the easier to predict (RECI)",
    "igci": "The cause is the more evenly spread (IGCI)",
    "cds": "The effect keeps its shape along the cause (CDS)",
}
_FORMS = {
    "post_additive": "It is added to the effect",
    "post_multiplicative": "It multiplies the effect",
    "pre_additive": "It is added to the cause, before that acts",
    "pre_multiplicative": "It multiplies the cause, before that acts",
}
_CLUES = {
    "kernel embeddings": "the overall shape of the dots",
    "the joint distribution": "where the dots are crowded",
    "residual plots": "plots of the distances from the average",
    "table of counts": "how often values occur together",
    "classic scores": "simple rules of thumb",
    "dependence and moments": "how closely the columns go together",
    "simplicity of the whole model": "which account is simpler",
    "residuals: shape and independence": "the distances from the average",
    "the fitted curve": "the curve of the average",
}
# Bars that fit a panel.
_MOST_CLUES = 6
# A gap in probability that a reader would see between two figures, and so needs explaining.
_NOTICEABLE = 0.03
_REFERENCES = {
    "training": "the model's first {:,} training pairs",
    "simulated": "{:,} simulated pairs (the model keeps none of its own)",
    "given": "{:,} pairs of your corpus",
}


def reason_panels(
    evidence: Evidence, scales: Scales, sides: Sides, sampled: int, room: float
) -> list[Panel]:
    """`sampled` counts the rows that resampling drew from, and `room` is for the axes' names."""
    rows, halves = evidence.verdict.rows, len(evidence.halves)
    samples = f"{halves} random halves of the rows"
    if sampled < rows:
        samples = f"{halves} random samples of {(sampled + 1) // 2:,} of the {rows:,} rows"
    found = [
        _steadiness(evidence, sides, samples),
        *_maps(evidence, scales, sides, room),
        _strengths(evidence, scales, samples),
        _clues(evidence, sides),
    ]
    if sides.is_direction:
        found += [_noise(evidence, sides), _votes(evidence, sides)]
    return [panel for panel in found if panel]


def _steadiness(evidence: Evidence, sides: Sides, samples: str) -> Panel:
    column = RELATIONS.index(sides.relation)
    wins = np.sum(evidence.halves.argmax(axis=1) == column)
    caption = f"Of {samples}, {wins} find it likeliest that {sides.favoured}."
    if sides.is_calibrated:
        values, whole = evidence.halves[:, column], evidence.unaided[column]
        low, high = map(percent, np.quantile(values, [0.025, 0.975]))
        caption += f" Nearly all give that {low if low == high else f'from {low} to {high}'}."
        if abs(whole - evidence.verdict.chances[sides.relation]) > _NOTICEABLE:
            caption += (
                f" They see only the dots, which in all give {percent(whole)}. The answer at the "
                "top also counts what else is known: see the warnings."
            )
    else:
        values, whole = sides.sign * evidence.half_scores, abs(evidence.verdict.score or 0)
    caption += " Fewer rows hold less evidence, so the answer for all may lie outside their range."
    draw = partial(plots.resample_histogram, values=values, whole=whole, sides=sides)
    return Panel("Would other rows say the same?", caption, draw, 2.6)


def _clues(evidence: Evidence, sides: Sides) -> Panel | None:
    effects = {name: sides.sign * effect for name, effect in evidence.contributions.items()}
    largest = max(map(abs, effects.values()))
    bars = [
        Bar(
            _CLUES.get(name, name),
            ("for" if effect > 0 else "against")
            + f", ×{np.exp(abs(effect)):,.1f}" * sides.is_calibrated,
            abs(effect) / largest,
            sides.for_colour if effect > 0 else sides.against_colour,
        )
        for name, effect in effects.items()
        if abs(effect) > sides.faintest / 5
    ]
    caption = f"The clues that counted most. {sides.legend}"
    caption += " ×2 doubles the odds of that side." * sides.is_calibrated
    return Panel("What the model went by", caption, bars=bars[:_MOST_CLUES]) if bars else None


def _maps(evidence: Evidence, scales: Scales, sides: Sides, room: float) -> list[Panel]:
    draw = partial(
        plots.region_map,
        pair=evidence.pair,
        scales=scales,
        regions=evidence.regions,
        sides=sides,
    )
    caption = f"What the rows in each box add to the answer. {sides.legend}"
    found = [Panel("Which rows mattered", caption, draw, 3.3 + room)]
    if evidence.attention:
        caption = f"What it noticed in the scatter plot (by the method Grad-CAM). {sides.legend}"
        draw = partial(
            plots.attention_map, attention=evidence.attention, scales=scales, sides=sides
        )
        found.append(Panel("Where the network looks", caption, draw, 3.3 + room))
    return found


def _strengths(evidence: Evidence, scales: Scales, samples: str) -> Panel | None:
    if evidence.verdict.strengths is None:
        return None
    caption = (
        "A direction's strength is its probability, plus half that of a hidden cause. The squares "
        f"mark certainty. The star is your answer, and the dots are {samples}."
    )
    draw = partial(
        plots.strength_plane, verdict=evidence.verdict, halves=evidence.halves, scales=scales
    )
    lines = 2 * sum(lines_in(scale.label) for scale in scales)
    return Panel("How near it is to certainty", caption, draw, 2.8 + lines * LINE_HEIGHT)


def _noise(evidence: Evidence, sides: Sides) -> Panel | None:
    if not (forms := evidence.noise.probabilities):
        return None
    bars = [
        Bar(_FORMS.get(form, "None of these"), percent(chance), chance, sides.for_colour)
        for form, chance in forms.items()
    ]
    caption = (
        f"Noise is all else that moves the effect. These are its chances if {sides.favoured}. "
        "For some curves, such as a line, two of the ways come to the same."
    )
    return Panel("How the noise enters", caption, bars=bars)


def _votes(evidence: Evidence, sides: Sides) -> Panel:
    choices = {1: "agrees", -1: "disagrees", 0: "no view"}
    signs = [sides.sign * int(np.sign(evidence.classic_scores[name])) for name in _CLASSIC]
    bars = [Bar(rule, choices[sign]) for rule, sign in zip(_CLASSIC.values(), signs, strict=True)]
    caption = (
        f"Of {len(signs)} older rules, {signs.count(1)} would say that {sides.favoured}. Each "
        "rests on one assumption, is made for numbers, and picks a side even with no cause."
    )
    return Panel("What simpler rules say", caption, bars=bars)


def answer(evidence: Evidence, scales: Scales) -> Panel | None:
    """An uncalibrated score has no probabilities to show."""
    verdict, names = evidence.verdict, statements(scales[0].name, scales[1].name)

    needed = verdict.doubt.facts.get("needed", 0) if verdict.doubt else 0

    def figure(chance: float) -> str:
        looks_enough = percent(chance) == percent(needed)
        return "under " * (looks_enough and chance < needed) + percent(chance)

    if verdict.verdict != "undecided":
        caption = "These hold for pairs like those that the model learned from. Yours may differ."
    elif verdict.leaning:
        caption = "None of these is claimed. The longest bar is only the way that the data leans."
    else:
        caption = "For the reason given at the top, do not rely on these figures."
    if verdict.leaning and not evidence.supports_verdict:
        caption += " The dots alone would not give this answer: the warnings say what it rests on."
    # Bars would point to an answer where there is none.
    bars = [
        Bar(names[r], figure(p), p if verdict.leaning else None, COLOURS[r])
        for r, p in verdict.chances.items()
    ]
    return Panel("How likely each answer is", caption, bars=bars) if bars else None


def panels(evidence: Evidence, scales: Scales) -> list[Panel]:
    """The model's reasons are shown only where they are the reasons for the verdict."""
    pair, verdict = evidence.pair, evidence.verdict
    in_view = scales[0].in_view(pair[0]) & scales[1].in_view(pair[1])
    drawn = replace(pair, values=pair.values[in_view])
    evidence = evidence if drawn.defect() else replace(evidence, pair=drawn)
    scales = fitted(scales, evidence.pair)
    room = sum(scale.room(values) for scale, values in zip(scales, evidence.pair, strict=True))
    data, fits = _data(evidence, scales, pair.rows, room), _fits(evidence, scales, room)
    if not (verdict.leaning and evidence.supports_verdict):
        return [data, *fits]
    sides = Sides.of(verdict.leaning, scales[0].name, scales[1].name, bool(verdict.chances))
    steadiness, *others = reason_panels(evidence, scales, sides, pair.rows, room)
    return [data, steadiness, *fits, *others, _neighbours(evidence, scales, sides)]


def _data(evidence: Evidence, scales: Scales, sampled: int, room: float) -> Panel:
    pair, rows = evidence.pair, evidence.verdict.rows
    shown = f"the {rows:,} rows" if sampled == rows else f"{sampled:,} of the {rows:,} rows"
    jittered = any(s.is_jittered(values) for s, values in zip(scales, pair, strict=True))
    caption = f"A dot for each of {shown}. The bars at the edges show where each column is crowded."
    if pair.rows < sampled:
        caption += (
            f" Far outliers ({sampled - pair.rows:,}) are off the plots, yet count in the verdict."
        )
    if evidence.verdict.adjusted_for:
        caption += " Numbers are what is left once the other columns are held fixed."
    caption += " Equal values are drawn a little apart." * jittered
    draw = partial(plots.scatter_with_marginals, pair=pair, scales=scales)
    return Panel("The data", caption, draw, 3 + room)


def _fits(evidence: Evidence, scales: Scales, room: float) -> list[Panel]:
    """Two readings as cause and effect, or one neutral look where neither is in question."""
    verdict = evidence.verdict

    def panel(title: str, lesson: str, step: int, colour: str) -> Panel:
        cause, effect = scales[::step]
        pair = evidence.pair if step == 1 else evidence.pair.swapped()
        if effect.kind == Kind.CATEGORICAL:
            caption = f"How the rows divide among the categories of {effect.name}."
            height = 2.6 + plots.legend_height(pair, effect)
        else:
            caption = (
                f"Above, the average of {effect.name} and its usual spread. Below, each row's "
                "distance from that average."
            ) + f" {lesson}" * (cause.kind == Kind.NUMERIC)
            height = 3.3
        draw = partial(plots.fit_and_residuals, pair=pair, scales=(cause, effect), colour=colour)
        return Panel(title.format(cause.name, effect.name), caption, draw, height + room)

    if verdict.leaning in (Relation.FORWARD, Relation.BACKWARD):
        lesson = "In the true direction, the lower cloud tends to keep one shape all along."
        both = [
            panel("If {} causes {}", lesson, step, COLOURS[relation])
            for step, relation in ((1, Relation.FORWARD), (-1, Relation.BACKWARD))
        ]
        return both if verdict.leaning == Relation.FORWARD else both[::-1]
    lesson = "With no link, both stay about level."
    return [panel("Does {1} vary with {0}?", lesson, 1, plots.INK)]


def _neighbours(evidence: Evidence, scales: Scales, sides: Sides) -> Panel:
    (corpus, source), neighbours = evidence.reference, evidence.neighbours
    agreeing = sum(neighbour.relation == sides.relation for neighbour in neighbours)
    caption = (
        f"The most similar of {_REFERENCES[source].format(len(corpus))}, whose answers are known. "
        f"Across stands for {scales[0].name}, and up for {scales[1].name}. "
        f"{agreeing} of the {len(neighbours)} match “{sides.favoured}”."
    )
    draw = partial(plots.neighbour_gallery, neighbours=neighbours, named=source == "given")
    return Panel("Pairs that look like yours", caption, draw, 3.3)
