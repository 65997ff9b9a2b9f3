"""The stored corpus of series: Parquet shards with one row a series."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from rcc.data.corpus import Corpus
from rcc.data.series import SHORTEST, beside_reversal
from rcc.data.shards.pairs import label_cells, labelled, pair_digests, stored_columns
from rcc.data.shards.store import VARYING, WEIGHT, ShardFormat, lengths, lists, one_of

SERIES = ShardFormat(
    "rcc.series",
    "series",
    {
        "values": {
            f"must hold at least {SHORTEST} values": lambda column: lengths(column) >= SHORTEST,
            **VARYING,
        },
        "label": one_of(["forward", "backward", "independent"]),
        "weight": WEIGHT,
        "group": {},
        "family": {},
    },
)


def write_shard(corpus: Corpus, path: Path) -> bytes:
    """Validate and write series. Return their digests, which do not depend on the sharding."""
    values = stored_columns(corpus.pairs)[0]
    SERIES.write({"id": corpus.pairs.ids, "values": values, **label_cells(corpus)}, path)
    return pair_digests(corpus)


def read_corpus(path: Path) -> Corpus:
    """Read and validate one shard, or all the shards under a folder."""
    return Corpus.concatenate([_from_table(table) for table in SERIES.read(path)])


def _from_table(table: pa.Table) -> Corpus:
    rows = zip(lists(table["values"]), table["id"].to_pylist(), strict=True)
    return labelled([beside_reversal(values.astype(np.float64), id) for values, id in rows], table)
