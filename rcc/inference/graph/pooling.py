"""Finds the experiments that were stacked into one table, and takes their differences out.

Each experiment shifts several columns at once, and so acts as a hidden cause of them all.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from rcc.data.columns import Column, Kind
from rcc.data.corpus import MOST_COARSE_VALUES
from rcc.models.graph.basis import sampled_rows
from rcc.support.arrays import Floats

_MOST_ROWS = 10_000
_FEWEST_ROWS = 30
_MOST_BATCHES = 40
# Two columns must owe this share of their variance to the batches.
_LEAST_SHARE = 0.1
# Of one row with the next, within a batch: in a typical column of a series, and in a sorted one.
_SERIAL, _SORTED = 0.25, 0.7
_DRIFT = 0.12
_LEVELS = np.linspace(0, 1, 2001)


def unpooled(columns: Sequence[Column]) -> list[Column]:
    """Give each column the same distribution in every batch. A table of one batch is unchanged."""
    sample = _sample(columns)
    found = batches(sample)
    if len(found) == 1:
        return list(columns)
    return [replace(c, values=_levelled(c.values, found)) if _is_fine(c) else c for c in sample]


def batch_count(columns: Sequence[Column]) -> int:
    return len(batches(_sample(columns)))


def _sample(columns: Sequence[Column]) -> list[Column]:
    kept = np.sort(sampled_rows(len(columns[0].values), _MOST_ROWS))
    return [replace(column, values=column.values[kept]) for column in columns]


def batches(columns: Sequence[Column]) -> list[slice]:
    """Return the runs of rows between which several columns jump, for no reason in the table."""
    rows = len(columns[0].values)
    whole, fine = [slice(0, rows)], [column.values for column in columns if _is_fine(column)]
    # A column that comes in runs names the batches, and the model can hold it fixed.
    if rows < 2 * _FEWEST_ROWS or len(fine) < 2 or any(_has_runs(c.values) for c in columns):
        return whole
    scores = np.column_stack([np.nan_to_num(ndtri(_shares(values))) for values in fine])
    found = [slice(*ends) for ends in pairwise(_jumps(scores))]
    if not 1 < len(found) <= _MOST_BATCHES:
        return whole
    within = _centred(scores, found)
    spread = np.square(within).mean(axis=0) + 1e-12
    serial = (within[1:] * within[:-1]).mean(axis=0) / spread
    shifted = (1 - spread / scores.var(axis=0) > _LEAST_SHARE).sum()
    steady = np.median(serial) < _SERIAL and serial.max() < _SORTED and not _drifts(scores, found)
    return found if shifted > 1 and steady else whole


def _centred(values: Floats, found: list[slice]) -> Floats:
    return np.concatenate([values[batch] - values[batch].mean(axis=0) for batch in found])


def _drifts(scores: Floats, found: list[slice]) -> bool:
    """Rows sorted by a total, or by something else that the columns follow, rise within batches."""
    places = np.linspace(-1, 1, len(scores))
    guess = scores @ np.linalg.lstsq(scores, places)[0]
    rise = np.corrcoef(_centred(guess, found), _centred(places, found))[0, 1]
    return bool(rise > max(_DRIFT, 3 / np.sqrt(len(scores))))


def _jumps(scores: Floats) -> list[int]:
    """Split at the largest jump of the means, again and again. The result includes both ends."""
    rows, width = scores.shape
    steps = np.diff(scores, axis=0)
    spreads, axes = np.linalg.eigh(steps.T @ steps / (2 * len(steps)))
    white = scores @ axes / np.sqrt(np.abs(spreads) + 0.02)
    # Laurent and Massart's bound on a chi-square, at a chance of one in rows squared.
    surprise = 2 * np.log(rows)
    bar = width + 2 * np.sqrt(width * surprise) + 2 * surprise
    cuts, pending = [0, rows], [(0, rows)]
    while pending and len(cuts) <= _MOST_BATCHES + 1:
        start, stop = pending.pop()
        count, part = stop - start, white[start:stop]
        before = np.arange(_FEWEST_ROWS, count - _FEWEST_ROWS + 1)
        sums = np.cumsum(part - part.mean(axis=0), axis=0)[before - 1]
        gains = np.square(sums).sum(axis=1) * count / (before * (count - before))
        if gains.max(initial=0) > bar:
            cut = start + int(before[gains.argmax()])
            cuts.append(cut)
            pending += [(start, cut), (cut, stop)]
    return sorted(cuts)


def _levelled(values: Floats, found: list[slice]) -> Floats:
    """Quantile normalisation: a value's rank in its batch picks from the batches' mean shape."""
    parts = [values[batch] for batch in found]
    known = [part[np.isfinite(part)] for part in parts]
    shape = sum(len(part) * np.quantile(part, _LEVELS) for part in known if len(part))
    return np.interp(
        np.concatenate([_shares(part) for part in parts]), _LEVELS, shape / len(values)
    )


def _shares(values: Floats) -> Floats:
    shares, present = np.full(len(values), np.nan), np.isfinite(values)
    shares[present] = (rankdata(values[present]) - 0.5) / max(present.sum(), 1)
    return shares


def _is_fine(column: Column) -> bool:
    levels = np.unique(column.values[np.isfinite(column.values)])
    return column.kind == Kind.NUMERIC and len(levels) > MOST_COARSE_VALUES


def _has_runs(values: Floats) -> bool:
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    by_chance = 1 - np.square(np.unique(values, return_counts=True)[1] / len(values)).sum()
    return bool(np.count_nonzero(np.diff(values)) < 0.2 * by_chance * len(values))
