"""Stored embeddings: Parquet shards with both orientations of each example."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rcc.data.corpus import Embedded
from rcc.data.relations import LABELS
from rcc.data.shards.store import FINITE, WEIGHT, ShardFormat, lengths, one_of, shards
from rcc.errors import InputError
from rcc.support.arrays import Matrix


def write_embedding(
    ids: Sequence[str], features: Embedded, width: int, path: Path, labels: Sequence[str] = LABELS
) -> None:
    def vectors(matrix: Matrix) -> pa.Array:
        return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])

    cells = {
        "id": ids,
        "label": features.labels,
        "weight": features.weights,
        "forward": vectors(features.forward),
        "mirrored": vectors(features.mirrored),
    }
    _format(width, labels).write(cells, path, compression="none")


def read_embedding(
    folder: Path, width: int, limit: int | None = None, labels: Sequence[str] = LABELS
) -> Embedded:
    """Read and validate the shards of a split, or only enough of them for `limit` examples."""
    if not folder.is_dir():
        raise InputError(f"{folder} holds no embedding. Run `dvc repro` to make one.")
    total = sum(pq.read_metadata(path).num_rows for path in shards(folder))
    total = min(total, limit or total)
    # Filled in place, since joining the shards would take twice the memory.
    features = np.empty((2, total, width), np.float32)
    found, weights = np.empty(total, np.array(labels).dtype), np.empty(total)
    ids: list[str] = []
    for shard in _format(width, labels).read(folder):
        table = shard[: total - len(ids)]
        rows = slice(len(ids), len(ids) + len(table))
        for matrix, name in zip(features, ("forward", "mirrored"), strict=True):
            matrix[rows] = np.asarray(table[name].combine_chunks().flatten()).reshape(-1, width)
        found[rows], weights[rows] = table["label"].to_pylist(), table["weight"].to_numpy()
        ids += table["id"].to_pylist()
        if len(ids) == total:
            break
    return Embedded(features[0], features[1], found, weights, ids=np.array(ids))


def _format(width: int, labels: Sequence[str]) -> ShardFormat:
    vector = {f"must hold {width} features": lambda column: lengths(column) == width, **FINITE}
    columns = {"label": one_of(labels), "weight": WEIGHT, "forward": vector, "mirrored": vector}
    return ShardFormat("rcc.embedding", "pair", columns)
