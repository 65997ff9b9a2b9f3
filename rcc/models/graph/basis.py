"""A few orthonormal functions of each column, whose Gram matrix stands in for the table.

Column order, units, signs and category names do not change them. Stored models depend on this
arithmetic and its constants, so both are frozen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtri

from rcc.data.columns import Column, Kind
from rcc.models.features.canonical import lone_variable
from rcc.support.arrays import Flags, Floats, Ints

_SYMMETRIC_SKEW = 1e-6
SIZE = 6
_NEW_VARIANCE = 0.02
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Variables:
    """Standardised values and mid-ranks in (0, 1), of shape (columns, rows), NaN where missing.

    Variable i is column `order[i]` of the table. Rows are shuffled, so the first few are a sample.
    """

    standard: Floats
    uniform: Floats
    kinds: tuple[Kind, ...]
    order: Ints

    @classmethod
    def of(cls, columns: Sequence[Column], max_rows: int) -> "Variables":
        rows = sampled_rows(len(columns[0].values), max_rows)
        forms = [_standard_form(column.values[rows], column.kind) for column in columns]
        # Names only settle the order of columns that rank their rows alike.
        keys = [
            (np.nan_to_num(uniform).tobytes(), (np.nan_to_num(standard) + 0).tobytes(), column.name)
            for (standard, uniform), column in zip(forms, columns, strict=True)
        ]
        order = np.array(sorted(range(len(columns)), key=keys.__getitem__))
        standard, uniform = np.array(forms)[order].transpose(1, 0, 2)
        return cls(standard, uniform, tuple(columns[j].kind for j in order), order)

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.standard)


def sampled_rows(rows: int, most: int) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:most]


def _standard_form(values: Floats, kind: Kind) -> Floats:
    form = np.full((2, len(values)), np.nan)
    present = np.isfinite(values)
    known = values[present]
    if not len(known) or known.min() == known.max():
        return form
    if kind == Kind.CATEGORICAL:
        # Equally common categories are told apart by where they first occur.
        _, first, codes = np.unique(known, return_index=True, return_inverse=True)
        known = first[codes].astype(float)
    variable = lone_variable(known, kind)
    symmetric = abs(np.mean(variable.standard**3)) < _SYMMETRIC_SKEW
    if symmetric and variable.ranks[np.argmax(variable.ranks != 0)] < 0:
        variable = variable.flipped()
    # Rounding hides the last bits, in which the units still show.
    form[:, present] = np.round(variable.standard, 6), variable.uniform
    return form


class Basis:
    """`functions` has shape (columns, SIZE, rows), and is zero where a cell is missing.

    A column's first function is its Gaussianised rank. Those that it has too few levels for are
    zero. `gram` has one more column, unrelated to the residuals, so that -1 pads a set of columns.
    """

    def __init__(self, variables: Variables) -> None:
        width, rows = variables.standard.shape
        self.width, self.present = width, variables.present
        self.functions, self.winsorised = np.zeros((width, SIZE, rows)), np.zeros((width, rows))
        for j, present in enumerate(self.present):
            if present.any():
                standard, uniform = variables.standard[j, present], variables.uniform[j, present]
                self.winsorised[j, present], functions = _expand(
                    standard, uniform, variables.kinds[j]
                )
                self.functions[j][:, present] = functions
        self.sizes = np.maximum(self.functions.any(axis=2).sum(axis=1), 1)
        # How many rows each two columns share.
        self.shared = np.maximum(self.present.astype(float) @ self.present.T, 1)
        self.gram = np.eye((width + 1) * SIZE)
        self.gram[:-SIZE, :-SIZE] = self._pairwise_gram()

    def value_weights(self) -> Floats:
        """Return each column's values as a combination of its functions, shape (columns, SIZE)."""
        products = np.einsum("jkr,jr->jk", self.functions, self.winsorised)
        weights = products / self.shared.diagonal()[:, None]
        weights[~weights.any(axis=1), 0] = 1
        return np.asarray(weights)

    def _pairwise_gram(self) -> Floats:
        flat = self.functions.reshape(self.width * SIZE, -1)
        gram = flat @ flat.T / np.kron(self.shared, np.ones((SIZE, SIZE)))
        np.fill_diagonal(gram, 1)
        if not self.present.all():
            # Products over different rows need not form a covariance matrix.
            spreads, axes = np.linalg.eigh(gram)
            gram = (axes * np.abs(spreads)) @ axes.T
        return np.asarray(gram + _RIDGE * np.eye(len(gram)))


def _expand(standard: Floats, uniform: Floats, kind: Kind) -> tuple[Floats, Floats]:
    if kind == Kind.CATEGORICAL:
        levels, counts = np.unique(standard, return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")[:SIZE]]
        functions = _orthonormal((standard == commonest[:, None]).astype(float))
        return functions[0], functions
    gaussian = ndtri(uniform)
    # Far outliers would otherwise decide every fit.
    limit = 2 + 1.5 * np.abs(gaussian)
    winsorised = np.clip(standard, -limit, limit)
    winsorised = (winsorised - winsorised.mean()) / (winsorised.std() + 1e-12)
    return winsorised, _orthonormal(
        np.vstack([gaussian, winsorised, legvander(2 * uniform - 1, SIZE).T[2:]])
    )


def _orthonormal(candidates: Floats) -> Floats:
    """Gram-Schmidt, passing over any candidate that adds little."""
    rows = candidates.shape[1]
    functions, found = np.zeros((SIZE, rows)), 0
    for candidate in candidates - candidates.mean(axis=1, keepdims=True):
        residuals = candidate - (functions @ candidate / rows) @ functions
        if found < SIZE and residuals @ residuals > _NEW_VARIANCE * (candidate @ candidate) + 1e-9:
            functions[found] = residuals * np.sqrt(rows / (residuals @ residuals))
            found += 1
    return functions
