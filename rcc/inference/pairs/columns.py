"""Judges the columns of a table, with the whole table at hand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rcc.data.cells.array_likes import as_column
from rcc.data.collections.reading import choose_columns, pairs_a_batch
from rcc.data.columns import Column
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, Relation
from rcc.data.tables.table import Table
from rcc.inference.pairs.judge import (
    FEWEST_ROWS,
    WEAK_SIGNIFICANCE,
    blank_verdict,
    check_threshold,
    concluded,
    judge,
)
from rcc.inference.pairs.verdict import Verdict
from rcc.models.learner import Learner, simulated_half
from rcc.models.store.folder import bundled
from rcc.preparation.design import Design
from rcc.preparation.holding import Held, Holder
from rcc.preparation.missing_codes import missing_code_warning
from rcc.preparation.survey import Setting, Survey, identifiers_of

Two = tuple[Column, Column]


class Judged(NamedTuple):
    """A verdict, with the pair as the model saw it."""

    verdict: Verdict
    pair: Pair
    model: Learner


def judge_columns(
    model: Learner,
    chosen: Sequence[Two],
    design: Design,
    survey: Survey | None,
    threshold: float,
    first_id: int = 1,
) -> list[Judged]:
    check_threshold(threshold)
    pairs = Pairs(Pair.from_columns(two, str(n)) for n, two in enumerate(chosen, first_id))
    settings = [
        (survey.setting(pair) if survey else Setting())._replace(
            known_order=design.known_order(pair.names)
        )
        for pair in pairs
    ]
    if not design:
        verdicts = judge(model, pairs, threshold, settings)
        return [Judged(*both, model) for both in zip(verdicts, pairs, strict=True)]
    return [
        _judge_designed(model, two, pair.id, design, setting, threshold)
        for two, pair, setting in zip(chosen, pairs, settings, strict=True)
    ]


def judge_values(
    model: Learner, x: Any, y: Any, adjust: Any, group: Any, time: Any, threshold: float
) -> Judged:
    two = as_column(x, "x"), as_column(y, "y")
    design = Design.of_values(len(two[0].values), adjust, group, time)
    return judge_columns(model, [two], design, None, threshold)[0]


def _judge_designed(
    model: Learner, two: Two, id: str, design: Design, setting: Setting, threshold: float
) -> Judged:
    kept = design.complete(*two)
    x, y = (replace(column, values=column.values[kept]) for column in two)
    design, dropped = design[kept], int((~kept).sum())
    # What the other columns say of the plain pair does not hold for this one.
    setting = setting._replace(worth=None, warnings=())
    pair = replace(Pair.from_columns([x, y], id), dropped_rows=dropped)
    if pair.defect() or pair.rows < FEWEST_ROWS:
        return Judged(judge(model, Pairs([pair]), threshold, [setting])[0], pair, model)
    if design.time is not None:
        verdict = _timed(x, y, pair, design, setting, threshold)
    else:
        held = Holder(design, pair.rows).pair(x, y)
        pair = replace(held.pair, id=id, dropped_rows=dropped)
        # What real tables teach about a column's shape does not hold for what is left of it.
        model = simulated_half(model)
        verdict = _held(model, pair, held, setting, threshold)
    fixed = tuple(column.name for column in design.columns if column is not design.time)
    # What is left of a column no longer shows its codes.
    codes = filter(None, map(missing_code_warning, (x, y, *design.adjust)))
    warnings = tuple(dict.fromkeys((*codes, *verdict.warnings)))
    return Judged(replace(verdict, adjusted_for=fixed, warnings=warnings), pair, model)


def _held(model: Learner, pair: Pair, held: Held, setting: Setting, threshold: float) -> Verdict:
    free = pair.rows - held.spent + 1
    doubt = None
    if held.settled:
        doubt = f"Nothing left to compare: {held.settled!r} does not vary once the rest is fixed."
    elif free < FEWEST_ROWS:
        doubt = f"Too little data: holding the rest fixed uses up all but {max(free, 0)} rows."
    (verdict,) = judge(
        model, Pairs([pair]), threshold, [setting._replace(doubt=setting.doubt or doubt)]
    )
    is_link = verdict.verdict in (Relation.FORWARD, Relation.BACKWARD, Relation.CONFOUNDED)
    # Taking the same things out of both columns can itself leave a pattern in them.
    if is_link and held.p_value > WEAK_SIGNIFICANCE / 2:
        reason = "No clear dependence: with the rest held fixed, a test finds no link."
        return replace(verdict, verdict="undecided", reason=reason)
    return verdict


def _timed(
    x: Column, y: Column, pair: Pair, design: Design, setting: Setting, threshold: float
) -> Verdict:
    # Imported late: most questions have no time.
    from rcc.inference.time.lagged_pair import judge_timed

    assert design.time is not None
    if design.adjust:
        holder = Holder(design, pair.rows)
        x, y = holder.column(x), holder.column(y)
    model = bundled("lag")
    timed = judge_timed(model, x, y, design.time.values, design.group_codes)
    known = dict(zip(RELATIONS, map(float, timed.probabilities), strict=True))
    verdict = concluded(
        blank_verdict(pair, model.info_["name"]), known, timed.doubt, setting, threshold
    )
    return replace(
        verdict,
        lag=timed.lag,
        effective_rows=timed.rows,
        warnings=(*timed.warnings, *verdict.warnings),
    )


def judge_named(
    model: Learner, table: Table, names: Sequence[str], design: Design, threshold: float
) -> Judged:
    a, b = table.pair(*names).names
    design.check_apart((a, b))
    survey = Survey.of(table, design.names, first=(a, b)) if len(table.names) > 2 else None
    return judge_columns(model, [(table.column(a), table.column(b))], design, survey, threshold)[0]


def judge_table(
    model: Learner, table: Table, target: str | None, design: Design, threshold: float
) -> Iterator[Judged]:
    """Judge each column against the target, or else every two columns."""
    names = [name for name in table.names if name not in design.names]
    if target is None and len(names) == 2:
        yield judge_named(model, table, names, design, threshold)
        return
    effect = None if target is None else table.column(target)
    design.check_apart([effect.name] if effect else [])
    usable, skipped = table.usable_columns()
    skipped = {name: reason for name, reason in skipped.items() if name in names}
    survey = Survey([c for c in usable if c.name in names], identifiers_of(table, skipped))
    skipped |= {name: f"it is {derived}" for name, derived in survey.derived.items()}
    chosen, size = choose_columns(table, survey.variables, skipped, effect), pairs_a_batch(table)
    for start in range(0, len(chosen), size):
        batch = chosen[start : start + size]
        yield from judge_columns(model, batch, design, survey, threshold, start + 1)
