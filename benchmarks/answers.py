"""The cost of a whole answer with the bundled model: `python -m benchmarks.answers`."""

import sys
import tracemalloc

import numpy as np

import rcc
from benchmarks.timing import best_time, limited_threads, numpy_embedding
from rcc.models.features.jarfo import JarfoFeatures
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother

# The targets: how many times faster than the NumPy embedding, and the memory for a million rows.
TARGET_RATIO, JARFO_RATIO = 30, 10
MOST_BYTES = 10**9


def thousand_row_pairs(count: int) -> rcc.Pairs:
    drawn = Mother(rows=Rows(fewest=1000, typical=1000, most=1000)).sample(
        2 * count, split="benchmark"
    )
    return rcc.Pairs(pair for pair in drawn.pairs if pair.rows == 1000)[:count]


def yardstick(pairs: rcc.Pairs) -> float:
    """Return the seconds a pair of the float64 NumPy embedding with 3 × 1,000 features."""
    embedding = rcc.KernelMeanEmbedding().fit(pairs)
    few = pairs[:10]
    return best_time(
        lambda: numpy_embedding(few, embedding.frequencies_, embedding.phases_), 3
    ) / len(few)


def main() -> int:
    model, pairs = rcc.load(), thousand_row_pairs(500)
    with limited_threads(1):
        plain = yardstick(pairs)
        scores = best_time(lambda: model.causation_score(pairs), 3) / len(pairs)
        verdicts = best_time(lambda: rcc.infer_all(pairs, model=model), 3) / len(pairs)
        jarfo = JarfoFeatures().fit(pairs)
        features = best_time(lambda: jarfo.transform_both(pairs), 3) / len(pairs)
    print(f"NumPy float64 embedding alone: {1000 * plain:.1f} ms a pair")
    costs = {"probabilities": scores, "whole verdict": verdicts, "Jarfo's features": features}
    for name, seconds in costs.items():
        print(f"{name}: {1000 * seconds:.2f} ms a pair, {plain / seconds:.0f} times faster")

    x, noise = np.random.default_rng(0).standard_normal((2, 1_000_000))
    y = np.sin(x) + noise
    tracemalloc.start()
    rcc.infer(x, y, model=model)
    peak = tracemalloc.get_traced_memory()[1]
    print(f"a million rows: {peak / 1e6:.0f} MB, {peak / (2 * x.nbytes):.0f} times the input")
    is_slow = plain / verdicts < TARGET_RATIO or plain / features < JARFO_RATIO
    return int(is_slow or peak > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
