"""Takes back labels and pairs of a capture, and freezes its labelled pairs for training."""

import hashlib
import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from rcc.data.collections import capture_store as store
from rcc.data.collections.capture import agreed, mirrored_digest, newest_first
from rcc.data.pairs import Pairs
from rcc.data.sources import naming
from rcc.errors import InputError
from rcc.support.files import staged_folder

_WITH_ID = "DELETE FROM {} WHERE id = ?"
_ORPHANS = (
    "DELETE FROM labels AS l WHERE NOT EXISTS "
    "(SELECT 1 FROM pairs WHERE id = l.id AND digest = l.digest)",
    "DELETE FROM superseded WHERE id NOT IN (SELECT id FROM pairs)",
)
# So few at a time that a running server's writes do not time out.
_EXPIRED = "DELETE FROM pairs WHERE number IN (SELECT number FROM pairs WHERE time < ? LIMIT 2000)"
# A snapshot's bytes depend on its values and labels alone.
_ANONYMOUS = dict.fromkeys(("model", "verdict", "probability", "score", "author"))
_ANONYMOUS |= {"time": "1970-01-01T00:00:00+00:00", "unfamiliar": False}


class Erased(NamedTuple):
    """`copies` are other ids with the same values, and `snapshots` those that still hold them."""

    pairs: Pairs
    copies: list[str]
    snapshots: list[Path]


def _opened(folder: Path) -> Path:
    with naming(folder):
        store.format_version(folder)
    store.prepare_folder(folder)
    return folder


def retract(folder: Path, ids: Sequence[str]) -> int:
    """Remove the labels of all these ids, or of none, and return how many there were."""
    with store.writing(_opened(folder)) as database:
        counts = {
            id: database.execute(_WITH_ID.format("labels"), (id,)).rowcount
            for id in dict.fromkeys(ids)
        }
        if unknown := [id for id, count in counts.items() if not count]:
            raise InputError(f"{folder}: {unknown[0]!r} has no label. Nothing was retracted.")
    return sum(counts.values())


def erase(folder: Path, ids: Sequence[str]) -> Erased:
    """Remove every trace of all these ids, or of none."""
    wanted = set(ids)
    found = [(line, pair) for line, pair in newest_first(_opened(folder)) if pair.id in wanted]
    if unknown := wanted - {pair.id for _, pair in found}:
        raise InputError(f"{folder}: no pair has the id {min(unknown)!r}. Nothing was erased.")
    digests = {one for line, pair in found for one in (line["digest"], mirrored_digest(pair))}
    with store.writing(folder) as database:
        for table in ("pairs", "labels", "superseded"):
            database.executemany(_WITH_ID.format(table), ((id,) for id in wanted))
        snapshots = [folder / path for (path,) in database.execute("SELECT path FROM snapshots")]
    holding = [
        path.resolve()
        for path in snapshots
        if (path / store.MARKER).exists() and _ids_with(path, digests)
    ]
    return Erased(Pairs(pair for _, pair in found), _ids_with(folder, digests), holding)


def _ids_with(folder: Path, digests: set[str]) -> list[str]:
    with store.reading(folder) as database:
        rows = database.execute("SELECT DISTINCT id, digest FROM pairs")
        return sorted({id for id, digest in rows if digest in digests})


def expire(folder: Path, days: float) -> int:
    """Erase the pairs that were answered over so many days ago, and return their number."""
    if not 0 <= days < 1e5:
        raise InputError(f"The age must be a number of days from 0 to 100,000, not {days:g}.")
    before, total = (datetime.now(UTC) - timedelta(days)).isoformat(), 0
    folder = _opened(folder)
    while True:
        with store.writing(folder) as database:
            total += (count := database.execute(_EXPIRED, (before,)).rowcount)
            if not count:
                for statement in _ORPHANS:
                    database.execute(statement)
                return total


def snapshot(folder: Path, parent: Path) -> Path:
    """Copy the labelled pairs, without ids, to a folder that is named for its contents."""
    with naming(folder):
        lines = {line["digest"]: line for line, _ in agreed(_opened(folder))}
    lines = dict(sorted(lines.items()))
    contents = repr([(key, line["kinds"], line["relation"]) for key, line in lines.items()])
    target = parent / hashlib.sha256(contents.encode()).hexdigest()[:12]
    if not target.exists():
        with staged_folder(target) as staging:
            staging.chmod(0o700)
            store.prepare_folder(staging)
            with store.writing(staging) as database:
                for digest, line in lines.items():
                    kept = line | _ANONYMOUS | {"id": digest, "kinds": line["kinds"].split()}
                    store.add_pair(database, kept, line["data"])
                    database.execute(store.ADD_LABEL, kept)
            (staging / ".lock").unlink(missing_ok=True)
    with store.writing(folder) as database:
        # Relative, so that the two can be moved together.
        path = os.path.relpath(target.resolve(), folder.resolve())
        database.execute("REPLACE INTO snapshots VALUES (?)", (path,))
    return target
