"""Answers one question about one cause: chooses what to hold fixed, measures, and qualifies."""

from dataclasses import replace

from rcc.data.columns import Column
from rcc.data.pairs import Pair
from rcc.data.tables.table import Table
from rcc.diagnostics import Code
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD, percent
from rcc.inference.effects.adjustment import Adjustment
from rcc.inference.effects.answer import Effect
from rcc.inference.effects.arranging import FEWEST_ROWS, has_series
from rcc.inference.effects.readings import Readings, read
from rcc.inference.effects.study import NAMED, Study
from rcc.inference.effects.telling import as_effect
from rcc.inference.effects.variables import Variable
from rcc.inference.effects.wording import Wording, listed
from rcc.inference.pairs.columns import judge_columns
from rcc.inference.pairs.verdict import Verdict
from rcc.models.graph.model import GraphModel
from rcc.models.store import bundled
from rcc.preparation.knowledge import Knowledge
from rcc.preparation.prepare import prepare
from rcc.preparation.prepared import SURVEYED_COLUMNS, Prepared
from rcc.preparation.question import Design, Question

# Causal pairs often look confounded, so this caution needs long odds.
_SURE_OF_CONFOUNDING = 0.9


def find_effect(model: GraphModel | None, table: Table, question: Question) -> Effect:
    """With no `model`, only the design's columns are held fixed, and no graph is looked for."""
    prepared = prepare(table, question, SURVEYED_COLUMNS)
    cause, outcome = (Variable.of(prepared, column) for column in prepared.asked)
    pair, before = Pair.from_columns(prepared.asked), prepared.comes_before
    doubt = None if pair.defect() else prepared.context(pair).doubt
    reason = pair.defect() or (doubt and doubt.message)
    if before(outcome.name, cause.name):
        reason = f"You said that {outcome.name} comes first, so {cause.name} cannot change it."
    if reason:
        blank = Readings(Wording(cause, outcome), Adjustment({}, {}, []), reason=reason)
        return as_effect(blank, earlier=prepared.diagnostics)

    reversed_edge, columns = False, {column.name: column for column in prepared.design.adjust}
    others = len(prepared.variables) + len(prepared.auxiliary) - 2
    if model is None or not others or pair.rows < FEWEST_ROWS:
        verdict = _verdict(prepared, list(columns.values()))
        lag = verdict.lag if verdict and verdict.verdict == "forward" else None
        adjustment = Adjustment(dict.fromkeys(columns, NAMED), {}, [])
        found = read(cause, outcome, adjustment, columns, prepared, lag)
        diagnostics = list(prepared.diagnostics)
        if later := [name for name in columns if any(before(n, name) for n in pair.names)]:
            detail = (
                f"Held fixed although it comes later than {cause.name}: {listed(later)}. That "
                "removes the part of the effect that passes through it, or adds a false one."
            )
            diagnostics.append(Code.LATER_COLUMN_HELD.of(*later, detail=detail))
    else:
        study = Study(model, prepared)
        found, columns = study.readings(cause.name), columns | study.columns
        used = {*found.adjustment.held, *found.adjustment.doubtful}
        diagnostics = [d for d in study.diagnostics if not (d.leaves_out and d.columns[0] in used)]
        verdict = _verdict(prepared, [columns[name] for name in found.adjustment.held])
        reversed_edge = study.paths.arrows[*map(study.graph.nodes.index, pair.names[::-1])]
    if found.sure is None and cause.name in prepared.derived:
        advice = (
            f"{cause.name!r} is {prepared.derived[cause.name]}. If that is only another measure of "
            "it, leave it out with --exclude."
        )
        found = replace(found, reason=f"{found.reason} {advice}")
    is_told = before(cause.name, outcome.name)
    caution = _caution(cause.name, outcome.name, verdict, bool(reversed_edge), is_told)
    lead = "" if caution else _lead(cause.name, outcome.name, verdict, is_told)
    return as_effect(found, lead, caution, diagnostics)


def _verdict(prepared: Prepared, held: list[Column]) -> Verdict | None:
    told, (cause, outcome) = prepared.design, prepared.asked
    design = Design(tuple(held), told.group, told.time if has_series(told) else None)
    try:
        # The verdict is to say what the data shows, whatever the tiers.
        untold = replace(prepared, knowledge=Knowledge())
        judged = judge_columns(
            bundled("hybrid"), [(cause, outcome)], design, untold, DEFAULT_THRESHOLD
        )
        return judged[0].verdict
    except InputError:
        # Such as a column of more categories than a verdict can hold fixed.
        return None


def _caution(
    cause: str, outcome: str, verdict: Verdict | None, reversed_edge: bool, is_told: bool
) -> str | None:
    said = verdict.verdict if verdict else None
    if verdict and said == "confounded" and (verdict.p_confounded or 0) >= _SURE_OF_CONFOUNDING:
        return (
            f"The data points to a hidden common cause of {cause} and {outcome} (probability "
            f"{percent(verdict.p_confounded or 0)}), so this may be only an association."
        )
    if not is_told and (reversed_edge or said == "backward"):
        return (
            f"The data points the other way, from {outcome} to {cause}, so this may be only an "
            "association."
        )
    return None


def _lead(cause: str, outcome: str, verdict: Verdict | None, is_told: bool) -> str:
    if is_told or (verdict is not None and verdict.verdict == "forward"):
        return ""
    return f"This takes it that {cause} comes before {outcome}, which the data does not settle."
