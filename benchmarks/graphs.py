"""Graphs: accuracy beside the peers, weak links, real tables, false edges, and cost.

python -m benchmarks.graphs simulated|flawed|weak|pooled|labelled|real|independent|cost
"""

import argparse
import os
import resource
import time
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc import catalog, discover
from rcc.cli.output import print_table
from rcc.data.columns import Column
from rcc.data.real import BUNDLED_LABELS, harvest, read_labels
from rcc.data.shards.graphs import KnownGraph
from rcc.inference.graph.edges import Found, find_edges, settle
from rcc.inference.graph.structure import compare
from rcc.models.store import bundled, restore
from rcc.preparation.knowledge import Knowledge
from rcc.simulate.draws import Rows
from rcc.simulate.graphs import SHAPE_FOLD, Flaws, GraphSimulator
from rcc.stats.intervals import bootstrap_interval
from rcc.support.arrays import Flags, Floats
from rcc.support.dags import Constraints
from rcc.training.benchmark.graph.peers import PEERS, scored
from rcc.training.tasks.graph.evaluation import arrow_figures
from rcc.training.tasks.graph.real import (
    LabelledTable,
    labelled_tables,
    simulated_pairs,
    surveyed,
    with_real_stage,
)
from rcc.training.tasks.graph.task import compare_drawn
from rcc.training.tasks.pairs.real import MOST_SIMULATED, real_examples

TABLES = Path(os.environ.get("RCC_DATA_DIR", "../shared/data")) / "tables"
Method = Callable[[KnownGraph], Flags]


def simulator(columns: int, rows: int, clean: float = 1, empty: float = 0) -> GraphSimulator:
    return GraphSimulator(
        rows=Rows(fewest=rows, typical=rows, most=rows),
        columns=(columns, columns),
        edges_per_column=(1, 2),
        empty=empty,
        flaws=Flaws(clean=clean),
    )


def peer_scores(columns: Sequence[Column]) -> Floats:
    return scored(np.column_stack([column.values for column in columns]))


def as_drawn(found: Found) -> Flags:
    """An unoriented edge points both ways, as those of PC and GES do."""
    return np.asarray(found.edges | (found.edges & ~found.oriented).T)


def with_interval(values: Any) -> str:
    values = np.asarray(values, float)
    low, high = bootstrap_interval(values, np.ones(len(values)), np.arange(len(values)).astype(str))
    return f"{values.mean():.2f} ({low:.2f} to {high:.2f})"


def accuracy(model: Any, clean: float, triples: int, rivals: bool) -> None:
    """Directed F1 counts arrows only: an unoriented edge is neither right nor wrong."""
    methods: dict[str, Method] = {"graph": lambda item: as_drawn(find_edges(model, item.columns))}
    if rivals:
        methods["PC"] = lambda item: PEERS["pc"].search(peer_scores(item.columns))
        methods["GES"] = lambda item: PEERS["ges"].search(peer_scores(item.columns))
    if triples:
        source = GraphSimulator(structure="paper", rows=Rows(fewest=1000, typical=1000, most=1000))
        paper = catalog.make_learner("graph_paper").fit(source.sample(triples))
        methods["graph_paper"] = lambda item: as_drawn(find_edges(paper, item.columns))
    corpus = simulator(10, 1000, clean).sample(50, 0, "unseen")
    rows, f1 = [], {}
    for name, method in methods.items():
        scores = [compare_drawn(method(item), item.edges) for item in corpus]
        f1[name] = np.array([score["directed"]["f1"] for score in scores])
        skeleton, shd = [s["skeleton"]["f1"] for s in scores], [s["shd"] for s in scores]
        rows.append([name, *map(with_interval, (f1[name], skeleton, shd))])
    print_table(["method", "directed F1", "skeleton F1", "SHD"], rows)
    if rivals:
        rival = max(("PC", "GES"), key=lambda name: f1[name].mean())
        print(f"\nLead over {rival}: {with_interval(f1['graph'] - f1[rival])}")


def weak(model: Any, rivals: bool) -> None:
    """Count links, whatever their direction, in tables where many are faint."""
    # That module imports this one.
    from benchmarks.graph_designs import weak_links

    counts: dict[str, list[tuple[int, int, int]]] = {}
    for seed in range(10):
        case = weak_links(np.random.default_rng(seed))
        names = [f"v{j}" for j in range(len(case.truth))]
        graph = discover(case.frame, model=model)
        scores = {
            "graph": graph.compare([(names[i], names[j]) for i, j in np.argwhere(case.truth)])
        }
        if rivals:
            drawn = PEERS["boss"](case.frame, seed).loc[names, names].to_numpy()
            scores["BOSS"] = compare_drawn(drawn, case.truth)
        for name, score in scores.items():
            found = score["true_edges"], score["skeleton"]["right"], score["extra"]
            counts.setdefault(name, []).append(found)
    rows = [
        [name, found[0][0], *map(with_interval, np.transpose(found)[1:])]
        for name, found in counts.items()
    ]
    print_table(["method", "true links a table", "true links found", "false links"], rows)


def pooled(model: Any) -> None:
    """Stack six experiments, each of which shifts every column of a simulated table."""
    rng, rows = np.random.default_rng(0), []
    for item in simulator(8, 900).sample(15, 0, "unseen"):
        shifts = np.repeat(rng.standard_normal((6, 8)), 150, axis=0)
        stacked = item.values + shifts * item.values.std(axis=0)
        tables = (item.values, stacked, rng.permutation(stacked))
        found = [find_edges(model, replace(item, values=values).columns) for values in tables]
        rows.append([compare(one.edges, item.edges)["shd"] for one in found])
    names = ("one experiment", "six, stacked", "six, shuffled")
    spread = map(with_interval, np.transpose(rows))
    print_table(["table", "SHD"], [list(row) for row in zip(names, spread, strict=True)])


def labelled(model: Any, rivals: bool) -> None:
    """Judge each fold of the real corpus by a second stage that learned from the other folds."""
    tables = list(labelled_tables(read_labels(BUNDLED_LABELS)))
    corpus, folds = harvest(read_labels(BUNDLED_LABELS))
    pairs = real_examples(model.featurizer_.pair_features_, corpus, 0)
    seen, simulated = surveyed(model, tables), simulated_pairs(model, MOST_SIMULATED, 0)
    first_stage = copy(model)
    first_stage.real_stage_ = None
    judges = {}
    # The first stage borrowed columns' shapes from one fold, so that one is not held out.
    for fold in np.setdiff1d(folds, SHAPE_FOLD):
        others = [one for one in seen if one.table.fold != fold]
        kept = pairs[np.resize(folds != fold, len(pairs.embedded))]
        judges[fold] = with_real_stage(first_stage, others, kept, simulated, 0)
    found: list[Found] = []
    released: list[Found] = []
    tables = [table for table in tables if table.fold in judges]
    for table, survey in (one for one in seen if one.table.fold in judges):
        width = len(table.columns)
        for judge, results in ((judges[table.fold], found), (first_stage, released)):
            relations = judge.surveyed_relations(survey, width)
            results.append(settle(judge, table.columns, relations, Constraints.none(width)))
    arrows = {
        "graph": [one.oriented for one in found],
        "first stage alone, every edge an arrow": [one.edges for one in released],
    }
    print_arrows(tables, arrows)
    if rivals:
        print_rivals(tables, arrows["graph"])


def print_rivals(tables: Sequence[LabelledTable], ours: Sequence[Flags]) -> None:
    """GES is slow, so this takes the first fold."""
    arrows = {"graph, fold 0": [m for t, m in zip(tables, ours, strict=True) if t.fold == 0]}
    tables = [table for table in tables if table.fold == 0]
    for name in ("PC", "GES"):
        arrows[name] = []
        for table in tables:
            values = peer_scores(table.columns)
            # Neither takes a column that others add up to.
            values += 1e-3 * np.random.default_rng(0).standard_normal(values.shape)
            arrows[name].append(PEERS[name.lower()].search(values))
    print_arrows(tables, arrows)


def print_arrows(tables: Sequence[LabelledTable], arrows: Mapping[str, Sequence[Flags]]) -> None:
    names, rows = ("arrows_right", "causal_directed", "confounded_directed"), []
    for (method, drawn), by_family in product(arrows.items(), (True, False)):
        found = arrow_figures(tables, drawn, by_family)
        cells = [
            "{:.2f} ({:.2f} to {:.2f})".format(found[n], *found[f"{n}_interval"]) for n in names
        ]
        rows.append([method, "families" if by_family else "pairs", len(tables), *cells])
    print_table(["method", "equal weight to", "tables", *names], rows)


def real(model: Any) -> None:
    car_names = "mpg cylinders displacement horsepower weight acceleration modelyear origin name"
    cars = pd.read_csv(TABLES / "auto-mpg.data", sep=r"\s+", names=car_names.split(), na_values="?")
    shell_names = ["Sex", "Len", "Diam", "Hei", "WhW", "ShkW", "VisW", "ShlW", "Rings"]
    shells = pd.read_csv(TABLES / "abalone.data", names=shell_names)
    for name, frame, target, category in (
        ("auto-mpg", cars.drop(columns="name"), "mpg", "origin"),
        ("abalone", shells, "Rings", "Sex"),
    ):
        graph = discover(frame, model=model, target=target, categorical=[category])
        broken = graph.breaking(Knowledge.read(TABLES / f"{name}.knowledge.txt"))
        listed = ", ".join(f"{edge.cause} → {edge.effect}" for edge in broken)
        print(f"\n{name}: {graph}\nAgainst its tiers or forbidden: {len(broken)} ({listed})")


def independent(model: Any) -> None:
    rows = []
    for count in (200, 1000, 5000):
        corpus = simulator(10, count, empty=1).sample(50, 0, "test")
        edges = [find_edges(model, item.columns)[0].sum() for item in corpus]
        rows.append([count, with_interval(edges)])
    print_table(["rows", "edges among ten independent columns"], rows)


def cost(model: Any) -> None:
    rows = []
    for columns, count in ((20, 10_000), (100, 1000), (200, 5000)):
        (item,) = simulator(columns, count).sample(1, 0, "unseen")
        wall, cpu = time.perf_counter(), time.process_time()
        graph = discover(item.values, model=model)
        spent = [time.perf_counter() - wall, time.process_time() - cpu]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        f1 = compare(graph.adjacency, item.edges)["directed"]["f1"]
        rows.append([columns, count, *spent, peak, f1])
    print_table(["columns", "rows", "seconds", "CPU seconds", "peak MB", "directed F1"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["simulated", "flawed", "weak", "pooled", "labelled", "real", "independent", "cost"]
    parser.add_argument("part", choices=parts)
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--model", type=Path, help="a model's folder (default: the bundled one)")
    parser.add_argument("--triples", type=int, default=0, help="train the paper's method on these")
    options = parser.parse_args()
    model = restore(options.model) if options.model else bundled("graph")
    if options.part == "real":
        real(model)
    elif options.part == "labelled":
        labelled(model, not options.alone)
    elif options.part == "weak":
        weak(model, not options.alone)
    elif options.part == "pooled":
        pooled(model)
    elif options.part == "independent":
        independent(model)
    elif options.part == "cost":
        cost(model)
    else:
        accuracy(model, float(options.part == "simulated"), options.triples, not options.alone)


if __name__ == "__main__":
    main()
