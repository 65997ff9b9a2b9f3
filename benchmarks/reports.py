"""Reports: the causes found in simulated tables, the coverage of their intervals, and the cost.

python -m benchmarks.reports roles | coverage | cost
"""

import argparse
import resource
import time
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

import rcc
from benchmarks.graphs import simulator
from rcc.cli.output import print_table
from rcc.simulate.causes import noise
from rcc.stats.intervals import bootstrap_interval
from rcc.support.arrays import Flags, Floats
from rcc.support.dags import reachable

WIDTH = 10
NAMES = [f"v{j}" for j in range(WIDTH)]
TIERS = {
    "the target last": [NAMES[:-1], NAMES[-1:]],
    "three tiers, then the target": [NAMES[:3], NAMES[3:6], NAMES[6:9], NAMES[-1:]],
}


class Case(NamedTuple):
    """Columns are in causal order, with the target last. `totals` are their true effects on it."""

    values: Floats
    edges: Flags
    totals: Floats | None = None


def nonlinear_cases(count: int, split: str) -> list[Case]:
    """Sort the columns by their number of ancestors, which is a causal order."""
    cases = []
    for item in simulator(WIDTH, 1000).sample(count, 1, split):
        order = np.argsort(reachable(item.edges).sum(axis=0), kind="stable")
        cases.append(Case(item.values[:, order], item.edges[np.ix_(order, order)]))
    return cases


def linear_case(rng: Generator) -> Case:
    """Only with straight lines is the true slope of each total effect beyond dispute."""
    edges = np.triu(rng.random((WIDTH, WIDTH)) < 0.3, 1)
    slopes = edges * rng.uniform(0.4, 1, edges.shape) * rng.choice([-1, 1], edges.shape)
    totals = np.linalg.inv(np.eye(WIDTH) - slopes)
    values = np.column_stack([noise(rng, 1000) for _ in range(WIDTH)]) @ totals
    return Case(values, edges, totals[:, -1])


def tally(case: Case, tiers: list[list[str]]) -> Counter[str]:
    counts, is_cause = Counter[str](), reachable(case.edges)[:, -1]
    frame = pd.DataFrame(case.values, columns=NAMES)
    for driver in rcc.report(frame, NAMES[-1], knowledge=rcc.Knowledge(tiers=tiers)).drivers:
        j, called = NAMES.index(driver.column), driver.role == "cause"
        found = {"direct": case.edges[j, -1], "causes": is_cause[j], "any": True}
        if case.totals is not None and driver.interval is not None:
            covered = driver.interval[0] <= case.totals[j] <= driver.interval[1]
            found |= {"intervals": True, "covered": covered}
        found["other"] = not is_cause[j]
        counts.update(name for name, holds in found.items() if holds)
        counts.update(f"{name} called" for name, holds in found.items() if holds and called)
    return counts


def share(tallies: list[Counter[str]], part: str, whole: str) -> str:
    parts, wholes = (np.array([one[key] for one in tallies], float) for key in (part, whole))
    tables = np.arange(len(tallies)).astype(str)
    low, high = bootstrap_interval(parts / np.maximum(wholes, 1), wholes, tables)
    return f"{parts.sum() / wholes.sum():.2f} ({low:.2f} to {high:.2f})"


def accuracy(cases: list[Case]) -> None:
    measures = {
        "direct causes found": ("direct called", "direct"),
        "all causes found": ("causes called", "causes"),
        "false among those called": ("other called", "any called"),
    }
    if cases[0].totals is not None:
        measures["coverage"] = ("covered", "intervals")
        measures["coverage among those called"] = ("covered called", "intervals called")
    rows = []
    for name, tiers in TIERS.items():
        tallies = [tally(case, tiers) for case in cases]
        rows.append([name, *(share(tallies, *keys) for keys in measures.values())])
    print_table(["knowledge", *measures], rows)


def cost() -> None:
    (item,) = simulator(20, 5000).sample(1, 0, "unseen")
    target = int(reachable(item.edges).sum(axis=0).argmax())
    start = time.process_time()
    rcc.report(item.values, str(target + 1)).to_html()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print_table(["CPU seconds", "peak MB"], [[time.process_time() - start, peak]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["roles", "coverage", "cost"])
    parser.add_argument("--tables", type=int, default=40)
    parser.add_argument("--split", default="unseen", help="the simulator's families, for `roles`")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.part == "roles":
        accuracy(nonlinear_cases(options.tables, options.split))
    elif options.part == "coverage":
        rng = np.random.default_rng(0)
        accuracy([linear_case(rng) for _ in range(options.tables)])
    else:
        cost()


if __name__ == "__main__":
    main()
