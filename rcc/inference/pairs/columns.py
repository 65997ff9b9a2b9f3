"""Judges the columns of a prepared table, with its design: covariates, groups and times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rcc.data.collections.reading import choose_columns, pairs_a_batch
from rcc.data.columns import Column
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, Relation
from rcc.diagnostics import Code
from rcc.inference.claims import DEFAULT_THRESHOLD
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
from rcc.models.store import bundled
from rcc.preparation.prepared import Context, Prepared
from rcc.preparation.question import Design
from rcc.stats.residuals import PartialPair

Two = tuple[Column, Column]


class Judged(NamedTuple):
    """A verdict, with the pair as the model saw it."""

    verdict: Verdict
    pair: Pair
    model: Learner


def judge_asked(model: Learner, prepared: Prepared, threshold: float | None) -> Judged:
    x, y = prepared.asked
    return judge_columns(model, [(x, y)], prepared.design, prepared, threshold)[0]


def judge_table(model: Learner, prepared: Prepared, threshold: float | None) -> Iterator[Judged]:
    """Judge each column against the one that is asked about, or else every two columns."""
    table, target = prepared.table, next(iter(prepared.asked), None)
    chosen = choose_columns(table, prepared.variables, prepared.diagnostics, target)
    size = pairs_a_batch(table)
    for start in range(0, len(chosen), size):
        batch = chosen[start : start + size]
        yield from judge_columns(model, batch, prepared.design, prepared, threshold, start + 1)


def judge_columns(
    model: Learner,
    chosen: Sequence[Two],
    design: Design,
    prepared: Prepared,
    threshold: float | None,
    first_id: int = 1,
) -> list[Judged]:
    check_threshold(threshold)
    pairs = Pairs(Pair.from_columns(two, str(n)) for n, two in enumerate(chosen, first_id))
    contexts = [prepared.context(pair) for pair in pairs]
    if not design:
        verdicts = judge(model, pairs, threshold, contexts)
        return [Judged(*both, model) for both in zip(verdicts, pairs, strict=True)]
    return [
        # What the other columns say of the plain pair does not hold for this one.
        _judge_designed(model, two, pair.id, design, context._replace(clusters=None), threshold)
        for two, pair, context in zip(chosen, pairs, contexts, strict=True)
    ]


def _judge_designed(
    model: Learner, two: Two, id: str, design: Design, context: Context, threshold: float | None
) -> Judged:
    kept = design.complete(*two)
    x, y = (column[kept] for column in two)
    dropped = int((~kept).sum())
    pair = replace(Pair.from_columns([x, y], id), dropped_rows=dropped)
    if pair.defect() or pair.rows < FEWEST_ROWS:
        return Judged(judge(model, Pairs([pair]), threshold, [context])[0], pair, model)
    if design.time is not None:
        if design.adjust:
            x, y = map(design.residualiser(kept).column, (x, y))
        verdict = _timed(x, y, pair, design[kept], context, threshold)
    else:
        partial = design.residualiser(kept).pair(x, y)
        pair, model = replace(partial.pair, id=id, dropped_rows=dropped), simulated_half(model)
        verdict = _partial(model, pair, partial, context, threshold)
    fixed = tuple(column.name for column in (*design.adjust, design.group) if column)
    return Judged(replace(verdict, adjusted_for=fixed), pair, model)


def _partial(
    model: Learner, pair: Pair, partial: PartialPair, context: Context, threshold: float | None
) -> Verdict:
    free, doubt = pair.rows - partial.parameters + 1, None
    if name := partial.determined:
        detail = f"{name!r} does not vary once the rest is fixed."
        doubt = Code.NOTHING_TO_COMPARE.of(name, detail=detail)
    elif free < FEWEST_ROWS:
        detail = f"holding the rest fixed uses up all but {max(free, 0)} rows."
        doubt = Code.TOO_LITTLE_DATA.of(detail=detail)
    context = context._replace(doubt=context.doubt or doubt)
    (verdict,) = judge(model, Pairs([pair]), threshold, [context])
    is_link = verdict.verdict in (Relation.FORWARD, Relation.BACKWARD, Relation.CONFOUNDED)
    # Taking the same things out of both columns can itself leave a pattern in them.
    if is_link and partial.p_value > WEAK_SIGNIFICANCE / 2:
        detail = "with the rest held fixed, a test finds no link."
        return verdict.undecided(Code.NO_CLEAR_DEPENDENCE.of(detail=detail))
    return verdict


def _timed(
    x: Column, y: Column, pair: Pair, design: Design, context: Context, threshold: float | None
) -> Verdict:
    # Imported late: most questions have no time.
    from rcc.inference.lags import judge_timed

    assert design.time is not None
    model = bundled("lag")
    timed = judge_timed(model, x, y, design.time.values, design.group_codes)
    known = dict(zip(RELATIONS, map(float, timed.probabilities), strict=True))
    blank = blank_verdict(pair, model.info_["name"], (*context.diagnostics, *timed.diagnostics))
    needed = DEFAULT_THRESHOLD if threshold is None else threshold
    verdict = concluded(blank, known, timed.doubt, context, needed)
    return replace(verdict, lag=timed.lag, effective_rows=timed.rows)
