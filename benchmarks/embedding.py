"""The embedding's speed and error beside the NumPy form. Exits with 1 if a target is missed."""

import sys
import time
from dataclasses import dataclass

import numpy as np

from benchmarks.timing import best_time, limited_threads, numpy_embedding
from rcc.data.pairs import Pairs
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.support.compiled import thread_count

# The targets. The error is the one that `KernelMeanEmbedding` documents.
MAX_ERROR = 1e-4
MIN_TWO_THREAD_GAIN = 1.6
# NumPy's time does not depend on the batch, so it gets only the first pairs, this many rows in all.
NUMPY_ROWS = 8000


@dataclass(frozen=True)
class Case:
    name: str
    pairs: int
    rows: int
    columns: int = 2
    bandwidth: float = 1.0
    min_speedup: float = 0.0


CASES = (
    Case("1,000 rows", pairs=1024, rows=1000, min_speedup=500),
    Case("100,000 rows", pairs=24, rows=100_000, min_speedup=2000),
    Case("1,000 rows, bandwidth 0.25", pairs=256, rows=1000, bandwidth=0.25),
    Case("1,000 rows, three columns", pairs=256, rows=1000, columns=3),
)


def draw_pairs(case: Case) -> Pairs:
    """Return pairs whose causes are heavy-tailed, skewed, normal and bounded in turn."""
    rng = np.random.default_rng(0)
    causes = (lambda size: rng.standard_t(3, size), rng.exponential, rng.normal, rng.uniform)
    items = []
    for number in range(case.pairs):
        x = causes[number % len(causes)](size=case.rows)
        y = np.tanh(x) + rng.uniform(0.1, 1) * rng.normal(size=case.rows)
        items.append((x, y, y + rng.normal(size=case.rows))[: case.columns])
    return Pairs(items)


def two_thread_gain(embedding: KernelMeanEmbedding, pairs: Pairs) -> float | None:
    """Return one thread's wall time over that of two, or None on a single core."""
    best = {1: np.inf, 2: np.inf}
    # In turn, so that a drift in the machine's speed falls on both.
    for threads in [1, 2] * 8:
        with limited_threads(threads):
            if thread_count() < threads:
                return None
            best[threads] = min(best[threads], best_time(lambda: embedding.transform(pairs), 2))
    return best[1] / best[2]


def measure(case: Case) -> list[str]:
    """Print a row of the table, and return the targets that it misses."""
    pairs = draw_pairs(case)
    embedding = KernelMeanEmbedding(1000, bandwidth=case.bandwidth).fit(pairs)
    few = pairs[: max(1, NUMPY_ROWS // case.rows)]
    plain = (few, embedding.frequencies_, embedding.phases_)
    cpu = time.process_time

    with limited_threads(1):
        error = np.abs(embedding.transform(few) - numpy_embedding(*plain)).max()
        double = best_time(lambda: numpy_embedding(*plain), 2, cpu) / len(few)
        single = best_time(lambda: numpy_embedding(*plain, np.float32), 2, cpu) / len(few)
        fast = best_time(lambda: embedding.transform(pairs), 7, cpu) / len(pairs)
        both = best_time(lambda: embedding.transform_both(pairs), 3, cpu) / len(pairs)
    gain = two_thread_gain(embedding, pairs)

    times = " | ".join(f"{1000 * seconds:,.3f}" for seconds in (double, single, fast, both))
    print(
        f"| {case.name} | {times} | {double / fast:,.0f}× | {single / fast:,.0f}× "
        f"| {f'{gain:.2f}×' if gain else 'one core'} | {error:.0e} |"
    )
    targets = {
        f"error within {MAX_ERROR}": error <= MAX_ERROR,
        f"{case.min_speedup:,} times NumPy": double / fast >= case.min_speedup,
        f"{MIN_TWO_THREAD_GAIN} times on two threads": gain is None or gain >= MIN_TWO_THREAD_GAIN,
    }
    return [f"{case.name}: {target}" for target, met in targets.items() if not met]


def main() -> int:
    print("Milliseconds a pair on one thread, 3 × 1,000 features.\n")
    print(
        "| pairs | NumPy float64 | NumPy float32 | `transform` | `transform_both` "
        "| against float64 | against float32 | two threads | largest error |"
    )
    print("|---" * 9 + "|")
    missed = [target for case in CASES for target in measure(case)]
    for target in missed:
        print(f"Missed the target of {target}.", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
