"""From a model and prepared columns to a graph's edges, and which of them have a direction."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtr
from scipy.stats import false_discovery_control

from rcc.data.columns import Column, Kind
from rcc.data.corpus import MOST_COARSE_VALUES
from rcc.diagnostics import Code, remark
from rcc.inference.graph.blocks import find_blocks, retested, within
from rcc.inference.graph.experiments import search_experiments
from rcc.inference.graph.signs import edge_signs
from rcc.inference.graph.structure import Grounds
from rcc.models.graph.basis import Basis, Variables
from rcc.models.graph.independence import STATISTICS, dependence
from rcc.models.graph.model import GraphModel
from rcc.models.graph.search import (
    BACKWARD,
    CONFOUNDED,
    FORWARD,
    NO_EDGE,
    choose_edges,
    edge_probabilities,
)
from rcc.models.graph.searched import SearchedFeatures
from rcc.preparation.conditions import Conditions
from rcc.preparation.question import Design
from rcc.stats.normal import normality_p_value
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import Constraints, colliders, compelled, reachable

# An arrow needs this share of its edge's probability.
SETTLED = 0.75
# The z-scores above which two columns plainly go together, and below which they no longer do.
_PLAIN, _SEPARATED = 5.0, 3.0
# A Gaussian pair fails the test of normality, and so may get an arrow, once in a thousand times.
_NORMALITY_LEVEL = 0.001
# Knowledge of other edges does not overrule a direction with this share.
_SURE = 0.97
# Two columns count as independent within two standard errors.
_INDEPENDENT = 2.0
# A collider turns even odds into a share of 8/9, which passes SETTLED.
_COLLIDER_ODDS = 8
_FEWEST_OF_A_LEVEL = 5
_MOST_ODD_SHARE = 0.2
# Numbers with no more levels than this are as good as categories.
_FLAG_LEVELS = 3
_MOST_ROWS = 10_000
_FALSE_DISCOVERIES, _MOST_GIVEN = 0.03, 6


def arrows(
    edges: Flags, relations: Floats, known: Constraints, table: Variables, tested: Flags
) -> Ints:
    """Return the `Grounds` of each arrow, and 0 for the rest. Experiments have `tested` some links.

    A Gaussian pair looks the same either way round, so only its neighbours can orient it.
    """
    forward = relations[:, :, FORWARD]
    sure = edges & (forward > SETTLED * (forward + forward.T))
    sure &= forward > forward.T + relations[:, :, CONFOUNDED]
    scatter = sure.copy()
    for cause, effect in np.argwhere(sure):
        scatter[cause, effect] = not is_gaussian(table, *sorted((cause, effect)))
    bases = np.zeros(edges.shape, int)
    for grounds, found in (
        (Grounds.KNOWLEDGE, edges & known.barred.T),
        (Grounds.EXPERIMENT, sure & tested),
        (Grounds.COLLIDER, sure & colliders(edges)),
        (Grounds.SCATTER, scatter),
    ):
        # An arrow that follows from others rests on what they do.
        found = found | (compelled(edges, found | (bases > 0)) & sure)
        bases[found & (bases == 0)] = grounds
    return bases


def _joins(first: Flags, second: Flags) -> Flags:
    return np.asarray(first.astype(np.float32) @ second > 0)


def is_gaussian(table: Variables, x: int, y: int) -> bool:
    pair = table.standard[[x, y]][:, table.present[x] & table.present[y]]
    if Kind.CATEGORICAL in (table.kinds[x], table.kinds[y]) or pair.shape[1] < 3:
        return False
    if min(len(np.unique(values)) for values in pair) <= MOST_COARSE_VALUES:
        return False
    return normality_p_value(pair[0], pair[1]) > _NORMALITY_LEVEL


def beyond_chance(relations: Floats, basis: Basis) -> Floats:
    """Keep the links that pass Benjamini and Hochberg's test among all the pairs of columns.

    The model expects weak links, and so would take the luckiest of many unrelated pairs for one.
    """
    pairs = np.column_stack(np.triu_indices(len(relations), 1))
    z = dependence(basis, pairs, pairs[:, :0]).strength
    links = 1 - relations[:, :, NO_EDGE]
    linked = links[*pairs.T] > 0.5
    # Other causes of either end may hide a link until they are held fixed.
    for end in pairs[linked].T:
        others = links[end] * (np.arange(len(links)) != pairs[linked, :, None]).all(axis=1)
        given = np.argsort(-others, axis=1, kind="stable")[:, :_MOST_GIVEN]
        given = np.where(np.take_along_axis(others, given, axis=1) > 0.5, given, -1)
        z[linked] = np.maximum(z[linked], dependence(basis, pairs[linked], given).strength)
    p_values = np.minimum(len(STATISTICS) * ndtr(-z), 1)
    x, y = pairs[false_discovery_control(p_values) > _FALSE_DISCOVERIES].T
    relations = relations.copy()
    relations[np.r_[x, y], np.r_[y, x]] = np.eye(4)[NO_EDGE]
    return relations


def with_consequences(known: Constraints, relations: Floats, basis: Basis) -> Constraints:
    """Also forbid b → m, where m passes a link on between a and b, and b cannot lead to a.

    Such an m is no collider, so b → m would need m → a: Meek's first rule, widened to tiers.
    """
    linked, barred = relations[:, :, NO_EDGE] < 0.5, known.barred
    before = reachable(known.earlier | known.required)
    triples = [
        (a, middle, b)
        for middle, near in enumerate(linked)
        for a, b in np.argwhere(np.outer(near, near) & ~linked & (before | barred[middle, :, None]))
        if a != b and not (barred[middle, b] or barred[b, middle])
    ]
    a, middle, b = np.array(triples, int).reshape(-1, 3).T
    passes_on = _passes_on(basis, a, middle, b)
    implied = np.zeros_like(barred)
    implied[b[passes_on], middle[passes_on]] = True
    forward = relations[:, :, FORWARD]
    implied &= forward < _SURE * (forward + forward.T)
    # Where the rule points both ways, the data does not fit it.
    return known._replace(forbidden=known.forbidden | (implied & ~implied.T))


def with_colliders(relations: Floats, basis: Basis) -> Floats:
    """Lean a → m ← b, and away from a - b, where a and b are independent until m is held fixed."""
    linked = relations[:, :, FORWARD] + relations[:, :, BACKWARD] > 0.5
    pairs = np.argwhere(np.triu(_joins(linked, linked), 1))
    pairs = pairs[dependence(basis, pairs, pairs[:, :0]).strength < _INDEPENDENT]
    owner, middle = np.nonzero(linked[pairs[:, 0]] & linked[pairs[:, 1]])
    tied = dependence(basis, pairs[owner], middle[:, None]).strength > _PLAIN
    odds = np.ones(linked.shape)
    odds[pairs[owner[tied]], middle[tied, None]] = _COLLIDER_ODDS
    forward = relations[:, :, FORWARD]
    leaning = forward * odds
    forward = (forward + forward.T) * leaning / np.maximum(leaning + leaning.T, 1e-300)
    relations = np.dstack([forward, forward.T, relations[:, :, [CONFOUNDED, NO_EDGE]]])
    a, b = pairs[owner[tied]].T
    relations[np.r_[a, b], np.r_[b, a], NO_EDGE] *= _COLLIDER_ODDS
    return np.asarray(relations / relations.sum(axis=2, keepdims=True))


def with_doubts_unoriented(relations: Floats, basis: Basis, table: Variables) -> Floats:
    """Turn "confounded" into an edge of unknown direction, where the data cannot support it.

    A Gaussian pair looks the same whatever links it. And were a - m and m - b both confounded,
    m would be a collider, and could not pass a link on.
    """
    marked = relations.argmax(axis=2) == CONFOUNDED
    doubted = np.zeros_like(marked)
    for x, y in np.argwhere(np.triu(marked)):
        doubted[x, y] = is_gaussian(table, x, y)
    triples = [
        (a, middle, b)
        for middle, near in enumerate(marked)
        for a, b in combinations(np.flatnonzero(near), 2)
        if relations[a, b, NO_EDGE] > 0.5
    ]
    a, middle, b = np.array(triples, int).reshape(-1, 3).T
    passes_on = _passes_on(basis, a, middle, b)
    for end in (a, b):
        doubted[end[passes_on], middle[passes_on]] = True
    moved = relations[:, :, CONFOUNDED] * (doubted | doubted.T)
    return relations + moved[:, :, None] * np.array([0.5, 0.5, -1, 0])


def _passes_on(basis: Basis, a: Ints, middle: Ints, b: Ints) -> Flags:
    ends = np.column_stack([a, b])
    alone, given = (
        dependence(basis, ends, held).strength for held in (ends[:, :0], middle[:, None])
    )
    return np.asarray((alone > _PLAIN) & (given < _SEPARATED))


def without_rare_levels(column: Column) -> Column:
    """Treat a level with very few rows as missing: one of them could decide a whole test."""
    levels, counts = np.unique(column.values[np.isfinite(column.values)], return_counts=True)
    if column.kind == Kind.NUMERIC and len(levels) > _FLAG_LEVELS:
        return column
    odd = counts < _FEWEST_OF_A_LEVEL
    if not 0 < counts[odd].sum() <= _MOST_ODD_SHARE * counts.sum():
        return column
    detail = (
        f"those of {column.name!r} that are in under {_FEWEST_OF_A_LEVEL} rows count as gaps in "
        f"the graph, which blanks {counts[odd].sum()} of its cells."
    )
    remark(Code.RARE_LEVELS.of(column.name, detail=detail))
    values = np.where(np.isin(column.values, levels[odd]), np.nan, column.values)
    return replace(column, values=values)


class Found(NamedTuple):
    """Matrices over the columns, in which [i, j] speaks of i → j.

    `edges` holds one that is not `oriented` in its likelier direction. `links` is the probability
    of any direct link, and `confounded` that of a hidden cause for the pairs marked so. Each of
    `blocks` lists the columns that are parallel measures of one hidden cause.
    """

    edges: Flags
    probabilities: Floats
    links: Floats
    confounded: Floats
    oriented: Flags
    signs: Ints
    bases: Ints
    blocks: list[list[int]]


def find_edges(
    model: GraphModel,
    columns: Sequence[Column],
    known: Constraints | None = None,
    threshold: float | None = None,
    conditions: Conditions | None = None,
) -> Found:
    known = Constraints.none(len(columns)) if known is None else known
    columns = list(map(without_rare_levels, columns))
    if conditions is not None:
        return _from_experiments(model, columns, known, threshold, conditions)
    if known.says_anything:
        relations = model.guided_relations(columns, known)
    else:
        relations = model.relations(columns, known.skeleton)
    return settle(model, columns, relations, known, threshold)


def _from_experiments(
    model: GraphModel,
    columns: Sequence[Column],
    known: Constraints,
    threshold: float | None,
    conditions: Conditions,
) -> Found:
    """The search gives the links, and the arrows that experiments or colliders compel.

    The model gives the other directions, from the rows' scatter within their conditions.
    """
    chances, tested, log_odds = search_experiments(columns, conditions, known)
    links = chances + chances.T
    edges = (links > 0.5) & (chances > chances.T)
    tested = compelled(edges, edges & tested)
    settled = compelled(edges, tested | colliders(edges))
    within = Design((), Column.of("condition", conditions.codes.astype(float), categorical=True))
    columns = [within.residuals(column) for column in columns]
    shares = model.relations(columns, links > 0.1)[:, :, :NO_EDGE] + 1e-9
    shares[:, :, :CONFOUNDED] *= np.exp(np.dstack([log_odds, -log_odds]).clip(-10, 10) / 2)
    relations = np.where(
        (settled | settled.T)[:, :, None],
        np.dstack([chances, chances.T, 0 * links]),
        shares * (links / shares.sum(axis=2))[:, :, None],
    )
    relations = np.dstack([relations, 1 - links])
    tested |= ~(settled | settled.T) & (log_odds > logit(SETTLED))
    return settle(model, columns, relations, known, threshold, tested)


def settle(
    model: GraphModel,
    columns: Sequence[Column],
    relations: Floats,
    known: Constraints,
    threshold: float | None = None,
    tested: Flags | None = None,
) -> Found:
    """Turn the probabilities of each pair of columns into one graph.

    Relations that come with the arrows that experiments have `tested` are taken as they stand.
    """
    # All work is in the table's own order, so that no tie is settled by a column's position.
    table = Variables.of(columns, _MOST_ROWS)
    order, basis = table.order, Basis(table)
    both, back = np.ix_(order, order), np.ix_(np.argsort(order), np.argsort(order))
    columns, known, relations = [columns[j] for j in order], known.reordered(order), relations[both]
    blocks: list[list[int]] = []
    if known.skeleton is None:
        relations = retested(relations, basis, known.upstream)
    if tested is None:
        relations, known, blocks = _reviewed(model, relations, known, basis, table)
    relations = _causal_where_ordered(relations, known.barred)
    probabilities = edge_probabilities(relations, known)
    links: Floats = 1 - relations[:, :, NO_EDGE]
    links = links if known.skeleton is None else known.skeleton.astype(float)
    links = np.where(known.required | known.required.T, 1, links * ~(known.barred & known.barred.T))
    wanted = links > 0.5 if threshold is None else links >= threshold
    if threshold is None and known.skeleton is None and not keeps_every_link(model):
        # The paper's rule: an edge is likelier than its reverse, and than no edge.
        rival = 1 - probabilities
        if _has_real_stage(model):
            rival = relations[:, :, CONFOUNDED:].max(axis=2)
        wanted = (probabilities + probabilities.T > rival) & (probabilities >= probabilities.T)
        wanted |= wanted.T & known.says_anything
    edges = choose_edges(probabilities, wanted, known, _tie_order(columns))
    tested = np.zeros_like(edges) if tested is None else tested[both]
    bases = arrows(edges, relations, known, table, tested)
    oriented = (bases > 0) & (probabilities >= (threshold or 0))
    hidden = relations[:, :, CONFOUNDED]
    marked = (hidden > links / 2) & (edges | edges.T) & ~(oriented | oriented.T)
    signs = edge_signs(columns, table, basis, edges, oriented)
    return Found(
        edges[back], probabilities[back], links[back], (hidden * marked)[back], oriented[back],
        signs[back], bases[back], sorted(sorted(order[block].tolist()) for block in blocks),
    )  # fmt: skip


def keeps_every_link(model: GraphModel) -> bool:
    """A model without the search over orders keeps the edges with which it was registered."""
    return isinstance(getattr(model, "featurizer", None), SearchedFeatures)


def _has_real_stage(model: GraphModel) -> bool:
    return getattr(model, "real_stage_", None) is not None


def stated_probabilities(model: GraphModel, found: Found) -> Floats:
    """Return that of each arrow, and for an unoriented edge that of its link."""
    links = found.probabilities + found.probabilities.T * _has_real_stage(model)
    links = found.links if keeps_every_link(model) else links
    return np.where(found.oriented, found.probabilities, links)


def _reviewed(
    model: GraphModel, relations: Floats, known: Constraints, basis: Basis, table: Variables
) -> tuple[Floats, Constraints, list[list[int]]]:
    """Correct the model's answers by what only the whole table shows."""
    # The real stage judges each link by its two columns, and so loses sight of their neighbours.
    has_real_stage, blocks = _has_real_stage(model), []
    if known.skeleton is None and keeps_every_link(model):
        relations = beyond_chance(relations, basis)
    if has_real_stage:
        relations = with_colliders(relations, basis)
    if known.says_anything:
        known = with_consequences(known, relations, basis)
    if has_real_stage and known.skeleton is None:
        relations = _causal_where_ordered(relations, known.barred)
        blocks = find_blocks(relations, basis, table.kinds, known)
        inside, absent = within(blocks, len(relations)), relations[:, :, NO_EDGE]
        parallel = np.dstack([0 * absent, 0 * absent, 1 - absent, absent])
        outside = with_doubts_unoriented(
            np.where(inside[:, :, None], np.eye(4)[NO_EDGE], relations), basis, table
        )
        relations = np.where(inside[:, :, None], parallel, outside)
    return relations, known, blocks


def _causal_where_ordered(relations: Floats, barred: Flags) -> Floats:
    """A link that runs against what is known looks confounded. That must not cost it its edge."""
    moved = relations[:, :, CONFOUNDED] * (barred.T & ~barred)
    return relations + np.stack([moved, moved.T, -moved - moved.T, 0 * moved], axis=2)


def _tie_order(columns: Sequence[Column]) -> np.ndarray:
    """Rank the columns by name, so that equally likely edges are not chosen by position."""
    return np.argsort(np.argsort([column.name for column in columns]))
