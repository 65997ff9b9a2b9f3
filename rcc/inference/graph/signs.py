"""Whether each edge's effect rises or falls with its cause."""

from collections.abc import Sequence

import numpy as np
from sklearn.isotonic import isotonic_regression

from rcc.data.columns import Column, Kind
from rcc.models.graph.basis import Basis, Variables, sampled_rows
from rcc.models.graph.independence import own_term
from rcc.support.arrays import Flags, Floats, Ints

# A monotone curve may miss this share of the cause's term, plus this many rows' worth of noise.
_MOST_MISSED, _NOISE = 0.1, 6


def edge_signs(
    columns: Sequence[Column], table: Variables, basis: Basis, edges: Flags, oriented: Flags
) -> Ints:
    """Return 1, -1, or 0 for categories and for curves that turn. All are in the table's order."""
    signs = np.zeros(edges.shape, int)
    rows = sampled_rows(len(columns[0].values), table.uniform.shape[1])
    for cause, effect in np.argwhere(edges):
        if table.kinds[cause] == table.kinds[effect] == Kind.NUMERIC:
            # Beside an edge of unknown direction, only a sure cause of an end is no collider.
            held = (
                edges[:, effect] if oriented[cause, effect] else oriented[:, [cause, effect]].any(1)
            )
            others = np.setdiff1d(np.flatnonzero(held), cause)
            term, rest = own_term(basis, cause, effect, others)
            used = ~np.isnan(term)
            if used.any():
                x, y = (columns[j].values[rows][used] for j in (cause, effect))
                # The table may hold a column upside down.
                ranks = table.uniform[effect, used]
                upright = int(np.sign(ranks[y.argmax()] - ranks[y.argmin()]))
                signs[cause, effect] = upright * _trend(term[used][np.argsort(x)], rest[used].var())
    return signs


def _trend(curve: Floats, noise: float) -> int:
    rising, falling = (np.square(isotonic_regression(c) - c).sum() for c in (curve, -curve))
    missed, whole = min(rising, falling), curve.var() * len(curve)
    if missed >= min(_MOST_MISSED * whole + _NOISE * noise, whole / 2):
        return 0
    return 1 if rising < falling else -1
