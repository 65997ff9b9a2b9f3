"""The database of a capture folder, and the migration from the logs of format 1."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from rcc.data.sources import naming
from rcc.errors import InputError
from rcc.support.files import keep_out_of_git, write_json

FORMAT = {"format": "rcc.capture", "format_version": 2}
MARKER, DATABASE = "capture.json", "capture.sqlite"
VALUE_TYPE = "<f8"
_LOGS = ("pairs.jsonl", "labels.jsonl", "shadow.jsonl", "values.bin")
# A write takes milliseconds, so a lock that is held for this long is stuck.
_LOCK_SECONDS = 10
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
CREATE TABLE pairs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, digest TEXT, time TEXT, kinds TEXT,
    dropped_rows INTEGER, model TEXT, verdict TEXT, probability REAL, score REAL, unfamiliar INTEGER
);
CREATE INDEX by_id ON pairs (id, number);
CREATE TABLE cells (number INTEGER PRIMARY KEY REFERENCES pairs ON DELETE CASCADE, data BLOB);
CREATE TABLE shadows (
    number INTEGER PRIMARY KEY REFERENCES pairs ON DELETE CASCADE,
    shadow_model TEXT, shadow_verdict TEXT, shadow_score REAL
);
CREATE TABLE labels (
    id TEXT, digest TEXT, relation TEXT, labelled TEXT, author TEXT, PRIMARY KEY (id, digest)
) WITHOUT ROWID;
CREATE TABLE superseded (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE snapshots (path TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_ADD_PAIR = """INSERT INTO pairs VALUES (NULL, :id, :digest, :time, :kinds, :dropped_rows, :model,
    :verdict, :probability, :score, :unfamiliar)"""
ADD_LABEL = "REPLACE INTO labels VALUES (:id, :digest, :relation, :time, :author)"
ADD_SHADOW = """REPLACE INTO shadows SELECT number, :shadow_model, :shadow_verdict, :shadow_score
    FROM pairs WHERE id = :id AND digest = :digest AND time = :time"""


def is_capture(path: str | Path) -> bool:
    return (Path(path).expanduser() / MARKER).is_file()


def digest_of(values: bytes) -> str:
    return hashlib.sha256(values).hexdigest()[:16]


def add_pair(database: sqlite3.Connection, line: Mapping[str, Any], data: bytes) -> None:
    number = database.execute(_ADD_PAIR, {**line, "kinds": " ".join(line["kinds"])}).lastrowid
    database.execute("INSERT INTO cells VALUES (?, ?)", (number, data))
    database.execute("DELETE FROM superseded WHERE id = ?", (line["id"],))


def format_version(folder: Path) -> int:
    try:
        found = orjson.loads((folder / MARKER).read_bytes())
    except (OSError, ValueError):
        found = None
    if not isinstance(found, dict) or found.get("format") != FORMAT["format"]:
        raise InputError("It is no capture folder. Name the one given to `serve --capture`.")
    if found.get("format_version") not in (1, FORMAT["format_version"]):
        raise InputError("A newer release captured it. Upgrade rcc-causal.")
    return int(found["format_version"])


def prepare_folder(folder: Path) -> None:
    """Create a capture, or bring one to today's format. A run that was killed is done again."""
    # Imported late: a model that MLflow serves has no filelock.
    from filelock import FileLock

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {path.name for path in folder.glob("[!.]*")} - {"lost+found", DATABASE}
    if names and MARKER not in names:
        raise InputError(f"{folder}: It holds other files. Capture into a new or empty folder.")
    with naming(folder), FileLock(folder / ".lock"):
        is_marked = (folder / MARKER).exists()
        if not is_marked or format_version(folder) == 1:
            if is_marked or not (folder / DATABASE).exists():
                (staged := folder / f".{DATABASE}").unlink(missing_ok=True)
                staged.touch(mode=0o600)
                _from_logs(_connect(staged), folder).close()
                staged.replace(folder / DATABASE)
            write_json(folder / MARKER, FORMAT)
        for name in _LOGS:
            (folder / name).unlink(missing_ok=True)
        keep_out_of_git(folder)


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A folder of format 1 is left as it is, and read through a copy in memory."""
    is_old = format_version(folder) == 1
    with _named_errors():
        found = _from_logs(_connect(None), folder) if is_old else _connect(folder / DATABASE)
        with closing(found):
            yield found


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Yield a transaction, which is on disk when the block ends."""
    with _named_errors(), closing(_connect(folder / DATABASE)) as database, database:
        # A commit deletes the journal, which by default a power cut could bring back.
        database.executescript("PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE")
        yield database


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise OSError(f"{DATABASE}: {error}") from error


def _connect(path: Path | None) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=rw" if path else ":memory:"
    database = sqlite3.connect(address, _LOCK_SECONDS, isolation_level=None, uri=True)
    database.row_factory = sqlite3.Row
    # What is erased is overwritten, so that no search of the file finds it.
    database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    return database


def _from_logs(database: sqlite3.Connection, folder: Path) -> sqlite3.Connection:
    pairs, labels, shadows, values = (folder / name for name in _LOGS)
    database.executescript(_SCHEMA)
    with database, suppress(FileNotFoundError), values.open("rb") as store:
        database.execute("BEGIN")
        for line in _lines(pairs):
            store.seek(line["at"])
            # A power cut, or a copy made meanwhile, can keep a line and lose its values.
            if digest_of(data := store.read(16 * line["rows"])) == line["digest"]:
                add_pair(database, line, data)
        database.executemany(ADD_LABEL, (line | {"author": None} for line in _lines(labels)))
        database.executemany(ADD_SHADOW, _lines(shadows))
    return database


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """Skip what a killed writer left unfinished."""
    with suppress(FileNotFoundError), path.open("rb") as log:
        for text in log:
            with suppress(ValueError):
                if isinstance(line := orjson.loads(text), dict):
                    yield line
