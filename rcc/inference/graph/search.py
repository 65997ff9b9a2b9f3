"""Finds edges under a design, and withdraws those that rest on too few independent rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.diagnostics import Code, Diagnostic, once
from rcc.inference.graph.edges import Found, find_edges
from rcc.models.graph.model import GraphModel
from rcc.models.graph.search import Constraints, choose_edges
from rcc.models.store.folder import bundled
from rcc.preparation.prepared import Prepared
from rcc.preparation.question import Design
from rcc.preparation.rows import are_steps_linked
from rcc.stats.dependence import link_p_value
from rcc.support.arrays import Ints
from rcc.support.dags import reachable

# Lags make many tests, so a delayed link must be clearly likelier than none.
_LAG_THRESHOLD = 0.7
_FEWEST_INDEPENDENT_ROWS = 30
# The chance of one false link in a whole table.
_RISK = 0.02


class Searched(NamedTuple):
    """`columns` are as the model saw them, and `lags` is None unless the rows have a time."""

    found: Found
    columns: Sequence[Column]
    lags: Ints | None = None
    diagnostics: Sequence[Diagnostic] = ()


def search(
    model: GraphModel,
    columns: Sequence[Column],
    design: Design,
    known: Constraints,
    threshold: float | None,
) -> Searched:
    if design.adjust or (design.group and not design.time):
        columns = [design.residuals(column) for column in columns]
    if design.time is None:
        return Searched(find_edges(model, columns, known, threshold), columns)

    # Imported late: most tables have no time.
    from rcc.inference.time.lagged_table import timed_table

    timed = timed_table(bundled("lag"), columns, design.time.values, design.group_codes)
    barred = known.forbidden | reachable(known.earlier | known.required).T
    if known.skeleton is not None:
        barred = barred | ~known.skeleton
    chances, bar = timed.probabilities * ~barred, threshold or _LAG_THRESHOLD
    ranks = np.argsort(np.argsort([column.name for column in columns]))
    delayed = choose_edges(chances, known._replace(skeleton=None), bar, ranks) & (chances >= bar)
    found = find_edges(
        model, timed.innovations, known._replace(required=known.required | delayed), threshold
    )
    found = found._replace(
        probabilities=np.where(delayed & ~known.required, chances, found.probabilities),
        signs=np.where(delayed, timed.signs, found.signs),
    )
    loops = [
        f"{columns[i].name} → {columns[j].name}"
        for i, j in np.argwhere((chances >= bar) & ~delayed)
    ]
    detail = f"{', '.join(loops[:10])} would close a loop, and cannot be drawn."
    feedback = [Code.FEEDBACK.of(detail=detail)] if loops else []
    return Searched(found, timed.innovations, timed.lags * delayed, [*timed.diagnostics, *feedback])


def withdraw_doubtful(
    found: Found, columns: Sequence[Column], design: Design, prepared: Prepared, known: Constraints
) -> tuple[Found, list[Diagnostic]]:
    """Return what stands, and each way in which the rows, in the file's order, are dependent."""
    links = found.edges | (found.confounded > 0)
    for block in found.blocks:
        links[np.ix_(block, block)] = True
    significance = _RISK / max(len(columns) * (len(columns) - 1) / 2, 2)
    standing, orientable = np.ones((2, *links.shape), bool)
    causes, withdrawn = [], []
    places = np.argwhere(np.triu(links | links.T, 1))
    pairs = [(i, j, Pair.from_columns([columns[i], columns[j]])) for i, j in places]
    pairs = [(i, j, pair) for i, j, pair in pairs if not pair.defect()]
    # Runs within which columns are linked are stacked experiments, whose order must not matter.
    order = prepared.row_order
    is_stacked = order == Code.RUNS.of() and any(are_steps_linked(pair) for *_, pair in pairs)
    for i, j, whole in pairs:
        if design and not design.time and Kind.NUMERIC not in whole.kinds:
            standing[i, j] = standing[j, i] = (
                _partial_p_value(design, columns[i], columns[j]) < _RISK
            )
            continue
        context = prepared.context(whole)
        pair = context.distinct(whole)
        size = (context._replace(clusters=None) if design else context).effective_size(pair)
        causes += [size.cause] if size else []
        rows = pair.rows if size is None else min(size.rows, pair.rows)
        if rows == whole.rows or (is_stacked and size and size.cause == order):
            continue
        is_thin = rows < _FEWEST_INDEPENDENT_ROWS
        stands = bool(size and size.linked) or (
            not is_thin and link_p_value(pair, rows / pair.rows) < significance
        )
        standing[i, j] = standing[j, i] = stands
        orientable[i, j] = orientable[j, i] = not is_thin
        withdrawn += [] if stands else [whole.names]

    told = known.required if known.skeleton is None else known.required | known.skeleton
    standing |= told | told.T
    orientable |= known.required | known.earlier | known.forbidden.T
    edges = found.edges & standing
    blocks = [[j for j in block if standing[j, block].sum() > 1] for block in found.blocks]
    found = found._replace(
        edges=edges,
        probabilities=found.probabilities * standing,
        confounded=found.confounded * standing,
        oriented=found.oriented & edges & orientable,
        blocks=[block for block in blocks if len(block) > 2],
    )
    if withdrawn:
        names = sorted({name for two in withdrawn for name in two})
        detail = f"{len(withdrawn)}, since their rows repeat or resemble one another."
        causes.append(Code.LINKS_WITHDRAWN.of(*names, detail=detail))
    return found, once(causes)


def _partial_p_value(design: Design, *two: Column) -> float:
    """Nothing can be taken out of categories, so two such columns are tested here."""
    kept = design.complete(*two)
    return design.residualiser(kept).pair(two[0][kept], two[1][kept]).p_value
