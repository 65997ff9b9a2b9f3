"""Tables whose causal graph is known, and their stored form: Parquet, one row a table."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rcc.data.columns import Column, Kind
from rcc.data.relations import RELATIONS
from rcc.data.shards.store import ShardFormat, lists
from rcc.support.arrays import Flags, Floats, Ints, Texts
from rcc.support.dags import reachable

_LISTS = ("kinds", "values", "edges", "confounded")


def _each_table(holds: Callable[[Any], Any]) -> Callable[[Any], list[bool]]:
    def check(frame: Any) -> list[bool]:
        rows = zip(*(lists(frame[name]) for name in _LISTS), strict=True)
        return [bool(holds(dict(zip(_LISTS, row, strict=True)))) for row in rows]

    return check


def _shapes_agree(row: Any) -> bool:
    width = len(row["kinds"])
    square = len(row["edges"]) == len(row["confounded"]) == width**2
    return width >= 2 and square and len(row["values"]) % width == 0


def _varies(row: Any) -> bool:
    columns = row["values"].reshape(-1, len(row["kinds"])).T
    return all(len(np.unique(column[~np.isnan(column)])) > 1 for column in columns)


def _is_acyclic(row: Any) -> bool:
    return not reachable(row["edges"].reshape(len(row["kinds"]), -1)).diagonal().any()


GRAPHS = ShardFormat(
    "rcc.graphs",
    "table",
    {name: {} for name in ("family", *_LISTS)},
    [
        {"values, kinds and edges must agree on two or more columns": _each_table(_shapes_agree)},
        {
            f"kinds must be {' or '.join(Kind)}": _each_table(
                lambda row: set(row["kinds"]) <= set(Kind)
            ),
            "no value may be infinite": _each_table(lambda row: not np.isinf(row["values"]).any()),
            "no column may be constant": _each_table(_varies),
            "the graph must be acyclic": _each_table(_is_acyclic),
        },
    ],
)


@dataclass(frozen=True, eq=False)
class KnownGraph:
    """`values` has shape (rows, columns), with NaN where a cell is missing.

    `edges[i, j]` says that column i causes column j, and `confounded[i, j]` that the two have a
    hidden parent in common.
    """

    id: str
    family: str
    kinds: tuple[Kind, ...]
    values: Floats
    edges: Flags
    confounded: Flags

    @property
    def columns(self) -> list[Column]:
        return [Column(f"x{j + 1}", self.values[:, j], kind) for j, kind in enumerate(self.kinds)]

    def labels(self, pairs: Ints) -> Texts:
        """Name the relation of each pair of columns. `independent` means only: no edge."""
        x, y = pairs.T
        cases = [self.edges[x, y], self.edges[y, x], self.confounded[x, y]]
        return np.array(RELATIONS, dtype="U11")[np.select(cases, [0, 1, 2], 3)]


GraphCorpus = list[KnownGraph]


def write_shard(corpus: GraphCorpus, path: Path) -> bytes:
    """Validate and write tables. Return their digests, which do not depend on the sharding."""

    def flattened(name: str, dtype: type) -> pa.Array:
        cells = [getattr(item, name).astype(dtype).ravel() for item in corpus]
        return pa.array(cells, pa.list_(pa.from_numpy_dtype(dtype)))

    cells = {
        "id": [item.id for item in corpus],
        "family": [item.family for item in corpus],
        "kinds": [[str(kind) for kind in item.kinds] for item in corpus],
        "values": flattened("values", np.float32),
        "edges": flattened("edges", np.bool_),
        "confounded": flattened("confounded", np.bool_),
    }
    GRAPHS.write(cells, path)
    return b"".join(map(_digest, corpus))


def read_corpus(path: Path) -> GraphCorpus:
    """Read and validate one shard, or all the shards under a folder."""
    corpus = []
    for table in GRAPHS.read(path):
        for row in table.to_pandas().to_dict("records"):
            width = len(row["kinds"])
            values, edges, confounded = (
                row[name].reshape(-1, width) for name in ("values", "edges", "confounded")
            )
            kinds = tuple(map(Kind, row["kinds"]))
            corpus.append(
                KnownGraph(row["id"], row["family"], kinds, values.astype(float), edges, confounded)
            )
    return corpus


def _digest(item: KnownGraph) -> bytes:
    arrays = (item.values, item.edges, item.confounded)
    heading = f"{item.id} {' '.join(item.kinds)}".encode()
    return hashlib.sha256(heading + b"".join(array.tobytes() for array in arrays)).digest()
