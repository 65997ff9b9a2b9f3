"""Find the causal graph of a table."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.columns import Column
from rcc.data.sources import warn
from rcc.data.tables.table import Table, read_table
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.inference.graph.knowledge import Knowledge, edge_matrix, position
from rcc.inference.graph.pooling import batch_count
from rcc.inference.graph.preparing import prepare
from rcc.inference.graph.search import search, withdraw_doubtful
from rcc.inference.graph.structure import Confounded, Edge, HiddenCause, Structure
from rcc.models.graph.model import GraphModel
from rcc.models.graph.search import Constraints
from rcc.preparation.design import Design
from rcc.support.arrays import Floats
from rcc.support.progress import progress

MOST_RESAMPLES = 1000
MOST_SKELETON_EDGES = 2000
_RESAMPLED_ROWS = 20_000
_POOLED = (
    "The rows look pooled: they come in {} runs, between which several columns jump. Those "
    "differences were taken out. If a column names the runs, give it to --group."
)


def find_graph(
    model: GraphModel,
    frame: Any,
    *,
    columns: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    knowledge: Knowledge | str | Path | None = None,
    skeleton: Any = None,
    target: str | None = None,
    threshold: float | None = None,
    bootstrap: int = 0,
    random_state: int = 0,
    adjust: Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    quiet: bool = False,
) -> Structure:
    """Carry out `rcc.discover`, which describes the arguments. `quiet` drops its warnings."""
    _check_options(threshold, bootstrap, random_state)
    with collected() if quiet else nullcontext():
        table = as_table(frame, categorical)
        if target is not None:
            target = table.names[position(target, table.names, "The target")]
        design = Design.of_table(table, adjust, group, time)
        used, design, survey, skipped, warnings = prepare(
            table, columns, design, target, model.max_columns
        )
    names = [column.name for column in used]
    left_out = [name for name in table.names if name not in names]
    skipped |= dict.fromkeys(design.names, "it is held fixed, or gives the rows' groups or times")
    if target is not None and target not in names:
        reason = skipped.get(target, "it is not among the chosen columns")
        raise InputError(f"The target {target!r} is left out: {reason}.")
    known = constraints(knowledge, skeleton, names, left_out)
    known.forbidden[[name in survey.derived for name in names]] = True

    searched = search(model, used, design, known, threshold)
    standing, doubts = withdraw_doubtful(searched.found, searched.columns, design, survey, known)
    warnings += [*searched.warnings, *doubts]
    edges, probabilities, confounded = standing[:3]
    stability = _stability(model, used, design, known, threshold, bootstrap, random_state)
    # An edge that claims no direction is the same edge either way round.
    stability = np.where(standing.oriented, stability, stability + stability.T)
    shown = probabilities
    if getattr(model, "real_stage_", None) is not None:
        shown = np.where(standing.oriented, probabilities, probabilities + probabilities.T)
        if design.time is None and (count := batch_count(used)) > 1:
            warnings.append(_POOLED.format(count))
    with collected() if quiet else nullcontext():
        for text in warnings:
            warn(table.source, text)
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
        {name: skipped.get(name, "it was not chosen") for name in left_out},
        model.info_["name"],
        target,
        [HiddenCause(tuple(names[j] for j in block)) for block in standing.blocks],
        warnings,
    )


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
        sample = [replace(column, values=column.values[kept]) for column in columns]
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


def as_table(frame: Any, categorical: Sequence[str]) -> Table:
    if isinstance(frame, Table):
        return frame
    names = [categorical] if isinstance(categorical, str) else list(categorical)
    if isinstance(frame, str | Path):
        return read_table(frame, categorical=names)
    return Table.from_frame(frame, categorical=names)


def constraints(
    knowledge: Knowledge | str | Path | None,
    skeleton: Any,
    names: Sequence[str],
    left_out: Sequence[str],
) -> Constraints:
    if isinstance(knowledge, str | Path):
        knowledge = Knowledge.read(knowledge)
    if not isinstance(knowledge, Knowledge | None):
        raise InputError("knowledge must be a Knowledge, or the path of a file in Tetrad's format.")
    known = (knowledge or Knowledge()).constraints(names, left_out)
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
