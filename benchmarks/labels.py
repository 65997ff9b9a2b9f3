"""The cost of one label, in a small capture and in a large one.

python -m benchmarks.labels [--pairs 1000000]
"""

import argparse
import time
from tempfile import TemporaryDirectory

import numpy as np

from rcc.cli.output import print_table
from rcc.data.collections.capture import Asked, CaptureWriter
from rcc.data.pairs import Pair

ANSWER = {"model": "m", "verdict": "forward", "score": 0.5, "unfamiliar": False}
SMALL, BATCH, LABELS = 1000, 1000, 200


def filled(folder: str, pairs: int) -> CaptureWriter:
    writer, values = CaptureWriter(folder), np.zeros((2, 2))
    for start in range(0, pairs, BATCH):
        writer.add(Asked(Pair(values, str(n)), ANSWER) for n in range(start, start + BATCH))
    return writer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    sizes, rng = (SMALL, parser.parse_args().pairs), np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        writers = [filled(f"{folder}/{size}", size) for size in sizes]
        seconds = np.zeros((LABELS, 2))
        # In turns, so that both meet the same disk.
        for ids, row in zip(
            np.transpose([rng.choice(n, LABELS, replace=False) for n in sizes]),
            seconds,
            strict=True,
        ):
            for j, writer in enumerate(writers):
                start = time.perf_counter()
                writer.label({str(ids[j]): "forward"})
                row[j] = time.perf_counter() - start
    medians = np.median(seconds, axis=0)
    rows = [[size, 1000 * one, one / medians[0]] for size, one in zip(sizes, medians, strict=True)]
    print_table(["pairs", "milliseconds a label", "ratio"], rows)


if __name__ == "__main__":
    main()
