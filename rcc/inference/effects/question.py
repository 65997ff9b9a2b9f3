"""Answers one question about one cause: chooses what to hold fixed, measures, and qualifies."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rcc.data.columns import Column
from rcc.data.corpus import MOST_COARSE_VALUES
from rcc.data.pairs import Pair
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, quoted
from rcc.errors import InputError
from rcc.inference.effects.adjustment import Adjustment
from rcc.inference.effects.designs import has_series, switches_on
from rcc.inference.effects.measuring import Contrast, measure
from rcc.inference.effects.readings import Readings, read
from rcc.inference.effects.sample import FEWEST_ROWS
from rcc.inference.effects.study import Study, named
from rcc.inference.effects.subgroups import balance, by_subgroup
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

_IMBALANCE = 0.01


class Answer(NamedTuple):
    """`verdict` is a claim of the pair's own against the question, if there is one.

    `is_assumed` says that nothing but the question puts the cause first. `details` holds further
    fields of the answer, by their names.
    """

    readings: Readings
    diagnostics: list[Diagnostic]
    verdict: Verdict | None = None
    is_assumed: bool = False
    details: dict[str, Any] | None = None


def find_effect(
    model: GraphModel | None, table: Table, question: Question, contrast: Contrast
) -> Answer:
    """With no `model`, only the named columns are held fixed, and no graph is looked for."""
    prepared = prepare(table, question, SURVEYED_COLUMNS)
    cause, outcome = (Variable.of(prepared, column) for column in prepared.asked)
    _check_contrast(cause, contrast, prepared)
    if refusal := _unanswerable(prepared):
        blank = Readings(Wording(cause, outcome), Adjustment({}, {}, []), refusal=refusal)
        return Answer(blank, prepared.diagnostics)
    design, is_randomised = prepared.design, cause.name in prepared.randomised
    others = [c for c in (*prepared.variables, *prepared.auxiliary) if c not in prepared.asked]
    columns = {c.name: c for c in (*others, *design.adjust, prepared.by) if c}
    # These designs need no graph to say what the common causes are.
    is_designed = is_randomised or bool(prepared.instruments) or switches_on(cause.column, design)
    verdict = None
    if model is None or is_designed or not others or prepared.table.rows < FEWEST_ROWS:
        adjustment, diagnostics = _as_told(prepared, others, is_designed)
        if has_series(design) and not is_designed:
            verdict = _verdict(prepared, [columns[name] for name in adjustment.held])
        lag = verdict.lag if verdict and verdict.verdict == "forward" else None
        found = read(cause, outcome, adjustment, columns, prepared, contrast, lag)
    else:
        study = Study(model, prepared)
        found, diagnostics = study.readings(cause.name, contrast), study.diagnostics
    used = {*found.adjustment.held, *found.adjustment.doubtful}
    diagnostics = [one for one in diagnostics if not (one.leaves_out and one.columns[0] in used)]
    if found.refusal is not None:
        return Answer(_with_advice(found, prepared), diagnostics)

    held, details = [columns[name] for name in found.adjustment.held], {}
    if prepared.by is not None:
        among = partial(measure, cause, outcome, held, prepared, contrast, found.lag or 0)
        subgroups, p_value = by_subgroup(Variable.of(prepared, prepared.by), cause, among)
        details = {"by": prepared.by.name, "subgroups": subgroups, "subgroups_p_value": p_value}
    if is_randomised:
        details["balance"], doubts = _balance(cause, held, others, prepared)
        diagnostics = [*diagnostics, *doubts]
    is_told = is_designed or prepared.comes_before(cause.name, outcome.name)
    if verdict is None and not (is_told or held or design) and _are_fine(cause, outcome):
        verdict = _verdict(prepared, [])
    said = verdict.verdict if verdict and not is_told else None
    against = verdict if said in ("backward", "confounded") else None
    is_assumed = not (is_told or said == "forward" or (design.group and design.time))
    return Answer(found, diagnostics, against, is_assumed, details)


def _check_contrast(cause: Variable, contrast: Contrast, prepared: Prepared) -> None:
    if cause.is_amount and (contrast.on_treated or contrast.reference is not None):
        flag = "--on-treated" if contrast.on_treated else "--reference"
        raise InputError(
            f"{flag} is for a cause with two values or with categories, and {cause.name!r} is an "
            "amount. If its numbers are only names, name it with --categorical."
        )
    if contrast.on_treated and prepared.instruments:
        raise InputError("An instrument settles whose effect it is. Leave out --on-treated.")


def _unanswerable(prepared: Prepared) -> Diagnostic | None:
    pair = Pair.from_columns(prepared.asked)
    cause, outcome = pair.names
    if prepared.comes_before(outcome, cause):
        detail = f"You said that {outcome} comes first, so {cause} cannot change it."
    elif outcome in prepared.randomised:
        detail = f"You said that {outcome} was assigned at random, so {cause} cannot change it."
    elif not (detail := pair.defect() or ""):
        return prepared.context(pair).doubt
    return Code.NO_ESTIMATE.of(detail=detail)


def _as_told(
    prepared: Prepared, others: list[Column], is_designed: bool
) -> tuple[Adjustment, list[Diagnostic]]:
    """Hold fixed what the flags name, and the `others` that a tier puts before the cause."""
    cause, outcome = (column.name for column in prepared.asked)
    held, before = named(prepared), prepared.comes_before
    found = list(prepared.diagnostics)
    if later := [name for name in held if before(cause, name) or before(outcome, name)]:
        detail = (
            f"Held fixed although it comes later than {cause}: {listed(later)}. That removes the "
            "part of the effect that passes through it, or adds a false one."
        )
        found.append(Code.LATER_COLUMN_HELD.of(*later, detail=detail))
    free = {}
    for name in (column.name for column in others):
        if before(name, cause) and not prepared.origins(name) & {cause, outcome}:
            held[name] = f"you said that it comes before {cause}"
        elif is_designed and cause not in prepared.randomised:
            free[name] = "in this design, only what you name with --adjust is held fixed"
    # The columns that play no part need no remarks.
    unused = {*prepared.table.names} - {cause, outcome, *held, *prepared.design.names}
    unused -= {column.name for column in (*prepared.instruments, prepared.weights) if column}
    if is_designed:
        found = [one for one in found if not (one.columns and unused.issuperset(one.columns))]
    return Adjustment(held, free, []), found


def _with_advice(found: Readings, prepared: Prepared) -> Readings:
    name, refusal = found.wording.cause.name, found.refusal
    if refusal is None or refusal.kind is not Code.NO_OVERLAP or name not in prepared.derived:
        return found
    detail = (
        f"{refusal.facts['detail']} {name!r} is {prepared.derived[name]}. If that is only another "
        "measure of it, leave it out with --exclude."
    )
    return replace(found, refusal=Code.NO_OVERLAP.of(*refusal.columns, detail=detail))


def _balance(
    cause: Variable, held: list[Column], others: list[Column], prepared: Prepared
) -> tuple[Any, list[Diagnostic]]:
    """Check the covariates. If none are named, check all that may have come first."""
    unnamed = [
        column
        for column in others
        if column in prepared.variables and not prepared.comes_before(cause.name, column.name)
    ]
    is_told = any(column is not prepared.by for column in held)
    found = balance(cause, held if is_told else [*held, *unnamed], prepared.design.group)
    if found is None or found.p_value >= _IMBALANCE:
        return found, []
    worst = sorted(found.differences, key=lambda name: -abs(found.differences[name]))[:3]
    advice = "Check how it was assigned, and which rows were lost."
    if not is_told:
        advice = "That is expected of what was measured later. Name what came first with --adjust."
    detail = (
        f"rows with different {cause.name!r} differ by more than chance (p = {found.p_value:.2g}), "
        f"most in {quoted(worst)}. {advice}"
    )
    return found, [Code.IMBALANCE.of(*worst, detail=detail)]


def _are_fine(*variables: Variable) -> bool:
    """The model's claims are calibrated for whole pairs of finely measured columns."""
    return all(one.is_amount and len(one.levels) > MOST_COARSE_VALUES for one in variables)


def _verdict(prepared: Prepared, held: list[Column]) -> Verdict | None:
    """Return what the data shows, whatever the tiers."""
    (cause, outcome), told = prepared.asked, prepared.design
    design, untold = (
        Design(tuple(held), told.group, told.time),
        replace(prepared, knowledge=Knowledge()),
    )
    try:
        judged = judge_columns(bundled("hybrid"), [(cause, outcome)], design, untold, None)
    except InputError:
        # Such as a column of more categories than a verdict can hold fixed.
        return None
    return judged[0].verdict
