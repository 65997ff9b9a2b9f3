"""Tables whose graph is known, and the public ones among them. They are for reporting only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc.data.collections.public import data_folder
from rcc.data.columns import Kind
from rcc.data.tables.table import Table, read_table
from rcc.diagnostics import Code, remark
from rcc.errors import InputError

_SACHS = ("experiments/sachs-edges.csv", "experiments/sachs.csv")
# Each set's edges, its table, and any targets. Its last file stands for it, and for no other.
KNOWN_GRAPHS = {
    "danube": ("danube/edges.csv", "danube/discharge.csv"),
    "sachs": (*_SACHS, "experiments/sachs-conditions.csv"),
    "sachs-untreated": _SACHS,
}


@dataclass(frozen=True, eq=False)
class GraphSet:
    """A table, its true edges as (cause, effect), and what a method is told of its rows."""

    table: Table
    edges: Sequence[Sequence[str]]
    time: str | None = None
    condition: str | None = None
    intervened: Mapping[Any, Sequence[str]] = field(default_factory=dict)

    def shown(self, seed: int = 0) -> pd.DataFrame:
        """Return the variables, standardised and shuffled, so that no unit or place tells a cause.

        The condition and the time are the index, and `attrs` holds the keywords of `discover`.
        """
        design = [name for name in (self.condition, self.time) if name]
        columns, skipped = self.table.usable_columns()
        usable = [column.name for column in columns if column.name not in design]
        for name, reason in skipped.items():
            if name not in design:
                detail = f"No method is shown the column {name!r}: {reason}"
                remark(Code.NOTICE.of(detail=detail), self.table.source)
        if len(usable) < 2:
            raise InputError(f"{self.table.source}: A graph needs two columns that vary.")
        order = np.random.default_rng(seed).permutation(len(usable))
        frame = pd.DataFrame({usable[j]: self._values(usable[j]) for j in order})
        numeric = frame.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
        frame[numeric.columns] = (numeric - numeric.mean()) / numeric.std(ddof=0)
        if design:
            frame = frame.set_index([pd.Index(self._values(name), name=name) for name in design])
        if self.time:
            frame = frame.sort_index(kind="stable")
        frame.attrs = {key: getattr(self, key) for key in ("time", "condition", "intervened")}
        return frame

    def _values(self, name: str) -> Any:
        column = self.table.column(name)
        if column.kind == Kind.CATEGORICAL or name == self.condition:
            texts = pd.Series(self.table.texts(name).to_pylist()).str.strip()
            return pd.Categorical(texts.mask(np.isnan(column.values)))
        if column.is_date and name == self.time:
            return pd.to_datetime(column.values, unit="s")
        return column.values


def graph_files(*names: str) -> list[Path]:
    return list(dict.fromkeys(data_folder() / file for n in names for file in KNOWN_GRAPHS[n]))


def find_graph_set(name: str) -> Path | None:
    """Return the file that stands for a known set, if all of its files are there."""
    files = graph_files(name)
    return files[-1] if all(file.is_file() for file in files) else None


def read_graph_set(path: Path) -> GraphSet:
    """Read the known set for which `find_graph_set` returned `path`."""
    name = next(name for name in KNOWN_GRAPHS if graph_files(name)[-1] == path)
    edge_file, table_file = graph_files(name)[:2]
    table, edges = read_table(table_file), _rows(edge_file, "cause", "effect")
    if name == "danube":
        return GraphSet(table, edges, time="date")
    conditions = table.texts("condition").to_pylist()
    if name == "sachs-untreated":
        untreated = np.flatnonzero(np.array(conditions) == "cd3cd28")
        proteins = [column for column in table.names if column != "condition"]
        return GraphSet(table.split(proteins, [untreated])[0], edges)
    # The file also lists further experiments, which are not in this table.
    targets = {
        value: [target] if target else []
        for value, target in _rows(path, "condition", "target")
        if value in conditions
    }
    return GraphSet(table, edges, condition="condition", intervened=targets)


def _rows(path: Path, *names: str) -> list[tuple[str, ...]]:
    table = read_table(path, header=True)
    return list(zip(*(table.texts(name).to_pylist() for name in names), strict=True))
