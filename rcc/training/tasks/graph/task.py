"""Graphs as a `Task`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import field_validator

from rcc.data.collections.graphs import (
    KNOWN_GRAPHS,
    GraphSet,
    find_graph_set,
    graph_files,
    read_graph_set,
)
from rcc.data.shards.graphs import read_corpus, write_shard
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.inference.graph.discovery import find_graph
from rcc.inference.graph.structure import compare
from rcc.models.graph.base import embed
from rcc.models.graph.model import GraphModel
from rcc.models.store import BUNDLED
from rcc.preparation.knowledge import Knowledge, edge_matrix
from rcc.preparation.question import Question, as_table
from rcc.simulate.draws import Rows
from rcc.simulate.graphs import Flaws, GraphSimulator
from rcc.support.arrays import Flags
from rcc.support.settings import Settings
from rcc.training.evaluation import Report
from rcc.training.tasks.base import (
    Cost,
    Record,
    Task,
    columns_cost,
    holding_cost,
    ids_of,
    input_fault,
    size_of,
    term_count,
)
from rcc.training.tasks.graph import evaluation, real

MOST_SERVED_COLUMNS = 50
MOST_SERVED_CELLS = 500_000
_LONGEST_REASON = 300

Names = list[list[Any]] | None
Edges = list[tuple[Any, Any]] | None
# Pairs of (cause, effect), in which a pair given both ways is an unoriented edge.
Links = Sequence[Sequence[str]]


class GraphInput(Settings):
    columns: dict[Any, list[Any]]
    categorical: list[Any] | None = None
    numeric: list[Any] | None = None
    # `find_graph` checks these two, and the names in the rest.
    target: Any = None
    threshold: Any = None
    tiers: Names = None
    forbidden: Edges = None
    required: Edges = None
    skeleton: Names = None
    adjust: list[Any] | str | None = None
    group: Any = None
    time: Any = None
    randomised: list[Any] | None = None
    condition: Any = None
    intervened: dict[Any, list[Any]] | None = None
    id: Any = None

    @field_validator("categorical", mode="before")
    @classmethod
    def _blank_is_absent(cls, names: Any) -> Any:
        return names or None

    @field_validator("columns")
    @classmethod
    def _small_and_flat(cls, columns: dict[Any, list[Any]]) -> dict[Any, list[Any]]:
        cells = sum(map(len, columns.values()))
        if len(columns) > MOST_SERVED_COLUMNS or cells > MOST_SERVED_CELLS:
            raise ValueError(
                f"a served table may have {MOST_SERVED_COLUMNS} columns and "
                f"{MOST_SERVED_CELLS:,} cells. Send a sample, or use `rcc-causal graph`"
            )
        if any(isinstance(cell, list | dict) for column in columns.values() for cell in column):
            raise ValueError("a cell must be a number, a text or null")
        return columns


def _holding_cost(item: Record, columns: dict[str, list[Any]]) -> Cost:
    def names(key: str) -> set[str]:
        given = item.get(key) or []
        return set(map(str, given if isinstance(given, list) else [given]))

    adjusted, categorical = names("adjust"), names("categorical")
    if not adjusted and item.get("group") is None:
        return Cost()
    terms = {name: term_count(values, name in categorical) for name, values in columns.items()}
    # A name may be spelt loosely, or be a position, so an unknown one counts as the dearest.
    dearest, rows = max(terms.values(), default=0), max(map(len, columns.values()), default=0)
    held = sum(terms.get(name, dearest) for name in adjusted)
    one = holding_cost(rows, held + dearest)
    return Cost(one.seconds * max(len(columns) - len(adjusted), 1), one.bytes)


def _answer(model: GraphModel, record: Any) -> Record:
    try:
        if not isinstance(record, dict):
            raise InputError('An input is {"columns": {"name": [values], …}}.')
        if fault := input_fault(record, GraphInput.model_fields):
            raise InputError(fault)
        given = GraphInput.parse(record, "table")
        question = Question(
            outcome=given.target,
            is_joint=True,
            adjust=given.adjust or (),
            group=given.group,
            time=given.time,
            knowledge=Knowledge(given.tiers or (), given.forbidden or (), given.required or ()),
            numeric=given.numeric or (),
            randomised=given.randomised or (),
            condition=given.condition,
            intervened=given.intervened,
        )
        # The answer holds the warnings itself.
        with collected():
            table = as_table(given.columns, given.categorical or ())
            graph = find_graph(model, table, question, given.skeleton, given.threshold)
    except InputError as error:
        reason = str(error).removeprefix("table: ")[:_LONGEST_REASON]
        empty: Record = {key: [] for key in ("nodes", "edges", "hidden", "warnings", "diagnostics")}
        return empty | {"model": model.info_["name"], "reason": reason}
    return graph.to_dict() | {"reason": None}


def found_links(model: Any, frame: pd.DataFrame) -> Links:
    """Do as `rcc.discover` does, with a frame that `GraphSet.shown` gives."""
    with collected():
        edges = find_graph(model, as_table(frame, ()), Question(is_joint=True, **frame.attrs)).edges
    unoriented = [(edge.effect, edge.cause) for edge in edges if not edge.oriented]
    return [(edge.cause, edge.effect) for edge in edges] + unoriented


def compare_drawn(drawn: Flags, truth: Flags) -> Record:
    """Compare a matrix in which an unoriented edge points both ways, and is no arrow."""
    arrows = drawn & ~drawn.T
    return compare(arrows | np.triu(drawn & drawn.T), truth, arrows)


def score_links(links: Links, known: GraphSet) -> Record:
    names = known.table.names
    # A method for series may say that a column drives itself, which is no edge of the graph.
    links = [link for link in links if len(link) != 2 or len(set(link)) == 2]
    score = compare_drawn(
        edge_matrix(links, names, "An edge"), edge_matrix(known.edges, names, "A known edge")
    )
    counts = {key: score[key] for key in ("edges", "arrows", "reversed", "shd")}
    return {**score["directed"], "skeleton_f1": score["skeleton"]["f1"], **counts}


class GraphTask(Task):
    """Its corpus is a list of `KnownGraph`. A served input is `{"columns": {…}}`."""

    simulator = GraphSimulator
    metric = "f1"
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)

    embed = staticmethod(embed)

    learn_real = staticmethod(real.learn_real)
    real_reports = staticmethod(evaluation.real_reports)

    hits = staticmethod(evaluation.hits)
    evaluate = staticmethod(evaluation.evaluate)

    def benchmarks(self) -> dict[str, Path | None]:
        return {name: find_graph_set(name) for name in KNOWN_GRAPHS}

    def read_benchmark(self, path: Path) -> GraphSet:
        # As a method of this module, it brings all that `report` runs into the fingerprint.
        return read_graph_set(path)

    def report(self, model: GraphModel, corpus: Any) -> Report:
        if isinstance(corpus, GraphSet):
            return Report(score_links(found_links(model, corpus.shown()), corpus))
        return super().report(model, corpus)

    def outside_inputs(self, stage: str) -> list[Path]:
        if stage == "evaluate":
            return graph_files(*filter(find_graph_set, KNOWN_GRAPHS))
        # The features of an edge include the bundled pair model's answer.
        return [BUNDLED / "hybrid"] if stage == "embed" else []

    def answer(self, model: GraphModel, inputs: list[Record]) -> list[Record]:
        named = zip(inputs, ids_of(inputs), strict=True)
        return [_answer(model, record) | {"id": id} for record, id in named]

    def cost(self, item: Record) -> Cost:
        table = item["columns"] if isinstance(item.get("columns"), dict) else {}
        columns = {name: values for name, values in table.items() if isinstance(values, list)}
        width, cells = len(columns), sum(map(len, columns.values()))
        # Any value outside the columns may be a fault, whose report takes about a kilobyte.
        others = size_of(item | {"columns": None}).values + len(table)
        checking = Cost(6e-6 * others + 1e-7 * cells, 1200 * others + 16 * cells)
        if width > MOST_SERVED_COLUMNS or cells > MOST_SERVED_CELLS:
            return checking
        # The answer repeats a name in each of its edges.
        names = 8 * width * sum(map(len, columns))
        search = Cost(0.03 + 0.001 * width**2 + 1.2e-5 * cells, 2e7 + 330 * cells + names)
        holding = _holding_cost(item, columns)
        total = checking + columns_cost(columns.values())
        return total + Cost(search.seconds + holding.seconds, max(search.bytes, holding.bytes))

    def reference_inputs(self) -> list[Record]:
        simulator = GraphSimulator(
            rows=Rows(fewest=200, typical=200, most=200),
            columns=(4, 4),
            edges_per_column=(1, 1),
            empty=0,
            flaws=Flaws(clean=1),
        )
        return [
            {"columns": {column.name: column.values.round(4).tolist() for column in item.columns}}
            for item in simulator.sample(3, 0, "reference")
        ]

    def scores(self, answers: list[Record]) -> list[float]:
        """Return the probability of the edges that lead rightwards, less that of the others."""

        def lean(answer: Record) -> float:
            at = answer["nodes"].index
            return math.fsum(
                math.copysign(edge["probability"], at(edge["effect"]) - at(edge["cause"]))
                for edge in answer["edges"]
            )

        return [lean(answer) for answer in answers]

    def mirror(self, inputs: list[Record]) -> list[Record]:
        return [item | {"columns": dict(reversed(item["columns"].items()))} for item in inputs]
