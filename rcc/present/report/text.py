"""Which missing fact or experiment would settle the most."""

import shlex
from collections.abc import Mapping, Sequence

import numpy as np

from rcc.inference.claims import percent
from rcc.inference.effects.wording import figure, listed
from rcc.inference.roles import Finding
from rcc.present.effect.text import numbers, weakest
from rcc.support.text import plain_text, width_of

_MOST_NAMED = 4
_MOST_ROWS = 12
_BASES = {"knowledge": "your knowledge", "data": "the data", "association": "association only"}
# Two equal arms, a two-sided test at 5% and a power of 80%: 4 × (1.96 + 0.84)².
_ROWS_FOR_ONE_DEVIATION = 31.4
_FEWEST_IN_A_TRIAL = 20


def leading(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Return the causes, and the associations that stand whatever else is held fixed."""
    causes = [one for one in findings if one.role == "cause"]
    return causes, [one for one in findings if one.role == "unknown" and one.stands]


def headline(target: str, findings: Sequence[Finding]) -> str:
    causes, others = ([one.column for one in part] for part in leading(findings))
    faint = [one.column for one in findings if one.role == "unknown" and one.readings.sure]
    drivers, linked = (listed(names, most=_MOST_NAMED) for names in (causes, others or faint))
    if causes and others:
        return f"{target} is probably driven by {drivers}. It also goes with {linked}."
    if causes:
        return f"{target} is probably driven by {drivers}."
    if linked:
        return f"{target} goes with {linked}, but the data does not show what causes it."
    return f"No column was found to drive {target}."


def sentence(finding: Finding) -> str:
    if finding.readings.sure is None or not finding.is_estimate:
        return finding.why
    if finding.role == "unrelated" and finding.readings.others:
        return finding.why
    return f"{finding.why} {numbers(finding.readings)}"


def cells(finding: Finding) -> tuple[str, str, str]:
    """Return the change of the column, that of the target, and its interval."""
    found = finding.readings
    if found.sure is None or not finding.is_estimate:
        return "", "no estimate" if finding.is_estimate else "", ""
    say, at = found.wording, found.largest
    effect = " to ".join(dict.fromkeys(say.signed(one)[0] for one in found.extremes(at)))
    shape = f" ({found.turn})" if found.turn else ""
    return say.step(at), effect + shape, say.signed(found.changes[at], found.sure.changes[at])[1]


def as_text(
    title: str, findings: Sequence[Finding], left_out: Mapping[str, str], advice: Sequence[str]
) -> str:
    shown = [one for one in findings if one.role != "unrelated"][:_MOST_ROWS]
    lines = [title, ""]
    if shown:
        say = shown[0].readings.wording
        unit = f" ({say.unit.strip()})" if say.unit else ""
        header = [
            "column",
            "role",
            "when it is",
            f"change in {say.outcome.name}{unit}",
            "95% interval",
            "rests on",
        ]
        rows = [[one.column, one.role, *cells(one), _BASES[one.basis]] for one in shown]
        lines += [*_aligned([header, *rows]), ""]
    if any(one.readings.others and one.is_estimate for one in shown):
        lines.append("A range covers the ways in which the unsettled columns could be held fixed.")
    rest = [
        f"{one.column} ({one.role})" for one in findings[len(shown) :] if one.role != "unrelated"
    ]
    for label, names in (
        ("Further down", rest),
        ("No link found", [one.column for one in findings if one.role == "unrelated"]),
        ("Left out", list(left_out)),
    ):
        if names:
            lines.append(f"{label}: {listed(names)}.")
    return "\n".join(map(plain_text, [*lines, *advice[:1]])).rstrip()


def _aligned(rows: list[list[str]]) -> list[str]:
    rows = [list(map(plain_text, row)) for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(c + " " * (w - width_of(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def advice(target: str, findings: Sequence[Finding]) -> list[str]:
    causes, associations = leading(findings)
    found = [_order(target, associations), _widest_range([*causes, *associations], findings)]
    found += [_experiment(target, [*causes, *associations]), _most_fragile(target, causes)]
    return [text for text in found if text] or [
        f"More rows, or columns that are not in this table, may show what drives {target}."
    ]


def _order(target: str, associations: Sequence[Finding]) -> str | None:
    names = [one.column for one in associations if not one.is_told_first][:4]
    if not names:
        return None
    return (
        f"Knowing whether {listed(names)} {'come' if names[1:] else 'comes'} before {target} would "
        f"settle the most. If every other column does, add --tier '*' --tier {shlex.quote(target)}."
    )


def _widest_range(standing: Sequence[Finding], findings: Sequence[Finding]) -> str | None:
    def gap(one: Finding) -> float:
        return abs(one.readings.each[0].size - one.readings.each[-1].size)

    ranged = [one for one in standing or findings if one.readings.others and one.is_estimate]
    if not ranged:
        return None
    widest = max(ranged, key=gap)
    found, name = widest.readings, widest.column
    low, high = map(found.wording.amount, found.extremes(found.largest))
    others = found.depends_on[:3]
    return (
        f"Say with --tier whether {name} comes before or after {listed(others)}. With {name} "
        f"{found.wording.step(found.largest)}, that decides between {low} and {high}."
    )


def _experiment(target: str, standing: Sequence[Finding]) -> str | None:
    sizes = []
    for one in standing:
        say, changes = one.readings.wording, [m.changes[0] for m in one.readings.each]
        if len(say.levels) > 2 or not all(change.is_clear for change in changes):
            continue
        values = say.outcome.column.values
        values = values[np.isfinite(values)]
        spread = np.std(values) if say.outcome.is_amount else 100 * np.std(values == values.max())
        least = min(abs(say.spoken(change).effect) for change in changes)
        rows = max(_ROWS_FOR_ONE_DEVIATION * (spread / least) ** 2, _FEWEST_IN_A_TRIAL)
        sizes.append(f"{figure(rows, 2 * rows)} for {one.column}")
    if not sizes:
        return None
    return (
        "If any of these can be set at will, an experiment that sets it at random would rule out "
        f"hidden causes. To see the change in {target}, it needs about this many rows: "
        f"{listed(sizes[:3])}."
    )


def _most_fragile(target: str, causes: Sequence[Finding]) -> str | None:
    shares = {
        one.column: hidden.share
        for one in causes
        if one.readings.changes[one.readings.largest].is_clear and (hidden := weakest(one.readings))
    }
    if not shares:
        return None
    name = min(shares, key=shares.__getitem__)
    share = percent(shares[name])
    return (
        f"Look for anything unmeasured that goes with {name} and changes {target}. That finding "
        f"is the easiest to erase: that takes something that explains {share} of both."
    )
