"""From a user's table to the columns and rows in which a graph is looked for."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.data.tables.screening import is_unvarying
from rcc.data.tables.table import Table
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.preparation.design import Design
from rcc.preparation.holding import holder_for
from rcc.preparation.missing_codes import missing_code_warning
from rcc.preparation.survey import Survey, identifiers_of
from rcc.preparation.worth import distinct_rows

FEWEST_ROWS = 20
_FEW_ROWS = 100


class Prepared(NamedTuple):
    """`skipped` says why a column is no node, unless the user chose so."""

    columns: list[Column]
    design: Design
    survey: Survey
    skipped: dict[str, str]
    warnings: list[str]


def prepare(
    table: Table, chosen: Sequence[str] | None, design: Design, target: str | None, most: int
) -> Prepared:
    _check_size(
        table, len(table.names) - len(design.names) if chosen is None else len(chosen), most
    )
    candidates, identifiers, skipped = _candidates(table, chosen, design)
    kept, warnings = _usable_rows(candidates, design)
    design = design[kept]
    candidates, identifiers = (
        [replace(column, values=column.values[kept]) for column in part]
        for part in (candidates, identifiers)
    )
    skipped |= {c.name: reason for c in candidates if (reason := _uselessness(c, design))}
    candidates = [column for column in candidates if column.name not in skipped]
    survey = Survey(candidates, identifiers)
    columns = survey.variables
    for name, derived in survey.derived.items():
        if name == target:
            columns.append(next(column for column in candidates if column.name == name))
            warnings.append(f"The target {name!r} is {derived}, so it is no cause of any column.")
        else:
            skipped[name] = f"it is {derived}"
    warnings += [
        f"Column {name!r} is left out: {why.rstrip('.')}." for name, why in skipped.items()
    ]
    if len(columns) < 2:
        refusal = f"{table.source}: A graph needs two usable columns; it has {len(columns)}."
        raise InputError(" ".join([refusal, *warnings[:5]]))
    warnings[:0] = filter(None, map(missing_code_warning, [*columns, *design.adjust]))
    if len(kept) < _FEW_ROWS:
        warnings.append(
            f"With only {len(kept)} rows, edges will be missed, and some found will be false."
        )
    return Prepared(columns, design, survey, skipped, warnings)


def _check_size(table: Table, width: int, most: int) -> None:
    if width > most:
        raise InputError(
            f"{table.source}: It has {width:,} columns, and this model's limit is {most}. "
            "Choose some with --columns, or columns= in Python."
        )
    if table.rows < FEWEST_ROWS:
        raise InputError(
            f"{table.source}: It has {table.rows} rows, and a graph needs at least {FEWEST_ROWS}."
        )


def _candidates(
    table: Table, chosen: Sequence[str] | None, design: Design
) -> tuple[list[Column], list[Column], dict[str, str]]:
    """Return the columns that may be nodes, those that may name groups, and why any is skipped."""
    named = {column.name: column for column in map(table.column, chosen or ())}
    with collected() if chosen is not None else nullcontext():
        usable, skipped = table.usable_columns()
    skipped = {name: why for name, why in skipped.items() if name not in (*design.names, *named)}
    candidates = usable if chosen is None else named.values()
    candidates = [column for column in candidates if column.name not in design.names]
    return candidates, identifiers_of(table, skipped), skipped if chosen is None else {}


def _usable_rows(columns: Sequence[Column], design: Design) -> tuple[np.ndarray, list[str]]:
    everything, warnings = [*columns, *design.columns], []
    rows = len(everything[0].values) if everything else 0
    kept = np.flatnonzero(design.complete()) if design else np.arange(rows)
    if len(kept) < rows:
        warnings.append(
            f"{rows - len(kept):,} rows lack {' or '.join(design.names)}, and are left out."
        )
    if len(columns) > 1 and len(kept):
        values = np.column_stack([column.values[kept] for column in everything])
        if (distinct := distinct_rows(np.nan_to_num(values, nan=np.inf))) is not None:
            warnings.append(
                f"Repeated rows: only the {len(distinct):,} distinct ones were counted."
            )
            kept = kept[distinct]
    return kept, warnings


def _uselessness(column: Column, design: Design) -> str | None:
    present = np.isfinite(column.values)
    if reason := is_unvarying(column):
        return reason
    if present.sum() < FEWEST_ROWS:
        return f"it has only {present.sum()} values"
    if design.adjust or design.group:
        known = replace(column, values=column.values[present])
        if holder_for(design, column).is_settled(known):
            return "it does not vary once the rest is held fixed"
    return None
