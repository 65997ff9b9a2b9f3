"""Reads from a graph and from what the user knows which columns to hold fixed for an effect."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from rcc.inference.graph.structure import Edge, Structure
from rcc.preparation.knowledge import edge_matrix
from rcc.support.arrays import Flags
from rcc.support.dags import Constraints, reachable

# An arrow decides what is held fixed only if its direction has this share of its probability.
_FIRM = 0.95


@dataclass(frozen=True)
class Adjustment:
    """`held` and `left_free` give each column's reason. The `doubtful` may belong to either."""

    held: dict[str, str]
    left_free: dict[str, str]
    doubtful: list[str]


class Paths:
    """What surely leads to what, and what may. Entry [i, j] speaks of column i leading to j."""

    def __init__(self, graph: Structure, known: Constraints) -> None:
        self.names = graph.nodes
        self.before = reachable(known.earlier | known.required)
        self._barred = known.barred
        drawn = [(edge.cause, edge.effect) for edge in graph.edges if edge.oriented]
        self.drawn = edge_matrix(drawn, self.names, "An edge")
        firm = [(edge.cause, edge.effect) for edge in graph.edges if is_firm(graph, edge)]
        self.arrows = edge_matrix(firm, self.names, "An edge")
        # A pair that is taken for parallel measures is often causal, in either direction.
        marked = [(pair.x, pair.y) for pair in graph.confounded]
        marked += [
            (a, b) for one in graph.hidden for a in one.columns for b in one.columns if a < b
        ]
        marks = edge_matrix(marked, self.names, "An edge")
        self.unsettled = _both_ways(graph.adjacency & ~self.arrows | marks)

    def adjustment(self, cause: str, outcome: str, parallel: Collection[str]) -> Adjustment:
        """Suppose that `cause` comes before `outcome`, whatever the graph draws between them."""
        a, y = self.names.index(cause), self.names.index(outcome)
        arrows, possible = self.arrows.copy(), self.arrows | (self.unsettled & ~self._barred)
        arrows[y, a] = possible[y, a] = False
        follows, may_follow = reachable(arrows), reachable(possible)
        # A path back through the cause or the outcome itself makes nothing their cause.
        possible[[a, y]] = False
        may_lead = reachable(possible)
        held, left_free, doubtful = {}, {}, []
        for j, name in enumerate(self.names):
            if j in (a, y):
                continue
            if self.before[j, a]:
                held[name] = f"you said that it comes before {cause}"
            elif self.before[a, j] or self.before[y, j]:
                left_free[name] = (
                    f"you said that it comes after {cause if self.before[a, j] else outcome}"
                )
            elif name in parallel:
                left_free[name] = f"it seems to measure the same thing as {outcome}"
            elif follows[y, j]:
                left_free[name] = f"it seems to be an effect of {outcome}"
            elif follows[a, j]:
                between = f"a step between {cause} and {outcome}"
                left_free[name] = (
                    f"it seems to be {between if follows[j, y] else f'an effect of {cause}'}"
                )
            elif follows[j, a]:
                held[name] = f"it seems to cause {cause}"
            elif may_lead[j, [a, y]].any() and not may_follow[[a, y], j].any():
                held[name] = (
                    f"it may cause {outcome if may_lead[j, y] else cause}, and follows from neither"
                )
            else:
                doubtful.append(name)
        return Adjustment(held, left_free, doubtful)


def is_firm(graph: Structure, edge: Edge) -> bool:
    i, j = map(graph.nodes.index, (edge.cause, edge.effect))
    forward, backward = graph.probabilities[[i, j], [j, i]]
    return edge.oriented and bool(forward >= _FIRM * (forward + backward))


def _both_ways(links: Flags) -> Flags:
    return np.asarray(links | links.T)
