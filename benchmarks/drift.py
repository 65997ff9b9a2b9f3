"""Drift: how often batches of 200 pairs are flagged, as they are and with a quarter replaced.

python -m benchmarks.drift [--batches 200]
"""

import argparse
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

import rcc
from rcc.cli.output import print_table
from rcc.data.pairs import Pairs
from rcc.models.features.sketch import sketches
from rcc.ops.two_sample import ALPHA, Reference, distinct
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother, simulator_of
from rcc.stats.intervals import wilson_interval
from rcc.support.arrays import Floats

# Pairs in a batch, and the quarter of them that another source replaces.
BATCH, REPLACED = 200, 50


def walks(rng: Generator, rows: int) -> Floats:
    return rng.standard_normal((rows, 2)).cumsum(axis=0)


def rings(rng: Generator, rows: int) -> Floats:
    angles = rng.uniform(0, 2 * np.pi, rows)
    noise = rng.normal(0, rng.uniform(0.05, 0.3), (rows, 2))
    return np.column_stack([np.cos(angles), np.sin(angles)]) + noise


def ratings(rng: Generator, rows: int) -> Floats:
    opinions = rng.standard_normal((rows, 1)) * rng.uniform(0.5, 2) + rng.standard_normal((rows, 2))
    return np.clip(np.round(opinions), -2, 2)


def crossing_lines(rng: Generator, rows: int) -> Floats:
    x = rng.uniform(-1, 1, rows)
    y = x * rng.choice([-1, 1], rows) + rng.normal(0, rng.uniform(0.03, 0.3), rows)
    return np.column_stack([x, y])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=200)
    batches = parser.parse_args().batches
    model, rng = rcc.load(), np.random.default_rng(0)
    simulator = simulator_of(model.info_)
    assert simulator is not None
    mother, reference = simulator[0], Reference.of_model(model)

    def made(draw: Callable[[Generator, int], Floats]) -> Callable[[range], Pairs]:
        # With the simulator's numbers of rows, so that their length does not give them away.
        return lambda numbers: Pairs(draw(rng, Rows().draw(rng)) for _ in numbers)

    kinds = {
        "random walks": made(walks),
        "rings": made(rings),
        "five-point ratings": made(ratings),
        "crossing lines": made(crossing_lines),
        "the paper's simulator": lambda numbers: Mother(simulator="paper").sample(numbers, 1).pairs,
        "the simulator's held-out mechanisms": lambda n: mother.sample(n, 1, "unseen").pairs,
    }
    flagged = dict.fromkeys(["nothing", *kinds], 0)
    for batch in range(batches):
        numbers = range(batch * BATCH, (batch + 1) * BATCH)
        usual = sketches(mother.sample(numbers, 1).pairs)
        for name in flagged:
            odd = sketches(kinds[name](numbers[:REPLACED])) if name in kinds else usual[:REPLACED]
            traffic = distinct(np.concatenate([odd, usual[REPLACED:]]))
            flagged[name] += reference.nearest(traffic)[1].p_value < ALPHA
    rows = [
        [
            name,
            count / batches,
            "{:.2f} to {:.2f}".format(*wilson_interval(count / batches, batches)),
        ]
        for name, count in flagged.items()
    ]
    print_table(["a quarter replaced by", "flagged", "95% interval"], rows)


if __name__ == "__main__":
    main()
