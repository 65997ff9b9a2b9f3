"""The graph of several series: links across steps and within one, at several time scales."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import expit

from rcc.data.columns import Column, Kind
from rcc.data.timeline import Moments, in_order
from rcc.diagnostics import Diagnostic, collected
from rcc.inference.graph.edges import SETTLED, Found, find_edges
from rcc.inference.graph.structure import Grounds
from rcc.inference.lags import SAME_STEP_ODDS, TimedTable, judge_timed, timed_table
from rcc.models.graph.model import GraphModel
from rcc.models.graph.search import choose_edges
from rcc.models.store import bundled
from rcc.stats.leakage import log_bayes_factors
from rcc.stats.ranks import normal_scores
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import Constraints, reachable
from rcc.support.jobs import progress

# Rows are also averaged over so many steps, where that leaves enough of them.
_SCALES, _FEWEST_BLOCKS = (4, 16), 150
# A coarser scale has to show a pair this much more clearly, as a ratio of z-scores, and by this z.
_CLEARER, _CLEAR = 1.25, 5
# Lags make many tests, so a delayed link must be clearly likelier than none.
DELAYED = 0.7


class _Scale(NamedTuple):
    """The table in steps of `width` moments. `plain` holds each pair's clearest z-score alone."""

    width: int
    columns: list[Column]
    time: Floats
    group: Floats | None
    timed: TimedTable
    plain: Floats


class Series(NamedTuple):
    found: Found
    innovations: list[Column]
    lags: Ints
    diagnostics: Sequence[Diagnostic]


def find_in_series(
    model: GraphModel,
    columns: Sequence[Column],
    time: Floats,
    group: Floats | None,
    known: Constraints,
    threshold: float | None,
) -> Series:
    """Each pair is judged at the scale that shows it best: the finest, unless it is slow."""
    coded = [j for j, column in enumerate(columns) if column.kind == Kind.CATEGORICAL]
    moments = in_order([c.values for c in columns], time, group, complete=False, coded=coded)
    columns = [
        _steadied(column, values, moments)
        for column, values in zip(columns, moments.values.T, strict=True)
    ]
    groups = None if group is None else moments.groups.astype(float)
    scales = [
        _at_scale(columns, moments.clock, groups, width)
        for width in (1, *_SCALES)
        if width == 1
        or min(moments.follows.sum() / _FEWEST_BLOCKS, moments.group_length / 8) >= width
    ]
    clarity = [
        one.plain / _CLEARER**j * (j == 0 or one.plain > _CLEAR) for j, one in enumerate(scales)
    ]
    chosen = np.argmax(clarity, axis=0)
    parts = {j: _at_its_scale(model, scales[j], known) for j in np.unique([0, *chosen.flat])}

    def gathered(pick: int) -> np.ndarray:
        return np.sum([part[pick] * (chosen == j) for j, part in parts.items()], axis=0)

    same_step, delayed, lags, signs, leans = map(gathered, range(5))
    links = 1 - (1 - same_step) * (1 - delayed) * (1 - delayed.T)
    if known.skeleton is not None:
        links = 1.0 * known.skeleton
    links = np.where(known.required | known.required.T, 1, links * ~(known.barred & known.barred.T))
    is_delayed = delayed >= (threshold or DELAYED)
    wanted = (same_step >= (threshold or 0.5)) | is_delayed | is_delayed.T | (links == 1)
    wanted &= links > 0

    shares, hidden, bases = _directions(scales, chosen, wanted, delayed, leans)
    is_told = (known.barred != known.barred.T) & known.barred.T
    shares = np.where(is_told, 1, np.where(is_told.T, 0, shares))
    mutual = (
        is_delayed
        & is_delayed.T
        & ~known.barred
        & ~known.barred.T
        & (shares < 0.99)
        & (shares > 0.01)
    )
    probabilities = np.where(mutual, delayed, links * shares)
    ranks = np.argsort(np.argsort([column.name for column in columns]))
    oriented = wanted & (shares > SETTLED) & (is_told | is_delayed | (shares * (1 - hidden) > 0.5))
    oriented |= mutual
    # What comes later cannot be turned round to break a loop, so the loop is shown.
    looping = oriented & is_delayed & reachable(oriented & is_delayed).T
    edges = choose_edges(probabilities, wanted & ~(looping | looping.T), known, ranks) | looping
    oriented &= edges
    marks = hidden * (hidden > 0.5) * ((edges | edges.T) & ~(oriented | oriented.T))
    bases = np.where(is_told, Grounds.KNOWLEDGE, np.where(is_delayed, Grounds.TIME, bases))
    signs = np.where(is_delayed, signs, np.where(signs != 0, signs, signs.T))
    found = Found(edges, probabilities, links, marks, oriented, signs * edges, bases, [])
    diagnostics = [*moments.diagnostics, *scales[0].timed.diagnostics]
    return Series(found, scales[0].timed.innovations, lags * is_delayed, diagnostics)


def _steadied(column: Column, values: Floats, moments: Moments) -> Column:
    """Take normal scores if their steps have far lighter tails, as those of flows and prices do."""
    known = np.isfinite(values)
    if column.kind == Kind.CATEGORICAL or len(np.unique(values[known])) < 3:
        return replace(column, values=values)
    scores = np.full(len(values), np.nan)
    scores[known] = normal_scores(values[known])

    def kurtosis(series: Floats) -> float:
        steps = np.diff(series / np.abs(series[known]).max())[moments.follows[1:]]
        squares = np.square(steps[np.isfinite(steps)])
        return float(len(squares) * (squares @ squares) / (squares.sum() ** 2 + 1e-300))

    return replace(column, values=scores if 1.5 * kurtosis(scores) < kurtosis(values) else values)


def _at_scale(columns: list[Column], clock: Floats, groups: Floats | None, width: int) -> _Scale:
    time = clock if width == 1 else np.floor(clock / width)
    with collected():
        timed = timed_table(bundled("lag"), columns, time, groups)
    plain = np.maximum(np.abs(timed.same_step[1]), timed.plain)
    return _Scale(width, columns, time, groups, timed, np.maximum(plain, plain.T))


def _at_its_scale(model: GraphModel, scale: _Scale, known: Constraints) -> tuple[np.ndarray, ...]:
    """Return the chances of same-step and delayed links, their lags and signs, and the arrows."""
    timed = scale.timed
    found = find_edges(model, timed.innovations, known._replace(required=known.required & False))
    partial, plain, leak = timed.same_step
    rows = len(timed.innovations[0].values)
    # The model takes any clear dependence for a link, so it has less say where more could leak.
    # A partial correlation against the plain one comes from a common effect.
    wary = expit(log_bayes_factors(partial, leak, rows) + np.log(SAME_STEP_ODDS)) * (
        partial * plain > 0
    )
    same_step = (found.links + leak**2 * wary) / (1 + leak**2)
    # No stronger path explains a link of the heaviest spanning tree (Chow and Liu, 1968), so it
    # stays, though a shared driver may make it.
    tree = minimum_spanning_tree(-np.abs(plain) * (found.links > 0.5)).toarray() != 0
    same_step = np.where(tree | tree.T, (2 * found.links + same_step) / 3, same_step)
    delayed = timed.probabilities * ~known.barred
    signs = np.where(delayed >= DELAYED, timed.signs, found.signs + found.signs.T)
    return same_step, delayed, timed.lags * scale.width, signs, found.bases * found.oriented


def _directions(
    scales: list[_Scale], chosen: Ints, wanted: Flags, delayed: Floats, leans: Ints
) -> tuple[Floats, Floats, Ints]:
    """Return each direction's share of its link, the chance of a hidden driver, and the grounds."""
    shares, hidden = np.full(wanted.shape, 0.5), np.zeros(wanted.shape)
    bases = np.zeros(wanted.shape, int)
    for i, j in progress(np.argwhere(np.triu(wanted)).tolist(), "Orienting"):
        scale = scales[chosen[i, j]]
        timed = judge_timed(
            bundled("lag"), scale.columns[i], scale.columns[j], scale.time, scale.group
        )
        forward, backward, confounded, _ = timed.probabilities
        share, basis = forward / (forward + backward), Grounds.SCATTER
        if (delayed[i, j] >= DELAYED) != (
            delayed[j, i] >= DELAYED
        ) and 1 - SETTLED <= share <= SETTLED:
            share = delayed[i, j] / (delayed[i, j] + delayed[j, i])
        if 1 - SETTLED <= share <= SETTLED and leans[i, j] + leans[j, i]:
            share, basis = 0.9 if leans[i, j] else 0.1, leans[i, j] + leans[j, i]
        shares[i, j], shares[j, i] = share, 1 - share
        hidden[i, j] = hidden[j, i] = confounded
        bases[i, j] = bases[j, i] = basis
    return shares, hidden, bases
