"""Finds columns that are sums, ratios, logarithms or other units of the rest, up to rounding."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.support.arrays import Floats

_FEWEST_ROWS = 20
# In deviations of the column: the most that rounding may leave, and what is exact in any case.
_LOOSEST, _EXACT = 0.03, 3e-4
# Without any one term of a formula, its error grows at least this many times.
_NEEDED = 4
_RESULT_NAME = re.compile(
    r"(^|[^a-z])(total|sum|mean|avg|average|diff|difference|change|gain|net|ratio|rate|per|pct|bmi)"
    r"([^a-z]|$)",
    re.IGNORECASE,
)
# What is put before a name for its change or its growth.
_CHANGE_PREFIX = re.compile(r"(delta|ch|[cdg])[_.]?", re.IGNORECASE)


class Formula(NamedTuple):
    name: str
    sources: tuple[str, ...]
    how: str


def find_formulas(columns: Sequence[Column], named: Collection[str]) -> list[Formula]:
    names, values = _complete(columns)
    if len(names) < 2:
        return []
    values = values / np.abs(values).max(axis=0)
    steps = np.array([_step(column) for column in values.T])
    found = list(_linear(names, values, steps, "a sum or a difference", "in other units", named))
    # Between just two columns, a curve with no noise is a question that a user may well ask.
    if len(names) == 2:
        return found
    left = np.array([name not in {formula.name for formula in found} for name in names])
    positive = left & (values > 0).all(axis=0)
    logs, chosen = np.log(values[:, positive]), np.array(names)[positive].tolist()
    relative = steps[positive] * np.sqrt(
        np.mean(np.maximum(values[:, positive], 1e-9) ** -2, axis=0)
    )
    found += _linear(chosen, logs, relative, "a product or a ratio", "a power of it", named)
    links = _standard(logs).T @ _standard(values) / len(values)
    for source, column in np.argwhere((np.abs(links) > 1 - _LOOSEST**2 / 2) & left):
        taken = {formula.name for formula in found}
        error = np.sqrt(max(1 - links[source, column] ** 2, 0))
        rounding = 0.4 * steps[column] / values[:, column].std()
        is_new = names[column] != chosen[source] and not taken & {names[column], chosen[source]}
        if is_new and error < _EXACT + rounding:
            found.append(Formula(names[column], (chosen[source],), "its logarithm"))
    return found


def seniority(name: str) -> tuple[int, str]:
    """Of two copies the shorter name is taken for the original, whatever the columns' order."""
    return len(name), name


def _complete(columns: Sequence[Column]) -> tuple[list[str], Floats]:
    """Take the fullest columns, for as long as they share twice as many rows as they number."""
    if not columns:
        return [], np.empty((0, 0))
    present = np.array([np.isfinite(column.values) for column in columns])
    rows = np.ones(present.shape[1], bool)
    kept: list[int] = []
    for j in np.argsort(-present.sum(axis=1), kind="stable"):
        if (rows & present[j]).sum() >= _FEWEST_ROWS + 2 * len(kept):
            rows &= present[j]
            kept.append(j)
    varying = [columns[j] for j in sorted(kept) if np.ptp(columns[j].values[rows] / 2) > 0]
    return [c.name for c in varying], np.array([c.values[rows] for c in varying]).T


def _linear(
    names: list[str],
    values: Floats,
    steps: Floats,
    of_several: str,
    of_one: str,
    named: Collection[str],
) -> Iterator[Formula]:
    if len(names) < 2:
        return
    standard, rounding = _standard(values), steps / (values.std(axis=0) + 1e-300) / np.sqrt(12)
    # The diagonal is what each column adds to those before it.
    added = np.abs(np.diagonal(np.linalg.qr(standard, "r"))) / np.sqrt(len(values))
    free: list[int] = []
    for column in range(len(names)):
        free.append(column)
        if added[column] > _LOOSEST or len(free) == 1:
            continue
        weights, error = _fit(standard, free[:-1], column)
        # A formula needs each of its terms, whereas correlated columns stand in for one another.
        gram = standard[:, free[:-1]].T @ standard[:, free[:-1]] / len(values)
        losses = np.abs(weights) / np.sqrt(np.linalg.pinv(gram, 1e-15).diagonal() + 1e-300)
        others = [j for j, loss in zip(free, losses, strict=False) if loss > _NEEDED * error + 1e-7]
        if not others:
            continue
        weights, error = _fit(standard, others, column)
        members, weights = [*others, column], np.append(weights, -1)
        # Rounding errors are small, and unlike noise they are bounded.
        parts, misfit = np.abs(weights) * rounding[members], np.abs(standard[:, members] @ weights)
        is_small = error <= min(_EXACT + 1.3 * np.linalg.norm(parts), _LOOSEST)
        if is_small and np.quantile(misfit, 0.98) <= 3 * _EXACT + 1.1 * np.sqrt(3) * parts.sum():
            result = members[_result([names[j] for j in members], weights, of_several, named)]
            free.remove(result)
            sources = tuple(names[j] for j in members if j != result)
            yield Formula(names[result], sources, of_several if len(sources) > 1 else of_one)


def _result(names: list[str], weights: Floats, how: str, named: Collection[str]) -> int:
    """The numbers cannot say which member was computed: go by its name, its sign, or its place."""

    def likelihood(j: int) -> tuple[object, ...]:
        name = names[j]
        if len(names) == 2:
            return name not in named, seniority(name)
        prefixes = (name.removesuffix(other) for other in names if name.endswith(other))
        is_change = any(map(_CHANGE_PREFIX.fullmatch, prefixes))
        is_total = "sum" in how and np.count_nonzero(weights * weights[j] > 0) == 1
        return bool(_RESULT_NAME.search(name)), name not in named, is_change, is_total, j

    return max(range(len(names)), key=likelihood)


def _fit(standard: Floats, given: list[int], column: int) -> tuple[Floats, float]:
    weights = np.asarray(np.linalg.lstsq(standard[:, given], standard[:, column])[0], float)
    return weights, float((standard[:, column] - standard[:, given] @ weights).std())


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-300))


def _step(values: Floats) -> float:
    """The smallest gap, which is the unit of rounding if the values are dense enough to show it."""
    gaps = np.diff(np.unique(values))
    # Among a few levels it would excuse any misfit.
    return float(gaps.min()) if len(gaps) >= 10 else 0.0
