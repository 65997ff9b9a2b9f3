"""Puts the readings of an effect into words, and into an `Effect`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rcc.diagnostics import Diagnostic, once
from rcc.inference.claims import percent
from rcc.inference.effects.measuring import Measured
from rcc.inference.effects.question import Answer
from rcc.inference.effects.readings import Readings
from rcc.inference.effects.sample import Change
from rcc.inference.effects.sensitivity import Sensitivity
from rcc.inference.effects.wording import Wording, figure, listed
from rcc.present.effect.effect import Effect, Level

_MOST_NAMED = 12
_SHAPES = {"peaks": "rises and then falls", "dips": "falls and then rises"}


def answered(answer: Answer) -> Effect:
    """Add to the numbers how far they can be read as an effect, and what else was asked for."""
    effect = as_effect(answer.readings, answer.diagnostics)
    if effect.reason is not None:
        return effect
    effect, caution = replace(effect, **answer.details or {}), _caution(answer, effect)
    first = [f"This takes it that {effect.cause} comes before {effect.outcome}."]
    return replace(
        effect,
        caution=caution,
        sentence=" ".join(filter(None, [caution, effect.sentence])),
        notes=[
            *_checks(effect, answer.readings.wording),
            *effect.notes,
            *first * (answer.is_assumed and not caution),
        ],
    )


def as_effect(found: Readings, earlier: Sequence[Diagnostic] = ()) -> Effect:
    say, sure, adjustment = found.wording, found.sure, found.adjustment
    names = say.cause.name, say.outcome.name
    if sure is None:
        sentence = f"No estimate of the effect of {names[0]} on {names[1]}. {found.reason}"
        diagnostics = once([*earlier, *filter(None, [found.refusal])])
        return Effect(*names, say.per, sentence, reason=found.reason, diagnostics=diagnostics)
    changes, errors = found.changes, sure.variance.standard_errors.tolist()
    extremes = map(found.extremes, range(len(changes)))
    ranges = [(low.effect, high.effect) if found.others else None for low, high in extremes]
    levels = [
        Level(
            say.cause.spelling(level),
            changes[j].effect,
            changes[j][1:],
            sure.raw[j].effect,
            sure.level_rows[j + 1],
            errors[j],
            ranges[j],
        )
        for j, level in enumerate(sure.levels[1:])
    ]
    effect = Effect(
        *names,
        say.per,
        numbers(found),
        adjusted_for=list(adjustment.held),
        why_adjusted=dict(adjustment.held),
        not_adjusted=adjustment.left_free | dict.fromkeys(adjustment.doubtful, _doubt(say)),
        depends_on=found.depends_on,
        reference=say.cause.spelling(sure.levels[0]) if sure.levels else None,
        levels=levels,
        lag=found.lag,
        is_chance=not say.outcome.is_amount,
        sensitivity=weakest(found),
        notes=notes(found),
        diagnostics=once([*earlier, *sure.diagnostics]),
        rows=sure.rows,
        curve=sure.curve,
        estimand=sure.estimand,
        method=sure.method,
        **sure.details,
    )
    if not (say.cause.is_amount or len(say.cause.levels) == 2):
        return effect
    return replace(
        effect,
        effect=changes[0].effect,
        interval=changes[0][1:],
        standard_error=errors[0],
        range=ranges[0],
        raw=sure.raw[0].effect,
        raw_interval=sure.raw[0][1:],
    )


def weakest(found: Readings) -> Sensitivity | None:
    each = filter(None, (one.sensitivity for one in found.each))
    return min(each, key=lambda one: one.share, default=None)


def numbers(found: Readings) -> str:
    say, sure, at = found.wording, found.sure, found.largest
    assert sure is not None
    later = f", {found.lag} step{'s' if found.lag > 1 else ''} later," if found.lag else ""
    start = f"With {say.cause.name} {say.step(at)}, {say.subject}{later} is"
    text = f"{start} {_result(found, at)}"
    if found.others:
        which, stay = ("which of", "stay") if found.depends_on[1:] else ("whether", "stays")
        text += f", depending on {which} {listed(found.depends_on, most=3)} {stay} the same."
    else:
        text += "." if sure.changes[at].is_clear else ", so there may be no change at all."
    if found.turn:
        return f"{_turn(say, found.each[-1])} On average, {text[0].lower()}{text[1:]}"
    return text


def _result(found: Readings, at: int) -> str:
    say, whole = found.wording, found.changes[at]
    if not found.others:
        return say.result(whole)
    low, high = map(say.amount, found.extremes(at))
    return f"between {low} and {high} (95% interval: {say.interval(whole)})"


def notes(found: Readings, levels: bool = True) -> list[str]:
    say, sure, at = found.wording, found.sure, found.largest
    assert sure is not None
    found_notes = [
        f"With {say.cause.name} {say.step(j)}: {_result(found, j)}."
        for j in range(len(found.changes))
        if j != at and levels
    ]
    if sure.curve is not None and sure.curve.shape == "bends":
        found_notes.append("The change is not the same at every value: this is an average slope.")
    if sure.curve is not None and sure.curve.shape == "jumps" and sure.curve.contrast:
        jump = say.written(say.in_points(Change(*sure.curve.contrast[2:])))[0]
        levels_at = (figure(say.in_points(Change(v, v, v)).effect) for v in sure.curve.outcome[::3])
        found_notes.append(
            f"It is one jump of {jump}{say.unit}, from about {' to '.join(levels_at)}, with "
            f"{say.cause.name} {say.across(sure.curve)}."
        )
    if found.others:
        found_notes.append(
            f"The data does not settle which of these come before {say.cause.name}, and so should "
            f"be held fixed: {', '.join(found.depends_on)}. You can say so with --tier."
        )
    nothing = "Nothing else is held fixed." if found.others else "No column is held fixed."
    found_notes += _grouped("Held fixed", found.adjustment.held) or [nothing]
    found_notes += _grouped("Left free", found.adjustment.left_free)
    if not np.isclose(sure.raw[at].effect, sure.changes[at].effect, atol=0):
        found_notes.append(
            f"The raw association, with nothing held fixed: {say.result(sure.raw[at])}."
        )
    if found.changes[at].is_clear and (hidden := weakest(found)):
        found_notes.append(_hidden_cause(say, hidden))
    overlap = sure.details.get("overlap")
    if overlap is None:
        return [*found_notes, f"This rests on {sure.rows:,} rows."]
    worth = zip(overlap.effective_rows, map(say.cause.spelling, sure.levels), strict=True)
    weighted = listed([f"{rows:,} with {level}" for rows, level in worth])
    some = f"{sure.rows:,}" if sure.rows == overlap.of else f"{sure.rows:,} of {overlap.of:,}"
    return [*found_notes, f"This rests on {some} rows. Once weighted, they are worth {weighted}."]


def _hidden_cause(say: Wording, found: Sensitivity) -> str:
    text = (
        f"To erase this, a hidden cause would have to explain {percent(found.share)} of what is "
        f"left unexplained in both {say.cause.name} and {say.outcome.name}."
    )
    if found.strongest is None or found.strongest_share is None:
        return text
    # Two estimates of one strength differ by chance, so a near miss is no assurance.
    if found.strongest_share > 0.8 * found.share:
        return f"{text} One about as strong as {found.strongest} could be enough."
    return (
        f"{text} One as strong as {found.strongest} has at most {percent(found.strongest_share)}."
    )


def _caution(answer: Answer, effect: Effect) -> str | None:
    if effect.pretrend_p_value is not None and effect.pretrend_p_value < 0.01:
        return "The treated groups were already moving apart, so this may be no effect."
    if (verdict := answer.verdict) is None:
        return None
    if verdict.verdict == "backward":
        found = f"the other way, from {verdict.y} to {verdict.x}"
    else:
        found = f"to a hidden common cause of {verdict.x} and {verdict.y}"
    return f"The data points {found}, so this may be only an association."


def _checks(effect: Effect, say: Wording) -> list[str]:
    """Say what the design's own tests found."""
    found = [
        f"No estimate where {effect.by} is {one.value}. {one.reason}"
        for one in effect.subgroups
        if one.reason
    ]
    if (p_value := effect.subgroups_p_value) is not None:
        differs = "differs" if p_value < 0.05 else "is not shown to differ"
        found.append(f"The effect {differs} with {effect.by} ({_p(p_value)}).")
    after = [event for event in effect.event_study if event.since >= 0]
    # The last steps may be those of one early group.
    after = [event for event in after if 2 * event.groups >= after[0].groups]
    if after[1:]:
        first, last = (say.amount(Change(e.effect, *e.interval)) for e in (after[0], after[-1]))
        steps = f"{after[-1].since} step{'s' * (after[-1].since > 1)}"
        found.append(f"It is {first} in the first treated step, and {last} {steps} later.")
    if effect.event_study and effect.pretrend_p_value is None:
        found.append("There are too few earlier steps to check that the groups moved in parallel.")
    elif (p_value := effect.pretrend_p_value or 0) >= 0.05:
        found.append(f"Before that, the groups' trends do not clearly differ ({_p(p_value)}).")
    if (first_stage := effect.first_stage) is not None:
        found.append(
            f"This takes it that {listed(first_stage.instruments)} can change {effect.outcome} "
            f"only through {effect.cause}. The first stage has an F of "
            f"{first_stage.f_statistic:,.1f}."
        )
    if effect.balance is not None and effect.balance.p_value >= 0.01:
        checked = listed(list(effect.balance.differences))
        found.append(f"The assignment is balanced in {checked} ({_p(effect.balance.p_value)}).")
    return found


def _p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def _turn(say: Wording, measured: Measured) -> str:
    curve = measured.curve
    assert curve is not None
    extreme = (max if curve.shape == "peaks" else min)(curve.outcome)
    place = figure(
        curve.cause[curve.outcome.index(extreme)], (curve.cause[-1] - curve.cause[0]) / 5
    )
    where = "" if say.cause.is_date else f", turning near {place}"
    return f"As {say.cause.name} grows, {say.subject} {_SHAPES[curve.shape]}{where}."


def _doubt(say: Wording) -> str:
    return f"the data does not show that it comes before {say.cause.name}"


def _grouped(title: str, reasons: Mapping[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    lines = []
    for reason, names in by_reason.items():
        why = reason.replace("it ", "each ", 1) if names[1:] else reason
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED + 1)
        lines.append(f"{title}: {', '.join(names[:_MOST_NAMED] if more else names)}{more} ({why}).")
    return lines
