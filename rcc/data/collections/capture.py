"""A server's capture folder: appends pairs, shadow answers and labels, and reads them back."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
from filelock import BaseFileLock, FileLock

from rcc.data.collections.annotations import Collection
from rcc.data.columns import Kind
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS
from rcc.data.sources import naming
from rcc.errors import InputError
from rcc.support.files import write_json

FORMAT = {"format": "rcc.capture", "format_version": 1}
MARKER = "capture.json"
PAIRS, SHADOW, LABELS = "pairs.jsonl", "shadow.jsonl", "labels.jsonl"
# Each pair's rows, one after another. Its line in PAIRS says where they start.
VALUES, VALUE_TYPE = "values.bin", "<f8"
# Logs are read backwards, some hundreds of lines at a time.
_BLOCK = 2**16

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
    "shadow_model": "str",
    "shadow_verdict": "str",
    "shadow_score": "float64",
}
# An append takes milliseconds, so a lock that is held for this long is stuck.
_LOCK_SECONDS = 10
_FILES = (MARKER, VALUES, PAIRS, SHADOW, LABELS)


def check_format(folder: Path) -> None:
    try:
        found = orjson.loads((folder / MARKER).read_bytes())
    except (OSError, ValueError):
        found = None
    if not isinstance(found, dict) or found.get("format") != FORMAT["format"]:
        raise InputError("It is no capture folder. Name the one given to `serve --capture`.")
    if found.get("format_version") != FORMAT["format_version"]:
        raise InputError("A newer release captured it. Upgrade rcc-causal.")


def digest_of(values: bytes) -> str:
    return hashlib.sha256(values).hexdigest()[:16]


def as_text(lines: Iterable[Line]) -> bytes:
    return b"".join(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)


def append_text(path: Path, text: bytes) -> None:
    """Add to a log, first ending any line that a killed writer left unfinished."""
    with path.open("a+b") as log:
        if size := log.seek(0, os.SEEK_END):
            log.seek(size - 1)
            if log.read(1) != b"\n":
                log.write(b"\n")
        log.write(text)


def newest_first(path: Path) -> Iterator[Line]:
    """Yield the whole lines of a log, from its end."""
    with suppress(FileNotFoundError), path.open("rb") as log:
        end, rest = log.seek(0, os.SEEK_END), b""
        while end:
            start = log.seek(max(end - _BLOCK, 0))
            texts = (log.read(end - start) + rest).split(b"\n")
            rest = texts.pop(0) if start else b""
            end = start
            for text in reversed(texts):
                try:
                    line = orjson.loads(text)
                except ValueError:
                    continue
                if isinstance(line, dict):
                    yield line


@dataclass(frozen=True, eq=False)
class Traffic:
    """Captured pairs, oldest first, and a row of `records` for each.

    The columns are id, time, model, verdict, probability (of the likeliest relation), score,
    unfamiliar, relation (the label), shadow_model, shadow_verdict and shadow_score. What is not
    known is missing. Of several pairs with one id and the same values, only the last has the label.
    """

    pairs: Pairs
    records: pd.DataFrame

    def __len__(self) -> int:
        return len(self.pairs)


def read_traffic(path: str | Path, last: int | None = None) -> Traffic:
    """Read what `serve --capture` has kept, even while it runs: all, or the `last` pairs."""
    folder = Path(path).expanduser()
    with naming(path):
        check_format(folder)
    shadows = {_sending(line): line for line in newest_first(folder / SHADOW)}
    found = list(islice(_with_values(folder, _lines(folder)), last))[::-1]
    rows = [line | shadows.get(_sending(line), {}) for line, _ in found]
    records = pd.DataFrame(rows, columns=list(_COLUMNS))
    records["time"] = pd.to_datetime(records["time"], format="ISO8601", utc=True)
    return Traffic(Pairs(pair for _, pair in found), records.astype(_COLUMNS))


def read_captured(folder: Path, *, with_labels: bool) -> Collection:
    """Return all the pairs, or with labels just those that have one."""
    check_format(folder)
    lines = (line for line in _lines(folder) if line["relation"] or not with_labels)
    collection = Collection()
    for line, pair in list(_with_values(folder, lines))[::-1]:
        # The same values under two ids must not fall on both sides of a split.
        collection.add(pair, target=line["relation"] or "", group=line["digest"])
    if with_labels and not collection.pairs:
        raise InputError("No captured pair has a label yet. Send some to POST /feedback.")
    return collection


def _lines(folder: Path) -> Iterator[Line]:
    labels: dict[tuple[str, str], str] = {}
    for line in newest_first(folder / LABELS):
        labels.setdefault((line["id"], line["digest"]), line["relation"])
    for line in newest_first(folder / PAIRS):
        yield line | {"relation": labels.pop((line["id"], line["digest"]), None)}


def _with_values(folder: Path, lines: Iterable[Line]) -> Iterator[tuple[Line, Pair]]:
    with suppress(FileNotFoundError), (folder / VALUES).open("rb") as store:
        for line in lines:
            store.seek(line["at"])
            data = store.read(16 * line["rows"])
            # A power cut, or a copy made meanwhile, can keep a line and lose its values.
            if digest_of(data) == line["digest"]:
                values = np.frombuffer(data, VALUE_TYPE).reshape(-1, 2)
                kinds = tuple(map(Kind, line["kinds"]))
                yield line, Pair(values, line["id"], kinds=kinds, dropped_rows=line["dropped_rows"])


def _sending(line: Line) -> tuple[str, str, str]:
    return line["id"], line["digest"], line["time"]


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
    """Appends to a capture folder, which it creates if need be. Several processes may share one.

    Once it holds `most_bytes`, nothing but labels is added.
    """

    def __init__(self, folder: str | Path, most_bytes: float = float("inf")) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._most_bytes = most_bytes
        self._lock = FileLock(self.folder / ".lock", timeout=_LOCK_SECONDS)
        self._create()

    def _create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with naming(self.folder):
            names = {path.name for path in self.folder.glob("[!.]*")} - {"lost+found"}
            if not names:
                write_json(self.folder / MARKER, FORMAT)
            elif MARKER not in names:
                raise InputError("It holds other files. Capture into a new or empty folder.")
            check_format(self.folder)

    def size(self) -> int:
        return sum(map(self._size_of, _FILES))

    def add(self, batch: Iterable[Asked]) -> list[Asked]:
        """Append the pairs for which there is room, and return those."""
        kept, values, texts = [], [], []
        with self._locked():
            room, at = self._most_bytes - self.size(), self._size_of(VALUES)
            for asked in batch:
                data, text = asked.values, as_text([_pair_line(asked, at)])
                if len(data) + len(text) < room:
                    room, at = room - len(data) - len(text), at + len(data)
                    kept.append(asked)
                    values.append(data)
                    texts.append(text)
            # The values come first, so that no reader finds a line without them.
            with (self.folder / VALUES).open("ab") as store:
                store.write(b"".join(values))
            append_text(self.folder / PAIRS, b"".join(texts))
        return kept

    def add_shadow(self, batch: Sequence[Asked], answers: Sequence[Mapping[str, Any]]) -> bool:
        """Record how another model answered captured pairs, if there is room."""
        text = as_text(
            asked.identity | {f"shadow_{key}": answer[key] for key in ("model", "verdict", "score")}
            for asked, answer in zip(batch, answers, strict=True)
        )
        with self._locked():
            if fits := self.size() + len(text) < self._most_bytes:
                append_text(self.folder / SHADOW, text)
        return fits

    def label(self, relations: Mapping[str, str]) -> dict[str, str]:
        """Label the newest pair of each id. On return, the labels and their pairs are on disk.

        Return for each id `added`, `corrected`, `unchanged` or `unknown`.
        """
        digests: dict[str, str] = {}
        for line in newest_first(self.folder / PAIRS):
            if line["id"] in relations:
                digests.setdefault(line["id"], line["digest"])
            if len(digests) == len(relations):
                break
        outcomes = dict.fromkeys(relations, "unknown") | dict.fromkeys(digests, "added")
        if not digests:
            return outcomes
        with self._locked():
            for line in newest_first(self.folder / LABELS):
                id = line["id"]
                if outcomes.get(id) == "added" and line["digest"] == digests[id]:
                    outcomes[id] = "unchanged" if line["relation"] == relations[id] else "corrected"
            text = as_text(
                {"id": id, "digest": digest, "time": _now(), "relation": relations[id]}
                for id, digest in digests.items()
                if outcomes[id] != "unchanged"
            )
            append_text(self.folder / LABELS, text)
        for name in (MARKER, VALUES, PAIRS, LABELS):
            with (self.folder / name).open("ab") as file:
                os.fsync(file.fileno())
        return outcomes

    def _locked(self) -> BaseFileLock:
        # The folder may have been moved away, to start a new one.
        if not self._size_of(MARKER):
            self._create()
        return self._lock

    def _size_of(self, name: str) -> int:
        try:
            return (self.folder / name).stat().st_size
        except FileNotFoundError:
            return 0


def _pair_line(asked: Asked, at: int) -> Line:
    pair, answer = asked.pair, asked.answer
    chances = [p for relation in RELATIONS if (p := answer.get(f"p_{relation}")) is not None]
    return asked.identity | {
        "at": at,
        "rows": pair.rows,
        "dropped_rows": pair.dropped_rows,
        "kinds": pair.kinds,
        "model": answer["model"],
        "verdict": answer["verdict"],
        "probability": max(chances, default=None),
        "score": answer["score"],
        "unfamiliar": bool(answer["unfamiliar"]),
    }
