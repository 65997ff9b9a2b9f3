"""Gaussian kernel matrices of a standardised variable, in a form linear in rows.

With W the cubic interpolation from a fixed grid to the rows, and R Rᵀ the kernel matrix of the
grid, the rows' matrix is about (W R)(W R)ᵀ. Values beyond `REACH` count as lying on it.

Stored models depend on this arithmetic and its constants, so both are frozen.
"""

from functools import lru_cache

import numpy as np

from rcc.support.arrays import Floats, Ints
from rcc.support.compiled import kernel

REACH = 4.0
NODES = 64
_STEP = 2 * REACH / (NODES - 3)
# A kernel much narrower than two steps falls between the nodes.
NARROWEST = 0.2

Stencil = tuple[Ints, Floats]


@kernel
def stencil(values: Floats) -> Stencil:
    """Return W: each row's first node, and the Lagrange weights of four nodes from there."""
    first, weights = np.empty(len(values), np.int64), np.empty((len(values), 4))
    for row in range(len(values)):
        place = min(max((values[row] + REACH) / _STEP, 0.0), NODES - 3 - 1e-9)
        first[row] = int(place)
        t = place - first[row]
        weights[row, 0] = -t * (t - 1) * (t - 2) / 6
        weights[row, 1] = (t + 1) * (t - 1) * (t - 2) / 2
        weights[row, 2] = -(t + 1) * t * (t - 2) / 2
        weights[row, 3] = (t + 1) * t * (t - 1) / 6
    return first, weights


@kernel
def cross_moments(left: Stencil, right: Stencil) -> Floats:
    """Return leftᵀ right / rows, of shape (NODES, NODES)."""
    (down, down_weights), (across, across_weights) = left, right
    table = np.zeros((NODES, NODES))
    for row in range(len(down)):
        for i in range(4):
            share = down_weights[row, i] / len(down)
            for j in range(4):
                table[down[row] + i, across[row] + j] += share * across_weights[row, j]
    return table


@lru_cache(maxsize=64)
def grid_root(bandwidth: float) -> Floats:
    """Return R, of shape (NODES, rank), for the kernel exp(-(a - b)² / 2·bandwidth²)."""
    nodes = _STEP * np.arange(NODES)
    sizes, axes = np.linalg.eigh(np.exp(-0.5 * ((nodes[:, None] - nodes) / bandwidth) ** 2))
    kept = sizes > 1e-7
    return np.ascontiguousarray(axes[:, kept] * np.sqrt(sizes[kept]))


def hsic(left: Stencil, right: Stencil, bandwidth: float = 0.7) -> float:
    """The Hilbert-Schmidt independence criterion, tr(KHLH) / rows² (Gretton et al., 2005)."""
    root, table = grid_root(bandwidth), cross_moments(left, right)
    down, across = root.T @ table, table.sum(axis=0) @ root
    covariance = down @ root - down.sum(axis=1)[:, None] * across
    return float(np.vdot(covariance, covariance))


def log_hsic(left: Stencil, right: Stencil) -> float:
    return float(np.log(hsic(left, right) + 1e-8))
