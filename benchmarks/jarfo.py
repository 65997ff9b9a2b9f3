"""The cost of Jarfo's features for both orientations: `python -m benchmarks.jarfo`."""

import sys
import time

import rcc
from benchmarks.answers import thousand_row_pairs
from benchmarks.timing import best_time, limited_threads, numpy_embedding
from rcc.models.features.jarfo import JarfoFeatures

TARGET_RATIO = 10


def main() -> int:
    pairs = thousand_row_pairs(200)
    few = pairs[:5]
    embedding, jarfo = rcc.KernelMeanEmbedding().fit(pairs), JarfoFeatures().fit(pairs)
    with limited_threads(1):
        plain = best_time(
            lambda: numpy_embedding(few, embedding.frequencies_, embedding.phases_),
            3,
            time.process_time,
        ) / len(few)
        ours = best_time(lambda: jarfo.transform_both(pairs), 3, time.process_time) / len(pairs)
    print(f"NumPy float64 embedding: {1000 * plain:.1f} ms a pair of 1,000 rows")
    print(f"Jarfo, both orientations: {1000 * ours:.2f} ms a pair, {plain / ours:.0f} times faster")
    return int(plain / ours < TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
