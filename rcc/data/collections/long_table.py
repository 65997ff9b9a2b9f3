"""A long table: one row an observation, with the columns pair_id, x and y."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress

import numpy as np
import pyarrow.compute as pc

from rcc.data.collections.annotations import Collection, find_roles, name_key
from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.arrays import Ints


def long_table_columns(names: Sequence[str]) -> list[str] | None:
    """Return the names of pair_id, x and y as they are written, if all three are there."""
    by_key = {name_key(name): name for name in names}
    wanted = ("pairid", "x", "y")
    return [by_key[key] for key in wanted] if by_key.keys() >= set(wanted) else None


def read_long_table(table: Table, *, with_labels: bool) -> Collection:
    names = long_table_columns(table.names)
    if names is None:
        raise InputError(
            "It is no collection of pairs. Expected the columns pair_id, x and y, or SampleID, A "
            f"and B with a whole variable in each cell; found {', '.join(table.names[:8])}."
        )
    id_name, *variables = names
    rows_by_id = _rows_by_id(table, id_name)
    if (unassigned := rows_by_id.pop("", None)) is not None:
        what, first = f"{len(unassigned):,} rows with no {id_name}", table.lines[unassigned[0]]
        remark(Code.SKIPPED_LINES.of(what=what, lines=f"from line {first:,}"), table.source)

    numeric = {name: column for name in variables if (column := _if_numeric(table, name))}
    parts = table.split(variables, list(rows_by_id.values()))
    collection = Collection()
    for (id, rows), part in zip(rows_by_id.items(), parts, strict=True):
        try:
            # One pair may hold words where the next holds numbers.
            columns = [
                Column(name, numeric[name].values[rows]) if name in numeric else part.column(name)
                for name in variables
            ]
            collection.add(Pair.from_columns(columns, id))
        except InputError as error:
            collection.add(Pair.unreadable(id, str(error), tuple(variables)))

    for role, position in find_roles(table.names).items():
        if with_labels and role != "id":
            # A family that varies within a pair is its rows' own, and says nothing of the pair.
            with suppress(InputError) if role == "family" else nullcontext():
                name = table.names[position]
                collection.annotations[role] = _one_for_each(table, name, rows_by_id)
    return collection


def _if_numeric(table: Table, name: str) -> Column | None:
    with suppress(InputError):
        if (column := table.column(name)).kind is Kind.NUMERIC:
            return column
    return None


def _rows_by_id(table: Table, name: str) -> dict[str, Ints]:
    """Group the rows, in the order in which the pairs first appear."""
    encoded = table.texts(name).dictionary_encode()
    codes = np.asarray(encoded.indices)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(encoded.dictionary.to_pylist(), groups, strict=False))


def _one_for_each(table: Table, name: str, rows_by_id: dict[str, Ints]) -> list[str]:
    """Return each pair's value, which may stand in one of its rows or in all."""
    texts, values = table.texts(name), []
    for id, rows in rows_by_id.items():
        distinct = [text for text in pc.unique(texts.take(rows)).to_pylist() if text]
        if len(distinct) > 1:
            raise InputError(
                f"Pair {id} has both {distinct[0]!r} and {distinct[1]!r} in column {name!r}. "
                "Give all rows of a pair the same value."
            )
        values.append(distinct[0] if distinct else "")
    return values
