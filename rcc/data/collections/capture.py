"""A server's capture folder: adds pairs, shadow answers and labels, and reads them back."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc.data.collections import capture_store as store
from rcc.data.collections.annotations import Collection
from rcc.data.collections.capture_store import DATABASE, MARKER, VALUE_TYPE, digest_of
from rcc.data.columns import Kind
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, mirror_labels
from rcc.data.sources import naming
from rcc.diagnostics import Code, remark
from rcc.errors import InputError

Line = dict[str, Any]
_COLUMNS = {
    "id": "str",
    "time": "datetime64[us, UTC]",
    "model": "str",
    "verdict": "str",
    "probability": "float64",
    "score": "float64",
    "unfamiliar": "bool",
    "relation": "str",
    "author": "str",
    "labelled": "str",
    "shadow_model": "str",
    "shadow_verdict": "str",
    "shadow_score": "float64",
}
# A page at a time, since a server cannot write while a query runs.
_NEWEST = """SELECT *,
        p.number = (SELECT max(number) FROM pairs WHERE id = p.id AND digest = p.digest) AS is_last
    FROM pairs p JOIN cells USING (number) LEFT JOIN shadows USING (number)
        LEFT JOIN labels USING (id, digest)
    WHERE number < ? AND (relation IS NOT NULL OR NOT ?) ORDER BY number DESC LIMIT 200"""
_ANSWERED = """SELECT digest, relation FROM pairs LEFT JOIN labels USING (id, digest)
    WHERE id = :id AND :id NOT IN superseded ORDER BY number DESC LIMIT 1"""
_SUPERSEDE = "REPLACE INTO superseded SELECT id FROM pairs WHERE id = ? LIMIT 1"
# Ids that wait for a working disk. This bounds their memory.
_MOST_UNWRITTEN = 100_000


@dataclass(frozen=True, eq=False)
class Traffic:
    """Captured pairs, oldest first, and a row of `records` for each.

    The columns are id, time, model, verdict, probability (of the likeliest relation), score,
    unfamiliar; the label's relation, author and time (labelled); shadow_model, shadow_verdict and
    shadow_score. What is not known is missing. Of several pairs with one id and the same values,
    only the last has the label.
    """

    pairs: Pairs
    records: pd.DataFrame

    def __len__(self) -> int:
        return len(self.pairs)


def read_traffic(path: str | Path, last: int | None = None) -> Traffic:
    """Read what `serve --capture` has kept, even while it runs: all, or the `last` pairs."""
    with naming(path):
        found = list(islice(newest_first(Path(path).expanduser()), last))[::-1]
    records = pd.DataFrame([line for line, _ in found], columns=list(_COLUMNS))
    records["time"] = pd.to_datetime(records["time"], format="ISO8601", utc=True)
    return Traffic(Pairs(pair for _, pair in found), records.astype(_COLUMNS))


def read_captured(folder: Path, *, with_labels: bool) -> Collection:
    """Return all the pairs, or with labels just those that have one."""
    collection = Collection()
    for line, pair in agreed(folder) if with_labels else list(newest_first(folder))[::-1]:
        # The same values under two ids must not fall on both sides of a split.
        collection.add(pair, target=line["relation"] or "", group=line["digest"])
    return collection


def agreed(folder: Path) -> list[tuple[Line, Pair]]:
    """Return the labelled pairs, oldest first, but for those that a copy contradicts."""
    found = list(newest_first(folder, labelled=True))[::-1]
    if not found:
        raise InputError("No captured pair has a label yet. Send some to POST /feedback.")
    if disputed := contradicted(found):
        defect = "another copy of it has a different label."
        remark(
            Code.UNUSABLE_PAIRS.of(
                count=len(disputed), total=len(found), id=found[min(disputed)][1].id, defect=defect
            )
        )
    return [one for place, one in enumerate(found) if place not in disputed]


def contradicted(found: Sequence[tuple[Line, Pair]]) -> set[int]:
    """Return the places of the labelled pairs whose copies, either way round, disagree."""
    said = defaultdict(set)
    mirrored = mirror_labels(np.array([line["relation"] for line, _ in found])).tolist()
    for (line, pair), mirror in zip(found, mirrored, strict=True):
        said[line["digest"]].add(line["relation"])
        said[digest_of_pair(pair.swapped())].add(mirror)
    return {place for place, (line, _) in enumerate(found) if len(said[line["digest"]]) > 1}


def digest_of_pair(pair: Pair) -> str:
    return digest_of(pair.values.astype(VALUE_TYPE).tobytes())


def newest_first(folder: Path, labelled: bool = False) -> Iterator[tuple[Line, Pair]]:
    with store.reading(folder) as database:
        before = 2**62
        while rows := database.execute(_NEWEST, (before, labelled)).fetchall():
            before = rows[-1]["number"]
            for line in map(dict, rows):
                if not line["is_last"]:
                    line |= dict.fromkeys(("relation", "author", "labelled"))
                if line["relation"] or not labelled:
                    yield line, _pair(line)


def _pair(line: Line) -> Pair:
    values = np.frombuffer(line["data"], VALUE_TYPE).reshape(-1, 2)
    kinds = tuple(map(Kind, line["kinds"].split()))
    return Pair(values, line["id"], kinds=kinds, dropped_rows=line["dropped_rows"])


def _now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True, eq=False)
class Asked:
    """A pair, and its answer as the server gave it."""

    pair: Pair
    answer: Mapping[str, Any]
    time: str = field(default_factory=_now)

    @property
    def values(self) -> bytes:
        return self.pair.values.astype(VALUE_TYPE, copy=False).tobytes()

    @cached_property
    def identity(self) -> Line:
        return {"id": self.pair.id, "digest": digest_of(self.values), "time": self.time}


class CaptureWriter:
    """Adds to a capture folder, which it creates if need be. Several processes may share one.

    Once it holds about `most_bytes`, nothing but labels is added.
    """

    def __init__(self, folder: str | Path, most_bytes: float = float("inf")) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._most_bytes = most_bytes
        self._unwritten: set[str] = set()
        store.prepare_folder(self.folder)

    def size(self) -> int:
        with suppress(FileNotFoundError):
            return (self.folder / DATABASE).stat().st_size
        return 0

    def add(self, batch: Iterable[Asked | str]) -> list[Asked]:
        """Add the pairs for which there is room, and return those.

        A text is the id of a question that is not kept. No earlier pair may take its label.
        """
        batch, kept = list(batch), []
        try:
            with self._writing() as database:
                for asked in batch:
                    if isinstance(asked, Asked) and self._has_room(database, asked):
                        store.add_pair(database, _pair_line(asked), asked.values)
                        kept.append(asked)
                    else:
                        database.execute(_SUPERSEDE, (_id_of(asked),))
        except Exception:
            self._note_unwritten(map(_id_of, batch))
            raise
        return kept

    def add_shadow(self, batch: Sequence[Asked], answers: Sequence[Mapping[str, Any]]) -> None:
        """Record how another model answered captured pairs."""
        lines = (
            asked.identity | {f"shadow_{key}": answer[key] for key in ("model", "verdict", "score")}
            for asked, answer in zip(batch, answers, strict=True)
        )
        with self._writing() as database:
            database.executemany(store.ADD_SHADOW, lines)

    def label(self, relations: Mapping[str, str], author: str | None = None) -> dict[str, str]:
        """Label the last question under each id. On return, the labels are on disk.

        Return for each id `added`, `corrected`, `unchanged` or, if it was not kept, `unknown`.
        """
        outcomes = {}
        with self._writing() as database:
            for id, relation in relations.items():
                if (found := database.execute(_ANSWERED, {"id": id}).fetchone()) is None:
                    outcomes[id] = "unknown"
                elif found["relation"] == relation:
                    outcomes[id] = "unchanged"
                else:
                    outcomes[id] = "corrected" if found["relation"] else "added"
                    line = {"id": id, "relation": relation, "time": _now(), "author": author}
                    database.execute(store.ADD_LABEL, line | {"digest": found["digest"]})
        return outcomes

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        # The folder may have been moved away, to start a new one.
        if not (self.folder / MARKER).exists():
            store.prepare_folder(self.folder)
        with store.writing(self.folder) as database:
            database.executemany(_SUPERSEDE, zip(self._unwritten))
            yield database
        self._unwritten.clear()

    def _note_unwritten(self, ids: Iterable[str]) -> None:
        """Once the disk works again, an earlier pair must not take these questions' labels."""
        new = set(ids)
        with suppress(OSError, InputError), store.reading(self.folder) as database:
            new = {id for id in new if database.execute(_ANSWERED, {"id": id}).fetchone()}
        if len(self._unwritten) < _MOST_UNWRITTEN:
            self._unwritten |= new

    def _has_room(self, database: sqlite3.Connection, asked: Asked) -> bool:
        pages, size = (
            database.execute(f"PRAGMA page_{what}").fetchone()[0] for what in ("count", "size")
        )
        return bool(pages * size + asked.pair.values.nbytes < self._most_bytes)


def _id_of(asked: Asked | str) -> str:
    return asked if isinstance(asked, str) else asked.pair.id


def _pair_line(asked: Asked) -> Line:
    pair, answer = asked.pair, asked.answer
    chances = [p for relation in RELATIONS if (p := answer.get(f"p_{relation}")) is not None]
    return asked.identity | {
        "dropped_rows": pair.dropped_rows,
        "kinds": pair.kinds,
        "model": answer["model"],
        "verdict": answer["verdict"],
        "probability": max(chances, default=None),
        "score": answer["score"],
        "unfamiliar": bool(answer["unfamiliar"]),
    }
