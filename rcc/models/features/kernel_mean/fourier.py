"""Means of cosines over ragged samples: the empirical characteristic function, made fast."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from rcc.errors import InputError
from rcc.models.features.kernel_mean.fourier_kernels import (
    DEGREE,
    TAPS,
    band_means,
    standardise_in_place,
)
from rcc.support.arrays import Floats, Ints, Matrix
from rcc.support.compiled import map_threads, thread_count

# A band's top frequency advances this many radians a cell. More gives smaller grids, more aliasing.
_RADIANS_PER_CELL = 1.8
_KAISER_BETA = 0.99 * TAPS * (np.pi - _RADIANS_PER_CELL / 2)
# In cells. It bounds a band's tables; points beyond the grid are summed directly.
_MAX_HALF_WIDTH = 256
# High frequencies get grids of their own, so that the low ones keep a coarse grid.
_BAND_EDGES = (16.0, 64.0, 256.0)
# Keeps the density of a grid above zero.
_LOWEST_TOP_FREQUENCY = 1e-6
# These bound the memory of a batch, and change no result.
_BATCH_SAMPLES = 32
_BATCH_ROWS = 100_000
# Starting threads costs more than so few rows do.
_FEWEST_SHARED_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Band:
    """Frequencies of like size that involve the same columns."""

    features: Ints  # (k,) their places among all the frequencies
    axes: tuple[int, ...]  # the columns they involve
    turns: Floats  # (3, k) frequencies along those axes over 2 pi, padded with zeros
    phase_turns: Floats  # (k,)
    density: float  # cells a unit
    waves: Matrix  # (grid axes, cells from the centre, cosine or sine, k); empty without a grid
    readout: Floats  # (cosine or sine, k) of the phases, over the window's transform

    @classmethod
    def build(cls, frequencies: Floats, phases: Floats, features: Ints) -> "Band":
        frequencies, phases = frequencies[:, features], phases[features]
        axes = np.flatnonzero(frequencies.any(axis=1))
        turns = np.zeros((3, len(features)))
        turns[: len(axes)] = frequencies[axes] / (2 * np.pi)
        density = max(np.abs(frequencies).max(), _LOWEST_TOP_FREQUENCY) / _RADIANS_PER_CELL

        # A cube has more cells than usual samples have rows, so three axes are summed directly.
        gridded = len(axes) in (1, 2)
        steps = frequencies[axes if gridded else axes[:0]] / density
        centres = np.arange(_MAX_HALF_WIDTH if gridded else 0) + 0.5
        angles = steps[:, None, :] * centres[:, None]
        angles = (angles - 2 * np.pi * np.rint(angles / (2 * np.pi))).astype(np.float32)
        waves = np.ascontiguousarray(np.stack([np.cos(angles), np.sin(angles)], axis=2))
        readout = np.stack([np.cos(phases), np.sin(phases)]) / _window_transform(steps).prod(axis=0)
        return cls(
            features, tuple(axes.tolist()), turns, phases / (2 * np.pi), density, waves, readout
        )

    def write_means(self, columns: Floats, offsets: Ints, out: Matrix) -> None:
        """Fill this band's features of `out[0]`, and of `out[1]`, if any, for the mirror images."""
        padding = [0] * (3 - len(self.axes))
        mirror = [(1, 0, 2)[axis] for axis in self.axes]
        orientations = np.array([[*self.axes, *padding], mirror + padding][: len(out)], np.int64)
        shares_grid = self.axes == (0, 1)
        for sides in [slice(None)] if shares_grid else [slice(i, i + 1) for i in range(len(out))]:
            band_means(
                columns,
                offsets,
                orientations[sides],
                self.turns,
                self.phase_turns,
                self.density,
                _window_polynomials(),
                self.waves,
                self.readout,
                self.features,
                out[sides],
            )


def split_into_bands(frequencies: Floats, phases: Floats) -> list[Band]:
    column_bits = 2 ** np.arange(len(frequencies)) @ (frequencies != 0)
    sizes = np.searchsorted(_BAND_EDGES, np.abs(frequencies).max(axis=0))
    labels = column_bits * (len(_BAND_EDGES) + 1) + sizes
    return [Band.build(frequencies, phases, np.flatnonzero(labels == i)) for i in np.unique(labels)]


@cache
def _window_polynomials() -> Floats:
    """Return each tap of the Kaiser-Bessel window as a polynomial in a point's place in a cell."""
    fractions = (1 + np.cos(np.pi * (np.arange(32) + 0.5) / 32)) / 2
    distances = np.arange(TAPS) - (TAPS / 2 - 1) - fractions[:, None]
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (2 * distances / TAPS) ** 2)) / np.i0(_KAISER_BETA)
    return np.ascontiguousarray(np.polyfit(fractions, window, DEGREE), dtype=np.float64)


def _window_transform(radians_per_cell: Floats) -> Floats:
    root = np.sqrt(_KAISER_BETA**2 - (radians_per_cell * TAPS / 2) ** 2)
    return TAPS * np.sinh(root) / root / np.i0(_KAISER_BETA)


class CosineMeans:
    """`mean(cos(points @ frequencies + phases), axis=0)` for many samples of points, within 5e-5.

    `frequencies` has shape (columns, features), with one to three columns. A sample has shape
    (rows, columns); a single column may be flat. Any finite points are right, and those around the
    origin are quickest. Construction builds tables, so keep the object.
    """

    def __init__(self, frequencies: ArrayLike, phases: ArrayLike) -> None:
        self.frequencies = np.array(frequencies, dtype=np.float64, ndmin=2)
        self.phases = np.array(phases, dtype=np.float64)
        shape = self.frequencies.shape
        if len(shape) != 2 or shape[0] not in (1, 2, 3) or self.phases.shape != shape[1:]:
            raise InputError(
                "Expected frequencies of shape (1 to 3, features) and a phase for each feature, "
                f"found shapes {shape} and {self.phases.shape}."
            )
        if not (np.isfinite(self.frequencies).all() and np.isfinite(self.phases).all()):
            raise InputError("The frequencies and phases must be finite.")
        self._bands = split_into_bands(self.frequencies, self.phases)

    def __call__(self, samples: Sequence[ArrayLike], *, standardise: bool = False) -> Matrix:
        """Return the means, of shape (samples, features)."""
        return self._means(samples, standardise, sides=1)[0]

    def both(
        self, samples: Sequence[ArrayLike], *, standardise: bool = False
    ) -> tuple[Matrix, Matrix]:
        """Return the means, and those of the samples with their first two columns exchanged."""
        if len(self.frequencies) < 2:
            raise InputError("A single column has no mirror image.")
        forward, mirrored = self._means(samples, standardise, sides=2)
        return forward, mirrored

    def _means(self, samples: Sequence[ArrayLike], standardise: bool, sides: int) -> Matrix:
        arrays = [self._as_points(sample, number) for number, sample in enumerate(samples, 1)]

        def means_of(batch: slice) -> Matrix:
            columns, offsets = _stack_columns(arrays[batch], standardise)
            means = np.empty((sides, len(offsets) - 1, len(self.phases)), np.float32)
            for band in self._bands:
                band.write_means(columns, offsets, means)
            return means

        batches = _batches([len(points) for points in arrays])
        if len(batches) == 1:
            return means_of(batches[0])
        out = np.empty((sides, len(arrays), len(self.phases)), np.float32)
        map_threads(lambda batch: np.copyto(out[:, batch], means_of(batch)), batches)
        return out

    def _as_points(self, sample: ArrayLike, number: int) -> Floats:
        points = np.asarray(sample, dtype=np.float64)
        points = points[:, None] if points.ndim == 1 else points
        if points.shape[1:] != (len(self.frequencies),) or not len(points):
            raise InputError(
                f"Sample {number} has shape {points.shape}; "
                f"expected (rows, {len(self.frequencies)}) with at least one row."
            )
        return points


def standardised(points: Floats) -> Floats:
    """Return points (rows, columns) with mean 0 and variance 1; a constant column becomes zeros."""
    return _stack_columns([points], standardise=True)[0].T if len(points) else points


def _stack_columns(samples: Sequence[Floats], standardise: bool) -> tuple[Floats, Ints]:
    """Return a copy of the samples, of shape (columns, total rows), and where each one starts."""
    offsets = np.array([0, *accumulate(map(len, samples))], np.int64)
    columns = np.empty((samples[0].shape[1], offsets[-1]))
    np.concatenate([points.T for points in samples], axis=1, out=columns)
    # The kernels turn values into indices, unchecked.
    if not np.isfinite(columns).all():
        raise InputError("The points must be finite. Drop the rows with missing values.")
    if standardise:
        for column in columns:
            standardise_in_place(column, offsets)
    return columns, offsets


def _batches(sizes: Sequence[int]) -> list[slice]:
    """Cut the samples into runs that fit the processor's cache and give each thread some work."""
    if 0 < sum(sizes) < _FEWEST_SHARED_ROWS and len(sizes) <= _BATCH_SAMPLES:
        return [slice(0, len(sizes))]
    max_samples = min(_BATCH_SAMPLES, -(-len(sizes) // thread_count()))
    batches = []
    start = rows = 0
    for stop, size in enumerate(sizes, 1):
        rows += size
        if stop - start == max_samples or rows >= _BATCH_ROWS or stop == len(sizes):
            batches.append(slice(start, stop))
            start, rows = stop, 0
    return batches
