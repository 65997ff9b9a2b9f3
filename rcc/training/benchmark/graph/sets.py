"""Opens a set of `benchmark --task graph`: a known one, or a user's table with its edges."""

from pathlib import Path
from typing import Any

import pandas as pd

from rcc.data.collections.graphs import KNOWN_GRAPHS, GraphSet, find_graph_set, read_graph_set
from rcc.data.collections.public import data_folder
from rcc.data.options import ReadOptions
from rcc.data.tables.table import read_table
from rcc.errors import InputError
from rcc.inference.graph.edge_files import read_edges
from rcc.preparation.conditions import read_conditions
from rcc.preparation.knowledge import edge_matrix
from rcc.preparation.question import Design, Question, as_table
from rcc.training.benchmark.graph.methods import as_pairs
from rcc.training.benchmark.protocol import _named

_EDGES = "edges.csv"


def open_sets(
    sets: Any, edges: Any, told: Question, reading: ReadOptions | None = None
) -> dict[str, GraphSet]:
    """`edges` and the time, condition and targets in `told` describe the user's own tables."""
    if sets is None and not (sets := list(filter(find_graph_set, KNOWN_GRAPHS))):
        raise InputError(f"No known graph is in {data_folder()}. Set RCC_DATA_DIR, or give --set.")
    named = _named({"table": sets} if isinstance(sets, pd.DataFrame) else sets, "set")
    is_described = edges is not None or told.time is not None or told.condition is not None
    if is_described and all(_is_known(source) for _, source in named):
        raise InputError("--edges, --time and --condition describe your own table. Give its --set.")
    return {
        name: _known(source.casefold()) if _is_known(source) else _own(source, edges, told, reading)
        for name, source in named
    }


def _is_known(source: Any) -> bool:
    return isinstance(source, str) and source.casefold() in KNOWN_GRAPHS


def _known(name: str) -> GraphSet:
    if path := find_graph_set(name):
        return read_graph_set(path)
    files = ", ".join(KNOWN_GRAPHS[name])
    raise InputError(f"{name} needs {files} in {data_folder()}. Set RCC_DATA_DIR to their folder.")


def _own(source: Any, edges: Any, told: Question, reading: ReadOptions | None) -> GraphSet:
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if not path.exists():
            raise InputError(
                f"{path} is neither a path nor a known set: {', '.join(KNOWN_GRAPHS)}."
            )
        if path.is_dir():
            path, edges = _only_table(path), path / _EDGES if edges is None else edges
        table = read_table(path, reading)
    else:
        table = as_table(source, ())
    if edges is None:
        raise InputError(f"{table.source} needs its true edges. Give them with --edges.")
    if isinstance(edges, str | Path):
        encoding = reading.encoding if reading else None
        edges = read_edges(Path(edges).expanduser(), table.names, encoding)
    edges = as_pairs(edges)
    time, condition = (None if n is None else table.name_of(n) for n in (told.time, told.condition))
    # What is wrong with the set is refused here, or it would count as each method's failure.
    edge_matrix(edges, [n for n in table.names if n not in (time, condition)], "A known edge")
    Design(time=table.column(time) if time else None)
    if condition:
        read_conditions(table, table.column(condition), told.intervened or {}, table.names)
    return GraphSet(table, edges, time, condition, told.intervened or {})


def _only_table(folder: Path) -> Path:
    others = [
        file
        for file in folder.glob("[!.]*")
        if file.is_file() and file.name != _EDGES and file.stem.upper() not in ("README", "LICENSE")
    ]
    if len(others) != 1:
        raise InputError(
            f"{folder} must hold one table and {_EDGES}, but it has {len(others)} other files. "
            "Name the table itself, and its edges with --edges."
        )
    return others[0]
