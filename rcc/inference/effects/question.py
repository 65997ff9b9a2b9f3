"""Answers one question about one cause: chooses what to hold fixed, measures, and qualifies."""

from pathlib import Path

from rcc.data.columns import Column
from rcc.data.sources import warn
from rcc.data.tables.table import Table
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
from rcc.inference.graph.discovery import constraints
from rcc.inference.graph.knowledge import Knowledge
from rcc.inference.pairs.columns import judge_columns
from rcc.inference.pairs.verdict import Verdict
from rcc.models.graph.model import GraphModel
from rcc.models.store.folder import bundled
from rcc.preparation.design import MOST_ADJUSTED, Design
from rcc.preparation.missing_codes import missing_code_warning
from rcc.preparation.survey import Survey
from rcc.support.dags import reachable

# Causal pairs often look confounded, so this caution needs long odds.
_SURE_OF_CONFOUNDING = 0.9


def find_effect(
    model: GraphModel | None,
    table: Table,
    names: tuple[str, str],
    design: Design,
    knowledge: Knowledge | str | Path | None,
) -> Effect:
    """With no `model`, only the design's columns are held fixed, and no graph is looked for."""
    pair = table.pair(*names)
    design.check_apart(pair.names)
    cause, outcome = (Variable.of(table, table.column(name)) for name in pair.names)
    known = constraints(knowledge, None, table.names, []) if knowledge else None
    before = reachable(known.earlier | known.required) if known else None

    def comes_before(first: str, second: str) -> bool:
        return before is not None and bool(before[*map(table.names.index, (first, second))])

    survey = Survey.of(table, [c.name for c in (design.group, design.time) if c], pair.names)
    reason = pair.defect() or survey.setting(pair).doubt
    if comes_before(outcome.name, cause.name):
        reason = f"You said that {outcome.name} comes first, so {cause.name} cannot change it."
    if reason:
        return as_effect(Readings(Wording(cause, outcome), Adjustment({}, {}, []), reason=reason))

    warnings: list[str] = []
    reversed_edge = False
    if model is None or len(table.names) - len(design.names) == 2 or pair.rows < FEWEST_ROWS:
        held = list(design.adjust)
        verdict = _verdict(cause, outcome, held, design)
        adjustment = Adjustment({column.name: NAMED for column in held}, {}, [])
        lag = verdict.lag if verdict and verdict.verdict == "forward" else None
        found = read(cause, outcome, adjustment, {c.name: c for c in held}, design, survey, lag)
        columns = (cause.column, outcome.column, *held)
        warnings += filter(None, map(missing_code_warning, columns))
        if later := [c.name for c in held if any(comes_before(n, c.name) for n in pair.names)]:
            warnings.append(
                f"Held fixed although it comes later than {cause.name}: {listed(later)}. That "
                "removes the part of the effect that passes through it, or adds a false one."
            )
    else:
        study = Study(model, table, [outcome.name, cause.name], design, knowledge)
        found, warnings = study.readings(cause.name), study.warnings
        held = [study.variables[name].column for name in found.adjustment.held]
        verdict = _verdict(cause, outcome, held, design)
        reversed_edge = study.paths.arrows[*map(study.graph.nodes.index, pair.names[::-1])]
    is_told = comes_before(cause.name, outcome.name)
    caution = _caution(cause.name, outcome.name, verdict, bool(reversed_edge), is_told)
    lead = "" if caution else _lead(cause.name, outcome.name, verdict, is_told)
    answer = as_effect(found, lead, caution, warnings)
    for text in answer.warnings:
        warn(table.source, text)
    return answer


def _verdict(
    cause: Variable, outcome: Variable, held: list[Column], design: Design
) -> Verdict | None:
    try:
        time = design.time if has_series(design) else None
        design = Design(tuple(held[:MOST_ADJUSTED]), design.group, time)
        two = [(cause.column, outcome.column)]
        return judge_columns(bundled("hybrid"), two, design, None, DEFAULT_THRESHOLD)[0].verdict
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
