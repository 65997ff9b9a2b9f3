"""The stored corpus: Parquet shards with one row a pair."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rcc.data.columns import Kind
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import LABELS
from rcc.data.shards.store import VARYING, WEIGHT, ShardFormat, lengths, lists, one_of

PAIRS = ShardFormat(
    "rcc.corpus",
    "pair",
    {
        "label": one_of(LABELS),
        "weight": WEIGHT,
        "group": {},
        "family": {},
        "x": VARYING,
        "y": VARYING,
        "x_kind": one_of(Kind),
        "y_kind": one_of(Kind),
    },
    [{"x and y must be equally long": lambda frame: lengths(frame["x"]) == lengths(frame["y"])}],
)
is_corpus = PAIRS.recognises


def write_shard(corpus: Corpus, path: Path) -> bytes:
    """Validate and write pairs. Return their digests, which do not depend on the sharding."""
    PAIRS.write(_cells(corpus), path)
    return pair_digests(corpus)


def check_corpus(corpus: Corpus, source: Path) -> None:
    PAIRS.check(pa.table(_cells(corpus)), source)


def read_corpus(path: str | Path) -> Corpus:
    """Read and validate one shard, or all the shards under a folder."""
    return Corpus.concatenate([_from_table(table) for table in PAIRS.read(Path(path))])


def stored_columns(pairs: Pairs) -> list[pa.Array]:
    """Return x and y as columns of lists, in single precision if that loses nothing."""
    values = pairs.values
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    stored = narrow if np.array_equal(narrow, values) else values
    offsets = pa.array(pairs.offsets, pa.int32())
    return [pa.ListArray.from_arrays(offsets, stored[:, side]) for side in (0, 1)]


def label_cells(corpus: Corpus) -> dict[str, Any]:
    return {
        "label": corpus.labels,
        "weight": corpus.weights,
        "group": corpus.groups,
        "family": corpus.families,
    }


def labelled(pairs: Any, table: pa.Table) -> Corpus:
    """Invert `label_cells`."""
    known = (table[name].to_pylist() for name in ("label", "weight", "group", "family"))
    return Corpus.of(pairs, *known)


def pair_digests(corpus: Corpus) -> bytes:
    return b"".join(
        hashlib.sha256(
            f"{pair.id} {' '.join(pair.kinds)} {label} {weight}".encode() + pair.values.tobytes()
        ).digest()
        for pair, label, weight in zip(corpus.pairs, corpus.labels, corpus.weights, strict=True)
    )


def _cells(corpus: Corpus) -> dict[str, Any]:
    x, y = stored_columns(corpus.pairs)
    return {
        "id": corpus.pairs.ids,
        "x": x,
        "y": y,
        "x_kind": [str(pair.kinds[0]) for pair in corpus.pairs],
        "y_kind": [str(pair.kinds[1]) for pair in corpus.pairs],
        **label_cells(corpus),
    }


def _from_table(table: pa.Table) -> Corpus:
    described = (table[name].to_pylist() for name in ("id", "x_kind", "y_kind"))
    rows = zip(lists(table["x"]), lists(table["y"]), *described, strict=True)
    pairs = Pairs(
        Pair(np.stack([x, y], axis=1, dtype=np.float64), id, kinds=(Kind(x_kind), Kind(y_kind)))
        for x, y, id, x_kind, y_kind in rows
    )
    return labelled(pairs, table)
