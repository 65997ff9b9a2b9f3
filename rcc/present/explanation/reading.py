"""Finds and judges the one pair to explain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rcc.data.collections.reading import read_pairs
from rcc.data.columns import Column, Kind
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair, Pairs
from rcc.data.sources import Source
from rcc.data.tables.table import Table
from rcc.errors import InputError
from rcc.inference.pairs.columns import Judged, judge_asked
from rcc.inference.pairs.judge import judge
from rcc.models.learner import Learner
from rcc.preparation.prepare import prepare, prepare_pair
from rcc.preparation.question import Question
from rcc.present.explanation.scales import Scale, Scales


def from_collection(
    model: Learner, path: Source, options: ReadOptions, id: str | None, threshold: float
) -> tuple[Judged, Scales]:
    pair, context = prepare_pair(_chosen(read_pairs(path, options), id, path))
    x, y = map(Scale, pair.names[:2], pair.kinds)
    return Judged(judge(model, Pairs([pair]), threshold, [context])[0], pair, model), (x, y)


def from_table(
    model: Learner, table: Table, question: Question, threshold: float, cells: Sequence[Any] = ()
) -> tuple[Judged, Scales]:
    """The only two columns that could be meant need no names. `cells` spell them, if given."""
    if not question.asked:
        if not (names := question.only_pair(table)):
            names = [
                column.name for column in prepare(table, replace(question, columns=None)).variables
            ]
        if len(names) != 2:
            raise InputError(
                f"{table.source}: Choose two columns with --columns A B. "
                f"It has {_some(table.names)}."
            )
        question = replace(question, asked=names)
    prepared = prepare(table, question)
    judged = judge_asked(model, prepared, threshold)
    if not cells or prepared.table.is_counted:
        cells = [prepared.table.texts(column.name) for column in prepared.asked]
    return judged, _scales(judged, list(zip(prepared.asked, cells, strict=True)))


def _scales(judged: Judged, given: list[tuple[Column, Any]]) -> Scales:
    """What is left of a number, with others held fixed, has no spelling in the file."""
    x, y = (
        Scale(column.name, column.kind)
        if judged.verdict.adjusted_for and column.kind == Kind.NUMERIC
        else Scale.of(column, cells)
        for column, cells in given
    )
    return x, y


def _chosen(pairs: Pairs, id: str | None, path: Source) -> Pair:
    found = [pair for pair in pairs if id is None or pair.id == id]
    if len(found) == 1:
        return found[0]
    if id is None:
        raise InputError(f"{path}: Choose one pair with --pair ID. It has {_some(pairs.ids)}.")
    raise InputError(
        f"{path}: {len(found) or 'No'} pairs have the id {id!r}. It has {_some(pairs.ids)}."
    )


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:12])) + f" and {len(names) - 12:,} more" * (len(names) > 12)
