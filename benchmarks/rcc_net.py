"""Trains `rcc_net` with its defaults and scores it: `python -m benchmarks.rcc_net [SEED]`.

It exits with 1 if the mean accuracy on AN, LS and MN-U misses the target, or one of them is absent.
"""

import sys
import time
from functools import partial

import numpy as np

import rcc
from benchmarks.answers import thousand_row_pairs
from benchmarks.model_card import accuracy, header, row
from benchmarks.timing import best_time, limited_threads
from rcc.data.collections.public import data_folder, find_benchmarks
from rcc.data.collections.reading import read_labelled
from rcc.simulate.pairs import Mother
from rcc.training.tasks.pairs.evaluation import predict_outcomes

# The mean accuracy that the learner is held to on `_TARGET_SETS`.
TARGET = 0.95
_TARGET_SETS = ("AN", "LS", "MN-U")
_PUBLIC_SETS = (*_TARGET_SETS, "SIM", "SIM-G", "tuebingen")


def print_scores(model: rcc.Learner, seed: int) -> bool:
    """Return whether the target is met."""
    sets = {
        split: Mother().sample(count, seed, split)
        for split, count in (("test", 2000), ("unseen", 1000))
    }
    present = find_benchmarks()
    sets |= {name: read_labelled(present[name]) for name in _PUBLIC_SETS if name in present}
    found = {name: predict_outcomes(model, corpus) for name, corpus in sets.items()}
    header(*found)
    row(*map(accuracy, found.values()))
    if absent := [name for name in _TARGET_SETS if name not in found]:
        print(f"\nThe target cannot be checked: {data_folder()} lacks {', '.join(absent)}.")
        return False
    mean = np.mean([found[name].summary()["accuracy"] for name in _TARGET_SETS])
    print(f"\nMean of {', '.join(_TARGET_SETS)}: {mean:.3f}; the target is {TARGET}")
    return bool(mean >= TARGET)


def print_cost(model: rcc.Learner) -> None:
    pairs = thousand_row_pairs(200)
    ours, bundled = (
        best_time(partial(m.assess, pairs), 3, time.process_time) / len(pairs)
        for m in (model, rcc.load())
    )
    print(f"{1000 * ours:.2f} ms a pair of 1,000 rows, {ours / bundled:.2f} of the bundled model's")


def main(seed: int = 0) -> int:
    training = Mother().sample(12_000, seed)
    with limited_threads(1):
        start = time.process_time()
        model = rcc.make_learner("rcc_net", random_state=seed).fit(training.pairs, training.labels)
        print(f"Trained on {len(training):,} pairs in {time.process_time() - start:.0f} s of CPU")
        met = print_scores(model, seed)
        print_cost(model)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
