"""Graphs from experiments, from series, and with many weak links, all simulated.

python -m benchmarks.graph_designs [--tables 20] [--kinds …]
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

import rcc
from benchmarks.graphs import with_interval
from rcc.cli.output import print_table
from rcc.support.arrays import Flags, Floats
from rcc.training.evaluation import calibration_error


class Case(NamedTuple):
    """`truth[i, j]` says whether column i causes column j."""

    frame: pd.DataFrame
    truth: Flags
    told: dict[str, Any]


def _dag(rng: Generator, width: int, edges: int, low: float, high: float) -> Floats:
    slopes, (causes, effects) = np.zeros((width, width)), np.triu_indices(width, 1)
    chosen = rng.choice(len(causes), edges, replace=False)
    sizes = np.exp(rng.uniform(np.log(low), np.log(high), edges))
    slopes[causes[chosen], effects[chosen]] = rng.choice([-1, 1], edges) * sizes
    return slopes


def _case(rng: Generator, values: Floats, truth: Flags, **told: Any) -> Case:
    """Neither a column's place nor its scale may give its rank away."""
    names = [f"v{j}" for j in range(len(truth))]
    frame = pd.DataFrame((values - values.mean(axis=0)) / values.std(axis=0), columns=names)
    return Case(frame[list(rng.permutation(names))], truth, told)


def weak_links(rng: Generator) -> Case:
    slopes = _dag(rng, 20, 50, 0.04, 0.8)
    values = rng.standard_normal((10_000, 20)) @ np.linalg.inv(np.eye(20) - slopes)
    return _case(rng, values, slopes != 0)


def known_targets(rng: Generator, soft: bool = False) -> Case:
    """A linear Gaussian table, with 1,000 plain rows and 300 for each of half of its columns."""
    slopes, parts = _dag(rng, 10, 15, 0.4, 1.2), []
    targets = rng.permutation(10)[:5].tolist()
    for target in (None, *targets):
        own, noise = slopes.copy(), rng.standard_normal((1000 if target is None else 300, 10))
        if target is not None:
            own[:, target] *= soft
            noise[:, target] += rng.choice([-1, 1]) * rng.uniform(1, 3)
        parts.append(noise @ np.linalg.inv(np.eye(10) - own))
    intervened = {f"run {number}": [f"v{j}"] for number, j in enumerate(targets, 1)}
    case = _case(rng, np.vstack(parts), slopes != 0, condition="run", intervened=intervened)
    runs = np.repeat([f"run {number}" for number in range(6)], list(map(len, parts)))
    return case._replace(frame=case.frame.assign(run=runs))


def unknown_targets(rng: Generator) -> Case:
    return known_targets(rng)._replace(told={"condition": "run"})


def unknown_shifts(rng: Generator) -> Case:
    return known_targets(rng, soft=True)._replace(told={"condition": "run"})


def batches(rng: Generator) -> Case:
    """The targets are known, but each run also shifts and stretches every column a little."""
    case = known_targets(rng, soft=True)
    runs, values = pd.factorize(case.frame.run)[0], case.frame.drop(columns="run")
    values = values * rng.lognormal(0, 0.15, (6, 10))[runs] + rng.normal(0, 0.2, (6, 10))[runs]
    return case._replace(frame=np.exp(values).assign(run=case.frame.run))


def _timed(rng: Generator, values: Floats, truth: Flags) -> Case:
    case = _case(rng, values, truth, time="step")
    return case._replace(frame=case.frame.assign(step=np.arange(len(values))))


def _fading(values: Floats, kept: float) -> Floats:
    return np.asarray(lfilter([1 - kept], [1, -kept], values, axis=0))


def delays(rng: Generator) -> Case:
    """Links of 0 to 3 steps, in columns that are measured with a little error."""
    slopes, values = _dag(rng, 10, 13, 0.3, 0.8), np.zeros((1500, 10))
    for effect in range(10):
        drive = rng.standard_t(6, 1500)
        for cause in np.flatnonzero(slopes[:, effect]):
            drive += slopes[cause, effect] * np.roll(values[:, cause], rng.integers(4))
        values[:, effect] = (own := _fading(drive, rng.uniform(0.2, 0.8))) / own.std()
    return _timed(rng, values + rng.normal(0, 0.15, values.shape), slopes != 0)


def loops(rng: Generator) -> Case:
    """Two columns drive each other, three more do so in a ring, and each loop has an effect."""
    slopes, values = np.zeros((7, 7)), rng.standard_normal((1500, 7))
    slopes[[0, 1, 2, 3, 4, 1, 4], [1, 0, 3, 4, 2, 5, 6]] = rng.uniform(0.2, 0.45, 7)
    slopes *= rng.choice([-1, 1], (7, 7))
    for step in range(1, len(values)):
        values[step] += values[step - 1] @ (slopes + 0.4 * np.eye(7))
    return _timed(rng, values, slopes != 0)


def oversampled(rng: Generator) -> Case:
    """Slow columns, read by a noisy instrument some twenty times as fast as they move."""
    slopes, values = _dag(rng, 8, 9, 0.6, 1.2), np.zeros((8000, 8))
    for effect in range(8):
        drive = _fading(rng.standard_normal(8000), 0.95)
        drive = drive / drive.std() + np.roll(values @ slopes[:, effect], rng.integers(2, 12))
        values[:, effect] = (own := _fading(drive, 0.9)) / own.std()
    return _timed(rng, values + rng.normal(0, 0.3, values.shape), slopes != 0)


def rivers(rng: Generator) -> Case:
    """A tree of gauges. Near ones share their rain, and most water arrives within the step."""
    width, steps = 20, 4000
    truth, places = np.zeros((width, width), bool), np.zeros((width, 2))
    for gauge in range(1, width):
        below = rng.integers(max(gauge - 5, 0), gauge)
        truth[gauge, below], places[gauge] = True, places[below] + rng.normal(0, 1, 2)
    nearness = np.exp(-np.linalg.norm(places - places[:, None], axis=2) / rng.uniform(3, 10))
    weather = rng.standard_normal((steps, width)) @ np.linalg.cholesky(nearness).T
    rain = np.maximum(_fading(weather, 0.3) - 0.2, 0) ** 1.5
    flows = np.zeros((steps, width))
    for gauge in reversed(range(width)):
        own = _fading(rain[:, gauge], rng.uniform(0.4, 0.8)) + 2 * _fading(rain[:, gauge], 0.97)
        late, above = rng.uniform(0.1, 0.6), flows @ truth[:, gauge]
        flows[:, gauge] = (
            rng.lognormal(0, 0.5) * own + (1 - late) * above + late * np.roll(above, 1)
        )
    return _timed(rng, (flows * rng.lognormal(0, 0.03, flows.shape))[100:], truth)


def unrelated_walks(rng: Generator) -> Case:
    values = rng.standard_normal((3000, 8)).cumsum(axis=0) + 3 * rng.standard_normal((3000, 8))
    return _timed(rng, values, np.zeros((8, 8), bool))


KINDS: dict[str, Callable[[Generator], Case]] = {
    kind.__name__: kind
    for kind in (
        *(weak_links, known_targets, unknown_targets, unknown_shifts, batches),
        *(delays, loops, oversampled, rivers, unrelated_walks),
    )
}


def scored(case: Case, model: Any) -> tuple[list[float], Floats, Flags]:
    """Return the table's figures, and each edge's probability with whether it is true."""
    graph = rcc.discover(case.frame, model=model, **case.told)
    truth = {(f"v{i}", f"v{j}") for i, j in np.argwhere(case.truth)}
    score = graph.compare(truth)
    right = [
        (e.cause, e.effect) in truth or (not e.oriented and (e.effect, e.cause) in truth)
        for e in graph.edges
    ]
    figures = [score["directed"]["f1"], score["skeleton"]["f1"], score["skeleton"]["right"]]
    chances = np.array([edge.probability for edge in graph.edges])
    return [*figures, score["extra"], score["reversed"]], chances, np.array(right, bool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--model", help="a model's folder (default: the bundled one)")
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for name in options.kinds:
        cases = (KINDS[name](np.random.default_rng(seed)) for seed in range(options.tables))
        figures, chances, right = zip(*(scored(case, options.model) for case in cases), strict=True)
        f1, skeleton, *counts = np.transpose(figures)
        stated, true = np.concatenate(chances), np.concatenate(right)
        error = calibration_error(stated, 1.0 * true, np.ones(len(true))) if len(true) else None
        rows.append(
            [name, with_interval(f1), with_interval(skeleton), *np.mean(counts, axis=1), error]
        )
    header = [
        "tables",
        "F1",
        "skeleton F1",
        "links found",
        "false",
        "reversed",
        "calibration error",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
