"""What the benchmarks share: a timer, a thread limit and the yardstick they are measured by."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest import mock

import numpy as np
from numpy.typing import DTypeLike
from threadpoolctl import threadpool_limits

from rcc.data.pairs import Pairs
from rcc.support.arrays import Floats

# Their cosines at 3,000 features take 24 MB.
_ROWS_AT_ONCE = 1000


def best_time(
    function: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Return the seconds of the fastest run, which other load on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Limit the library's kernels, BLAS and OpenMP alike."""
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(count)), threadpool_limits(count):
        yield


def numpy_embedding(
    pairs: Pairs, frequencies: Floats, phases: Floats, dtype: DTypeLike = np.float64
) -> Floats:
    """Return the embedding as NumPy writes it: the cosine of a matrix product, then the mean."""
    frequencies, phases = frequencies.astype(dtype), phases.astype(dtype)
    features = np.zeros((len(pairs), len(phases)))
    for row, pair in zip(features, pairs, strict=True):
        z = ((pair.values - pair.values.mean(axis=0)) / pair.values.std(axis=0)).astype(dtype)
        # In pieces, or 100,000 rows would need gigabytes and flatter the comparison.
        for start in range(0, pair.rows, _ROWS_AT_ONCE):
            row += np.cos(z[start : start + _ROWS_AT_ONCE] @ frequencies + phases).sum(axis=0)
        row *= 2 / pair.rows
    return features
