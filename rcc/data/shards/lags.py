"""Two series whose relation is known, and their stored form: Parquet, one row a recording."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rcc.data.relations import RELATIONS
from rcc.data.shards.store import FINITE, VARYING, ShardFormat, lengths, lists, one_of
from rcc.data.timeline import Moments, in_order
from rcc.support.arrays import Floats

_ARRAYS = ("x", "y", "time", "group")
_CELLS = ("id", *_ARRAYS, "label", "lag", "family")
RECORDINGS = ShardFormat(
    "rcc.lags",
    "recording",
    {
        "x": VARYING,
        "y": VARYING,
        "time": VARYING,
        "group": FINITE,
        "label": one_of(RELATIONS),
        "lag": {"must not be negative": lambda lag: lag >= 0},
        "family": {},
    },
    [
        {
            "x, y, time and group must be equally long": lambda rows: (
                np.ptp([lengths(rows[name]) for name in _ARRAYS], axis=0) == 0
            )
        }
    ],
)


@dataclass(frozen=True, eq=False)
class Recording:
    """A single series has one group. `lag` is 0 unless one column causes the other."""

    id: str
    x: Floats
    y: Floats
    time: Floats
    group: Floats
    label: str
    lag: int
    family: str

    def moments(self) -> Moments:
        return in_order([self.x, self.y], self.time, self.group, complete=True)


def write_shard(corpus: list[Recording], path: Path) -> bytes:
    RECORDINGS.write({name: [getattr(one, name) for one in corpus] for name in _CELLS}, path)
    return b"".join(map(_digest, corpus))


def read_corpus(path: Path) -> list[Recording]:
    corpus = []
    for table in RECORDINGS.read(path):
        cells = [lists(table[n]) if n in _ARRAYS else table[n].to_pylist() for n in _CELLS]
        corpus += [Recording(*row) for row in zip(*cells, strict=True)]
    return corpus


def _digest(one: Recording) -> bytes:
    values = np.array([one.x, one.y, one.time, one.group], dtype=np.float64)
    return hashlib.sha256(f"{one.id} {one.label} {one.lag}".encode() + values.tobytes()).digest()
