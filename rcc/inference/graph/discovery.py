"""Find the causal graph of a table."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from rcc.data.columns import Column
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, collected, once, warning_texts
from rcc.errors import InputError
from rcc.inference.graph.search import search, withdraw_doubtful
from rcc.inference.graph.structure import Confounded, Edge, HiddenCause, Structure
from rcc.models.graph.model import GraphModel
from rcc.models.graph.search import Constraints
from rcc.preparation.knowledge import Knowledge, edge_matrix
from rcc.preparation.prepare import FEWEST_VALUES, prepare, varying
from rcc.preparation.prepared import Prepared
from rcc.preparation.question import Design, Question
from rcc.support.arrays import Floats, Ints
from rcc.support.progress import progress

MOST_RESAMPLES = 1000
MOST_SKELETON_EDGES = 2000
_RESAMPLED_ROWS = 20_000
_FEW_ROWS = 100
_IN_THE_DESIGN = "it is held fixed, or gives the rows' groups or times"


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
    return search_graph(
        model,
        prepared,
        prepared.variables,
        prepared.design,
        skeleton,
        threshold,
        bootstrap,
        random_state,
    )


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
        searched = search(model, [column[rows] for column in used], design[rows], known, threshold)
    seen, back = searched.columns, np.argsort(rows)
    seen = [column[back] for column in seen] if design.time is None else seen
    standing, doubts = withdraw_doubtful(searched.found, seen, design[rows[back]], prepared, known)
    used, design = [column[rows] for column in used], design[rows]
    edges, probabilities, confounded = standing[:3]
    with collected():
        stability = _stability(model, used, design, known, threshold, bootstrap, random_state)
    # An edge that claims no direction is the same edge either way round.
    stability = np.where(standing.oriented, stability, stability + stability.T)
    shown = probabilities
    if getattr(model, "real_stage_", None) is not None:
        shown = np.where(standing.oriented, probabilities, probabilities + probabilities.T)
    found = [
        Edge(
            names[i],
            names[j],
            round(float(shown[i, j]), 6),
            float(stability[i, j]) if bootstrap else None,
            bool(standing.oriented[i, j]),
            int(standing.signs[i, j]),
            None if searched.lags is None else int(searched.lags[i, j]),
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
    model: GraphModel,
    columns: Sequence[Column],
    design: Design,
    known: Constraints,
    threshold: float | None,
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
        counts += search(model, sample, design[kept], known, threshold).found.edges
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
