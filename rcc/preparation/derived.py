"""Finds the columns that are computed from others, and so are no separate quantities."""

from collections.abc import Collection, Sequence
from math import lgamma
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.preparation.formulas import find_formulas, seniority
from rcc.preparation.kinds import is_group_number
from rcc.support.arrays import Floats

_MOST_BANDS = 10
_FIRST_LOOK = 64
# The log of the number of ways to deal rows into bands, below which chance could sort them.
_LEAST_SURPRISE = 16


class Derived(NamedTuple):
    sources: tuple[str, ...]
    how: str
    # Whether it is the same quantity as its source, and so says as much.
    is_copy: bool = False

    def __str__(self) -> str:
        *others, last = map(repr, self.sources)
        return f"computed from {', '.join(others)}{' and ' if others else ''}{last} ({self.how})"


def find_derived(columns: Sequence[Column], named: Collection[str] = ()) -> dict[str, Derived]:
    """A column that the user has `named` is less likely the result of a formula."""
    levels = {c.name: len(np.unique(c.values[np.isfinite(c.values)])) for c in columns}
    derived: dict[str, Derived] = {}
    for column in columns:
        if levels[column.name] > _MOST_BANDS and column.kind == Kind.NUMERIC:
            continue
        for source in columns:
            finer = levels[source.name] - levels[column.name]
            is_senior = finer == 0 and seniority(source.name) < seniority(column.name)
            if source.name in derived or not (finer > 0 or is_senior):
                continue
            if how := _recoding(column, source, finer):
                derived[column.name] = Derived((source.name,), how, is_copy=not finer)
                break
    numeric = [c for c in columns if c.kind == Kind.NUMERIC and levels[c.name] > 2]
    for name, sources, how in find_formulas([c for c in numeric if c.name not in derived], named):
        derived[name] = Derived(sources, how, is_copy=len(sources) == 1)
    return derived


def is_banded(bands: Floats, values: Floats) -> bool:
    """Tell whether `bands` only says between which thresholds each value lies. Both are finite."""
    first = bands[:_FIRST_LOOK][np.argsort(values[:_FIRST_LOOK], kind="stable")]
    if np.count_nonzero(first[1:] != first[:-1]) >= _MOST_BANDS:
        return False
    order = np.argsort(values)
    changes, gaps = np.flatnonzero(np.diff(bands[order])), np.diff(values[order])
    sizes = np.unique(bands, return_counts=True)[1]
    if not 2 <= len(sizes) == len(changes) + 1 <= min(_MOST_BANDS, int(np.count_nonzero(gaps))):
        return False
    # Two natural groups, such as species, may not overlap either, but then a wide gap parts them.
    widest = max(0.3 * values.std(), 1.5 * gaps[gaps > 0].min())
    surprise = lgamma(len(bands) + 1) - sum(map(lgamma, sizes + 1))
    return bool(
        0 < gaps[changes].min() <= gaps[changes].max() <= widest and surprise > _LEAST_SURPRISE
    )


def merged_indicators(columns: Sequence[Column]) -> list[tuple[Column, list[str]]]:
    """Return each set of flags that exclude one another as one column, with the flags' names."""
    flags = [c for c in columns if np.isfinite(c.values).all() and len(np.unique(c.values)) == 2]
    if len(flags) < 2:
        return []
    raised = np.array([flag.values == flag.values.max() for flag in flags], float)
    together = raised @ raised.T
    # Rare flags miss each other by chance.
    telling = np.outer(together.diagonal(), together.diagonal()) >= 5 * raised.shape[1]
    found: list[tuple[Column, list[str]]] = []
    free = list(np.argsort(-together.diagonal(), kind="stable"))
    while free:
        members = [free.pop(0)]
        for other in free:
            if not together[other, members].any() and telling[other, members].any():
                members.append(other)
        members.sort()
        names = [flags[j].name for j in members]
        prefix = commonprefix(names)  # noqa: RUF071
        stem = prefix[: max(map(prefix.rfind, "_.=: ")) + 1].rstrip("_.=: ")
        if len(members) > 2 or (stem and len(members) == 2):
            free = [j for j in free if j not in members]
            taken = {column.name for column in columns} | {column.name for column, _ in found}
            name = stem if stem and stem not in taken else "/".join(names)
            codes = np.arange(1, len(members) + 1) @ raised[members]
            found.append((Column.of(name, codes, categorical=True), names))
    return found


def _recoding(column: Column, source: Column, finer: int) -> str | None:
    both = np.isfinite(column.values) & np.isfinite(source.values)
    values, given = column.values[both], source.values[both]
    if len(values) < 20:
        return None
    if finer and source.kind == Kind.NUMERIC:
        # Groups are often numbered in the order of a trait, which is not computed from that.
        is_computed = is_banded(values, given) and not is_group_number(source)
        return "by a threshold" if is_computed else None
    codes, source_codes = (np.unique(v, return_inverse=True)[1] for v in (values, given))
    if not codes.any() or np.sort(np.bincount(codes))[:-1].sum() < 5:
        return None
    cells = np.unique(source_codes * len(values) + codes)
    if len(cells) > source_codes.max() + 1:
        return None
    if not finer:
        return "the same under other names"
    is_indicator = codes.max() == 1 and np.bincount(cells % len(values)).min() == 1
    return "it marks one of its categories" if is_indicator else None
