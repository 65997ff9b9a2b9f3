"""Features of a possible edge that add the evidence of two searches over orders.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rcc.data.columns import Kind
from rcc.models.graph.basis import Basis, Variables
from rcc.models.graph.edges import EdgeFeatures, Measures, among_strongest
from rcc.models.graph.independence import Separation, flexible_test
from rcc.models.graph.orders import Family, OrderSearch, Terms, regress
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.estimators import RowLimit

# In a table of up to this many columns, any column may be any other's parent.
_ALL_TRIED = 20
_NEIGHBOURS = 7
_SWEEPS = 8
_RIDGE = 1e-3
_MOST_GIVEN = 8


def expansion(
    basis: Basis, kinds: Sequence[Kind], lines: Floats, curved: bool
) -> tuple[Floats, Terms, Ints]:
    """Return functions of the columns, their layout, and the column of each.

    A number is its row of `lines`. As a parent it may also be `curved`, at a price of its own, so
    that a weak straight link pays for one term only.
    """
    functions: list[Floats] = []
    blocks: list[Ints] = []
    owners, targets, columns = [], [], []

    def add(column: int, values: Floats) -> Ints:
        blocks.append(np.arange(len(functions), len(functions) + len(values)))
        owners.append(column)
        functions.extend(values)
        columns.extend([column] * len(values))
        return blocks[-1]

    for j, (kind, size) in enumerate(zip(kinds, basis.sizes, strict=True)):
        own = basis.functions[j, :size]
        targets.append(add(j, own if kind == Kind.CATEGORICAL else lines[j : j + 1]))
        if curved and kind == Kind.NUMERIC and size > 1:
            add(j, own)
    return np.array(functions), Terms(blocks, np.array(owners), targets), np.array(columns)


def near(basis: Basis, strengths: Floats) -> Flags:
    """Bound a wide table's search to the strongest links, and the largest partial correlations."""
    allowed = ~np.eye(basis.width, dtype=bool)
    if basis.width <= _ALL_TRIED:
        return allowed
    ranks = basis.functions[:, 0]
    precision = np.linalg.inv(ranks @ ranks.T / ranks.shape[1] + 0.05 * np.eye(basis.width))
    partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return allowed & np.logical_or(
        *(among_strongest(np.round(m, 9) * allowed, _NEIGHBOURS) for m in (strengths, partial))
    )


def order_search(
    basis: Basis, kinds: Sequence[Kind], lines: Floats, curved: bool, allowed: Flags
) -> OrderSearch:
    functions, terms, columns = expansion(basis, kinds, lines, curved)
    gram = functions @ functions.T / basis.shared[np.ix_(columns, columns)]
    if not basis.present.all():
        # Products over different rows need not form a covariance matrix.
        spreads, axes = np.linalg.eigh(gram)
        gram = (axes * np.abs(spreads)) @ axes.T
    gram, rows = gram + _RIDGE * np.eye(len(gram)), np.median(basis.shared, axis=0).tolist()

    def family(child: int, candidates: int) -> Family:
        return regress(gram, terms, child, candidates, rows[child], float(np.log(rows[child] + 8)))

    return OrderSearch(family, terms.owners, allowed).climb()


@dataclass(eq=False, repr=False)
class SearchedFeatures(EdgeFeatures):
    """One search fits lines to normal scores, and one lines or curves to values.

    Their edges are candidates too, so that a link is found which stronger causes would hide.
    """

    max_rows: RowLimit = 10_000

    def _further(
        self, table: Variables, basis: Basis, separation: Separation, allowed: Flags
    ) -> tuple[Flags, Measures]:
        allowed = allowed & near(basis, separation.weakest)
        on_ranks = order_search(basis, table.kinds, basis.functions[:, 0], False, allowed)
        on_values = order_search(basis, table.kinds, basis.winsorised, True, allowed)
        gains = {"line": on_ranks.gains(), "curve": on_values.gains()}
        chances = on_ranks.sample(_SWEEPS)
        matrices = {"order_chance": chances, "order_link_chance": chances + chances.T}
        found = (gains["line"] > 0) | (gains["curve"] > 0) | (chances + chances.T > 0.5)
        for name, gain in gains.items():
            root, ones = np.sqrt(gain), np.ones(len(gain))
            matrices |= {
                f"order_{name}_gain": root,
                f"order_{name}_link_gain": root + root.T,
                f"order_{name}_share": root / (root.max(axis=0) + 1e-9),
                f"order_{name}_parents": np.outer(ones, (gain > 0).sum(axis=0)),
                f"order_{name}_detour": 1.0 * (gain > 0) @ (gain > 0),
                f"order_{name}_shared_children": 1.0 * (gain > 0) @ (gain > 0).T,
            }
        # Where additive curves fit the table badly, a weak link may only be making up for them.
        tests = np.zeros((2, *chances.shape))
        for cause, effect in np.argwhere(gains["curve"] > 0):
            others = np.argsort(-gains["curve"][:, effect], kind="stable")[:_MOST_GIVEN]
            others = others[(others != cause) & (gains["curve"][others, effect] > 0)]
            tests[:, cause, effect] = flexible_test(basis, cause, effect, others)[1, [1, 3]]
        matrices |= {"order_flexible_mean": tests[0] + tests[0].T}
        matrices |= {"order_flexible_monotone": tests[1] + tests[1].T}
        agreed = (gains["line"] + gains["line"].T > 0) & (gains["curve"] + gains["curve"].T > 0)
        share = agreed.sum() / max((found | found.T).sum(), 1)
        matrices["order_agreement"] = np.full(chances.shape, share)
        return found | found.T, matrices
