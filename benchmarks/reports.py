"""Reports: the causes found in simulated tables, the coverage of their intervals, and the cost.

python -m benchmarks.reports roles | wide | coverage | cost [--against CHECKOUT]
"""

import argparse
import json
import subprocess
import sys
import warnings
from collections import Counter
from tempfile import TemporaryDirectory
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

WIDTH, WIDE = 10, 400
DENIALS = ("unrelated", "confounded")
NAMES = [f"v{j}" for j in range(WIDTH)]
TIERS = {
    "the target last": [NAMES[:-1], NAMES[-1:]],
    "three tiers, then the target": [NAMES[:3], NAMES[3:6], NAMES[6:9], NAMES[-1:]],
}
TIMED = """
import os, resource, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
import numpy, rcc
values = numpy.load(sys.argv[2])
rcc.report(values[:300, :4], "1").to_html()
runs = []
for _ in range(3):
    start = numpy.array([time.process_time(), time.perf_counter()])
    rcc.report(values, sys.argv[3]).to_html()
    runs.append([time.process_time(), time.perf_counter()] - start)
taken = numpy.min(runs, axis=0)
print([*taken.tolist(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024])
"""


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


def among_noise(case: Case, rng: Generator) -> Case:
    extra = WIDE - WIDTH
    values = np.hstack([rng.standard_normal((len(case.values), extra)), case.values])
    return Case(values, np.pad(case.edges, (extra, 0)))


def tally(case: Case, tiers: list[list[str]]) -> Counter[str]:
    counts, is_cause = Counter[str](), reachable(case.edges)[:, -1]
    names = [*(f"noise {j}" for j in range(len(is_cause) - WIDTH)), *NAMES]
    frame, known = pd.DataFrame(case.values, columns=names), [names[:-WIDTH] + tiers[0], *tiers[1:]]
    report = rcc.report(frame, NAMES[-1], knowledge=rcc.Knowledge(tiers=known))
    drivers = {driver.column: driver for driver in report.drivers}
    for j, name in enumerate(names[:-1]):
        driver = drivers.get(name)
        role = driver.role if driver else None
        found = {"direct": case.edges[j, -1], "causes": is_cause[j], "any": True}
        if case.totals is not None and driver and driver.interval is not None:
            covered = driver.interval[0] <= case.totals[j] <= driver.interval[1]
            found |= {"intervals": True, "covered": covered}
        found["other"] = not is_cause[j]
        marks = ["", *[" called"] * (role == "cause"), *[" denied"] * (role in DENIALS)]
        counts.update(key + mark for key, holds in found.items() if holds for mark in marks)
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
        "causes denied": ("causes denied", "causes"),
    }
    if cases[0].totals is not None:
        measures["coverage"] = ("covered", "intervals")
        measures["coverage among those called"] = ("covered called", "intervals called")
    rows = []
    for name, tiers in TIERS.items():
        tallies = [tally(case, tiers) for case in cases]
        rows.append([name, *(share(tallies, *keys) for keys in measures.values())])
    print_table(["knowledge", *measures], rows)


def cost(against: str | None) -> None:
    """Each run is a process of its own, which makes a small report, and then the best of three."""
    (item,) = simulator(20, 5000).sample(1, 0, "unseen")
    target = str(reachable(item.edges).sum(axis=0).argmax() + 1)
    runs = [("one core", ".", 1), ("two cores", ".", 2)]
    runs += [(f"{against}, one core", against, 1)] if against else []
    with TemporaryDirectory() as folder:
        np.save(path := f"{folder}/table.npy", item.values)
        figures = {
            name: json.loads(
                subprocess.check_output(
                    [sys.executable, "-W", "ignore", "-c", TIMED, str(cores), path, target],
                    cwd=checkout,
                )
            )
            for name, checkout, cores in runs
        }
    first = figures["one core"]
    rows = [[name, *one, one[0] / first[0], one[1] / first[1]] for name, one in figures.items()]
    print_table(["run", "CPU seconds", "seconds", "peak MB", "CPU ratio", "ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["roles", "wide", "coverage", "cost"])
    parser.add_argument("--tables", type=int, default=40)
    parser.add_argument("--split", default="unseen", help="the simulator's families, for `roles`")
    parser.add_argument("--against", help="a checkout of another version, for `cost`")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    if options.part == "roles":
        accuracy(nonlinear_cases(options.tables, options.split))
    elif options.part == "wide":
        accuracy([among_noise(one, rng) for one in nonlinear_cases(options.tables, options.split)])
    elif options.part == "coverage":
        accuracy([linear_case(rng) for _ in range(options.tables)])
    else:
        cost(options.against)


if __name__ == "__main__":
    main()
