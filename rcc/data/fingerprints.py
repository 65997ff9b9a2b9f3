"""Recognises a pair's copies, in any units and row order, without keeping its rows.

Digests find exact copies. Fingerprints are compared with a tolerance, since a copy in other units
has usually been rounded too, which makes new ties among its ranks.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from rcc.data.pairs import Pair, Pairs
from rcc.support.arrays import Flags, Floats, Matrix

# Irrational, so that no tidy mean lies on the edge between two roundings.
_STEPS = 300 * np.pi
# Stored models hold fingerprints made with these. Other ones would need another attribute.
_FREQUENCIES = np.array([2.3, 5.1, 8.9, 14.7])
_KEPT = np.triu_indices(len(_FREQUENCIES))
_WIDTH = 1 + len(_KEPT[0])
# Times the root of the rows. Two samples of one distribution differ by about 2 in each average.
_TOLERANCE = 0.03


def digests(pair: Pair, fewest_cells: int = 0) -> list[bytes]:
    """Return a digest of the pair as it is, and one of its mirror image.

    Row order counts if the pair has fewer distinct points than `fewest_cells`.
    """
    ranks = [np.unique(pair[i], return_inverse=True)[1].astype(np.int64) for i in (0, 1)]
    # All noiseless rising curves of one length share their ranks, so shapes count too.
    shapes = [_shape(pair[i]) for i in (0, 1)]
    found = []
    for a, b in ((0, 1), (1, 0)):
        cells = ranks[a] * pair.rows + ranks[b]
        in_order = np.sort(cells)
        is_coarse = 1 + np.count_nonzero(np.diff(in_order)) < fewest_cells
        content = np.append(cells if is_coarse else in_order, [shapes[a], shapes[b]])
        found.append(hashlib.sha256(content.tobytes()).digest()[:16])
    return found


def content_key(pair: Pair) -> str:
    """Return a text shared by a pair's copies and mirror images."""
    return min(digests(pair)).hex()


def _shape(values: Floats) -> int:
    """Return, coarsely, where the mean lies between the lowest value and the highest."""
    if not len(values) or values.min() == values.max():
        return 0
    values = values / np.abs(values).max()
    return round(_STEPS * (values - values.min()).mean() / np.ptp(values))


def fingerprints(pairs: Iterable[Pair]) -> Matrix:
    """Return a row for each usable pair: its number of rows, then ten averages."""
    found = [_fingerprint(pair) for pair in pairs if pair.defect() is None]
    return np.array(found, np.float32).reshape(-1, _WIDTH)


def recognised(known: Matrix, pairs: Pairs) -> Flags:
    """Say which pairs have one of the `known` fingerprints."""

    def is_known(pair: Pair) -> bool:
        candidates = known[known[:, 0] == np.float32(pair.rows)]
        if not len(candidates) or pair.defect():
            return False
        gaps = np.abs(candidates - fingerprints([pair])).max(axis=1)
        return bool(gaps.min() < _TOLERANCE / np.sqrt(pair.rows))

    return np.array([is_known(pair) for pair in pairs], dtype=bool)


def _fingerprint(pair: Pair) -> Floats:
    """Sum the size of the characteristic function over the swaps and reflections of the columns."""
    x, y = (np.exp(1j * np.outer(_FREQUENCIES, _positions(pair[i]))) for i in (0, 1))
    sizes = (np.abs(x @ y.T) + np.abs(x @ y.conj().T)) / pair.rows
    return np.append(pair.rows, (sizes + sizes.T)[_KEPT])


def _positions(values: Floats) -> Floats:
    """Place values in (-1, 1). Ranks resist outliers, and sizes tell noiseless curves apart."""
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (2 * np.cumsum(counts) - counts)[levels] / len(values) - 1
    values = values / np.abs(values).max()
    return np.asarray((ranks + np.tanh((values - values.mean()) / values.std())) / 2)
