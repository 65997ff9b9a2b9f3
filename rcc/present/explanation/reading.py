"""Finds and judges the one pair to explain."""

from collections.abc import Iterator
from typing import Any

from rcc.data.cells.array_likes import as_column
from rcc.data.collections.reading import read_pairs
from rcc.data.columns import Column, Kind
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair, Pairs
from rcc.data.sources import Source
from rcc.data.tables.table import Table
from rcc.errors import InputError
from rcc.inference.pairs.columns import Judged, judge_named, judge_values
from rcc.inference.pairs.judge import judge
from rcc.models.learner import Learner
from rcc.preparation.design import Design
from rcc.present.explanation.scales import Scale, Scales


def from_values(
    model: Learner, x: Any, y: Any, told: tuple[Any, Any, Any], threshold: float
) -> tuple[Judged, Scales]:
    """`told` holds the values of adjust, group and time."""
    x, y = (list(values) if isinstance(values, Iterator) else values for values in (x, y))
    judged = judge_values(model, x, y, *told, threshold)
    return judged, _scales(judged, [(as_column(x, "x"), x), (as_column(y, "y"), y)])


def from_collection(
    model: Learner, path: Source, options: ReadOptions, id: str | None, threshold: float
) -> tuple[Judged, Scales]:
    pair = _chosen(read_pairs(path, options), id, path)
    x, y = map(Scale, pair.names[:2], pair.kinds)
    return Judged(judge(model, Pairs([pair]), threshold)[0], pair, model), (x, y)


def from_table(
    model: Learner, table: Table, names: list[str] | None, design: Design, threshold: float
) -> tuple[Judged, Scales]:
    """The only two columns that could be meant need no names."""
    if not names:
        names = (
            table.names if len(table.names) == 2 else [c.name for c in table.usable_columns()[0]]
        )
        names = [name for name in names if name not in design.names]
    if len(names) != 2:
        raise InputError(
            f"{table.source}: Choose two columns with --columns A B. It has {_some(table.names)}."
        )
    judged = judge_named(model, table, names, design, threshold)
    return judged, _scales(judged, [(table.column(name), table.texts(name)) for name in names])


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
