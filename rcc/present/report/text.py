"""A report in words: its headline, each driver's one line and figure, and what to do next."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rcc.inference.claims import percent
from rcc.inference.effects.sample import Change
from rcc.inference.effects.wording import listed
from rcc.inference.roles import Finding
from rcc.present.effect.text import weakest
from rcc.support.text import aligned, plain_text

MOST_LEADING = 5
ROLES_THAT_LEAD = ("cause", "unknown")
_MOST_ROWS = 12
_BASES = {"knowledge": "your knowledge", "data": "the data", "association": "association only"}


class Figure(NamedTuple):
    """When the column is as `step` says, the target changes by `change`, which `text` rounds."""

    step: str
    change: Change
    text: str
    interval: str


def figure_of(finding: Finding) -> Figure | None:
    """A slope would misstate a jump or a turn, so those are told by the change across them."""
    found = finding.readings
    if found.sure is None:
        return None
    say, at, curve = found.wording, found.largest, found.sure.curve
    step, change = say.step(at), say.spoken(found.changes[at])
    # A curve that only bends is told by its slope, where that is clear.
    is_slope = curve is None or (curve.shape == "bends" and change.is_clear)
    if not is_slope and curve and curve.contrast and finding.role in ROLES_THAT_LEAD:
        step, change = say.across(curve), say.in_points(Change(*curve.contrast[2:]))
    return Figure(step, change, *say.written(change))


def leading(findings: Sequence[Finding]) -> list[Finding]:
    """Return what was asked about and the causes, or else the associations that stand."""
    causes = [one for one in findings if one.role == "cause" or one.is_asked]
    associations = [one for one in findings if one.role == "unknown" and not one.is_asked]
    shown = [*causes, *associations]
    return [f for f in shown if f.readings.sure and f.is_estimate]


def unsettled(findings: Sequence[Finding]) -> list[str]:
    """Name the columns that go with the target and have no settled effect, the closest first."""
    found = [f for f in findings if f.role == "inconclusive" and f.is_linked]
    return [one.column for one in sorted(found, key=lambda one: -one.closeness)]


def headline(target: str, findings: Sequence[Finding]) -> str:
    """Where the user asked about a column, the headline answers only that."""

    def named(asked: bool, *roles: str) -> str:
        found = [f.column for f in leading(findings) if f.is_asked == asked and f.role in roles]
        return listed(found, most=MOST_LEADING - 1)

    if shown := named(True, "cause"):
        return f"{target} is probably changed by {shown}."
    if open_ := named(True, "inconclusive", "unknown"):
        return f"These rows do not settle whether {target} is changed by {open_}."
    if slight := named(True, "confounded", "unrelated"):
        return f"Any effect of {slight} on {target} is too small to matter."
    if causes := named(False, "cause"):
        return f"{target} is probably driven by {causes}."
    if others := named(False, "unknown"):
        return f"{target} goes with {others}, but the data does not show what causes it."
    if others := listed(unsettled(findings), most=MOST_LEADING - 1):
        return f"{target} goes with {others}, but these rows do not settle any effect."
    if all(one.readings.sure is None for one in findings):
        return f"No effect on {target} can be measured in these rows."
    return f"No column is shown to drive {target}."


def sentence(finding: Finding) -> str:
    shown, say = figure_of(finding), finding.readings.wording
    if shown is None:
        return finding.why
    start = "With" if finding.is_estimate else "With nothing held fixed, and"
    verb = "changes" if finding.role == "cause" else "differs"
    text = (
        f"{finding.why} {start} {finding.column} {shown.step}, {say.subject} {verb} by "
        f"{shown.text}{say.unit} (95% interval: {shown.interval})."
    )
    found = finding.readings
    if (
        found.sure
        and finding.is_estimate
        and finding.is_linked
        and finding.role not in ROLES_THAT_LEAD
    ):
        at, furthest = found.largest, max(found.each, key=lambda one: one.size)
        raw, most = (say.written(say.spoken(c[at]))[0] for c in (found.sure.raw, furthest.changes))
        text += f" With nothing held fixed it is {raw}"
        text += f", and with {listed(furthest.held, most=3)} held fixed it is {most}" * (
            bool(furthest.held) and furthest is not found.sure
        )
        text += "."
    return text


def as_text(
    title: str, findings: Sequence[Finding], left_out: Mapping[str, str], advice: Sequence[str]
) -> str:
    shown = [one for one in findings if one.is_linked or one.is_asked]
    shown, lines = shown[:_MOST_ROWS], [title, ""]
    if shown:
        say = shown[0].readings.wording
        unit = f" ({say.unit.strip()})" if say.unit else ""
        header = ["column", "role", "when it is", "change"]
        lines.append(f"Change in {say.subject}{unit}:")
        rows = [[one.column, one.role, *_cells(one), _BASES[one.basis]] for one in shown]
        lines += [*aligned([[*header, "95% interval", "rests on"], *rows]).split("\n"), ""]
    rest = [one for one in findings if not any(one is above for above in shown)]
    refusals = {one.readings.refusal.label.lower() for one in rest if one.readings.refusal}
    for label, names in (
        ("Further down", [f"{one.column} ({one.role})" for one in rest if one.is_linked]),
        ("Inconclusive", [f.column for f in rest if not f.is_linked and f.role != "unrelated"]),
        ("Too small to matter", [one.column for one in rest if one.role == "unrelated"]),
        ("Why some have no estimate", sorted(refusals)),
        ("Left out", list(left_out)),
    ):
        if names:
            lines.append(f"{label}: {listed(names)}.")
    return "\n".join(map(plain_text, [*lines, *advice[:1]])).rstrip()


def _cells(finding: Finding) -> tuple[str, str, str]:
    if (shown := figure_of(finding)) is None:
        return "", "no estimate", ""
    return shown.step, shown.text + " (raw)" * (not finding.is_estimate), shown.interval


def advice(target: str, findings: Sequence[Finding], randomised: Sequence[str]) -> list[str]:
    """The table does not say which columns a person can set, so no experiment names one."""
    main = leading(findings)
    # Where the user asked about a column, the others are only there to be held fixed.
    if asked := [one for one in main if one.is_asked]:
        findings = main = asked
    observed = [one for one in main if one.role == "cause" and one.column not in randomised]
    found = [_order(target, main), _widest_range(findings), _most_fragile(target, observed)]
    if observed:
        found.append(
            "If a driver is something that you control, try a change on a small scale first."
        )
    return [text for text in found if text] or [
        f"More rows, or columns that are not in this table, may show more of what drives {target}."
    ]


def _order(target: str, main: Sequence[Finding]) -> str | None:
    names = [one.column for one in main if one.role == "unknown" and not one.is_told_first][:4]
    if not names:
        return None
    return (
        f"Knowing whether {listed(names)} {'come' if names[1:] else 'comes'} before {target} would "
        f"settle the most. If every other column does, add --tier '*' --tier {shlex.quote(target)}."
    )


def _widest_range(findings: Sequence[Finding]) -> str | None:
    def gap(one: Finding) -> float:
        sizes = [reading.size for reading in one.readings.each]
        return max(sizes) - min(sizes)

    ranged = [f for f in findings if f.readings.others and f.is_estimate and f.is_linked]
    if not ranged:
        return None
    widest = max(ranged, key=gap)
    return (
        f"Say with --tier whether {widest.column} comes before or after "
        f"{listed(widest.readings.depends_on[:3])}. That would narrow its interval."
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
    return (
        f"Look for anything unmeasured that goes with {name} and changes {target}. That finding is "
        f"the easiest to erase: it would take something that explains {percent(shares[name])} of "
        "the variation in both."
    )
