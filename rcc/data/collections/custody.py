"""Finds and takes back the labels and pairs of a capture."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from rcc.data.collections import capture_store as store
from rcc.data.collections.capture import digest_of_pair
from rcc.data.collections.snapshots import is_snapshot
from rcc.data.pairs import Pair
from rcc.data.shards.pairs import read_corpus
from rcc.data.sources import naming
from rcc.errors import InputError

_WITH_ID = "DELETE FROM {} WHERE id = ?"
_VALUES = "SELECT data FROM pairs JOIN cells USING (number) WHERE id = ?"
_LABELS = """SELECT DISTINCT digest, id, relation, author
    FROM pairs LEFT JOIN labels USING (id, digest)"""
_ORPHANS = (
    "DELETE FROM labels AS l WHERE NOT EXISTS "
    "(SELECT 1 FROM pairs WHERE id = l.id AND digest = l.digest)",
    "DELETE FROM superseded WHERE id NOT IN (SELECT id FROM pairs)",
)
# So few at a time that a running server's writes do not time out.
_EXPIRED = "DELETE FROM pairs WHERE number IN (SELECT number FROM pairs WHERE time < ? LIMIT 2000)"


class Erased(NamedTuple):
    """`copies` are other ids with the same values, and `snapshots` those that still hold them."""

    pairs: list[Pair]
    copies: list[str]
    snapshots: list[Path]


def opened(folder: Path) -> Path:
    """Check that a folder is a capture, and bring it to today's format."""
    with naming(folder):
        store.format_version(folder)
    store.prepare_folder(folder)
    return folder


def retract(folder: Path, names: Sequence[str], by: Literal["id", "author"] = "id") -> int:
    """Remove the labels of all these ids or authors, or of none, and return their number."""
    with store.writing(opened(folder)) as database:
        counts = {
            name: database.execute(f"DELETE FROM labels WHERE {by} = ?", (name,)).rowcount
            for name in dict.fromkeys(names)
        }
        if unknown := [name for name, count in counts.items() if not count]:
            raise InputError(f"{folder}: {unknown[0]!r} has no label. Nothing was retracted.")
    return sum(counts.values())


def erase(folder: Path, ids: Sequence[str], elsewhere: Iterable[Path] = ()) -> Erased:
    """Remove every trace of all these ids, or of none. `elsewhere` are folders of snapshots.

    Copies are sought first, since nothing would be left to seek them by if that failed.
    """
    ids, pairs = list(dict.fromkeys(ids)), []
    with store.reading(opened(folder)) as database:
        for id in ids:
            if not (rows := database.execute(_VALUES, (id,)).fetchall()):
                raise InputError(f"{folder}: no pair has the id {id!r}. Nothing was erased.")
            pairs += [Pair(np.frombuffer(row[0], store.VALUE_TYPE).reshape(-1, 2)) for row in rows]
        digests = {digest_of_pair(way) for pair in pairs for way in (pair, pair.swapped())}
        listed = database.execute("SELECT id, digest FROM pairs")
        copies = {id for id, digest in listed if digest in digests}.difference(ids)
        taken = [folder / path for (path,) in database.execute("SELECT path FROM snapshots")]
    taken += [path for parent in elsewhere for path in parent.glob("*") if is_snapshot(path)]
    holding = [
        path
        for path in sorted({path.resolve() for path in taken if path.is_file()})
        if _may_hold(path, digests)
    ]
    with store.writing(folder) as database:
        for table in ("pairs", "labels", "superseded"):
            database.executemany(_WITH_ID.format(table), ((id,) for id in ids))
    return Erased(pairs, sorted(copies), holding)


def labels_of(folder: Path, digests: set[str]) -> list[tuple[str, str, str | None, str | None]]:
    """Return the digest, id, relation and author of the pairs that a snapshot knows by digest."""
    with store.reading(folder) as database:
        return [tuple(row) for row in database.execute(_LABELS) if row[0] in digests]


def _may_hold(snapshot: Path, digests: set[str]) -> bool:
    try:
        return not digests.isdisjoint(map(digest_of_pair, read_corpus(snapshot).pairs))
    except InputError:
        # One that cannot be read must not stop the erasure.
        return True


def expire(folder: Path, days: float) -> int:
    """Erase the pairs that were answered over so many days ago, and return their number."""
    if not 0 <= days < 1e5:
        raise InputError(f"The age must be a number of days from 0 to 100,000, not {days:g}.")
    before, total = (datetime.now(UTC) - timedelta(days)).isoformat(), 0
    folder = opened(folder)
    while True:
        with store.writing(folder) as database:
            total += (count := database.execute(_EXPIRED, (before,)).rowcount)
            if not count:
                for statement in _ORPHANS:
                    database.execute(statement)
                return total
