"""Paths in a directed graph, given as a matrix in which `edges[i, j]` means i → j."""

import numpy as np

from rcc.support.arrays import Flags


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
