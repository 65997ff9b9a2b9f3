"""Withdraws the links that rest on too few independent rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.inference.graph.edges import Found, find_edges
from rcc.models.graph.model import GraphModel
from rcc.models.graph.search import Constraints, choose_edges
from rcc.models.store.folder import bundled
from rcc.preparation.design import Design
from rcc.preparation.holding import held_column, holder_for
from rcc.preparation.survey import Setting, Survey
from rcc.preparation.worth import without_copies
from rcc.stats.dependence import link_p_value
from rcc.support.arrays import Ints
from rcc.support.dags import reachable

# Lags make many tests, so a delayed link must be clearly likelier than none.
_LAG_THRESHOLD = 0.7
_FEWEST_INDEPENDENT_ROWS = 30
# The chance of one false link in a whole table.
_RISK = 0.02
_REPEATS = "Some columns repeat the same values together, like a subject's traits at each visit."


class Searched(NamedTuple):
    """`columns` are as the model saw them, and `lags` is None unless the rows have a time."""

    found: Found
    columns: Sequence[Column]
    lags: Ints | None = None
    warnings: Sequence[str] = ()


def search(
    model: GraphModel,
    columns: Sequence[Column],
    design: Design,
    known: Constraints,
    threshold: float | None,
) -> Searched:
    if design.adjust or (design.group and not design.time):
        columns = [held_column(design, column) for column in columns]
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
    feedback = f"Feedback: {', '.join(loops[:10])} would close a loop, and cannot be drawn."
    warnings = [*timed.warnings, feedback] if loops else timed.warnings
    return Searched(found, timed.innovations, timed.lags * delayed, warnings)


def withdraw_doubtful(
    found: Found, columns: Sequence[Column], design: Design, survey: Survey, known: Constraints
) -> tuple[Found, list[str]]:
    """Return what stands, and a warning for each way in which the rows depend on one another."""
    links = found.edges | (found.confounded > 0)
    for block in found.blocks:
        links[np.ix_(block, block)] = True
    significance = _RISK / max(len(columns) * (len(columns) - 1) / 2, 2)
    standing, orientable = np.ones((2, *links.shape), bool)
    withdrawn = Counter[str]()
    for i, j in np.argwhere(np.triu(links | links.T, 1)):
        whole = Pair.from_columns([columns[i], columns[j]])
        if whole.defect():
            continue
        if design and not design.time and Kind.NUMERIC not in whole.kinds:
            standing[i, j] = standing[j, i] = _held_p_value(design, columns[i], columns[j]) < _RISK
            continue
        pair, setting = without_copies(whole), Setting() if design else survey.setting(whole)
        worth = setting.worth_of(pair)
        rows = pair.rows if worth is None else min(worth.rows, pair.rows)
        if rows == whole.rows:
            continue
        is_thin = rows < _FEWEST_INDEPENDENT_ROWS
        stands = bool(worth and worth.linked) or (
            not is_thin and link_p_value(pair, rows / pair.rows) < significance
        )
        standing[i, j] = standing[j, i] = stands
        orientable[i, j] = orientable[j, i] = not is_thin
        withdrawn[worth.warning if worth else _REPEATS] += not stands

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
    return found, [
        f"{text} Links left out for too little evidence: {count}." if count else text
        for text, count in withdrawn.items()
    ]


def _held_p_value(design: Design, *two: Column) -> float:
    """Nothing can be taken out of categories, so two such columns are tested here."""
    kept = design.complete(*two)
    x, y = (replace(column, values=column.values[kept]) for column in two)
    return holder_for(design, *two).pair(x, y).p_value
