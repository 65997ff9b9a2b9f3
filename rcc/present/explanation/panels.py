"""Chooses the panels that bear on a verdict, and writes their titles and captions."""

from dataclasses import replace
from functools import partial

import numpy as np

from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.data.relations import RELATIONS, Relation
from rcc.inference.claims import percent
from rcc.present.explanation import plots
from rcc.present.explanation.evidence import Evidence
from rcc.present.explanation.plots import Bar, Panel
from rcc.present.explanation.scales import Scale, Scales, fitted, size_of
from rcc.support.arrays import Flags, Floats
from rcc.support.drawing import COLOURS

# A longer list of names would not fit a screen.
_MOST_CATEGORIES = 30
_RESIDUALS_HEIGHT = 0.8  # in inches


def panels(evidence: Evidence, scales: Scales) -> list[Panel]:
    """Reasons are shown only for a claim, and only where they are reasons for that claim."""
    pair = evidence.pair
    in_view = scales[0].in_view(pair[0]) & scales[1].in_view(pair[1])
    drawn = replace(pair, values=pair.values[in_view])
    drawn = pair if drawn.defect() else drawn
    # The first fit shows the same dots as the data would.
    pictures = _fits(evidence, drawn, scales) or [_data(evidence, drawn, scales)]
    return [*pictures, *_chances(evidence, scales), *_steadiness(evidence, scales)]


def fragility(evidence: Evidence) -> list[str]:
    """A claim that most halves reject gets a warning instead of a panel."""
    wins = _wins(evidence)
    if wins is None or _is_steady(evidence, wins):
        return []
    return [
        f"Warning: Only {wins} of {_samples(evidence)} favour this answer. "
        "It needs most of the rows, or rests on a few odd ones."
    ]


def _statements(scales: Scales) -> dict[Relation, str]:
    x, y = (scale.name for scale in scales)
    return {
        Relation.FORWARD: f"{x} causes {y}",
        Relation.BACKWARD: f"{y} causes {x}",
        Relation.CONFOUNDED: "something else drives both",
        Relation.INDEPENDENT: "there is no link",
    }


def _chances(evidence: Evidence, scales: Scales) -> list[Panel]:
    verdict = evidence.verdict
    # Without a leaning, the longest bar would point to an answer where there is none.
    if not (verdict.leaning and verdict.chances):
        return []
    needed = verdict.doubt.facts.get("needed", 0) if verdict.doubt else 0

    def figure(chance: float) -> str:
        looks_enough = percent(chance) == percent(needed)
        return "under " * (looks_enough and chance < needed) + percent(chance)

    caption = "These hold for pairs like those that the model learned from. Yours may differ."
    if verdict.verdict == "undecided":
        caption = "None of these is claimed. The longest bar is only the way that the data leans."
    if not evidence.supports_verdict:
        caption += " They rest on more than the dots: see the warnings."
    names = _statements(scales)
    bars = [Bar(names[r], figure(p), p, COLOURS[r]) for r, p in verdict.chances.items()]
    return [Panel("How likely each answer is", caption, bars=bars)]


def _wins(evidence: Evidence) -> int | None:
    """Count the halves that favour the claim, if the scatter made one."""
    claim = evidence.verdict.verdict
    if claim == "undecided" or not evidence.supports_verdict:
        return None
    return int(np.sum(evidence.halves.argmax(axis=1) == RELATIONS.index(Relation(claim))))


def _is_steady(evidence: Evidence, wins: int) -> bool:
    return wins > len(evidence.halves) / 2


def _samples(evidence: Evidence) -> str:
    count, sampled, rows = len(evidence.halves), evidence.pair.rows, evidence.verdict.rows
    if sampled < rows:
        return f"{count} random samples of {(sampled + 1) // 2:,} of the {rows:,} rows"
    return f"{count} random halves of the rows"


def _steadiness(evidence: Evidence, scales: Scales) -> list[Panel]:
    wins = _wins(evidence)
    if wins is None or not _is_steady(evidence, wins):
        return []
    claim, count = Relation(evidence.verdict.verdict), len(evidence.halves)
    statement = _statements(scales)[claim]
    caption = (
        f"Of {_samples(evidence)}, {wins} find it likeliest that {statement}. "
        "The more that do, the less the answer rests on a few odd rows."
    )
    bar = Bar(statement, f"{wins} of {count}", wins / count, COLOURS[claim])
    return [Panel("Would other rows say the same?", caption, bars=[bar])]


def _dots_caption(evidence: Evidence, drawn: Pair) -> str:
    sampled, rows = evidence.pair.rows, evidence.verdict.rows
    caption = f"Each of the {rows:,} rows is a dot."
    if sampled < rows:
        caption = f"A sample of {sampled:,} of the {rows:,} rows is drawn as dots."
    if far := sampled - drawn.rows:
        caption += f" Far outliers ({far:,}) are off the plots, yet count in the verdict."
    if evidence.verdict.adjusted_for and not evidence.is_timed:
        caption += " Numbers are what is left once the other columns are held fixed."
    return caption


def _data(evidence: Evidence, pair: Pair, scales: Scales) -> Panel:
    caption = _dots_caption(evidence, pair)
    across, upright = (
        len(np.unique(values)) * scale.is_named(values)
        for scale, values in zip(scales, pair, strict=True)
    )
    # The longer list of names goes up the side, where each lies level.
    if across > upright:
        pair, scales = pair.swapped(), (scales[1], scales[0])
    for side, scale in enumerate(scales):
        if (
            scale.kind == Kind.CATEGORICAL
            and (count := len(np.unique(pair[side]))) > _MOST_CATEGORIES
        ):
            pair = replace(pair, values=pair.values[_commonest(pair[side])])
            caption += (
                f" Only the {_MOST_CATEGORIES} commonest of the {count:,} categories of "
                f"{scale.name} are drawn."
            )
    (x, x_scale), (y, y_scale) = (_in_order(pair, scales, side) for side in (0, 1))
    pair, scales = replace(pair, values=np.column_stack([x, y])), fitted((x_scale, y_scale), y)
    if x_scale.is_jittered(x) or y_scale.is_jittered(y):
        caption += " Equal values are drawn a little apart."
    caption += " A diamond marks each median." * plots.has_medians(pair, scales)
    draw = partial(plots.scatter, pair=pair, scales=scales)
    return Panel("The data", caption, draw, size_of(scales, x, y))


def _commonest(values: Floats) -> Flags:
    levels, sizes = np.unique(values, return_counts=True)
    return np.isin(values, levels[np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES]])


def _in_order(pair: Pair, scales: Scales, side: int) -> tuple[Floats, Scale]:
    """Space names evenly. Those with no order of their own take that of the other's medians."""
    values, other, scale = pair[side], pair[1 - side], scales[side]
    if not scale.is_named(values):
        return values, scale
    levels, codes = np.unique(values, return_inverse=True)
    places = np.arange(len(levels))
    if scale.kind == Kind.CATEGORICAL and scales[1 - side].kind == Kind.NUMERIC:
        places = np.argsort(np.argsort([np.median(other[values == level]) for level in levels]))
    written = {
        float(place): scale.written.get(level, f"{level:g}")
        for place, level in zip(places, levels.tolist(), strict=True)
    }
    return places[codes].astype(float), replace(scale, written=written)


def _fits(evidence: Evidence, pair: Pair, scales: Scales) -> list[Panel]:
    """Both readings as cause and effect, if their residuals speak for the claimed one."""
    sign = {"forward": 1, "backward": -1}.get(evidence.verdict.verdict)
    is_coarse = any(s.is_jittered(values) for s, values in zip(scales, pair, strict=True))
    if not sign or is_coarse or not evidence.supports_verdict:
        return []
    if sign * evidence.classic_score("anm") <= 0:
        return []

    def panel(step: int, caption: str) -> Panel:
        turned = pair if step == 1 else pair.swapped()
        cause, effect = scales[::step]
        both = fitted((cause, effect), turned[1])
        colour = COLOURS[Relation.FORWARD if step == 1 else Relation.BACKWARD]
        draw = partial(plots.fit_and_residuals, pair=turned, scales=both, colour=colour)
        width, height = size_of(both, turned[0], turned[1])
        title = f"If {cause.name} causes {effect.name}"
        return Panel(title, caption, draw, (width, height + _RESIDUALS_HEIGHT))

    claimed = (
        f"{_dots_caption(evidence, pair)} The curve is their average, with its usual spread. "
        "In the true direction, the lower cloud tends to keep one shape all along."
    )
    reverse = "This way round, the lower cloud changes its shape more, which speaks against it."
    return [panel(sign, claimed), panel(-sign, reverse)]
