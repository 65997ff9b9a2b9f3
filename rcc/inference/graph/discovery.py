"""Finds the causal graph of a table, and withdraws edges that rest on too few independent rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, collected, once, warning_texts
from rcc.errors import InputError
from rcc.inference.graph.edges import Found, find_edges, stated_probabilities
from rcc.inference.graph.structure import Confounded, Edge, Grounds, HiddenCause, Structure
from rcc.models.graph.independence import SIZE
from rcc.models.graph.model import GraphModel
from rcc.preparation.conditions import Conditions, read_conditions
from rcc.preparation.knowledge import Knowledge, edge_matrix
from rcc.preparation.prepare import FEWEST_VALUES, prepare, varying
from rcc.preparation.prepared import Prepared
from rcc.preparation.question import Design, Question
from rcc.preparation.rows import are_steps_linked
from rcc.stats.dependence import link_p_value
from rcc.support.arrays import Floats, Ints
from rcc.support.dags import Constraints, reachable
from rcc.support.jobs import progress

_FEWEST_INDEPENDENT_ROWS = 30
# The chance of one false link in a whole table.
_RISK = 0.02
MOST_RESAMPLES = 1000
MOST_SKELETON_EDGES = 2000
_RESAMPLED_ROWS = 20_000
_FEW_ROWS = 100
_IN_THE_DESIGN = "it is held fixed, or gives the rows' groups, times or counts"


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
    conditions: Conditions | None = None,
) -> Searched:
    if design.adjust or (design.group and not design.time):
        columns = [design.residuals(column) for column in columns]
    if design.time is None:
        return Searched(find_edges(model, columns, known, threshold, conditions), columns)

    # Imported late: most tables have no time.
    from rcc.inference.graph.series import find_in_series

    groups = design.group_codes
    if conditions is not None:
        # Each condition is a recording of its own.
        both = np.column_stack(
            [conditions.codes, 0 * conditions.codes if groups is None else groups]
        )
        groups = np.where(
            np.isnan(both[:, 1]), np.nan, np.unique(both, axis=0, return_inverse=True)[1]
        )
    return Searched(*find_in_series(model, columns, design.time.values, groups, known, threshold))


def withdraw_doubtful(
    found: Found, columns: Sequence[Column], design: Design, prepared: Prepared, known: Constraints
) -> tuple[Found, list[Diagnostic]]:
    """Return what stands, and each way in which the rows, in the file's order, are dependent."""
    links = found.edges.copy()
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
        if design or (context.clusters and _is_searched(context.clusters.cause, columns)):
            context = context._replace(clusters=None)
        size = context.effective_size(pair)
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
        links=found.links * standing,
        confounded=found.confounded * standing,
        oriented=found.oriented & edges & orientable,
        blocks=[block for block in blocks if len(block) > 2],
    )
    if withdrawn:
        names = sorted({name for two in withdrawn for name in two})
        detail = f"{len(withdrawn)}, since their rows repeat or resemble one another."
        causes.append(Code.LINKS_WITHDRAWN.of(*names, detail=detail))
    return found, once(causes)


def _is_searched(cause: Diagnostic, columns: Sequence[Column]) -> bool:
    """The search has already held fixed a category that is a node, if it has few enough levels."""
    return cause.facts["groups"] <= SIZE and any(c.name in cause.columns for c in columns)


def _partial_p_value(design: Design, *two: Column) -> float:
    """Nothing can be taken out of categories, so two such columns are tested here."""
    kept = design.complete(*two)
    return design.residualiser(kept).pair(two[0][kept], two[1][kept]).p_value


def find_graph(
    model: GraphModel,
    table: Table,
    question: Question,
    skeleton: Any = None,
    threshold: float | None = None,
    bootstrap: int = 0,
    random_state: int = 0,
) -> Structure:
    """Carry out `rcc.discover`, which describes the arguments. Its target is the `outcome`."""
    _check_options(threshold, bootstrap, random_state)
    prepared = prepare(table, question, model.max_columns)
    options = skeleton, threshold, bootstrap, random_state
    return search_graph(model, prepared, prepared.variables, prepared.design, *options)


def search_graph(
    model: GraphModel,
    prepared: Prepared,
    candidates: Sequence[Column],
    design: Design,
    skeleton: Any = None,
    threshold: float | None = None,
    bootstrap: int = 0,
    random_state: int = 0,
) -> Structure:
    table, target = prepared.table, prepared.asked[-1].name if prepared.asked else None
    used, rows, diagnostics = _nodes(prepared, candidates, design)
    names = [column.name for column in used]
    skipped = {one.columns[0]: one.facts["reason"] for one in diagnostics if one.leaves_out}
    skipped |= dict.fromkeys(prepared.design.names, _IN_THE_DESIGN)
    skipped |= dict.fromkeys(prepared.counts, _IN_THE_DESIGN)
    if prepared.condition is not None:
        skipped[prepared.condition.name] = "it gives the rows' conditions"
    skipped = {n: skipped.get(n, "it was not chosen") for n in table.names if n not in names}
    if target is not None and target not in names:
        raise InputError(f"The target {target!r} is left out: {skipped[target]}.")
    if target in prepared.derived:
        detail = f"{target!r} is {prepared.derived[target]}, so it is no cause of any column."
        diagnostics.append(Code.COMPUTED_TARGET.of(target, detail=detail))
    with collected() as remarks:
        unused = [name for name in (*skipped, *prepared.merged) if name not in names]
        known = constraints(prepared.knowledge, skeleton, names, unused)
        known.forbidden[[name in prepared.derived for name in names]] = True
        conditions = None
        if prepared.condition is not None:
            conditions = read_conditions(table, prepared.condition, prepared.intervened, names)
            conditions = conditions.of_rows(rows)
        columns = [column[rows] for column in used]
        searched = search(model, columns, design[rows], known, threshold, conditions)
    seen, back = searched.columns, np.argsort(rows)
    seen = [column[back] for column in seen] if design.time is None else seen
    standing, doubts = searched.found, list[Diagnostic]()
    # The search over conditions has allowed for their runs of rows.
    if conditions is None:
        standing, doubts = withdraw_doubtful(standing, seen, design[rows[back]], prepared, known)
    edges, probabilities, oriented = standing.edges, standing.probabilities, standing.oriented
    with collected():
        stability = _stability(
            partial(search, model, known=known, threshold=threshold),
            columns, design[rows], conditions, bootstrap, random_state,
        )  # fmt: skip
    # An edge that claims no direction is the same edge either way round.
    stability = np.where(oriented, stability, np.minimum(stability + stability.T, 1))
    shown, confounded = stated_probabilities(model, standing), standing.confounded
    bases = np.where(standing.bases == Grounds.KNOWLEDGE, _told(prepared, names), standing.bases)
    looping = oriented & reachable(oriented).T
    found = [
        Edge(
            names[i],
            names[j],
            round(float(shown[i, j]), 6),
            float(stability[i, j]) if bootstrap else None,
            bool(oriented[i, j]),
            int(standing.signs[i, j]),
            None if searched.lags is None else int(searched.lags[i, j]),
            Grounds(bases[i, j]).name.lower() if oriented[i, j] else None,
            bool(confounded[i, j]),
            bool(looping[i, j]),
        )
        for i, j in np.argwhere(edges)
    ]
    marked = [
        Confounded(names[i], names[j], round(float(confounded[i, j]), 6))
        for i, j in np.argwhere(confounded)
        if names[i] < names[j]
    ]
    return Structure(
        names,
        sorted(found, key=lambda edge: (-edge.probability, edge.cause, edge.effect)),
        probabilities,
        sorted(marked, key=lambda pair: (-pair.probability, pair.x, pair.y)),
        table.rows,
        skipped,
        model.info_["name"],
        target,
        [HiddenCause(tuple(names[j] for j in block)) for block in standing.blocks],
        once([*diagnostics, *remarks, *searched.diagnostics, *doubts]),
    )


def _told(prepared: Prepared, names: Sequence[str]) -> Ints:
    """What the user knows of a column that was assigned at random rests on an experiment."""
    return np.where(np.isin(names, prepared.randomised), Grounds.EXPERIMENT, Grounds.KNOWLEDGE)[
        :, None
    ]


def _nodes(
    prepared: Prepared, candidates: Sequence[Column], design: Design
) -> tuple[list[Column], Ints, list[Diagnostic]]:
    table = prepared.table
    if table.rows < FEWEST_VALUES:
        raise InputError(
            f"{table.source}: It has {table.rows} rows, and a graph needs at least {FEWEST_VALUES}."
        )
    used, unvarying = varying(candidates, design)
    found = [*prepared.diagnostics, *unvarying]
    if len(used) < 2:
        refusal = f"{table.source}: A graph needs two usable columns; it has {len(used)}."
        raise InputError(" ".join([refusal, *warning_texts(found)[:5]]))
    rows, dropped = prepared.rows([], used)
    if len(rows) < _FEW_ROWS:
        detail = f"with only {len(rows)} rows, edges will be missed, and some found will be false."
        dropped.append(Code.FEW_ROWS.of(detail=detail))
    return used, rows, [*found, *dropped]


def _stability(
    searching: Callable[..., Searched],
    columns: Sequence[Column],
    design: Design,
    conditions: Conditions | None,
    resamples: int,
    random_state: int,
) -> Floats:
    """Half-samples vary as much as the bootstrap's, whose repeated rows would fake dependence."""
    rng, rows = np.random.default_rng(random_state), len(columns[0].values)
    counts = np.zeros((len(columns), len(columns)))
    for _ in progress(range(resamples), "Resampling"):
        if design.time is None:
            kept = np.sort(rng.choice(rows, min(rows // 2, _RESAMPLED_ROWS), replace=False))
        else:
            # Lags need moments that follow one another.
            kept = np.roll(np.argsort(design.time.values), rng.integers(rows))[: rows // 2]
        sample = [column[kept] for column in columns]
        own = conditions and conditions.of_rows(kept)
        counts += searching(sample, design[kept], conditions=own).found.edges
    return counts / max(resamples, 1)


def _check_options(threshold: Any, bootstrap: Any, random_state: Any) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold!r}.")
    if not (isinstance(bootstrap, Integral) and 0 <= int(bootstrap) <= MOST_RESAMPLES):
        raise InputError(
            f"bootstrap must be a whole number from 0 to {MOST_RESAMPLES:,}, not {bootstrap!r}."
        )
    if not (isinstance(random_state, Integral) and int(random_state) >= 0):
        raise InputError(f"The seed must be a whole number of at least 0, not {random_state!r}.")


def constraints(
    knowledge: Knowledge,
    skeleton: Any,
    names: Sequence[str],
    left_out: Sequence[str],
) -> Constraints:
    known = knowledge.constraints(names, left_out)
    if skeleton is None:
        return known
    links = skeleton.edges() if hasattr(skeleton, "edges") else skeleton
    if isinstance(links, str) or not isinstance(links, Iterable):
        raise InputError("skeleton must be pairs of column names, or a networkx graph.")
    joined = edge_matrix(links, names, "An edge of the skeleton", left_out)
    joined = joined | joined.T
    if (count := joined.sum() // 2) > MOST_SKELETON_EDGES:
        raise InputError(
            f"The skeleton has {count:,} edges, and the limit is {MOST_SKELETON_EDGES:,}."
        )
    return known._replace(skeleton=joined)
