"""Says what a reader can do after a verdict.

A table does not say which columns a person can set, so no step proposes to assign one.
"""

import shlex
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Kind
from rcc.data.relations import Relation
from rcc.diagnostics import Code
from rcc.present.explanation.evidence import Evidence

_ADJUST = "If another column could drive both, ask again and hold it fixed with --adjust."
_TIER = "If you know which comes first, ask again with a --tier for each, the earlier one first."
_TIME = "If the rows are moments, name the column of their times with --time."
_EFFECT = "If you know which is the cause, rcc-causal effect measures its effect."
_MORE_ROWS = "Gather more rows, or accept that any link is weak."
_SOURCES = "Ask instead about columns that were measured apart, with neither made from the other."
_REMEDIES: dict[Code | None, str] = {
    Code.TOO_LITTLE_DATA: "Gather more rows, or hold fewer columns fixed.",
    Code.FAINT_LINK: _MORE_ROWS,
    Code.NO_CLEAR_DEPENDENCE: _MORE_ROWS,
    Code.COMPUTED_PAIR: _SOURCES,
    Code.IDENTICAL_COLUMNS: _SOURCES,
    Code.NOTHING_TO_COMPARE: "Ask again with fewer columns in --adjust, or without --group.",
    Code.TOO_MANY_CATEGORIES: "Merge categories until there are few, and ask again.",
}


class NextStep(NamedTuple):
    text: str
    command: str = ""

    def __str__(self) -> str:
        return f"Next: {self.text}" + f"\n  {self.command}" * bool(self.command)


def next_step(evidence: Evidence) -> NextStep:
    verdict = evidence.verdict
    if verdict.verdict == "undecided":
        return NextStep(" ".join(_what_would_settle(evidence)))
    if verdict.verdict == "independent":
        return NextStep(
            "If you expected a link, rcc-causal effect says how large an effect these rows "
            "still allow. If another column could mask it, hold that fixed with --adjust."
        )
    if verdict.verdict == "confounded":
        return NextStep(
            "Look for the shared cause: ask again, and hold the columns that could drive both "
            "fixed with --adjust. If the link then goes, they account for it."
        )
    is_forward = verdict.verdict == "forward"
    cause, effect = (verdict.x, verdict.y) if is_forward else (verdict.y, verdict.x)
    pair = evidence.whole if is_forward else evidence.whole.swapped()
    # `effect` takes no outcome with more than two categories.
    if pair.kinds[1] == Kind.CATEGORICAL and len(np.unique(pair[1])) > 2:
        return NextStep(
            f"{_ADJUST} To measure the effect, make a yes-or-no column of one category of "
            f"{effect}, and give it to rcc-causal effect."
        )
    keep = "Keep the options that you gave here, and add" if _is_designed(evidence) else "Add"
    return NextStep(
        f"Measure how much {effect} changes with {cause}, with your file in place of TABLE. "
        f"{keep} --adjust with any column that could drive both.",
        shlex.join(["rcc-causal", "effect", "TABLE", "--columns", cause, effect]),
    )


def _is_designed(evidence: Evidence) -> bool:
    return evidence.is_timed or bool(evidence.verdict.adjusted_for)


def _what_would_settle(evidence: Evidence) -> list[str]:
    verdict = evidence.verdict
    kind = verdict.doubt.kind if verdict.doubt else None
    time = [] if evidence.is_timed else [_TIME]
    if kind in _REMEDIES:
        return [_REMEDIES[kind]]
    if kind == Code.TOO_FEW_INDEPENDENT_ROWS:
        if _is_designed(evidence):
            return [*time, "Gather a longer series, or rows from more subjects or sites."]
        return [_TIME, "If they come from a few subjects or sites, name those with --group."]
    # Tiers share out the probabilities of direction, and so lift no other doubt.
    has_tiers = any(one.kind == Code.DIRECTION_FROM_TIERS for one in verdict.diagnostics)
    if has_tiers or kind not in (Code.WEAK_EVIDENCE, Code.NO_PROMISE):
        check = ["Check the plot for errors in the data."] * (kind == Code.UNFAMILIAR)
        return [*check, _EFFECT, *time, _ADJUST]
    if verdict.leaning == Relation.INDEPENDENT:
        return [_MORE_ROWS]
    if verdict.leaning == Relation.CONFOUNDED:
        return [_ADJUST, _TIER, *time]
    return [_TIER, *time, _ADJUST]
