"""Paths in a directed graph, and constraints on them. In each matrix, [i, j] means i → j."""

from typing import NamedTuple

import numpy as np

from rcc.support.arrays import Flags, Ints


def reachable(edges: Flags) -> Flags:
    """Return whether a path of one edge or more leads from i to j."""
    reach = edges
    while True:
        steps = reach.astype(np.float32)
        further = reach | (steps @ steps > 0)
        if np.array_equal(further, reach):
            return reach
        reach = further


def add_path(reach: Flags, cause: int, effect: int) -> None:
    """Update the result of `reachable`, in place, for one more edge."""
    before, after = reach[:, cause].copy(), reach[effect].copy()
    before[cause] = after[effect] = True
    reach |= np.outer(before, after)


def colliders(edges: Flags) -> Flags:
    """Flag the edges a → m for which some b → m has no edge with a."""
    apart = ~(edges | edges.T | np.eye(len(edges), dtype=bool))
    return np.asarray(edges & (apart.astype(np.float32) @ edges > 0))


def compelled(edges: Flags, arrows: Flags) -> Flags:
    """Add to `arrows` those of `edges` whose reverse would make a new collider or a cycle.

    These are the first two of Meek's rules (1995).
    """
    apart = ~(edges | edges.T | np.eye(len(edges), dtype=bool))
    while True:
        more = edges & ~arrows & ((arrows.T.astype(np.float32) @ apart > 0) | reachable(arrows))
        if not more.any():
            return arrows
        arrows = arrows | more


class Constraints(NamedTuple):
    """Matrices over the columns. No path may lead from j to i where `earlier[i, j]`."""

    forbidden: Flags
    required: Flags
    earlier: Flags
    skeleton: Flags | None = None

    @classmethod
    def none(cls, width: int) -> "Constraints":
        return cls(*np.zeros((3, width, width), bool))

    @property
    def barred(self) -> Flags:
        """Whether the edge i → j is ruled out."""
        return np.asarray(self.forbidden | reachable(self.earlier | self.required).T)

    @property
    def upstream(self) -> Flags:
        """Whether i may lead to j, and so explain away a link of j. Unlinked outcomes may not."""
        tiered = (self.earlier | self.earlier.T).any(axis=0)
        apart = self.forbidden & np.outer(tiered, tiered)
        later = reachable(self.earlier | self.required).T
        return np.asarray(reachable(~self.barred) & ~later & ~apart)

    @property
    def says_anything(self) -> bool:
        return bool((self.forbidden | self.required | self.earlier).any())

    def reordered(self, order: Ints) -> "Constraints":
        both = np.ix_(order, order)
        skeleton = None if self.skeleton is None else self.skeleton[both]
        return Constraints(self.forbidden[both], self.required[both], self.earlier[both], skeleton)
