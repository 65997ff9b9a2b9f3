"""Gives each column its role, by the few rules that the manual states."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import false_discovery_control
from threadpoolctl import threadpool_limits

from rcc.inference.effects.measuring import Measured
from rcc.inference.effects.readings import Readings
from rcc.inference.effects.sample import Change
from rcc.inference.effects.study import Study
from rcc.inference.effects.wording import listed
from rcc.support.compiled import map_threads
from rcc.support.dags import reachable

ROLES = ("cause", "unknown", "inconclusive", "confounded", "effect", "unrelated")
# The false discovery rate, and the level for a column that was asked about.
_LEVEL = 0.05
# An effect matters from this many of the target's deviations, for one of the column's or for a
# change of level. It is the usual bound of a small correlation (Cohen, 1988).
_MATTERS = 0.1
_MOST_LEARNED = 5


@dataclass(frozen=True)
class Finding:
    """`basis` is knowledge, data or association. `why` is a sentence that gives the grounds.

    The first of the `readings` is the one to show. `is_estimate` is false where they are of a
    plain association, and no effect at all. `is_linked` says that there plainly is one, and
    `closeness` is its size.
    """

    column: str
    role: str
    basis: str
    why: str
    readings: Readings
    direct: bool | None = None
    is_estimate: bool = True
    is_linked: bool = True
    is_asked: bool = False
    is_told_first: bool = False
    closeness: float = 0

    @property
    def size(self) -> float:
        return self.readings.sure.size if self.readings.sure else 0


@dataclass(frozen=True)
class _Evidence:
    """`readings` is None for a column that cannot be a cause. It may act through the `steps`."""

    name: str
    plain: Readings
    readings: Readings | None
    steps: list[str]

    @property
    def size(self) -> float:
        """That of the most cautious reading, or 0 if the link is in doubt."""
        if self.readings is None or self.p_value >= _LEVEL:
            return 0
        return min(one.size for one in self.readings.each)

    @property
    def p_value(self) -> float:
        """That of a link that has one sign under every reading."""
        found = self.readings
        if found is None or found.sure is None:
            return 1
        clear = [one.changes[found.largest] for one in found.each]
        if len({change.effect > 0 for change in clear if change.is_clear}) > 1 and not found.turn:
            return 1
        # The interval that is shown spans every reading, and must not contradict the role.
        is_curved = all(
            one.curve and one.curve.contrast and Change(*one.curve.contrast[2:]).is_clear
            for one in found.each
        )
        return found.p_value if is_curved or found.changes[found.largest].is_clear else 1


def find_roles(study: Study) -> list[Finding]:
    """Return a finding for each column: those asked about first, then by role and by size."""
    names = [name for name in study.graph.nodes if name != study.outcome]
    barred = set(study.parallel)
    # The matrices are small, so each core takes a column of its own.
    with threadpool_limits(1):
        evidence = map_threads(lambda name: _gather(study, name, name in barred), names)
        # Learning the other columns' curves is dear, and is spent on the columns that lead.
        ranked = sorted(evidence, key=lambda one: (one.name not in study.asked_about, -one.size))
        leading = [one.name for one in ranked[:_MOST_LEARNED] if one.readings]
        learned = dict(zip(leading, map_threads(study.readings, leading), strict=True))
    evidence = [replace(one, readings=learned.get(one.name, one.readings)) for one in evidence]
    # The columns that were too weakly linked to be studied were looked at all the same.
    unstudied = [1.0] * max(len(study.prepared.variables) - 1 - len(names), 0)
    clear, linked, possible = (
        false_discovery_control(np.array([*p_values, *unstudied], float)) < _LEVEL
        for p_values in (
            [one.p_value for one in evidence],
            [_least_p_value(one.plain) for one in evidence],
            [_least_p_value(one.readings) for one in evidence],
        )
    )
    findings = []
    for one, *tests in zip(evidence, clear, linked, possible, strict=False):
        is_clear, is_linked, is_possible = map(bool, tests)
        is_asked = one.name in study.asked_about and one.readings is not None
        is_clear = one.p_value < _LEVEL if is_asked else is_clear
        found = _role(study, one, is_clear, is_linked, is_possible)
        is_linked = is_linked or is_clear or is_possible
        size = one.plain.sure.size if one.plain.sure else 0
        findings.append(replace(found, is_asked=is_asked, is_linked=is_linked, closeness=size))
    return sorted(
        findings,
        key=lambda f: (not f.is_asked, ROLES.index(f.role), not f.is_linked, -f.size, f.column),
    )


def _least_p_value(found: Readings | None) -> float:
    each = found.each if found else []
    return min([1, *(len(each) * one.p_value for one in each)])


def _gather(study: Study, name: str, is_parallel: bool) -> _Evidence:
    paths, plain = study.paths, study.association(name)
    j, y = map(paths.names.index, (name, study.outcome))
    if is_parallel or paths.before[y, j] or reachable(paths.arrows)[y, j]:
        return _Evidence(name, plain, None, [])
    # Knowledge has settled the path's end, so its first arrows need not be so firm.
    arrows = paths.drawn if paths.before[j, y] else paths.arrows
    steps = [paths.names[k] for k in np.flatnonzero(reachable(arrows)[j] & arrows[:, y])]
    return _Evidence(name, plain, study.readings(name, quick=True), steps)


def _role(
    study: Study, evidence: _Evidence, is_clear: bool, is_linked: bool, is_possible: bool
) -> Finding:
    """A link `is_clear` under every reading, `is_possible` under some, and `is_linked` as it is."""
    name, target, paths, found = evidence.name, study.outcome, study.paths, evidence.readings
    j, y = map(paths.names.index, (name, target))
    if found is None:
        return _no_cause(study, evidence, is_linked)
    if found.sure is None or _says_nothing(found):
        is_plain = evidence.plain.sure is not None
        why = f"{name} goes with {target}, but its" if is_linked else f"For {name}, the"
        why += " own effect cannot be measured: " if is_linked else " effect cannot be measured: "
        # The full reason for a single far row would quote its cell.
        why += f"{found.refusal.label.lower()}." if found.refusal else "too few rows compare."
        shown = evidence.plain if is_plain else found
        return Finding(name, "inconclusive", "association", why, shown, None, not is_plain)
    told = bool(paths.before[j, y])
    basis, order = "data", f"The data points from {name} to {target}"
    if told:
        basis, order = "knowledge", f"You said that {name} comes before {target}"
    if name in study.prepared.randomised:
        order = f"You said that {name} was assigned at random"
    low, high = found.extremes(found.largest)
    # Between readings of opposite signs, neither is the cautious one.
    is_split = low.effect * high.effect < 0 and low.is_clear and high.is_clear
    cautious = found if is_split else found.led_by(min(found.each, key=lambda one: one.size))
    if is_clear:
        # Coming first is not enough: the graph needs a path, unless the user asked.
        has_path = paths.arrows[j, y] or evidence.steps or (told and name in study.asked_about)
        if has_path and not found.twins:
            direct = True if paths.arrows[j, y] else False if evidence.steps else None
            why = f"{order}, and no other column explains its link to {target} away."
            if direct is False:
                why = f"{order}, and it seems to act through {listed(evidence.steps, most=3)}."
            return Finding(name, "cause", basis, why, cautious, direct)
        doubt = "the data does not show which changes which, if either"
        if found.twins:
            doubt = f"cannot be told apart from {listed(found.twins)}"
        elif told:
            doubt = "too weakly or indirectly to be called a cause"
        why = f"{name} goes with {target}, but {doubt}."
        return Finding(name, "unknown", "association", why, cautious, is_told_first=told)
    is_drawn, has_sign = reachable(paths.drawn)[j, y], cautious.changes[cautious.largest].is_clear
    if is_possible and found.others:
        why = f"How much {name} changes {target}, if at all, depends on whether it comes after "
        why += f"{listed(found.depends_on, most=3)}."
        role = "unknown" if has_sign else "inconclusive"
        return Finding(name, role, "association", why, cautious, is_told_first=told)
    if not is_drawn and all(_rules_out(found, one) for one in found.each):
        if is_linked:
            why = f"{name} goes with {target}, but hardly once other columns are held fixed."
            return Finding(name, "confounded", "data", why, cautious)
        why = f"Any effect of {name} on {target} is too small to matter."
        return Finding(name, "unrelated", "data", why, cautious)
    why = f"These rows neither show an effect of {name} on {target}, nor rule one out."
    if is_linked:
        why = f"{name} goes with {target}, but perhaps only through other columns."
    elif has_sign:
        why = f"{name} may matter, but among so many comparisons its link could be chance."
    return Finding(name, "inconclusive", "association", why, cautious, is_told_first=told)


def _no_cause(study: Study, evidence: _Evidence, is_linked: bool) -> Finding:
    name, target, paths, plain = evidence.name, study.outcome, study.paths, evidence.plain
    j, y = map(paths.names.index, (name, target))
    told = paths.before[y, j]
    order = (
        f"You said that {name} comes later" if told else f"The data points from {target} to {name}"
    )
    if name in study.parallel:
        role, why = (
            "confounded",
            f"{name} and {target} seem to share a cause, as two measures of one thing do.",
        )
    elif reachable(paths.arrows)[y, j] or paths.unsettled[y, j]:
        role, why = "effect", f"{order}, so changing it should not change {target}."
    elif is_linked:
        role, why = "confounded", f"{order}, and other columns account for its link to {target}."
    elif plain.sure and _rules_out(plain, plain.sure):
        role, why = "unrelated", f"{order}, and any link to {target} is too small to matter."
    else:
        role, why = "inconclusive", f"{order}, so it is no cause. A link to {target} is not shown."
    basis = "knowledge" if told and name not in study.parallel else "data"
    return Finding(name, role, basis, why, plain, is_estimate=False)


def _rules_out(found: Readings, measured: Measured) -> bool:
    """Tell whether the intervals hold only effects that are too small to matter."""
    cause, outcome = found.wording.cause, found.wording.outcome
    values = outcome.column.values[np.isfinite(outcome.column.values)]
    spread = values.std() if outcome.is_amount else (values == values.max()).std()
    step = np.nanstd(cause.column.values) if cause.is_amount else 1
    furthest = max(max(-change.low, change.high) for change in measured.changes)
    return bool(max(furthest * step, measured.size) < _MATTERS * spread)


def _says_nothing(found: Readings) -> bool:
    """Tell whether an interval reaches beyond any change that a chance can make."""
    change = found.wording.spoken(found.changes[found.largest])
    return not (
        found.wording.outcome.is_amount or change.is_clear or change.high - change.low < 100
    )
