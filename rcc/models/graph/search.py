"""Searches among acyclic graphs that respect what is known.

One is greedy, for the graph whose additive models explain the columns best. The other goes from the
probabilities of each pair to a graph.
"""

from functools import cache

import numpy as np

from rcc.data.relations import RELATIONS
from rcc.models.graph.basis import SIZE, Basis
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import Constraints, add_path, reachable

# The last axis of `relations`, in the order of RELATIONS. Here independent means "no edge".
FORWARD, BACKWARD, CONFOUNDED, NO_EDGE = range(len(RELATIONS))
# Frozen with the released features, which read the searches' results.
_MOST_PARENTS = 8


def edge_probabilities(relations: Floats, known: Constraints) -> Floats:
    """Return P(i → j). Knowledge settles an edge's direction, and leaves its presence alone."""
    forward = relations[:, :, FORWARD]
    present = forward + forward.T
    share = np.divide(forward, present, out=np.full_like(forward, 0.5), where=present > 0)
    if known.skeleton is not None:
        present = known.skeleton.astype(float)
    barred = known.barred
    share = np.where(barred, 0, np.where(barred.T, 1, share))
    return np.where(known.required, 1, present * share)


def choose_edges(probabilities: Floats, links: Flags, known: Constraints, ranks: Ints) -> Flags:
    """Give each link its likelier direction, from the most probable down, or else the other one.

    So no link is lost to break a cycle. The columns' `ranks` settle ties.
    """
    edges = known.required.copy()
    reach = reachable(edges | known.earlier)
    causes, effects = np.nonzero(links & ~known.forbidden)
    order = np.lexsort([ranks[effects], ranks[causes], -probabilities[causes, effects]])
    for cause, effect in zip(causes[order], effects[order], strict=True):
        if not reach[effect, cause]:
            edges[cause, effect] = True
            add_path(reach, cause, effect)
    return edges


class AdditiveScore:
    """Penalised Gaussian log-likelihood a row, as in causal additive models (Bühlmann et al. 2014).

    `targets`, of shape (columns, SIZE), says which combination of its functions a column is.
    """

    def __init__(self, basis: Basis, targets: Floats, allowed: Flags) -> None:
        self._basis, self._targets, self._allowed = basis, targets, allowed
        self._prices = (basis.sizes[:, None] + 2) * np.log(basis.shared + 1) / (4 * basis.shared)
        self._toggles = cache(self._toggle_gains)
        self._fit = cache(self._log_fit)

    def climb(self, bonus: Floats | None = None) -> tuple[Flags, Floats]:
        """Add, drop and turn edges while that helps. An edge i → j also earns `bonus[i, j]`.

        Return the graph, and what each edge adds to the score beside its effect's other parents.
        """
        width = self._basis.width
        bonus = np.zeros((width, width)) if bonus is None else bonus
        edges = np.zeros((width, width), bool)
        edge_gains = np.column_stack([self._toggles(j, ()) for j in range(width)])
        for _ in range(20 * width):
            gains = np.where(edges, -1, 1) * (edge_gains + bonus)
            reach = reachable(edges)
            has_room = self._allowed & (edges.sum(axis=0) < _MOST_PARENTS)
            detour = edges.astype(np.float32) @ reach > 0
            toggle = np.where(edges | (has_room & ~reach.T), gains, 0)
            turn = np.where(edges & has_room.T & ~detour, gains + gains.T, 0)
            moves = np.round([toggle, turn], 9)
            if moves.max() <= 0:
                break
            turning, cause, effect = np.unravel_index(moves.argmax(), moves.shape)
            edges[cause, effect] ^= True
            edges[effect, cause] = turning
            for j in (cause, effect):
                edge_gains[:, j] = self._toggles(j, tuple(np.flatnonzero(edges[:, j])))
        return edges, edge_gains

    def _toggle_gains(self, effect: int, parents: tuple[int, ...]) -> Floats:
        edge_gains = np.zeros(self._basis.width)
        for cause in np.flatnonzero(self._allowed[:, effect]):
            others = frozenset(parents) - {cause}
            gain = self._fit(effect, others | {cause}) - self._fit(effect, others)
            edge_gains[cause] = gain - self._prices[cause, effect]
        return edge_gains

    def _log_fit(self, effect: int, parents: frozenset[int]) -> float:
        gram, target = self._basis.gram, self._targets[effect]
        own = slice(effect * SIZE, (effect + 1) * SIZE)
        cells = (np.array(sorted(parents), int)[:, None] * SIZE + np.arange(SIZE)).ravel()
        products = gram[cells, own] @ target
        explained = products @ np.linalg.solve(gram[cells[:, None], cells], products)
        return float(-np.log(max(target @ gram[own, own] @ target - explained, 1e-6)) / 2)
