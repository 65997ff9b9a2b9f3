"""Removes what the clock and the group explain: trends, seasons, levels and shared periods.

The features of the lag model rest on it. Stored models depend on this arithmetic and its constants,
so both are frozen.
"""

from functools import cached_property

import numpy as np
from scipy import fft, ndimage, sparse

from rcc.data.timeline import Moments
from rcc.support.arrays import Floats, Ints

# Of a standardised column, a smaller remainder is rounding error.
NOTHING = 1e-6
_GROUPS_A_PERIOD = 5
_FEWEST_FOR_SLOPE = 8
_FEWEST_FOR_SEASON = 24
_MOST_WAVES = 24
_HARMONICS = 6


class Background:
    """The slow and the regular parts that any series on these moments may have."""

    def __init__(self, clock: Floats, groups: Ints, frequencies: Floats) -> None:
        self.clock, self.frequencies = clock, frequencies
        self.groups = np.unique(groups, return_inverse=True)[1]
        self.periods = np.unique(np.rint(clock), return_inverse=True)[1]
        crowds = np.bincount(self.periods)[self.periods]
        self.by_period = self.groups[-1] > 0 and np.median(crowds) >= _GROUPS_A_PERIOD

    def removed(self, values: Floats) -> Floats:
        """Return the remainder of each column of `values`, which has no gaps."""
        values = self._within_groups(values)
        if not self.by_period:
            return np.asarray(values - self._curves @ (self._curves.T @ values))
        means = _unit_indicators(self.periods)
        # Alternating projections; one round is exact for a balanced panel.
        for _ in range(8):
            shared = means.T @ values
            if np.abs(shared).max() < NOTHING:
                break
            values = self._within_groups(values - means @ shared)
        return values

    def _within_groups(self, values: Floats) -> Floats:
        for unit in self._level_and_slope:
            sums = np.add.reduceat(unit * values, self._firsts)
            values = values - unit * sums[self.groups]
        return values

    @cached_property
    def _firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    @cached_property
    def _level_and_slope(self) -> tuple[Floats, Floats]:
        groups, sizes = self.groups, np.bincount(self.groups)
        slope = self.clock - (np.bincount(groups, self.clock) / sizes)[groups]
        slope *= (sizes >= _FEWEST_FOR_SLOPE)[groups]
        slope /= np.sqrt(np.bincount(groups, slope * slope) + 1e-12)[groups]
        return 1 / np.sqrt(sizes)[groups, None], slope[:, None]

    @cached_property
    def _curves(self) -> Floats:
        """An orthonormal basis of polynomials and waves."""
        span = 2 * (self.clock - self.clock.min()) / (np.ptp(self.clock) or 1) - 1
        degree = int(np.clip(self.periods.max() // 40, 3, 12))
        angles = 2 * np.pi * self.clock[:, None] * self.frequencies
        waves = np.hstack([np.cos(angles), np.sin(angles)])
        # The strongest seasons may also grow, or drift in phase.
        growing = np.hstack([np.cos(angles[:, :2]), np.sin(angles[:, :2])]) * span[:, None]
        curves = np.hstack([np.polynomial.legendre.legvander(span, degree), waves, growing])
        curves = self._within_groups(curves)
        sizes, axes = np.linalg.eigh(curves.T @ curves)
        real = sizes > 1e-7 * len(span)
        return np.asarray(curves @ (axes[:, real] / np.sqrt(sizes[real])))


def standardised(values: Floats) -> Floats:
    """Centre and scale known values, with wild ones pulled in. A constant becomes zeros."""
    shrunk = values / (np.abs(values).max() or 1)
    low, high = np.quantile(shrunk, [0.025, 0.975])
    if high > low:
        shrunk = np.clip(shrunk, 2 * low - high, 2 * high - low)
    centred = shrunk - (low + high) / 2
    centred = centred / (np.abs(centred).max() or 1)
    return np.asarray((centred - centred.mean()) / (centred.std() or 1))


def seasons(moments: Moments) -> Floats:
    """Return frequencies, in cycles a step, at which any column repeats: the clearest first."""
    longest = moments.groups == np.bincount(moments.groups).argmax()
    peaks = []
    for column in moments.values.T:
        known = longest & np.isfinite(column)
        if known.sum() >= _FEWEST_FOR_SEASON:
            peaks += _peaks(moments.clock[known], standardised(column[known]))
    if not peaks:
        return np.empty(0)
    found = [frequency for _, frequency in sorted(peaks, reverse=True)]
    resolution = 0.5 / max(np.ptp(moments.clock[longest]), 1)
    # A season that is no sine has overtones, each too faint to be found alone.
    overtones = [k * min(found[:3]) for k in range(2, _HARMONICS + 1)]
    distinct: list[float] = []
    for frequency in found + overtones:
        if frequency < 0.5 + resolution and all(abs(frequency - f) > resolution for f in distinct):
            distinct.append(frequency)
    return np.array(distinct[: min(_MOST_WAVES, len(moments.clock) // 12)])


def _peaks(clock: Floats, values: Floats) -> list[tuple[float, float]]:
    """Return the height and frequency of each line that stands out of the spectrum around it."""
    near = np.abs(clock - clock[len(clock) // 2]) <= 2 * len(clock)
    if near.sum() < _FEWEST_FOR_SEASON:
        return []
    clock, values = clock[near] - clock[near][0], values[near]
    series = np.interp(np.arange(round(clock[-1]) + 1), clock, values)
    if len(series) < _FEWEST_FOR_SEASON:
        return []
    ramp = np.linspace(-1, 1, len(series))
    series = series - series.mean() - ramp * (ramp @ series) / (ramp @ ramp)
    # Without its memory a slow series has a flat spectrum, in which a line shows.
    series = series[1:] - series[:-1] * (series[1:] @ series[:-1]) / (series @ series + 1e-12)
    size = 4 * fft.next_fast_len(len(series), real=True)
    power = np.log(np.abs(fft.rfft(series * np.hanning(len(series)), size)) ** 2 + 1e-12)
    floor = np.repeat(ndimage.median_filter(power[::4], 41, mode="mirror"), 4)[: len(power)]
    before, after = np.r_[power[1], power[:-1]], np.r_[power[1:], power[-2]]
    heights = power - floor
    # Noise gives exponential powers, whose median is log 2 times their mean.
    clear = heights > np.log((np.log(len(series)) + 4) / np.log(2))
    tops = np.flatnonzero(clear & (power > before) & (power > after))
    # The side lobes of a tall line are no lines.
    tops = tops[(tops > 6) & (power[tops] >= ndimage.maximum_filter1d(power, 17)[tops])]
    shifts = (after - before)[tops] / (2 * (2 * power - before - after)[tops])
    return list(zip(heights[tops].tolist(), ((tops + shifts) / size).tolist(), strict=True))


def _unit_indicators(codes: Ints) -> sparse.csr_array:
    """Return a column of length 1 for each code, which is zero in the rows of other codes."""
    entries = 1 / np.sqrt(np.bincount(codes))[codes]
    return sparse.csr_array((entries, codes, np.arange(len(codes) + 1)))
