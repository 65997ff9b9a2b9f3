"""Puts the readings of an effect into words, and into an `Effect`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rcc.diagnostics import Diagnostic, once
from rcc.inference.claims import percent
from rcc.inference.effects.answer import Effect, Level
from rcc.inference.effects.measuring import Measured
from rcc.inference.effects.readings import Readings
from rcc.inference.effects.wording import Wording, figure, listed

_SHAPES = {"peaks": "rises and then falls", "dips": "falls and then rises"}


def as_effect(
    found: Readings, lead: str = "", caution: str | None = None, earlier: Sequence[Diagnostic] = ()
) -> Effect:
    """`lead` comes before the numbers, and says how far they can be read as an effect."""
    say, sure, adjustment = found.wording, found.sure, found.adjustment
    names = say.cause.name, say.outcome.name
    if sure is None:
        sentence = f"No estimate of the effect of {names[0]} on {names[1]}. {found.reason}"
        return Effect(*names, say.per, sentence, reason=found.reason, diagnostics=once(earlier))
    changes, is_single = found.changes, say.cause.is_amount or len(say.cause.levels) == 2
    effects = sorted(one.changes[0].effect for one in found.both)
    levels = [
        Level(say.cause.spelling(level), change.effect, change[1:], raw.effect, rows)
        for level, change, raw, rows in zip(
            sure.levels[1:], changes, sure.raw, sure.level_rows[1:], strict=False
        )
    ]
    return Effect(
        *names,
        say.per,
        " ".join(filter(None, [caution, lead, numbers(found)])),
        effect=changes[0].effect if is_single else None,
        interval=changes[0][1:] if is_single else None,
        adjusted_for=list(adjustment.held),
        why_adjusted=dict(adjustment.held),
        not_adjusted=adjustment.left_free | dict.fromkeys(adjustment.doubtful, _doubt(say)),
        range=(effects[0], effects[1]) if found.wider and is_single else None,
        depends_on=found.depends_on,
        raw=sure.raw[0].effect if is_single else None,
        raw_interval=sure.raw[0][1:] if is_single else None,
        reference=say.cause.spelling(sure.levels[0]) if sure.levels else None,
        levels=levels,
        lag=found.lag,
        sensitivity=found.weakest.sensitivity,
        caution=caution,
        notes=notes(found),
        diagnostics=once([*earlier, *sure.diagnostics]),
        rows=sure.rows,
        curve=sure.curve,
    )


def numbers(found: Readings) -> str:
    say, sure, at = found.wording, found.sure, found.largest
    assert sure is not None
    later = f", {found.lag} step{'s' if found.lag > 1 else ''} later," if found.lag else ""
    start = f"With {say.cause.name} {say.step(at)}, {say.subject}{later} is"
    if found.wider is not None:
        stay, they = ("stay", "they move") if found.depends_on[1:] else ("stays", "it moves")
        text = (
            f"{start} {say.result(found.wider.changes[at])} if {listed(found.depends_on, most=3)} "
            f"{stay} the same, and {say.result(sure.changes[at])} if {they} along."
        )
    elif sure.changes[at].is_clear:
        text = f"{start} {say.result(sure.changes[at])}."
    else:
        interval = say.interval(sure.changes[at], say.unit)
        text = f"{start} not clearly different (95% interval: {interval})."
    if found.turn:
        return f"{_turn(say, found.both[-1])} On average, {text[0].lower()}{text[1:]}"
    return text


def notes(found: Readings) -> list[str]:
    say, sure, at = found.wording, found.sure, found.largest
    assert sure is not None
    found_notes = [
        f"With {say.cause.name} {say.step(j)}: {say.result(change)}."
        for j, change in enumerate(found.changes)
        if j != at
    ]
    if sure.curve is not None and sure.curve.shape == "bends":
        found_notes.append("The change is not the same at every value: this is an average slope.")
    if found.wider is not None:
        found_notes.append(
            f"The data does not settle which of these come before {say.cause.name}, and so should "
            f"be held fixed: {', '.join(found.depends_on)}. You can say so with --tier."
        )
    nothing = "Nothing else is held fixed." if found.wider else "Nothing is held fixed."
    found_notes += _grouped("Held fixed", found.adjustment.held) or [nothing]
    found_notes += _grouped("Left free", found.adjustment.left_free)
    if found.adjustment.held or sure.compared:
        found_notes.append(
            f"The raw association, with nothing held fixed: {say.result(sure.raw[at])}."
        )
    if found.changes[at].is_clear:
        found_notes.append(hidden_cause(say, found.weakest))
    compared = f", compared {sure.compared}" if sure.compared else ""
    return [*found_notes, f"This rests on {sure.rows:,} rows{compared}."]


def hidden_cause(say: Wording, measured: Measured) -> str:
    found = measured.sensitivity
    text = (
        f"To erase this, a hidden cause would have to explain {percent(found.share)} of what is "
        f"left unexplained in both {say.cause.name} and {say.outcome.name}."
    )
    if found.strongest is None or found.strongest_share is None:
        return text
    share = percent(found.strongest_share)
    return f"{text} The strongest column held fixed, {found.strongest}, has {share}."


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
        lines.append(f"{title}: {', '.join(names)} ({why}).")
    return lines
